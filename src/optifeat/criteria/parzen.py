"""Information and Bayes loss, from leave-one-out Parzen posteriors."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from optifeat.criteria.base import NO_WEIGHTS, Criterion, Evaluation
from optifeat.numerics.checks import check_angle, check_loss_matrix, check_number
from optifeat.numerics.floor import POSTERIOR_FLOOR
from optifeat.numerics.focus import best_focus
from optifeat.numerics.parzen import ParzenWindows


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
        return np.log([best_focus(self._turned(z), labels, self.groups_).magnitude]) / 2

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        scale = np.exp(weights[0]) if self.focus is None else np.sqrt(self.focus)
        seen = self._turned(z - z.mean(axis=0))
        seen *= scale
        windows = ParzenWindows(seen, labels, self.groups_, local_blocks=True)
        value, by_seen = windows.mean_score(self.row_costs)
        by_z = scale * (by_seen if self._angle is None else by_seen @ self._angle.T)
        return Evaluation(value, by_z, np.full(weights.shape, np.vdot(by_seen, seen)))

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
    focus : float, optional
        r in the window `exp(-r |Q's|^2)`. By default it is learned with the transform.
    angle : array of shape (outputs, outputs), optional
        Q, which is rescaled to a determinant of size 1. By default the window is isotropic.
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
    loss_matrix : array of shape (classes, classes), optional
        Entry [k, j] is the loss of deciding class k when the truth is j. By default errors cost 1.
    focus, angle
        As in `ParzenInformation`.
    temperature : float
        How soft the decision is. It and the cost are in units of the mean regret of an error.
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
        by_risk = decisions * (costs[:, None] - suffered) / self.temperature
        return costs, by_risk @ self._regret
