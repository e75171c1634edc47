"""The tables that users query and that a build stores. The reference in the docs is made from these."""

from typing import Any

import pandera.polars as pa
import polars as pl
from pandera.dtypes import immutable
from pandera.engines import polars_engine

Texts = list[str]
INTERVAL = ("ci_low", "ci_high", "ci_source", "n_replicates", "optimism")
"""The columns of a computed cell that need the bootstrap."""


@polars_engine.Engine.register_dtype(equivalents=[pl.Map(pl.String, pl.String)])
@immutable
class Tags(polars_engine.DataType):
    """A map from text to text, for which pandera has no type."""

    type = pl.Map(pl.String, pl.String)  # type: ignore[assignment]


def always(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, **checks)


def maybe(description: str, **checks: Any) -> Any:
    return pa.Field(description=description, nullable=True, **checks)


class Table(pa.DataFrameModel):
    class Config:
        strict = True


class Reported(Table):
    """One row for each value in the input files, faulty ones, duplicates and mean rows included."""

    row: pl.UInt32 = always("Its number in this table")
    model: str = maybe("The model")
    cohort: str = maybe("The cohort")
    finding: str = maybe("The finding")
    metric: str = maybe("The metric")
    stratum: str = maybe("The stratum")
    text: str = always("The value as written")
    value: float = maybe("The value as a number")
    percent: bool = always("Whether it was written as a percentage")
    unit: float = maybe("The unit of its last digit")
    value_min: float = maybe("The least that it can stand for")
    value_max: float = maybe("The most that it can stand for")
    spread: float = maybe("The number after `±`")
    ci_low: float = maybe("The interval's lower bound")
    ci_low_min: float = maybe("The least that it can stand for")
    ci_low_max: float = maybe("The most that it can stand for")
    ci_high: float = maybe("The interval's upper bound")
    ci_high_min: float = maybe("The least that it can stand for")
    ci_high_max: float = maybe("The most that it can stand for")
    ci_unit: float = maybe("The unit of the bounds' last digit, if both have the same")
    n_pos: int = maybe("Positive images")
    n_neg: int = maybe("Negative images")
    evaluation: pl.UInt32 = always("The same for the values of one model on one set of images")
    is_mean: bool = always("Whether it is a mean over findings, and so a claim")
    leaderboard: bool = always("Whether it is from a CheXboard leaderboard")
    fault: str = maybe("`missing-value`, `bad-type` or `value-out-of-range`; or `withheld`")
    fault_column: str = maybe("The column at fault")
    fault_text: str = maybe("What that column holds")
    file: str = always("The input file, from the project's folder")
    line: int = always("The line or worksheet row; in Parquet and JSON, the row's number from 1")


class Cells(Table):
    """One row for each model × cohort × finding × metric × stratum."""

    id: str = always("Depends on the five keys alone; `trace` takes it")
    model: str = always("The model")
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    metric: str = always("The metric")
    stratum: str = always("`overall`, an age band, or `dimension=group`")
    value: float = maybe("Null where `reason` is set; such a cell is left out of rules and pooling")
    ci_low: float = maybe("The interval's lower bound")
    ci_high: float = maybe("The interval's upper bound")
    n_pos: int = maybe("Positive images")
    n_neg: int = maybe("Negative images")
    ci_source: str = maybe("`reported`, `bootstrap`, or `score` where the bootstrap gave a single point")
    n_replicates: int = maybe("The replicates in which the value was defined; the others were dropped")
    spread: float = maybe("The number after `±`, which is no interval")
    operating_point: str = maybe("`binary`, `fixed` or `youden`, where that is known")
    threshold: float = maybe("The score from which a computed cell calls an image positive")
    evidence: str = always("`reported`, `computed`, both and equal: `reproduced`; or a site's: `contributed`")
    reason: str = maybe("Why there is no value: a rule's name, `withheld`, or what makes it undefined")
    file: str = always("The file of the reported value, or of the scores, from the project's folder")
    line: int = maybe("The line or worksheet row; in Parquet and JSON, the row's number from 1")
    text: str = maybe("The value as reported")
    row: pl.UInt32 = always("Its row in `reported`. Cells that have none are numbered on from there")
    optimism: float = maybe("For a metric of both classes at Youden's point, what tuning adds to the value")


