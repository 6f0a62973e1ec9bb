"""The metrics of predicted classes and of their probabilities.

scikit-learn's give the same values, but check their input so thoroughly that scoring a large study
would take longer than reading it.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics.base import MeanOverRows, Metric, equal_splits
from optifeat.study.predictions import Predictions, ratio_pseudo_values


class Accuracy(MeanOverRows):
    name = title = "accuracy"
    sets_decisions = False  # Every classifier aims at it already.

    def row_values(self, predictions: Predictions) -> NDArray:
        return predictions.truth == predictions.predicted


class Loss(MeanOverRows):
    """With no loss matrix, the error rate."""

    name, title = "loss", "mean loss"
    sign, highest, factor, digits = -1, np.inf, 1, 3
    sets_decisions = False  # A loss matrix sets them, whatever the metric.

    def row_values(self, predictions: Predictions) -> NDArray:
        if predictions.loss_matrix is None:
            return predictions.truth != predictions.predicted
        return predictions.loss_matrix[predictions.predicted, predictions.truth]

    def row_range(self, predictions: Predictions) -> float:
        return 1.0 if predictions.loss_matrix is None else predictions.loss_matrix.max()


class LogLoss(MeanOverRows):
    name, title = "log_loss", "log loss"
    sign, highest, factor, digits = -1, np.inf, 1, 3

    def row_values(self, predictions: Predictions) -> NDArray:
        if (probabilities := predictions.probabilities) is None:
            return np.full(len(predictions.truth), np.nan)
        given = probabilities[np.arange(len(probabilities)), predictions.truth]
        return -np.log(np.clip(given, np.finfo(float).eps, 1))


class Matthews(Metric):
    name, title = "matthews_corrcoef", "Matthews correlation"
    lowest, factor, digits = -1.0, 1, 3

    def score(self, predictions: Predictions) -> float:
        shares = predictions.confusion / len(predictions.truth)
        actual, decided = shares.sum(axis=0), shares.sum(axis=1)
        spread = (1 - actual @ actual) * (1 - decided @ decided)
        return (shares.trace() - actual @ decided) / np.sqrt(spread) if spread > 1e-14 else 0.0


class _MeanOverClasses(Metric):
    """Each class's score is its hits over some count of rows."""

    @abstractmethod
    def _wholes(self, actual: NDArray, decided: NDArray) -> NDArray: ...

    def score(self, predictions: Predictions) -> float:
        confusion = predictions.confusion
        return np.mean(confusion.diagonal() / self._wholes(confusion.sum(0), confusion.sum(1)))

    def pseudo_values(self, predictions: Predictions) -> NDArray:
        truth, predicted = predictions.truth, predictions.predicted
        hits = predictions.class_counts(truth, truth == predicted)
        wholes = self._wholes(*map(predictions.class_counts, (truth, predicted)))
        return np.mean(list(map(ratio_pseudo_values, hits.T, wholes.T)), axis=0)


class BalancedAccuracy(_MeanOverClasses):
    name, title = "balanced_accuracy", "balanced accuracy"
    powers = (1.0,)

    def _wholes(self, actual: NDArray, decided: NDArray) -> NDArray:
        return actual

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        weights, is_hit = self.row_weights(predictions), predictions.truth == predictions.predicted
        recalls = np.bincount(predictions.truth, weights * is_hit) * predictions.n_classes
        return np.bincount(units, weights * (is_hit - recalls[predictions.truth]))


class MacroF1(_MeanOverClasses):
    name, title = "f1_macro", "macro F1"

    def _wholes(self, actual: NDArray, decided: NDArray) -> NDArray:
        return (actual + decided) / 2

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        truth, predicted, n_classes = (
            predictions.truth,
            predictions.predicted,
            predictions.n_classes,
        )
        is_hit, is_pooled = truth == predicted, not predictions.class_counts(truth).all()
        weights = np.ones(len(truth)) if is_pooled else equal_splits(predictions)
        totals = np.bincount(truth, weights) + np.bincount(predicted, weights, n_classes)
        f1 = 2 * np.bincount(truth, weights * is_hit, n_classes) / totals
        by_row = (2 * is_hit - f1[truth]) / totals[truth] - f1[predicted] / totals[predicted]
        return np.bincount(units, weights * by_row / n_classes)

    def row_range(self, predictions: Predictions) -> float:
        return 2.0  # A class's first hit gives it an F1 of two over its rows.

    def chance(self, n_classes: int) -> float:
        return 1 / n_classes  # Drawn by its share, each class has that share as its F1.
