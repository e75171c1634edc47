"""Plain means, with the spread across their units."""

import polars as pl

Z = 1.96


def total(values: pl.Expr) -> pl.Expr:
    """A sum with the same last bit in every run. Before a plain `sum`, the planner drops the sort."""
    return values.sort().cum_sum().last()


def mean(column: str) -> pl.Expr:
    """Null if any value is."""
    return pl.when(pl.col(column).null_count() == 0).then(total(pl.col(column)) / pl.len()).alias(column)


def mean_of_means(cells: pl.DataFrame, unit: list[str]) -> pl.DataFrame:
    """The mean of each unit's cells, then the mean of each model's units."""
    units = cells.lazy()
    if not {"cohort", "finding"} <= set(unit):
        units = units.group_by("model", *unit).agg(mean("value"), mean("ci_low"), mean("ci_high"))
    return across_units(units.with_columns(ci_source=pl.lit("cells")), cells)


def across_units(units: pl.LazyFrame, cells: pl.DataFrame, *own: str) -> pl.DataFrame:
    """Each model's mean over its units.

    With two or more, the interval is mean ± 1.96·sd/√k, clipped to the metric's range. It shows how
    the units differ, and is no 95% interval. A single unit keeps its own interval and its `own` columns.
    """
    value, several = pl.col("value"), pl.col("n_units") > 1
    low, high = cells["low"][0], cells["high"][0]
    half = Z * pl.col("sd") / pl.col("n_units").sqrt()
    bounded = (pl.col("ci_low") + pl.col("ci_high")).is_not_null()
    return (
        units.group_by("model")
        .agg(
            mean("value"),
            pl.col("ci_low", "ci_high", "ci_source", *own).first(),
            sd=(total((value - mean("value")) ** 2) / (pl.len() - 1)).sqrt(),
            n_units=pl.len(),
        )
        .with_columns(
            ci_low=pl.when(several).then((value - half).clip(low, high)).when(bounded).then("ci_low"),
            ci_high=pl.when(several).then((value + half).clip(low, high)).when(bounded).then("ci_high"),
        )
        .select(
            "model",
            "value",
            "ci_low",
            "ci_high",
            "n_units",
            *(pl.when(~several).then(name).alias(name) for name in own),
            ci_source=pl.when(~bounded)
            .then(pl.lit("none"))
            .when(several)
            .then(pl.lit("units"))
            .otherwise("ci_source"),
        )
        .collect()
    )