class Summary(Cells):
    """`cells` with the catalog, and a column for each tag whose name is free. `--where` sees these."""

    type: str = maybe("The model's type")
    country: str = maybe("The cohort's country")
    region: str = maybe("The cohort's region")
    access: str = maybe("`public` or `private`")
    prevalence: float = maybe("n_pos / (n_pos + n_neg)")
    n_effective: float = maybe("The number of cases in a proportion that is as precise as the value")
    group: str = maybe("The finding's group")
    tags: Tags = always("The finding's tags: `tags.anatomy` or `tags['anatomy']`")

    class Config:
        strict = False


class Models(Table):
    """One row for each model in the results or the catalog."""

    name: str = always("The spelling that shows")
    declared: bool = always("Whether the catalog has it")
    type: str = maybe("Its family")
    citation: str = maybe("Where it was published")
    output: str = maybe("`binary`, `probability` or `score`")
    findings: Texts = maybe("What it was released for")
    trained_on: Texts = maybe("The cohorts that it was trained on")


class Cohorts(Table):
    """One row for each cohort in the results or the catalog."""

    name: str = always("The spelling that shows")
    declared: bool = always("Whether the catalog has it")
    country: str = maybe("Where it was collected")
    region: str = maybe("The part of the world")
    access: str = maybe("`public` or `private`")
    size: int = maybe("The number of images")
    findings: Texts = maybe("What it labels")
    age_bands: Texts = maybe("Its age bands")
    averaged: bool = always("Whether its values are means")
    images: str = maybe("`exact` or `intersection`, where that is written out")


class Findings(Table):
    """One row for each finding in the results or the catalog."""

    name: str = always("The spelling that shows")
    key: str = always("The name without case, spaces and underscores")
    declared: bool = always("Whether the catalog has it, or lists it for a model or cohort")
    aliases: Texts = always("Its other names")
    group: str = maybe("Its group")
    task: str = maybe("CheXboard's `task`")
    tags: Tags = always("Its tags")


class Strata(Table):
    """One row for each stratum."""

    name: str = always("The spelling that shows")
    age_from: float = maybe("For an age band, the lowest age in it")
    age_below: float = maybe("For an age band, the lowest age above it, or infinity")


class Metrics(Table):
    """One row for each registered metric."""

    name: str = always("Its name")
    label: str = always("Its name in figures")
    version: str = always("As its plugin declares")
    needs: str = always("`binary`, `score` or `probability`")
    low: float = maybe("The lowest value, if there is one")
    high: float = maybe("The highest value, if there is one")
    higher_is_better: bool = always("Its direction")
    classes: str = always("The classes that it needs: `both`, `positive`, `negative` or `any`")
    point: str = maybe("Where on the ROC curve it is read: `operating`, `95sens` or `95spec`")
    numerator: list[int] = maybe("For a ratio, the weights of TP, FP, FN and TN above the line")
    denominator: list[int] = maybe("The weights below the line")
    scale: float = maybe("What the ratio is multiplied by")
    balanced: bool = maybe("Whether the counts are first divided by the size of their class")
    of_lesions: bool = maybe("Whether it compares detections with lesions")
    aliases: Texts = always("Its other names")
    description: str = always("Its definition")


class Settings(Table):
    """One row, with the settings that rules read."""

    title: str = maybe("The project's title")
    closed: bool = always("Whether undeclared names are errors")
    min_count: int = always("The count below which `few-cases` warns")
    youden: bool = always("Whether reported operating points are Youden's")


