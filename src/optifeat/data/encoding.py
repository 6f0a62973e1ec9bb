"""From a table's columns to plain numbers, by values learned from training rows only.

The result equals that of scikit-learn's imputer, scalers and one-hot encoder. Their checks of
the input would take most of the time of a study's small fits.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import special

from optifeat.data.limits import MAX_CATEGORIES
from optifeat.data.table import Table

Scaling = Literal["standard", "minmax", "robust", "none"]
SCALINGS = get_args(Scaling)

_ROUNDING = 10 * np.finfo(float).eps
_LEAST_ROWS_TO_KEEP = 3
# The parts of a date, each with the days after which it repeats.
_PERIODS = {"month": 365.25, "weekday": 7, "hour": 1}
_HOURS_A_BIN = 3
_FALSE_PARTS = 0.01  # how often a fit takes any part that tells nothing
_MOST_TARGET_VALUES, _TARGET_BINS = 20, 4


class Part(NamedTuple):
    """Categories that follow from a numeric column: a date's month, or whether it was missing."""

    column: int
    name: str

    def codes(self, numeric: NDArray) -> NDArray:
        """Return each row's category, or -1 for none."""
        gaps = np.isnan(days := numeric[:, self.column])
        if self.name == "missing":
            return gaps.astype(int)
        # Whole minutes, since a float may hold a full hour as a little less.
        days, minutes = np.divmod(np.rint(np.where(gaps, 0, days) * 1440).astype(int), 1440)
        if self.name == "month":
            codes = days.astype("M8[D]").astype("M8[M]").astype(int) % 12 + 1
        elif self.name == "weekday":
            codes = (days + 3) % 7 + 1  # Monday is 1, and 1970 began on a Thursday
        else:
            codes = minutes // (60 * _HOURS_A_BIN) * _HOURS_A_BIN
        return np.where(gaps, -1, codes)


class Rows(NamedTuple):
    numeric: NDArray  # NaN where missing
    nominal: NDArray  # each value's position among its column's categories, or -1
    parts: Sequence[Part] = ()  # those on offer

    def take(self, positions: NDArray | slice) -> "Rows":
        return Rows(self.numeric[positions], self.nominal[positions], self.parts)


def rows_of(table: Table) -> Rows:
    return as_rows(table.features, categories_of(table.features), table.parts)


def categories_of(features: pd.DataFrame) -> dict[str, pd.Index]:
    """List each nominal column's values in order. A missing value is a category, the last."""
    return {
        str(name): pd.Index(column.unique(), dtype=object).sort_values()
        for name, column in features.items()
        if not pd.api.types.is_numeric_dtype(column)
    }


def as_rows(
    features: pd.DataFrame,
    categories: dict[str, pd.Index],
    parts: Mapping[str, Collection[str]] | None = None,
) -> Rows:
    nominal = np.empty((len(features), len(categories)), np.intp)
    for position, (name, values) in enumerate(categories.items()):
        nominal[:, position] = values.get_indexer(pd.Index(features[name], dtype=object))
    numeric = features.drop(columns=list(categories))
    offered = [
        Part(i, one) for i, name in enumerate(numeric) for one in (parts or {}).get(name, ())
    ]
    return Rows(np.ascontiguousarray(numeric.to_numpy(float, na_value=np.nan)), nominal, offered)


class Encoding:
    """Fills gaps with medians and scales the numeric columns, then one-hot encodes the nominal.

    A category that the training rows lack encodes as all zeros. But in a column with very many,
    the frequent ones are kept, and all others share one last column. Last come the parts that the
    training rows' targets `y` depend on.
    """

    def __init__(self, train: Rows, scaling: Scaling, y: ArrayLike | None = None):
        self._fill = np.array([_median(column) for column in train.numeric.T])
        self._centre, self._scale = _centre_and_scale(self._filled(train), scaling)
        counted = [np.unique(column, return_counts=True) for column in train.nominal.T]
        self.is_pooled = [len(values) > MAX_CATEGORIES for values, _ in counted]
        self._seen = [values[_are_kept(counts)] for values, counts in counted]
        self._parts = _telling_parts(train, np.asarray(y)) if train.parts and y is not None else {}

    @property
    def sources(self) -> NDArray:
        """For each output, the position of its column among the numeric and then the nominal."""
        hot = [len(seen) + pool for seen, pool in zip(self._seen, self.is_pooled, strict=True)]
        columns = [*range(len(self._fill) + len(hot)), *(part.column for part in self._parts)]
        widths = [*[1] * len(self._fill), *hot, *map(len, self._parts.values())]
        return np.repeat(np.array(columns, int), widths)

    @property
    def width(self) -> int:
        return len(self.sources)

    def endings(self, categories: Sequence[pd.Index]) -> list[str]:
        """For each output, what follows its column's name in its own."""
        endings = [""] * len(self._fill)
        for values, seen, is_pooled in zip(categories, self._seen, self.is_pooled, strict=True):
            endings += [f"={value}" for value in [*values[seen], *["(other)"] * is_pooled]]
        return endings + [f":{p.name}={code}" for p, seen in self._parts.items() for code in seen]

    def apply(self, rows: Rows) -> NDArray:
        hot = []
        for column, seen, is_pooled in zip(rows.nominal.T, self._seen, self.is_pooled, strict=True):
            hot.append(column[:, None] == seen)
            if is_pooled:
                hot.append(~hot[-1].any(axis=1, keepdims=True))
        hot += [part.codes(rows.numeric)[:, None] == seen for part, seen in self._parts.items()]
        return np.hstack([(self._filled(rows) - self._centre) / self._scale, *hot])

    def _filled(self, rows: Rows) -> NDArray:
        return np.where(np.isnan(rows.numeric), self._fill, rows.numeric)


def _telling_parts(train: Rows, y: NDArray) -> dict[Part, NDArray]:
    """Return the parts that the target depends on by a chi-squared test, with their categories."""
    if y.ndim > 1:
        y = y[:, 0] if y.shape[1] == 1 else np.unique(y, axis=0, return_inverse=True)[1].ravel()
    if y.dtype.kind == "f" and len(np.unique(y)) > _MOST_TARGET_VALUES:
        y = np.searchsorted(np.quantile(y, np.arange(1, _TARGET_BINS) / _TARGET_BINS), y)
    targets, telling = pd.factorize(y, use_na_sentinel=False)[0], {}
    for part in train.parts:
        codes = part.codes(train.numeric)
        if not (known := codes >= 0).any():
            continue
        # Until it has come round twice, a part says nothing that the date does not.
        if (
            part.name in _PERIODS
            and np.ptp(train.numeric[known, part.column]) < 1.9 * _PERIODS[part.name]
        ):
            continue
        seen, categories = np.unique(codes[known], return_inverse=True)
        if _chance_of_table(categories, targets[known]) * len(train.parts) < _FALSE_PARTS:
            telling[part] = seen[1:] if part.name == "missing" else seen
    return telling


def _chance_of_table(first: NDArray, second: NDArray) -> float:
    second = pd.factorize(second)[0]
    counts = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(counts, (first, second), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(first)
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return (
        float(special.chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))
        if freedom
        else 1
    )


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
