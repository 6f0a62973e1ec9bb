"""The window weights between float32 rows, and gradients through them, a tile of pairs at a time.

A tile has a row for each of some queries and a column for every row. The columns are sorted by
class, as `References` describes. `weights` gives a tile and its sums by class. `pulls` uses one up:
times `factors[query, class]`, it must hold the derivatives by minus the squared distances.
`gradient` takes the sum of what `pulls` returned.

`columns` is the transpose of the rows, padded with zeros to an even length: two at once halve the
passes. Every compiled loop is written so that LLVM vectorises it: no calls to libm, no indexing by
label. None returns a tuple of arrays, since numba would then turn a Ctrl-C into a SystemError.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from optifeat.numerics.groups import Design
from optifeat.numerics.jit import jit

WIDEST_DIRECT = 4
_PANEL = 8  # BLAS multiplies whole panels of columns fastest, even if the last is partly zeros
_ROUNDING = 2.0**-24
_WORTH_PACKING = 0.75  # of a tile's columns

_compiled = jit(fastmath=True, error_model="numpy")

_ZERO = np.float32(0)
_FAR = np.float32(1e30)  # a row's distance from itself and its group, which leaves them out
# Lighter weights and smaller products become zero, as denormal numbers are slow to multiply.
_LOWEST_EXPONENT = np.float32(-60)
_LIGHTEST = np.float32(2**-60)
_SMALLEST_PRODUCT = np.float32(1e-24)
_MOST_SQUARINGS = 8  # each doubles a weight's rounding error

# Interpolates 2 ** x on [0, 1] at Chebyshev points, to within float32's own rounding.
_C0, _C1, _C2, _C3, _C4, _C5 = (
    np.polynomial.Chebyshev.interpolate(np.exp2, 5, domain=[0, 1])
    .convert(kind=np.polynomial.Polynomial)
    .coef.astype(np.float32)
)


class References(NamedTuple):
    """What the loops know of a tile's columns. Arrays that would tell nothing are empty."""

    edges: np.ndarray  # Class k owns the columns from `edges[k]` up to `edges[k + 1]`.
    groups: np.ndarray  # Without them, a query leaves out only itself.
    sample_weight: np.ndarray

    @classmethod
    def of(cls, edges: np.ndarray, design: Design) -> "References":
        groups, weights = (np.empty(0) if part is None else part for part in design)
        return cls(edges, np.asarray(groups, np.int32), np.asarray(weights, np.float32))


class DirectPairs:
    """By differences. A matrix product this thin would mostly move memory."""

    block = 256  # rows; it must be worth its Python calls, for which threads take turns

    def __init__(self, z: np.ndarray, references: References) -> None:
        self._span, self._references, self._edges = slice(z.shape[1]), references, references.edges
        self._columns = np.zeros((2 * ceil(z.shape[1] / 2), len(z)), np.float32)
        self._columns[self._span] = z.T

    def distances(self, queries: slice) -> np.ndarray:
        return squared_distances(self._columns, positions(queries))

    def weights(self, queries: slice) -> tuple[np.ndarray, np.ndarray]:
        rows = positions(queries)
        sums = np.empty((len(rows), len(self._edges) - 1))
        return measure_and_weigh(self._columns, rows, *self._references, sums), sums

    def pulls(self, queries: slice, tile: np.ndarray, factors: np.ndarray) -> np.ndarray:
        return multiply_and_pull(tile, factors, self._edges, self._columns, positions(queries))

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * pulls[self._span].T


class ProductPairs:
    """By matrix products, on rows extended to `(1, |z|^2, z)`."""

    block = 128  # rows; it must feed the products, yet its tile stay in cache

    def __init__(self, z: np.ndarray, references: References) -> None:
        self._span = slice(2, 2 + z.shape[1])
        self._references, self._edges = references, references.edges
        self._rows = np.zeros((len(z), ceil(self._span.stop / _PANEL) * _PANEL), np.float32)
        self._rows[:, 0], self._rows[:, 1] = 1, np.einsum("ij,ij->i", z, z)
        self._rows[:, self._span] = z

    def distances(self, queries: slice) -> np.ndarray:
        rows = self._rows[:, : self._span.stop]
        partners = -2 * rows[queries]
        partners[:, :2] = rows[queries, 1::-1]
        return partners @ rows.T

    def weights(self, queries: slice) -> tuple[np.ndarray, np.ndarray]:
        tile = self.distances(queries)
        return tile, weigh(tile, positions(queries), *self._references)

    def pulls(self, queries: slice, tile: np.ndarray, factors: np.ndarray) -> np.ndarray:
        sizes = multiply_by_class(tile, factors, self._edges)
        # Rows far from all the queries can be left out: together they are below the rounding.
        kept = np.flatnonzero(sizes >= _ROUNDING * sizes.mean())
        if len(kept) > _WORTH_PACKING * len(sizes):
            references, pulls = self._rows, tile.T @ self._rows[queries]
        else:
            tile = keep_columns(tile, kept.astype(np.uint32))
            references, pulls = self._rows.take(kept, axis=0), np.zeros_like(self._rows)
            pulls[kept] = tile.T @ self._rows[queries]
        pulls[queries] += tile @ references
        return pulls

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * (pulls[:, self._span] - pulls[:, :1] * self._rows[:, self._span])


