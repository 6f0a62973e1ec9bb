"""What a family of transforms tells the optimiser."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from sklearn.base import BaseEstimator

from optifeat.numerics.columns import location_and_scale


class Family(BaseEstimator, ABC):
    """The maps `z = f(X; theta)`. Write `start`, `apply` and `pull_back`; the rest is optional.

    As in scikit-learn, `__init__` only stores settings. Fitting works on a clone, and theta is
    passed in rather than kept: an array whose shape is the family's own affair.
    """

    linear = False
    invertible = False
    full_width = False  # keeps every direction of X, though it may have no `invert`
    discrete = False  # searched through `neighbours`, not by gradient

    def input_scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a location and a scale for each raw column; the other methods see X after them."""
        return location_and_scale(X)

    def prepare(self, X: np.ndarray) -> None:
        """Check the settings against the training rows, and store what all starts share."""

    @abstractmethod
    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        """Return a first theta. `attempt` counts from 0, so that one start can be informed."""

    @abstractmethod
    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Return z, shaped (rows, outputs)."""

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        """Turn a gradient by `z = apply(theta, X)` into the gradient by theta."""
        raise NotImplementedError(f"{type(self).__name__} has no pull_back.")

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        """Turn a gradient by z into the gradient by X. Stacks and `components_` need this."""
        raise NotImplementedError(f"{type(self).__name__} has no pull_back_to_input.")

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Return a penalty and its gradient. The optimiser divides both by the independent rows."""
        return 0.0, np.zeros(theta.shape)

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Return the X that gave z, if the family is `invertible`."""
        raise NotImplementedError(f"{type(self).__name__} has no invert.")

    def neighbours(self, theta: np.ndarray, X: np.ndarray) -> Iterable[np.ndarray]:
        """Yield each theta that is one move away, if the family is `discrete`."""
        raise NotImplementedError(f"{type(self).__name__} has no neighbours.")

    def is_complete(self, theta: np.ndarray) -> bool:
        """Say whether a discrete search may stop here. Until then it moves even for the worse."""
        return True
