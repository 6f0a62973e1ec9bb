"""What the transforms that take weights and sparse tables share."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from optifeat.estimators.base import Projection, SupervisedTransform
from optifeat.numerics.checks import check_count, encode_labels
from optifeat.numerics.groups import encode_groups, take_groups, usable_groups
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import Seed, stratified_rows
from optifeat.numerics.threads import borrowed_threads
from optifeat.numerics.weights import ClassWeight, copied_rows, row_weights


class Sample(NamedTuple):
    """The rows that a fit learns from."""

    rows: np.ndarray  # or a sparse array
    labels: np.ndarray
    groups: np.ndarray | None
    positions: np.ndarray  # in X
    weights: np.ndarray | None = None


class WeightedTransform(SupervisedTransform):
    _sparse_format = "csr"
    class_weight: ClassWeight = None  # also for pickles that lack it

    def _sample(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None,
        max_rows: Callable[[int], int | None] = lambda n_features: None,
        random_state: Seed = None,
        *,
        as_copies: bool = True,
    ) -> Sample:
        """Return at most `max_rows(n_features)` rows, and set `classes_`. Weight 0 drops a row.

        With `as_copies` a heavy row is repeated, and its copies are held out together.
        """
        rows, targets = validate_data(
            self, X, y, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_min_samples=2
        )
        self.classes_, labels = encode_labels(targets)
        codes, used = encode_groups(groups, len(labels)), np.arange(len(labels))
        weights = row_weights(sample_weight, self.class_weight, labels, self.classes_)
        most, random = max_rows(rows.shape[1]), check_random_state(random_state)
        if weights is None:
            used = used[stratified_rows(labels, most, random)]
            labels = labels[used]
        else:
            used, weights = np.flatnonzero(weights), weights[weights > 0]
            self.classes_, labels = encode_labels(targets[used])
        codes = usable_groups(take_groups(codes, used), labels, self.classes_, type(self).__name__)
        if weights is not None and as_copies:
            most = None if most is None else check_count("max_rows", most)
            copies = copied_rows(weights, labels, most, check_random_state(random_state or 0))
            if codes is None and (np.diff(copies) == 0).any():
                codes = np.arange(len(labels))
            used, labels, codes = used[copies], labels[copies], take_groups(codes, copies)
            weights = None
        if issparse(rows):
            rows = csr_array(rows)
        if not np.array_equal(used, np.arange(rows.shape[0])):
            rows = rows[used]
        return Sample(rows.astype(float, copy=False), labels, codes, used, weights)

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
        """Learn `components_` from rows X, dense or sparse, and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        A row of weight 3 counts as three copies in one group.
        """
        with borrowed_threads, showing_progress(type(self).__name__, self.verbose):
            sample = self._sample(
                X, y, groups, sample_weight, lambda _: self.max_rows, self.random_state
            )
            return self._fit_rows(sample.rows, sample.labels, sample.groups)
