"""The tables of the studies."""

from typing import NamedTuple

from chexprov_schemas.tables import Table, always, maybe

CATEGORIES = ("agree", "edit", "add", "reject")
"""The columns of `concordance` that count images."""

_OF_SCORES = ("labels", "reads", "scores", "thresholds")
_ID = "Depends on the keys alone; `trace` takes it"


class Transport(Table):
    """One row for each `[[transport]]` × model × finding × cohort × metric."""

    id: str = always(_ID)
    name: str = always("The transport")
    model: str = always("Its model, or one of its shortcuts")
    finding: str = always("The finding")
    cohort: str = always("The source or a target")
    metric: str = always("The metric")
    source: str = always("The transport's source")
    threshold: float = maybe("The frozen threshold; with a temperature, on the scaled probabilities")
    value: float = maybe("Null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% interval")
    ci_high: float = maybe("The upper bound")
    shift: float = maybe("For a target, its value less the source's")
    shift_low: float = maybe("The lower bound of the shift's 95% interval")
    shift_high: float = maybe("The upper bound")
    n_pos: int = maybe("Positive images")
    n_neg: int = maybe("Negative images")
    ci_source: str = maybe("`bootstrap`, or `score` where that gave a single point")
    temperature: float = maybe("What the logits are divided by")
    threshold_from: str = maybe("The cohort that the threshold or temperature was fitted on")
    in_sample: bool = always("Whether that is this row's cohort")
    shortcut: bool = always("Whether the model is one of the `shortcuts`")
    signal: bool = maybe("For a shortcut, whether its interval excludes 0.5")
    reason: str = maybe("Why there is no value")


class Recovery(Table):
    """One row for each `[[transport]]` × finding × method × budget × metric, on the hold-out."""

    id: str = always(_ID)
    name: str = always("The transport")
    finding: str = always("The finding")
    method: str = always("`none`, `threshold`, `temperature`, `platt` or `isotonic`")
    budget: float = always("The labels, as a share of the cohort; 0 for `none`")
    metric: str = always("The metric")
    n_labels: int = maybe("The images in each draw")
    n_repeats: int = always("The repeats in which the metric has a value")
    mean: float = maybe("Its mean over those; null where `reason` is set")
    low: float = maybe("The 2.5th percentile")
    high: float = maybe("The 97.5th percentile")
    n_dropped: int = maybe("The draws of one class, or on which no threshold met the rule")
    threshold: float = maybe("The median threshold or cutoff")
    slope: float = maybe("The median slope on the logit; for `temperature`, 1/T")
    intercept: float = maybe("The median intercept")
    model: str = always("The model")
    cohort: str = always("The cohort of the pool and the hold-out")
    n_pos: int = maybe("The hold-out's positive images")
    n_neg: int = maybe("Its negative images")
    threshold_from: str = maybe("The cohort that the frozen threshold was fitted on")
    reason: str = maybe("Why there is no mean")


class Distributions(Table):
    """One row for each bin of a transport's scores in one cohort. Outer bins hold all beyond them too."""

    name: str = always("The transport")
    model: str = always("The model")
    finding: str = always("The finding")
    cohort: str = always("The cohort")
    low: float = always("The score that the bin starts at. One of few images is joined to a neighbour")
    high: float = always("The score that it runs up to")
    scale: str = always("What the bins are even on: `logit` or `linear`")
    x_low: float = always("`low` on that scale")
    x_high: float = always("`high` on that scale")
    n_pos: int = always("Positive images")
    n_neg: int = always("Negative images")


class Recalibration(Table):
    """One row for each tenth of the hold-out's probabilities under a recovery, over all its repeats."""

    name: str = always("The transport")
    finding: str = always("The finding")
    method: str = always("`none`, `temperature`, `platt` or `isotonic`")
    budget: float = always("The budget")
    low: float = always("The lowest probability of the bin. One of few images is joined to a neighbour")
    high: float = always("The probability that it runs up to")
    n_pos: float = always("Its positive images in the mean repeat")
    n_neg: float = always("Its negative images")
    mean_score: float = always("Their mean probability")
    share_positive: float = always("n_pos / (n_pos + n_neg)")


