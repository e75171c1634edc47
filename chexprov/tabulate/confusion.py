"""The confusion matrices that tables print beside their rates."""

import polars as pl

from chexprov.read.kind import CONFUSION
from chexprov.read.numbers import parse_counts


def list_confusion(named: pl.DataFrame) -> pl.DataFrame:
    """Return the table `confusion`: the counts of each reported value that has any, as numbers."""
    rows = named.select(CONFUSION).with_row_index("row")
    rows = rows.filter(pl.any_horizontal(pl.col(CONFUSION).is_not_null()))
    return rows.with_columns(parse_counts(rows[name]).alias(name) for name in CONFUSION)
