"""Linear extraction by maximum mutual information."""

import warnings
from functools import partial

import numpy as np

from optifeat.criteria.parzen import ParzenInformation
from optifeat.estimators.base import PairwiseProjection
from optifeat.estimators.optimiser import optimise
from optifeat.families.linear import Linear
from optifeat.numerics.checks import check_number
from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.floor import POSTERIOR_FLOOR
from optifeat.numerics.groups import design_effect
from optifeat.numerics.parzen import ParzenWindows
from optifeat.numerics.sampling import MAX_ROWS, Seed
from optifeat.numerics.sensitivity import parzen_gradients, sensitive_basis, starting_metrics

_START_ROUNDS = 3
_START_VARIANCES = 2.0 ** np.arange(6)  # of the outputs, in squared window widths
_COLLAPSED = 0.05  # window widths; rows this close all weigh the same


class MMI(PairwiseProjection):
    """The linear map whose outputs tell most about the class, as Parzen windows estimate it.

    The search starts from SPCA. Outputs are in window widths, and the widest comes first.

    Parameters
    ----------
    n_components : int or "lossless", optional
        By default the rank of X. "lossless" takes the fewest SPCA directions that keep the
        information, and refines those.
    penalty : float
        The weight of the squared map of the standardised columns, against a cost summed over
        the rows. It fades by itself as rows are added.
    n_starts : int
        Starts after the first are random. The one that ends with the lowest cost is kept.
    max_iter : int
    tol : float
        A start ends once a step gains less than this many nats.
    max_rows : int or None
        A longer table is learned from a stratified sample of this size. None uses all pairs of
        rows, in a time that grows with their number.
    verbose : bool
        Print progress to standard error.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : array of shape (outputs, columns)
        In the units of the raw columns.
    n_components_ : int
    mean_ : array of shape (columns,)
    history_ : array
        The penalised conditional entropy, step by step.
    n_iter_ : int
    classes_ : array of shape (classes,)
    """

    def __init__(
        self,
        n_components: int | str | None = None,
        *,
        penalty: float = 20.0,
        n_starts: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.penalty = penalty
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def _basis(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        metric = starting_metrics(z, labels, None, groups)[0]
        source = partial(parzen_gradients, groups=groups)
        return metric @ sensitive_basis(z @ metric, labels, source, n_rounds=_START_ROUNDS)

    def _directions(
        self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None
    ) -> np.ndarray:
        width = self._width(z, labels, groups, z.shape[1])
        penalty = check_number("penalty", self.penalty)
        start = _best_scaled(
            self._basis(z, labels, groups)[:, :width].T, z, labels, groups, penalty
        )
        solution = optimise(
            Linear(width, init=start, penalty=penalty),
            ParzenInformation(focus=1.0),
            z,
            labels,
            groups=groups,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        self.history_, self.n_iter_ = np.array(solution.history), solution.n_iter
        outputs = z @ solution.theta.T
        if outputs.std(axis=0).max() < _COLLAPSED:
            warnings.warn(
                f"MMI found no map that is worth penalty={penalty:g}, so its outputs have shrunk "
                "to nearly zero. The rows may be too few, or say little about the class. "
                "Lower the penalty, or try LDA.",
                stacklevel=2,
            )
        return solution.theta.T @ descending_eigh(outputs.T @ outputs)[1]


def _best_scaled(
    theta: np.ndarray, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, penalty: float
) -> np.ndarray:
    """From too large a start, the penalty's pull can carry the search all the way to zero."""
    theta = theta / np.sqrt((z @ theta.T).var(axis=0).sum())
    windows = ParzenWindows(z @ theta.T, labels, groups)
    own, _ = windows.own_posteriors(_START_VARIANCES[0], len(_START_VARIANCES))
    n_independent = len(z) / design_effect(z, labels, groups)
    penalties = penalty * np.square(theta).sum() * _START_VARIANCES / n_independent
    costs = penalties - np.log(own + POSTERIOR_FLOOR).mean(axis=0)
    return np.sqrt(_START_VARIANCES[costs.argmin()]) * theta
