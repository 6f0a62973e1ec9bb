"""Compiled sums over the bins of a piecewise-linear map of each column.

Bin b holds `clip(x - left[b], least[b], most[b])` of a value x; each of the three is shaped
(bins, columns). NumPy would make several copies of the table for every bin.
"""

import numba
import numpy as np

# Unlike the Parzen kernels these meet infinities, which fast math assumes away.
_compiled = numba.njit(cache=True, nogil=True)


@_compiled
def sum_over_bins(
    X: np.ndarray, slopes: np.ndarray, left: np.ndarray, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Return each value's parts times their bins' slopes, shaped (rows, columns)."""
    z = np.zeros(X.shape)
    for i in range(len(X)):
        for b in range(len(left)):
            for c in range(X.shape[1]):
                z[i, c] += slopes[b, c] * min(max(X[i, c] - left[b, c], least[b, c]), most[b, c])
    return z


@_compiled
def sum_over_rows(
    X: np.ndarray, weights: np.ndarray, left: np.ndarray, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Return each bin's parts times their values' weights, shaped (bins, columns)."""
    sums = np.zeros(left.shape)
    for i in range(len(X)):
        for b in range(len(left)):
            for c in range(X.shape[1]):
                part = min(max(X[i, c] - left[b, c], least[b, c]), most[b, c])
                sums[b, c] += weights[i, c] * part
    return sums
