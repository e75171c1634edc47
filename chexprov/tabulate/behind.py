"""The input files behind each cell."""

from collections.abc import Callable

import polars as pl

from chexprov.tabulate.merge import FROM_SCORES


def files_behind(cells: pl.DataFrame, table: Callable[[str], pl.DataFrame]) -> pl.DataFrame:
    """`id`, `file` and `line` of the file a cell stands in, or of its labels, scores and threshold."""
    found = [cells.select("id", "file", "line")]
    if (computed := cells.filter(FROM_SCORES)).height:
        keys, sources = ["model", "cohort", "finding"], table("sources")
        fixed, computed = (
            computed.filter(operating_point="fixed").select("id", *keys),
            computed.select("id", *keys),
        )
        thresholds = fixed.join(table("thresholds"), on=["model", "finding"], suffix="_own")
        found += [
            computed.join(sources.filter(kind="labels"), on=keys[1:]).select("id", "file"),
            computed.join(sources.filter(kind="scores"), on=keys).select("id", "file"),
            thresholds.filter(pl.col("cohort").eq(pl.col("cohort_own")).fill_null(True)).select(
                "id", "file", "line"
            ),
        ]
    return pl.concat(found, how="diagonal").unique()
