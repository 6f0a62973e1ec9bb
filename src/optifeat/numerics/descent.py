"""Minimising a smooth cost of a vector, by L-BFGS or by plain gradient descent."""

from collections.abc import Callable, Iterable
from math import prod

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from optifeat.errors import InputError
from optifeat.numerics.progress import note_progress

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]  # the value and its gradient

_OUT_OF_STEPS = 1  # L-BFGS-B's status
_FIRST_STEP, _SHORTEST_STEP = 0.1, 1e-10  # lengths
_GROWTH = 1.5
_ENOUGH = 0.5  # of the fall that the slope promises; less would let a step overshoot the valley


def minimise(
    cost: Cost, first: np.ndarray, max_iter: int, tol: float, solver: str = "lbfgs"
) -> tuple[np.ndarray, list[float], bool]:
    """Return the last point, the cost step by step, and whether it converged."""
    latest, outcome = first, cost(first)
    history = [float(outcome[0])]
    if not _is_finite(outcome):
        raise InputError("The criterion or its gradient is NaN or infinite at the start.")
    if not first.size:
        return first, history, True

    def guarded(point: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal latest, outcome
        if np.array_equal(point, latest):
            return outcome
        # A trial step may overflow. A cost above the first makes the line search step back.
        retreat = history[0] + abs(history[0]) + 1, np.zeros_like(point)
        latest = point.copy()
        try:
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                outcome = cost(point)
        except FloatingPointError:
            outcome = retreat
        if not _is_finite(outcome):
            outcome = retreat
        return outcome

    last, converged = SOLVERS[solver](guarded, first, history, max_iter, tol)
    guarded(last)  # A failed line search leaves the criterion's state at a trial point.
    return last, history, converged


def record_step(history: list[float], value: float) -> None:
    note_progress(f"step {len(history)}, cost {value:.6g}")
    history.append(value)


def _lbfgs(
    cost: Cost, first: np.ndarray, history: list[float], max_iter: int, tol: float
) -> tuple[np.ndarray, bool]:
    def record(intermediate_result: OptimizeResult) -> None:
        record_step(history, float(intermediate_result.fun))

    options = {"maxiter": max_iter, "maxfun": 25 * max_iter, "ftol": tol, "gtol": 1e-9}
    result = minimize(cost, first, jac=True, method="L-BFGS-B", callback=record, options=options)
    # A failed line search means that rounding hides any further gain, which is convergence.
    return result.x, result.status != _OUT_OF_STEPS


def _gradient_descent(
    cost: Cost, point: np.ndarray, history: list[float], max_iter: int, tol: float
) -> tuple[np.ndarray, bool]:
    """Each step starts longer than the last, and is halved until it gains enough (Armijo)."""
    (value, grad), length = cost(point), _FIRST_STEP
    for _ in range(max_iter):
        slope = float(np.linalg.norm(grad))
        while slope and length > _SHORTEST_STEP:
            trial = point - length / slope * grad
            if (outcome := cost(trial))[0] <= value - _ENOUGH * length * slope:
                break
            length /= 2
        else:
            return point, True
        point, (value, grad), length = trial, outcome, _GROWTH * length
        record_step(history, float(value))
        if history[-2] - value <= tol * max(abs(value), 1):
            return point, True
    return point, False


def _is_finite(outcome: tuple[float, np.ndarray]) -> bool:
    return bool(np.isfinite(outcome[0]) and np.isfinite(outcome[1]).all())


SOLVERS = {"lbfgs": _lbfgs, "gradient-descent": _gradient_descent}


def split_flat(flat: np.ndarray, shapes: Iterable[tuple[int, ...]]) -> list[np.ndarray]:
    """Undo `np.concatenate(arrays, axis=None)`, given the arrays' shapes."""
    arrays, end = [], 0
    for shape in shapes:
        first, end = end, end + prod(shape)
        arrays.append(flat[first:end].reshape(shape))
    return arrays
