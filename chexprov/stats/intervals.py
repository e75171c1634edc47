"""A cell's 95% interval."""

import math
from typing import NamedTuple

import numpy as np

from chexprov.extend.metric import Metric
from chexprov.stats.sample import POINTS, Floats, Located, Once, Sample

Z = 1.959963984540054


class Interval(NamedTuple):
    ci_low: float | None
    ci_high: float | None
    ci_source: str | None
    n_replicates: int


def percentile(replicates: Floats) -> Interval:
    """The 2.5th and 97.5th percentiles of the replicates that are defined, as `numpy.percentile` has them."""
    kept = np.sort(replicates[~np.isnan(replicates)])
    if not len(kept):
        return Interval(None, None, None, 0)
    low, high = np.interp(np.array([0.025, 0.975]) * (len(kept) - 1), np.arange(len(kept)), kept)
    return Interval(float(low), float(high), "bootstrap", len(kept))


def is_point(interval: Interval) -> bool:
    return interval.ci_low is None or interval.ci_high is None or interval.ci_high - interval.ci_low < 1e-12


def wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's score interval for a share of n cases."""
    centre, half = share * n + Z**2 / 2, Z * math.sqrt(share * (1 - share) * n + Z**2 / 4)
    low, high = (centre - half) / (n + Z**2), (centre + half) / (n + Z**2)
    return 0.0 if share == 0 else low, 1.0 if share == 1 else high


def cell_interval(sample: Sample, metric: Metric, value: float, replicates: Floats) -> Interval:
    """The percentile interval or, where that is a point and the metric has two bounds, Wilson's."""
    interval, (low, high) = percentile(replicates), metric.limits
    if not is_point(interval):
        return interval
    if metric.lesions and value == low == 0 and math.isinf(high):  # a count for each image, and none was seen
        return Interval(0.0, Z**2 / _cases(sample, metric), "score", interval.n_replicates)
    if math.isinf(high - low):
        return Interval(None, None, None, interval.n_replicates)
    least, most = wilson((value - low) / (high - low), _cases(sample, metric))
    return Interval(low + least * (high - low), low + most * (high - low), "score", interval.n_replicates)


def _cases(sample: Sample, metric: Metric) -> float:
    """A rate's denominator, else the smaller class: AUROC varies no more than a share of that many.

    Both count patients, since the images of one patient may all go the same way.
    """
    if metric.lesions and isinstance(sample, Located):
        return float(len(np.unique(sample.patients[np.asarray(metric.lesions(sample.overlaps)[1]) > 0])))
    classes = (sample.labels, ~sample.labels)
    patients = np.array([len(np.unique(sample.patients[inside])) for inside in classes])
    if not metric.ratio or metric.ratio.balanced:
        return float(patients[patients > 0].min())
    sizes = np.array([sample.n_pos, sample.n_neg])
    if metric.point == "operating" and sample.threshold is not None:
        called = np.concatenate(sample.called(np.array([sample.threshold]))).astype(np.float64)
    else:
        point = POINTS.index(metric.point) if metric.point in POINTS else 0
        called = next(Once().curves(sample, with_steps=False))[1][point, :, 0]
    counts = np.array([called, sizes - called]) * patients / np.maximum(sizes, 1)
    return float(counts.ravel() @ (np.array(metric.ratio.weights[1]) > 0))
