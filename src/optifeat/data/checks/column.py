"""A column in the form that the checks share, so that it is encoded only once."""

from functools import cached_property

import numpy as np
import pandas as pd

# What needs sorting is done on about this many rows of a larger table.
SAMPLE_ROWS = 10_000
# The ranks of fractional numbers are interpolated between this many of them.
_MAX_QUANTILES = 500


class Column:
    """A discrete column, of text or whole numbers, also has `codes`, `categories` and `counts`.

    `codes` are positions in `categories`, and -1 where a value is missing. Numbers are in
    ascending order there, and texts in order of appearance.
    """

    def __init__(self, name: str, series: pd.Series) -> None:
        self.name = name
        self.values = values = series.to_numpy()
        self.is_numeric = values.dtype.kind == "f"
        self.is_discrete = not (self.is_numeric and (values > np.floor(values)).any())
        if self.is_discrete:
            self.categories: np.ndarray
            codes, self.categories = (
                _encode_whole(values) if self.is_numeric else pd.factorize(values)
            )
            # The smallest type that leaves room to add 1.
            self.codes = codes.astype(np.min_scalar_type(-len(self.categories) - 2))
            self.counts = np.bincount(self.codes + 1)[1:]

    @property
    def numbers(self) -> np.ndarray:
        """The values or, for text, their codes."""
        return self.values if self.is_numeric else self.codes

    def ranks(self, rows: np.ndarray) -> np.ndarray:
        """Return these rows' ranks from 0 to 1, and 0.5 where missing. For text, return codes."""
        if not self.is_numeric:
            return self.codes[rows].astype(int)
        values, ranks = self._rank_table
        if self.is_discrete:
            return np.append(ranks, 0.5)[self.codes[rows]]
        if not len(values):
            return np.full(len(rows), 0.5)
        return np.where(np.isnan(found := self.values[rows]), 0.5, np.interp(found, values, ranks))

    @cached_property
    def _rank_table(self) -> tuple[np.ndarray, np.ndarray]:
        if self.is_discrete:
            values, counts = self.categories, self.counts
        else:
            sample = self.values[:: sampling_step(len(self.values), _MAX_QUANTILES)]
            values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        return values, (np.cumsum(counts) - (counts - 1) / 2) / counts.sum()


def _encode_whole(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what `pandas.factorize` does when it sorts. In a narrow range, counting is quicker."""
    lowest = values.min()
    if not values.max() < lowest + len(values):  # also where a value is missing
        return pd.factorize(values, sort=True)
    offsets = (values - lowest).astype(np.intp)
    occurs = np.bincount(offsets) > 0
    return (np.cumsum(occurs) - 1)[offsets], np.flatnonzero(occurs) + lowest


def sampling_step(n_rows: int, size: int = SAMPLE_ROWS) -> int:
    """Return k such that one row in k makes a sample of at most `size`."""
    return -(-n_rows // size)


def crosstab(codes: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the code, class and count of each combination that occurs, in ascending order."""
    n_classes = classes.max() + 1
    combined = np.multiply(codes + 1, n_classes, dtype=int)
    combined += classes
    if combined.max() < 4 * len(combined):  # counting is quicker than sorting, if there is room
        counts = np.bincount(combined)
        found = np.flatnonzero(counts)
        counts = counts[found]
    else:
        found, counts = np.unique(combined, return_counts=True)
    return found // n_classes - 1, found % n_classes, counts


def has_one_value(values: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Tell for each code in `by`, from 0 up, whether all its rows agree in `values`."""
    last = np.zeros(by.max(initial=-1) + 1, values.dtype)
    last[by] = values
    return np.bincount(by[last[by] != values], minlength=len(last)) == 0
