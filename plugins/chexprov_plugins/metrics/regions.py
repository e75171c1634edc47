"""Metrics of detections against lesions."""

from functools import partial
from typing import Any

from chexprov import Metric, Overlaps


def _mean_share(found: Overlaps, whole: Any) -> tuple[Any, Any]:
    """The shared area over the `whole`, in the mean over the images that have a lesion and such a whole."""
    counts = (found.n_lesions > 0) & (whole > 0)
    return counts * found.shared_area / (whole + ~counts), counts


def iogt(found: Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.lesion_area)


def iohm(found: Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.detected_area)


def iou(found: Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.lesion_area + found.detected_area - found.shared_area)


def llf(found: Overlaps) -> tuple[Any, Any]:
    return found.n_hits, found.n_lesions


def nlf(found: Overlaps) -> tuple[Any, Any]:
    return found.n_detections - found.n_hits, found.n_lesions >= 0


_of_lesions = partial(
    Metric, version="1", bounds=(0, 1), higher_is_better=True, needs="binary", classes="positive"
)

METRICS = [
    _of_lesions(
        name="iogt",
        lesions=iogt,
        label="IoGT",
        description="Overlap of detections and lesions over the lesions' area",
    ),
    _of_lesions(
        name="iohm", lesions=iohm, label="IoHM", description="That overlap over the detections' area"
    ),
    _of_lesions(name="iou", lesions=iou, label="IoU", description="That overlap over the area of both"),
    _of_lesions(name="llf", lesions=llf, label="LLF", description="The share of lesions that are hit"),
    _of_lesions(
        name="nlf",
        lesions=nlf,
        label="NLF",
        bounds=(0, None),
        higher_is_better=False,
        classes="any",
        description="Detections that hit no lesion, per image",
    ),
]
