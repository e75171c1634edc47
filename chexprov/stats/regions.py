"""How the lesions and the detections of one image overlap. Boxes and masks are both sets of rectangles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chexprov.stats.sample import Floats, Indices

NOISE = 1e-9


class Regions(NamedTuple):
    """Rectangles as rows of x, y, x + w and y + h, each with the region that it is part of, from 0.

    The rectangles of one region do not overlap. `scores` has one for each region, or NaN.
    """

    corners: NDArray[Any]
    owners: Indices
    scores: Floats

    @classmethod
    def joined(cls, some: Sequence["Regions"]) -> "Regions":
        if len(some) == 1:
            return some[0]
        before = np.cumsum([0, *(len(regions.scores) for regions in some)])
        return cls(
            np.concatenate([np.empty((0, 4)), *(regions.corners for regions in some)]),
            np.concatenate(
                [np.empty(0, np.intp), *(r.owners + n for r, n in zip(some, before, strict=False))]
            ),
            np.concatenate([np.empty(0), *(regions.scores for regions in some)]),
        )

    def areas(self) -> Floats:
        sides = (self.corners[:, 2:] - self.corners[:, :2]).astype(np.float64)
        return np.bincount(self.owners, sides[:, 0] * sides[:, 1], len(self.scores)).astype(np.float64)


class Overlap(NamedTuple):
    """Areas: of each lesion with each detection and with any, of each union, and of their overlap."""

    pairs: Floats
    covered: Floats
    lesion_area: float
    detected_area: float
    shared_area: float


def ranges(starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every number from each start to below its end, and which range it is in."""
    lengths = ends - starts
    rows = np.arange(len(starts)).repeat(lengths)
    return np.arange(len(rows)) + (starts - lengths.cumsum() + lengths)[rows], rows


def overlap(lesions: Regions, detections: Regions) -> Overlap:
    """Exact, in time that grows with the rectangles and not with the pixels.

    The plane is cut into upright slabs at every x, and the slabs are laid end to end. A rectangle is then
    some stretches of one line, on which areas are differences of a running total.
    """
    corners, n_lesions = np.concatenate([lesions.corners, detections.corners]), len(lesions.scores)
    (xs, x), (ys, y) = (np.unique(corners[:, axis::2], return_inverse=True) for axis in (0, 1))
    slabs, rows = ranges(x[:, 0], x[:, 1])
    points, ends = np.unique(slabs[:, None] * len(ys) + y[rows], return_inverse=True)
    slab, level = np.divmod(points, len(ys))
    areas = np.diff(xs.astype(np.float64))[slab[:-1]] * np.diff(
        ys[level]
    )  # wrong between slabs, where nothing lies
    owners = np.concatenate([lesions.owners, detections.owners + n_lesions])[rows]

    def under(stretches: Indices) -> Floats:
        """The area of each piece of the line, or 0 if none of the stretches holds it."""
        depth = np.bincount(stretches[:, 0], minlength=len(points)) - np.bincount(
            stretches[:, 1], minlength=len(points)
        )
        return np.where(depth.cumsum()[:-1] > 0, areas, 0.0)

    detecting = owners >= n_lesions
    found, whose = ends[detecting], owners[detecting] - n_lesions
    of_lesions, of_detections = under(ends[~detecting]), under(found)
    pairs, covered = np.zeros((n_lesions, len(detections.scores))), np.zeros(n_lesions)
    for lesion in range(n_lesions):
        own = under(ends[owners == lesion]) if n_lesions > 1 else of_lesions
        total = np.append(0, own.cumsum())
        pairs[lesion] = np.bincount(whose, total[found[:, 1]] - total[found[:, 0]], pairs.shape[1])
        covered[lesion] = own[of_detections > 0].sum()
    shared = of_lesions[of_detections > 0].sum()
    return Overlap(pairs, covered, float(of_lesions.sum()), float(of_detections.sum()), float(shared))


def hits(pairs: Floats, lesions: Regions, detections: Regions, by: str, least: float) -> NDArray[np.bool_]:
    """Lesions × detections: whether their `iou` or `iogt` is at least that much."""
    whole = lesions.areas()[:, None] + (detections.areas() - pairs if by == "iou" else 0)
    return np.asarray(pairs >= whole * least * (1 - NOISE))


def matched(can_hit: NDArray[np.bool_], scores: Floats) -> NDArray[np.bool_]:
    """Whether each detection, from the highest score down, adds a lesion to a maximum one-to-one matching.

    So those at or above any score count the most lesions that they can hit (Kuhn's algorithm).
    """
    holders: dict[int, int] = {}

    def place(detection: int, tried: set[int]) -> bool:
        for lesion in np.flatnonzero(can_hit[:, detection]).tolist():
            if lesion not in tried:
                tried.add(lesion)
                if lesion not in holders or place(holders[lesion], tried):
                    holders[lesion] = detection
                    return True
        return False

    added = np.zeros(len(scores), bool)
    order = np.argsort(-scores)
    for detection in order[can_hit[:, order].any(axis=0)].tolist():
        added[detection] = place(detection, set())
    return added
