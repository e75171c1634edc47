"""The images behind one cell, and what any weighting of them must be able to count."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from chexprov.extend.metric import Curve, Overlaps

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Value = TypeVar("Value")

POINTS = ("youden", "95sens", "95spec")
"""The points that are chosen on a curve, in the order in which their TP, FP and step are given."""


class cached(cached_property[Value]):
    """Python 3.11 has one lock for a property of all instances, which would make threads take turns."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


class Steps(NamedTuple):
    """For each score that a positive has, from the highest: how many images are at or above it."""

    scores: Floats
    tp: Indices
    fp: Indices
    fp_above: Indices


@dataclass(frozen=True)
class Sample:
    """Labels, scores and each image's patient, as a number from 0.

    Without a `threshold` the operating point is Youden's, and is chosen again under each weighting.
    """

    labels: NDArray[np.bool_]
    scores: Floats
    patients: NDArray[np.uint32]
    threshold: float | None = None

    @cached
    def by_class(self) -> tuple[Floats, Floats]:
        """The scores of the positives and of the negatives, each from the lowest."""
        return np.sort(self.scores[self.labels]), np.sort(self.scores[~self.labels])

    @cached
    def ordered_scores(self) -> Floats:
        return np.sort(self.scores)

    @cached
    def class_patients(self) -> tuple[int, int]:
        """How many patients have a positive image, and how many a negative one."""
        positives, negatives = (self.patients[inside] for inside in (self.labels, ~self.labels))
        return int(np.count_nonzero(np.bincount(positives))), int(np.count_nonzero(np.bincount(negatives)))

    @cached
    def n_pos(self) -> int:
        return int(np.count_nonzero(self.labels))

    @property
    def n_neg(self) -> int:
        return len(self.labels) - self.n_pos

    def at(self, rows: Indices | NDArray[np.bool_]) -> "Sample":
        """The images that an index or a mask picks, in its order."""
        return Sample(self.labels[rows], self.scores[rows], self.patients[rows], self.threshold)

    def equals(self, other: "Sample") -> bool:
        """Return whether another model's sample of the same images is a copy of this one."""
        return self.threshold == other.threshold and np.array_equal(self.scores, other.scores)

    def called(self, thresholds: Floats) -> tuple[Indices, Indices]:
        """TP and FP at each threshold."""
        positives, negatives = self.by_class
        return len(positives) - positives.searchsorted(thresholds), len(negatives) - negatives.searchsorted(
            thresholds
        )

    @cached
    def steps(self) -> Steps:
        positives, negatives = self.by_class
        scores = positives[np.diff(positives, prepend=-np.inf) > 0][::-1]
        return Steps(scores, *self.called(scores), len(negatives) - negatives.searchsorted(scores, "right"))

    @cached
    def youden(self) -> int:
        """The step with the highest J, the first among ties. No other score can have a higher one."""
        return int(np.argmax(self.steps.tp * self.n_neg - self.steps.fp * self.n_pos))


@dataclass(frozen=True, kw_only=True)
class Located(Sample):
    """The images behind a cell of detections. A positive is one with a lesion, and scores play no part."""

    overlaps: Overlaps

    def equals(self, other: Sample) -> bool:
        return isinstance(other, Located) and np.array_equal(astuple(self.overlaps), astuple(other.overlaps))


class Weights(Protocol):
    """Whole-number weights of a sample's images, in one or more replicates. Those are the last axis."""

    def sums(self, patients: NDArray[np.uint32], terms: Floats | None, bins: Indices, n_bins: int) -> Floats:
        """For each bin, the sum of weight × term over its images. Without terms, that of the weights."""

    def curves(self, sample: Sample, *, with_steps: bool) -> Iterator[tuple[Curve, Floats]]:
        """The curves of a run of replicates at a time, with TP, FP and the step at each of `POINTS`.

        Unless they are wanted `with_steps`, they may have only their sums.
        """

    def each(self, sample: Sample) -> Iterator[NDArray[np.uint8]]:
        """The images' weights in each replicate."""


class Once:
    """The one replicate in which every image counts once: the estimate. It needs no compiler."""

    def sums(self, patients: NDArray[np.uint32], terms: Floats | None, bins: Indices, n_bins: int) -> Floats:
        return np.bincount(bins, terms, n_bins).astype(np.float64)[:, None]

    @staticmethod
    def steps_at_points(sample: Sample) -> tuple[int, int, int]:
        """Return the step of each of `POINTS`, or -1 where the point calls no image positive."""
        _, tp, fp, _ = sample.steps
        sensitive = tp.searchsorted(sample.n_pos - sample.n_pos // 20)
        specific = fp.searchsorted(sample.n_neg // 20, "right") - 1
        return sample.youden, int(sensitive), int(specific)

    @staticmethod
    def called_at_points(sample: Sample) -> list[tuple[float, float]]:
        """Return TP and FP at each of `POINTS`."""
        _, tp, fp, _ = sample.steps
        steps = Once.steps_at_points(sample)
        return [(float(tp[step]), float(fp[step])) if step >= 0 else (0.0, 0.0) for step in steps]

    def curves(self, sample: Sample, *, with_steps: bool) -> Iterator[tuple[Curve, Floats]]:
        _, tp, fp, above = sample.steps
        p, n = sample.n_pos, sample.n_neg
        points = np.column_stack([self.called_at_points(sample), self.steps_at_points(sample)])
        columns = np.array([tp, fp, np.diff(tp, prepend=0), fp - above], np.float64)[..., None]
        wrong, precise = (
            np.diff(tp, prepend=0) @ (fp + above) / 2,
            (columns[2, :, 0] * (tp / (tp + fp))).sum(),
        )
        totals = np.array([[p], [n], [wrong], [precise]], np.float64)
        yield Curve(*columns, *totals), points[..., None]

    def each(self, sample: Sample) -> Iterator[NDArray[np.uint8]]:
        yield np.ones(len(sample.labels), np.uint8)
