"""The metrics that are no ratio of counts. numpy is imported on use, since reported tables need none."""

from typing import Any

import chexprov

CLIP = 1e-15
N_BINS = 10


def _summed(first: Any, second: Any) -> Any:
    import numpy as np

    return np.einsum("sr,sr->r", first, second)


def auroc(curve: chexprov.Curve) -> Any:
    """The share of positive-negative pairs that are in the right order. A tie counts half."""
    wrong = _summed(curve.new_tp, curve.fp) - _summed(curve.new_tp, curve.new_fp) / 2
    return 1 - wrong / (curve.positives * curve.negatives)


def average_precision(curve: chexprov.Curve) -> Any:
    """The mean over positives of the precision at their score, as scikit-learn has it."""
    import numpy as np

    precision = curve.tp + curve.fp
    np.divide(curve.tp, np.maximum(precision, 1, out=precision), out=precision)
    return _summed(curve.new_tp, precision) / curve.positives


def mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """Matthews' correlation. It is undefined where every call is the same."""
    return (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5


def squared_error(labels: Any, scores: Any) -> Any:
    return (scores - labels) ** 2


def log_loss(labels: Any, scores: Any) -> Any:
    """Minus the natural logarithm of the probability given to the true label."""
    import numpy as np

    return -np.log(np.where(labels, scores, 1 - scores).clip(CLIP, 1 - CLIP))


def residual(labels: Any, scores: Any) -> Any:
    return labels - scores


def equal_bins(scores: Any) -> Any:
    """Bins [0, 0.1), [0.1, 0.2), … [0.9, 1]. An edge such as 0.3 is the float that 0.3 is read as."""
    bins = (scores * N_BINS).astype(int)
    bins -= scores < bins / N_BINS  # the product was rounded up to a whole number
    return bins.clip(max=N_BINS - 1)


def _mean_share(found: chexprov.Overlaps, whole: Any) -> tuple[Any, Any]:
    """The shared area over the `whole`, in the mean over the images that have a lesion and such a whole."""
    counts = (found.n_lesions > 0) & (whole > 0)
    return counts * found.shared_area / (whole + ~counts), counts


def iogt(found: chexprov.Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.lesion_area)


def iohm(found: chexprov.Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.detected_area)


def iou(found: chexprov.Overlaps) -> tuple[Any, Any]:
    return _mean_share(found, found.lesion_area + found.detected_area - found.shared_area)


def llf(found: chexprov.Overlaps) -> tuple[Any, Any]:
    return found.n_hits, found.n_lesions


def nlf(found: chexprov.Overlaps) -> tuple[Any, Any]:
    return found.n_detections - found.n_hits, found.n_lesions >= 0
