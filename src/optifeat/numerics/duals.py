"""The two quadratic programmes behind the radius-margin bound, solved two weights at a time.

Both take a positive definite Gram matrix, start from any feasible weights, and stop after a
fixed number of steps. Weights that stopped early are still feasible, so they can start the next
call.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import cho_factor, cho_solve

_STEPS_PER_ROW = 30
_NEWTON_STEPS = 25
_LEAST_CURVATURE = 1e-12


class Dual(NamedTuple):
    weights: np.ndarray
    value: float
    offset: float  # the multiplier of the constraint on the weights' sum
    converged: bool


def widest_margin(
    gram: np.ndarray, signs: np.ndarray, start: np.ndarray | None = None, tol: float = 1e-4
) -> Dual:
    """Solve the hard-margin SVM (Agarwal and Roth's eq. 18) for classes of sign +1 and -1.

    The weights are `signs * alpha`, the value is 1 / margin^2, and the decision function is
    `gram @ weights + offset`. `tol` is the largest error left in a row's margin.
    """
    weights = np.zeros(len(signs)) if start is None else start.copy()
    offset, converged = _minimise(gram, signs, signs, weights, tol)
    if not converged and (exact := _guess_support(gram, signs, weights != 0, tol)):
        (weights, offset), converged = exact, True
    value = 2 * signs @ weights - weights @ gram @ weights
    return Dual(weights, float(value), offset, converged)


def smallest_sphere(gram: np.ndarray, start: np.ndarray | None = None, tol: float = 1e-4) -> Dual:
    """Find the smallest sphere around the rows (eq. 21). The value is its squared radius."""
    n_rows, norms = len(gram), gram.diagonal()
    weights = np.eye(1, n_rows)[0] if start is None else start.copy()
    # The squared radius is between a quarter of this and this, which makes `tol` relative.
    reach = (norms - 2 * gram[0] + norms[0]).max()
    offset, converged = _minimise(gram, norms / 2, np.ones(n_rows), weights, tol * reach / 4)
    return Dual(weights, float(norms @ weights - weights @ gram @ weights), offset, converged)


def _guess_support(
    gram: np.ndarray, signs: np.ndarray, support: np.ndarray, tol: float
) -> tuple[np.ndarray, float] | None:
    """Solve exactly on a guess of the support vectors, mend the guess, and repeat.

    This is Newton's method on the primal. Unlike pairwise steps, a large C does not slow it.
    """
    for _ in range(_NEWTON_STEPS):
        if len(set(signs[support])) < 2:
            return None
        try:
            factor = cho_factor(gram[np.ix_(support, support)], overwrite_a=True)
        except np.linalg.LinAlgError:
            return None
        sides = np.column_stack([signs[support], np.ones(support.sum())])
        for_signs, for_ones = cho_solve(factor, sides).T
        offset = for_signs.sum() / for_ones.sum()
        weights = np.zeros(len(signs))
        weights[support] = for_signs - offset * for_ones
        inside_margin = signs * (gram @ weights + offset) < 1 - tol
        mended = np.where(support, signs * weights > 0, inside_margin)
        if np.array_equal(mended, support):
            return weights, float(offset)
        support = mended
    return None


def _minimise(
    gram: np.ndarray, linear: np.ndarray, signs: np.ndarray, weights: np.ndarray, tol: float
) -> tuple[float, bool]:
    """Minimise `w' gram w / 2 - linear' w` in place, keeping the sum of w and `signs * w >= 0`."""
    descent = linear - gram @ weights
    gram, norms = np.ascontiguousarray(gram, dtype=float), gram.diagonal().astype(float)
    max_steps = _STEPS_PER_ROW * len(weights)
    converged = _descend(gram, norms, signs.astype(float), weights, descent, tol, max_steps)
    free = weights != 0
    return float(descent[free].mean()) if free.any() else 0.0, converged


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    gram: np.ndarray,
    norms: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    descent: np.ndarray,
    tol: float,
    max_steps: int,
) -> bool:
    """Move weight between the pairs of rows that Fan, Chen and Lin's (2005) rule picks."""
    n_rows = len(weights)
    gains = np.empty(n_rows)
    # Added to `descent`, these rule out the rows at their bound without a branch.
    no_rise, no_fall = np.empty(n_rows), np.empty(n_rows)

    def mark_bounds(row: int) -> None:
        no_rise[row] = -np.inf if signs[row] < 0 and weights[row] == 0 else 0.0
        no_fall[row] = np.inf if signs[row] > 0 and weights[row] == 0 else 0.0

    for row in range(n_rows):
        mark_bounds(row)
    for _ in range(max_steps):
        rising, highest = 0, -np.inf
        for row in range(n_rows):
            if descent[row] + no_rise[row] > highest:
                rising, highest = row, descent[row]
        n_violations = 0
        for row in range(n_rows):
            gap = max(highest - descent[row] - no_fall[row], 0.0)
            curvature = max(norms[rising] + norms[row] - 2 * gram[rising, row], _LEAST_CURVATURE)
            gains[row] = gap * gap / curvature
            n_violations += gap > tol
        if n_violations == 0:
            return True
        falling, best = 0, 0.0
        for row in range(n_rows):
            if gains[row] > best:
                falling, best = row, gains[row]

        step = best / (highest - descent[falling])
        if signs[rising] < 0:
            step = min(step, -weights[rising])
        if signs[falling] > 0:
            step = min(step, weights[falling])
        weights[rising] += step
        weights[falling] -= step
        mark_bounds(rising)
        mark_bounds(falling)
        for row in range(n_rows):
            descent[row] -= step * (gram[rising, row] - gram[falling, row])
    return False
