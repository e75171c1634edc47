"""Metrics with their intervals, on a sample that is no cell's."""

import math
from collections.abc import Iterator
from typing import Any

from chexprov.evaluate.estimate import why_undefined
from chexprov.extend.metric import Metric
from chexprov.stats.intervals import cell_interval
from chexprov.stats.measure import measure
from chexprov.stats.sample import Once, Sample, Weights

Row = dict[str, Any]


def measured(sample: Sample, metrics: list[Metric], weights: Weights | None) -> Iterator[Row]:
    """A row for each metric, named as in `cells`. `estimate` has its value, interval and replicates."""
    values = measure(sample, metrics, Once())[:, 0].tolist()
    replicates = measure(sample, metrics, weights) if weights and len(sample.labels) else None
    for number, (metric, value) in enumerate(zip(metrics, values, strict=True)):
        row: Row = {"metric": metric.name, "n_pos": sample.n_pos, "n_neg": sample.n_neg}
        if math.isnan(value):
            yield row | {"reason": why_undefined(sample, metric)}
        elif replicates is None:
            yield row | {"value": value}
        else:
            interval = cell_interval(sample, metric, value, replicates[number])
            yield (
                row | {"value": value, "estimate": (value, interval, replicates[number])} | interval._asdict()
            )
