"""Makes the mutants of a query: each flips one comparison or drops one condition."""

import re
from collections import Counter
from dataclasses import dataclass, field
from textwrap import shorten

PAIRS = {
    "<": ">=",
    ">": "<=",
    "=": "<>",
    "IS NULL": "IS NOT NULL",
    "IS TRUE": "IS NOT TRUE",
    "IS DISTINCT FROM": "IS NOT DISTINCT FROM",
    "ANTI JOIN": "SEMI JOIN",
}
FLIPS = PAIRS | {new: old for old, new in PAIRS.items()} | {"!=": "="}
CLAUSES = {"WHERE", "HAVING", "QUALIFY"}
BOUNDS = CLAUSES | {",", ";", ":", ":=", "AS", "ON", "WHEN", "THEN", "ELSE", "SELECT", "FROM", "BY"}
BOUNDS |= {"GROUP", "ORDER", "LIMIT", "UNION", "JOIN", "LEFT", "ANTI JOIN", "SEMI JOIN"}
OPENS, CLOSES = {"(", "[", "{", "CASE"}, {")", "]", "}", "END"}
TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)|'(?:[^']|'')*'|"[^"]*"|[<>!:]=|<>|::"""
    r"|IS\s+(?:NOT\s+)?(?:NULL|TRUE|DISTINCT\s+FROM)\b|(?:ANTI|SEMI)\s+JOIN\b|OR\s+REPLACE\b|[\w.]+|\S",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Node:
    """A token, or a bracket with all that it holds."""

    word: str
    start: int
    end: int
    inside: list["Node"] = field(default_factory=list)


def parse(sql):
    stack = [Node("", 0, len(sql))]
    for token in TOKEN.finditer(sql):
        node = Node(" ".join(token[0].upper().split()), *token.span())
        if node.word in CLOSES:
            stack.pop().end = node.end
        elif not token["comment"]:
            last = next(
                (n.word for n in reversed(stack[-1].inside) if n.word.endswith(("AND", "BETWEEN"))), ""
            )
            if (last, node.word) == ("BETWEEN", "AND"):
                node.word = "BETWEEN AND"
            stack[-1].inside.append(node)
            if node.word in OPENS:
                stack.append(node)
    (root,) = stack
    return root


def split(nodes, words):
    """The runs of nodes between the words, each with the word before it."""
    runs = [("", [])]
    for node in nodes:
        if node.word in words:
            runs.append((node.word, []))
        else:
            runs[-1][1].append(node)
    return [(word, run) for word, run in runs if run]


def edits(parent, is_filter=False):
    """For each mutant: its verb, the nodes that name it, the nodes to replace, and their replacement."""
    for word, condition in split(parent.inside, BOUNDS):
        if is_filter or word in CLAUSES:  # QUALIFY must have a window
            yield "drop", condition, condition, "count(*) OVER () > 0" if word == "QUALIFY" else "true"
        terms = split(condition, {"OR"})
        for _, term in terms:
            if len(terms) > 1:
                yield "drop", term, term, "false"
            factors = split(term, {"AND"})
            for _, factor in factors:
                if len(factors) > 1:
                    yield "drop", factor, factor, "true"
                yield from (("flip", factor, [n], FLIPS[n.word]) for n in factor if n.word in FLIPS)
    for place, node in enumerate(parent.inside):
        if node.word in FLIPS and node.word in BOUNDS:
            yield "flip", parent.inside[place : place + 2], [node], FLIPS[node.word]
        yield from edits(node, place > 0 and parent.inside[place - 1].word == "FILTER")


def mutants_of(sql):
    """Each mutant's SQL by its name, such as `drop n > 0`, or `drop n > 0 #2` where that recurs."""
    seen, mutants = Counter(), {}
    for verb, named, old, new in sorted(edits(parse(sql)), key=lambda edit: edit[2][0].start):
        name = shorten(f"{verb} {sql[named[0].start : named[-1].end]}", 70, placeholder=" …")
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        mutants[name] = f"{sql[: old[0].start]}{new}{sql[old[-1].end :]}"
    return mutants
