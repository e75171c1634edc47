"""Turns a column per finding, model or metric into a row per value."""

import re
from collections.abc import Mapping
from functools import cache

import polars as pl

from chexprov.config.source import IDS, PLACEHOLDER
from chexprov.errors import counted, listing, notice
from chexprov.names import key
from chexprov.read.kind import Kind
from chexprov.read.qualifiers import names_split
from chexprov.read.table import Request


def split_header(header: str, pattern: str, kind: Kind) -> dict[str, str] | None:
    """What a header gives each placeholder. Of several ways, the one with the longest known names."""
    pieces = PLACEHOLDER.split(pattern)
    columns = [kind.ours(name) for name in pieces[1::2]]
    literals = [re.compile(_loosely(piece), re.IGNORECASE) for piece in pieces[::2]]

    @cache  # or the time would double with each placeholder
    def best(start: int, piece: int) -> tuple[int, tuple[str, ...]] | None:
        """The known letters and the texts of the placeholders from one literal on."""
        if not (match := literals[piece].match(header, start)):
            return None
        if piece == len(columns):
            return (0, ()) if match.end() == len(header) else None
        ways, is_known = [], kind.vocabulary.get(columns[piece])
        for end in range(match.end() + 1, len(header) + 1):
            if rest := best(end, piece + 1):
                text = header[match.end() : end]
                known = is_known and is_known(text) and not names_split(text)  # `NIH_test` is one cohort
                ways.append((rest[0] + len(text) * bool(known), (text, *rest[1])))
        return max(ways, key=lambda way: way[0], default=None)

    found = best(0, 0)
    return dict(zip(columns, found[1], strict=True)) if found else None


def _loosely(literal: str) -> str:
    return r"[\s_]+".join(map(re.escape, re.split(r"[\s_]+", literal)))


def melt(
    rows: pl.DataFrame, headers: Mapping[str, str], pattern: str, kind: Kind, request: Request
) -> list[pl.DataFrame]:
    """The rows once for each column that fits, with it as the measure. `headers` has the candidates."""
    of_ids = set(map(kind.ours, PLACEHOLDER.findall(pattern))) & set(IDS)
    filled = {name for name in headers if rows[name].count()}
    headers = {name: header for name, header in headers.items() if header or name in filled}
    beside = {
        name: {
            other: companion
            for companion, ends in kind.companions.items()
            for other, text in headers.items()
            if key(text).startswith(key(header)) and key(text).removeprefix(key(header)) in map(key, ends)
        }
        for name, header in headers.items()
        if header
    }
    measures = [name for name in headers if not any(name in companions for companions in beside.values())]
    fits = {name: found for name in measures if (found := split_header(headers[name], pattern, kind))}
    if not fits:
        raise request.error(
            f'no header fits `wide = "{pattern}"`{"" if of_ids else request.telling(headers.values())}'
        )
    if others := [f"'{headers[name]}'" for name in measures if name not in fits]:
        told = "" if of_ids else f": {listing(others)}"
        notice(f'{request.name}: left out the columns that do not fit "{pattern}"{told}')
    prose = [name for name in fits if _is_prose(rows[name], kind)]
    if prose and len(prose) < len(fits):
        told = counted(len(prose), "column") if of_ids else listing(repr(headers[n]) for n in prose)
        notice(f"{request.name}: no {kind.measure} in {told}; left out")
        fits = {name: found for name, found in fits.items() if name not in prose}

    shared = [name for name in kind.companions if name in rows.columns]
    if shared and len(fits) > 1:
        example = f"{headers[next(iter(fits))]} {shared[0]}"
        raise request.error(
            f"it is not clear which column `{shared[0]}` belongs to; name it like '{example}'"
        )
    kept = rows.drop(*headers)
    return [
        kept.with_columns(
            *(pl.lit(text.strip()).alias(placeholder) for placeholder, text in found.items()),
            *(rows[other].alias(companion) for other, companion in beside[name].items()),
            rows[name].alias(kind.measure),
        )
        for name, found in fits.items()
    ]


def _is_prose(fields: pl.Series, kind: Kind) -> bool:
    """Whether a column holds remarks alone. One word may be a mistyped value."""
    if any(re.search(kind.value_text, text) for text in fields.head(5).drop_nulls()):
        return False
    words = fields.filter(fields.str.contains(r"(?i)^n/?a$|^\W*$").not_())
    return len(words) > 1 and not words.str.contains(kind.value_text).any()