class Agreement(Table):
    """One row for each cohort × finding × method × round that has reads."""

    id: str = always(_ID)
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    method: str = always(
        "`readers`; between panels, `individual`, `majority`, `max-sensitivity` or `adjudicated`"
    )
    round: int = maybe("For `adjudicated`, the last round that counts")
    alpha: float = maybe("Krippendorff's nominal alpha; null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% interval")
    ci_high: float = maybe("The upper bound")
    n_images: int = maybe("The images with two votes or more")
    both: int = maybe('The images that two panels both call positive. In SQL, write "both"')
    only_a: int = maybe("Those that the first calls positive, and the second negative")
    only_b: int = maybe("The reverse")
    panel_a: str = maybe("The first of two panels, by name")
    panel_b: str = maybe("The second")
    reason: str = maybe("Why there is no alpha")


class Adjudication(Table):
    """One row for each cohort × finding × panel × round, from each reader's latest read until then."""

    id: str = always(_ID)
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    panel: str = maybe("The panel, if the reads name one")
    round: int = always("The round")
    n_pos: int = maybe("The images whose majority is positive")
    n_disputed: int = maybe("The images with votes both ways")
    upgrades: int = maybe("The images whose majority was negative on first reads, and is now positive")
    downgrades: int = maybe("The reverse")
    n_tied: int = maybe("The images whose vote is even")
    n_images: int = maybe("The images with a vote")
    reason: str = maybe("Why there are no counts")


class ByReference(Table):
    """One row for each model × cohort × finding × consensus rule."""

    id: str = always(_ID)
    model: str = always("The model")
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    rule: str = always("`majority`, `max-sensitivity` or `adjudicated`")
    auroc: float = maybe("Against the labels of that rule; null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% interval")
    ci_high: float = maybe("The upper bound")
    n_pos: int = maybe("Positive images")
    n_neg: int = maybe("Negative images")
    rank: int = maybe("Among the models of this cohort, finding and rule")
    reason: str = maybe("Why there is no AUROC")


class Concordance(Table):
    """One row for each `[[concordance]]`."""

    id: str = always(_ID)
    model: str = always("The model")
    cohort: str = always("The cohort")
    task: str = always("`classification` or `localisation`")
    agree: int = maybe("The images on which the model and the reference agree")
    edit: int = maybe("Those on which the model is partly right, and has something wrong")
    add: int = maybe("Those on which it is partly right, and misses something")
    reject: int = maybe("Those on which it has nothing right")
    rate: float = maybe("1 − reject / n_images; null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% interval")
    ci_high: float = maybe("The upper bound")
    n_images: int = maybe("The images that were judged")
    reason: str = maybe("Why there is no rate")


class Usability(Table):
    """One row for each model that readers rated."""

    id: str = always(_ID)
    model: str = maybe("The model, if the answers name one")
    n_readers: int = always("The readers who rated all ten items")
    sus: float = maybe("Their mean score, from 0 to 100; null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% t interval")
    ci_high: float = maybe("The upper bound")
    n_incomplete: int = always("The questionnaires that were left out")
    reason: str = maybe("Why there is no score")


class Result(NamedTuple):
    """What `trace`, `diff`, `verify` and the page need to know of a table of results with ids.

    Attributes:
        keys: What tells its rows apart.
        value: Its main number.
        setting: The blocks of the project file that ask for it.
        kinds: The kinds of source that it is made from. A row rests on those of its model, its finding,
            and each cohort that it names in one of `COHORTS`.
        told: The further columns that a trace prints.
    """

    keys: tuple[str, ...]
    value: str
    setting: str
    kinds: tuple[str, ...] = _OF_SCORES
    told: tuple[str, ...] = ()


COHORTS = ("cohort", "source", "threshold_from")
RESULTS = {
    "transport": Result(
        ("name", "model", "finding", "cohort", "metric"),
        "value",
        "transport",
        told=("threshold", "temperature", "threshold_from"),
    ),
    "recovery": Result(
        ("name", "finding", "method", "budget", "metric"),
        "mean",
        "transport",
        told=("cohort", "n_labels", "threshold"),
    ),
    "agreement": Result(("cohort", "finding", "method", "round"), "alpha", "reads", ("reads",)),
    "adjudication": Result(("cohort", "finding", "panel", "round"), "n_pos", "reads", ("reads",)),
    "by_reference": Result(("model", "cohort", "finding", "rule"), "auroc", "reads", ("reads", "scores")),
    "concordance": Result(
        ("model", "cohort", "task"), "rate", "concordance", (*_OF_SCORES, "lesions", "detections")
    ),
    "usability": Result(("model",), "sus", "usability", ("usability",)),
}
STUDIES = (
    Transport,
    Recovery,
    Distributions,
    Recalibration,
    Agreement,
    Adjudication,
    ByReference,
    Concordance,
    Usability,
)
