"""What the transforms share: checking their input, and learning and applying a linear map."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.numerics.checks import (
    check_choice,
    check_flag,
    check_number,
    check_width,
    encode_labels,
)
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes
from optifeat.numerics.groups import encode_groups, take_groups, usable_groups
from optifeat.numerics.sampling import MAX_ROWS, Seed, stratified_rows
from optifeat.numerics.sparse_span import SparseSpan

_VALUES_PER_BATCH = 2**20
_SPARSE_ROWS_PER_BATCH = 512
RANK_LIMIT = "X varies in no more independent directions than that"


class Transform(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transform whose outputs are named after its class."""

    standardize = True  # Some make it a parameter.
    _sparse_format: str | bool = False

    def _new_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(
            self, X, accept_sparse=self._sparse_format, dtype=[np.float64, np.float32], reset=False
        )

    def _map_rows(self, X: ArrayLike, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function of float64 rows to X in batches. Float32 rows give float32 outputs."""
        rows = self._new_rows(X)
        n_rows, n_columns = rows.shape
        outputs = np.empty((n_rows, self._n_features_out), rows.dtype)
        size = _SPARSE_ROWS_PER_BATCH if issparse(rows) else max(_VALUES_PER_BATCH // n_columns, 1)
        for batch in gen_batches(n_rows, size):
            outputs[batch] = function(rows[batch].astype(float, copy=False))
        return outputs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class SupervisedTransform(Transform):
    """A transform that learns from class labels."""

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, max_rows: int | None = None, random_state: Seed = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return at most `max_rows` rows as floats, with labels 0 to K - 1, and set `classes_`."""
        return self._grouped_rows(X, y, None, max_rows, random_state)[:2]

    def _grouped_rows(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        max_rows: int | None = None,
        random_state: Seed = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the training rows and labels, and their groups' codes if those can be held out."""
        rows, targets = validate_data(
            self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2
        )
        self.classes_, labels = encode_labels(targets)
        # Rows are sampled, not groups, since a few rows of many groups tell more.
        used = stratified_rows(labels, max_rows, check_random_state(random_state))
        codes = take_groups(encode_groups(groups, len(rows)), used)
        codes = usable_groups(codes, labels[used], self.classes_, type(self).__name__)
        return rows[used].astype(float, copy=False), labels[used], codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class LinearMap(Transform):
    """A linear transform, sought among the directions in which the standardised rows vary."""

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return `(X - mean_) @ components_.T`."""
        if not issparse(X):
            return self._map_rows(X, lambda rows: (rows - self.mean_) @ self.components_.T)
        check_is_fitted(self)
        matrix, offset = np.ascontiguousarray(self.components_.T), self.components_ @ self.mean_
        return self._map_rows(X, lambda rows: rows @ matrix - offset)

    def _learn_map(
        self,
        rows: np.ndarray,
        search: Callable[[Any], np.ndarray],
        weights: np.ndarray | None = None,
    ) -> None:
        """`search` takes centred, uncorrelated columns and returns a (rank, outputs) map.

        Of sparse rows it gets a SparseSpan, to slice as it needs.
        """
        standardize = check_flag("standardize", self.standardize)
        if issparse(rows):
            span = SparseSpan(rows, weights, standardize)
            self.mean_, scale = span.mean, span.scale
            directions = span.in_columns(search(span))
        else:
            self.mean_, scale = location_and_scale(rows, weights)
            scale = scale if standardize else np.ones_like(scale)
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

    __metadata_request__fit = {"groups": True}

    n_components: int | str | None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn `components_` from rows X and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        """
        return self._fit_rows(*self._grouped_rows(X, y, groups))

    def _fit_rows(self, rows: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> Self:
        self._learn_map(rows, lambda z: self._directions(z[:], labels, groups))
        return self

    @abstractmethod
    def _basis(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a square basis for centred z, the most useful direction first."""

    @abstractmethod
    def _directions(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        """Return a (rank, outputs) map of z, whose columns are centred and uncorrelated."""

    def _width(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        widest: int,
        reason: str = RANK_LIMIT,
        loss: np.ndarray | None = None,
    ) -> int:
        """Resolve `n_components`, and set `n_components_`."""
        if isinstance(self.n_components, str):
            check_choice("n_components", self.n_components, ["lossless"])
            from optifeat.numerics.lossless import lossless_width  # loads numba

            # LDA and HDA learn from every row, but the windows that judge a width need a cap.
            max_rows = getattr(self, "max_rows", MAX_ROWS)
            used = stratified_rows(labels, max_rows, np.random.RandomState(0))
            self.n_components_ = lossless_width(
                z[used], labels[used], self._basis, widest, loss, take_groups(groups, used)
            )
        else:
            self.n_components_ = check_width(self.n_components, widest, reason)
        return self.n_components_


def keep_leading(basis: np.ndarray, width: int, scale_down: float | None) -> np.ndarray:
    """Drop the columns after the first `width`, or multiply them by `scale_down`."""
    if scale_down is None:
        return basis[:, :width]
    factor = check_number("scale_down", scale_down, 1, zero=False)
    return np.hstack([basis[:, :width], factor * basis[:, width:]])
