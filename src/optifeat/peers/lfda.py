"""Local Fisher discriminant analysis."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from optifeat.estimators.base import RANK_LIMIT, LinearMap, SupervisedTransform, training_sample
from optifeat.numerics.checks import check_count, check_number, check_width
from optifeat.numerics.columns import check_varies, descending_eigh, principal_axes

_LEAST_SCATTER = 1e-10  # as a share of the mean; for directions in which no class varies


class LFDA(SupervisedTransform, LinearMap):
    """LDA that draws together only those rows of a class that are already near each other.

    Outputs are nested, and each is weighted by the root of its eigenvalue.

    Parameters
    ----------
    n_components : int, optional
        By default, the rank of X.
    n_neighbors : int, default=7
        A row's affinities fall off over the distance to this neighbour in its class, or to the
        farthest in a class that has fewer.
    shrinkage : float from 0 to 1, default=0
        How far the local within-class scatter moves toward a sphere. 0 is the paper's method,
        which needs far more rows than columns.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    mean_ : ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)

    References
    ----------
    M. Sugiyama, Dimensionality reduction of multimodal labeled data by local Fisher discriminant
    analysis, JMLR 8, 2007.
    """

    holds_rows_out = False

    def __init__(
        self, n_components: int | None = None, *, n_neighbors: int = 7, shrinkage: float = 0.0
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `components_` from rows X and their classes y."""
        n_neighbors = check_count("n_neighbors", self.n_neighbors)
        shrinkage = check_number("shrinkage", self.shrinkage, 1)
        rows, labels, *_ = training_sample(self, X, y)[1]
        self.mean_ = rows.mean(axis=0)
        check_varies(centred := rows - self.mean_)
        # A rotation, which keeps every distance and drops the directions in which nothing varies.
        axes = principal_axes(centred)
        width = check_width(self.n_components, axes.shape[1], RANK_LIMIT)
        between, within = _local_scatters(centred @ axes, labels, n_neighbors)

        spreads, directions = descending_eigh(within)
        shrunk = (1 - shrinkage) * spreads + shrinkage * spreads.mean()
        least = _LEAST_SCATTER * np.trace(between + within) / len(within)
        whitener = directions / np.sqrt(np.maximum(shrunk, least))
        ratios, rotation = descending_eigh(whitener.T @ between @ whitener)
        # Scaled for the within-class covariance, so that outputs do not shrink as rows are added.
        weights = np.sqrt(len(rows) * ratios[:width])
        self.components_ = (axes @ whitener @ (rotation[:, :width] * weights)).T
        return self


def _local_scatters(
    centred: np.ndarray, labels: np.ndarray, n_neighbors: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the local scatter between classes and within them, from pairs in one class only."""
    total, within = centred.T @ centred, np.zeros((centred.shape[1],) * 2)
    for label in range(labels.max() + 1):
        own = centred[labels == label]
        own = own - own.mean(axis=0)
        affinity = _affinity(own, n_neighbors)
        near = own.T @ (affinity.sum(axis=1)[:, None] * own - affinity @ own)
        within += near / len(own)
        # In the local total scatter, a pair in one class counts by its affinity and not by 1.
        total += (near - len(own) * own.T @ own) / len(centred)
    return total - within, within


def _affinity(rows: np.ndarray, n_neighbors: int) -> np.ndarray:
    squares = cdist(rows, rows, "sqeuclidean")
    position = min(n_neighbors, len(rows) - 1)  # The row itself is at position 0.
    reach = np.sqrt(np.partition(squares, position, axis=1)[:, position])
    scales = np.outer(reach, reach)
    # A row whose neighbours are all copies of it reaches no other.
    return np.exp(-np.divide(squares, scales, out=np.full_like(squares, np.inf), where=scales > 0))
