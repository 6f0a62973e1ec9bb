"""Two ways to the weights between float32 rows, and to a gradient through them.

A tile has a row for each of some queries and a column for every row. `weights` gives a tile and its
sums by class. `pulls` uses one up: times `factors[query, class]`, it must hold the derivatives by
minus the squared distances. `gradient` takes the sum of what `pulls` returned.
"""

from math import ceil

import numpy as np

from optifeat.numerics import kernels

WIDEST_DIRECT = 4
_PANEL = 8  # BLAS multiplies whole panels of columns fastest, even if the last is partly zeros
_ROUNDING = 2.0**-24
_WORTH_PACKING = 0.75  # of a tile's columns


class DirectPairs:
    """By differences. A matrix product this thin would mostly move memory."""

    block = 256  # rows; it must be worth its Python calls, for which threads take turns

    def __init__(self, z: np.ndarray, edges: np.ndarray, groups: np.ndarray) -> None:
        self._span, self._edges, self._groups = slice(z.shape[1]), edges, groups
        self._columns = np.zeros((2 * ceil(z.shape[1] / 2), len(z)), np.float32)
        self._columns[self._span] = z.T

    def distances(self, queries: slice) -> np.ndarray:
        return kernels.squared_distances(self._columns, positions(queries))

    def weights(self, queries: slice) -> tuple[np.ndarray, np.ndarray]:
        rows = positions(queries)
        sums = np.empty((len(rows), len(self._edges) - 1))
        return kernels.measure_and_weigh(self._columns, rows, self._edges, self._groups, sums), sums

    def pulls(self, queries: slice, tile: np.ndarray, factors: np.ndarray) -> np.ndarray:
        return kernels.multiply_and_pull(
            tile, factors, self._edges, self._columns, positions(queries)
        )

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * pulls[self._span].T


class ProductPairs:
    """By matrix products, on rows extended to `(1, |z|^2, z)`."""

    block = 128  # rows; it must feed the products, yet its tile stay in cache

    def __init__(self, z: np.ndarray, edges: np.ndarray, groups: np.ndarray) -> None:
        self._span, self._edges, self._groups = slice(2, 2 + z.shape[1]), edges, groups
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
        return tile, kernels.weigh(tile, positions(queries), self._edges, self._groups)

    def pulls(self, queries: slice, tile: np.ndarray, factors: np.ndarray) -> np.ndarray:
        sizes = kernels.multiply_by_class(tile, factors, self._edges)
        # Rows far from all the queries can be left out: together they are below the rounding.
        kept = np.flatnonzero(sizes >= _ROUNDING * sizes.mean())
        if len(kept) > _WORTH_PACKING * len(sizes):
            references, pulls = self._rows, tile.T @ self._rows[queries]
        else:
            tile = kernels.keep_columns(tile, kept.astype(np.uint32))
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


def pairs_of(z: np.ndarray, edges: np.ndarray, groups: np.ndarray) -> DirectPairs | ProductPairs:
    """Return the pairs of rows sorted by class, class k's from `edges[k]` up to `edges[k + 1]`."""
    return (ProductPairs if skips_far_rows(z) else DirectPairs)(z, edges, groups)
