"""Metrics of the ROC curve."""

from functools import partial
from typing import Any

from chexprov import Curve, Metric
from chexprov_plugins.metrics.decisions import NPV, PPV, SENSITIVITY, SPECIFICITY


def auroc(curve: Curve) -> Any:
    """The share of positive-negative pairs that are in the right order. A tie counts half."""
    return 1 - curve.wrong_pairs / (curve.positives * curve.negatives)


def average_precision(curve: Curve) -> Any:
    """The mean over positives of the precision at their score, as scikit-learn has it."""
    return curve.precisions / curve.positives


_of_scores = partial(
    Metric, version="1", bounds=(0, 1), higher_is_better=True, needs="score", needs_steps=False
)

_at_95sens = partial(_of_scores, point="95sens")

METRICS = [
    _of_scores(
        name="auroc",
        label="AUROC",
        curve=auroc,
        aliases=("auc", "roc_auc", "auc_roc", "roc-auc", "auc-roc", "au-roc"),
        description="Area under the ROC curve; ties count half",
    ),
    _of_scores(
        name="auprc",
        label="AUPRC",
        curve=average_precision,
        classes="positive",
        aliases=("average_precision", "aupr", "pr_auc", "auc_pr", "pr-auc", "auc-pr"),
        description="Average precision, without interpolation",
    ),
    _of_scores(
        name="sens_at_95spec",
        label="Sensitivity at 95% specificity",
        point="95spec",
        ratio=SENSITIVITY,
        description="The highest sensitivity with a specificity of at least 95%",
    ),
    *(
        _at_95sens(
            name=f"{short}_at_95sens",
            label=f"{label} at 95% sensitivity",
            ratio=ratio,
            description=f"{label} at the highest threshold with a sensitivity of at least 95%",
        )
        for short, label, ratio in (
            ("spec", "Specificity", SPECIFICITY),
            ("ppv", "PPV", PPV),
            ("npv", "NPV", NPV),
        )
    ),
]
