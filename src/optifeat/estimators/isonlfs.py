"""Isotropic non-linear feature scaling."""

import warnings
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, clone

from optifeat.criteria.parzen import ParzenCriterion, ParzenInformation, ParzenLoss
from optifeat.estimators.base import training_sample
from optifeat.estimators.learned import FamilyTransform
from optifeat.families.grid import Grid
from optifeat.numerics.checks import check_choice
from optifeat.numerics.groups import Design
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.sampling import MAX_ROWS, Seed
from optifeat.numerics.threads import borrowed_threads


class ISONLFS(OneToOneFeatureMixin, FamilyTransform):
    """Stretch each column where that helps a classifier that looks alike in all directions.

    Every column keeps its order, its name and all its information. Petridis gives the family and
    the criterion but not the algorithm, so this is a reconstruction.

    Parameters
    ----------
    criterion : "auto", "mii" or "mil", default="auto"
        Isotropic information or isotropic loss. "auto" takes the loss if there is a loss matrix.
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j, in the order of
        `classes_`. "mii" ignores it.
    solver : "direct" or "local", default="direct"
        Optimise every stretch, or estimate one at each row and average them by bin.
    n_bins : int, default=5
        The most bins a column gets; they hold equal shares of the rows.
    penalty : float, default=10.0
        The weight of the squared log-stretches, against a cost summed over the rows. It fades by
        itself as rows are added.
    equalize : bool, default=True
        Start from the map that gives a column's bins equal widths, in place of the identity.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    max_iter : int, default=100
        The most steps of the search.
    tol : float, default=0.0001
        The fit ends once a step gains less than this.
    max_rows : int or None, default=10000
        A longer table is learned from a stratified sample of this size. None uses all pairs of
        rows, in a time that grows with their number.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Used for the sample.

    Attributes
    ----------
    knots_ : list of arrays
        Each column's bin edges, in its raw units.
    stretches_ : list of arrays
        The slope in each of those bins, per unit of the column once it is standardised.
    history_ : array of shape (n_steps,)
        The penalised cost, step by step.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 3.3.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import ISONLFS
    >>> X, y = load_wine(return_X_y=True)
    >>> model = ISONLFS().fit(X, y)
    >>> Z = model.transform(X)
    >>> Z.shape
    (178, 13)
    >>> bool(abs(model.inverse_transform(Z) - X).max() < 1e-6)
    True
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        *,
        criterion: str = "auto",
        loss_matrix: ArrayLike | None = None,
        solver: str = "direct",
        n_bins: int = 5,
        penalty: float = 10.0,
        equalize: bool = True,
        standardize: bool = True,
        max_iter: int = 100,
        tol: float = 1e-4,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.criterion = criterion
        self.loss_matrix = loss_matrix
        self.solver = solver
        self.n_bins = n_bins
        self.penalty = penalty
        self.equalize = equalize
        self.standardize = standardize
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the stretches from rows X and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        """
        check_choice("solver", self.solver, ("direct", "local"))
        criterion = self._criterion()
        _, sample = training_sample(self, X, y, groups, None, self.max_rows, self.random_state)
        rows, codes = sample.rows, sample.design.groups
        if rows.shape[1] > len(rows):
            warnings.warn(
                f"ISONLFS keeps all {rows.shape[1]:,} columns, and {len(rows):,} rows are too few "
                "to tell which to shrink. Select columns first, or use LDA or MMI.",
                stacklevel=2,
            )
        family = Grid(self.n_bins, self.penalty, equalize=self.equalize)
        if self.solver == "local":
            family = LocalGrid(self.n_bins, self.penalty, criterion, codes, equalize=self.equalize)
        with borrowed_threads:
            self._learn(family, criterion, sample, max_iter=self.max_iter, tol=self.tol)
        grid = cast(Grid, self.family_)
        columns = zip(grid.knots_, self.mean_, self.scale_, strict=True)
        self.knots_ = [knots * scale + mean for knots, mean, scale in columns]
        bins = zip(grid.slopes(self.theta_).T, self.knots_, strict=True)
        self.stretches_ = [slopes[: len(knots) - 1] for slopes, knots in bins]
        return self

    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """Return the raw rows that give the features Z."""
        return self._invert(Z)

    def _criterion(self) -> ParzenCriterion:
        check_choice("criterion", self.criterion, ("auto", "mii", "mil"))
        if self.criterion == "mii" or (self.criterion == "auto" and self.loss_matrix is None):
            return ParzenInformation()
        return ParzenLoss(self.loss_matrix)


class LocalGrid(Grid):
    """The grids along the averaged local estimates. Only how far to follow them is optimised.

    A row's estimate is the diagonal log-stretch that lowers its own cost fastest. Theta is the
    full grid's; its gradient is projected on the averaged estimates, so it never leaves their line.
    """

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
        criterion.design_ = design = Design(self.groups)
        window = np.exp(criterion.start(z, labels))
        local = -ParzenWindows(window * z, labels, design).stretch_slopes(criterion.row_costs)
        by_column = local.mean(axis=0)
        members = self.bins(X) == np.arange(self.n_bins)[:, None, None]
        # Under a penalty, a bin's departure from its column is shrunk by its share of the rows.
        counts = len(X) if self.penalty else np.maximum(members.sum(axis=1), 1)
        by_bin = np.einsum("bij,ij->bj", members, local - by_column) / counts
        direction = np.vstack([by_column, by_bin])
        self._direction = direction / (np.linalg.norm(direction) or 1)
        return theta

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return self._direction * np.vdot(self._direction, super().pull_back(theta, X, z, grad_z))
