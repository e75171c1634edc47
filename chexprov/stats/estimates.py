"""Resamples a sample, and gives each metric its 95% interval.

docs/methods.md defines the intervals, and benchmarks/calibration.py measures how often they cover.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chexprov.extend.metric import Metric
from chexprov.stats.intervals import NO_SPREAD, Z, bias_of, score_interval, standard_error, t_quantile, wilson
from chexprov.stats.measure import Counting, at_thresholds
from chexprov.stats.plausible import ThresholdRange
from chexprov.stats.sample import POINTS, Floats, Located, Once, Sample

Bounds = tuple[float, float]

_THRESHOLDS_TRIED = 33
"""How many thresholds of a plausible range a metric is evaluated at, its two ends among them."""


@dataclass(frozen=True)
class Estimate:
    """A computed value, with what the bootstrap says of its error.

    Attributes:
        replicates: The value in each replicate, or NaN where it is undefined.
        n_cases: The patients that its variance rests on, which give the degrees of freedom.
        sampling: Its 95% interval from the replicates alone. None if there is none.
        bounds: Its 95% interval. For a threshold that was chosen on the data, this is `sampling` widened
            to the metric's value at every plausible threshold.
        source: `bootstrap`, or `score` where all replicates agree.
        lean: How much further the metric falls than it rises across the plausible thresholds. The value
            may be too high by about that much.
        optimism: How much choosing Youden's threshold on these images has added to the value.
    """

    value: float
    replicates: Floats
    n_cases: int
    sampling: Bounds | None
    bounds: Bounds | None
    source: str | None
    lean: float = 0.0
    optimism: float | None = None

    @cached_property
    def error(self) -> float:
        """The standard deviation of the replicates."""
        return standard_error(self.replicates)

    @cached_property
    def bias(self) -> float:
        """The bootstrap's estimate of how much too high the value is on average."""
        return bias_of(self.value, self.replicates)

    @property
    def threshold_margins(self) -> Bounds:
        """How much plausible thresholds add to the interval, below and above."""
        if self.sampling is None or self.bounds is None:
            return 0.0, 0.0
        return self.sampling[0] - self.bounds[0], self.bounds[1] - self.sampling[1]

    def shifted(self, amount: float) -> "Estimate":
        """Return the estimate with its value, replicates and intervals all moved by an amount."""
        sampling, bounds = (
            None if ends is None else (ends[0] + amount, ends[1] + amount)
            for ends in (self.sampling, self.bounds)
        )
        moved = self.replicates + amount
        return replace(self, value=self.value + amount, replicates=moved, sampling=sampling, bounds=bounds)

    def columns(self) -> dict[str, float | str | None]:
        """Return the columns of `cells` that need the bootstrap."""
        low, high = self.bounds or (None, None)
        return {
            "ci_low": low,
            "ci_high": high,
            "ci_source": self.source,
            "n_replicates": int(np.count_nonzero(~np.isnan(self.replicates))),
            "optimism": self.optimism,
        }


def estimates_of(counting: Counting, values: Sequence[float]) -> list[Estimate]:
    """Return an estimate for each of the counting's metrics, whose `values` must be defined."""
    return [
        _estimate(counting, metric, value, replicates)
        for metric, value, replicates in zip(counting.metrics, values, counting.values(), strict=True)
    ]


def _estimate(counting: Counting, metric: Metric, value: float, replicates: Floats) -> Estimate:
    sample = counting.sample
    n_cases = _patients_behind(sample, metric)
    error = standard_error(replicates)
    if error > NO_SPREAD:
        most_cases = _most_cases(sample, metric, value, n_cases)
        low, high = score_interval(value, error, metric.limits, t_quantile(n_cases), most_cases)
        # AUPRC and ECE run high in small samples, so the side towards the truth is widened by that bias.
        bias = bias_of(value, replicates)
        sampling: Bounds | None = (
            max(low - max(bias, 0), metric.limits[0]),
            min(high - min(bias, 0), metric.limits[1]),
        )
        source = "bootstrap"
    else:
        sampling = _without_spread(sample, metric, value)
        source = "score"
    if sampling is None:
        return Estimate(value, replicates, n_cases, None, None, None)

    sampling = (min(sampling[0], value), max(sampling[1], value))
    plausible = counting.plausible_thresholds(metric)
    if plausible is None:
        return Estimate(value, replicates, n_cases, sampling, sampling, source)

    reached = _values_within(plausible, sample, metric)
    bounds = (float(reached.min(initial=sampling[0])), float(reached.max(initial=sampling[1])))
    lean = float(2 * value - reached.min(initial=value) - reached.max(initial=value))
    optimism = _optimism(counting, metric, value, replicates) if metric.weighs_both_classes else None
    return Estimate(value, replicates, n_cases, sampling, bounds, source, lean, optimism)


