"""How far each held-out prediction pulls a series' mean score up or down.

The pulls are the metric's influence function, and add up to zero. Summed by row or by group, their
spread measures how the score would vary with other test rows.
"""

import numpy as np
from numpy.typing import NDArray

from optifeat.study.cell import CLASS_AVERAGES
from optifeat.study.evaluation.metrics import count_below
from optifeat.study.evaluation.pooling import Pool, is_ranked_within_splits


def influence(pool: Pool, metric: str, loss_matrix: NDArray | None = None) -> NDArray:
    """Return one value a prediction. They are NaN where the metric is undefined."""
    weights, is_hit = row_weights(pool, metric), pool.truth == pool.predicted
    if metric not in CLASS_AVERAGES:
        values = is_hit if metric == "accuracy" else ~is_hit
        if metric == "loss" and loss_matrix is not None:
            values = loss_matrix[pool.predicted, pool.truth]
        return weights * (values - weights @ values)
    n_classes = len(pool.class_sizes)
    is_untested = len(np.unique(pool.truth)) < n_classes
    if is_untested or (metric == "roc_auc" and np.isnan(pool.class_scores).any()):
        return np.full(len(weights), np.nan)
    if metric == "balanced_accuracy":
        recalls = np.bincount(pool.truth, weights * is_hit) * n_classes
        return weights * (is_hit - recalls[pool.truth])
    if metric == "f1_macro":
        return _on_f1(pool, is_hit) / n_classes
    within = is_ranked_within_splits(pool)
    return np.mean([_on_area(pool, k, within[k]) for k in range(n_classes)], axis=0)


def row_weights(pool: Pool, metric: str) -> NDArray:
    """Return each prediction's share in the mean. In a mean over classes, a rare one has more."""
    if metric not in CLASS_AVERAGES:
        return 1 / (pool.n_splits * np.bincount(pool.split)[pool.split])
    counts = pool.class_counts(pool.truth)
    if counts.all():
        return 1 / (counts.size * counts[pool.split, pool.truth])
    return 1 / (counts.shape[1] * counts.sum(axis=0)[pool.truth])


def _on_f1(pool: Pool, is_hit: NDArray) -> NDArray:
    """A class's F1 is twice its hits over the sum of its rows and its predictions."""
    n_classes = len(pool.class_sizes)
    is_pooled = not pool.class_counts(pool.truth).all()
    weights = np.ones(len(is_hit)) if is_pooled else row_weights(pool, "accuracy")
    totals = np.bincount(pool.truth, weights) + np.bincount(pool.predicted, weights, n_classes)
    f1 = 2 * np.bincount(pool.truth, weights * is_hit, n_classes) / totals
    as_truth, as_prediction = (2 * is_hit - f1[pool.truth]), -f1[pool.predicted]
    return weights * (as_truth / totals[pool.truth] + as_prediction / totals[pool.predicted])


def _on_area(pool: Pool, k: int, is_within_splits: bool) -> NDArray:
    """DeLong's placements, among the rows of each split or else among all."""
    is_own, scores = pool.truth == k, pool.class_scores[:, k]
    ends = np.cumsum(np.bincount(pool.split))[:-1] if is_within_splits else np.array([], int)
    parts = np.split(np.arange(len(scores)), ends)
    sides = [(rows[is_own[rows]], rows[~is_own[rows]]) for rows in parts]
    sides = [(own, rest) for own, rest in sides if len(own) and len(rest)]
    pulls, areas = np.zeros(len(scores)), []
    for own, rest in sides:
        above = count_below(scores[own], scores[rest]) / len(rest)
        below = 1 - count_below(scores[rest], scores[own]) / len(own)
        areas.append(area := above.mean())
        pulls[own], pulls[rest] = (above - area) / len(own), (below - area) / len(rest)
    # A split's distance from the others is mostly the doing of its rarer side.
    for (own, rest), distance in zip(sides, areas - np.mean(areas), strict=True):
        share = len(rest) / (len(own) + len(rest))
        pulls[own] += distance * share / len(own)
        pulls[rest] += distance * (1 - share) / len(rest)
    return pulls / len(sides)
