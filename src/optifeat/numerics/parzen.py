"""Leave-one-out Parzen posteriors and their derivatives, a block of rows at a time.

Row i weighs row j by `w_ij = softmax over j != i of -|z_i - z_j|^2`, and `p(k | z_i)` is the sum
of its weights on class k. The scale of z is therefore the focus. Time is rows^2 x columns; memory
is one tile of block x rows for each thread. Given groups, j runs over the rows outside i's group.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil

import numpy as np

from optifeat.errors import InputError
from optifeat.numerics.kernels import multiply_by_class, own_shares
from optifeat.numerics.pairs import pairs_of, positions, skips_far_rows
from optifeat.numerics.threads import borrowed_threads, in_order

# (posteriors, labels) of some rows -> each row's score, and its derivative by each posterior.
RowScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# (posteriors, their gradients) -> each row's score, and its derivative by those gradients.
GradientScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_PAIRS_PER_TILE = 2**19  # A short table takes as many blocks at once as this allows.
_MOST_SCORED = 1500  # rows that suffice to compare focuses
_SURVEYED_ROWS = 32
_FARTHEST_ROW = 1e12  # its square must stay well inside float32


class OutOfRangeError(InputError, FloatingPointError):
    """Bad input if a user chose the scale; an overflow to step back from if a line search did."""


class ParzenWindows:
    """The rows `z`, with labels 0 to K - 1, laid out for the pair sums.

    Results come back as float64, in the order of the rows given. With `local_blocks`, each class is
    sorted along the widest column, so that `mean_score` can skip the rows far from a whole block.
    """

    def __init__(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None = None,
        *,
        local_blocks: bool = False,
    ) -> None:
        some = np.sort(z[:: max(len(z) // _SURVEYED_ROWS, 1)], axis=0)
        is_local = local_blocks and skips_far_rows(z) and len(z) ** 2 > _PAIRS_PER_TILE
        codes = labels.astype(np.min_scalar_type(labels.max()))  # Short integers sort far faster.
        keys = (z[:, some.var(axis=0).argmax()], codes) if is_local else (codes,)
        self._order = np.lexsort(keys)
        self._labels = labels[self._order]
        self._edges = np.concatenate([[0], np.cumsum(np.bincount(labels))])
        centred = z.take(self._order, axis=0).astype(float, copy=False)
        # Float32 cancels badly far from zero. An outlier would drag a mean away from the bulk.
        centred -= some[len(some) // 2]
        if not max(centred.max(), -centred.min()) < _FARTHEST_ROW:
            raise OutOfRangeError(
                f"The rows must be finite and within {_FARTHEST_ROW:g} window widths of each "
                "other. Scale them down or lower the focus."
            )
        self._z = centred.astype(np.float32)
        self._groups = np.asarray([] if groups is None else groups[self._order], np.int32)
        self._pairs = pairs_of(self._z, self._edges, self._groups)

    @borrowed_threads
    def posteriors(self) -> np.ndarray:
        """Return p(k | z_i), shaped (rows, classes)."""
        blocks = in_order(lambda rows: self._pairs.weights(rows)[1], self._blocks())
        sums = np.concatenate([*blocks])
        return self._unsorted(sums / sums.sum(axis=1, keepdims=True))

    @borrowed_threads
    def own_posteriors(self, focus: float, n_octaves: int) -> tuple[np.ndarray, np.ndarray]:
        """Return p(y_i | z_i) in the window exp(-focus * distance^2), as the focus keeps doubling.

        In a long table only evenly spaced rows of each class are scored, against all the others.
        The result is shaped (scored rows, octaves), and comes with those rows' labels.
        """
        step = ceil(len(self._z) / _MOST_SCORED)

        def block(rows: slice) -> np.ndarray:
            tile = self._pairs.distances(rows)
            return own_shares(tile, positions(rows), self._edges, self._groups, focus, n_octaves)

        return np.concatenate([*in_order(block, self._blocks(step))]), self._labels[::step]

    @borrowed_threads
    def mean_score(self, score: RowScore) -> tuple[float, np.ndarray]:
        """Return the mean of a score of each row's posteriors, and its gradient by z."""

        def block(rows: slice) -> tuple[float, np.ndarray]:
            total, weights, factors = self._score_pairs(score, rows)
            return total, self._pairs.pulls(rows, weights, factors)

        total, pulls = self._summed(block)
        return total / len(self._z), self._unsorted(self._pairs.gradient(pulls / len(self._z)))

    @borrowed_threads
    def stretch_slopes(self, score: RowScore) -> np.ndarray:
        """Return the derivative of each row's own score by the log-stretch of each column."""
        squares = np.square(self._z)

        def block(rows: slice) -> np.ndarray:
            _, slopes, factors = self._score_pairs(score, rows)
            multiply_by_class(slopes, factors, self._edges)
            # A row of the tile sums to zero, which removes the term in z_i^2.
            return 4 * self._z[rows] * (slopes @ self._z) - 2 * (slopes @ squares)

        return self._unsorted(np.concatenate([*in_order(block, self._blocks())]))

    @borrowed_threads
    def mean_gradient_score(self, score: GradientScore) -> tuple[float, np.ndarray]:
        """Return the mean of a score of each row's posterior gradients, and its gradient by z."""

        def block(rows: slice) -> tuple[float, np.ndarray]:
            weights, sums = self._pairs.weights(rows)
            posteriors, gradients, centres = self._local_gradients(weights, sums)
            values, slopes = score(posteriors, gradients)
            weights /= sums.sum(axis=1, keepdims=True)
            # To first order the score is the sum over j of w_ij levers[i, y_j] . (z_j - centre_i).
            levers = 2 * (slopes - posteriors[:, None] @ slopes)
            offsets = levers @ centres[:, :, None] + (slopes * gradients).sum((1, 2), keepdims=True)
            direct = np.empty(self._z.shape)
            for k, members in enumerate(self._classes()):
                direct[members] = weights[:, members].T @ levers[:, k]
                weights[:, members] *= levers[:, k] @ self._z[members].T - offsets[:, k]
            pulls = self._pairs.pulls(rows, weights, np.ones_like(sums))
            return values.sum(), direct + self._pairs.gradient(pulls)

        total, gradient = self._summed(block)
        return total / len(self._z), self._unsorted(gradient) / len(self._z)

    def posterior_gradients(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield p(k | z_i) and its gradient by z_i, for blocks of rows in no stated order.

        The shapes are (block, classes) and (block, classes, columns).
        """
        return in_order(
            lambda rows: self._local_gradients(*self._pairs.weights(rows))[:2], self._blocks()
        )

    def _blocks(self, step: int = 1) -> list[slice]:
        """Split every `step`-th row into the same blocks, whatever the number of threads."""
        n_rows, block = len(self._z), self._pairs.block
        span = step * block * max(_PAIRS_PER_TILE // (block * n_rows), 1)
        return [slice(first, min(first + span, n_rows), step) for first in range(0, n_rows, span)]

    def _summed(
        self, block: Callable[[slice], tuple[float, np.ndarray]]
    ) -> tuple[float, np.ndarray]:
        """Add up the number and the array that each block gives."""
        parts = in_order(block, self._blocks())
        total, array = next(parts)
        for value, part in parts:
            total += value
            array += part
        return total, array

    def _score_pairs(self, score: RowScore, rows: slice) -> tuple[float, np.ndarray, np.ndarray]:
        """Return a block's summed score, its weights, and a factor for each row and class.

        A weight times its factor is the score's slope by -|z_i - z_j|^2.
        """
        tile, sums = self._pairs.weights(rows)
        mass = sums.sum(axis=1, keepdims=True)
        posteriors = sums / mass
        values, slopes = score(posteriors, self._labels[rows])
        through_softmax = slopes - (slopes * posteriors).sum(axis=1, keepdims=True)
        return values.sum(), tile, through_softmax / mass

    def _classes(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self._edges)]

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

    def _unsorted(self, values: np.ndarray) -> np.ndarray:
        restored = np.empty(values.shape)
        restored[self._order] = values
        return restored
