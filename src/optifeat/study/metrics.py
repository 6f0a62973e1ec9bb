"""Scores of predictions. scikit-learn's give the same values, but check their input so
thoroughly that scoring a large study would take longer than reading it."""

import numpy as np
from numpy.typing import NDArray


def all_metrics(
    truth: NDArray, predicted: NDArray, class_scores: NDArray, loss_matrix: NDArray | None
) -> dict[str, float]:
    """Score class numbers, and `class_scores` of shape (rows, classes)."""
    n_classes = class_scores.shape[1]
    pairs = predicted.astype(np.int64) * n_classes + truth
    confusion = np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)
    hits, actual, decided = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    present, involved = actual > 0, actual + decided > 0
    losses = 1 - np.eye(n_classes) if loss_matrix is None else loss_matrix
    return {
        "accuracy": hits.sum() / len(truth),
        "balanced_accuracy": np.mean(hits[present] / actual[present]),
        "f1_macro": np.mean(2 * hits[involved] / (actual + decided)[involved]),
        "roc_auc": _mean_area(truth, class_scores, np.flatnonzero(present)),
        "loss": (confusion * losses).sum() / len(truth),
    }


def _mean_area(truth: NDArray, class_scores: NDArray, classes: NDArray) -> float:
    """Average each class's area under the ROC curve against the rest."""
    if len(classes) < 2 or np.isnan(class_scores).any():
        return np.nan
    areas = []
    for k in classes:
        own, rest = class_scores[truth == k, k], np.sort(class_scores[truth != k, k])
        beaten = np.searchsorted(rest, own, "left") + np.searchsorted(rest, own, "right")
        areas.append(beaten.mean() / (2 * len(rest)))
    return float(np.mean(areas))
