"""Choosing the width of the Parzen window by leave-one-out likelihood."""

from typing import NamedTuple

import numpy as np

from optifeat.numerics.parzen import ParzenWindows

# For rows of unit total variance: from a window that covers them all to one that holds a neighbour.
_FOCUSES = 2.0 ** np.arange(-4, 13)


class Focus(NamedTuple):
    magnitude: float  # r in the window exp(-r * distance^2)
    log_likelihood: float


def log_likelihoods(own_posteriors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return log p(y_i | z_i), for posteriors shaped (rows, candidates).

    One row's worth of the class shares is mixed in, so that a lone outlier costs a finite amount.
    """
    n_rows = len(labels)
    shares = np.bincount(labels)[labels, None] / n_rows
    return np.log((own_posteriors * (n_rows - 1) + shares) / n_rows)


def best_focus(z: np.ndarray, labels: np.ndarray) -> Focus:
    """Return the focus under which the labels are likeliest."""
    variance = z.var(axis=0).sum() or 1.0
    own = ParzenWindows(z / np.sqrt(variance), labels).own_posteriors(_FOCUSES)
    scores = log_likelihoods(own, labels).mean(axis=0)
    best = scores.argmax()
    octaves = 0.0
    if 0 < best < len(scores) - 1:  # the top of the parabola through the best and its neighbours
        below, above = scores[best] - scores[[best - 1, best + 1]]
        octaves = (below - above) / (below + above) / 2
    return Focus(_FOCUSES[best] * 2**octaves / variance, scores[best])
