"""Tests of a difference between two values."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chexprov.stats.intervals import Interval, Z, is_point, percentile
from chexprov.stats.sample import Floats, Sample


class Test(NamedTuple):
    """A 95% interval of the difference and a two-sided p-value, each None where it is undefined."""

    test: str | None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None


def _normal_p(difference: float, error: float) -> float | None:
    """Without any spread, only a difference of 0 has a p-value."""
    if error < 1e-12:
        return 1.0 if abs(difference) < 1e-12 else None
    return math.erfc(abs(difference / error) / math.sqrt(2))


def placements(sample: Sample) -> tuple[Floats, Floats]:
    """For each positive the share of negatives below it, and for each negative that of positives above it.

    Ties count half. Either's mean is the AUROC.
    """

    def below(scores: Floats, others: Floats) -> Floats:
        return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others))

    positives, negatives = sample.by_class
    return below(sample.scores[sample.labels], negatives), 1 - below(sample.scores[~sample.labels], positives)


def delong_variance(of_positives: Floats, of_negatives: Floats) -> float | None:
    """The variance of the mean of placements (DeLong et al. 1988). It needs two images of each class."""
    if min(len(of_positives), len(of_negatives)) < 2:
        return None
    return float(sum(part.var(ddof=1) / len(part) for part in (of_positives, of_negatives)))


def delong(a: Sample, b: Sample) -> Test:
    """DeLong's paired test of two AUROCs on the same images, in the same order."""
    of_positives, of_negatives = (x - y for x, y in zip(placements(a), placements(b), strict=True))
    difference, variance = float(of_positives.mean()), delong_variance(of_positives, of_negatives)
    if variance is None or (p := _normal_p(difference, error := math.sqrt(variance))) is None:
        return Test("delong")
    return Test("delong", max(difference - Z * error, -1), min(difference + Z * error, 1), p)


def bootstrap_test(difference: float, replicates: Floats) -> Test:
    """The percentile interval of a difference's replicates, and z = difference / their sd."""
    interval = percentile(replicates)
    if interval.n_replicates < 2 or (is_point(interval) and abs(difference) > 1e-12):
        return Test("bootstrap")
    p = _normal_p(difference, float(np.nanstd(replicates, ddof=1)))
    return Test("bootstrap", interval.ci_low, interval.ci_high, p)


def difference_interval(
    first: tuple[float, Interval, Floats], second: tuple[float, Interval, Floats]
) -> tuple[float | None, float | None]:
    """Of two independent estimates, each a value, its interval and its replicates.

    Replicates that all agree (0 of 170) show none of their side's error. Then the two intervals are
    combined by Newcombe's (1998) square-and-add method.
    """
    (a, of_a, replicates_a), (b, of_b, replicates_b) = first, second
    if of_a.ci_source == of_b.ci_source == "bootstrap":
        return percentile(replicates_a - replicates_b)[:2]
    if of_a.ci_low is None or of_a.ci_high is None or of_b.ci_low is None or of_b.ci_high is None:
        return None, None
    below, above = (
        math.hypot(a - of_a.ci_low, of_b.ci_high - b),
        math.hypot(of_a.ci_high - a, b - of_b.ci_low),
    )
    return a - b - below, a - b + above


def paired_t(differences: Floats) -> Test:
    """Student's test that some differences have a mean of 0."""
    from scipy.special import stdtr, stdtrit

    k, mean = len(differences), float(differences.mean())
    if k < 2:
        return Test("t")
    error = float(differences.std(ddof=1)) / math.sqrt(k)
    if error < 1e-12:
        return Test("t", p=_normal_p(mean, error))
    half = float(stdtrit(k - 1, 0.975)) * error
    return Test("t", mean - half, mean + half, float(2 * stdtr(k - 1, -abs(mean / error))))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment, over the p-values that there are."""
    known = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for step, (p, place) in enumerate(known):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(known) - step)))
    return adjusted
