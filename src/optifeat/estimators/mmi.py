"""Linear extraction by maximum mutual information."""

import numpy as np

from optifeat.criteria.parzen import ParzenInformation
from optifeat.estimators.base import Projection
from optifeat.estimators.optimiser import Objective, Seed, optimise
from optifeat.families.linear import Linear
from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.sensitivity import sensitive_basis

_START_ROUNDS = 3
_START_VARIANCES = (1, 2, 4, 8, 16, 32)  # of the outputs, in squared window widths


class MMI(Projection):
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
        penalty: float = 10.0,
        n_starts: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.penalty = penalty
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _basis(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return sensitive_basis(z, labels, n_rounds=_START_ROUNDS)

    def _directions(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        width = self._width(z, labels, z.shape[1])
        family, criterion = Linear(width, penalty=self.penalty), ParzenInformation(focus=1.0)
        family.prepare(z)
        start = self._basis(z, labels)[:, :width].T
        start /= np.sqrt((z @ start.T).var(axis=0).sum())
        # From too large a start, the penalty's pull can carry the search all the way to zero.
        objective, weights = Objective(family, criterion, z, labels), criterion.start(z, labels)
        family.init = min(
            (np.sqrt(variance) * start for variance in _START_VARIANCES),
            key=lambda theta: objective.evaluate(theta, weights)[0],
        )
        solution = optimise(
            family,
            criterion,
            z,
            labels,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        self.history_, self.n_iter_ = np.array(solution.history), solution.n_iter
        outputs = z @ solution.theta.T
        return solution.theta.T @ descending_eigh(outputs.T @ outputs)[1]
