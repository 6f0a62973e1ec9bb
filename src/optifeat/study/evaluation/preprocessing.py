"""From a table's columns to plain numbers, by values learned from training rows only.

The result equals that of scikit-learn's imputer, scalers and one-hot encoder. Their checks of
the input would take most of the time of a study's small fits.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.study.task import Scaling

_ROUNDING = 10 * np.finfo(float).eps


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

    A category that the training rows lack encodes as all zeros.
    """

    def __init__(self, train: Rows, scaling: Scaling):
        self._fill = np.array([_median(column) for column in train.numeric.T])
        self._centre, self._scale = _centre_and_scale(self._filled(train), scaling)
        self._seen = [np.unique(column) for column in train.nominal.T]
        self.width = len(self._fill) + sum(map(len, self._seen))

    def apply(self, rows: Rows) -> NDArray:
        hot = [
            column[:, None] == seen for column, seen in zip(rows.nominal.T, self._seen, strict=True)
        ]
        return np.hstack([(self._filled(rows) - self._centre) / self._scale, *hot])

    def _filled(self, rows: Rows) -> NDArray:
        return np.where(np.isnan(rows.numeric), self._fill, rows.numeric)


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
