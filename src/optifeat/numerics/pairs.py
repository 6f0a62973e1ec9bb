"""Two ways to the squared distances between float32 rows, and to a gradient through them.

A tile has a row for each of some queries and a column for every row. `pulls` takes a tile of
derivatives by minus the squared distances; `gradient` takes the sum of what it returned.
"""

from math import ceil

import numpy as np

from optifeat.numerics.kernels import pull_together, squared_distances

_WIDEST_DIRECT = 4
_PANEL = 8  # BLAS multiplies whole panels of columns fastest, even if the last is partly zeros


class DirectPairs:
    """By differences, a column at a time. A matrix product this thin would mostly move memory."""

    def __init__(self, z: np.ndarray) -> None:
        self._columns = z.T.copy()

    def distances(self, queries: slice) -> np.ndarray:
        return squared_distances(self._columns, positions(queries))

    def pulls(self, queries: slice, slopes: np.ndarray) -> np.ndarray:
        return pull_together(slopes, self._columns, positions(queries))

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * pulls.T


class ProductPairs:
    """By matrix products, on rows extended to `(1, |z|^2, z)`."""

    def __init__(self, z: np.ndarray) -> None:
        self._z = slice(2, 2 + z.shape[1])
        self._rows = np.zeros((len(z), ceil(self._z.stop / _PANEL) * _PANEL), np.float32)
        self._rows[:, 0], self._rows[:, 1] = 1, np.einsum("ij,ij->i", z, z)
        self._rows[:, self._z] = z

    def distances(self, queries: slice) -> np.ndarray:
        rows = self._rows[:, : self._z.stop]
        partners = -2 * rows[queries]
        partners[:, :2] = rows[queries, 1::-1]
        return partners @ rows.T

    def pulls(self, queries: slice, slopes: np.ndarray) -> np.ndarray:
        pulls = slopes.T @ self._rows[queries]
        pulls[queries] += slopes @ self._rows
        return pulls

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * (pulls[:, self._z] - pulls[:, :1] * self._rows[:, self._z])


def positions(queries: slice) -> np.ndarray:
    return np.arange(queries.start, queries.stop, queries.step)


def pairs_of(z: np.ndarray) -> DirectPairs | ProductPairs:
    return DirectPairs(z) if z.shape[1] <= _WIDEST_DIRECT else ProductPairs(z)
