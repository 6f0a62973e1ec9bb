"""Information and Bayes loss, from leave-one-out Parzen posteriors."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from optifeat.criteria.base import NO_WEIGHTS, Criterion, Evaluation
from optifeat.numerics.checks import check_angle, check_loss_matrix, check_number
from optifeat.numerics.parzen import POSTERIOR_FLOOR, ParzenWindows, best_focus


class ParzenCriterion(Criterion):
    """The mean of a cost of each row's posteriors. A learned focus is the one weight, as a log."""

    respects_groups = True

    focus: float | None
    angle: ArrayLike | None

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self._angle = None if self.angle is None else check_angle(self.angle, z.shape[1])
        if self.focus is not None:
            check_number("focus", self.focus, zero=False)
            return NO_WEIGHTS
        return np.log([best_focus(self._turned(z), labels, self.design_).magnitude]) / 2

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        scale = np.exp(weights[0]) if self.focus is None else np.sqrt(self.focus)
        seen = self._turned(z - z.mean(axis=0))
        seen *= scale
        windows = ParzenWindows(seen, labels, self.design_, local_blocks=True)
        value, grad_seen = windows.mean_score(self.row_costs)
        grad_z = scale * (grad_seen if self._angle is None else grad_seen @ self._angle.T)
        return Evaluation(value, grad_z, np.full(weights.shape, np.vdot(grad_seen, seen)))

    @abstractmethod
    def row_costs(
        self, posteriors: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's cost, and its derivative by each of the row's posteriors."""

    def _turned(self, z: np.ndarray) -> np.ndarray:
        return z if self._angle is None else z @ self._angle


class ParzenInformation(ParzenCriterion):
    """The class entropy left once z is known, in nats; lowering it maximises information.

    Seen through a window, this is the information of the effective feature vector: MII, which
    estimates MMI, whether the focus is given or learned.

    Parameters
    ----------
    focus : float, default=None
        r in the window `exp(-r |Q's|^2)`. By default it is learned with the transform.
    angle : array of shape (n_components, n_components), default=None
        Q, which is rescaled to a determinant of size 1. By default the window is isotropic.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eqs. 5 and 18.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(2, penalty=20), criteria.ParzenInformation(focus=1)
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    def __init__(self, focus: float | None = None, angle: ArrayLike | None = None) -> None:
        self.focus = focus
        self.angle = angle

    def row_costs(
        self, posteriors: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        own_class = np.arange(len(labels)), labels
        own = posteriors[own_class] + POSTERIOR_FLOOR
        slopes = np.zeros_like(posteriors)
        slopes[own_class] = -1 / own
        return -np.log(own), slopes


class ParzenLoss(ParzenCriterion):
    """The loss of a softened Bayes decision on z (MIL, which estimates MBL).

    Parameters
    ----------
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j. By default errors cost 1.
    focus : float, default=None
        r in the window `exp(-r |Q's|^2)`. By default it is learned with the transform.
    angle : array of shape (n_components, n_components), default=None
        Q, which is rescaled to a determinant of size 1. By default the window is isotropic.
    temperature : float, default=0.2
        How soft the decision is. It and the cost are in units of the mean regret of an error.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eqs. 2 and 18.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> missing_class_0_costs_8 = criteria.ParzenLoss([[0, 1, 1], [8, 0, 1], [8, 1, 0]])
    >>> LearnedTransform(families.Scaling(), missing_class_0_costs_8).fit_transform(X, y).shape
    (178, 13)
    """

    def __init__(
        self,
        loss_matrix: ArrayLike | None = None,
        *,
        focus: float | None = None,
        angle: ArrayLike | None = None,
        temperature: float = 0.2,
    ) -> None:
        self.loss_matrix = loss_matrix
        self.focus = focus
        self.angle = angle
        self.temperature = temperature

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_number("temperature", self.temperature, zero=False)
        loss = check_loss_matrix(self.loss_matrix, labels.max() + 1)
        regret = loss - loss.min(axis=0)
        self._regret = regret * (len(loss) * (len(loss) - 1) / regret.sum())
        return super().start(z, labels)

    def row_costs(
        self, posteriors: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        decisions = softmax(-posteriors @ self._regret.T / self.temperature, axis=1)
        suffered = self._regret.T[labels]
        costs = (decisions * suffered).sum(axis=1)
        grad_risk = decisions * (costs[:, None] - suffered) / self.temperature
        return costs, grad_risk @ self._regret
