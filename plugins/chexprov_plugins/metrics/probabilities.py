"""Metrics of calibration. numpy is imported on use, since reported tables need none."""

from functools import partial
from typing import Any

from chexprov import Mean, Metric

CLIP = 1e-15
N_BINS = 10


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


_loss = partial(
    Metric, version="1", bounds=(0, 1), higher_is_better=False, needs="probability", classes="any"
)

METRICS = [
    _loss(
        name="brier",
        label="Brier score",
        mean=Mean(squared_error),
        aliases=("brier_score",),
        description="Mean squared error",
    ),
    _loss(
        name="nll",
        label="NLL",
        mean=Mean(log_loss),
        bounds=(0, None),
        aliases=("log_loss",),
        description="Mean negative log-likelihood, with probabilities clipped at 1e-15",
    ),
    _loss(
        name="ece",
        label="ECE",
        mean=Mean(residual, equal_bins),
        description="Expected calibration error over 10 equal bins [low, high), the last closed",
    ),
]
