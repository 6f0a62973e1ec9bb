"""Bringing raw columns to a common scale, and finding the directions in which they vary."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import ndtri
from sklearn.utils.sparsefuncs import mean_variance_axis

from optifeat.errors import InputError

_ALL_CONSTANT = "Every column of X is constant, so nothing can be learned from it."
_ROUNDING = 4 * np.finfo(float).eps
_NEGLIGIBLE_VARIANCE = 1e-12  # as a share of the largest

_QUANTILES = (np.arange(64) + 0.5) / 64
_BEND_WIDTHS = (3, 1, 0.3, 0.1, 0.03)  # in standard deviations
_NO_BEND = 1e3
_WORTH_BENDING = 0.02  # in mean squared distance from a Gaussian's quantiles
_MOST_AXES = 10_000
_NEGLIGIBLE_IF_SPARSE = 1e-10  # Centring a product costs digits.


def location_and_scale(
    X: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, or a harmless scale if it is constant."""
    size = np.abs(X).max(axis=0)
    size[size == 0] = 1
    # Shifted and shrunk first, so that a large offset does not cancel and squares do not overflow.
    unit = (X - X[0]) / size
    centre = np.average(unit, axis=0, weights=weights)
    spread = np.sqrt(np.average(np.square(unit - centre), axis=0, weights=weights))
    scale = np.where(spread > _ROUNDING, spread * size, np.maximum(size, 1))
    return X[0] + centre * size, scale


def total_variance(z: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the columns' summed variance."""
    if weights is None:
        return float(z.var(axis=0).sum())
    return float(np.average(np.square(z - np.average(z, 0, weights)), 0, weights).sum())


def total_spread(z: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the root of the columns' summed variance, or 1 if there is none."""
    return float(np.sqrt(total_variance(z, weights))) or 1.0


def check_varies(standardised: np.ndarray) -> None:
    if np.ptp(standardised, axis=0).max() < np.sqrt(_ROUNDING):
        raise InputError(_ALL_CONSTANT)


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """Return an orthonormal basis of the rows' span, shaped (columns, rank), widest axis first.

    The one square matrix formed is as large as the table's shorter side.
    """
    is_wide = centred.shape[1] > centred.shape[0]
    squares, axes = descending_eigh(centred @ centred.T if is_wide else centred.T @ centred)
    kept = squares > _NEGLIGIBLE_VARIANCE * squares[0]
    if is_wide:
        return centred.T @ (axes[:, kept] / np.sqrt(squares[kept]))
    return axes[:, kept]


def whitener(centred: np.ndarray) -> np.ndarray:
    """Return W, shaped (columns, rank), such that the columns of `centred @ W` are orthonormal."""
    axes = principal_axes(centred)
    return axes / np.linalg.norm(centred @ axes, axis=0)


def descending_eigh(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues and eigenvectors of a semi-definite matrix, largest first."""
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values[::-1], 0), vectors[:, ::-1]


class Bend(NamedTuple):
    """Draws in long tails, by an inverse hyperbolic sine that is like a logarithm far out."""

    centre: np.ndarray
    width: np.ndarray
    location: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0

    @classmethod
    def toward_gaussian(cls, standardised: np.ndarray, weights: np.ndarray | None) -> Self:
        """Bend each column about its median or an end, if that brings it clearly nearer."""
        quantiles = np.quantile(standardised, _QUANTILES, axis=0, method="lower")
        centres = np.median(quantiles, axis=0), standardised.min(axis=0), standardised.max(axis=0)
        choices = [(centres[0], _NO_BEND), *product(centres, _BEND_WIDTHS)]
        misfits = np.full((len(choices), standardised.shape[1]), _WORTH_BENDING)
        misfits[0] = 0
        for misfit, (centre, width) in zip(misfits, choices, strict=True):
            bent = np.arcsinh((quantiles - centre) / width)
            bent = (bent - bent.mean(axis=0)) / np.maximum(bent.std(axis=0), 1e-12)
            misfit += np.square(bent - ndtri(_QUANTILES)[:, None]).mean(axis=0)
        best, (all_centres, all_widths) = misfits.argmin(axis=0), zip(*choices, strict=True)
        bend = cls(np.choose(best, all_centres), np.take(all_widths, best))
        return cls(bend.centre, bend.width, *location_and_scale(bend(standardised), weights))

    def __call__(self, standardised: np.ndarray) -> np.ndarray:
        return (np.arcsinh((standardised - self.centre) / self.width) - self.location) / self.scale


class SparseSpan:
    """The standardised rows of a sparse table along their principal axes, without making it dense.

    Slices of it are dense rows. Its one square matrix has the table's shorter side.
    """

    def __init__(self, rows: csr_array, weights: np.ndarray | None, standardize: bool) -> None:
        if min(rows.shape) > _MOST_AXES:
            raise InputError(
                f"X has {rows.shape[0]:,} rows and {rows.shape[1]:,} columns. One of the two must "
                f"be at most {_MOST_AXES:,}: sample the rows, or keep the commonest columns."
            )
        self.mean, variance = mean_variance_axis(rows, axis=0, weights=weights)
        varies = variance > np.square(1e-14 * self.mean)
        if not varies.any():
            raise InputError(_ALL_CONSTANT)
        self.scale = np.where(varies & standardize, np.sqrt(variance), 1.0)
        self._rows = scaled = rows @ diags_array(varies / self.scale)
        self._centre = centre = varies * self.mean / self.scale
        self._is_wide = rows.shape[1] > rows.shape[0]
        if self._is_wide:
            along = scaled @ centre
            square = (scaled @ scaled.T).toarray() - along - along[:, None] + centre @ centre
        else:
            cross = np.outer(scaled.sum(axis=0) - rows.shape[0] * centre / 2, centre)
            square = (scaled.T @ scaled).toarray() - cross - cross.T
        values, vectors = descending_eigh(square)
        kept = values > _NEGLIGIBLE_IF_SPARSE * values[0]
        self._lengths, self._vectors = np.sqrt(values[kept]), vectors[:, kept]
        self.shape = rows.shape[0], len(self._lengths)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        if self._is_wide:
            return self._vectors[rows] * self._lengths
        return self._rows[rows] @ self._vectors - self._centre @ self._vectors

    def in_columns(self, directions: np.ndarray) -> np.ndarray:
        """Turn directions among the axes into directions among the standardised columns."""
        if not self._is_wide:
            return self._vectors @ directions
        of_rows = self._vectors @ (directions / self._lengths[:, None])
        return self._rows.T @ of_rows - np.outer(self._centre, of_rows.sum(axis=0))
