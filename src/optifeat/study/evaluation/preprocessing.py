"""From a table's columns to plain numbers, by values learned from training rows only.

The result equals that of scikit-learn's imputer, scalers and one-hot encoder. Their checks of
the input would take most of the time of a study's small fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.limits import MAX_CATEGORIES
from optifeat.study.task import Scaling

_ROUNDING = 10 * np.finfo(float).eps
_LEAST_ROWS_TO_KEEP = 3


class Rows(NamedTuple):
    numeric: NDArray  # NaN where missing
    nominal: NDArray  # each value's position among its column's categories, or -1

    def take(self, positions: NDArray | slice) -> "Rows":
        return Rows(self.numeric[positions], self.nominal[positions])


def categories_of(features: pd.DataFrame) -> dict[str, pd.Index]:
    """List each nominal column's values in order. A missing value is a category, the last."""
    return {
        str(name): pd.Index(column.unique(), dtype=object).sort_values()
        for name, column in features.items()
        if not pd.api.types.is_numeric_dtype(column)
    }


def as_rows(features: pd.DataFrame, categories: dict[str, pd.Index]) -> Rows:
    nominal = np.empty((len(features), len(categories)), np.intp)
    for position, (name, values) in enumerate(categories.items()):
        nominal[:, position] = values.get_indexer(pd.Index(features[name], dtype=object))
    numeric = features.drop(columns=list(categories)).to_numpy(float, na_value=np.nan)
    return Rows(np.ascontiguousarray(numeric), nominal)


class Encoding:
    """Fills gaps with medians and scales the numeric columns, then one-hot encodes the nominal.

    A category that the training rows lack encodes as all zeros. But in a column with very many,
    the frequent ones are kept, and all others share one last column.
    """

    is_pooled: Sequence[bool] = ()  # by nominal column; also for pickles that lack the attribute

    def __init__(self, train: Rows, scaling: Scaling):
        self._fill = np.array([_median(column) for column in train.numeric.T])
        self._centre, self._scale = _centre_and_scale(self._filled(train), scaling)
        counted = [np.unique(column, return_counts=True) for column in train.nominal.T]
        self.is_pooled = [len(values) > MAX_CATEGORIES for values, _ in counted]
        self._seen = [values[_are_kept(counts)] for values, counts in counted]
        self.width = len(self._fill) + sum(map(len, self._seen)) + sum(self.is_pooled)

    @property
    def kept(self) -> list[tuple[NDArray, bool]]:
        """For each nominal column, the categories with a column each, and if a pool follows."""
        return list(zip(self._seen, self.is_pooled or [False] * len(self._seen), strict=True))

    def apply(self, rows: Rows) -> NDArray:
        hot = []
        for column, (kept, is_pooled) in zip(rows.nominal.T, self.kept, strict=True):
            hot.append(column[:, None] == kept)
            if is_pooled:
                hot.append(~hot[-1].any(axis=1, keepdims=True))
        return np.hstack([(self._filled(rows) - self._centre) / self._scale, *hot])

    def _filled(self, rows: Rows) -> NDArray:
        return np.where(np.isnan(rows.numeric), self._fill, rows.numeric)


def _are_kept(counts: NDArray) -> NDArray:
    """Equally frequent categories stay or go together, so that their names decide nothing."""
    if len(counts) <= MAX_CATEGORIES:
        return np.ones(len(counts), bool)
    return (counts > np.sort(counts)[-MAX_CATEGORIES]) & (counts >= _LEAST_ROWS_TO_KEEP)


def _median(column: NDArray) -> float:
    known = np.sort(column[~np.isnan(column)])
    return (known[(len(known) - 1) // 2] + known[len(known) // 2]) / 2 if len(known) else 0.0


def _centre_and_scale(columns: NDArray, scaling: Scaling) -> tuple[NDArray, NDArray]:
    if scaling == "standard":
        # Measured from the first row, so that a constant column has no spread at all.
        shifted = columns - columns[0]
        centre, spread = columns[0] + shifted.mean(axis=0), shifted.std(axis=0)
    elif scaling == "minmax":
        centre, spread = columns.min(axis=0), np.ptp(columns, axis=0)
    elif scaling == "robust":
        lower, centre, upper = np.percentile(columns, [25, 50, 75], axis=0)
        spread = upper - lower
    else:
        return np.zeros(columns.shape[1]), np.ones(columns.shape[1])
    return centre, np.where(spread > _ROUNDING * np.abs(centre), spread, 1)