def positions(queries: slice) -> np.ndarray:
    return np.arange(queries.start, queries.stop, queries.step)


def skips_far_rows(z: np.ndarray) -> bool:
    """Tell whether these rows get the matrix products, which gain from blocks of near rows."""
    return z.shape[1] > WIDEST_DIRECT


def pairs_of(z: np.ndarray, references: References) -> DirectPairs | ProductPairs:
    return (ProductPairs if skips_far_rows(z) else DirectPairs)(z, references)


@_compiled
def _exp2(x: np.float32) -> np.float32:
    whole = np.floor(x)
    part = x - whole
    power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    square = part * part  # Three short chains of products overlap; Horner's one long chain cannot.
    return power * (_C0 + part * _C1 + square * (_C2 + part * _C3 + square * (_C4 + part * _C5)))


@_compiled
def _smallest(distances: np.ndarray) -> np.float32:
    # Positive floats sort as their bits do, and only the integer minimum vectorises.
    bits = distances.view(np.int32)
    least = bits[0]
    for j in range(len(bits)):
        least = min(least, bits[j])
    return np.int32(least).view(np.float32)


@_compiled
def _sum(values: np.ndarray) -> np.float32:
    total = _ZERO
    for j in range(len(values)):
        total += values[j]
    return total


@_compiled
def _weigh_row(row: np.ndarray, focus: float) -> None:
    """Weights are relative to the nearest reference's, so no row underflows to all zeros."""
    nearest, rate = _smallest(row), np.float32(focus / np.log(2))
    for j in range(len(row)):
        exponent = min(max((nearest - row[j]) * rate, _LOWEST_EXPONENT), _ZERO)
        row[j] = _exp2(exponent) if exponent > _LOWEST_EXPONENT else _ZERO


@_compiled
def _leave_out(row: np.ndarray, query: int, groups: np.ndarray) -> None:
    row[query] = _FAR
    if len(groups):
        own = groups[query]
        for j in range(len(row)):
            row[j] = _FAR if groups[j] == own else row[j]


@_compiled
def _weigh_and_sum(
    row: np.ndarray, edges: np.ndarray, sample_weight: np.ndarray, sums: np.ndarray
) -> None:
    _weigh_row(row, 1.0)
    for j in range(len(sample_weight)):
        row[j] *= sample_weight[j]
    for k in range(len(sums)):
        sums[k] = _sum(row[edges[k] : edges[k + 1]])


@_compiled
def _multiply_row(row: np.ndarray, factors: np.ndarray, edges: np.ndarray) -> None:
    for k in range(len(factors)):
        pairs, factor = row[edges[k] : edges[k + 1]], np.float32(factors[k])
        for j in range(len(pairs)):
            product = pairs[j] * factor
            pairs[j] = product if abs(product) > _SMALLEST_PRODUCT else _ZERO


@_compiled
def _measure_row(row: np.ndarray, columns: np.ndarray, query: int) -> None:
    for c in range(0, len(columns), 2):
        xs, ys = columns[c], columns[c + 1]
        x, y = xs[query], ys[query]
        for j in range(len(row)):
            dx, dy = xs[j] - x, ys[j] - y
            row[j] = dx * dx + dy * dy + (row[j] if c else _ZERO)


@_compiled
def squared_distances(columns: np.ndarray, queries: np.ndarray) -> np.ndarray:
    tile = np.empty((len(queries), columns.shape[1]), np.float32)
    for i in range(len(tile)):
        _measure_row(tile[i], columns, queries[i])
    return tile


