"""Labels, lists of findings, ages and scores, as files write them."""

import re

import polars as pl

from chexprov.names import key
from chexprov.read.images import CALLS
from chexprov.read.numbers import parse_printed

MISSING = r"(?i)^(-|n/?a|nan|null)$"
UNCERTAIN, BLANK, NO_LABEL = 2.0, 3.0, 4.0
_WORDS = CALLS | dict.fromkeys(("uncertain", "hedge"), UNCERTAIN)
_WORDS |= dict.fromkeys(("", "-", "na", "n/a", "nan"), BLANK)
_QUOTED = re.compile(r"""(?:^|[\s,;|])(?:'([^']*)'|"([^"]*)")(?=$|[\s,;|])""")
_AGE = r"(?i)^[>≥]?=? ?(?<number>-?[0-9]+(?:[.,][0-9]+)?(?:e[+-]?[0-9]+)?) ?"
_AGE += r"(?:(?<unit>[ymwd])(?:rs?|ears?|o|os|onths?|ks?|eeks?|ays?)?)?\+?$"
_NUMBERED = r"^(?:\p{L}[\p{L} _.#-]*)?([0-9]{1,9})(?:$|\p{L}*$|[\s.:)_-]+\p{L})"
_PER_YEAR = {"y": 1.0, "m": 12.0, "w": 365.25 / 7, "d": 365.25}

LABEL = rf"(?i)\d|^({'|'.join(word for word in _WORDS if len(word) > 1)}|y|n)$"
"""Text that may be a label. A column of a wide table without any holds something else."""


def label_of(text: str | None) -> float:
    """1, 0, `UNCERTAIN`, `BLANK`, or `NO_LABEL` for any other text."""
    word = key(text or "")
    if word in _WORDS:
        return _WORDS[word]
    try:
        return {1.0: 1.0, 0.0: 0.0, -1.0: UNCERTAIN}.get(float(word.replace(",", ".")), NO_LABEL)
    except ValueError:
        return NO_LABEL


def findings_in(text: str | None) -> list[str]:
    """The names in a list such as `Mass|Edema`, `Mass, Edema` or `['Mass', 'Edema']`.

    A comma within quotes, or in a list that has another separator, is part of a name.
    """
    inner = (text or "").strip()
    if inner[:1] + inner[-1:] in ("[]", "()", "{}"):
        inner = inner[1:-1].strip()
    if _QUOTED.search(inner) and not _QUOTED.sub("", inner).strip(" ,;|"):
        names = ["".join(quoted) for quoted in _QUOTED.findall(inner)]
    else:
        names = [name.strip(" '\"") for name in re.split("[|;]" if re.search("[|;]", inner) else ",", inner)]
    return [name.strip() for name in names if key(name) not in ("", "-", "nofinding", "nofindings")]


def parse_ages(text: pl.Series) -> pl.Series:
    """Years, from years or from a DICOM age such as `018M`. Other text gives NaN, and a blank null."""
    distinct = text.alias("text").drop_nulls().unique()
    parts = distinct.str.extract_groups(_AGE).struct.unnest()
    per_year = (
        pl.col("unit").str.to_lowercase().fill_null("y").replace_strict(_PER_YEAR, return_dtype=pl.Float64)
    )
    years = (pl.col("number").str.replace(",", ".").cast(pl.Float64) / per_year).fill_null(float("nan"))
    blank = pl.lit(distinct).str.contains(f"{MISSING}|^unknown$")
    ages = parts.select(pl.when(~blank).then(years)).to_series()
    return text.replace_strict(distinct, ages, default=None, return_dtype=pl.Float64)


def parse_scores(text: pl.Series, percent: bool = False) -> pl.Series:
    """Numbers, with yes and no as 1 and 0. A blank is null, and other text NaN."""
    numbers = text.cast(pl.Float64, strict=False)
    if percent or numbers.null_count() > text.null_count():
        rest = text.alias("text").filter(text.is_not_null() & (numbers.is_null() | percent)).unique()
        parsed = parse_printed(rest, pl.repeat(percent, len(rest), eager=True))["value"]
        called = rest.str.to_lowercase().replace_strict(CALLS, default=None, return_dtype=pl.Float64)
        numbers = text.replace_strict(
            rest, called.fill_null(parsed), default=numbers, return_dtype=pl.Float64
        )
    return numbers


def parse_numbered(text: pl.Series) -> pl.Series:
    """The whole number in `2`, `2.0`, `Round 2`, `2nd` or `2. I found it easy`; null for any other text."""
    plain = text.str.normalize("NFKC")
    number = plain.str.replace(",", ".").cast(pl.Float64, strict=False)
    named = plain.str.extract(_NUMBERED).cast(pl.Float64).set(number.is_not_null(), None)
    whole = number.set(~(number.is_between(0, 1e9) & (number % 1 == 0)).fill_null(False), None)
    return whole.fill_null(named).cast(pl.Int64)
