"""The metrics of a predicted number."""

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics.base import REGRESSION, MeanOverRows, Metric, equal_splits
from optifeat.study.predictions import Predictions

# Of the target's spread. Errors that agree to within this are no different.
RESOLUTION = 0.01


class _Error(Metric):
    task, has_unit = REGRESSION, True
    sign, highest, factor, digits = -1, np.inf, 1, 3
    sets_decisions = weighs_classes = False

    def row_range(self, predictions: Predictions) -> float:
        return RESOLUTION * (float(predictions.truth.std()) or 1.0)


class RootMeanSquaredError(_Error):
    name, title = "rmse", "RMSE"

    def score(self, predictions: Predictions) -> float:
        return np.sqrt(np.mean(predictions.residuals**2))

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        """Each unit is left out in earnest: a first-order effect halves that of one wild row."""
        weights, squares = equal_splits(predictions), predictions.residuals**2
        mean, rest = weights @ squares, np.maximum(1 - np.bincount(units, weights), 1e-12)
        without = np.maximum(mean - np.bincount(units, weights * squares), 0) / rest
        pulls = (np.sqrt(mean) - np.sqrt(without)) * rest
        return pulls - pulls.mean()

    def pulls_on_gaps(
        self, predictions: Predictions, units: NDArray, pulls: NDArray
    ) -> tuple[NDArray, float]:
        return _pulls_on_squares(predictions, units), 2 * self.score(predictions)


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

    def pulls_on_gaps(
        self, predictions: Predictions, units: NDArray, pulls: NDArray
    ) -> tuple[NDArray, float]:
        return _pulls_on_squares(predictions, units), predictions.truth.var()

    def row_range(self, predictions: Predictions) -> float:
        return RESOLUTION


def _pulls_on_squares(predictions: Predictions, units: NDArray) -> NDArray:
    weights, squares = equal_splits(predictions), predictions.residuals**2
    return np.bincount(units, weights * (squares - weights @ squares))
