"""The sensitivity of the Bayes loss."""

import numpy as np
from numpy.typing import ArrayLike

from optifeat.criteria.base import NO_WEIGHTS, Criterion, Evaluation
from optifeat.numerics.checks import check_loss_matrix, check_number
from optifeat.numerics.columns import whitener
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.sensitivity import best_decisions, loss_gradients


class LossSensitivity(Criterion):
    """Minus the mean squared gradient of the expected loss (MBLS).

    z is whitened first, since shrinking or repeating an output would otherwise count as a gain.

    Parameters
    ----------
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j. Without it, the
        gradients of all the class posteriors count.
    focus : float, default=1.0
        The window is `exp(-focus * mean squared difference of the whitened outputs)`.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 15.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(1), criteria.LossSensitivity()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 1)
    """

    affine_invariant = True
    respects_groups = True

    def __init__(self, loss_matrix: ArrayLike | None = None, *, focus: float = 1.0) -> None:
        self.loss_matrix = loss_matrix
        self.focus = focus

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_number("focus", self.focus, zero=False)
        self._loss = None
        if self.loss_matrix is not None:
            loss = check_loss_matrix(self.loss_matrix, labels.max() + 1)
            self._loss = loss / np.ptp(loss)
        return NO_WEIGHTS

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        centred = z - z.mean(axis=0)
        to_white = whitener(centred / np.sqrt(len(z)))
        if not to_white.size:
            return Evaluation(0.0, np.zeros(z.shape))
        white = centred @ to_white
        scale = np.sqrt(self.focus / z.shape[1])
        windows = ParzenWindows(scale * white, labels, self.design_)
        value, grad_seen = windows.mean_gradient_score(self._row_costs)
        # Whitening undoes whatever part of a change is a linear map of the rows.
        grad_white = scale * (grad_seen - white @ (white.T @ grad_seen) / len(z))
        return Evaluation(value, grad_white @ to_white.T)

    def _row_costs(
        self, posteriors: np.ndarray, gradients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        slopes = loss_gradients(posteriors, gradients, self._loss)
        costs = -np.square(slopes).sum(axis=(1, 2))
        if self._loss is None:
            return costs, -2 * slopes
        return costs, -2 * self._loss[best_decisions(posteriors, self._loss), :, None] * slopes
