"""The linear families that can be inverted, and what they share with `Grid`."""

from abc import abstractmethod

import numpy as np
from scipy.linalg import expm, expm_frechet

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


class Scaling(Stretch):
    """One positive factor for each standardised column; theta holds their logarithms.

    Parameters
    ----------
    penalty : float, default=10.0
        The weight of `|theta|^2`, which draws the factors toward 1.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Scaling(), criteria.ParzenInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 13)
    """

    linear = True

    def __init__(self, penalty: float = 10.0) -> None:
        self.penalty = penalty

    def theta_shape(self, X: np.ndarray) -> tuple[int, ...]:
        return (X.shape[1],)

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return X * np.exp(theta)

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return (grad_z * z).sum(axis=0)

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return grad_z * np.exp(theta)

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return z / np.exp(theta)


class InvertibleLinear(Stretch):
    """`z = X expm(theta)`. A matrix exponential is never singular.

    Theta is columns x columns, so this family is not for very wide tables.

    Parameters
    ----------
    penalty : float, default=10.0
        The weight of `|theta|^2`, which draws the map toward the identity.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.InvertibleLinear(), criteria.ParzenInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 13)
    """

    linear = True

    def __init__(self, penalty: float = 10.0) -> None:
        self.penalty = penalty

    def theta_shape(self, X: np.ndarray) -> tuple[int, ...]:
        return X.shape[1], X.shape[1]

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return X @ expm(theta)

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        # The adjoint of the derivative at theta is the derivative at its transpose.
        return expm_frechet(theta.T, X.T @ grad_z, compute_expm=False, check_finite=False)

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return grad_z @ expm(theta).T

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return z @ expm(-theta)
