"""A 90 % interval around a predicted number, from the errors of held-out predictions."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from optifeat.study.predictions import Predictions

COVERAGE = 0.9
_MOST_BINS, _ROWS_A_BIN = 8, 100
_LEAST_SCALE = 0.1  # of the mean error


@dataclass(frozen=True, eq=False)
class PredictionInterval:
    """Conformal: as wide as the held-out errors were, among predictions of about this size."""

    levels: NDArray  # predictions, rising
    margins: NDArray  # at each of them
    least: float  # zero, if the target has never been negative

    @classmethod
    def fit(cls, held_out: Predictions) -> Self:
        predicted, errors = held_out.predicted, np.abs(held_out.residuals)
        n_bins = np.clip(len(errors) // _ROWS_A_BIN, 1, _MOST_BINS)
        # Equal predictions share a bin, so that the levels rise.
        edges = np.quantile(predicted, np.arange(1, n_bins) / n_bins)
        bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
        levels, scales = (np.bincount(bins, own) / np.bincount(bins) for own in (predicted, errors))
        scales = np.maximum(scales, _LEAST_SCALE * errors.mean() or 1.0)
        ratios = np.sort(errors / np.interp(predicted, levels, scales))
        factor = ratios[min(math.ceil(COVERAGE * (len(ratios) + 1)), len(ratios)) - 1]
        return cls(levels, factor * scales, 0.0 if held_out.truth.min() >= 0 else -np.inf)

    def around(self, predicted: NDArray) -> tuple[NDArray, NDArray]:
        margins = np.interp(predicted, self.levels, self.margins)
        lower = np.maximum(predicted - margins, np.minimum(self.least, predicted))
        return lower, predicted + margins
