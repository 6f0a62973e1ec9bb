"""Bringing raw columns to a common scale, and finding the directions in which they vary."""

import numpy as np

from optifeat.errors import InputError

ALL_CONSTANT = "Every column of X is constant, so nothing tells the classes apart."
_ROUNDING = 4 * np.finfo(float).eps
_NEGLIGIBLE_VARIANCE = 1e-12  # as a share of the largest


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


def total_spread(z: np.ndarray) -> float:
    """Return the root of the columns' summed variance, or 1 if there is none."""
    return float(np.sqrt(z.var(axis=0).sum())) or 1.0


def check_varies(standardised: np.ndarray) -> None:
    if np.ptp(standardised, axis=0).max() < np.sqrt(_ROUNDING):
        raise InputError(ALL_CONSTANT)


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
