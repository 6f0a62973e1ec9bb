"""How far columns are from Gaussian, and the rotation that makes them farthest."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import entr
from sklearn.decomposition import fastica
from sklearn.exceptions import ConvergenceWarning

from optifeat.numerics.columns import whitener

_STEPS_PER_BLUR = 8
_MARGIN = 5  # in blurs


class Components(NamedTuple):
    unmixing: np.ndarray  # (columns, rank), the least Gaussian first
    negentropies: np.ndarray  # in nats
    rotation: np.ndarray  # FastICA's own state, from which a search can go on
    n_iter: int


def column_negentropy(unit: np.ndarray) -> float:
    """Return the negentropy, in nats, of values with mean 0 and variance 1, once blurred.

    A Gaussian blur that narrows as rows are added keeps the answer finite for tied values.
    """
    blur = 0.6 * len(unit) ** -0.2
    step = blur / _STEPS_PER_BLUR
    edges = np.arange(unit.min() - _MARGIN * blur, unit.max() + _MARGIN * blur + step, step)
    masses = gaussian_filter1d(np.histogram(unit, edges)[0] / len(unit), _STEPS_PER_BLUR)
    entropy = entr(masses).sum() + np.log(step)
    return max(np.log(2 * np.pi * np.e * (1 + blur**2)) / 2 - entropy, 0.0)


def independent_components(
    centred: np.ndarray,
    random: np.random.RandomState,
    max_iter: int = 200,
    tol: float = 1e-4,
    rotation: np.ndarray | None = None,
) -> Components:
    """Run FastICA on rows that vary, and sort its components by negentropy."""
    to_white = whitener(centred) * np.sqrt(len(centred))
    white = centred @ to_white
    with warnings.catch_warnings():
        # Gaussian directions have no best rotation, so with two of them FastICA never settles.
        warnings.simplefilter("ignore", ConvergenceWarning)
        _, found, sources, n_iter = fastica(
            white,
            whiten=False,
            max_iter=max_iter,
            tol=tol,
            w_init=rotation,
            random_state=random,
            return_n_iter=True,
        )
    negentropies = np.array([column_negentropy(source) for source in sources.T])
    order = np.argsort(-negentropies, kind="stable")
    return Components(to_white @ found[order].T, negentropies[order], found, n_iter)
