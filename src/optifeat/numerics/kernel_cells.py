"""Kernel ridge fits of any length: a long table is halved until each cell can be solved exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optifeat.numerics.columns import principal_axes, total_spread
from optifeat.numerics.groups import take_groups
from optifeat.numerics.kernel_ridge import Smoother, distances_between, fit_ridge, short_distances

_MOST_ROWS = 3000
_PAIRS_PER_TILE = 2**17


class Term(NamedTuple):
    smoother: Smoother
    coefficients: np.ndarray


class Cell(NamedTuple):
    """An offset plus sums of kernels on the same centres."""

    centres: np.ndarray
    terms: list[Term]
    offset: np.ndarray

    def __call__(self, z: np.ndarray) -> np.ndarray:
        values = np.tile(self.offset, (len(z), 1))
        block = max(_PAIRS_PER_TILE // len(self.centres), min(2 * z.shape[1], 512))
        for first in range(0, len(z), block):
            distances = distances_between(z[first : first + block], self.centres)
            for smoother, coefficients in self.terms:
                values[first : first + block] += smoother.kernel(distances) @ coefficients
        return values

    def blended(self, weights: np.ndarray) -> "Cell":
        """Return the weighted sum of the fits that the terms are."""
        pairs = zip(weights, self.terms, strict=True)
        terms = [
            Term(term.smoother, weight * term.coefficients) for weight, term in pairs if weight
        ]
        return Cell(self.centres, terms, weights.sum() * self.offset)


class Halves(NamedTuple):
    direction: np.ndarray
    threshold: float
    below: "Cell | Halves"
    above: "Cell | Halves"

    def __call__(self, z: np.ndarray) -> np.ndarray:
        is_above = z @ self.direction > self.threshold
        return _joined(is_above, self.below(z[~is_above]), self.above(z[is_above]))

    def blended(self, weights: np.ndarray) -> "Halves":
        return self._replace(below=self.below.blended(weights), above=self.above.blended(weights))


def fit_cells(
    z: np.ndarray, targets: np.ndarray, groups: np.ndarray | None, smoothers: Sequence[Smoother]
) -> tuple[Cell | Halves, np.ndarray]:
    """Return a term for each smoother, and the left-out values, shaped (rows, smoothers, targets).

    Widths follow the spread of each cell's own rows.
    """
    if len(z) <= _MOST_ROWS:
        distances, offset = short_distances(z, z), targets.mean(axis=0)
        local = [one._replace(width=one.width * total_spread(z)) for one in smoothers]
        fits = [fit_ridge(smoother, distances, targets - offset, groups) for smoother in local]
        terms = [Term(one, fit.coefficients) for one, fit in zip(local, fits, strict=True)]
        return Cell(z, terms, offset), np.stack([offset + fit.left_out for fit in fits], axis=1)
    axes = principal_axes(z - z.mean(axis=0))
    direction = axes[:, 0] if axes.size else np.zeros(z.shape[1])
    positions = z @ direction
    # Equal rows are dealt at random, since their order in the table may tell their class.
    ranks = np.lexsort((np.random.default_rng(0).random(len(z)), positions)).argsort()
    is_above = ranks >= len(z) // 2
    (below, left_out_below), (above, left_out_above) = (
        fit_cells(z[side], targets[side], take_groups(groups, side), smoothers)
        for side in (~is_above, is_above)
    )
    threshold = (positions[~is_above].max() + positions[is_above].min()) / 2
    left_out = _joined(is_above, left_out_below, left_out_above)
    return Halves(direction, threshold, below, above), left_out


def _joined(is_above: np.ndarray, below: np.ndarray, above: np.ndarray) -> np.ndarray:
    values = np.empty((len(is_above), *below.shape[1:]))
    values[~is_above], values[is_above] = below, above
    return values
