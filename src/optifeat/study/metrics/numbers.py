"""The metrics of a predicted number."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics.base import (
    REGRESSION,
    MeanOverRows,
    Metric,
    equal_splits,
    pulls_on_mean,
)
from optifeat.study.predictions import Predictions

# Of the target's spread. Errors that agree to within this are no different.
RESOLUTION = 0.01


class _Error(Metric):
    task, has_unit = REGRESSION, True
    sign, highest, factor, digits = -1, np.inf, 1, 3
    sets_decisions = weighs_classes = False

    def row_range(self, predictions: Predictions) -> float:
        return RESOLUTION * (float(predictions.truth.std()) or 1.0)

    def size_of_errors(self, score: float) -> float:
        return score


class RootMeanSquaredError(_Error):
    name, title = "rmse", "RMSE"

    def score(self, predictions: Predictions) -> float:
        return np.sqrt(np.mean(predictions.residuals**2))

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        return _left_out(np.sqrt, predictions, units, predictions.residuals**2)

    def pulls_on_gaps(
        self, predictions: Predictions, units: NDArray, pulls: NDArray
    ) -> tuple[NDArray, float]:
        return pulls_on_mean(predictions.residuals**2, predictions, units), 2 * self.score(
            predictions
        )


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
        def unexplained(errors: NDArray, spreads: NDArray) -> NDArray:
            return errors / np.maximum(spreads, RESOLUTION * predictions.truth.var())

        spreads = (predictions.truth - equal_splits(predictions) @ predictions.truth) ** 2
        return -_left_out(unexplained, predictions, units, predictions.residuals**2, spreads)

    def pulls_on_gaps(
        self, predictions: Predictions, units: NDArray, pulls: NDArray
    ) -> tuple[NDArray, float]:
        return pulls_on_mean(predictions.residuals**2, predictions, units), predictions.truth.var()

    def row_range(self, predictions: Predictions) -> float:
        return RESOLUTION

    def size_of_errors(self, score: float) -> float:
        return 1 - score


def _left_out(
    score: Callable[..., NDArray], predictions: Predictions, units: NDArray, *values: NDArray
) -> NDArray:
    """Return the pulls on a score of means. A first-order effect misses most of a wild row's."""
    weights = equal_splits(predictions)
    rest, means = np.maximum(1 - np.bincount(units, weights), 1e-12), np.array(values) @ weights
    without = [
        np.maximum(mean - np.bincount(units, weights * own), 0) / rest
        for mean, own in zip(means, values, strict=True)
    ]
    pulls = (score(*means) - score(*without)) * rest
    return pulls - pulls.mean()
