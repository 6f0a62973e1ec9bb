"""Kernel ridge regression on rows of unit total variance, with its leave-one-out values.

Fits run in float32, which the ridges leave room for.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numba
import numpy as np
from scipy.linalg import helmert
from scipy.linalg.lapack import spotrf, spotrs, strtri

from optifeat.numerics.columns import total_spread

_ROUNDING = 1e-12  # a squared distance this small is a row's distance to itself
_COINCIDENT = 1e-5
_MOST_GRADIENTS = 8000
_BLOCK = 512


class Smoother(NamedTuple):
    """The kernel `exp(-(distance / width) ^ power)` and a ridge. Power 1 is Laplace's kernel."""

    power: int
    width: float  # in root mean squared distances between rows
    ridge: float

    def kernel(self, distances: np.ndarray) -> np.ndarray:
        exponents = distances * -float((2**0.5 * self.width) ** -self.power)
        if self.power == 2:
            exponents *= distances
        return np.exp(exponents, out=exponents)

    def stiffened(self, design_effect: float) -> Self:
        """Three copies of each row under three times the ridge give the fit to one copy."""
        return self._replace(ridge=self.ridge * design_effect)

    def factor(self, distances: np.ndarray) -> np.ndarray:
        """Return the lower Cholesky factor of the kernel matrix plus the ridge."""
        gram = self.kernel(distances.astype(np.float32, copy=False))
        gram.flat[:: len(gram) + 1] += self.ridge
        factor, failed = spotrf(gram.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("A kernel matrix is not positive definite.")
        return factor

    def solve(self, distances: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the coefficients of the kernels centred on the rows."""
        return spotrs(self.factor(distances), targets, lower=True)[0]


class RidgeFit(NamedTuple):
    coefficients: np.ndarray
    left_out: np.ndarray  # each row's value under the fit to all the others, or the other groups


_GRADIENT_SMOOTHER = Smoother(1, 1.0, 0.3)


def distances_between(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = rows @ (-2 * centres).T
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1) - _ROUNDING
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def short_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """In float32, for fits. The products are in float64, or near rows would cancel badly."""
    return _from_products(
        rows @ centres.T.copy(), *(np.einsum("ij,ij->i", z, z) for z in (rows, centres))
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _from_products(products: np.ndarray, of_rows: np.ndarray, of_centres: np.ndarray) -> np.ndarray:
    distances = np.empty(products.shape, np.float32)
    for i in range(len(of_rows)):
        for j in range(len(of_centres)):
            square = np.float32(of_rows[i] + of_centres[j] - 2 * products[i, j] - _ROUNDING)
            distances[i, j] = np.sqrt(max(square, np.float32(0)))
    return distances


def class_contrasts(labels: np.ndarray) -> np.ndarray:
    """Return the centred one-hot labels, turned into the K - 1 dimensions that they span."""
    corners = helmert(labels.max() + 1).T[labels]
    return corners - corners.mean(axis=0)


def fit_ridge(
    smoother: Smoother, distances: np.ndarray, targets: np.ndarray, groups: np.ndarray | None = None
) -> RidgeFit:
    root, _ = strtri(smoother.factor(distances), lower=True, overwrite_c=True)
    coefficients = (root.T @ (root @ targets.astype(np.float32))).astype(float)
    if groups is None:
        residuals = coefficients / np.einsum("ij,ij->j", root, root)[:, None]
    else:
        residuals = _group_residuals(root, coefficients, groups)
    return RidgeFit(coefficients, targets - residuals)


def _group_residuals(root: np.ndarray, coefficients: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each row's residual under the fit to the other groups.

    With `A = root' root` the inverse of the ridged kernel matrix, group g's are `A[g, g]^-1 c[g]`.
    """
    residuals = np.empty(coefficients.shape)
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):  # Groups of one size are solved in one call.
        members = order[sizes == size].reshape(-1, size)
        columns = root.T[members]  # (groups, size, rows)
        residuals[members] = np.linalg.solve(columns @ columns.mT, coefficients[members])
    return residuals


class GradientFit:
    """A Laplace-kernel fit, whose gradients show the directions that matter."""

    def __init__(
        self, z: np.ndarray, targets: np.ndarray, groups: np.ndarray | None, design_effect: float
    ) -> None:
        self._spread = total_spread(z)
        self._z, self._groups = z / self._spread, groups
        self._distances = short_distances(self._z, self._z)
        smoother = _GRADIENT_SMOOTHER.stiffened(design_effect)
        self._coefficients = smoother.solve(self._distances, targets)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        distances = short_distances(rows / self._spread, self._z)
        return _GRADIENT_SMOOTHER.kernel(distances) @ self._coefficients

    def gradients(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield blocks of the fitted values, and of their gradients up to one factor.

        With many rows and classes, evenly spaced rows stand for the rest. A row's gradient leaves
        out the kernels centred in its own group, which show only how its near copies are scattered.
        """
        z, groups, coefficients = self._z.astype(np.float32), self._groups, self._coefficients
        step = min(1 + coefficients.size // _MOST_GRADIENTS, 1 + len(z) // _BLOCK)
        points, distances = z[::step], self._distances[::step]
        for first in range(0, len(points), _BLOCK):
            rows = slice(first, first + _BLOCK)
            kernel = _GRADIENT_SMOOTHER.kernel(distances[rows])
            # Laplace's kernel has no gradient at its centre.
            rates = kernel / np.where(distances[rows] > _COINCIDENT, distances[rows], np.inf)
            if groups is not None:
                rates[groups[::step][rows, None] == groups] = 0
            gradients = radial_gradients(rates, coefficients, z, points[rows])
            yield kernel @ coefficients, gradients.astype(float)


def contrast_gradients(
    z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None, design_effect: float = 1.0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return GradientFit(z, class_contrasts(labels), groups, design_effect).gradients()


def radial_gradients(
    rates: np.ndarray, coefficients: np.ndarray, centres: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the gradients of sums of radial kernels, shaped (rows, outputs, columns).

    `rates[i, j]` is minus the kernel's slope at the distance from row i to centre j, divided by it.
    """
    pulls = np.stack([rates @ (column[:, None] * centres) for column in coefficients.T], axis=1)
    return pulls - (rates @ coefficients)[:, :, None] * rows[:, None]
