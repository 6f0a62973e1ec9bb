"""Scores of predictions. scikit-learn's give the same values, but check their input so
thoroughly that scoring a large study would take longer than reading it."""

import numpy as np
from numpy.typing import NDArray

from optifeat.study.cell import CLASS_AVERAGES


def all_metrics(
    truth: NDArray, predicted: NDArray, class_scores: NDArray, loss_matrix: NDArray | None
) -> dict[str, float]:
    """Score class numbers, and `class_scores` of shape (rows, classes).

    A mean over classes is NaN if the rows lack one: the mean over the rest is another measure.
    """
    n_classes = class_scores.shape[1]
    pairs = predicted.astype(np.int64) * n_classes + truth
    confusion = np.bincount(pairs, minlength=n_classes**2).reshape(n_classes, n_classes)
    hits, actual, decided = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    losses = 1 - np.eye(n_classes) if loss_matrix is None else loss_matrix
    scores = {"accuracy": hits.sum() / len(truth), "loss": (confusion * losses).sum() / len(truth)}
    if not actual.all():
        return scores | dict.fromkeys(CLASS_AVERAGES, np.nan)
    return scores | {
        "balanced_accuracy": np.mean(hits / actual),
        "f1_macro": np.mean(2 * hits / (actual + decided)),
        "roc_auc": _mean_area(truth, class_scores),
    }


def guessing_scores(
    guess: int, class_sizes: list[int], loss_matrix: NDArray | None
) -> dict[str, float]:
    """Score always deciding one class, on rows with these class sizes."""
    shares = np.array(class_sizes) / sum(class_sizes)
    return {
        "accuracy": shares[guess],
        "balanced_accuracy": 1 / len(shares),
        "f1_macro": 2 * shares[guess] / (1 + shares[guess]) / len(shares),
        "roc_auc": 0.5,
        "loss": 1 - shares[guess] if loss_matrix is None else loss_matrix[guess] @ shares,
    }


def count_below(values: NDArray, others: NDArray) -> NDArray:
    """Count the others that lie below each value, and an equal one as half."""
    rising = np.sort(others)
    return (np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")) / 2


def _mean_area(truth: NDArray, class_scores: NDArray) -> float:
    """Average each class's area under the ROC curve against the rest."""
    if np.isnan(class_scores).any():
        return np.nan
    areas = [
        count_below(scores[truth == k], scores[truth != k]).mean() / np.sum(truth != k)
        for k, scores in enumerate(class_scores.T)
    ]
    return float(np.mean(areas))
