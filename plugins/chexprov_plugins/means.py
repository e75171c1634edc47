"""Plain means, with the spread across their units."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from chexprov_plugins.reml import Floats

Z = 1.96


def total(values: pl.Expr) -> pl.Expr:
    """Sum with the same last bit in every run. Before a plain `sum`, the planner would drop the sort."""
    return values.sort().cum_sum().last()


def mean(column: str) -> pl.Expr:
    """Average a column. The mean is null if any value is."""
    return pl.when(pl.col(column).null_count() == 0).then(total(pl.col(column)) / pl.len()).alias(column)


def mean_of_means(cells: pl.DataFrame, unit: list[str]) -> pl.DataFrame:
    """Average each unit's cells, then each model's units."""
    units = cells.lazy()
    if not {"cohort", "finding"} <= set(unit):
        units = units.group_by("model", *unit).agg(mean("value"), mean("ci_low"), mean("ci_high"))
    return across_units(units, cells).collect()


def shares(unit: list[str]) -> pl.Expr:
    """Return each cell's weight in its model's `mean_of_means`."""
    return 1 / (pl.struct(unit).n_unique().over("model") * pl.len().over("model", *unit)).cast(pl.Float64)


def weights_in_means(cells: pl.DataFrame, unit: list[str]) -> Iterator[tuple[str, "Floats"]]:
    """Yield each model with the weight of every cell in its `mean_of_means`."""
    weights = cells.select(shares(unit)).to_series().to_numpy()
    for model in cells["model"].unique(maintain_order=True):
        yield model, weights * (cells["model"] == model).to_numpy()


def across_units(units: pl.LazyFrame, cells: pl.DataFrame) -> pl.LazyFrame:
    """Average each model's units, and give their spread as CheXboard does.

    With two or more units the spread is mean ± 1.96·sd/√k, clipped to the metric's range. It shows how the
    units differ, and is not a 95% confidence interval. For a single unit it is that unit's own bounds.
    """
    value = pl.col("value")
    low = cells["low"][0]
    high = cells["high"][0]
    several = pl.col("n_units") > 1
    half = Z * pl.col("sd") / pl.col("n_units").sqrt()
    bounded = (pl.col("ci_low") + pl.col("ci_high")).is_not_null()
    return (
        units.group_by("model")
        .agg(
            mean("value"),
            pl.col("ci_low", "ci_high").first(),
            sd=(total((value - mean("value")) ** 2) / (pl.len() - 1)).sqrt(),
            n_units=pl.len(),
        )
        .select(
            "model",
            "value",
            "n_units",
            spread_low=pl.when(several).then((value - half).clip(low, high)).when(bounded).then("ci_low"),
            spread_high=pl.when(several).then((value + half).clip(low, high)).when(bounded).then("ci_high"),
        )
    )
