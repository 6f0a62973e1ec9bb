"""The empirical risk of a linear model that is learned with the features."""

import numpy as np
from scipy.special import expit, log_softmax

from optifeat.criteria.base import Criterion, Evaluation
from optifeat.numerics.checks import check_choice, check_number

_HUBER_BEND = 0.5  # in standard deviations of the target


class LinearRisk(Criterion):
    """The mean loss of a linear classifier: Agarwal and Roth's equation 10.

    Its scores are `z @ weights[:-1] + weights[-1]`. Two classes have one score, which is positive
    for the second. More have a score each.

    Parameters
    ----------
    loss : "logistic" or "squared", default="logistic"
        The logistic loss of several classes is the softmax cross-entropy. The squared loss aims
        each score at +1 for its class and at -1 for the others.
    penalty : float, default=0.5
        The weight of the classifier's `|w|^2`, against the loss summed over the rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.TanhFeatures(2), criteria.LinearRisk()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    respects_groups = True

    def __init__(self, loss: str = "logistic", *, penalty: float = 0.5) -> None:
        self.loss = loss
        self.penalty = penalty

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_choice("loss", self.loss, ("logistic", "squared"))
        check_number("penalty", self.penalty)
        n_classes = labels.max() + 1
        scored = [1] if n_classes == 2 else np.arange(n_classes)
        self._targets = np.where(labels[:, None] == scored, 1.0, -1.0)
        return np.zeros((z.shape[1] + 1, len(scored)))

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        slopes = weights[:-1]
        total, grad_scores = self._total_loss(z @ slopes + weights[-1])
        total += self.penalty * np.vdot(slopes, slopes)
        grad_weights = np.vstack(
            [z.T @ grad_scores + 2 * self.penalty * slopes, grad_scores.sum(axis=0)]
        )
        return Evaluation(
            total / len(z), np.dot(grad_scores / len(z), slopes.T), grad_weights / len(z)
        )

    def _total_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        targets = self._targets
        if self.loss == "squared":
            return np.square(scores - targets).sum(), 2 * (scores - targets)
        if scores.shape[1] == 1:
            shortfalls = -targets * scores
            return np.logaddexp(0, shortfalls).sum(), -targets * expit(shortfalls)
        logs, is_own = log_softmax(scores, axis=1), targets > 0
        return -logs[is_own].sum(), np.exp(logs) - is_own


class NumericRisk(LinearRisk):
    """The mean loss of a linear regression on the standardised `values`, in place of the labels."""

    def __init__(self, values: np.ndarray, loss: str = "squared", *, penalty: float = 0.5) -> None:
        super().__init__(loss, penalty=penalty)
        self.values = values

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_choice("loss", self.loss, ("squared", "huber"))
        check_number("penalty", self.penalty)
        return np.zeros((z.shape[1] + 1, 1))

    def _total_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        errors = scores - self.values[:, None]
        # Huber's loss is the squared one near zero, and runs on with the slope that it has reached.
        pulls = errors if self.loss == "squared" else errors.clip(-_HUBER_BEND, _HUBER_BEND)
        return (pulls * (2 * errors - pulls)).sum(), 2 * pulls
