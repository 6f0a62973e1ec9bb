"""What a blend still misses among rows that lie close together in one or two columns.

A place or a time can act on a finer scale than any model of all the columns resolves.
"""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import KDTree

from optifeat.numerics.groups import Design
from optifeat.numerics.neighbours import nearest, nearest_in_other_groups
from optifeat.numerics.sampling import Sample

_MOST_COLUMNS, _LEAST_VALUES = 5, 20
_TRIAL_ROWS, _TRIAL_NEIGHBOURS = 2000, 4
_CLEARLY = 4.5  # in the standard errors of independent rows, which mutual neighbours are not
_COUNTS = np.array([2, 8, 32])  # The mean residuals of this many neighbours are mixed.
_CLIP = 3  # root mean squared residuals


class Nearby(NamedTuple):
    """A mix of the mean residuals of the nearest training rows."""

    columns: list[int]
    tree: KDTree
    residuals: np.ndarray
    weights: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(
        cls,
        sample: Sample,
        residuals: np.ndarray,
        importances: np.ndarray,
        random: np.random.Generator,
    ) -> tuple[Self, np.ndarray] | None:
        """Return the correction and its held-out values, if neighbours' residuals clearly agree."""
        # Among equally near rows the first are taken, and a file is often sorted by its target.
        order = random.permutation(len(residuals))
        rows, design, residuals = sample.rows[order], sample.design.take(order), residuals[order, 0]
        trial = slice(_TRIAL_ROWS)
        columns = _telling_columns(rows[trial], residuals[trial], design.take(trial), importances)
        if not columns:
            return None
        z, weights = rows[:, columns], design.weighted(np.ones(len(rows)))
        means = _means(residuals, weights, _others(z, design, _COUNTS[-1]))
        shares = nnls(design.weighted(means, 0.5), design.weighted(residuals, 0.5))[0]
        shares /= max(shares.sum(), 1)
        held_out = (means @ shares)[order.argsort(), None]
        return cls(columns, KDTree(z), residuals, weights, shares), held_out

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        neighbours = self.tree.query(rows[:, self.columns], _COUNTS[-1])[1]
        return _means(self.residuals, self.weights, neighbours) @ self.shares[:, None]


def _telling_columns(
    rows: np.ndarray, residuals: np.ndarray, design: Design, importances: np.ndarray
) -> list[int]:
    """Try the important columns of many values, alone and in pairs."""
    largest_group = 1 if design.groups is None else np.bincount(design.groups).max()
    size = np.sqrt(np.mean(np.square(residuals)))
    if len(rows) - largest_group < _COUNTS[-1] or not size:
        return []
    clipped = np.clip(residuals / size, -_CLIP, _CLIP)
    clipped -= clipped.mean()

    def evidence(columns: list[int]) -> float:
        theirs = clipped[_others(rows[:, columns], design, _TRIAL_NEIGHBOURS)].mean(axis=1)
        products = clipped * theirs
        if design.groups is not None:
            products = np.bincount(design.groups, products)
        return float(products.sum() / (np.linalg.norm(products) or 1))

    n_values = 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0), axis=0)
    ranked = np.argsort(-importances, kind="stable")
    best = ranked[n_values[ranked] > _LEAST_VALUES][:_MOST_COLUMNS].tolist()
    tried = [(evidence([*one]), [*one]) for size in (1, 2) for one in combinations(best, size)]
    most, columns = max(tried, default=(0, []))
    return columns if most > _CLEARLY else []


def _others(z: np.ndarray, design: Design, count: int) -> np.ndarray:
    if design.groups is None:
        return nearest(z, None, count)
    return nearest_in_other_groups(z, design.groups, slice(None), count)


def _means(residuals: np.ndarray, weights: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    sums, masses = (one[neighbours].cumsum(axis=1) for one in (residuals * weights, weights))
    return sums[:, _COUNTS - 1] / masses[:, _COUNTS - 1]
