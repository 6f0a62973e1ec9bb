"""Choosing the width of the Parzen window by leave-one-out likelihood."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from optifeat.numerics.parzen import ParzenWindows

# For rows of unit total variance: from a window that covers them all to one that holds a neighbour.
_FOCUSES = 2.0 ** np.arange(-4, 13)
_SHARPEST = 4
_SLIGHT = 0.05  # nats a row


class Focus(NamedTuple):
    magnitude: float  # r in the window exp(-r * distance^2)
    log_likelihood: float


def log_likelihoods(own_posteriors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return log p(y_i | z_i), for posteriors shaped (rows, candidates)."""
    return log_mixed(own_posteriors, np.bincount(labels)[labels, None] / len(labels), len(labels))


def best_focus(z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Focus:
    """Return the focus under which the labels are likeliest."""
    focuses, scores, _ = _scored_focuses(z, labels, groups)
    return _peak(focuses, scores.mean(axis=0))


def sufficient_focus(z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> float:
    """Return the likeliest focus or, if that parts the classes, the least that does about as well.

    Sharpening further would leave a gradient only at the closest pair of rows. Each class is judged
    by itself, since a small one hardly moves the mean.
    """
    focuses, scores, scored = _scored_focuses(z, labels, groups)
    means = scores.mean(axis=0)
    likeliest = _peak(focuses, means)
    by_class = np.array([scores[scored == k].mean(axis=0) for k in np.unique(scored)])
    at_best = by_class[:, means.argmax()]
    if min(likeliest.log_likelihood, np.median(at_best)) < -_SLIGHT:
        return likeliest.magnitude
    shortfalls = (at_best[:, None] - by_class).max(axis=0)
    first = (shortfalls <= _SLIGHT).argmax()
    around = [first, max(first - 1, 0)]
    least = 2 ** np.interp(_SLIGHT, shortfalls[around], np.log2(focuses[around]))
    return min(float(least), likeliest.magnitude)


def calibrated_posteriors(
    z: np.ndarray, labels: np.ndarray, focus: float | None = None, groups: np.ndarray | None = None
) -> np.ndarray:
    """Return the posteriors at a focus, by default the best, with log-odds scaled to be likeliest.

    A window flattens the log-odds of Gaussian classes by a constant factor. This undoes it at the
    best focus, but never sharpens a given one, whose blur was asked for. Where z says nothing the
    factor falls to 0, which leaves the class shares.
    """
    magnitude = focus or best_focus(z, labels, groups).magnitude
    sharpest = 1 if focus else _SHARPEST
    posteriors = ParzenWindows(z * np.sqrt(magnitude), labels, groups).posteriors()
    shares = np.bincount(labels) / len(labels)
    evidence = log_mixed(posteriors, shares, len(z)) - np.log(shares)

    def log_posteriors(factor: float) -> np.ndarray:
        return log_softmax(factor * evidence + np.log(shares), axis=1)

    def surprise(factor: float) -> float:
        return -log_posteriors(factor)[np.arange(len(z)), labels].mean()

    return np.exp(log_posteriors(minimize_scalar(surprise, bounds=(0, sharpest)).x))


def _scored_focuses(
    z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the focuses tried, some rows' log-likelihoods under each, and those rows' labels."""
    variance = z.var(axis=0).sum() or 1.0
    windows = ParzenWindows(z / np.sqrt(variance), labels, groups)
    own, scored = windows.own_posteriors(_FOCUSES[0], len(_FOCUSES))
    scores = log_mixed(own, np.bincount(labels)[scored, None] / len(z), len(z))
    return _FOCUSES / variance, scores, scored


def _peak(focuses: np.ndarray, scores: np.ndarray) -> Focus:
    """Return the top of the parabola through the best score and its neighbours."""
    best, octaves = scores.argmax(), 0.0
    if 0 < best < len(scores) - 1:
        below, above = scores[best] - scores[[best - 1, best + 1]]
        octaves = (below - above) / (below + above) / 2
    return Focus(focuses[best] * 2**octaves, scores[best])


def log_mixed(posteriors: np.ndarray, shares: np.ndarray, n_rows: int) -> np.ndarray:
    """Mix in one row's worth of the class shares, so that a lone outlier costs a finite amount."""
    return np.log((posteriors * (n_rows - 1) + shares) / n_rows)
