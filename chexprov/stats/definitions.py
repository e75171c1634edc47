"""Other definitions of a metric that are in common use, for explaining a value that differs from ours."""

from collections.abc import Iterator

import numpy as np

from chexprov.stats.sample import Floats, Sample


def roc_counts(sample: Sample) -> tuple[Floats, Floats]:
    """Return TP and FP at every threshold, from the one that calls nothing to the one that calls all."""
    thresholds = np.append(np.inf, np.unique(sample.scores)[::-1])
    tp, fp = sample.called(thresholds)
    return tp.astype(np.float64), fp.astype(np.float64)


def precision_recall_areas(sample: Sample) -> Iterator[tuple[str, float]]:
    """Yield the areas under the precision-recall curve that are not average precision, with their names."""
    tp, fp = roc_counts(sample)
    precision = np.append(1, tp[1:] / (tp + fp)[1:])  # scikit-learn starts the curve at (0, 1)
    widths = np.diff(tp) / sample.n_pos
    trapezoids = widths * (precision[1:] + precision[:-1]) / 2
    name = "a trapezoid under the PR curve, where chexprov takes average precision"
    yield name, float(trapezoids.sum())
    yield name, float(trapezoids[1:].sum() + widths[0] * precision[1])  # R's packages start it level
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    yield "average precision with interpolation, as in PASCAL VOC", float(widths @ envelope[1:])


def points_at_95(sample: Sample, point: str) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield other ways to read a ROC curve at `95sens` or `95spec`: a name, and the TP and FP it may give."""
    tp, fp = roc_counts(sample)
    if point == "95sens":
        rate = "sensitivity"
        along = tp
        target = sample.n_pos * 19 / 20
        strictly_above = np.flatnonzero(tp > target)[:1]
    else:
        rate = "specificity"
        along = fp
        target = sample.n_neg / 20
        strictly_above = np.flatnonzero(fp < target)[-1:]
    yield f"> for ≥, that is a {rate} above 95%", tp[strictly_above], fp[strictly_above]

    # scikit-learn's roc_curve drops the points that lie evenly between their neighbours.
    bends = (np.diff(tp, 2) != 0) | (np.diff(fp, 2) != 0)
    kept = np.concatenate([[True], bends, [True]])
    kept[1] = True
    distance = np.abs(along - target)
    nearest = np.isclose(distance, distance.min()) | (kept & np.isclose(distance, distance[kept].min()))
    # Several points can be as near, along a stretch of the curve. Code takes the first or the last.
    ends = np.concatenate(
        [np.flatnonzero(nearest & (along == at))[[0, -1]] for at in np.unique(along[nearest])]
    )

    crossing = np.array([np.interp(target, along, counts) for counts in (tp, fp)])
    yield f"the ROC point nearest 95% {rate}", tp[ends], fp[ends]
    yield f"interpolation at 95% {rate}", crossing[:1], crossing[1:]
