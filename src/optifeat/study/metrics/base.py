"""What a metric is. A new one needs a name, a title and `score`; the rest follows from those."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from optifeat.study.predictions import Predictions

TASKS = CLASSIFICATION, REGRESSION = "classification", "regression"
_JACKKNIFE_BLOCKS = 50
_FEWEST_NUMBERS = 5


class Metric(ABC):
    name: str  # in the study file, and of its column in scores.csv
    title: str  # within a sentence
    task = CLASSIFICATION
    sign = 1  # -1 where lower is better
    lowest, highest = 0.0, 1.0
    factor, digits = 100, 1  # how a score is printed
    has_unit = False  # the target's, so that scores on different data sets do not compare
    suits_the_median = False  # as a guess, better than the mean
    # A split that lacks a class, or has very few numbers, is then pooled with the others.
    needs_a_sample = True
    # Every classifier's probabilities are calibrated, and it decides by a rule.
    sets_decisions = True
    weighs_classes = True  # or else the decisions are left to the loss matrix, if there is one
    # A class's weight is one over its share, to the best of these powers. Ties go to the first.
    powers: tuple[float, ...] = (0.5, 0.25, 0.75, 0.0, 1.0)
    is_of_predictions = True  # or else of the transform's outputs

    @abstractmethod
    def score(self, predictions: Predictions) -> float:
        """Score all the rows together, or return NaN if the classifier does not give enough."""

    def alone(self, split: Predictions) -> float:
        """Score one split, or return NaN if it must be pooled."""
        return float(self.score(split)) if self.can_score(split) else np.nan

    def can_score(self, predictions: Predictions) -> bool:
        is_tiny = not predictions.n_classes and len(predictions.truth) < _FEWEST_NUMBERS
        return not (self.needs_a_sample and (predictions.lacks_a_class or is_tiny))

    def pooled(self, predictions: Predictions) -> float:
        """Score several splits as one."""
        return self.alone(predictions)

    def pseudo_values(self, predictions: Predictions) -> NDArray:
        """Return a value for each split. Their mean is `pooled`, and their spread its error."""
        pulls = self._jackknife(predictions, predictions.split)
        return self.pooled(predictions) + predictions.n_splits * pulls

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        """Return how far each unit of independent rows pulls the mean score up or down.

        They add up to zero, and their length is the error that other test rows would make.
        """
        return self._jackknife(predictions, units % _JACKKNIFE_BLOCKS)

    def pulls_on_gaps(
        self, predictions: Predictions, units: NDArray, pulls: NDArray
    ) -> tuple[NDArray, float]:
        """Return pulls and a divisor. A gap's pulls are their difference over the mean divisor.

        A wild row can set both a gap and its divisor. If the two cancelled, luck would look sure.
        """
        return pulls, 1.0

    def row_weights(self, predictions: Predictions) -> NDArray:
        """Return each prediction's share in the mean. Where every class counts, rare ones weigh."""
        if not (self.needs_a_sample and predictions.n_classes):
            return equal_splits(predictions)
        counts = predictions.class_counts(predictions.truth)
        if counts.all():
            return 1 / (counts.size * counts[predictions.split, predictions.truth])
        return 1 / (counts.shape[1] * counts.sum(axis=0)[predictions.truth])

    def row_range(self, predictions: Predictions) -> float:
        """Return what one wrong row can cost, before its weight."""
        return 1.0

    def size_of_errors(self, score: float) -> float:
        """Return what a score says of a number's errors, on a scale where ratios have meaning."""
        return np.nan

    def class_weights(self, held_out: Predictions) -> NDArray:
        """Return what an error on each class should cost, given calibrated probabilities."""

        def merit(weights: NDArray) -> float:
            decided = (held_out.class_scores * weights).argmax(axis=1)
            return self.sign * np.nan_to_num(self.alone(replace(held_out, predicted=decided)))

        return max((held_out.class_sizes**-power for power in self.powers), key=merit)

    def chance(self, n_classes: int) -> float | None:
        """Return the score of guessing at random, if that beats always guessing one class."""
        return None

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.highest - self.lowest))

    def _jackknife(self, predictions: Predictions, blocks: NDArray) -> NDArray:
        sizes = np.bincount(blocks)
        if len(sizes) < 2:
            return np.zeros(len(sizes))
        whole = self.alone(predictions)
        without = np.array([self.alone(predictions.take(blocks != b)) for b in range(len(sizes))])
        # A block that holds all of a class cannot be left out.
        pulls = (whole - np.where(np.isnan(without), whole, without)) * (1 - sizes / sizes.sum())
        return pulls - pulls.mean()

    def __repr__(self) -> str:
        return self.name


class MeanOverRows(Metric):
    """A metric that needs only `row_values` in place of `score`."""

    needs_a_sample = weighs_classes = False

    @abstractmethod
    def row_values(self, predictions: Predictions) -> NDArray: ...

    def score(self, predictions: Predictions) -> float:
        return self.row_values(predictions).mean()

    def pulls(self, predictions: Predictions, units: NDArray) -> NDArray:
        return pulls_on_mean(self.row_values(predictions), predictions, units)


def pulls_on_mean(values: NDArray, predictions: Predictions, units: NDArray) -> NDArray:
    weights = equal_splits(predictions)
    return np.bincount(units, weights * (values - weights @ values))


def equal_splits(predictions: Predictions) -> NDArray:
    """Weigh each prediction so that every split counts alike."""
    return 1 / (predictions.n_splits * np.bincount(predictions.split)[predictions.split])
