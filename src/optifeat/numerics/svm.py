"""The SVM with a squared slack penalty, and the two duals behind its radius-margin bound.

That SVM is the hard-margin one on the Gram matrix plus `I / C`, so the margin bounds hold for it.
Both duals take a positive definite Gram matrix, start from any feasible weights, and stop after a
fixed number of steps. Weights that stopped early are still feasible, so they can start the next
call.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from optifeat.errors import InputError
from optifeat.numerics.checks import check_choice, check_count, check_number
from optifeat.numerics.jit import jit

_BLOCK_CELLS = 2**21

_STEPS_PER_ROW = 30
_NEWTON_STEPS = 25
_LEAST_CURVATURE = 1e-12


class KernelBreakdown(InputError, FloatingPointError):
    """Floats cannot hold the Gram matrix. On a trial step, the optimiser just steps back."""


@dataclass(frozen=True)
class Kernel:
    """`(1 + gamma a.b) ^ degree`, `exp(-gamma |a - b|^2)` or `gamma a.b`."""

    name: str
    gamma: float
    degree: int

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, ("poly", "rbf", "linear"))
        check_number("gamma", self.gamma, zero=False)
        check_count("degree", self.degree)

    def gram(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        gram = (self.gamma * a) @ b.T
        if self.name == "poly":
            gram += 1
            with np.errstate(over="ignore"):
                gram **= self.degree
            if not np.isfinite(gram.max()):
                raise KernelBreakdown(
                    f"The kernel of degree={self.degree} and gamma={self.gamma:g} overflows on "
                    "these rows. Lower one of them, or look for extreme values in X."
                )
        elif self.name == "rbf":
            gram *= 2
            gram -= self.gamma * (a**2).sum(axis=1)[:, None]
            gram -= self.gamma * (b**2).sum(axis=1)
            np.exp(np.minimum(gram, 0, out=gram), out=gram)
        return gram

    def pull_back(self, z: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return the gradient by z of `sum(slopes * gram(z, z))`, for symmetric slopes."""
        if self.name == "rbf":
            pulls = slopes * self.gram(z, z)
            return 4 * self.gamma * (pulls @ z - pulls.sum(axis=1)[:, None] * z)
        if self._power > 1:
            slopes = slopes * replace(self, degree=self._power - 1).gram(z, z)
        return 2 * self.gamma * self._power * (slopes @ z)

    def pull_back_outer(self, z: np.ndarray, gram: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return `pull_back(z, outer(weights, weights))` without forming that product.

        `gram` is that of z. Its diagonal has no effect, so it may carry a ridge.
        """
        weighted = weights[:, None] * z
        if self.name == "rbf":
            pulls = 2 * (gram @ weighted - (gram @ weights)[:, None] * z)
        elif self._power == 1:
            pulls = weighted.sum(axis=0)
        elif self._power == 2 and z.shape[1] < len(z):
            pulls = 2 * (weighted.sum(axis=0) + self.gamma * z @ (z.T @ weighted))
        else:
            pulls = self._power * (replace(self, degree=self._power - 1).gram(z, z) @ weighted)
        return 2 * self.gamma * weights[:, None] * pulls

    @property
    def _power(self) -> int:
        return 1 if self.name == "linear" else self.degree


def ridged_gram(kernel: Kernel, z: np.ndarray, C: float) -> np.ndarray:
    gram = kernel.gram(z, z)
    gram.flat[:: len(z) + 1] += 1 / C
    return gram


class Dual(NamedTuple):
    weights: np.ndarray
    value: float
    offset: float  # the multiplier of the constraint on the weights' sum
    converged: bool


class ClassPair:
    """The rows of two classes, and their latest machine, from which the next solve starts."""

    def __init__(self, labels: np.ndarray, first: int, second: int) -> None:
        self.rows = np.flatnonzero((labels == first) | (labels == second))
        self.signs = np.where(labels[self.rows] == second, 1.0, -1.0)
        # Indexes the pair's part of a rows x rows matrix, with no copy if that is all of it.
        self.block = ... if len(self.rows) == len(labels) else np.ix_(self.rows, self.rows)
        self._weights: np.ndarray | None = None

    def solve(self, own_gram: np.ndarray, tol: float) -> Dual:
        dual = solve_svm_dual(own_gram, self.signs, self._weights, tol)
        if not dual.converged:
            # Its value would be too low, and lure the optimiser.
            raise KernelBreakdown("The SVM's dual did not converge. Lower C, gamma or degree.")
        self._weights = dual.weights
        return dual


def class_pairs(labels: np.ndarray) -> list[ClassPair]:
    return [ClassPair(labels, *pair) for pair in combinations(range(labels.max() + 1), 2)]


class PairwiseSVM:
    """The machines trained on rows z, whose labels run from 0."""

    def __init__(self, kernel: Kernel, C: float, z: np.ndarray, labels: np.ndarray) -> None:
        gram, pairs = ridged_gram(kernel, z, C), class_pairs(labels)
        duals = [pair.solve(gram[pair.block], tol=1e-6) for pair in pairs]
        weights = np.zeros((len(z), len(pairs)))
        for column, pair, dual in zip(weights.T, pairs, duals, strict=True):
            column[pair.rows] = dual.weights
        is_support = weights.any(axis=1)
        self.kernel, self.n_classes = kernel, labels.max() + 1
        self.support, self.weights = z[is_support], weights[is_support]
        self.offsets = np.array([dual.offset for dual in duals])

    def scores(self, z: np.ndarray) -> np.ndarray:
        """Return one score a row for two classes. For more, each class's votes.

        Up to a third of a vote is added for the summed margins, which breaks ties.
        """
        size = max(_BLOCK_CELLS // max(self.weights.shape), 1)
        return np.concatenate([self._score_block(z[i : i + size]) for i in range(0, len(z), size)])

    def _score_block(self, z: np.ndarray) -> np.ndarray:
        margins = self.kernel.gram(z, self.support) @ self.weights + self.offsets
        if self.n_classes == 2:
            return margins[:, 0]
        first, second = (
            np.eye(self.n_classes)[side] for side in np.triu_indices(self.n_classes, 1)
        )
        votes = (margins > 0) @ second + (margins <= 0) @ first
        summed = margins @ (second - first)
        return votes + summed / (3 * (np.abs(summed) + 1))


def solve_svm_dual(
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


def solve_sphere_dual(gram: np.ndarray, start: np.ndarray | None = None, tol: float = 1e-4) -> Dual:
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


@jit(error_model="numpy")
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


def linear_scores(z: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """Return a score for each row and class, or one a row if there is a single classifier."""
    scores = z @ coef.T + intercept
    return scores[:, 0] if len(coef) == 1 else scores


def winners(scores: np.ndarray) -> np.ndarray:
    """Return each row's best class. A lone score is positive for the second of two."""
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
