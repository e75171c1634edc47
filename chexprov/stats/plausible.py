"""Where the population's own threshold may lie, for a threshold that was chosen on a sample.

With few cases the bootstrap cannot show this. A replicate only has the sample's scores, so from five
positives it never proposes a threshold below the lowest of them, which is where 95% sensitivity lies.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from chexprov.stats.sample import Floats, Sample

MISSED_AT_TARGET = 0.05
"""The share of a class that is called wrongly at 95% sensitivity or specificity."""

YOUDEN_Z = 1.645
"""The critical value of the one-sided test, at 5%, that a threshold's J is below the best."""


class ThresholdRange(NamedTuple):
    """The lowest and the highest plausible threshold. An open end is infinite."""

    lowest: float
    highest: float


def plausible_thresholds(sample: Sample, point: str) -> ThresholdRange:
    """Return the plausible thresholds of `95sens`, `95spec` or `operating`, which is Youden's point.

    The sample must have both classes.
    """
    positives, negatives = sample.by_class
    positive_patients, negative_patients = sample.class_patients
    if point == "95sens":
        return _around_fifth_percentile(positives, positive_patients)
    if point == "95spec":
        mirrored = _around_fifth_percentile(-negatives[::-1], negative_patients)
        # The negative at each end is called negative, so the threshold is just above its score.
        return ThresholdRange(
            math.nextafter(-mirrored.highest, math.inf), math.nextafter(-mirrored.lowest, math.inf)
        )
    return _around_youden(sample)


def _around_fifth_percentile(scores: Floats, n_patients: int) -> ThresholdRange:
    """Bound the population's 5th percentile by two order statistics of the sorted scores.

    The number of patients below it is Binomial(n, 0.05), whatever the scores' distribution. The images of
    one patient count as one draw, which errs on the wide side.
    """
    fewest, most = _binomial_range(n_patients)
    images_per_patient = len(scores) / n_patients
    below = int(fewest * images_per_patient) - 1
    above = math.ceil(most * images_per_patient)
    return ThresholdRange(
        float(scores[below]) if below >= 0 else -math.inf,
        float(scores[above]) if above < len(scores) else math.inf,
    )


@cache
def _binomial_range(n: int) -> tuple[int, int]:
    """Return the 2.5th and the 97.5th percentile of Binomial(n, 0.05)."""
    from scipy.special import bdtr

    cumulative = bdtr(np.arange(n + 1), n, MISSED_AT_TARGET)
    return int(cumulative.searchsorted(0.025)), int(cumulative.searchsorted(0.975))


def _around_youden(sample: Sample) -> ThresholdRange:
    """Span the thresholds whose J cannot be told from the best.

    Between the best threshold and another lie a share a of the positives and a share b of the negatives,
    and J falls by |a − b|. If the two thresholds were equally good, those shares would be equal in the
    population. That is the two-proportion score test: with the pooled share s, a − b has the variance
    s (1 − s) (1/P + 1/N), where P and N count patients.
    """
    thresholds = np.append(np.unique(sample.scores), np.inf)
    tp, fp = sample.called(thresholds)
    positives_between = np.abs(tp - sample.steps.tp[sample.youden]) / sample.n_pos
    negatives_between = np.abs(fp - sample.steps.fp[sample.youden]) / sample.n_neg

    p, n = sample.class_patients
    pooled = (p * positives_between + n * negatives_between) / (p + n)
    variance = pooled * (1 - pooled) * (1 / p + 1 / n)
    plausible = thresholds[(positives_between - negatives_between) ** 2 <= YOUDEN_Z**2 * variance]
    return ThresholdRange(float(plausible[0]), float(plausible[-1]))
