"""Chooses each cohort's images, and cuts them into strata."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chexprov import database
from chexprov.conditions import with_every_spelling
from chexprov.config.file import Origin
from chexprov.config.project import Settings
from chexprov.config.source import IDS
from chexprov.errors import notice
from chexprov.names import OVERALL, Spellings, key
from chexprov.read.images import Floats
from chexprov.read.labels import LabelledCohort
from chexprov.read.shapes import Shape

Mask = NDArray[np.bool_]
OLDEST = 120
MOST_GROUPS = 200


Shapes = dict[int, list[Shape]]
"""By the image's place."""


@dataclass(frozen=True)
class Detected:
    """One model's detections, the findings and images that it is evaluated on, and each finding's file."""

    findings: list[str]
    shapes: dict[str, Shapes]
    covered: Mask
    files: dict[str, str]


@dataclass(frozen=True)
class Images:
    """The images of one cohort that are evaluated, in the order of their ids. Names are as they show.

    Attributes:
        rows: Which of the labelled images they are.
        patients: The id that each patient's weights are drawn for.
        patient_of: Each image's place in `patients`.
        labels: By finding: 1, 0, or -1 for none.
        scores: By model and finding; not finite where there is none.
        lesions: By finding.
        detections: By model.
    """

    name: str
    ids: pl.Series
    rows: Mask
    patients: pl.Series
    patient_of: NDArray[np.uint32]
    strata: dict[str, Mask]
    labels: dict[str, NDArray[np.int8]]
    scores: dict[tuple[str, str], Floats]
    lesions: dict[str, Shapes] = field(default_factory=dict)
    detections: dict[str, Detected] = field(default_factory=dict)


def included(
    labels: LabelledCohort, cohort: str, project: Settings, origin: Origin
) -> Iterator[tuple[str, Mask]]:
    """Each of the cohort's `include` conditions, then its reference's `exclude`, with the images that pass.

    A combined study meets it if any of its views does.
    """
    declared = project.cohort(cohort)
    rows = labels.rows if declared.combine else labels.images
    columns = rows.select(name for name in rows.columns if not name.startswith("#")).fill_nan(None)
    names = {name: Spellings({}) for name in ("sex", "view")}
    for step, condition in declared.include.items():
        try:
            meets = database.holds(with_every_spelling(condition, columns, names), columns, "labels", {})
        except database.QueryError as error:
            cause = f"`include.{step}` fails; all columns but age are text (cast one as x::INT): "
            cause += error.without_values()
            raise origin.error(cause, "cohorts", cohort, "include", step) from None
        if not meets.any():
            raise origin.error(
                f"no image of {cohort} meets `include.{step}`", "cohorts", cohort, "include", step
            )
        yield (
            step,
            (
                labels.images["image"].is_in(rows["image"].filter(meets).implode())
                if declared.combine
                else meets
            ).to_numpy(),
        )
    if labels.excluded is not None:
        yield "exclude", ~labels.excluded


def patients_of(images: pl.DataFrame, cohort: str) -> tuple[pl.Series, NDArray[np.uint32]]:
    """An image whose patient is unknown is a patient of its own."""
    known = images.get_column("patient", default=pl.repeat(None, images.height, dtype=pl.String, eager=True))
    ids = ("patient " + known).fill_null("image " + images["image"])
    if unknown := known.null_count():
        which = "no image" if unknown == images.height else f"not every image ({unknown:,} lack one)"
        notice(f"{cohort}: {which} has a `patient`, so such images count as independent")
    return ids.unique().sort(), (ids.rank("dense") - 1).cast(pl.UInt32).to_numpy()


def plausible(ages: pl.Series) -> pl.Series:
    return ages.is_between(0, OLDEST)


def strata_of(images: pl.DataFrame, cohort: str, project: Settings, origin: Origin) -> dict[str, Mask]:
    """Overall, each age band, and each group of the columns in `strata`. None is empty."""
    strata = {OVERALL: np.ones(images.height, bool)}
    cuts = project.evaluation.age_cuts
    if "age" in images.columns and cuts:
        ages = images["age"].to_numpy()
        known = plausible(images["age"]).fill_null(False).to_numpy()
        for low, high in pairwise([-np.inf, *cuts, np.inf]):
            name = f"<{high:g}" if low < 0 else f"{low:g}+" if high == np.inf else f"{low:g}-{high:g}"
            strata[name] = known & (ages >= low) & (ages < high)
    for dimension in project.evaluation.strata:
        column = next((name for name in images.columns if key(name) == key(dimension)), None)
        if column is None:
            notice(f"{cohort}: the labels have no column `{dimension}` to stratify by")
        elif column != "age":
            if _is_like_ids(images, column):
                cause = f"`{dimension}` tells patients apart or has too many values; `derive` groups"
                raise origin.error(cause, "evaluation", "strata")
            groups = Spellings({}, images[column].drop_nulls().value_counts().rows())
            shown = images[column].replace(
                {text: groups(text) for text in images[column].drop_nulls().unique()}
            )
            strata |= {
                f"{dimension}={name}": (shown == name).fill_null(False).to_numpy() for name in groups.names
            }
    return {name: inside for name, inside in strata.items() if inside.any()}


def _is_like_ids(images: pl.DataFrame, column: str) -> bool:
    many = images[column].n_unique()
    copies = any(images[column].equals(images[name]) for name in IDS if name in images.columns)
    return copies or many > MOST_GROUPS or many > max(10, images.height / 5)
