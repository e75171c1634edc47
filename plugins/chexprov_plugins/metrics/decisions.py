"""Metrics of calls. An image is called positive when its score is at least the threshold."""

from functools import partial
from typing import Any

from chexprov import Metric, Ratio

_ALL = "tp + fp + fn + tn"
SENSITIVITY = Ratio("tp", "tp + fn")
SPECIFICITY = Ratio("tn", "tn + fp")
PPV = Ratio("tp", "tp + fp")
NPV = Ratio("tn", "tn + fn")


def mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """Matthews' correlation. It is undefined where every call is the same."""
    return (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5


_of_calls = partial(Metric, version="1", bounds=(0, 1), higher_is_better=True, needs="binary", classes="any")

METRICS = [
    _of_calls(
        name="sensitivity",
        label="Sensitivity",
        ratio=SENSITIVITY,
        classes="positive",
        aliases=("recall", "sens", "tpr"),
        description="The share of positives that are called positive",
    ),
    _of_calls(
        name="specificity",
        label="Specificity",
        ratio=SPECIFICITY,
        classes="negative",
        aliases=("spec", "tnr"),
        description="The share of negatives that are called negative",
    ),
    _of_calls(
        name="ppv",
        label="PPV",
        ratio=PPV,
        aliases=("precision",),
        description="The share of positive calls that are right",
    ),
    _of_calls(name="npv", label="NPV", ratio=NPV, description="The share of negative calls that are right"),
    _of_calls(
        name="accuracy",
        label="Accuracy",
        ratio=Ratio("tp + tn", _ALL),
        aliases=("acc",),
        description="The share of calls that are right",
    ),
    _of_calls(
        name="balanced_accuracy",
        label="Balanced accuracy",
        ratio=Ratio("tp + tn", _ALL, balanced=True),
        classes="both",
        aliases=("bal_acc", "balanced_acc", "bal_accuracy", "bacc"),
        description="The mean of sensitivity and specificity",
    ),
    _of_calls(
        name="f1",
        label="F1",
        ratio=Ratio("2 tp", "2 tp + fp + fn"),
        aliases=("f1_score", "f1-score"),
        description="The harmonic mean of PPV and sensitivity",
    ),
    _of_calls(
        name="mcc",
        label="MCC",
        bounds=(-1, 1),
        counts=mcc,
        classes="both",
        description="Matthews' correlation of calls and labels",
    ),
    _of_calls(
        name="fpr",
        label="False-positive rate",
        ratio=Ratio("fp", "tn + fp"),
        classes="negative",
        higher_is_better=False,
        description="The share of negatives that are called positive",
    ),
    _of_calls(
        name="fnr",
        label="False-negative rate",
        ratio=Ratio("fn", "tp + fn"),
        classes="positive",
        higher_is_better=False,
        description="The share of positives that are called negative",
    ),
    _of_calls(
        name="alert_rate",
        label="Alert rate",
        ratio=Ratio("tp + fp", _ALL),
        higher_is_better=False,
        description="The share of images that are called positive",
    ),
    _of_calls(
        name="misses_per_100",
        label="Misses per 100 images",
        ratio=Ratio("fn", _ALL, scale=100),
        bounds=(0, 100),
        higher_is_better=False,
        description="False negatives per 100 images",
    ),
]
