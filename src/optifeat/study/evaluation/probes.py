"""Looking into a fitted pipeline: by shuffling columns of its test rows, or the target."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from optifeat.data.encoding import Rows
from optifeat.study.predictions import Predictions
from optifeat.study.splits.folds import by_first_appearance, proportional_order

# Among more, one column alone changes no decision, and a copy for each would be too much.
MOST_SHUFFLED_ALONE = 500
# What one split may have to predict, unless that would leave it too few rows of its own.
_MOST_PREDICTIONS, _MOST_VALUES, _FEWEST_ROWS = 10_000, 20_000_000, 20
_MOST_REPEATS, _FEWEST_HALVES = 5, 40
_LOADED_OUTPUTS = 2


@dataclass(frozen=True)
class ShuffledRows:
    """Copies of some test rows, in which the `swapped` cells have other held-out rows' values.

    Either the rows come whole and then once for each column, or each copy swaps a random half.
    """

    positions: NDArray  # in the table
    donors: NDArray
    swapped: NDArray  # (copies, columns)

    @classmethod
    def of(
        cls, rows: Rows, test: NDArray, donors: NDArray, strata: NDArray, width: int, seed: int
    ) -> "ShuffledRows":
        random, n_columns = (
            np.random.default_rng(seed),
            rows.numeric.shape[1] + rows.nominal.shape[1],
        )
        is_wide, n_predictions = (
            n_columns > MOST_SHUFFLED_ALONE,
            min(_MOST_PREDICTIONS, _MOST_VALUES // width),
        )
        n_parts = _FEWEST_HALVES if is_wide else n_columns + 1
        most = max(n_predictions // n_parts, _FEWEST_ROWS, len(np.unique(strata[test])))
        test = test[proportional_order(by_first_appearance(strata[test]), random, 1)[:most]]
        if is_wide:
            positions = np.tile(test, max(n_predictions // len(test), _FEWEST_HALVES))
            swapped = random.integers(2, size=(len(positions), n_columns), dtype=bool)
        else:
            test = np.tile(test, min(most // len(test), _MOST_REPEATS))
            positions = np.tile(test, n_parts)
            swapped = np.repeat(np.eye(n_parts, n_columns, -1, dtype=bool), len(test), axis=0)
        drawn = random.permutation(np.resize(random.permutation(donors), len(positions)))
        return cls(positions, drawn, swapped)

    def taken_from(self, rows: Rows) -> Rows:
        own, others = rows.take(self.positions), rows.take(self.donors)
        numeric, nominal = np.split(self.swapped, [rows.numeric.shape[1]], axis=1)
        np.copyto(own.numeric, others.numeric, where=numeric)
        np.copyto(own.nominal, others.nominal, where=nominal)
        return own

    def effects(self, predictions: Predictions) -> NDArray | None:
        """Return how much better each row fares when a column is its own, among random halves."""
        if self.swapped.shape[1] <= MOST_SHUFFLED_ALONE:
            return None
        n_rows = len(np.unique(self.positions))
        values = _closeness(predictions).reshape(-1, n_rows)
        swapped = self.swapped.reshape(len(values), n_rows, -1)
        centred = (values - values.mean(axis=0)) / (len(values) - 1)
        return -4 * np.array([centred[:, row] @ swapped[:, row] for row in range(n_rows)])


def _closeness(predictions: Predictions) -> NDArray:
    """Return the probability of each row's true class, or minus its error."""
    if not predictions.n_classes:
        return -np.abs(predictions.residuals)
    if np.isnan(predictions.class_scores).any():
        return (predictions.truth == predictions.predicted).astype(float)
    shares = predictions.probabilities
    shares = softmax(predictions.class_scores, axis=1) if shares is None else shares
    return shares[np.arange(len(shares)), predictions.truth]


def loadings(columns: NDArray, outputs: NDArray) -> NDArray:
    """Return the correlation of each column with each of the first outputs."""
    centred = [own - own.mean(axis=0) for own in (columns, outputs[:, :_LOADED_OUTPUTS])]
    lengths = np.outer(*(np.linalg.norm(own, axis=0) for own in centred))
    return centred[0].T @ centred[1] / np.where(lengths > 0, lengths, 1)


def shuffled_labels(labels: NDArray, groups: NDArray | None, seed: int) -> NDArray:
    """Break the link to the columns, and keep the labels' link to the groups."""
    random = np.random.default_rng(seed)
    if groups is None:
        return random.permutation(labels)
    units = pd.factorize(groups)[0]
    of_each = labels[np.unique(units, return_index=True)[1]]
    if np.array_equal(of_each[units], labels):
        return random.permutation(of_each)[units]
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(units, kind="stable")] = labels[
        np.lexsort((random.random(len(units)), units))
    ]
    return shuffled
