"""Radial units."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

from optifeat.families.base import Family
from optifeat.numerics.checks import check_number, check_width


class RadialFeatures(Family):
    """`z_j = exp(-s_j |x - c_j|^2)`. Row j of theta is the centre c_j, then log s_j.

    Parameters
    ----------
    n_components : int, default=8
        The number of units, which may exceed the number of columns but not of rows.
    penalty : float, default=0.5
        Holds each log s_j near its first value, so that no unit shrinks onto a single row.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MinimumRiskClassifier, families
    >>> X, y = load_wine(return_X_y=True)
    >>> features = families.RadialFeatures(3)
    >>> MinimumRiskClassifier(features, random_state=0).fit(X, y).transform(X).shape
    (178, 3)
    """

    def __init__(self, n_components: int = 8, *, penalty: float = 0.5) -> None:
        self.n_components = n_components
        self.penalty = penalty

    def prepare(self, X: np.ndarray) -> None:
        check_number("penalty", self.penalty)
        self.width_ = check_width(self.n_components, len(X), "each unit starts on a row of X")
        self.first_log_sharpness_ = -np.log(X.var(axis=0).sum() or 1)

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        centres, _ = kmeans_plusplus(X, self.width_, random_state=random)
        return np.column_stack([centres, np.full(self.width_, self.first_log_sharpness_)])

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return np.exp(_exponents(theta, X))

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        pulls = 2 * np.exp(theta[:, -1]) * grad_z * z
        grad_centres = pulls.T @ X - pulls.sum(axis=0)[:, None] * theta[:, :-1]
        return np.column_stack([grad_centres, (grad_z * z * _exponents(theta, X)).sum(axis=0)])

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        pulls = 2 * np.exp(theta[:, -1]) * grad_z * z
        return pulls @ theta[:, :-1] - pulls.sum(axis=1)[:, None] * X

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        drift = np.zeros(theta.shape)
        drift[:, -1] = theta[:, -1] - self.first_log_sharpness_
        return self.penalty * np.square(drift).sum(), 2 * self.penalty * drift


def _exponents(theta: np.ndarray, X: np.ndarray) -> np.ndarray:
    return -np.exp(theta[:, -1]) * cdist(X, theta[:, :-1], "sqeuclidean")
