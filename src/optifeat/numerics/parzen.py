"""Leave-one-out Parzen posteriors and their derivatives, a block of rows at a time.

Row i weighs row j by `w_ij = softmax over j != i of -|z_i - z_j|^2`, and `p(k | z_i)` is the sum
of its weights on class k. The scale of z is therefore the focus. Time is rows^2 x columns; memory
is a few tiles of block x rows.
"""

from collections.abc import Callable, Iterator

import numpy as np

from optifeat.errors import InputError
from optifeat.numerics.kernels import multiply_by_class, weigh

# (posteriors, labels) of some rows -> each row's score, and its derivative by each posterior.
RowScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# (posteriors, their gradients) -> each row's score, and its derivative by those gradients.
GradientScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_PAIRS_PER_TILE = 2**17  # two float32 tiles of this size stay in a core's own cache
_FAR = np.float32(1e30)
_FARTHEST_ROW = 1e12  # its square must stay well short of _FAR


class OutOfRangeError(InputError, FloatingPointError):
    """Bad input if a user chose the scale; an overflow to step back from if a line search did."""


class ParzenWindows:
    """The rows `z`, with labels 0 to K - 1, laid out for the pair sums.

    Results come back as float64, in the order of the rows given.
    """

    def __init__(self, z: np.ndarray, labels: np.ndarray) -> None:
        self._order = np.argsort(labels, kind="stable")
        self._labels = labels[self._order]
        self._edges = np.concatenate([[0], np.cumsum(np.bincount(labels))])
        # Float32 cancels badly far from zero. An outlier would drag the mean away from the bulk.
        centred = z[self._order] - np.median(z, axis=0)
        if not np.abs(centred).max() < _FARTHEST_ROW:
            raise OutOfRangeError(
                f"The rows must be finite and within {_FARTHEST_ROW:g} window widths of each "
                "other. Scale them down or lower the focus."
            )
        self._z = centred.astype(np.float32)
        ones = np.ones((len(z), 1), np.float32)
        squares = np.square(self._z).sum(axis=1, keepdims=True)
        # With these extra columns, one product gives whole squared distances.
        self._queries = np.hstack([-2 * self._z, squares, ones])
        self._references = np.hstack([self._z, ones, squares]).T.copy()
        self._z_and_one = np.hstack([self._z, ones])

    def posteriors(self) -> np.ndarray:
        """Return p(k | z_i), shaped (rows, classes)."""
        sums = np.concatenate([sums for _, _, sums in self._weights()])
        return self._unsorted(sums / sums.sum(axis=1, keepdims=True))

    def own_posteriors(self, focuses: np.ndarray) -> np.ndarray:
        """Return p(y_i | z_i) for the window exp(-focus * distance^2), shaped (rows, focuses)."""
        own = np.empty((len(self._z), len(focuses)))
        for rows, distances, scratch in self._distances():
            own_class = np.arange(len(distances)), self._labels[rows]
            for column, focus in enumerate(focuses):
                sums = weigh(distances, float(focus), self._edges, scratch)
                own[rows, column] = sums[own_class] / sums.sum(axis=1)
        return self._unsorted(own)

    def mean_score(self, score: RowScore) -> tuple[float, np.ndarray]:
        """Return the mean of a score of each row's posteriors, and its gradient by z."""
        total = 0.0
        pulls = np.zeros(self._z_and_one.shape)
        for rows, weights, sums in self._weights():
            total += self._score_pairs(score, rows, weights, sums)
            self._add_pulls(pulls, rows, weights)
        return total / len(self._z), self._unsorted(self._gradient(pulls)) / len(self._z)

    def stretch_slopes(self, score: RowScore) -> np.ndarray:
        """Return the derivative of each row's own score by the log-stretch of each column."""
        slopes = np.empty(self._z.shape)
        squares = np.square(self._z)
        for rows, weights, sums in self._weights():
            self._score_pairs(score, rows, weights, sums)
            # A row of the tile now sums to zero, which removes the term in z_i^2.
            slopes[rows] = 4 * self._z[rows] * (weights @ self._z) - 2 * (weights @ squares)
        return self._unsorted(slopes)

    def mean_gradient_score(self, score: GradientScore) -> tuple[float, np.ndarray]:
        """Return the mean of a score of each row's posterior gradients, and its gradient by z."""
        total = 0.0
        pulls, direct = np.zeros(self._z_and_one.shape), np.zeros(self._z.shape)
        for rows, weights, sums in self._weights():
            posteriors, gradients, centres = self._local_gradients(weights, sums)
            values, slopes = score(posteriors, gradients)
            total += values.sum()
            weights /= sums.sum(axis=1, keepdims=True)
            # To first order the score is the sum over j of w_ij levers[i, y_j] . (z_j - centre_i).
            levers = 2 * (slopes - posteriors[:, None] @ slopes)
            offsets = levers @ centres[:, :, None] + (slopes * gradients).sum((1, 2), keepdims=True)
            for k, members in enumerate(self._classes()):
                direct[members] += weights[:, members].T @ levers[:, k]
                weights[:, members] *= levers[:, k] @ self._z[members].T - offsets[:, k]
            self._add_pulls(pulls, rows, weights)
        gradient = self._unsorted(self._gradient(pulls) + direct)
        return total / len(self._z), gradient / len(self._z)

    def posterior_gradients(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield p(k | z_i) and its gradient by z_i, for blocks of rows in no stated order.

        The shapes are (block, classes) and (block, classes, columns).
        """
        for _, weights, sums in self._weights():
            posteriors, gradients, _ = self._local_gradients(weights, sums)
            yield posteriors, gradients

    def _distances(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield each block, its squared distances to all rows, and a spare tile."""
        n_rows, width = self._z.shape
        # Thin blocks starve the matrix products, the more so the wider the rows.
        block = min(n_rows, max(_PAIRS_PER_TILE // n_rows, min(32 + 2 * width, 128)))
        tiles = np.empty((2, block, n_rows), np.float32)
        for first in range(0, n_rows, block):
            rows = slice(first, min(first + block, n_rows))
            distances, spare = tiles[:, : rows.stop - first]
            np.matmul(self._queries[rows], self._references, out=distances)
            np.fill_diagonal(distances[:, rows], _FAR)
            yield rows, distances, spare

    def _weights(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield each block, its weights before normalising, and their sums by class."""
        for rows, distances, weights in self._distances():
            yield rows, weights, weigh(distances, 1.0, self._edges, weights)

    def _score_pairs(
        self, score: RowScore, rows: slice, weights: np.ndarray, sums: np.ndarray
    ) -> float:
        """Return a block's summed score, and turn `weights` into its slopes by -|z_i - z_j|^2."""
        mass = sums.sum(axis=1, keepdims=True)
        posteriors = sums / mass
        values, slopes = score(posteriors, self._labels[rows])
        through_softmax = slopes - (slopes * posteriors).sum(axis=1, keepdims=True)
        multiply_by_class(weights, through_softmax / mass, self._edges)
        return values.sum()

    def _classes(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self._edges[:-1], self._edges[1:], strict=True)]

    def _local_gradients(
        self, weights: np.ndarray, sums: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a block's posteriors, their gradients, and each row's weighted mean neighbour."""
        mass = sums.sum(axis=1, keepdims=True)
        posteriors = sums / mass
        moments = np.stack([weights[:, k] @ self._z[k] for k in self._classes()], axis=1)
        moments = moments / mass[:, :, None]
        centres = moments.sum(axis=1)
        return posteriors, 2 * (moments - posteriors[:, :, None] * centres[:, None]), centres

    def _add_pulls(self, pulls: np.ndarray, rows: slice, slopes: np.ndarray) -> None:
        """Add a tile of derivatives by -|z_i - z_j|^2 to both rows of each pair."""
        pulls[rows] += slopes @ self._z_and_one
        pulls += slopes.T @ self._z_and_one[rows]

    def _gradient(self, pulls: np.ndarray) -> np.ndarray:
        return 2 * (pulls[:, :-1] - pulls[:, -1:] * self._z)

    def _unsorted(self, values: np.ndarray) -> np.ndarray:
        restored = np.empty_like(values)
        restored[self._order] = values
        return restored
