"""What the transforms share: checking their input, and learning and applying a linear map."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.numerics.checks import check_choice, check_number, check_width, encode_labels
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes

RANK_LIMIT = "X varies in no more independent directions than that"


class Transform(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transform whose outputs are named after its class."""

    def _new_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class SupervisedTransform(Transform):
    """A transform that learns from class labels."""

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows as floats and the labels as 0 to K - 1, and set `classes_`."""
        rows, targets = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        self.classes_, labels = encode_labels(targets)
        return rows, labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LinearMap(Transform):
    """A linear transform, sought among the directions in which the standardised rows vary."""

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return `(X - mean_) @ components_.T`."""
        return (self._new_rows(X) - self.mean_) @ self.components_.T

    def _learn_map(self, rows: np.ndarray, search: Callable[[np.ndarray], np.ndarray]) -> None:
        """`search` takes centred, uncorrelated columns and returns a (rank, outputs) map."""
        self.mean_, scale = location_and_scale(rows)
        standardised = (rows - self.mean_) / scale
        check_varies(standardised)
        axes = principal_axes(standardised)
        directions = axes @ search(standardised @ axes)
        # An eigenvector's sign is arbitrary, so the heaviest weight is made positive.
        heaviest = directions[np.abs(directions).argmax(axis=0), np.arange(directions.shape[1])]
        self.components_ = (directions * np.sign(heaviest)).T / scale

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class Projection(SupervisedTransform, LinearMap, ABC):
    """A linear transform that learns from class labels."""

    n_components: int | str | None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `components_` from rows X and their classes y."""
        rows, labels = self._training_rows(X, y)
        self._learn_map(rows, lambda z: self._directions(z, labels))
        return self

    @abstractmethod
    def _basis(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return a square basis for centred z, the most useful direction first."""

    @abstractmethod
    def _directions(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Return a (rank, outputs) map of z, whose columns are centred and uncorrelated."""

    def _width(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        widest: int,
        reason: str = RANK_LIMIT,
        loss: np.ndarray | None = None,
    ) -> int:
        """Resolve `n_components`, and set `n_components_`."""
        if isinstance(self.n_components, str):
            check_choice("n_components", self.n_components, ["lossless"])
            from optifeat.numerics.lossless import lossless_width  # loads numba

            self.n_components_ = lossless_width(z, labels, self._basis, widest, loss)
        else:
            self.n_components_ = check_width(self.n_components, widest, reason)
        return self.n_components_


def keep_leading(basis: np.ndarray, width: int, scale_down: float | None) -> np.ndarray:
    """Drop the columns after the first `width`, or multiply them by `scale_down`."""
    if scale_down is None:
        return basis[:, :width]
    factor = check_number("scale_down", scale_down, 1, zero=False)
    return np.hstack([basis[:, :width], factor * basis[:, width:]])
