"""Curves on a fixed grid, which tell of no single image."""

from typing import NamedTuple

import numpy as np

from chexprov.stats.sample import Floats, Indices, Sample

STEPS = 100
FPR = np.arange(STEPS + 1) / STEPS
TENTHS = np.arange(11) / 10


def roc(sample: Sample) -> Floats:
    """The sensitivity at each of `FPR`: the top of a vertical stretch, and a straight line across ties."""
    _, tp, fp, above = sample.steps
    x = np.concatenate([[0], np.column_stack([above, fp]).ravel(), [sample.n_neg]]) * STEPS
    y = np.concatenate([[0], np.column_stack([np.append(0, tp[:-1]), tp]).ravel(), [sample.n_pos]])
    return np.asarray(np.interp(np.arange(STEPS + 1) * sample.n_neg, x, y) / sample.n_pos)


class Bins(NamedTuple):
    low: Floats
    high: Floats
    n_pos: Indices
    n_neg: Indices
    mean_score: Floats


def binned(sample: Sample, edges: Floats, fewest: int, *, of_each_class: bool) -> Bins:
    """The images from each edge to below the next; the last bin is closed. Empty bins are left out.

    From the top down, a bin of under `fewest` images is joined to the next; with `of_each_class`, so is one
    that has some positives or some negatives, but under `fewest`. Joining, unlike blanking, leaves nothing
    to be found by subtraction.
    """
    places = (edges.searchsorted(sample.scores, "right") - 1).clip(0, len(edges) - 2)
    sums = np.array(
        [
            np.bincount(places, terms, len(edges) - 1)
            for terms in (sample.labels, ~sample.labels, sample.scores)
        ]
    )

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
    return Bins(low, high, n_pos.astype(np.intp), n_neg.astype(np.intp), total / (n_pos + n_neg))
