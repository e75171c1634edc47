"""The bootstrap's weights: each patient counts Poisson(1) times in each replicate."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from chexprov.extend.metric import Curve
from chexprov.stats import kernel
from chexprov.stats.lanes import LANES
from chexprov.stats.sample import Floats, Indices, Sample

# The distribution function at 0, 1, … 11, out of 2³². The rest of the tail is below 1e-9.
_LIMITS = np.array(
    [int(p * 2**32) for p in accumulate(1 / math.e / math.factorial(k) for k in range(12))],
    np.uint32,
)
_CURVE_CELLS = 32_768  # steps × replicates at a time, so that a curve stays in the processor's cache


class Poisson:
    """A patient's weight in a replicate depends on the seed, the cohort and the patient's id alone.

    So all models and findings are paired, and nothing depends on who else is there. The weights take
    one byte for each patient and replicate.
    """

    def __init__(self, patients: Iterable[str], *, cohort: str, seed: int, replicates: int) -> None:
        prefix = f"{seed}\x1f{cohort}\x1f"
        digests = b"".join(
            hashlib.blake2b((prefix + name).encode(), digest_size=8).digest() for name in patients
        )
        keys = np.frombuffer(digests, "<u8").astype(np.uint64)
        self._replicates = replicates
        blocks = -(-replicates // LANES)
        memory = np.zeros((blocks * len(keys) + 1) * LANES, np.uint8)
        start = -memory.ctypes.data % LANES  # so that no patient's weights straddle two cache lines
        self._weights = memory[start : start - LANES].reshape(blocks, len(keys), LANES)
        kernel.draw(keys, _LIMITS, self._weights)

    def sums(self, patients: NDArray[np.uint32], terms: Floats | None, bins: Indices, n_bins: int) -> Floats:
        blocks, n_patients, _ = self._weights.shape
        # A patient's images share a weight, so their terms in one bin are added first.
        entries = bins * n_patients + patients
        if n_bins * n_patients < 8 * len(entries):
            totals = np.bincount(entries, terms)
            entries = np.flatnonzero(totals)
            totals = totals[entries]
        else:  # most pairs of a bin and a patient are empty
            entries, places = np.unique(entries, return_inverse=True)
            totals = np.bincount(places, terms)
        ends = entries.searchsorted(np.arange(1, n_bins + 1) * n_patients)
        sums = np.empty((n_bins, blocks * LANES))
        whose = (entries % n_patients).astype(np.uint32)
        kernel.weighted_sums(self._weights, whose, totals.astype(np.float64), ends, sums)
        return sums[:, : self._replicates]

    def curves(self, sample: Sample, *, with_steps: bool) -> Iterator[tuple[Curve, Floats]]:
        order = np.argsort(sample.scores)[::-1]
        patients, labels = sample.patients[order], sample.labels[order]
        positives, negatives, ends = patients[labels], patients[~labels], np.array(sample.steps[1:])
        n_steps, columns = ends.shape[1] * with_steps, np.empty(0)
        span = max(1, _CURVE_CELLS // LANES // n_steps) if n_steps else len(self._weights)
        for first in range(0, len(self._weights), span):
            weights = self._weights[first : first + span]
            width = len(weights) * LANES
            if columns.shape[-1] != width:
                columns = np.empty((4, n_steps, width))
            sums, points = np.empty((4, width)), np.empty((3, 3, width))
            kernel.sweep(weights, positives, negatives, ends, columns, sums, points)
            wanted = slice(self._replicates - first * LANES)
            yield Curve(*columns[..., wanted], *sums[..., wanted]), points[..., wanted]

    def each(self, sample: Sample) -> Iterator[NDArray[np.uint8]]:
        for replicate in range(self._replicates):
            yield self._weights[replicate // LANES, sample.patients, replicate % LANES]
