"""The tables of the studies."""

from typing import NamedTuple

from chexprov_schemas.tables import Table, always, maybe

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


class Result(NamedTuple):
    """What `trace`, `diff`, `verify` and the page need to know of a table of results with ids.

    Attributes:
        keys: What tells its rows apart.
        value: Its main number.
        setting: The blocks of the project file that ask for it.
        kinds: The kinds of source that it is made from. A row rests on those of its model, its finding,
            and each cohort that it names in one of `COHORTS`.
    """

    keys: tuple[str, ...]
    value: str
    setting: str
    kinds: tuple[str, ...] = ("labels", "scores", "thresholds")


COHORTS = ("cohort", "source", "threshold_from")
RESULTS = {
    "transport": Result(("name", "model", "finding", "cohort", "metric"), "value", "transport"),
    "recovery": Result(("name", "finding", "method", "budget", "metric"), "mean", "transport"),
}
STUDIES = (Transport, Recovery, Distributions, Recalibration)
