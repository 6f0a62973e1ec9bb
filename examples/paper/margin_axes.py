"""The example's new method: a linear transform in the manner of nonparametric discriminants."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data


class MarginAxes(TransformerMixin, BaseEstimator):
    """The axes along which a row is far from its neighbours in other classes, and near its own.

    `ridge` is added to the scatter within classes, as a share of its mean eigenvalue.
    """

    def __init__(self, n_components: int | None = None, n_neighbors: int = 5, ridge: float = 0.1):
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        n_features = X.shape[1]
        within, between = np.zeros((2, n_features, n_features))
        for label in np.unique(y):
            own, others = X[y == label], X[y != label]
            within += _scatter(own, own, self.n_neighbors + 1)  # the nearest is the row itself
            between += _scatter(own, others, self.n_neighbors)
        within += self.ridge * np.trace(within) / n_features * np.eye(n_features)
        ratios, axes = eigh(between, within)
        # Stretched by their worth, so that the weak axes do little harm at full width.
        self.components_ = (axes * np.sqrt(ratios.clip(0))).T[::-1][: self.n_components]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.components_.T


def _scatter(rows: np.ndarray, candidates: np.ndarray, n_neighbors: int) -> np.ndarray:
    """Sum the outer products of the steps from each row to its nearest candidates."""
    search = NearestNeighbors(n_neighbors=min(n_neighbors, len(candidates))).fit(candidates)
    nearest = search.kneighbors(rows, return_distance=False)
    steps = (candidates[nearest] - rows[:, None]).reshape(-1, rows.shape[1])
    return steps.T @ steps
