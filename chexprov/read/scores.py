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
        in_slices=True,
    )
    scored = Scored({}, defaultdict(set), Notes(kind))
    repeats, strays = defaultdict[Keys, list[Entry]](list), _Strays()
    for number, source in enumerate(project.scores):
        for part in read_source(source, number, kind, files, origin):
            for keys, entry in _entries(part, source.percent is True, labelled, strays, scored.notes):
                scored.files[keys].add(entry.file)
                if keys not in scored.scores:
                    scored.scores[keys] = np.full(len(labelled.ids(keys[1])), np.nan)
                if keys in repeats or not _put(entry, scored.scores[keys]):
                    repeats[keys].append(entry)

    for keys, later in repeats.items():
        scores, about = scored.scores[keys], dict(zip(_NAMES, keys, strict=True))
        images = np.flatnonzero(~np.isnan(scores))
        entries = [Entry(images, scores[images], np.zeros_like(images), ""), *later]
        scores[:] = placed(entries, len(scores), project.cohort(keys[1]).combine, scored.notes, about)
        for entry in later:  # rows that disagree were there, though they give no score
            scores[entry.images[np.isnan(scores[entry.images])]] = UNUSABLE
    return scored


def _put(entry: Entry, scores: Floats) -> bool:
    """Gives each image its score, so that the rows need not be kept. If one would get two, none gets any."""
    before, order = scores[entry.images], np.arange(len(entry.images))
    scores[entry.images] = order
    fits = bool(np.isnan(before).all() and (scores[entry.images] == order).all())
    scores[entry.images] = entry.values if fits else before
    return fits


class _Strays:
    """The images that have scores and no labels. Each is told of at its first line in a file."""

    def __init__(self) -> None:
        self._told = defaultdict[tuple[str, ...], pl.Series](lambda: pl.Series("image", dtype=pl.String))

    def tell(self, rows: pl.DataFrame, notes: Notes, about: dict[str, str]) -> None:
        told = self._told[*about.values()]
        rows = rows.filter(pl.col("image").is_first_distinct(), ~pl.col("image").is_in(told.implode()))
        notes.trouble("unlabelled", rows[LINE], **about)
        told.append(rows["image"])


def _entries(
    part: Part, percent: bool, labelled: Labelled, strays: _Strays, notes: Notes
) -> Iterator[tuple[Keys, Entry]]:
    last = ("", "", pl.Series(dtype=pl.String))
    for piece in part.pieces:
        for (model, cohort), own in notes.groups(
            piece.select(LINE, *notes.kind.required), part.file, _NAMES[:2]
        ):
            about = {"model": model, "cohort": cohort, "file": part.file}
            if (model, cohort) != last[:2] or not own["image"].equals(last[2]):  # else the next wide column
                last, images = (model, cohort, own["image"]), numbered(own["image"], labelled.ids(cohort))
                if (images < 0).any():
                    strays.tell(own.filter(images < 0), notes, about)
            parsed = own.select(LINE, "finding", image=images, score=parse_scores(own["score"], percent))
            for (finding,), rows in notes.groups(parsed, part.file, ["finding"], ids=()):
                scores = rows["score"].to_numpy() + 0.0  # makes -0.0 a plain 0
                entry = Entry(rows["image"].to_numpy(), scores, rows[LINE].to_numpy(), part.file)
                entry = entry.where((entry.images >= 0) & rows["score"].is_not_null().to_numpy())
                if (faulty := ~np.isfinite(entry.values)).any():
                    bad = entry.where(faulty)
                    notes.trouble("bad-type", bad.lines, bad.images, finding=finding, detail="score", **about)
                    entry.values[faulty] = UNUSABLE
                yield (model, cohort, finding), entry
