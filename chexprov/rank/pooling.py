"""Calls a pooling plugin, checks what it returns, and ranks the models."""

import polars as pl

from chexprov.extend.pooling import Pooling
from chexprov.extend.registry import Registry, blaming
from chexprov.names import KEYS
from chexprov.places import place
from chexprov.read.numbers import NOISE
from chexprov.tabulate.cells import row_ids
from chexprov_schemas import from_rows

POOLED_KEYS = ("metric", "stratum", "method", "model")
_RETURNED = {
    "model": pl.String,
    "value": pl.Float64,
    "n_units": pl.Int64,
    "ci_low": pl.Float64,
    "ci_high": pl.Float64,
    "ci_source": pl.String,
    "pi_low": pl.Float64,
    "pi_high": pl.Float64,
    "reason": pl.String,
}


def poolable(summary: pl.DataFrame, metrics: pl.DataFrame) -> pl.DataFrame:
    """The cells as a pooling takes them: those with a value, in the order of their keys."""
    limits = metrics.select("low", "high", "higher_is_better", metric="name")
    return summary.drop_nulls("value").join(limits, on="metric").sort(KEYS)


def pool_all(summary: pl.DataFrame, metrics: pl.DataFrame, registry: Registry) -> pl.DataFrame:
    """Every metric and stratum by every method."""
    groups = poolable(summary, metrics).partition_by("metric", "stratum")
    return identified([rank(cells, pooling, registry) for cells in groups for pooling in registry.poolings])


def identified(rankings: list[pl.DataFrame]) -> pl.DataFrame:
    rows = pl.concat([from_rows("pooled", []), *rankings], how="diagonal")
    rows = rows.sort("metric", "stratum", "method", "rank", "model", nulls_last=True)
    return rows.with_columns(id=row_ids(rows, POOLED_KEYS))


def rank(cells: pl.DataFrame, pooling: Pooling, registry: Registry) -> pl.DataFrame:
    """One row for each model in the cells of one metric and stratum."""
    first = cells.row(0, named=True)
    with blaming(registry.poolings.packages[pooling.name].name, f"pooling '{pooling.name}'"):
        returned = _checked(pooling.pool(cells.clone()), cells)
    value, bounded = pl.col("value"), (pl.col("ci_low") + pl.col("ci_high")).is_not_null()
    return (
        cells.lazy()
        .group_by("model")
        .agg(n_cells=pl.len().cast(pl.Int64))
        .join(returned.lazy(), on="model", how="left")
        .with_columns(
            metric=pl.lit(first["metric"]),
            stratum=pl.lit(first["stratum"]),
            method=pl.lit(pooling.name),
            n_units=pl.col("n_units").fill_null(0),
            ci_source=pl.coalesce("ci_source", pl.when(bounded).then(pl.lit(pooling.name)), pl.lit("none")),
            rank=place(value, higher_is_better=first["higher_is_better"]),
            reason=pl.when(value.is_null()).then(pl.col("reason").fill_null("the pooling gave no value")),
        )
        .collect()
    )


def _checked(returned: object, cells: pl.DataFrame) -> pl.DataFrame:
    if not isinstance(returned, pl.DataFrame):
        raise TypeError(f"it must return a polars DataFrame, and returned {type(returned).__name__}")
    if lacking := [name for name in ("model", "value", "n_units") if name not in returned.columns]:
        raise ValueError(f"its result lacks {', '.join(lacking)}")
    rows = returned.select(
        (pl.col(name) if name in returned.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _RETURNED.items()
    ).fill_nan(None)
    if rows["model"].is_duplicated().any() or not set(rows["model"]) <= set(cells["model"].unique()):
        raise ValueError("it must return at most one row for each model of its cells")

    low, high = cells["low"][0], cells["high"][0]
    for model, value in rows.select("model", "value").drop_nulls().rows():
        # A cell may overshoot a bound by the noise of its float, and its mean with it.
        noise = 3 * NOISE * max(1, abs(value))
        inside = (low is None or value >= low - noise) and (high is None or value <= high + noise)
        if not inside or abs(value) == float("inf"):
            raise ValueError(f"it gave {model} {value}, outside the range of {cells['metric'][0]}")
    return rows
