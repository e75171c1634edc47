"""The 95% interval of a weighted sum of estimates, such as a pooled value."""

import math
from collections.abc import Sequence

import numpy as np

from chexprov.stats.estimates import Estimate
from chexprov.stats.intervals import Z, standard_error
from chexprov.stats.sample import Floats

BIAS_FACTOR = 2
"""With few cases, the bootstrap shows only about half of a bias such as AUPRC's."""


class Terms:
    """Estimates as arrays, so that many weighted sums of them are cheap. Each must have an interval.

    The margin of a sum, on each side of it, has three parts:

    1. The spread of the summed replicates. It holds the correlation between the estimates.
    2. Whatever each estimate's own interval is wider than its replicates' spread, as it is with few cases.
       These are taken as independent, and add to the first part in squares.
    3. Bias, which does not average out, and so is added as it is. The bootstrap estimates it. At a
       chosen threshold it may be as much as plausible thresholds add to each interval or, where the
       sample cannot bound the threshold, each estimate's whole margin.

    With many cases only the first part is left.
    """

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        self.values = np.array([estimate.value for estimate in estimates])
        self.replicates = np.array([estimate.replicates for estimate in estimates])
        self._spreads = Z * np.array([estimate.error for estimate in estimates])
        self._biases = BIAS_FACTOR * np.array([estimate.bias for estimate in estimates])

        # Each of these is estimates × (below, above).
        sampling = np.abs(np.array([estimate.sampling for estimate in estimates]) - self.values[:, None])
        whole = np.abs(np.array([estimate.bounds for estimate in estimates]) - self.values[:, None])
        is_open_ended = np.array([estimate.is_open_ended for estimate in estimates])
        self._from_thresholds = np.where(is_open_ended[:, None], whole, whole - sampling)
        self._beyond_spread = (sampling.mean(axis=1) ** 2 - self._spreads**2).clip(min=0) * ~is_open_ended

    def summed_replicates(self, weights: Floats) -> Floats:
        """Return the sum in each replicate. It is NaN where an estimate that has a weight is undefined."""
        used = np.flatnonzero(weights)
        return np.asarray((weights[used, None] * self.replicates[used]).sum(axis=0))

    def has_enough_replicates(self, weights: Floats) -> bool:
        """Return whether the sum is defined in half of the replicates. If not, they show no correlation."""
        return bool(np.isnan(self.summed_replicates(weights)).mean() <= 0.5)

    def margins(self, weights: Floats) -> tuple[float, float]:
        """Return how far the sum's interval reaches below it and above it."""
        if self.has_enough_replicates(weights):
            spread = Z * standard_error(self.summed_replicates(weights))
        else:
            spread = math.sqrt(math.fsum((weights * self._spreads) ** 2))
        sampling = math.sqrt(spread**2 + math.fsum(weights**2 * self._beyond_spread))

        # The sum is lowest where each estimate with a negative weight is at its highest.
        sides = np.where(weights[:, None] < 0, self._from_thresholds[:, ::-1], self._from_thresholds)
        below, above = (np.abs(weights)[:, None] * sides).sum(axis=0)
        bias = math.fsum(weights * self._biases)
        # The mean of finitely many replicates is off by chance too, which is not bias.
        chance = BIAS_FACTOR * spread / math.sqrt(self.replicates.shape[1])
        return sampling + max(below, bias - chance), sampling + max(above, -bias - chance)
