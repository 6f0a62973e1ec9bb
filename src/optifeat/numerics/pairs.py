"""Two ways to the squared distances between float32 rows, and to a gradient through them.

A tile has a row for each of some queries and a column for every row. `pulls` takes a tile of
derivatives by minus the squared distances; `gradient` takes the sum of what it returned.
"""

import numpy as np

from optifeat.numerics.kernels import pull_together, squared_distances

_WIDEST_DIRECT = 4


class DirectPairs:
    """By differences, a column at a time. A matrix product this thin would mostly move memory."""

    def __init__(self, z: np.ndarray) -> None:
        self._columns = z.T.copy()

    def distances(self, queries: np.ndarray) -> np.ndarray:
        return squared_distances(self._columns, queries)

    def pulls(self, queries: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return pull_together(slopes, self._columns, queries)

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * pulls.T


class ProductPairs:
    """By matrix products, on rows extended to `(z, 1, |z|^2)`."""

    def __init__(self, z: np.ndarray) -> None:
        self._columns = np.ones((z.shape[1] + 2, len(z)), np.float32)
        self._columns[:-2], self._columns[-1] = z.T, np.einsum("ij,ij->i", z, z)

    def distances(self, queries: np.ndarray) -> np.ndarray:
        own = self._columns[:, queries]
        return np.concatenate([-2 * own[:-2], own[-1:], own[-2:-1]]).T @ self._columns

    def pulls(self, queries: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        z_and_one = self._columns[:-1]
        pulls = z_and_one[:, queries] @ slopes
        pulls[:, queries] += z_and_one @ slopes.T
        return pulls

    def gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * (pulls[:-1] - pulls[-1] * self._columns[:-2]).T


def pairs_of(z: np.ndarray) -> DirectPairs | ProductPairs:
    return DirectPairs(z) if z.shape[1] <= _WIDEST_DIRECT else ProductPairs(z)
