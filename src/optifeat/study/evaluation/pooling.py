"""Means over classes, from the pooled predictions of splits that may each lack a class.

Tests need a score for each split. Every class's part in these metrics is a ratio of two sums over
the splits, so a split gets a pseudo-value: the pooled score, plus the split's first-order pull on
it times the number of splits. The pseudo-values' mean is the pooled score, and their spread gives
its error. Where all splits hold the same class counts, those of balanced accuracy and AUC are
simply the splits' own scores.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from optifeat.study.evaluation.metrics import count_below


class Pool(NamedTuple):
    """The test rows of several splits, one after another."""

    split: NDArray  # from 0, rising
    truth: NDArray
    predicted: NDArray
    class_scores: NDArray  # (rows, classes)
    class_sizes: NDArray  # among the rows that each split divides into training and test rows
    is_grouped: bool

    @property
    def n_splits(self) -> int:
        return int(self.split[-1]) + 1

    def by_split(self, values: NDArray) -> NDArray:
        return np.bincount(self.split, values, self.n_splits)

    def class_counts(self, classes: NDArray, weights: NDArray | None = None) -> NDArray:
        """Count rows by split and class, shaped (splits, classes)."""
        shape = self.n_splits, len(self.class_sizes)
        return np.bincount(self.split * shape[1] + classes, weights, np.prod(shape)).reshape(shape)


def pool_of(
    splits: Sequence[tuple[NDArray, NDArray, NDArray]],
    class_sizes: NDArray,
    is_grouped: bool = False,
) -> Pool:
    """Join each split's truth, predictions and class scores."""
    split = np.repeat(np.arange(len(splits)), [len(truth) for truth, _, _ in splits])
    truth, predicted, class_scores = map(np.concatenate, zip(*splits, strict=True))
    return Pool(split, truth, predicted, class_scores, class_sizes, is_grouped)


def pseudo_values(pool: Pool, metric: str) -> NDArray:
    """Return one value a split. They are NaN if even the pool lacks a class."""
    actual = pool.class_counts(pool.truth)
    if not actual.any(axis=0).all() or (metric == "roc_auc" and np.isnan(pool.class_scores).any()):
        return np.full(pool.n_splits, np.nan)
    if metric == "roc_auc":
        areas = (
            _area_within_splits if is_within else _area_across_splits
            for is_within in is_ranked_within_splits(pool)
        )
        return np.mean([area(pool, k) for k, area in enumerate(areas)], axis=0)
    hits = pool.class_counts(pool.truth, pool.truth == pool.predicted)
    if metric == "f1_macro":
        actual = (actual + pool.class_counts(pool.predicted)) / 2
    return np.mean(list(map(_ratio, hits.T, actual.T)), axis=0)


def is_ranked_within_splits(pool: Pool) -> NDArray:
    """Tell for each class whether its AUC can do without pairs of rows from different splits.

    Those are biased: holding out a class's rows makes it rarer in training, which lowers exactly
    their scores. It can if two or more splits hold pairs, with half of the rarer side's rows.
    With groups every split must, or the pairs would be just those within groups that mix classes.
    """
    class_counts = pool.class_counts(pool.truth)
    rest = class_counts.sum(axis=1, keepdims=True) - class_counts
    has_pairs = (class_counts > 0) & (rest > 0)
    if pool.is_grouped:
        return has_pairs.all(axis=0)
    rarer = np.where(class_counts.sum(axis=0) <= rest.sum(axis=0), class_counts, rest)
    is_enough = 2 * (rarer * has_pairs).sum(axis=0) >= rarer.sum(axis=0)
    return is_enough & (has_pairs.sum(axis=0) >= min(2, len(class_counts)))


def _ratio(parts: NDArray, wholes: NDArray) -> NDArray:
    """Return the pseudo-values of sum(parts) / sum(wholes)."""
    n_splits, n_used = len(wholes), np.count_nonzero(wholes)
    ratio = parts.sum() / wholes.sum()
    # Bessel's correction, for the splits that hold the class in place of that for all of them.
    widening = np.sqrt(n_used / (n_used - 1) * (1 - 1 / n_splits)) if n_used > 1 else 0
    return ratio + widening * n_splits * (parts - ratio * wholes) / wholes.sum()


def _area_within_splits(pool: Pool, k: int) -> NDArray:
    is_own = pool.truth == k
    # Ranked by split first, a row lies above all those of earlier splits, which are then taken off.
    ranks = np.unique(pool.class_scores[:, k], return_inverse=True)[1] + pool.split * len(is_own)
    own, rest = pool.by_split(is_own), pool.by_split(~is_own)
    below = pool.by_split(is_own * count_below(ranks, ranks[~is_own]))
    below -= own * (np.cumsum(rest) - rest)
    # Van Elteren's weights, by which a split counts in proportion to its rows and not its pairs.
    return _ratio(below / (own + rest), own * rest / (own + rest))


def _area_across_splits(pool: Pool, k: int) -> NDArray:
    is_own, scores = pool.truth == k, pool.class_scores[:, k]
    # A score that only repeats the class's share of the training rows ranks nothing, nor does that
    # of a class which they lack. Such a row ties with every other.
    n_training = pool.class_sizes.sum() - np.bincount(pool.split)
    shares = (pool.class_sizes[k] - pool.by_split(is_own)) / np.maximum(n_training, 1)
    is_ranked = np.isfinite(scores) & (np.abs(scores - shares[pool.split]) > 1e-12)

    def side(rows: NDArray, signed: NDArray) -> NDArray:
        rivals = signed[~rows & is_ranked]
        lead = is_ranked * (count_below(signed, rivals) - len(rivals) / 2) / np.sum(~rows)
        return _ratio(pool.by_split(rows * (0.5 + lead)), pool.by_split(rows))

    # Each side's mean is the area, and a split pulls on it through both, as in DeLong's variance.
    own, rest = side(is_own, scores), side(~is_own, -scores)
    return own + rest - rest.mean()
