"""Maps from scores to probabilities, fitted on many draws at once: each row of labels and scores is one."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from chexprov.stats.sample import Floats

Labels = NDArray[np.bool_]
CLIP = 1e-15
_LOG_LIMIT = 10.0


def logit(probabilities: Floats) -> Floats:
    """Finite at 0 and 1, which are clipped as for NLL."""
    clipped = probabilities.clip(CLIP, 1 - CLIP)
    return np.asarray(np.log(clipped) - np.log1p(-clipped))


def temperature(labels: Labels, logits: Floats) -> Floats:
    """The slope 1/T with the least log loss. As in scikit-learn, T is within e^±10, so it is finite."""
    from scipy.optimize.elementwise import find_root

    def gradient(log_slope: Floats, rows: NDArray[np.intp]) -> Floats:
        z = logits[rows]
        return np.asarray(((expit(np.exp(log_slope)[:, None] * z) - labels[rows]) * z).sum(axis=1))

    rows = np.arange(len(labels))
    at_least, at_most = (gradient(np.full(len(rows), end), rows) for end in (-_LOG_LIMIT, _LOG_LIMIT))
    found = np.where(at_least > 0, -_LOG_LIMIT, np.where(at_least < 0, _LOG_LIMIT, 0))
    if len(inside := rows[(at_least < 0) & (at_most > 0)]):
        found[inside] = find_root(
            gradient, (-_LOG_LIMIT, _LOG_LIMIT), args=(inside,), tolerances={"xatol": 1e-11}
        ).x
    return np.asarray(np.exp(found))


def platt(labels: Labels, logits: Floats) -> tuple[Floats, Floats]:
    """The slope and intercept of a logistic regression on Platt's (1999) targets.

    Those are (P + 1)/(P + 2) and 1/(N + 2) in place of 1 and 0, which keeps a separable draw's fit finite.
    """
    n_pos = labels.sum(axis=1, keepdims=True)
    targets = np.where(labels, (n_pos + 1) / (n_pos + 2), 1 / (labels.shape[1] - n_pos + 2))
    centre, spread = logits.mean(axis=1), np.where(np.ptp(logits, axis=1) > 0, logits.std(axis=1), np.inf)
    z = (logits - centre[:, None]) / spread[:, None]

    def residuals(fit: Floats) -> tuple[Floats, Floats]:
        """The fitted probabilities, and the gradient of the loss."""
        p = expit(fit[0][:, None] * z + fit[1][:, None])
        return p, np.array([np.einsum("ri,ri->r", p - targets, z), (p - targets).sum(axis=1)])

    fit = np.array([np.zeros(len(z)), logit(targets.mean(axis=1))])
    p, gradient = residuals(fit)
    for _ in range(100):  # Newton's method. A step that lands far up the other side is halved.
        w = p * (1 - p)
        wz = w * z
        zz, z1, ones = np.einsum("ri,ri->r", wz, z) + 1e-12, wz.sum(axis=1), w.sum(axis=1) + 1e-12
        step = np.array([ones * gradient[0] - z1 * gradient[1], zz * gradient[1] - z1 * gradient[0]])
        step /= np.maximum(zz * ones - z1**2, 1e-24)
        for _ in range(60):
            p, there = residuals(fit - step)
            if not (over := (there * step).sum(axis=0) < -0.25 * (gradient * step).sum(axis=0) - 1e-18).any():
                break
            step[:, over] /= 2
        fit, gradient = fit - step, there
        if np.abs(step).max() < 1e-8:
            break
    return fit[0] / spread, fit[1] - fit[0] * centre / spread


def isotonic(labels: Labels, scores: Floats) -> tuple[Floats, Floats]:
    """For one draw, the corners of the best rising fit. scikit-learn draws lines between them."""
    from scipy.optimize import isotonic_regression

    distinct, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(places, labels) / counts, weights=counts)
    corners = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return distinct[corners], fit.x[corners]
