"""Feature scaling."""

import numpy as np

from optifeat.families.stretch import Stretch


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
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return (by_z * z).sum(axis=0)

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return by_z * np.exp(theta)

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        return z / np.exp(theta)
