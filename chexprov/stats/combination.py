"""The 95% interval of a weighted sum of estimates, such as a pooled value."""

import math
from collections.abc import Sequence

import numpy as np

from chexprov.stats.estimates import Estimate
from chexprov.stats.intervals import Z, standard_error
from chexprov.stats.sample import Floats

BIAS_FACTOR = 3
"""With few cases the bootstrap shows only part of a bias such as AUPRC's. Simulation set this factor."""


class Terms:
    """Estimates as arrays, so that many weighted sums of them are cheap. Each must have an interval.

    The margin of a sum, on each side of it, has four parts:

    1. The spread of the summed replicates. It holds the correlation between the estimates.
    2. Whatever each estimate's own interval is wider than its replicates' spread, as it is with few cases
       or a chosen threshold. These are taken as independent, and add to the first part in squares.
    3. Bias, which does not average out, and so is added as it is. It is the larger of the bootstrap's
       estimate, and the `lean` of the estimates at chosen thresholds.
    4. Skew. Near a limit of the metric, an interval reaches further on one side. As in Wilson's interval,
       that fades with the number of cases, so each estimate's counts with its weight squared.

    With many cases only the first part is left.
    """

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        self.values = np.array([estimate.value for estimate in estimates])
        self.replicates = np.array([estimate.replicates for estimate in estimates])
        self._spreads = Z * np.array([estimate.error for estimate in estimates])
        self._biases = BIAS_FACTOR * np.array([estimate.bias for estimate in estimates])
        self._leans = np.array([estimate.lean for estimate in estimates])
        self._skews = self.values - np.array([estimate.sampling for estimate in estimates]).mean(axis=1)
        half_widths = np.ptp(np.array([estimate.bounds for estimate in estimates], np.float64), axis=1) / 2
        self._beyond_spread = (half_widths**2 - self._spreads**2).clip(min=0)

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

        lean = math.fsum(weights * self._leans)
        bias = math.fsum(weights * self._biases)
        # The mean of finitely many replicates is off by chance too, which is not bias.
        chance = BIAS_FACTOR * spread / math.sqrt(self.replicates.shape[1])
        skew = math.fsum(weights * np.abs(weights) * self._skews)
        below = max(0, lean, bias - chance) + max(0, skew)
        above = max(0, -lean, -bias - chance) + max(0, -skew)
        return sampling + below, sampling + above
