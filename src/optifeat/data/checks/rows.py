"""A table in the form that the checks share, and how they tell that rows are alike.

The checks judge by samples, so a long table costs little more than a short one unless they find
something. They know the target as `CheckedRows.classes`, which for a number are its quartiles.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from optifeat.data.spelling import words_of

SAMPLE_ROWS = 4_000
# A column with fewer values than this is a category or a grade, and no measurement.
FEWEST_MEASURED = 10
FEWEST_PAIRS = 20
_MOST_COMPARED = 256  # columns
# Few knots, so that spreading a column's values evenly does not also smooth away their clusters.
_KNOTS = np.linspace(0, 1, 9)
_TIME_WORDS = {"date", "datetime", "day", "epoch", "frame", "time", "timestamp"}

Pairs = NDArray  # row positions, shaped (pairs, 2)


class Column:
    """`values` are numbers with NaN for a gap. Texts are numbered in a random order."""

    def __init__(self, name: str, series: pd.Series, sample: NDArray, is_date: bool) -> None:
        self.name, self.title, self.is_date = name, repr(name), is_date
        self.is_text = series.dtype.kind != "f"
        self.values, self.texts = series.to_numpy(), np.array([], object)
        if self.is_text:
            codes, texts = pd.factorize(self.values)
            numbers = np.random.default_rng(0).permutation(len(texts))
            self.values, self.texts = np.append(numbers, np.nan)[codes], texts[np.argsort(numbers)]
        self.sample = self.values[sample]
        # The sample's different values, rising, and how many of its rows have each.
        self.levels, self.counts = np.unique(
            self.sample[~np.isnan(self.sample)], return_counts=True
        )

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @property
    def is_measured(self) -> bool:
        return not self.is_text and len(self.levels) >= FEWEST_MEASURED

    @property
    def is_whole(self) -> bool:
        return not (self.is_text or self.is_date or (self.levels % 1).any())

    @property
    def is_time(self) -> bool:
        return self.is_measured and (self.is_date or not _TIME_WORDS.isdisjoint(self.words[-1:]))

    @cached_property
    def variety(self) -> float:
        """The chance that two rows differ."""
        shares = np.append(self.counts, len(self.sample) - self.counts.sum()) / len(self.sample)
        return float(1 - shares @ shares)

    def coordinates(self, rows: NDArray, random: np.random.Generator) -> NDArray:
        """Give the values a bell shape, with ties broken at random.

        Otherwise rows that share a category, a rounded value or a gap would lie in a cluster.
        """
        scores = special.ndtri(np.clip(_KNOTS, 0.5 / len(self.sample), 1 - 0.5 / len(self.sample)))
        return self.variety * np.interp(
            self._untied(self.values[rows], random), self._knots, scores
        )

    @cached_property
    def _knots(self) -> NDArray:
        return np.quantile(self._untied(self.sample, np.random.default_rng(0)), _KNOTS)

    def _untied(self, values: NDArray, random: np.random.Generator) -> NDArray:
        if len(self.levels) <= 3 * FEWEST_MEASURED:  # A gap comes last.
            return np.searchsorted(self.levels, values) + random.random(len(values))
        step = np.median(np.diff(self.levels))
        known = np.where(np.isnan(values), self.levels[0] - step, values)
        return known + step * random.random(len(values))


@dataclass(frozen=True)
class CheckedRows:
    features: list[Column]
    left_out: list[Column]  # which may still tell how the rows belong together
    labels: NDArray  # texts, or floats if the target is a number
    n_training: int  # the rest come from a test file

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def has_classes(self) -> bool:
        return self.labels.dtype.kind != "f"

    @cached_property
    def classes(self) -> NDArray:
        """Numbered from 0."""
        if self.has_classes:
            return pd.factorize(self.labels)[0]
        quartiles = np.quantile(self.labels, [0.25, 0.5, 0.75])
        return pd.factorize(np.searchsorted(quartiles, self.labels))[0]

    @cached_property
    def compared(self) -> list[Column]:
        """The features in which rows are compared: of a wide table, some that vary much."""
        varying = [column for column in self.features if column.variety > 0]
        weights = np.random.default_rng(0).uniform(0.5, 1, len(varying))
        order = np.argsort(-weights * [column.variety for column in varying])
        return [varying[position] for position in np.sort(order[:_MOST_COMPARED])]

    def points(self, rows: NDArray) -> NDArray:
        """Return coordinates in the `compared` columns, with one more axis than `rows` has."""
        if len(self) <= SAMPLE_ROWS:
            return self._all_points[rows]
        return self._points(rows.ravel()).reshape(*rows.shape, len(self.compared))

    @cached_property
    def _all_points(self) -> NDArray:
        return self._points(np.arange(len(self)))

    def _points(self, rows: NDArray) -> NDArray:
        random, points = np.random.default_rng(1), np.empty((len(self.compared), len(rows)), "f4")
        for own, column in zip(points, self.compared, strict=True):
            own[:] = column.coordinates(rows, random)
        return points.T

    def steps(self, pairs: Pairs) -> NDArray:
        """Return how the second row of each pair differs from the first, as (pairs, columns)."""
        points = self.points(pairs)
        return points[:, 1] - points[:, 0]

    @cached_property
    def hashes(self) -> NDArray:
        """Equal for rows that are equal in every feature."""
        return hash_rows(self.features, slice(None), len(self))

    @cached_property
    def originals(self) -> NDArray:
        """The positions of the rows that repeat no earlier one."""
        return firsts(self.hashes)

    @cached_property
    def chance_of_change(self) -> float:
        """The chance that two rows differ in class."""
        return float(1 - np.sum((np.bincount(self.classes) / len(self)) ** 2))


def columns_of(frame: pd.DataFrame, dates: Collection[str]) -> list[Column]:
    sample = sampled(np.arange(len(frame)))
    return [Column(str(name), series, sample, name in dates) for name, series in frame.items()]


def sampled(items: NDArray, size: int = SAMPLE_ROWS) -> NDArray:
    """Return up to `size` of the items, in their order."""
    if len(items) <= size:
        return items
    return items[np.sort(np.random.default_rng(0).choice(len(items), size, replace=False))]


def hash_rows(columns: list[Column], rows: NDArray | slice, n_rows: int) -> NDArray:
    hashes = np.zeros(n_rows, np.uint64)
    for column in columns:
        values = column.values[rows] + 0.0  # Zero and NaN each have several bit patterns.
        values[np.isnan(values)] = np.nan
        hashes = pd.util.hash_array(hashes ^ values.view(np.uint64))
    return hashes


def combined(first: NDArray, second: NDArray) -> NDArray:
    """Return numbers that are equal where both arrays of whole numbers are."""
    return pd.util.hash_array(first.astype(np.uint64)) ^ second.astype(np.uint64)


def firsts(values: NDArray) -> NDArray:
    """Return the position at which each value first occurs."""
    return np.flatnonzero(~pd.Index(values).duplicated())


def joined(first: NDArray, second: NDArray) -> NDArray:
    """Number the smallest groups that keep both groupings whole. Each numbers its groups from 0."""
    n_first = first.max() + 1
    size = n_first + second.max() + 1
    links = sparse.coo_array((np.ones(len(first), bool), (first, n_first + second)), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def is_shared(values: NDArray, pairs: Pairs) -> NDArray:
    return values[pairs[:, 0]] == values[pairs[:, 1]]


def closeness(near: NDArray, far: NDArray) -> float:
    """Return the share of the `near` steps that are shorter than all but a twentieth of the `far`.

    Two standard errors are taken off, so that few pairs prove little.
    """
    if min(len(near), len(far)) < FEWEST_PAIRS or not near.shape[1]:
        return 0.0
    share = np.mean(np.sum(near**2, axis=1) < np.quantile(np.sum(far**2, axis=1), 0.05))
    return float(share - 2 * np.sqrt(share * (1 - share) / len(near)))


def likeness(near: NDArray, far: NDArray) -> NDArray:
    """Return for each column the share of the squared `far` steps that the `near` ones save.

    Against random pairs, this is the near pairs' correlation. Two standard errors are taken off.
    """
    if min(len(near), len(far)) < FEWEST_PAIRS:
        return np.zeros(near.shape[1])
    near, far = near**2, far**2
    scale = np.maximum(far.mean(axis=0), 1e-9)
    ratio = (near.mean(axis=0) + 1e-9) / scale
    variance = near.var(axis=0) / len(near) + ratio**2 * far.var(axis=0) / len(far)
    return 1 - ratio - 2 * np.sqrt(variance) / scale
