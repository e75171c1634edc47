"""95% intervals of one value, from its bootstrap replicates."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from chexprov.stats.sample import Floats

Z = 1.959963984540054

NO_SPREAD = 1e-12
"""A standard deviation below this is floating-point noise."""


class Interval(NamedTuple):
    ci_low: float | None
    ci_high: float | None
    ci_source: str | None
    n_replicates: int


def percentile(replicates: Floats) -> Interval:
    """Return the 2.5th and 97.5th percentiles of the replicates that are defined, as numpy has them."""
    kept = np.sort(replicates[~np.isnan(replicates)])
    if not len(kept):
        return Interval(None, None, None, 0)
    low, high = np.interp(np.array([0.025, 0.975]) * (len(kept) - 1), np.arange(len(kept)), kept)
    return Interval(float(low), float(high), "bootstrap", len(kept))


def is_point(interval: Interval) -> bool:
    if interval.ci_low is None or interval.ci_high is None:
        return True
    return interval.ci_high - interval.ci_low < NO_SPREAD


def standard_error(replicates: Floats) -> float:
    """Return the standard deviation of the replicates that are defined, or 0 if there are under two."""
    kept = replicates[~np.isnan(replicates)]
    return float(kept.std(ddof=1)) if len(kept) > 1 else 0.0


def bias_of(value: float, replicates: Floats) -> float:
    """Return how far the mean of the replicates that are defined lies above the value."""
    kept = replicates[~np.isnan(replicates)]
    return float(kept.mean()) - value if len(kept) else 0.0


@cache
def t_quantile(n_cases: int) -> float:
    """Return the 97.5th percentile of Student's t, for a variance that is estimated from so many cases."""
    from scipy.special import stdtrit

    return float(stdtrit(max(n_cases - 1, 1), 0.975))


def wilson(share: float, n: float, quantile: float = Z) -> tuple[float, float]:
    """Return Wilson's (1927) score interval for a share of n cases."""
    centre = share * n + quantile**2 / 2
    half = quantile * math.sqrt(share * (1 - share) * n + quantile**2 / 4)
    low = 0.0 if share == 0 else (centre - half) / (n + quantile**2)
    high = 1.0 if share == 1 else (centre + half) / (n + quantile**2)
    return low, high


def score_interval(
    value: float, error: float, limits: tuple[float, float], quantile: float, most_cases: float = math.inf
) -> tuple[float, float]:
    """Return an interval that leans away from the metric's limits, as the sampling error does.

    A value with two limits is rescaled to a share v. It is as precise as a proportion of
    n = v (1 − v) / error² cases, and gets Wilson's interval for that n. `most_cases` caps n, because a
    small sample often lacks the rare hard case, and then understates its own error.

    At a distance d from its only limit, a value is treated like a Poisson count, whose variance grows
    with d. Without any limit the interval is symmetric.
    """
    low, high = limits
    if math.isfinite(high - low):
        span = high - low
        share = (value - low) / span
        # At a limit the formula gives no n, so take the one for a share that is one error away.
        n = share * (1 - share) / (error / span) ** 2 if 0 < share < 1 else span / error
        least, most = wilson(share, min(n, most_cases), quantile)
        return low + least * span, low + most * span

    distance = min(value - low, high - value)
    lean = (quantile * error) ** 2 / (2 * distance) if distance else 0.0
    half = math.hypot(quantile * error, lean)
    centre = value + lean if math.isfinite(low) else value - lean
    return max(centre - half, low), min(centre + half, high)
