"""Brings a cohort's lesions and each model's detections onto its images."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from chexprov.config.project import Settings
from chexprov.errors import counted, listing, notice
from chexprov.evaluate.cohort import Detected, Mask, Shapes
from chexprov.names import Names
from chexprov.read.images import Notes, numbered
from chexprov.read.shapes import Marked
from chexprov.read.table import LINE


def covered_by(
    marked: Marked,
    keys: tuple[str, ...],
    ids: pl.Series,
    eligible: Mask,
    names: Names,
    project: Settings,
    notes: Notes,
) -> Mask:
    """The images that a model's detections are evaluated on.

    An image without a row is a miss, unless the cohort is an intersection. Rows of images that have no
    lesion and no label are left out, and are trouble only if no row fits at all.
    """
    model, cohort = keys
    whose, places = f"{names['cohort'](cohort)}, {names['model'](model)}", numbered(marked.ids(), ids)
    if (places < 0).all():
        for rows, file in marked.listed:
            notes.trouble(
                "unlabelled",
                rows[LINE],
                numbered(rows["image"], ids),
                model=model,
                cohort=cohort,
                file=file,
                detail="all",
            )
        return np.zeros_like(eligible)
    if unknown := len(np.unique(places[places < 0])):
        notice(f"{whose}: left out the detections on {counted(unknown, 'image')} without lesions or labels")
    listed = np.isin(np.arange(len(ids)), places)
    if (lacking := int((eligible & ~listed).sum())) and project.cohort(cohort).images == "intersection":
        notice(f"{whose}: left out {counted(lacking, 'image')} without detections")
        return eligible & listed
    return eligible


def shapes_on(
    marked: Marked | None, ids: pl.Series, names: Names, declared: list[str] | None
) -> dict[str, Shapes]:
    """By each finding that the catalog allows, the shapes of these images."""
    places, shown = {image: place for place, image in enumerate(ids)} if marked else {}, names["finding"]
    return {
        shown(finding): {places[image]: shapes for image, shapes in by_image.items() if image in places}
        for finding, by_image in sorted(marked.shapes.items() if marked else ())
        if declared is None or shown(finding) in map(shown, declared)
    }


def detected_on(
    marked: Marked,
    covered: Mask,
    whose: tuple[str, str],
    ids: pl.Series,
    lesions: dict[str, Shapes],
    names: Names,
    project: Settings,
) -> Detected:
    """A model is evaluated on every finding with lesions that it was released for, detected or not."""
    released, shown = project.model(whose[1]).findings, names["finding"]
    shapes = shapes_on(marked, ids, names, released)
    findings = [name for name in lesions if released is None or name in map(shown, released)]
    for told, some in (
        ("left out the detections of what has no lesions", shapes.keys() - lesions.keys()),
        (
            "counts as missed what it never detects, unless its `findings` leave that out",
            {*findings} - shapes.keys(),
        ),
    ):
        if some:
            notice(f"{', '.join(whose)}: {told}: {listing(sorted(some), 20)}")
    if _are_fractions(shapes.values()) not in (None, _are_fractions(lesions.values())) and lesions:
        notice(f"{', '.join(whose)}: one side's boxes are all within 0 to 1; `derive` can make them pixels")
    files = {shown(finding): min(marked.files(finding)) for finding in marked.shapes}
    return Detected(
        findings, shapes, covered, {name: files.get(name, marked.listed[0][1]) for name in findings}
    )


def _are_fractions(findings: Iterable[Shapes]) -> bool | None:
    small = (
        shape.regions.corners.max() <= 1.001
        for by_image in findings
        for some in by_image.values()
        for shape in some
    )
    return None if (first := next(small, None)) is None else bool(first and all(small))
