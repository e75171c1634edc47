"""The built-in metrics. An image is called positive when its score is at least the threshold."""

from functools import partial

import chexprov
from chexprov import Mean, Metric, Ratio
from chexprov_plugins import formulas

_ALL = "tp + fp + fn + tn"
_SENSITIVITY = Ratio("tp", "tp + fn")
_SPECIFICITY = Ratio("tn", "tn + fp")
_PPV = Ratio("tp", "tp + fp")
_NPV = Ratio("tn", "tn + fn")

_share = partial(Metric, version="1", bounds=(0, 1), higher_is_better=True)
_of_scores = partial(_share, needs="score")
_at_95sens = partial(_of_scores, point="95sens")
_of_calls = partial(_share, needs="binary", classes="any")
_loss = partial(_share, needs="probability", higher_is_better=False, classes="any")
_of_lesions = partial(_share, needs="binary", classes="positive")

_CURVE = [
    _of_scores(
        name="auroc",
        label="AUROC",
        curve=formulas.auroc,
        aliases=("auc", "roc_auc", "auc_roc", "roc-auc", "auc-roc", "au-roc"),
        description="Area under the ROC curve; ties count half",
    ),
    _of_scores(
        name="auprc",
        label="AUPRC",
        curve=formulas.average_precision,
        classes="positive",
        aliases=("average_precision", "aupr", "pr_auc", "auc_pr", "pr-auc", "auc-pr"),
        description="Average precision, without interpolation",
    ),
    _of_scores(
        name="sens_at_95spec",
        label="Sensitivity at 95% specificity",
        point="95spec",
        ratio=_SENSITIVITY,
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
            ("spec", "Specificity", _SPECIFICITY),
            ("ppv", "PPV", _PPV),
            ("npv", "NPV", _NPV),
        )
    ),
]

_OPERATING_POINT = [
    _of_calls(
        name="sensitivity",
        label="Sensitivity",
        ratio=_SENSITIVITY,
        classes="positive",
        aliases=("recall", "sens", "tpr"),
        description="The share of positives that are called positive",
    ),
    _of_calls(
        name="specificity",
        label="Specificity",
        ratio=_SPECIFICITY,
        classes="negative",
        aliases=("spec", "tnr"),
        description="The share of negatives that are called negative",
    ),
    _of_calls(
        name="ppv",
        label="PPV",
        ratio=_PPV,
        aliases=("precision",),
        description="The share of positive calls that are right",
    ),
    _of_calls(name="npv", label="NPV", ratio=_NPV, description="The share of negative calls that are right"),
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
        counts=formulas.mcc,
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

_CALIBRATION = [
    _loss(
        name="brier",
        label="Brier score",
        mean=Mean(formulas.squared_error),
        aliases=("brier_score",),
        description="Mean squared error",
    ),
    _loss(
        name="nll",
        label="NLL",
        mean=Mean(formulas.log_loss),
        bounds=(0, None),
        aliases=("log_loss",),
        description="Mean negative log-likelihood, with probabilities clipped at 1e-15",
    ),
    _loss(
        name="ece",
        label="ECE",
        mean=Mean(formulas.residual, formulas.equal_bins),
        description="Expected calibration error over 10 equal bins [low, high), the last closed",
    ),
]

_LOCALISATION = [
    _of_lesions(
        name="iogt",
        lesions=formulas.iogt,
        label="IoGT",
        description="Overlap of detections and lesions over the lesions' area",
    ),
    _of_lesions(
        name="iohm", lesions=formulas.iohm, label="IoHM", description="That overlap over the detections' area"
    ),
    _of_lesions(
        name="iou", lesions=formulas.iou, label="IoU", description="That overlap over the area of both"
    ),
    _of_lesions(
        name="llf", lesions=formulas.llf, label="LLF", description="The share of lesions that are hit"
    ),
    _of_lesions(
        name="nlf",
        lesions=formulas.nlf,
        label="NLF",
        bounds=(0, None),
        higher_is_better=False,
        classes="any",
        description="Detections that hit no lesion, per image",
    ),
]


@chexprov.hookimpl
def chexprov_metrics() -> list[Metric]:
    return [*_CURVE, *_OPERATING_POINT, *_CALIBRATION, *_LOCALISATION]
