"""Tests of a difference between two values.

Each test's interval and p-value come from one statistic, so p < 0.05 exactly when the interval excludes 0.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from chexprov.stats.combination import Terms
from chexprov.stats.estimates import Estimate
from chexprov.stats.intervals import NO_SPREAD, Z, standard_error, t_quantile
from chexprov.stats.sample import Floats, Sample

DELONG_NORMAL_FROM = 30
"""With fewer images than this in a class, DeLong's statistic is referred to Student's t."""


class Test(NamedTuple):
    """A 95% interval of the difference and a two-sided p-value, each None where it is undefined."""

    test: str | None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None

    def clipped(self, widest: float | None) -> "Test":
        """Keep the interval within the widest difference that the metric allows, if it has one."""
        if widest is None or self.ci_low is None or self.ci_high is None:
            return self
        return self._replace(ci_low=max(self.ci_low, -widest), ci_high=min(self.ci_high, widest))


def _normal_test(name: str, difference: float, below: float, above: float) -> Test:
    """Test a difference whose interval reaches that far on each side. The side towards 0 gives the p."""
    towards_zero = below if difference > 0 else above
    if towards_zero < NO_SPREAD:
        return _without_spread(name, difference)
    p = math.erfc(Z * abs(difference) / towards_zero / math.sqrt(2))
    return Test(name, difference - below, difference + above, p)


def _t_test(name: str, difference: float, errors: tuple[float, float], n_cases: int) -> Test:
    """Test a difference that has a standard error for each side. The side towards 0 gives the p."""
    from scipy.special import stdtr

    below, above = errors
    towards_zero = below if difference > 0 else above
    if towards_zero < NO_SPREAD:
        return _without_spread(name, difference)
    quantile = t_quantile(n_cases)
    p = float(2 * stdtr(max(n_cases - 1, 1), -abs(difference / towards_zero)))
    return Test(name, difference - quantile * below, difference + quantile * above, p)


def _without_spread(name: str, difference: float) -> Test:
    """Without any spread, only a difference of 0 has a p-value."""
    return Test(name, 0.0, 0.0, 1.0) if abs(difference) < NO_SPREAD else Test(name)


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
    """Run DeLong's paired test of two AUROCs on the same images, in the same order."""
    of_positives, of_negatives = (x - y for x, y in zip(placements(a), placements(b), strict=True))
    difference = float(of_positives.mean())
    variance = delong_variance(of_positives, of_negatives)
    if variance is None:
        return Test("delong")
    error = math.sqrt(variance)
    n_cases = min(a.n_pos, a.n_neg)
    if n_cases < DELONG_NORMAL_FROM:
        return _t_test("delong", difference, (error, error), n_cases)
    return _normal_test("delong", difference, Z * error, Z * error)


class Difference(NamedTuple):
    """A − B as an estimate, which can be pooled with other differences, and its test."""

    estimate: Estimate
    test: Test


def paired_difference(a: Estimate, b: Estimate) -> Difference | None:
    """Compare two estimates on the same images, by a t test with the paired replicates' standard error.

    What plausible thresholds add to each estimate's interval is added to the difference's, in squares.

    Returns None if the replicates all agree, as when both models find all of five positives. That shows
    no error, although there is one.
    """
    replicates = a.replicates - b.replicates
    error = standard_error(replicates)
    if error < NO_SPREAD:
        return None
    n_cases = min(a.n_cases, b.n_cases)
    quantile = t_quantile(n_cases)
    a_below, a_above = a.threshold_margins
    b_below, b_above = b.threshold_margins
    below = math.hypot(error, a_below / quantile, b_above / quantile)
    above = math.hypot(error, a_above / quantile, b_below / quantile)
    return tested(a, b, _t_test("bootstrap", a.value - b.value, (below, above), n_cases))


def unpaired_difference(a: Estimate, b: Estimate, *, shared_threshold: bool = False) -> Difference:
    """Compare two estimates on different images, by combining their own intervals (Newcombe 1998).

    Their replicates alone would not do: those of a small group that is all called right show no error.
    Each side of the interval is the spread of the replicates' differences, with whatever each estimate's
    own interval reaches beyond its own replicates' spread added in squares. With a `shared_threshold`,
    the difference is at that threshold, so where else it might lie adds nothing.
    """
    bounds_a, bounds_b = (a.sampling, b.sampling) if shared_threshold else (a.bounds, b.bounds)
    if bounds_a is None or bounds_b is None:
        return tested(a, b, Test("bootstrap"))

    def beyond_spread(estimate: Estimate, bound: float) -> float:
        return max((bound - estimate.value) ** 2 - (Z * estimate.error) ** 2, 0)

    spread = Z * standard_error(a.replicates - b.replicates)
    below = math.sqrt(spread**2 + beyond_spread(a, bounds_a[0]) + beyond_spread(b, bounds_b[1]))
    above = math.sqrt(spread**2 + beyond_spread(a, bounds_a[1]) + beyond_spread(b, bounds_b[0]))
    return tested(a, b, _normal_test("bootstrap", a.value - b.value, below, above))


def tested(a: Estimate, b: Estimate, test: Test) -> Difference:
    """Return the difference of two estimates with the interval of a given test."""
    bounds = None if test.ci_low is None or test.ci_high is None else (test.ci_low, test.ci_high)
    n_cases = min(a.n_cases, b.n_cases)
    estimate = Estimate(a.value - b.value, a.replicates - b.replicates, n_cases, bounds, bounds, test.test)
    return Difference(estimate, test)


def mean_difference(differences: Sequence[Difference], weights: Floats) -> Test:
    """Test a weighted mean of differences. Where most replicates lack one, they count as independent."""
    if len(differences) == 1:
        return differences[0].test
    if any(difference.estimate.bounds is None for difference in differences):
        return Test("bootstrap")
    terms = Terms([difference.estimate for difference in differences])
    return _normal_test("bootstrap", math.fsum(weights * terms.values), *terms.margins(weights))


def paired_t(differences: Floats) -> Test:
    """Run Student's test that some differences have a mean of 0."""
    k = len(differences)
    if k < 2:
        return Test("t")
    error = float(differences.std(ddof=1)) / math.sqrt(k)
    return _t_test("t", float(differences.mean()), (error, error), k)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment, over the p-values that there are."""
    known = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for step, (p, place) in enumerate(known):
        adjusted[place] = highest = max(highest, min(1.0, p * (len(known) - step)))
    return adjusted
