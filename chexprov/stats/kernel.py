"""The bootstrap's inner loops, compiled by numba.

Weights are bytes, laid out as blocks × patients × `LANES` replicates. So a patient's weights in one
block are one cache line, and replicates fill the processor's vector lanes.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from chexprov.stats.lanes import LANES, add_rows

Function = TypeVar("Function", bound=Callable[..., None])


def _compiled(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install folder nor the user's cache can be written
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


@_compiled
def draw(keys: Any, limits: Any, weights: Any) -> None:
    """Each weight is the number of `limits` reached by the patient's SplitMix64 number for that replicate."""
    numbers = np.empty(LANES, np.uint32)
    for block in range(weights.shape[0]):
        for patient in range(len(keys)):
            for lane in range(LANES):
                z = keys[patient] + np.uint64(block * LANES + lane + 1) * np.uint64(0x9E3779B97F4A7C15)
                z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                numbers[lane] = (z ^ (z >> np.uint64(31))) >> np.uint64(32)
            row = weights[block, patient]
            for limit in limits:
                for lane in range(LANES):
                    row[lane] += numbers[lane] >= limit


@_compiled
def weighted_sums(weights: Any, patients: Any, terms: Any, ends: Any, sums: Any) -> None:
    """`sums[bin]` is weight × term, added over the entries from `ends[bin - 1]` to `ends[bin]`."""
    total = np.empty(LANES)
    for block in range(weights.shape[0]):
        start = 0
        for bin_ in range(len(ends)):
            total[:] = 0
            add_rows(total, weights[block], patients, start, ends[bin_], terms)
            for lane in range(LANES):
                sums[bin_, block * LANES + lane] = total[lane]
            start = ends[bin_]


@_compiled
def sweep(
    weights: Any, positives: Any, negatives: Any, ends: Any, curve: Any, sums: Any, points: Any
) -> None:
    """Counts down the scores once, in every replicate of some blocks.

    `positives` and `negatives` hold each image's patient, from the highest score. `ends` has, for each
    step, how many positives are at or above it, how many negatives, and how many negatives are above it.
    Fills the last four parts of a `Curve` into `sums` and, unless it has no steps, the first four into
    `curve`. `points` gets TP, FP and the step at Youden's point, 95% sensitivity and 95% specificity.
    """
    n_steps = ends.shape[1]
    counts = np.zeros((n_steps + 1, 2, LANES), np.int32)
    tp, fp, above = np.empty(LANES, np.int32), np.empty(LANES, np.int32), np.empty(LANES, np.int32)
    wrong, precise, best = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    chosen = np.empty((3, LANES), np.int32)
    for block in range(weights.shape[0]):
        lanes, rows = slice(block * LANES, (block + 1) * LANES), weights[block]
        tp[:], fp[:], wrong[:], precise[:], n_positives, n_negatives = 0, 0, 0, 0, 0, 0
        for step in range(n_steps):
            add_rows(fp, rows, negatives, n_negatives, ends[2, step], None)
            for lane in range(LANES):
                above[lane] = fp[lane]
            add_rows(fp, rows, negatives, ends[2, step], ends[1, step], None)
            add_rows(tp, rows, positives, n_positives, ends[0, step], None)
            n_positives, n_negatives = ends[0, step], ends[1, step]
            for lane in range(LANES):
                new = np.float64(tp[lane] - counts[step, 0, lane])
                wrong[lane] += new * (fp[lane] + above[lane])
                precise[lane] += new * (tp[lane] / max(np.float64(tp[lane] + fp[lane]), 1.0))
            for lane in range(LANES):
                counts[step + 1, 0, lane], counts[step + 1, 1, lane] = tp[lane], fp[lane]
            if curve.shape[1]:
                for lane in range(LANES):
                    column = block * LANES + lane
                    curve[0, step, column], curve[1, step, column] = tp[lane], fp[lane]
                    curve[2, step, column] = tp[lane] - counts[step, 0, lane]
                    curve[3, step, column] = fp[lane] - above[lane]
        add_rows(fp, rows, negatives, n_negatives, len(negatives), None)
        sums[0, lanes], sums[1, lanes], sums[2, lanes], sums[3, lanes] = tp, fp, wrong / 2, precise

        best[:], chosen[0], chosen[1], chosen[2] = -1, 1, 1, 0  # a step's counts are one row on
        for step in range(1, n_steps + 1):
            for lane in range(LANES):
                true, false = counts[step, 0, lane], counts[step, 1, lane]
                j = np.float64(true) * fp[lane] - np.float64(false) * tp[lane]
                better = (j > best[lane]) & (true > 0)
                best[lane] = j if better else best[lane]
                chosen[0, lane] = step if better else chosen[0, lane]
                chosen[1, lane] += 20.0 * true < 19.0 * tp[lane]
                drawn = true > counts[step - 1, 0, lane]
                chosen[2, lane] = step if drawn & (20.0 * false <= fp[lane]) else chosen[2, lane]
        for point in range(3):
            for field in range(2):
                for lane in range(LANES):
                    points[point, field, block * LANES + lane] = counts[chosen[point, lane], field, lane]
            for lane in range(LANES):
                points[point, 2, block * LANES + lane] = chosen[point, lane] - 1