def _patients_behind(sample: Sample, metric: Metric) -> int:
    """Count the patients of the smaller class or, for a rate of one class at an operating point, of that."""
    if metric.lesions:
        return int(_denominator(sample, metric))
    positives, negatives = sample.class_patients
    if metric.point == "operating" and metric.classes in ("positive", "negative"):
        return positives if metric.classes == "positive" else negatives
    return min(positives or negatives, negatives or positives)


def _most_cases(sample: Sample, metric: Metric, value: float, n_cases: int) -> float:
    """Return the size of the largest proportion that a value may claim to be as precise as.

    That is five times its patients. The factor grows from 25 patients up, where the replicates' variance
    becomes reliable, so that the cap does not widen the interval of a large sample. A value at its limit
    shows nothing of its variance, and counts as a proportion of its patients.
    """
    patients = max(n_cases, _denominator(sample, metric))
    if value in metric.limits:
        return patients
    return patients * max(5, math.sqrt(patients))


def _without_spread(sample: Sample, metric: Metric, value: float) -> Bounds | None:
    """Return the score interval of a value that all replicates agree on, such as 0 of 170."""
    low, high = metric.limits
    n = _denominator(sample, metric)
    if metric.lesions and value == low == 0 and math.isinf(high):  # a count per image, and none was seen
        return 0.0, Z**2 / n
    if math.isinf(high - low):
        return None
    least, most = wilson((value - low) / (high - low), n)
    return low + least * (high - low), low + most * (high - low)


def _denominator(sample: Sample, metric: Metric) -> float:
    """Count the cases that a metric is a mean over; AUROC varies no more than a share of its smaller class.

    The count is in patients, since the images of one patient may all go the same way.
    """
    if metric.lesions and isinstance(sample, Located):
        counted = np.asarray(metric.lesions(sample.overlaps)[1]) > 0
        return len(np.unique(sample.patients[counted]))
    positives, negatives = sample.class_patients
    if metric.mean:
        return positives + negatives
    if not metric.ratio or metric.ratio.balanced:
        return min(positives or negatives, negatives or positives)

    tp, fp = _called_at_point(sample, metric)
    patient_shares = (positives / max(sample.n_pos, 1), negatives / max(sample.n_neg, 1))
    counts = (tp, fp, sample.n_pos - tp, sample.n_neg - fp)
    terms = zip(counts, 2 * patient_shares, metric.ratio.weights[1], strict=True)
    return sum(count * share for count, share, weight in terms if weight)


def _called_at_point(sample: Sample, metric: Metric) -> tuple[float, float]:
    """Return TP and FP where the metric is read."""
    if metric.point == "operating" and sample.threshold is not None:
        tp, fp = sample.called(np.array([sample.threshold]))
        return float(tp[0]), float(fp[0])
    point = POINTS.index(metric.point) if metric.point in POINTS else POINTS.index("youden")
    return Once.called_at_points(sample)[point]


def _values_within(plausible: ThresholdRange, sample: Sample, metric: Metric) -> Floats:
    """Evaluate a metric across a range of thresholds. PPV and NPV need not be highest at its ends."""
    scores = sample.ordered_scores
    first, last = scores.searchsorted(plausible)
    inside = scores[first : last : 1 + (last - first) // (_THRESHOLDS_TRIED - 2)]
    values = at_thresholds(metric, sample, np.append(inside, plausible))
    return values[~np.isnan(values)]


def _optimism(counting: Counting, metric: Metric, value: float, replicates: Floats) -> float | None:
    """Estimate what tuning adds to a value, by the bootstrap.

    Each replicate's threshold is tuned on that replicate. Efron's (1983) optimism is how much higher the
    metric is there, on average, than at the same threshold on the whole sample. MCC and F1 also gain because
    a tuned threshold tends to be too high, which helps them where positives are rare. The replicates' mean
    less the value shows both gains, but less of the first. So the larger of the two estimates counts.
    """
    on_whole_sample = at_thresholds(metric, counting.sample, counting.youden_thresholds)
    defined = ~np.isnan(replicates - on_whole_sample)
    if not defined.any():
        return None
    worse_of = min if metric.higher_is_better else max
    return float(replicates[defined].mean() - worse_of(on_whole_sample[defined].mean(), value))