class Coverage(Table):
    """One row for each cohort × finding, in each stratum that the cohort has."""

    cohort: str = always("The cohort")
    finding: str = always("The finding")
    stratum: str = always("The stratum")
    labelled: bool = always("Whether the cohort declares the finding or, declaring none, has data on it")
    n_pos: int = maybe("The most positives that any model was scored on")
    n_neg: int = maybe("The most negatives that any model was scored on")
    n_models: int = always("The models that have a value there")


class Pooled(Table):
    """One row for each metric × stratum × method × model."""

    id: str = always("Depends on the four keys alone; `trace` takes it")
    metric: str = always("The metric")
    stratum: str = always("The stratum")
    method: str = always("The pooling method")
    model: str = always("The model")
    value: float = maybe("Null where `reason` is set")
    ci_low: float = maybe("The lower bound of its 95% interval, unless `ci_source` is `units`")
    ci_high: float = maybe("The upper bound")
    ci_source: str = always("`bootstrap`, `cells` or `none`; for random effects, `hartung-knapp` or `units`")
    n_units: int = always("The findings, cohorts or cells that were averaged last")
    n_cells: int = always("The model's real cells under it, without filled ones")
    rank: int = maybe("1 is best. Values equal to 12 decimals share a rank")
    pi_low: float = maybe("The prediction interval's lower bound")
    pi_high: float = maybe("The prediction interval's upper bound")
    reason: str = maybe("Why there is no value")
    mean: float = maybe("For `adjusted`, the plain `per-finding` value")
    spread_low: float = maybe("The units' mean less 1.96 standard errors. It shows how they differ")
    spread_high: float = maybe("Their mean plus 1.96 standard errors")
    optimism: float = maybe("The gain from tuning that was taken off the value, where others are not tuned")
    operating_point: str = maybe("For a metric of calls, those of its cells, such as `fixed, youden`")


class Claims(Table):
    """One row for each claim of the project file, and for each mean row of a table."""

    name: str = always("Its name; for a mean row, `mean/MODEL/COHORT/METRIC/STRATUM`")
    value: float = maybe("What the data gives")
    text: str = maybe("The number as printed or as generated")
    holds: bool = maybe("Null if a fault in its cells, or their absence under a mean row, prevents the check")
    reason: str = maybe("Why it does not hold, or was not checked")
    model: str = maybe("The model that it selects")
    cohort: str = maybe("The cohort that it selects")
    finding: str = maybe("The finding that it selects")
    metric: str = maybe("The metric that it selects")
    stratum: str = maybe("The stratum that it selects")
    method: str = maybe("How its cells are pooled")
    sql: str = maybe("Its query")
    document: str = maybe("The manuscript that quotes it")
    document_line: int = maybe("The line of the quote, if it was found")
    file: str = always("Where it is made")
    line: int = maybe("On which line")


class Violations(Table):
    """One row for each violation. Keys that do not apply are null."""

    rule: str = always("The rule")
    severity: str = always("`error` or `warning`")
    waived: bool = always("Whether a waiver covers it")
    model: str = maybe("The model")
    cohort: str = maybe("The cohort")
    finding: str = maybe("The finding")
    metric: str = maybe("The metric")
    stratum: str = maybe("The stratum")
    file: str = maybe("The file, from the project's folder")
    line: int = maybe("The line")
    message: str = always("What does not fit")
    claim: str = maybe("The claim's name")
    waiver: str = maybe("The waiver's reason")


class Rules(Table):
    """One row for each rule."""

    name: str = always("The rule")
    status: str = always("`failed` if a violation is not waived, `waived` if all are, `skipped` or `passed`")
    checked: int = always("How many things it looked at")
    reason: str = maybe("Why it was skipped, and what would enable it")


class Waivers(Table):
    """One row for each waiver."""

    rule: str = always("The rule")
    reason: str = always("Why its violations are acceptable")
    model: str = maybe("The model that it is narrowed to")
    cohort: str = maybe("The cohort that it is narrowed to")
    finding: str = maybe("The finding that it is narrowed to")
    metric: str = maybe("The metric that it is narrowed to")
    stratum: str = maybe("The stratum that it is narrowed to")
    claim: str = maybe("The claim that it is narrowed to")
    count: int = maybe("The most that it may cover")
    matched: int = maybe("The violations that it matches")
    file: str = always("The project file")
    line: int = maybe("Its line")


