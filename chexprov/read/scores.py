"""`[[scores]]`: each model's output for each labelled image, read one file at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from chexprov.config.file import Origin
from chexprov.config.project import Settings
from chexprov.read.files import Files
from chexprov.read.images import CALLS, Entry, Floats, Notes, image_kind, numbered, placed
from chexprov.read.labels import Labelled
from chexprov.read.source import Part, read_source
from chexprov.read.table import LINE
from chexprov.read.tokens import parse_scores

Keys = tuple[str, str, str]
"""A model, cohort and finding."""


@dataclass
class Scored:
    """Scores in the order of their cohort's labelled images: NaN for none, and `UNUSABLE` after a fault."""

    scores: dict[Keys, Floats]
    files: dict[Keys, set[str]]
    notes: Notes


UNUSABLE = np.inf
_NAMES = ("model", "cohort", "finding")


def read_scores(project: Settings, origin: Origin, files: Files, labelled: Labelled) -> Scored:
    kind = image_kind(
        project,
        name="scores",
        required=("model", "cohort", "image", "finding", "score"),
        measure="score",
        value_text=rf"(?i)\d|^(nan|inf|{'|'.join(CALLS)})$",
        numbers={"score": parse_scores},
    )
    notes, entries = Notes(kind), defaultdict[Keys, list[Entry]](list)
    for number, source in enumerate(project.scores):
        for part in read_source(source, number, kind, files, origin):
            for keys, entry in _entries(part, source.percent is True, labelled, notes):
                entries[keys].append(entry)

    scored = Scored({}, {keys: {entry.file for entry in some} for keys, some in entries.items()}, notes)
    for keys in list(entries):
        some, about = entries.pop(keys), dict(zip(_NAMES, keys, strict=True))
        scores = placed(some, len(labelled.ids(keys[1])), project.cohort(keys[1]).combine, notes, about)
        for entry in some:  # rows that disagree were there, though they give no score
            scores[entry.images[np.isnan(scores[entry.images])]] = UNUSABLE
        scored.scores[keys] = scores + 0.0  # makes -0.0 a plain 0
    return scored


def _entries(part: Part, percent: bool, labelled: Labelled, notes: Notes) -> Iterator[tuple[Keys, Entry]]:
    last = ("", "", pl.Series(dtype=pl.String))
    for piece in part.pieces:
        for (model, cohort, finding), rows in notes.groups(
            piece.select(LINE, *notes.kind.required), part.file, _NAMES
        ):
            about = {"model": model, "cohort": cohort, "file": part.file}
            if (model, cohort) != last[:2] or not rows["image"].equals(last[2]):  # else the next wide column
                last, lines = (model, cohort, rows["image"]), rows[LINE].to_numpy()
                images = numbered(rows["image"], labelled.ids(cohort))
                notes.trouble("unlabelled", lines[images < 0], images[images < 0], **about)
            scores = parse_scores(rows["score"], percent)
            entry = Entry(images, scores.to_numpy(), lines, part.file)
            entry = entry.where((images >= 0) & scores.is_not_null().to_numpy())
            if (faulty := ~np.isfinite(entry.values)).any():
                bad = entry.where(faulty)
                notes.trouble("bad-type", bad.lines, bad.images, finding=finding, detail="score", **about)
                entry = entry._replace(values=np.where(faulty, UNUSABLE, entry.values))
            yield (model, cohort, finding), entry