@_compiled
def weigh(
    tile: np.ndarray,
    queries: np.ndarray,
    edges: np.ndarray,
    groups: np.ndarray,
    sample_weight: np.ndarray,
) -> np.ndarray:
    """Turn distances into exp(-distance), and return the sums, shaped (queries, classes)."""
    sums = np.empty((len(tile), len(edges) - 1))
    for i in range(len(tile)):
        _leave_out(tile[i], queries[i], groups)
        _weigh_and_sum(tile[i], edges, sample_weight, sums[i])
    return sums


@_compiled
def measure_and_weigh(
    columns: np.ndarray,
    queries: np.ndarray,
    edges: np.ndarray,
    groups: np.ndarray,
    sample_weight: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Do `squared_distances` and `weigh` to one row after another, while it is in cache."""
    tile = np.empty((len(queries), columns.shape[1]), np.float32)
    for i in range(len(tile)):
        _measure_row(tile[i], columns, queries[i])
        _leave_out(tile[i], queries[i], groups)
        _weigh_and_sum(tile[i], edges, sample_weight, sums[i])
    return tile


@_compiled
def own_shares(
    tile: np.ndarray,
    queries: np.ndarray,
    edges: np.ndarray,
    groups: np.ndarray,
    sample_weight: np.ndarray,
    focus: float,
    n_octaves: int,
) -> np.ndarray:
    """Return the share of each query's weight on its own class, as the focus keeps doubling."""
    shares = np.empty((len(tile), n_octaves))
    weights, counted = np.empty(tile.shape[1], np.float32), np.empty_like(sample_weight)
    for i in range(len(tile)):
        row = tile[i]
        _leave_out(row, queries[i], groups)
        k = np.searchsorted(edges, queries[i], side="right")
        for octave in range(n_octaves):
            if octave % (_MOST_SQUARINGS + 1) == 0:
                for j in range(len(row)):
                    weights[j] = row[j]
                _weigh_row(weights, focus * 2.0**octave)
            for j in range(len(counted)):
                counted[j] = weights[j] * sample_weight[j]
            own, total = _sum(weights[edges[k - 1] : edges[k]]), _ZERO
            for j in range(len(weights)):  # Doubling the focus squares the weights.
                weight = weights[j]
                total += weight
                weights[j] = max(weight * weight, _LIGHTEST)
            if len(counted):
                own, total = _sum(counted[edges[k - 1] : edges[k]]), _sum(counted)
            shares[i, octave] = own / total
    return shares


@_compiled
def multiply_by_class(tile: np.ndarray, factors: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Multiply each pair in place by `factors[query, class of the reference]`.

    Return each column's sum of absolute values.
    """
    sizes = np.zeros(tile.shape[1], np.float32)
    for i in range(len(tile)):
        row = tile[i]
        _multiply_row(row, factors[i], edges)
        for j in range(len(row)):
            sizes[j] += abs(row[j])
    return sizes


@_compiled
def keep_columns(tile: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Return `tile[:, kept]` in the tile's own memory. `kept` is unsigned and ascending."""
    packed = tile.reshape(-1)[: len(tile) * len(kept)].reshape(len(tile), len(kept))
    for i in range(len(tile)):
        row, target = tile[i], packed[i]
        for j in range(len(kept)):
            target[j] = row[kept[j]]
    return packed


@_compiled
def multiply_and_pull(
    tile: np.ndarray,
    factors: np.ndarray,
    edges: np.ndarray,
    columns: np.ndarray,
    queries: np.ndarray,
) -> np.ndarray:
    """Multiply by class. Sum, at both ends of each pair, its value times the step to the other."""
    pulls = np.zeros(columns.shape, np.float32)
    for i in range(len(tile)):
        row, query = tile[i], queries[i]
        _multiply_row(row, factors[i], edges)
        for c in range(0, len(columns), 2):
            xs, ys, x_pulls, y_pulls = columns[c], columns[c + 1], pulls[c], pulls[c + 1]
            x, y, x_total, y_total = xs[query], ys[query], _ZERO, _ZERO
            for j in range(len(row)):
                x_pull, y_pull = row[j] * (xs[j] - x), row[j] * (ys[j] - y)
                x_total += x_pull
                y_total += y_pull
                x_pulls[j] -= x_pull
                y_pulls[j] -= y_pull
            x_pulls[query] += x_total
            y_pulls[query] += y_total
    return pulls