class Comparisons(Table):
    """One row for each pair of compared cells, and one pooled row with a null `finding`."""

    id: str = maybe("Depends on the name and the keys alone; `trace` takes it")
    name: str = always("The comparison")
    by: str = always("What A and B are: `model`, `stratum` or `cohort`. That key is null")
    a: str = always("The first")
    b: str = always("The second")
    model: str = maybe("The model")
    cohort: str = maybe("The cohort")
    finding: str = maybe("The finding")
    metric: str = maybe("The metric")
    stratum: str = maybe("The stratum")
    value_a: float = always("A's value")
    value_b: float = always("B's value")
    difference: float = maybe("A − B")
    ci_low: float = maybe("The lower bound of its 95% interval")
    ci_high: float = maybe("The upper bound")
    p: float = maybe("Two-sided")
    p_holm: float = maybe("Adjusted by Holm's method over the comparison's cells")
    test: str = maybe("`delong`, `bootstrap` or `t`")
    selection: str = maybe("The comparison's `where`")
    operating_point_a: str = maybe("For a metric of calls, A's")
    operating_point_b: str = maybe("B's")
    optimism: float = maybe("The gain from tuning that was taken off A's value, less that taken off B's")


class Flow(Table):
    """One row for each step that a cohort's images pass, in order."""

    cohort: str = always("The cohort")
    step: str = always("`labelled`, each `include` condition, `exclude`, then `scored`: by any model")
    n_images: int = maybe("The images that are left after it; null where that is withheld")
    n_excluded: int = maybe("The images that it left out; null where that is withheld")


class Sources(Table):
    """One row for each finding in each file that has a row for each image or reader."""

    kind: str = always("`labels`, `reads`, `lesions`, `scores`, `detections` or `usability`")
    model: str = maybe("Whose scores, detections or ratings")
    cohort: str = maybe("The cohort; null for `usability`")
    finding: str = maybe("The finding; null for `usability`")
    file: str = always("The file; its pattern, if its name holds an id")


class Thresholds(Table):
    """One row for each declared threshold."""

    model: str = always("The model")
    cohort: str = maybe("The cohort; null for all")
    finding: str = always("The finding")
    threshold: float = always("The score from which an image is called positive")
    matched: bool = always("Whether there are such scores")
    file: str = always("The file")
    line: int = always("The line")


class Roc(Table):
    """101 rows for each model × cohort × finding whose overall cells are computed from scores."""

    model: str = always("The model")
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    fpr: float = always("1 − specificity: 0, 0.01, … 1")
    sensitivity: float = always("The height of the ROC curve there. Tied scores give a straight stretch")


class Reliability(Table):
    """One row for each tenth of the probabilities of such a model × cohort × finding that has images."""

    model: str = always("The model")
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    low: float = always("The lowest probability of the bin. One of few images is joined to a neighbour")
    high: float = always("The probability that it runs up to")
    n_pos: int = always("Positive images")
    n_neg: int = always("Negative images")
    mean_score: float = always("Their mean probability")
    share_positive: float = always("n_pos / (n_pos + n_neg)")


class Froc(Table):
    """Rows at steps of 1/16 in `nlf`, for each model × cohort × finding whose detections have scores."""

    model: str = always("The model")
    cohort: str = always("The cohort")
    finding: str = always("The finding")
    nlf: float = always("Detections that hit no lesion, per image, up to 8 or until every detection counts")
    llf: float = always("The highest share of lesions that any threshold hits with no more than that")


CORE = (
    *(Cells, Summary, Pooled, Comparisons, Coverage, Flow, Claims, Violations, Rules, Waivers),
    *(
        Models,
        Cohorts,
        Findings,
        Strata,
        Metrics,
        Settings,
        Reported,
        Sources,
        Thresholds,
        Roc,
        Reliability,
        Froc,
    ),
)
