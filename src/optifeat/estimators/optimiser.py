"""The one optimiser, which joins any family to any criterion."""

import warnings
from copy import copy, deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from optifeat.criteria.base import Criterion
from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.numerics.checks import check_choice, check_count, check_number
from optifeat.numerics.descent import SOLVERS, minimise, record_step
from optifeat.numerics.groups import INDEPENDENT, Design
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import Seed


class Solution(NamedTuple):
    theta: np.ndarray
    weights: np.ndarray  # the criterion's own
    criterion: Criterion  # this start's copy, last evaluated at the solution
    history: list[float]  # the penalised cost at the start, then after each step
    converged: bool

    @property
    def value(self) -> float:
        return self.history[-1]

    @property
    def n_iter(self) -> int:
        """The steps taken; a start that needed none still counts as one."""
        return max(len(self.history) - 1, 1)


def optimise(
    family: Family,
    criterion: Criterion,
    X: np.ndarray,
    labels: np.ndarray,
    *,
    design: Design = INDEPENDENT,
    n_starts: int = 1,
    max_iter: int = 200,
    tol: float = 1e-5,
    solver: str = "lbfgs",
    random_state: Seed = None,
) -> Solution:
    """Prepare `family` in place on the scaled rows X, and return the best of several searches.

    A search stops once a step gains less than `tol`, relative to the cost if that is above 1.
    Only the Parzen criteria heed the design's weights.
    """
    check_pair(family, criterion)
    check_count("n_starts", n_starts)
    check_count("max_iter", max_iter)
    check_number("tol", tol)
    check_choice("solver", solver, SOLVERS)
    random = check_random_state(random_state)
    family.prepare(X)
    search = _search_greedily if family.discrete else partial(_descend, solver=solver)
    criterion = copy(criterion)
    criterion.design_ = design
    effect = design.effect(X, labels)
    solutions = (
        search(
            Objective(family, deepcopy(criterion), X, labels, effect),
            family.start(X, labels, random, attempt),
            max_iter,
            tol,
        )
        for attempt in range(n_starts)
    )
    best = min(solutions, key=lambda solution: solution.value)
    if not best.converged:
        warnings.warn(
            f"{type(family).__name__} under {type(criterion).__name__} was still improving "
            f"after max_iter={max_iter} steps. Raise max_iter or tol.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return best


def check_pair(family: Family, criterion: Criterion) -> None:
    """Refuse, from what the two declare, a pair that cannot work."""
    if criterion.affine_invariant and family.linear and family.invertible:
        reason = "no invertible linear map changes that criterion"
    elif criterion.affine_invariant and family.linear and family.full_width:
        reason = "at full width no linear map changes that criterion. Give a smaller n_components"
    elif criterion.needs_linear_family and not family.linear:
        reason = "a non-linear map can improve that criterion without parting the classes"
    else:
        return
    raise InputError(
        f"{type(family).__name__} cannot be trained under {type(criterion).__name__}: {reason}."
    )


class Objective(NamedTuple):
    """A criterion of a family's outputs on the training rows, plus the family's penalty."""

    family: Family
    criterion: Criterion
    X: np.ndarray
    labels: np.ndarray
    design_effect: float = 1.0

    @property
    def n_independent(self) -> float:
        """The number of independent rows that X is worth, by which the penalty is divided."""
        return len(self.X) / self.design_effect

    def evaluate(
        self, theta: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the cost, and its gradients by theta and by the criterion's weights."""
        z = self.family.apply(theta, self.X)
        if not np.isfinite(z).all():
            raise FloatingPointError(f"{type(self.family).__name__} gave NaN or infinity.")
        value, grad_z, grad_weights = self.criterion.evaluate(z, self.labels, weights)
        penalty, slope = self.family.regulariser(theta)
        grad_theta = self.family.pull_back(theta, self.X, z, grad_z) + slope / self.n_independent
        return value + penalty / self.n_independent, grad_theta, grad_weights

    def settle(self, theta: np.ndarray, max_iter: int, tol: float) -> Solution:
        """Hold theta still, and optimise the criterion's own weights alone."""
        z = self.family.apply(theta, self.X)
        first = self.criterion.start(z, self.labels)

        def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
            found = self.criterion.evaluate(z, self.labels, flat.reshape(first.shape))
            return found.value, found.grad_weights.ravel()

        with showing_progress("", verbose=False):  # A greedy search settles every candidate.
            weights, history, converged = minimise(cost, first.ravel(), max_iter, tol)
        value = history[-1] + self.family.regulariser(theta)[0] / self.n_independent
        return Solution(theta, weights.reshape(first.shape), self.criterion, [value], converged)


def _descend(
    objective: Objective, theta: np.ndarray, max_iter: int, tol: float, solver: str
) -> Solution:
    family, criterion, X, labels, _ = objective
    weights = criterion.start(family.apply(theta, X), labels)

    def split(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return flat[: theta.size].reshape(theta.shape), flat[theta.size :].reshape(weights.shape)

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        value, grad_theta, grad_weights = objective.evaluate(*split(flat))
        return value, np.append(grad_theta, grad_weights)

    last, history, converged = minimise(cost, np.append(theta, weights), max_iter, tol, solver)
    return Solution(*split(last), criterion, history, converged)


def _search_greedily(
    objective: Objective, theta: np.ndarray, max_iter: int, tol: float
) -> Solution:
    """Take the best move until none helps. Moves that complete theta are not held to max_iter."""
    family = objective.family

    def settled(candidate: np.ndarray) -> Solution:
        return objective.settle(candidate, max(max_iter, 100), tol)

    def best_move(origin: np.ndarray) -> Solution | None:
        moves = map(settled, family.neighbours(origin, objective.X))
        return min(moves, key=lambda move: move.value, default=None)

    history = [settled(theta).value] if family.is_complete(theta) else []
    while not family.is_complete(theta):
        move = best_move(theta)
        if move is None:
            raise InputError(f"{type(family).__name__} ran out of moves before it was complete.")
        theta = move.theta
        record_step(history, move.value)
    converged = False
    for _ in range(max_iter):
        move = best_move(theta)
        if move is None or history[-1] - move.value <= tol * max(abs(history[-1]), 1):
            converged = True
            break
        theta = move.theta
        record_step(history, move.value)
    return settled(theta)._replace(history=history, converged=converged)
