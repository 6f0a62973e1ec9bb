"""What the invertible families share."""

from abc import abstractmethod

import numpy as np

from optifeat.families.base import Family
from optifeat.numerics.checks import check_number

_RESTART_SPREAD = 0.3


class Stretch(Family):
    """A family whose theta is a logarithm of stretches, so that every member can be inverted.

    Zero is both the first start and what the penalty draws toward.
    """

    invertible = True
    penalty: float

    @abstractmethod
    def theta_shape(self, X: np.ndarray) -> tuple[int, ...]: ...

    def prepare(self, X: np.ndarray) -> None:
        check_number("penalty", self.penalty)

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        shape = self.theta_shape(X)
        return random.normal(0, _RESTART_SPREAD, shape) if attempt else np.zeros(shape)

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return self.penalty * np.square(theta).sum(), 2 * self.penalty * theta
