"""The compiled inner loops of the Parzen core, each one pass over a tile of pairs.

A tile is a float32 array with a row for each query and a column for each reference row. The
columns are sorted by class, and class k owns those from `edges[k]` up to `edges[k + 1]`.
Every loop is written so that LLVM vectorises it: no calls to libm, no indexing by label.
"""

import numba
import numpy as np

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# Lighter weights and smaller products become zero, as denormal numbers are slow to multiply.
_LOWEST_EXPONENT = np.float32(-60)
_SMALLEST_PRODUCT = np.float32(1e-24)

# Interpolates 2 ** x on [0, 1] at Chebyshev points, to within float32's own rounding.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


@_compiled
def _exp2(x: np.float32) -> np.float32:
    whole = np.floor(x)
    part = x - whole
    power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return power * (_C0 + part * (_C1 + part * (_C2 + part * (_C3 + part * (_C4 + part * _C5)))))


@_compiled
def _smallest(distances: np.ndarray) -> np.float32:
    # Positive floats sort as their bits do, and only the integer minimum vectorises.
    bits = distances.view(np.int32)
    least = bits[0]
    for j in range(len(bits)):
        least = min(least, bits[j])
    return np.int32(least).view(np.float32)


@_compiled
def weigh(distances: np.ndarray, focus: float, edges: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write exp(-focus * distance) to `out`, and return its sums, shaped (queries, classes).

    Each row is relative to its nearest reference, so no row underflows to all zeros.
    """
    rate = np.float32(focus / np.log(2))
    zero = np.float32(0)
    sums = np.empty((len(distances), len(edges) - 1))
    for i in range(len(distances)):
        nearest = _smallest(distances[i])
        for k in range(len(edges) - 1):
            source = distances[i, edges[k] : edges[k + 1]]
            target = out[i, edges[k] : edges[k + 1]]
            total = zero
            for j in range(len(source)):
                exponent = min(max((nearest - source[j]) * rate, _LOWEST_EXPONENT), zero)
                weight = _exp2(exponent) if exponent > _LOWEST_EXPONENT else zero
                target[j] = weight
                total += weight
            sums[i, k] = total
    return sums


@_compiled
def multiply_by_class(tile: np.ndarray, factors: np.ndarray, edges: np.ndarray) -> None:
    """Multiply each pair in place by `factors[query, class of the reference]`."""
    for i in range(len(tile)):
        for k in range(len(edges) - 1):
            pairs = tile[i, edges[k] : edges[k + 1]]
            factor = np.float32(factors[i, k])
            for j in range(len(pairs)):
                product = pairs[j] * factor
                pairs[j] = product if abs(product) > _SMALLEST_PRODUCT else np.float32(0)
