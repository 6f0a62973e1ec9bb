"""Invertible linear maps."""

import numpy as np
from scipy.linalg import expm, expm_frechet

from optifeat.families.stretch import Stretch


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
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        # The adjoint of the derivative at theta is the derivative at its transpose.
        return expm_frechet(theta.T, X.T @ by_z, compute_expm=False, check_finite=False)

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return by_z @ expm(theta).T

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return z @ expm(-theta)
