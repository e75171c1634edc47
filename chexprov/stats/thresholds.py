"""Chooses a threshold among the observed scores."""

from fractions import Fraction

import numpy as np

from chexprov.stats.sample import Sample


def threshold_for(sample: Sample, rule: str, target: float = 0) -> float | None:
    """Youden's, the highest that meets a `sensitivity`, or the lowest that meets a `specificity` or `ppv`.

    The target is compared in whole numbers. None if no score meets it, or if a class is lacking.
    """
    if not (sample.n_pos and sample.n_neg):
        return None
    if rule == "youden":
        return float(sample.steps.scores[sample.youden])
    scores = np.sort(sample.scores)
    tp, fp = sample.called(scores)
    part, whole = {
        "sensitivity": (tp, np.full_like(tp, sample.n_pos)),
        "specificity": (sample.n_neg - fp, np.full_like(fp, sample.n_neg)),
        "ppv": (tp, tp + fp),
    }[rule]
    above, below = Fraction(target).limit_denominator(10**9).as_integer_ratio()
    meeting = scores[part * below >= whole * above]
    return float(meeting[-1 if rule == "sensitivity" else 0]) if len(meeting) else None
