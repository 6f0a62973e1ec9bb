"""Leave-one-out Parzen posteriors, their derivatives, and the width of their window.

Row i weighs row j by `w_ij = softmax over j != i of -|z_i - z_j|^2`, and `p(k | z_i)` is the sum
of its weights on class k. The scale of z is therefore the focus. Time is rows^2 x columns; memory
is one tile of block x rows for each thread. Given groups, j runs over the rows outside i's group.
A row's sample weight multiplies its part in the others' sums, and in every mean.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from optifeat.errors import InputError
from optifeat.numerics.columns import total_variance
from optifeat.numerics.groups import INDEPENDENT, Design
from optifeat.numerics.pairs import (
    References,
    multiply_by_class,
    own_shares,
    pairs_of,
    positions,
    skips_far_rows,
)
from optifeat.numerics.threads import borrowed_threads, in_order

POSTERIOR_FLOOR = 0.01  # added before a training cost takes the logarithm, against outliers

# (posteriors, labels) of some rows -> each row's score, and its derivative by each posterior.
RowScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# (posteriors, their gradients) -> each row's score, and its derivative by those gradients.
GradientScore = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_PAIRS_PER_TILE = 2**19  # A short table takes as many blocks at once as this allows.
_MOST_SCORED = 1500  # rows that suffice to compare focuses
_SURVEYED_ROWS = 32
_FARTHEST_ROW = 1e12  # its square must stay well inside float32

# For rows of unit total variance: from a window that covers them all to one that holds a neighbour.
_FOCUSES = 2.0 ** np.arange(-4, 13)
_SHARPEST = 4
_SLIGHT = 0.05  # nats a row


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
        design: Design = INDEPENDENT,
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
        self._references = References.of(self._edges, design.take(self._order))
        self._pairs = pairs_of(self._z, self._references)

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
        The result is shaped (scored rows, octaves), and comes with those rows' positions.
        """
        step = ceil(len(self._z) / _MOST_SCORED)

        def block(rows: slice) -> np.ndarray:
            tile = self._pairs.distances(rows)
            return own_shares(tile, positions(rows), *self._references, focus, n_octaves)

        return np.concatenate([*in_order(block, self._blocks(step))]), self._order[::step]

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
        """Return the mean of a score of each row's posterior gradients, and its gradient by z.

        It takes no sample weights.
        """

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

        The shapes are (block, classes) and (block, classes, columns). Each gradient is multiplied
        by the root of its row's sample weight, ready for a sum of squares.
        """

        def block(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            posteriors, gradients, _ = self._local_gradients(*self._pairs.weights(rows))
            gradients *= np.sqrt(self._sample_weight(rows))[:, None, None]
            return posteriors, gradients

        return in_order(block, self._blocks())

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
        counts = self._sample_weight(rows)
        return (counts * values).sum(), tile, through_softmax / mass * counts[:, None]

    def _sample_weight(self, rows: slice) -> np.ndarray:
        weights = self._references.sample_weight
        return weights[rows] if len(weights) else np.ones(1)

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


class Focus(NamedTuple):
    magnitude: float  # r in the window exp(-r * distance^2)
    log_likelihood: float


def best_focus(z: np.ndarray, labels: np.ndarray, design: Design = INDEPENDENT) -> Focus:
    """Return the focus under which the labels are likeliest."""
    focuses, scores, scored = _scored_focuses(z, labels, design)
    return _peak(focuses, design.take(scored).mean(scores))


def sufficient_focus(z: np.ndarray, labels: np.ndarray, design: Design = INDEPENDENT) -> float:
    """Return the likeliest focus or, if that parts the classes, the least that does about as well.

    Sharpening further would leave a gradient only at the closest pair of rows. Each class is judged
    by itself, since a small one hardly moves the mean.
    """
    focuses, scores, scored = _scored_focuses(z, labels, design)
    means = design.take(scored).mean(scores)
    likeliest = _peak(focuses, means)
    members = (labels[scored] == k for k in np.unique(labels[scored]))
    by_class = np.array([design.take(scored[own]).mean(scores[own]) for own in members])
    at_best = by_class[:, means.argmax()]
    if min(likeliest.log_likelihood, np.median(at_best)) < -_SLIGHT:
        return likeliest.magnitude
    shortfalls = (at_best[:, None] - by_class).max(axis=0)
    first = (shortfalls <= _SLIGHT).argmax()
    around = [first, max(first - 1, 0)]
    least = 2 ** np.interp(_SLIGHT, shortfalls[around], np.log2(focuses[around]))
    return min(float(least), likeliest.magnitude)


def calibrated_posteriors(
    z: np.ndarray, labels: np.ndarray, focus: float | None = None, design: Design = INDEPENDENT
) -> np.ndarray:
    """Return the posteriors at a focus, by default the best, with log-odds scaled to be likeliest.

    A window flattens the log-odds of Gaussian classes by a constant factor. This undoes it at the
    best focus, but never sharpens a given one, whose blur was asked for. Where z says nothing the
    factor falls to 0, which leaves the class shares.
    """
    magnitude = focus or best_focus(z, labels, design).magnitude
    sharpest = 1 if focus else _SHARPEST
    posteriors = ParzenWindows(z * np.sqrt(magnitude), labels, design).posteriors()
    shares = design.shares(labels)
    evidence = log_mixed(posteriors, shares, len(z)) - np.log(shares)

    def log_posteriors(factor: float) -> np.ndarray:
        return log_softmax(factor * evidence + np.log(shares), axis=1)

    def surprise(factor: float) -> float:
        return -float(design.mean(log_posteriors(factor)[np.arange(len(z)), labels]))

    return np.exp(log_posteriors(minimize_scalar(surprise, bounds=(0, sharpest)).x))


def _scored_focuses(
    z: np.ndarray, labels: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the focuses tried, some rows' log-likelihoods under each, and which rows they are."""
    variance = total_variance(z, design.weights) or 1.0
    windows = ParzenWindows(z / np.sqrt(variance), labels, design)
    own, scored = windows.own_posteriors(_FOCUSES[0], len(_FOCUSES))
    scores = log_mixed(own, design.shares(labels)[labels[scored], None], len(z))
    return _FOCUSES / variance, scores, scored


def _peak(focuses: np.ndarray, scores: np.ndarray) -> Focus:
    """Return the top of the parabola through the best score and its neighbours."""
    best, octaves = scores.argmax(), 0.0
    if 0 < best < len(scores) - 1:
        below, above = scores[best] - scores[[best - 1, best + 1]]
        octaves = (below - above) / (below + above) / 2
    return Focus(focuses[best] * 2**octaves, scores[best])


def log_mixed(posteriors: np.ndarray, shares: np.ndarray, n_rows: int) -> np.ndarray:
    """Mix in one row's worth of the class shares, so that a lone outlier costs a finite amount."""
    return np.log((posteriors * (n_rows - 1) + shares) / n_rows)
