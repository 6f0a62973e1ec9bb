"""From any classifier's scores to the decisions that the metric, or the loss matrix, asks for.

The scores are first made calibrated probabilities, by held-out predictions of the training rows.
One rule then serves every classifier.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from optifeat.study.metrics import Metric
from optifeat.study.predictions import Predictions

# Above zero, so that calibration never reverses or flattens a ranking.
_LEAST_SLOPE = 1e-3


@dataclass(frozen=True, eq=False)
class Rule:
    """Decide the class of least expected loss. An error on a class costs its weight."""

    weights: NDArray
    loss_matrix: NDArray | None = None

    @classmethod
    def for_metric(cls, metric: Metric, calibrated: Predictions) -> Self:
        if not metric.weighs_classes:
            return cls(np.ones(calibrated.n_classes), calibrated.loss_matrix)
        weights = metric.class_weights(calibrated)
        return cls(weights / weights.min())

    @property
    def by_costs(self) -> bool:
        return self.loss_matrix is not None

    @property
    def threshold(self) -> float | None:
        """Of two classes, the second is decided where its probability is above this."""
        if len(self.weights) != 2:
            return None
        losses = 1 - np.eye(2) if self.loss_matrix is None else self.loss_matrix
        alarm, miss = (losses[1] - losses[0]) * self.weights * [1, -1]
        return float(np.clip(alarm / (alarm + miss), 0, 1)) if alarm + miss > 0 else None

    def decide(self, probabilities: NDArray) -> NDArray:
        weighted = probabilities * self.weights
        if self.loss_matrix is None:
            return weighted.argmax(axis=1)
        return (weighted @ self.loss_matrix.T).argmin(axis=1)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scales every class's evidence by one slope, and shifts it: Platt's way, for two classes."""

    log_priors: NDArray
    of_probabilities: bool
    floor: float  # what stands for a probability of 0, or for a class that a fit never saw
    spread: float  # of scores that are no probabilities
    slope: float = 1.0
    shifts: NDArray | float = 0.0

    @classmethod
    def fit(cls, held_out: Predictions) -> Self:
        from scipy.optimize import minimize

        log_priors = np.log(held_out.class_sizes / held_out.class_sizes.sum())
        if (shares := held_out.probabilities) is not None:
            start = cls(log_priors, True, shares[shares > 0].min() / 2, 1.0)
        else:
            known = held_out.class_scores[np.isfinite(held_out.class_scores)]
            start = cls(log_priors, False, known.min(), known.std() or 1.0)
        evidence = start._evidence(held_out.class_scores)
        is_true = held_out.truth[:, None] == np.arange(held_out.n_classes)
        unchanged = np.append(1.0, np.zeros(held_out.n_classes))

        def loss_and_grad(params: NDArray) -> tuple[float, NDArray]:
            """A standard normal prior leaves the scores as they are where rows are few."""
            logs = _log_softmax(params[0] * evidence + log_priors + params[1:])
            residuals, change = np.exp(logs) - is_true, params - unchanged
            grad = np.append(np.sum(residuals * evidence), residuals.sum(axis=0)) + change
            return change @ change / 2 - logs[is_true].sum(), grad

        bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * held_out.n_classes
        found = minimize(loss_and_grad, unchanged, jac=True, method="L-BFGS-B", bounds=bounds).x
        return replace(start, slope=float(found[0]), shifts=found[1:])

    def probabilities(self, class_scores: NDArray) -> NDArray:
        logits = self.slope * self._evidence(class_scores) + self.log_priors + self.shifts
        return np.exp(_log_softmax(logits))

    def _evidence(self, class_scores: NDArray) -> NDArray:
        if self.of_probabilities:
            return np.log(np.maximum(class_scores, self.floor)) - self.log_priors
        return np.where(np.isneginf(class_scores), self.floor, class_scores) / self.spread


@dataclass(frozen=True, eq=False)
class Decider:
    calibration: Calibration
    rule: Rule

    @classmethod
    def fit(cls, metric: Metric, held_out: Predictions) -> Self:
        held_out = replace(
            held_out, class_scores=_scores(held_out.predicted, held_out.class_scores)
        )
        calibration = Calibration.fit(held_out)
        calibrated = replace(
            held_out, class_scores=calibration.probabilities(held_out.class_scores)
        )
        return cls(calibration, Rule.for_metric(metric, calibrated))

    def decide(self, predicted: NDArray, class_scores: NDArray) -> tuple[NDArray, NDArray]:
        """Take a classifier's own decisions and scores. Return the rule's, and probabilities."""
        probabilities = self.calibration.probabilities(_scores(predicted, class_scores))
        return self.rule.decide(probabilities), probabilities


@dataclass(frozen=True, eq=False)
class VoteScorer:
    """Scores the votes of held-out rows' neighbours by the metric, for k-NN to choose its k."""

    metric: Metric
    loss_matrix: NDArray | None

    def __call__(self, truth: NDArray, votes: NDArray, class_sizes: NDArray) -> float:
        shares = votes + class_sizes / class_sizes.sum()  # One more vote, so that none is zero.
        shares /= shares.sum(axis=1, keepdims=True)
        held_out = Predictions(truth, truth, shares, 0 * truth, class_sizes, self.loss_matrix)
        decided = Rule.for_metric(self.metric, held_out).decide(shares)
        return self.metric.sign * self.metric.alone(replace(held_out, predicted=decided))


def _scores(predicted: NDArray, class_scores: NDArray) -> NDArray:
    """A classifier that gives only decisions is sure of each."""
    if not np.isnan(class_scores).any():
        return class_scores
    return np.eye(class_scores.shape[1])[predicted]


def _log_softmax(logits: NDArray) -> NDArray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
