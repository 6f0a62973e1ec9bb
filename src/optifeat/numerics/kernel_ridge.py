"""Kernel ridge regression on rows of unit total variance, with its leave-one-out values.

Fits run in float32, which the ridges leave room for.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, helmert
from scipy.linalg.lapack import strtri
from sklearn.utils import gen_batches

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
        exponents = distances**self.power
        exponents *= -((2**0.5 * self.width) ** -self.power)
        return np.exp(exponents, out=exponents)

    def stiffened(self, design_effect: float) -> Self:
        """Three copies of each row under three times the ridge give the fit to one copy."""
        return self._replace(ridge=self.ridge * design_effect)

    def factor(self, distances: np.ndarray) -> np.ndarray:
        """Return the lower Cholesky factor of the kernel matrix plus the ridge."""
        gram = self.kernel(distances.astype(np.float32, copy=False))
        gram.flat[:: len(gram) + 1] += self.ridge
        return cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)


class RidgeFit(NamedTuple):
    coefficients: np.ndarray
    fitted: np.ndarray
    left_out: np.ndarray  # each row's value under the fit to all the others, or the other groups


_GRADIENT_SMOOTHER = Smoother(1, 1.0, 0.3)


def distances_between(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = rows @ (-2 * centres).T
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(centres).sum(axis=1) - _ROUNDING
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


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
    return RidgeFit(coefficients, targets - smoother.ridge * coefficients, targets - residuals)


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


def contrast_gradients(
    z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None, design_effect: float = 1.0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield blocks of the fitted class contrasts, and of their gradients up to one factor.

    With many rows and classes, evenly spaced rows stand for the rest. A row's gradient leaves out
    the kernels centred in its own group, which show only how its near copies are scattered.
    """
    z = z / np.sqrt(z.var(axis=0).sum())
    distances = distances_between(z, z).astype(np.float32)
    z, targets = z.astype(np.float32), class_contrasts(labels).astype(np.float32)
    factor = _GRADIENT_SMOOTHER.stiffened(design_effect).factor(distances)
    coefficients = cho_solve((factor, True), targets, check_finite=False)
    step = min(1 + targets.size // _MOST_GRADIENTS, 1 + len(z) // _BLOCK)
    points, distances = z[::step], distances[::step]
    for rows in gen_batches(len(points), _BLOCK):
        kernel = _GRADIENT_SMOOTHER.kernel(distances[rows])
        # Laplace's kernel has no gradient at its centre.
        rates = kernel / np.where(distances[rows] > _COINCIDENT, distances[rows], np.inf)
        if groups is not None:
            rates[groups[::step][rows, None] == groups] = 0
        gradients = radial_gradients(rates, coefficients, z, points[rows])
        yield kernel @ coefficients, gradients.astype(float)


def radial_gradients(
    rates: np.ndarray, coefficients: np.ndarray, centres: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Return the gradients of sums of radial kernels, shaped (rows, outputs, columns).

    `rates[i, j]` is minus the kernel's slope at the distance from row i to centre j, divided by it.
    """
    pulls = np.stack([rates @ (column[:, None] * centres) for column in coefficients.T], axis=1)
    return pulls - (rates @ coefficients)[:, :, None] * rows[:, None]
