"""What label files say of each image besides its labels: patient, age and the like."""

from collections.abc import Sequence

import polars as pl

from chexprov.read.images import Notes
from chexprov.read.table import LINE
from chexprov.read.tokens import MISSING, parse_ages

FILE = "#file"
ATTRIBUTES = ("patient", "age", "sex", "view", "digest")
_NO_ATTRIBUTES = ("cohort", "finding", "label", "finding_list")
_OF_A_STUDY = ("patient", "age", "sex")

Rows = Sequence[tuple[pl.DataFrame, str]]
"""Pieces of files, each with the file's name."""


def attribute_rows(pieces: Rows) -> pl.DataFrame:
    """Each line of each file once, with ages in years and `NA` as null."""
    frames: list[pl.DataFrame] = []
    for rows, file in pieces:
        rows = rows.drop(_NO_ATTRIBUTES, strict=False).with_columns(pl.lit(file).alias(FILE))
        if not frames or not rows.equals(frames[-1]):  # each column of a wide table repeats them
            frames.append(rows)
    rows = pl.concat(frames, how="diagonal")
    texts = pl.exclude("image", LINE, FILE)
    rows = rows.with_columns(pl.when(~texts.str.contains(MISSING)).then(texts).name.keep())
    return rows.with_columns(parse_ages(rows["age"])) if "age" in rows.columns else rows


def one_row_each(rows: pl.DataFrame, cohort: str, combined: bool, notes: Notes) -> pl.DataFrame:
    """The images, sorted by id. Where an image's rows differ about it, nothing is known.

    That is trouble, but for what may differ between the views of a `combined` study, or between its reads.
    """
    if rows["image"].n_unique() == rows.height:
        return rows.sort("image")
    agree = {
        name: pl.col(name).drop_nulls().n_unique() <= 1
        for name in rows.columns
        if name not in ("image", LINE, FILE)
    }
    must_agree = (same for name, same in agree.items() if name in _OF_A_STUDY or not combined)
    images = rows.group_by("image").agg(
        *(pl.when(same).then(pl.col(name).drop_nulls().first()).alias(name) for name, same in agree.items()),
        pl.col(LINE, FILE).last(),
        pl.all_horizontal(True, *must_agree).alias("#agree"),
    )
    images = images.sort("image")
    differing = images.with_row_index("#image").filter(~pl.col("#agree"))
    about = {"cohort": cohort, "file": differing[FILE], "detail": "differ"}
    notes.trouble("duplicate-image", differing[LINE], differing["#image"], **about)
    return images.drop("#agree")
