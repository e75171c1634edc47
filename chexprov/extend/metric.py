"""What a plugin declares about a metric."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

Needs = Literal["binary", "score", "probability"]
Classes = Literal["both", "positive", "negative", "any"]
Point = Literal["operating", "95sens", "95spec"]

COUNTS = ("tp", "fp", "fn", "tn")
_TERM = re.compile(r"([+-]?)(\d*)\*?(tp|fp|fn|tn)")


def _weights(total: str) -> tuple[int, ...]:
    packed = total.lower().replace(" ", "")
    if not packed or _TERM.sub("", packed):
        raise ValueError(f"{total!r} is no sum of tp, fp, fn and tn with whole weights, like '2 tp + fp'")
    terms = [(count, int(sign + (weight or "1"))) for sign, weight, count in _TERM.findall(packed)]
    return tuple(sum(weight for name, weight in terms if name == count) for count in COUNTS)


@dataclass(frozen=True)
class Ratio:
    """A metric that is one weighted sum of TP, FP, FN and TN over another.

    F1 is `Ratio("2 tp", "2 tp + fp + fn")`. The declaration turns a reported value into two linear
    inequalities, which is all that the arithmetic rules need to know of a metric.

    Attributes:
        scale: What the quotient is multiplied by, such as 100 for a count per 100 images.
        balanced: Whether each count is first divided by the size of its class.
    """

    numerator: str
    denominator: str
    scale: float = 1
    balanced: bool = False

    def __post_init__(self) -> None:
        _, below = self.weights
        if min(below) < 0 or not any(below) or self.scale <= 0:
            raise ValueError(f"the denominator and the scale of {self} must be positive")

    @cached_property
    def weights(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The weights of TP, FP, FN and TN, above and below the line."""
        return _weights(self.numerator), _weights(self.denominator)

    def __call__(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        """The value for one confusion matrix, or for arrays of them."""
        if self.balanced:
            tp, fp, fn, tn = tp / (tp + fn), fp / (fp + tn), fn / (tp + fn), tn / (fp + tn)
        above, below = (
            sum(w * n for w, n in zip(ws, (tp, fp, fn, tn), strict=True) if w) for ws in self.weights
        )
        return self.scale * above / below


@dataclass(frozen=True)
class Curve:
    """A ROC curve in many replicates at once, as numpy arrays of floats.

    The first four are steps × replicates. A step is a score that some positive has, from the highest;
    in a replicate that drew none of its positives, `new_tp` is 0. The arrays are reused after the call.

    Attributes:
        tp, fp: The positives and the negatives with at least that score.
        new_tp, new_fp: Those with exactly that score.
        positives, negatives: The size of each class in each replicate.
        wrong_pairs: The pairs of a positive and a negative that are in the wrong order; a tie is half one.
        precisions: The sum over the positives of the precision at their score.
    """

    tp: Any
    fp: Any
    new_tp: Any
    new_fp: Any
    positives: Any
    negatives: Any
    wrong_pairs: Any
    precisions: Any


@dataclass(frozen=True)
class Mean:
    """A metric that is the mean of one term for each image: `term(y_true, y_score)`.

    With `bins(y_score)`, whole numbers from 0, the terms are added within each bin and the sums'
    absolute values are added, before the division. That gives a calibration error.
    """

    term: Callable[[Any, Any], Any]
    bins: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class Overlaps:
    """One finding's lesions and one model's detections of it, as numpy arrays with a number for each image.

    Attributes:
        lesion_area, detected_area: The area of the union of each.
        shared_area: The area that the two unions share.
        n_hits: The lesions in a maximum one-to-one matching with detections that hit them.
    """

    lesion_area: Any
    detected_area: Any
    shared_area: Any
    n_lesions: Any
    n_detections: Any
    n_hits: Any


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A metric that tables may report and, given one of five forms, that is computed from scores.

    `compute` is the simplest form, and is called once for each replicate. The others take all
    replicates at once, and are used in its place if both are given. NaN means undefined.

    Attributes:
        version: Part of a build's signature. Change it when the definition changes.
        needs: The least that a model must put out: its calls, scores that rank, or probabilities.
        bounds: The lowest and the highest value; None where there is no limit.
        compute: `compute(y_true, y_score) -> float`, on numpy arrays that hold both classes.
            A `binary` metric gets the calls in place of scores.
        ratio: The metric as a ratio of weighted counts, which enters it in the arithmetic rules.
        counts: `counts(tp, fp, fn, tn)`, on arrays, for any other function of the confusion matrix.
        curve: `curve(chexprov.Curve)`, which gives an array with a value for each replicate.
        needs_steps: Whether `curve` reads the first four arrays, which take most of the time to make.
        mean: The metric as a mean over images.
        lesions: For a metric of detections, `lesions(chexprov.Overlaps)`. It gives two arrays, and the
            metric is the sum of the first over that of the second.
        point: Where on the ROC curve the metric is read. By default the operating point, for a
            `binary` metric that can be computed.
        classes: The classes without which the metric is undefined.
        aliases: Other names that tables use for it.
        label: Its name in figures.
    """

    name: str
    version: str
    needs: Needs
    bounds: tuple[float | None, float | None]
    higher_is_better: bool
    compute: Callable[[Any, Any], float] | None = None
    ratio: Ratio | None = None
    counts: Callable[[Any, Any, Any, Any], Any] | None = None
    curve: Callable[[Curve], Any] | None = None
    needs_steps: bool = True
    mean: Mean | None = None
    lesions: Callable[[Overlaps], tuple[Any, Any]] | None = None
    point: Point | None = None
    classes: Classes = "both"
    aliases: Sequence[str] = ()
    label: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        choices: Mapping[str, tuple[object, ...]] = {
            "needs": get_args(Needs),
            "classes": get_args(Classes),
            "point": (None, *get_args(Point)),
            "higher_is_better": (True, False),
        }
        for field, allowed in choices.items():
            if getattr(self, field) not in allowed:
                raise ValueError(f"`{field}` of metric {self.name!r} must be one of {allowed}")
        if not self.limits[0] < self.limits[1]:
            raise ValueError(f"`bounds` of metric {self.name!r} must be (lowest, highest)")
        if isinstance(self.aliases, str):
            raise ValueError(f"`aliases` of metric {self.name!r} must be a list of names")
        if self.point is None and self.needs == "binary" and self.computable:
            object.__setattr__(self, "point", "operating")
        if (self.ratio or self.counts) and self.point is None:
            raise ValueError(f"metric {self.name!r} takes counts and needs scores, so it needs a `point`")
        if self.lesions and self.computable:
            raise ValueError(
                f"metric {self.name!r} is of `lesions`, so it cannot be computed from scores too"
            )
        if (self.curve or self.mean) and self.point:
            raise ValueError(f"metric {self.name!r} is of calls, so it cannot be a `curve` or a `mean`")

    @property
    def computable(self) -> bool:
        """From scores."""
        return any((self.compute, self.ratio, self.counts, self.curve, self.mean))

    @property
    def weighs_both_classes(self) -> bool:
        """Whether it is read at the operating point and can gain from tuning it, as Youden's J does."""
        if self.point != "operating" or self.classes not in ("both", "any"):
            return False
        if self.ratio is None:
            return True
        # A count of calls or of one kind of error, over all images, does not trade one error for the other.
        (tp, fp, fn, tn), below = self.ratio.weights
        return len(set(below)) > 1 or (tp - fn) * (tn - fp) > 0

    @cached_property
    def limits(self) -> tuple[float, float]:
        """`bounds`, with infinity for None."""
        low, high = self.bounds
        return -math.inf if low is None else float(low), math.inf if high is None else float(high)
