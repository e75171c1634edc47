"""Every form of metric, under any weights. What is undefined in a replicate is NaN there."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from chexprov.extend.metric import Metric
from chexprov.stats.plausible import ThresholdRange, plausible_thresholds
from chexprov.stats.sample import POINTS, Floats, Located, Sample, Weights, cached

_ONE_AT_A_TIME = threading.Lock()  # a plain `compute` need not be safe in threads
_NOISE = 1e-9


class MetricFailure(Exception):
    """A metric's own code failed, with that as the cause."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric


def measure(sample: Sample, metrics: Sequence[Metric], weights: Weights) -> Floats:
    """Metrics × replicates. The work that they share is done once."""
    return Counting(sample, metrics, weights).values()


def at_counts(metric: Metric, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """A metric of calls, for each of some confusion matrices."""
    return _guarded([metric], lambda metric: _at_counts(metric, tp, fp, fn, tn)).ravel()


def at_thresholds(metric: Metric, sample: Sample, thresholds: Floats) -> Floats:
    """Evaluate a metric of calls on the sample at each threshold. It is NaN where the threshold is."""
    tp, fp = (np.where(np.isnan(thresholds), np.nan, count) for count in sample.called(thresholds))
    return at_counts(metric, tp, fp, sample.n_pos - tp, sample.n_neg - fp)


def _guarded(metrics: Sequence[Metric], values_of: Callable[[Metric], Floats]) -> Floats:
    """Each metric's values, which must keep to its bounds but for float noise."""
    rows = []
    with np.errstate(all="ignore"):
        for metric in metrics:
            try:
                rows.append(np.asarray(values_of(metric), np.float64))
            except MetricFailure:
                raise
            except Exception as error:
                raise MetricFailure(metric) from error
    values = np.array(rows)
    low, high = np.array([metric.limits for metric in metrics]).T[..., None]
    for row, column in np.argwhere((values < low - _NOISE) | (values > high + _NOISE))[:1]:
        cause = ValueError(f"it gives {values[row, column]}, outside its bounds {metrics[row].bounds}")
        raise MetricFailure(metrics[row]) from cause
    return np.where(np.isinf(values), np.nan, values.clip(low, high))


def _at_counts(metric: Metric, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    if function := metric.ratio or metric.counts:
        return _if_classes(metric, function(tp, fp, fn, tn), tp + fn, fp + tn)
    matrices, inverse = np.unique(
        np.nan_to_num([tp, fp, fn, tn]).astype(np.intp), axis=1, return_inverse=True
    )
    values = [_plain(metric, np.repeat([1, 0, 1, 0], m), np.repeat([1, 1, 0, 0], m)) for m in matrices.T]
    return np.array(values)[inverse]


def _plain(metric: Metric, labels: Any, outputs: Any) -> float:
    if not metric.compute or labels.all() or not labels.any():
        return np.nan
    with _ONE_AT_A_TIME:
        return float(metric.compute(labels, outputs))


def _if_classes(metric: Metric, values: Floats, positives: Floats, negatives: Floats) -> Floats:
    if metric.classes in ("both", "positive"):
        values = np.where(positives > 0, values, np.nan)
    if metric.classes in ("both", "negative"):
        values = np.where(negatives > 0, values, np.nan)
    return values


class Counting:
    """Some metrics of one sample under some weights. The counts that they share are made once.

    Attributes:
        whole: For a stratum at Youden's point, the counting of all images, on which each replicate's
            threshold is chosen.
    """

    def __init__(
        self, sample: Sample, metrics: Sequence[Metric], weights: Weights, whole: "Counting | None" = None
    ) -> None:
        self.sample = sample
        self.metrics = metrics
        self.weights = weights
        self.whole = whole
        self.has_both = 0 < sample.n_pos < len(sample.labels)
        self._plausible: dict[str, ThresholdRange] = {}

    def values(self) -> Floats:
        """Return metrics × replicates."""
        return _guarded(self.metrics, self.value)

    def plausible_thresholds(self, metric: Metric) -> ThresholdRange | None:
        """Return where the metric's threshold may lie. None if that is not chosen on the data."""
        if metric.point == "operating" and self.whole:
            return self.whole.plausible_thresholds(metric)
        if metric.point is None or (metric.point == "operating" and self.sample.threshold is not None):
            return None
        if metric.point not in self._plausible:
            self._plausible[metric.point] = plausible_thresholds(self.sample, metric.point)
        return self._plausible[metric.point]

    @cached
    def youden_thresholds(self) -> Floats:
        """Youden's threshold in each replicate, or NaN in one that lacks a class."""
        if self.whole:
            return self.whole.youden_thresholds
        _, points, sizes = self.swept
        steps = points[POINTS.index("youden"), 2].astype(np.intp)
        return np.where(sizes.all(axis=0), self.sample.steps.scores[steps], np.nan)

    def value(self, metric: Metric) -> Floats:
        if metric.lesions and isinstance(self.sample, Located):
            one_bin = np.zeros(len(self.sample.labels), np.intp)
            above, below = (
                self.weights.sums(self.sample.patients, np.asarray(terms, np.float64), one_bin, 1)[0]
                for terms in metric.lesions(self.sample.overlaps)
            )
            return np.asarray(above / below)
        if metric.point == "operating" and self.whole:
            return _at_counts(metric, *self.at_thresholds_of_whole)
        if metric.point == "operating" and self.sample.threshold is not None:
            return _at_counts(metric, *self.at_threshold)
        if not self.has_both:
            return np.full(self.class_sizes.shape[1], np.nan)
        if metric.point:
            return _at_counts(
                metric, *self.at_points["youden" if metric.point == "operating" else metric.point]
            )
        if metric.curve:
            return _if_classes(metric, self.swept[0][metric.name], *self.class_sizes)
        labels, scores = self.sample.labels.astype(np.int64), self.sample.scores
        if mean := metric.mean:
            bins = np.asarray(mean.bins(scores), np.intp) if mean.bins else np.zeros_like(labels)
            terms = np.asarray(mean.term(labels, scores), np.float64)
            sums = self.weights.sums(self.sample.patients, terms, bins, int(bins.max()) + 1)
            total = np.abs(sums).sum(axis=0) if mean.bins else sums[0]
            return _if_classes(metric, total / self.class_sizes.sum(axis=0), *self.class_sizes)
        return np.array(
            [_plain(metric, labels.repeat(w), scores.repeat(w)) for w in self.weights.each(self.sample)]
        )

    @cached
    def swept(self) -> tuple[dict[str, Floats], Floats, Floats]:
        """Each metric of the curve, the points on it, and the size of each class."""
        areas: dict[str, list[Floats]] = {metric.name: [] for metric in self.metrics if metric.curve}
        points, sizes = [], []
        with_steps = any(metric.curve and metric.needs_steps for metric in self.metrics)
        for curve, chosen in self.weights.curves(self.sample, with_steps=with_steps):
            for metric in self.metrics:
                if metric.curve:
                    try:
                        areas[metric.name].append(np.broadcast_to(metric.curve(curve), curve.positives.shape))
                    except Exception as error:
                        raise MetricFailure(metric) from error
            points.append(chosen)
            sizes.append((curve.positives, curve.negatives))
        joined = {name: np.concatenate(parts) for name, parts in areas.items()}
        return joined, np.concatenate(points, axis=-1), np.concatenate(sizes, axis=-1)

    @cached
    def class_sizes(self) -> Floats:
        if self.has_both and any(metric.curve or metric.point in POINTS for metric in self.metrics):
            return self.swept[2]
        return self.weights.sums(self.sample.patients, None, (~self.sample.labels).astype(np.intp), 2)

    @cached
    def at_threshold(self) -> Floats:
        """TP, FP, FN and TN."""
        bins = 2 * (self.sample.scores < (self.sample.threshold or 0)) + ~self.sample.labels
        return self.weights.sums(self.sample.patients, None, bins, 4)

    @cached
    def at_thresholds_of_whole(self) -> Floats:
        """TP, FP, FN and TN at each replicate's own threshold."""
        thresholds = self.youden_thresholds
        # The distinct thresholds cut the scores into bins, so one pass counts all replicates.
        cuts = np.unique(thresholds[~np.isnan(thresholds)])
        bins = 2 * cuts.searchsorted(self.sample.scores, "right") + ~self.sample.labels
        counts = self.weights.sums(self.sample.patients, None, bins, 2 * len(cuts) + 2)
        up_to_bin = counts.reshape(len(cuts) + 1, 2, -1).cumsum(axis=0)
        missed = up_to_bin[cuts.searchsorted(thresholds), :, np.arange(len(thresholds))].T
        return np.where(np.isnan(thresholds), np.nan, np.concatenate([up_to_bin[-1] - missed, missed]))

    @cached
    def at_points(self) -> dict[str, Floats]:
        """TP, FP, FN and TN at each point. Without both classes there is no such point."""
        _, points, sizes = self.swept
        sizes = np.where(sizes.all(axis=0), sizes, np.nan)
        return {
            name: np.concatenate([called, sizes - called])
            for name, called in zip(POINTS, points[:, :2], strict=True)
        }
