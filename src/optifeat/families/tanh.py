"""Squashed linear units."""

import numpy as np

from optifeat.families.base import Family
from optifeat.numerics.checks import check_count, check_number


class TanhFeatures(Family):
    """Hidden units `z_j = tanh(v_j @ x + b_j)`: Agarwal and Roth's equation 12.

    Row j of theta is v_j, then b_j.

    Parameters
    ----------
    n_components : int, default=8
        The number of units, which may exceed the number of columns.
    penalty : float, default=0.5
        The weight of `|v|^2`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MinimumRiskClassifier, families
    >>> X, y = load_wine(return_X_y=True)
    >>> features = families.TanhFeatures(3)
    >>> MinimumRiskClassifier(features, random_state=0).fit(X, y).transform(X).shape
    (178, 3)
    """

    def __init__(self, n_components: int = 8, *, penalty: float = 0.5) -> None:
        self.n_components = n_components
        self.penalty = penalty

    def prepare(self, X: np.ndarray) -> None:
        check_count("n_components", self.n_components)
        check_number("penalty", self.penalty)

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        return random_units(self.n_components, X.shape[1], random)

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.tanh(X @ theta[:, :-1].T + theta[:, -1])

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        grad_sums = grad_z * (1 - z**2)
        return np.column_stack([grad_sums.T @ X, grad_sums.sum(axis=0)])

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return (grad_z * (1 - z**2)) @ theta[:, :-1]

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return decay_without_bias(theta, self.penalty)


def random_units(n_units: int, n_inputs: int, random: np.random.RandomState) -> np.ndarray:
    """Return weights and a bias for each unit, small enough that tanh starts unsaturated."""
    spreads = np.append(np.full(n_inputs, 0.5 / np.sqrt(n_inputs)), 0.5)
    return random.standard_normal((n_units, n_inputs + 1)) * spreads


def decay_without_bias(theta: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
    """Return `penalty * |theta|^2` over all but the last column, and its gradient."""
    slope = 2 * penalty * theta
    slope[:, -1] = 0
    return float(np.vdot(slope, theta)) / 2, slope
