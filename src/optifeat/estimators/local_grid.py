"""ISONLFS's local solver: a stretch estimated at each row, then averaged by bin."""

import numpy as np
from sklearn.base import clone

from optifeat.criteria.parzen import ParzenCriterion
from optifeat.families.grid import Grid
from optifeat.numerics.parzen import ParzenWindows


class LocalGrid(Grid):
    """The grids along the averaged local estimates. Only how far to follow them is optimised.

    A row's estimate is the diagonal log-stretch that lowers its own cost fastest. Theta is the
    full grid's; its gradient is projected on the averaged estimates, so it never leaves their line.
    """

    groups: np.ndarray | None = None  # for pickles that lack it

    def __init__(
        self,
        n_bins: int,
        penalty: float,
        criterion: ParzenCriterion,
        groups: np.ndarray | None = None,
        *,
        equalize: bool = True,
    ) -> None:
        super().__init__(n_bins, penalty, equalize=equalize)
        self.criterion = criterion
        self.groups = groups

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        theta = np.zeros(self.theta_shape(X))
        z = self.apply(theta, X)
        criterion = clone(self.criterion)
        criterion.groups_ = self.groups
        window = np.exp(criterion.start(z, labels))
        local = -ParzenWindows(window * z, labels, self.groups).stretch_slopes(criterion.row_costs)
        by_column = local.mean(axis=0)
        members = self.bins(X) == np.arange(self.n_bins)[:, None, None]
        # Under a penalty, a bin's departure from its column is shrunk by its share of the rows.
        counts = len(X) if self.penalty else np.maximum(members.sum(axis=1), 1)
        by_bin = np.einsum("bij,ij->bj", members, local - by_column) / counts
        direction = np.vstack([by_column, by_bin])
        self._direction = direction / (np.linalg.norm(direction) or 1)
        return theta

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return self._direction * np.vdot(self._direction, super().pull_back(theta, X, z, by_z))
