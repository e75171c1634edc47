"""Readers' votes on one finding, the labels that rules make of them, and their agreement."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from chexprov.stats.sample import Floats, Indices, Weights

Labels = NDArray[np.int8]
RULES = ("majority", "max-sensitivity", "adjudicated")
NONE = -1


class Votes(NamedTuple):
    """Reads in the order of their image, then their reader, then their round. All are numbers.

    A `vote` is 1, 0, or `NONE` for a read that says neither.
    """

    image: Indices
    reader: Indices
    panel: Indices
    round: Indices
    vote: Labels

    def where(self, wanted: NDArray[np.bool_]) -> "Votes":
        return Votes(*(column[wanted] for column in self))  # type: ignore[arg-type]

    def first(self) -> "Votes":
        """The reads of each panel's first round on an image. One who joins later has seen the others'."""
        sittings = self.image * (self.panel.max(initial=0) + 1) + self.panel
        earliest = np.full(sittings.max(initial=0) + 1, np.iinfo(np.intp).max)
        np.minimum.at(earliest, sittings, self.round)
        return self.where(self.round == earliest[sittings])

    def latest(self, until: float = np.inf) -> "Votes":
        """Each reader's last read of an image."""
        so_far = self.where(self.round <= until)
        return so_far.where(np.asarray(np.diff([so_far.image, so_far.reader], append=-1).any(axis=0)))

    def counts(self, n_images: int) -> Indices:
        """Images × the votes for no and for yes."""
        cast = self.where(self.vote != NONE)
        return np.bincount(2 * cast.image + cast.vote, minlength=2 * n_images).reshape(-1, 2)

    def counts_for(self, rule: str, n_images: int) -> Indices:
        return (self.latest() if rule == "adjudicated" else self.first()).counts(n_images)


def decided(counts: Indices, rule: str, tie: int) -> Labels:
    """Each image's label. One without a vote has `NONE`, and an even vote gives `tie`."""
    no, yes = counts.T
    labels = yes > 0 if rule == "max-sensitivity" else np.where(yes == no, tie, yes > no)
    return np.where(yes + no > 0, labels, NONE).astype(np.int8)


def tied(counts: Indices) -> NDArray[np.bool_]:
    return np.asarray((counts[:, 0] == counts[:, 1]) & (counts[:, 0] > 0))


def counts_of(labels: Labels) -> Indices:
    """Images × the votes for no and for yes, from raters × images."""
    return np.column_stack([(labels == vote).sum(axis=0) for vote in (0, 1)])


def one_of_each(votes: Votes, n_images: int, random: np.random.Generator) -> Labels:
    """For each image, the vote of one of its readers, chosen at random."""
    cast = votes.where(votes.vote != NONE)
    sizes = np.bincount(cast.image, minlength=n_images)
    chosen = sizes.cumsum() - sizes + (random.random(n_images) * sizes).astype(np.intp)
    return np.where(sizes > 0, np.append(cast.vote, NONE)[chosen], NONE).astype(np.int8)


def alpha(counts: Indices, patients: NDArray[np.uint32], weights: Weights) -> Floats:
    """Krippendorff's nominal alpha in each replicate, from images × the votes for each category.

    It is NaN where no image has two votes, or all votes are alike. Images with the same counts are
    weighed together, so that a replicate costs one pass over the patients.
    """
    paired = counts.sum(axis=1) > 1
    sizes = counts.max(axis=0, initial=0) + 1
    codes, bins = np.unique(np.ravel_multi_index(tuple(counts[paired].T), sizes), return_inverse=True)
    patterns = np.array(np.unravel_index(codes, sizes), np.float64)
    images = weights.sums(patients[paired], None, bins, len(codes))
    votes, totals = patterns.sum(axis=0), patterns @ images
    observed, n = (votes**2 - (patterns**2).sum(axis=0)) / (votes - 1) @ images, totals.sum(axis=0)
    expected = n**2 - (totals**2).sum(axis=0)
    return np.asarray(1 - (n - 1) * observed / np.where(expected > 0, expected, np.nan))
