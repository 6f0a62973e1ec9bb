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
    n_iter: int
    settled: bool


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
    width: int | None = None,
    max_iter: int = 200,
    tol: float = 1e-4,
) -> Components:
    """Return FastICA's components of rows that vary, and whether the first `width` settled.

    Gaussian directions have no best rotation, and keep a joint search from ever settling. So its
    components are then refined one at a time, the least Gaussian first.
    """
    to_white = whitener(centred) * np.sqrt(len(centred))
    white = centred @ to_white

    def search(algorithm: str, steps: int, start: np.ndarray | None) -> tuple[np.ndarray, int]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            _, rotation, _, n_iter = fastica(
                white,
                algorithm=algorithm,
                whiten=False,
                max_iter=steps,
                tol=tol,
                w_init=start,
                random_state=random,
                return_n_iter=True,
            )
        return rotation, n_iter

    def ranked(rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        negentropies = np.array([column_negentropy(white @ axis) for axis in rotation])
        order = np.argsort(-negentropies, kind="stable")
        return rotation[order], negentropies[order]

    rough, _ = ranked(search("parallel", max_iter, None)[0])
    refined, n_iter = search("deflation", max_iter, rough)
    rotation, negentropies = ranked(refined)
    further = search("deflation", 1, rotation)[0]
    cosines = np.linalg.svd(rotation[:width] @ further[:width].T, compute_uv=False)
    settled = n_iter < max_iter or 1 - cosines.min() <= tol
    return Components(to_white @ rotation.T, negentropies, n_iter, settled)
