"""Combines each finding's cohorts by REML on the logit scale, then averages over findings."""

import numpy as np
import polars as pl

from chexprov_plugins.means import Z, across_units
from chexprov_plugins.reml import Floats, reml

_NO_VARIANCE = "random effects need an interval, or counts that imply a variance, for every cell"
_UNBOUNDED = "random effects work on the logit scale, which needs a metric with two bounds"


def random_effects(cells: pl.DataFrame) -> pl.DataFrame:
    """One finding alone gets a Hartung-Knapp interval and, from three cohorts, a prediction interval."""
    low, high = cells["low"][0], cells["high"][0]
    if low is None or high is None:
        units = cells.group_by("model").agg(n_units=pl.col("finding").n_unique())
        return units.with_columns(value=None, reason=pl.lit(_UNBOUNDED))

    def rescaled(logits: Floats) -> pl.Series:
        return pl.Series(low + (high - low) * (1 + np.tanh(logits / 2)) / 2).fill_nan(None)

    shares = cells.with_columns(((pl.col("value", "ci_low", "ci_high") - low) / (high - low)).clip(0, 1))
    logits = _logits(shares).with_columns(unit=pl.struct("model", "finding").rank("dense") - 1)
    fit = reml(
        logits["logit"].fill_null(0).to_numpy(),
        logits["variance"].fill_null(1).to_numpy(),
        logits["unit"].to_numpy().astype(np.intp),
    )
    units = (
        cells.with_columns(logits["unit"], known=logits["variance"].is_not_null())
        .group_by("unit")
        .agg(pl.col("model", "value", "ci_low", "ci_high").first(), pl.col("known").all(), k=pl.len())
        .sort("unit")
    )
    t = np.full((2, units.height), np.nan)
    if not units["model"].is_duplicated().all():  # otherwise no interval of a unit is shown
        from scipy.special import stdtrit

        t[:] = stdtrit(np.array([fit.k - 1, fit.k - 2]), 0.975)
    margin, prediction = t[0] * fit.hartung_knapp, t[1] * np.sqrt(fit.tau2 + fit.hartung_knapp**2)

    def pooled(name: str, logit: Floats) -> pl.Expr:
        """A finding with one cohort keeps that cell's number."""
        own = pl.col(name) if name in units.columns else None
        return (
            pl.when("known").then(pl.when(pl.col("k") > 1).then(rescaled(logit)).otherwise(own)).alias(name)
        )

    units = units.with_columns(
        pooled("value", fit.mean),
        pooled("ci_low", fit.mean - margin),
        pooled("ci_high", fit.mean + margin),
        pooled("pi_low", fit.mean - prediction),
        pooled("pi_high", fit.mean + prediction),
        ci_source=pl.when(pl.col("k") > 1).then(pl.lit("hartung-knapp")).otherwise(pl.lit("cells")),
    )
    # With several findings, the method's interval is their spread.
    one_finding = units.filter(pl.len().over("model") == 1).drop("value").lazy()
    return (
        across_units(units.lazy(), cells)
        .join(one_finding, on="model", how="left")
        .with_columns(
            ci_low="spread_low",
            ci_high="spread_high",
            ci_source=pl.when(pl.col("spread_low").is_not_null()).then(
                pl.col("ci_source").fill_null("units")
            ),
            reason=pl.when(pl.col("value").is_null()).then(pl.lit(_NO_VARIANCE)),
        )
        .collect()
    )


def _logits(shares: pl.DataFrame) -> pl.DataFrame:
    """Each share's logit and its variance, which is null if neither interval nor counts give one.

    An interval inside (0, 1) gives it by its width on the logit scale. Otherwise it is 1/(n·p·(1 − p)),
    with the n of the counts or else the n whose Wilson interval ends at the bound that is inside.
    A share of 0 or 1 gets half a case added to each side.
    """

    def logit(share: pl.Expr) -> pl.Expr:
        return (share / (1 - share)).log()

    def inside(share: pl.Expr) -> pl.Expr:
        return share.is_between(0, 1, closed="none")

    value, low, high, n, share = map(pl.col, ("value", "ci_low", "ci_high", "n", "share"))
    from_width = inside(value) & inside(low) & inside(high) & (low < high)
    bound = pl.when(inside(low) & (low < value)).then(low).when(inside(high) & (high > value)).then(high)
    return (
        shares.with_columns(n=pl.coalesce("n_effective", Z**2 * bound * (1 - bound) / (value - bound) ** 2))
        .with_columns(share=pl.when(inside(value)).then(value).otherwise((value * n + 0.5) / (n + 1)))
        .with_columns(
            logit=logit(share),
            variance=pl.when(from_width)
            .then(((logit(high) - logit(low)) / (2 * Z)) ** 2)
            .otherwise(1 / ((n + (~inside(value)).cast(pl.Int8)) * share * (1 - share))),
        )
    )
