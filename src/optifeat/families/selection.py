"""Feature selection."""

from collections.abc import Iterator

import numpy as np

from optifeat.families.base import Family
from optifeat.numerics.checks import check_width


class Selection(Family):
    """Some of the standardised columns; theta holds their positions.

    The first search adds the best column until there are enough, then swaps while that helps.
    Further starts swap from a random choice.

    Parameters
    ----------
    n_components : int, default=1
        The number of columns to keep.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Selection(2), criteria.GaussianInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 2)
    """

    linear = True
    discrete = True

    def __init__(self, n_components: int = 1) -> None:
        self.n_components = n_components

    def prepare(self, X: np.ndarray) -> None:
        self.width_ = check_width(self.n_components, X.shape[1], "X has no more columns than that")

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        return np.sort(random.permutation(X.shape[1])[: self.width_ if attempt else 0])

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return X[:, theta]

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        grad_input = np.zeros(X.shape)
        grad_input[:, theta] = grad_z
        return grad_input

    def is_complete(self, theta: np.ndarray) -> bool:
        return len(theta) == self.width_

    def neighbours(self, theta: np.ndarray, X: np.ndarray) -> Iterator[np.ndarray]:
        kept = [theta]
        if self.is_complete(theta):
            kept = [np.delete(theta, place) for place in range(len(theta))]
        for column in np.setdiff1d(np.arange(X.shape[1]), theta):
            for others in kept:
                yield np.sort(np.append(others, column))
