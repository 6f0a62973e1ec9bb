"""The metrics of a predicted number."""

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics.base import REGRESSION, MeanOverRows, Metric, equal_splits
from optifeat.study.predictions import Predictions

# Of the target's spread. Errors that agree to within this are no different.
_RESOLUTION = 0.01


class _Error(Metric):
    task, has_unit = REGRESSION, True
    sign, highest, factor, digits = -1, np.inf, 1, 3
    sets_decisions = weighs_classes = False

    def row_range(self, predictions: Predictions) -> float:
        return _RESOLUTION * (float(predictions.truth.std()) or 1.0)


class RootMeanSquaredError(_Error):
    name, title = "rmse", "RMSE"

    def score(self, predictions: Predictions) -> float:
        return np.sqrt(np.mean(predictions.residuals**2))

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        weights, squares = equal_splits(predictions), predictions.residuals**2
        mean = weights @ squares
        return np.bincount(units, weights * (squares - mean)) / (2 * np.sqrt(mean) or 1)


class MeanAbsoluteError(MeanOverRows, _Error):
    name, title = "mae", "mean absolute error"
    suits_the_median = True

    def row_values(self, predictions: Predictions) -> NDArray:
        return np.abs(predictions.residuals)


class R2(Metric):
    name, title = "r2", "R²"
    task, lowest, factor, digits = REGRESSION, -np.inf, 1, 3
    sets_decisions = weighs_classes = False

    def can_score(self, predictions: Predictions) -> bool:
        return super().can_score(predictions) and np.ptp(predictions.truth) > 0

    def score(self, predictions: Predictions) -> float:
        return 1 - np.mean(predictions.residuals**2) / predictions.truth.var()

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        weights, squares = equal_splits(predictions), predictions.residuals**2
        spreads = (predictions.truth - weights @ predictions.truth) ** 2
        unexplained = (weights @ squares) / (weights @ spreads)
        return np.bincount(units, weights * (unexplained * spreads - squares)) / (weights @ spreads)

    def row_range(self, predictions: Predictions) -> float:
        return _RESOLUTION
