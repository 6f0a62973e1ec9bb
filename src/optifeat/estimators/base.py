"""What the estimators share: reading their input, and learning and applying a linear map."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    is_regressor,
)
from sklearn.utils import Tags, check_random_state, gen_batches, get_tags
from sklearn.utils.validation import check_is_fitted

from optifeat.as_new import TrainingRows, fingerprints
from optifeat.errors import InputError
from optifeat.numerics.checks import (
    check_choice,
    check_flag,
    check_number,
    check_width,
    encode_labels,
    new_table,
    training_table,
)
from optifeat.numerics.columns import SparseSpan, check_varies, location_and_scale, principal_axes
from optifeat.numerics.groups import Design, encode_groups, usable_groups
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import (
    MAX_ROWS,
    ClassWeight,
    Sample,
    Seed,
    checked_weights,
    row_weights,
)
from optifeat.numerics.targets import as_numbers, check_target_varies, is_numeric, slices, tame_rows
from optifeat.numerics.threads import borrowed_threads

FLOATS = [np.float64, np.float32]
_VALUES_PER_BATCH = 2**20
_SPARSE_ROWS_PER_BATCH = 512
RANK_LIMIT = "X varies in no more independent directions than that"


def training_sample(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    max_rows: Callable[[int], int | None] | int | None = None,
    random_state: Seed = None,
) -> tuple[np.ndarray, Sample]:
    """Return the positions of the rows to learn from, and those rows. Set `classes_`, if any.

    The target is classes, unless the estimator is a regressor or its `task` says otherwise.
    `max_rows` may follow from the number of columns. A row of weight 0 is left out.
    """
    sparse = get_tags(estimator).input_tags.sparse and "csr"
    rows, targets = training_table(estimator, X, y, accept_sparse=sparse, dtype=FLOATS)
    codes = encode_groups(groups, len(targets))
    task = getattr(estimator, "task", "classification")
    if is_regressor(estimator) or is_numeric(targets, task):
        whole, weights = _numbers(estimator, rows, as_numbers(targets), sample_weight)
    else:
        whole, weights = _classes(estimator, targets, sample_weight)
    if hasattr(estimator, "task"):
        estimator.task_ = "classification" if whole.values is None else "regression"
    given = {"groups": codes, "sample_weight": sample_weight}
    estimator._training_rows = TrainingRows(
        fingerprints(rows), {name: np.array(one) for name, one in given.items() if one is not None}
    )
    whole = whole._replace(design=Design.of(None if codes is None else codes[whole.rows], weights))
    most = max_rows(rows.shape[1]) if callable(max_rows) else max_rows
    used, labels, design, values = whole.thinned(most, check_random_state(random_state))[1]
    classes = getattr(estimator, "classes_", None)
    codes = usable_groups(design.groups, labels, classes, type(estimator).__name__)
    rows = (rows if len(used) == rows.shape[0] else rows[used]).astype(float, copy=False)
    return used, Sample(rows, labels, design._replace(groups=codes), values)


def _classes(
    estimator: Any, targets: np.ndarray, sample_weight: ArrayLike | None
) -> tuple[Sample, np.ndarray | None]:
    """Return the rows that count, and their weights. Positions stand in for the rows."""
    estimator.classes_, labels = encode_labels(targets)
    class_weight = getattr(estimator, "class_weight", None)
    weights = row_weights(sample_weight, class_weight, labels, estimator.classes_)
    estimator._mean_weight = 1.0 if weights is None else weights[weights > 0].mean()
    if weights is None:
        return Sample(np.arange(len(labels)), labels), None
    used = np.flatnonzero(weights)
    estimator.classes_, labels = encode_labels(targets[used])
    return Sample(used, labels), weights[used]


def _numbers(
    estimator: Any, rows: Any, values: np.ndarray, sample_weight: ArrayLike | None
) -> tuple[Sample, np.ndarray | None]:
    """The same for a numeric target, without its wild values."""
    vars(estimator).pop("classes_", None)
    for name in ("class_weight", "loss_matrix"):
        if getattr(estimator, name, None) is not None:
            raise InputError(f"{name} needs classes, and y is a numeric target.")
    weights = np.ones(len(values))
    if sample_weight is not None:
        weights = checked_weights("sample_weight", sample_weight, len(values), "rows")
    if not len(used := np.flatnonzero(weights)):
        raise InputError("sample_weight leaves no row with a weight above zero.")
    check_target_varies(values[used])
    if check_flag("drop_wild", getattr(estimator, "drop_wild", True)):
        counted = rows if len(used) == len(values) else rows[used]
        used = used[tame_rows(counted, values[used], type(estimator).__name__)]
    (location,), (scale,) = location_and_scale(values[used, None], weights[used])
    estimator._target_location, estimator._target_scale = location, scale
    standardised = (values[used] - location) / scale
    return Sample(used, slices(standardised), values=standardised), weights[used]


class Transform(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A transform whose outputs are named after its class.

    `holds_rows_out` says whether `fit` scores rows against others, as leaving one out does. Alike
    rows mislead such a fit, so it must take `groups`, or refuse them.
    """

    holds_rows_out = True
    standardize = True  # Some make it a parameter.

    def _new_rows(self, X: ArrayLike) -> np.ndarray:
        sparse = get_tags(self).input_tags.sparse and "csr"
        return new_table(self, X, accept_sparse=sparse, dtype=FLOATS)

    def _map_rows(self, X: ArrayLike, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a function of float64 rows to X in batches. Float32 rows give float32 outputs."""
        return self._map_batches(self._new_rows(X), function)

    def _map_batches(
        self, rows: np.ndarray, function: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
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
    """A transform that learns from a target."""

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
    """A linear transform that learns from a target."""

    __metadata_request__fit = {"groups": True}

    n_components: int | str | None

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn `components_` from rows X and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        """
        return self._fit_sample(training_sample(self, X, y, groups)[1])

    def _fit_sample(self, sample: Sample) -> Self:
        weights = sample.design.weights
        self._learn_map(sample.rows, lambda z: self._directions(sample.seen_as(z[:])), weights)
        return self

    @abstractmethod
    def _basis(self, sample: Sample) -> np.ndarray:
        """Return a square basis for centred rows, the most useful direction first."""

    @abstractmethod
    def _directions(self, sample: Sample) -> np.ndarray:
        """Return a (rank, outputs) map of centred rows, which lie along their principal axes."""

    def _width(
        self, sample: Sample, widest: int, reason: str = RANK_LIMIT, loss: np.ndarray | None = None
    ) -> int:
        """Resolve `n_components`, and set `n_components_`."""
        if isinstance(self.n_components, str):
            check_choice("n_components", self.n_components, ["lossless"])
            from optifeat.numerics.lossless import lossless_width  # loads numba

            # LDA and HDA learn from every row, but the windows that judge a width need a cap.
            max_rows = getattr(self, "max_rows", MAX_ROWS)
            judged = sample.thinned(max_rows, np.random.RandomState(0))[1]
            self.n_components_ = lossless_width(judged, self._basis, widest, loss)
        else:
            self.n_components_ = check_width(self.n_components, widest, reason)
        return self.n_components_


def keep_leading(basis: np.ndarray, width: int, scale_down: float | None) -> np.ndarray:
    """Drop the columns after the first `width`, or multiply them by `scale_down`."""
    if scale_down is None:
        return basis[:, :width]
    factor = check_number("scale_down", scale_down, 1, zero=False)
    return np.hstack([basis[:, :width], factor * basis[:, width:]])


class WeightedTransform(SupervisedTransform):
    """A transform that takes weights, and sparse tables."""

    class_weight: ClassWeight

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class PairwiseProjection(WeightedTransform, Projection):
    """A projection that learns from pairs of rows, and so samples a long table."""

    max_rows: int | None
    verbose: bool
    random_state: Seed

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn `components_` from rows X, dense or sparse, and their targets y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        A row of weight 3 counts as three copies in one group.
        """
        with borrowed_threads, showing_progress(type(self).__name__, self.verbose):
            limits = self.max_rows, self.random_state
            return self._fit_sample(training_sample(self, X, y, groups, sample_weight, *limits)[1])
