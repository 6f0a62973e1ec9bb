"""The study's nearest-neighbour regressor, which chooses its own k."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from optifeat.errors import InputError
from optifeat.numerics.checks import check_count, check_flag, new_table, training_table
from optifeat.numerics.groups import encode_groups, usable_groups
from optifeat.numerics.neighbours import nearest, nearest_in_other_groups
from optifeat.numerics.targets import as_numbers, check_target_varies, tame_rows

# The mean of k noisy neighbours has 1 + 1/k times the least squared error, so k must be able to
# grow far beyond a classifier's.
_LARGEST_K = 256
_MOST_SCORED = 3000
_ROWS_PER_BATCH = 4096

Folds = Sequence[tuple[np.ndarray, np.ndarray]]


class KNNRegressor(RegressorMixin, BaseEstimator):
    """The mean target of the k nearest training rows.

    Equally near rows are taken in a fixed random order.

    Parameters
    ----------
    n_neighbors : int, optional
        By default, the k up to 256 with the least leave-one-out squared error, on at most 3,000
        rows. If `fit` is given `groups`, each row is scored without its whole group.
    cv : list of (train, test) index arrays, optional
        Folds on which to choose k, in place of leaving one row or group out.
    drop_wild : bool, default=True
        Leave out a few targets that lie far beyond all others, if X does not account for them.

    Attributes
    ----------
    n_neighbors_ : int
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": True}

    def __init__(
        self, n_neighbors: int | None = None, cv: Folds | None = None, *, drop_wild: bool = True
    ) -> None:
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.drop_wild = drop_wild

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep rows X and their numbers y. Rows that share one of `groups` are held out as one."""
        rows, targets = training_table(self, X, y, dtype=np.float64)
        check_target_varies(values := as_numbers(targets))
        codes = encode_groups(groups, len(rows))
        # Among equally near rows the first are taken, and a file is often sorted by its target.
        kept = np.random.default_rng(0).permutation(len(rows))
        if check_flag("drop_wild", self.drop_wild):
            kept = kept[tame_rows(rows, values, type(self).__name__)[kept]]
        self._rows, self._values = rows[kept], values[kept]
        if self.n_neighbors is not None:
            self.n_neighbors_ = check_count("n_neighbors", self.n_neighbors)
            if self.n_neighbors_ > len(kept):
                raise InputError(f"n_neighbors={self.n_neighbors} exceeds the {len(kept)} rows.")
            return self
        if self.cv is None:
            scored, neighbours = self._held_out(None if codes is None else codes[kept])
        else:
            scored, neighbours = self._in_folds(self.cv, kept)
        unit = (self._values - self._values[0]) / np.ptp(self._values)
        means = np.cumsum(unit[neighbours], axis=1) / np.arange(1, neighbours.shape[1] + 1)
        self.n_neighbors_ = 1 + int(np.square(means - unit[scored, None]).sum(axis=0).argmin())
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's number."""
        rows = new_table(self, X, dtype=np.float64)
        batches = np.array_split(rows, 1 + len(rows) // max(_ROWS_PER_BATCH, len(self._rows) // 8))
        found = (nearest(self._rows, batch, self.n_neighbors_) for batch in batches)
        return np.concatenate([self._values[neighbours].mean(axis=1) for neighbours in found])

    def _held_out(self, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return some rows, and their neighbours outside their groups."""
        each = np.arange(len(self._rows))
        units = usable_groups(groups, each, None, type(self).__name__)
        units = each if units is None else units
        count = min(_LARGEST_K, len(units) - np.bincount(units).max())
        scored = each[:_MOST_SCORED]
        return scored, nearest_in_other_groups(self._rows, units, scored, count)

    def _in_folds(self, folds: Folds, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not isinstance(folds, list | tuple) or not folds:
            raise InputError(f"cv must be a list of (train, test) index arrays, not {folds!r}.")
        places = [[np.flatnonzero(np.isin(kept, side)) for side in fold] for fold in folds]
        count = min(_LARGEST_K, *(len(train) for train, _ in places))
        if not count:
            raise InputError("Every fold of cv must have training rows.")
        rows, most = self._rows, -(-_MOST_SCORED // len(folds))
        found = [train[nearest(rows[train], rows[test[:most]], count)] for train, test in places]
        return np.concatenate([test[:most] for _, test in places]), np.vstack(found)
