"""The area under the ROC curve of each class against the rest, averaged over the classes."""

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics.base import Metric
from optifeat.study.predictions import Predictions, ratio_pseudo_values


class RocAuc(Metric):
    name, title = "roc_auc", "ROC AUC"
    sets_decisions = weighs_classes = False

    def score(self, predictions: Predictions) -> float:
        if np.isnan(predictions.class_scores).any():
            return np.nan
        truth = predictions.truth
        areas = [
            _count_below(scores[truth == k], scores[truth != k]).mean() / np.sum(truth != k)
            for k, scores in enumerate(predictions.class_scores.T)
        ]
        return float(np.mean(areas))

    def pooled(self, predictions: Predictions) -> float:
        return self.pseudo_values(predictions).mean() if self.can_score(predictions) else np.nan

    def pseudo_values(self, predictions: Predictions) -> NDArray:
        if np.isnan(predictions.class_scores).any():
            return np.full(predictions.n_splits, np.nan)
        areas = (
            _area_within_splits if is_within else _area_across_splits
            for is_within in is_ranked_within_splits(predictions)
        )
        return np.mean([area(predictions, k) for k, area in enumerate(areas)], axis=0)

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        within = enumerate(is_ranked_within_splits(predictions))
        return np.bincount(units, np.mean([_placements(predictions, *one) for one in within], 0))


def is_ranked_within_splits(predictions: Predictions) -> NDArray:
    """Tell for each class whether its AUC can do without pairs of rows from different splits.

    Those are biased: holding out a class's rows makes it rarer in training, which lowers exactly
    their scores. It can if two or more splits hold pairs, with half of the rarer side's rows.
    With groups every split must, or the pairs would be just those within groups that mix classes.
    """
    class_counts = predictions.class_counts(predictions.truth)
    rest = class_counts.sum(axis=1, keepdims=True) - class_counts
    has_pairs = (class_counts > 0) & (rest > 0)
    if predictions.is_grouped:
        return has_pairs.all(axis=0)
    rarer = np.where(class_counts.sum(axis=0) <= rest.sum(axis=0), class_counts, rest)
    is_enough = 2 * (rarer * has_pairs).sum(axis=0) >= rarer.sum(axis=0)
    return is_enough & (has_pairs.sum(axis=0) >= min(2, len(class_counts)))


def _count_below(values: NDArray, others: NDArray) -> NDArray:
    """Count the others that lie below each value, and an equal one as half."""
    rising = np.sort(others)
    return (np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")) / 2


def _area_within_splits(pool: Predictions, k: int) -> NDArray:
    is_own = pool.truth == k
    # Ranked by split first, a row lies above all those of earlier splits, which are then taken off.
    ranks = np.unique(pool.class_scores[:, k], return_inverse=True)[1] + pool.split * len(is_own)
    own, rest = pool.by_split(is_own), pool.by_split(~is_own)
    below = pool.by_split(is_own * _count_below(ranks, ranks[~is_own]))
    below -= own * (np.cumsum(rest) - rest)
    # Van Elteren's weights, by which a split counts in proportion to its rows and not its pairs.
    return ratio_pseudo_values(below / (own + rest), own * rest / (own + rest))


def _area_across_splits(pool: Predictions, k: int) -> NDArray:
    is_own, scores = pool.truth == k, pool.class_scores[:, k]
    # A score that only repeats the class's share of the training rows ranks nothing, nor does that
    # of a class which they lack. Such a row ties with every other.
    n_training = pool.class_sizes.sum() - np.bincount(pool.split)
    shares = (pool.class_sizes[k] - pool.by_split(is_own)) / np.maximum(n_training, 1)
    is_ranked = np.isfinite(scores) & (np.abs(scores - shares[pool.split]) > 1e-12)

    def side(rows: NDArray, signed: NDArray) -> NDArray:
        rivals = signed[~rows & is_ranked]
        lead = is_ranked * (_count_below(signed, rivals) - len(rivals) / 2) / np.sum(~rows)
        return ratio_pseudo_values(pool.by_split(rows * (0.5 + lead)), pool.by_split(rows))

    # Each side's mean is the area, and a split pulls on it through both, as in DeLong's variance.
    own, rest = side(is_own, scores), side(~is_own, -scores)
    return own + rest - rest.mean()


def _placements(pool: Predictions, k: int, is_within_splits: bool) -> NDArray:
    """DeLong's, among the rows of each split or else among all."""
    is_own, scores = pool.truth == k, pool.class_scores[:, k]
    ends = np.cumsum(np.bincount(pool.split))[:-1] if is_within_splits else np.array([], int)
    parts = np.split(np.arange(len(scores)), ends)
    sides = [(rows[is_own[rows]], rows[~is_own[rows]]) for rows in parts]
    sides = [(own, rest) for own, rest in sides if len(own) and len(rest)]
    pulls, areas = np.zeros(len(scores)), []
    for own, rest in sides:
        above = _count_below(scores[own], scores[rest]) / len(rest)
        below = 1 - _count_below(scores[rest], scores[own]) / len(own)
        areas.append(area := above.mean())
        pulls[own], pulls[rest] = (above - area) / len(own), (below - area) / len(rest)
    # A split's distance from the others is mostly the doing of its rarer side.
    for (own, rest), distance in zip(sides, areas - np.mean(areas), strict=True):
        share = len(rest) / (len(own) + len(rest))
        pulls[own] += distance * share / len(own)
        pulls[rest] += distance * (1 - share) / len(rest)
    return pulls / len(sides)
