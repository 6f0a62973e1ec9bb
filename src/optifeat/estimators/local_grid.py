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
    ) -> None:
        super().__init__(n_bins, penalty)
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
        bins = self.bins(X)
        # Dividing by all the rows shrinks a bin's departure from its column by the bin's share.
        by_bin = [((local - by_column) * (bins == b)).mean(axis=0) for b in range(self.n_bins)]
        direction = np.vstack([by_column, *by_bin])
        self._direction = direction / (np.linalg.norm(direction) or 1)
        return theta

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return self._direction * np.vdot(self._direction, super().pull_back(theta, X, z, by_z))
