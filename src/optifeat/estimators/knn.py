"""The study's nearest-neighbour classifier, which chooses its own k."""

from collections.abc import Iterator
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

LARGEST_K = 31


class KNN(ClassifierMixin, BaseEstimator):
    """k-NN in which a tied vote goes to the tied class with the nearest member.

    Parameters
    ----------
    n_neighbors : int, optional
        By default, the smallest odd k up to 31 with the best leave-one-out score.
    loss_matrix : array of shape (classes, classes), optional
        Entry [k, j] is the loss of deciding class k when the truth is j. With it, both the
        decision and the choice of k minimise the loss instead of the error.
    """

    def __init__(self, n_neighbors: int | None = None, loss_matrix: ArrayLike | None = None):
        self.n_neighbors = n_neighbors
        self.loss_matrix = loss_matrix

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        self._loss = self._checked_loss()
        self._index = NearestNeighbors().fit(rows)
        if self.n_neighbors is None:
            self.n_neighbors_ = self._best_k()
        elif isinstance(self.n_neighbors, Integral) and 1 <= self.n_neighbors <= len(rows):
            self.n_neighbors_ = int(self.n_neighbors)
        else:
            raise ValueError(
                f"n_neighbors must be a whole number from 1 to the {len(rows)} training rows, "
                f"not {self.n_neighbors!r}."
            )
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        decided = self._decide(*self._final_tally(X))
        return self.classes_[decided]

    def predict_proba(self, X: ArrayLike) -> NDArray:
        """Return each class's share of the votes."""
        votes, _ = self._final_tally(X)
        return votes / self.n_neighbors_

    def _checked_loss(self) -> NDArray:
        n_classes = len(self.classes_)
        if self.loss_matrix is None:
            return 1 - np.eye(n_classes)
        loss = np.asarray(self.loss_matrix, dtype=float)
        if loss.shape != (n_classes, n_classes) or not np.isfinite(loss).all():
            raise ValueError(
                f"loss_matrix must hold {n_classes} x {n_classes} finite numbers, one row and "
                f"one column a class; its shape is {loss.shape}."
            )
        return loss

    def _best_k(self) -> int:
        # With no query, the search leaves each row out of its own neighbours.
        neighbours = self._index.kneighbors(
            n_neighbors=min(LARGEST_K, len(self._codes) - 1), return_distance=False
        )
        losses = {
            k: self._loss[self._decide(*tally), self._codes].sum()
            for k, tally in enumerate(self._tallies(neighbours), start=1)
            if k % 2
        }
        return min(losses, key=losses.__getitem__)

    def _final_tally(self, X: ArrayLike) -> tuple[NDArray, NDArray]:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False)
        neighbours = self._index.kneighbors(rows, self.n_neighbors_, return_distance=False)
        *_, last = self._tallies(neighbours)
        return last

    def _tallies(self, neighbours: NDArray) -> Iterator[tuple[NDArray, NDArray]]:
        """For k = 1, 2, ..., yield each class's votes and the rank of its nearest member.

        Both are (rows, classes), and are updated in place.
        """
        n_rows, width = neighbours.shape
        rows = np.arange(n_rows)
        votes = np.zeros((n_rows, len(self.classes_)))
        nearest = np.full(votes.shape, width)
        for rank, voters in enumerate(self._codes[neighbours].T):
            votes[rows, voters] += 1
            nearest[rows, voters] = np.minimum(nearest[rows, voters], rank)
            yield votes, nearest

    def _decide(self, votes: NDArray, nearest: NDArray) -> NDArray:
        risk = votes @ self._loss.T
        rounding = 1e-9 * np.abs(self._loss).max()
        tied = risk <= risk.min(axis=1, keepdims=True) + rounding
        return np.where(tied, nearest, np.inf).argmin(axis=1)
