"""Keeps a private cohort's few patients from being told apart."""

import polars as pl

from chexprov.config.project import Settings
from chexprov.errors import counted, notice
from chexprov.names import OVERALL, age_band
from chexprov.tabulate.merge import WITHHELD

_COUNTS = ("n_pos", "n_neg")


def withheld(cells: pl.DataFrame, project: Settings) -> pl.DataFrame:
    """Empties each computed cell of few positives or negatives, and all that would give it away.

    Those are its finding's strata of the same column, for every model and metric. The images that are
    in none of those strata count as one more, since overall less the strata leaves them. A model that
    lacks a whole one of them loses all its cells of that finding, whose counts would tell that stratum's.
    """
    private = [name for name in cells["cohort"].unique() if project.cohort(name).access == "private"]
    if not private:
        return cells
    columns = {
        name: "<age>" if age_band(name) else name.partition("=")[0] for name in cells["stratum"].unique()
    }
    cells = cells.with_columns(column=pl.col("stratum").replace(columns))

    def few(count: pl.Expr) -> pl.Expr:
        return count.is_between(1, project.evaluation.withhold_below - 1)

    overall, own = pl.col("stratum") == OVERALL, ("model", "cohort", "finding", "metric")
    small = pl.any_horizontal(few(pl.col(*_COUNTS)))
    rest = (
        pl.col(n).filter(overall).first().over(own) - pl.col(n).sum().over(*own, "column") for n in _COUNTS
    )
    cells = cells.with_columns(small=small, gives_away=small | pl.any_horizontal(map(few, rest)))
    column = ("cohort", "finding", "column")
    filled = pl.col("stratum").filter(pl.sum_horizontal(_COUNTS) > 0).n_unique()
    cells = cells.with_columns(
        gives_away=pl.col("gives_away").any().over(column),
        partial=filled.over("model", *column) < filled.over(column),
    )
    hidden = pl.col("cohort").is_in(private) & (
        pl.col("gives_away")
        | (pl.col("gives_away") & pl.col("partial")).any().over("model", "cohort", "finding")
        | (pl.col("small") & overall).any().over("cohort", "finding")
    )
    # Such a stratum's very name tells of a few patients, and after a shifted field it is an id.
    images = pl.sum_horizontal(_COUNTS).max().over("cohort", "stratum")
    unnamed = pl.col("cohort").is_in(private) & ~overall & (pl.col("column") != "<age>") & few(images)
    if strata := cells.filter(unnamed).n_unique(["cohort", "stratum"]):
        notice(f"withheld even the name of {counted(strata, 'group')} of fewer than `withhold_below` images")
    emptied = cells.with_columns(
        pl.when(~hidden).then(pl.col("value", "threshold", *_COUNTS)).name.keep(),
        reason=pl.when(hidden).then(pl.lit(WITHHELD)).otherwise("reason"),
        unnamed=unnamed,
    )
    return emptied.filter(~pl.col("unnamed")).drop("column", "small", "gives_away", "partial", "unnamed")


def withheld_overall(computed: pl.DataFrame) -> set[tuple[str, ...]]:
    """The models, cohorts and findings whose overall cells are withheld. Nothing is derived from those."""
    return set(computed.filter(reason=WITHHELD, stratum=OVERALL).select("model", "cohort", "finding").rows())
