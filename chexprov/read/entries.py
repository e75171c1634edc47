"""The labels in a piece of a file of labels or reads, with the cohort's choices applied."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chexprov.config.catalog import Cohort
from chexprov.config.project import Settings
from chexprov.errors import InputError
from chexprov.names import key
from chexprov.read import tokens
from chexprov.read.attributes import ATTRIBUTES, Rows
from chexprov.read.images import Entry, Notes, image_kind, numbered
from chexprov.read.kind import Kind
from chexprov.read.table import LINE

UNLABELLED = -1
POLICIES = {"positive": 1, "negative": 0, "drop": UNLABELLED}


def label_kind(project: Settings, name: str) -> Kind:
    return image_kind(
        project,
        name=name,
        required=("cohort", "image", "finding", "label"),
        optional=("finding_list", *ATTRIBUTES),
        instead={"finding": "finding_list", "label": "finding_list"},
        measure="label",
        value_text=tokens.LABEL,
        numbers={"age": tokens.parse_ages},
        takes_others=True,
    )


def entries_in(pieces: Rows, ids: pl.Series, declared: Cohort, notes: Notes) -> Iterator[tuple[str, Entry]]:
    """Each piece's labels by finding. A list says no for each finding of the cohort that it omits."""
    lists, apart = [], set()
    last, images = pl.Series(dtype=pl.String), np.empty(0, np.int64)
    for rows, file in pieces:
        if "label" not in rows.columns:
            lists.append(_Lists(rows, file, ids, notes))
            continue
        for (finding,), part in notes.groups(rows, file, ["finding"]):
            if not part["image"].equals(last):
                last, images = part["image"], numbered(part["image"], ids)
            texts, codes = _coded(part["label"])
            labels = np.array(list(map(tokens.label_of, texts)))[codes]
            apart.add(finding)
            yield finding, Entry(images, labels, part[LINE].to_numpy(), file)

    findings = {notes.key("finding", name) for name in declared.findings or ()} - apart
    for finding in sorted(findings.union(*(some.findings for some in lists))):
        yield from ((finding, some.entry(finding)) for some in lists)


class _Lists:
    """A column `finding_list`. `NA` there is blank for every finding."""

    def __init__(self, rows: pl.DataFrame, file: str, ids: pl.Series, notes: Notes) -> None:
        texts, self._codes = _coded(rows["finding_list"])
        names = [
            None if text != "-" and re.match(tokens.MISSING, text) else tokens.findings_in(text)
            for text in texts
        ]
        if len({name for some in names for name in some or ()}) > max(20, rows.height / 2):
            raise InputError(
                file, "`finding_list` has another name in almost every row; see that it is the right column"
            )
        self._listed = [
            None if some is None else {notes.key("finding", name, 1) for name in some} for some in names
        ]
        self.findings = {name for some in self._listed for name in some or ()}
        self._rest = numbered(rows["image"], ids), rows[LINE].to_numpy(), file

    def entry(self, finding: str) -> Entry:
        labels = np.array(
            [tokens.BLANK if some is None else finding in some for some in self._listed], np.float64
        )
        return Entry(self._rest[0], labels[self._codes], *self._rest[1:])


def _coded(texts: pl.Series) -> tuple[list[str], NDArray[np.int64]]:
    """The distinct texts, and each row's place among them, so that each is parsed once."""
    texts = texts.fill_null("")
    distinct = texts.unique()
    return distinct.to_list(), numbered(texts, distinct)


def with_policies(entry: Entry, declared: Cohort, notes: Notes, about: dict[str, str]) -> Entry:
    """Uncertain and blank labels as the cohort chooses. Without a choice they are trouble, and dropped."""
    if not (entry.values > 1).any():
        return entry
    uncertain = declared.uncertain
    if isinstance(uncertain, dict):
        by_finding = {key(notes.kind.names["finding"](name)): policy for name, policy in uncertain.items()}
        uncertain = by_finding.get(about["finding"], by_finding.get("default"))
    values = entry.values.copy()
    for code, problem, detail, policy in (
        (tokens.UNCERTAIN, "label-policy", "uncertain", uncertain),
        (tokens.BLANK, "label-policy", "blank", declared.blank),
        (tokens.NO_LABEL, "bad-type", "label", None),
    ):
        rows = entry.where(entry.values == code)
        values[entry.values == code] = POLICIES[policy or "drop"]
        if policy in (None, "drop"):
            problem = "dropped" if policy else problem
            notes.trouble(problem, rows.lines, rows.images, file=entry.file, detail=detail, **about)
    return entry._replace(values=values)


def joining(pieces: Rows, declared: Cohort) -> str | None:
    """How labels that share an id are joined: lists of findings become one under `combine = "max"`."""
    lists = all("finding_list" in piece.columns for piece, _ in pieces)
    return "max" if declared.combine == "max" and lists else None
