"""Curves on a fixed grid, which tell of no single image."""

from typing import NamedTuple

import numpy as np

from chexprov.stats.sample import Floats, Sample

STEPS = 100
FPR = np.arange(STEPS + 1) / STEPS
TENTHS = np.arange(11) / 10


def roc(sample: Sample) -> Floats:
    """The sensitivity at each of `FPR`: the top of a vertical stretch, and a straight line across ties."""
    _, tp, fp, above = sample.steps
    x = np.concatenate([[0], np.column_stack([above, fp]).ravel(), [sample.n_neg]]) * STEPS
    y = np.concatenate([[0], np.column_stack([np.append(0, tp[:-1]), tp]).ravel(), [sample.n_pos]])
    return np.asarray(np.interp(np.arange(STEPS + 1) * sample.n_neg, x, y) / sample.n_pos)


def froc(scores: Floats, hits: Floats, n_lesions: float, n_images: int) -> tuple[Floats, Floats]:
    """NLF at steps of 1/16, and the highest LLF within each. `hits` is 1 where a detection adds one."""
    places = np.unique(-scores, return_inverse=True)[1]
    found, wrong = (np.append(0, np.bincount(places, counts).cumsum()) for counts in (hits, 1 - hits))
    steps = np.arange(min(max(1, np.ceil(16 * wrong[-1] / n_images)), 16 * 8) + 1)
    return steps / 16, found[(16 * wrong).searchsorted(steps * n_images, "right") - 1] / n_lesions


class Bins(NamedTuple):
    low: Floats
    high: Floats
    n_pos: Floats
    n_neg: Floats
    mean_score: Floats


def sums_in(sample: Sample, edges: Floats) -> Floats:
    """The positives, the negatives and the total score from each edge to below the next.

    The outer bins also hold whatever lies beyond them.
    """
    places = edges[1:-1].searchsorted(sample.scores, "right")
    n_neg, n_pos = np.bincount(2 * places + sample.labels, minlength=2 * len(edges) - 2).reshape(-1, 2).T
    return np.array([n_pos, n_neg, np.bincount(places, sample.scores, len(edges) - 1)])


def binned(sums: Floats, edges: Floats, fewest: int, *, of_each_class: bool) -> Bins:
    """The bins of `sums_in` that have images.

    From the top down, a bin of under `fewest` images is joined to the next; with `of_each_class`, so is one
    that has some positives or some negatives, but under `fewest`. Joining, unlike blanking, leaves nothing
    to be found by subtraction.
    """

    def too_few(run: list[int]) -> bool:
        counts = sums[:2, run].sum(axis=1)
        return bool(counts.sum() < fewest or (of_each_class and ((counts > 0) & (counts < fewest)).any()))

    runs: list[list[int]] = []
    for place in np.flatnonzero(sums[0] + sums[1])[::-1].tolist():
        if runs and too_few(runs[-1]):
            runs[-1].append(place)
        else:
            runs.append([place])
    while runs and too_few(runs[-1]):
        lowest = runs.pop()
        if runs:
            runs[-1] += lowest
    runs.reverse()
    n_pos, n_neg, total = np.array([sums[:, run].sum(axis=1) for run in runs]).reshape(-1, 3).T
    low, high = edges[[min(run) for run in runs]], edges[[max(run) + 1 for run in runs]]
    return Bins(low, high, n_pos, n_neg, total / (n_pos + n_neg))
