"""Multinomial logistic regression under ever lighter penalties.

Classes may part along directions in which the rows hardly vary, which only a very light penalty
leaves open. scikit-learn's solvers then crawl, so each fit here runs in coordinates that whiten
the curvature at the last one.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from optifeat.numerics.columns import principal_axes
from optifeat.numerics.groups import Design
from optifeat.numerics.predictors import Rung, linked

_PENALTIES = 10.0 ** np.arange(-1, -11, -1)  # for each row, so that copies change nothing
_OFFSET_PENALTY = 1e-5
_MOST_VALUES = 6_000_000  # A linear fit gains little from more.
_LEAST_ROWS = 2000
_MOST_STEPS = 150
_TOLERANCES = 1e-6, 1e-3  # The lighter the penalty, the flatter the valley that is left to search.


class Logistic(NamedTuple):
    slopes: np.ndarray
    offset: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return linked(rows @ self.slopes + self.offset)


def logistic(
    rows: np.ndarray, targets: np.ndarray, design: Design, random: np.random.Generator
) -> Iterator[Rung]:
    """Yield a fit at each penalty."""
    problem = _Problem(rows, targets, design, random)
    for count, penalty in enumerate(_PENALTIES, 1):
        yield Rung(problem.solved(penalty), partial(_down_to, _PENALTIES[:count]))


def _down_to(
    penalties: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    design: Design,
    random: np.random.Generator,
) -> Logistic:
    """Start afresh, since the trial's fit has seen rows that this one must not."""
    problem = _Problem(rows, targets, design, random)
    return [problem.solved(penalty) for penalty in penalties[::-2][::-1]][-1]


class _Problem:
    def __init__(
        self, rows: np.ndarray, targets: np.ndarray, design: Design, random: np.random.Generator
    ) -> None:
        if len(rows) > (most := max(_MOST_VALUES // rows.shape[1], _LEAST_ROWS)):
            used = random.permutation(len(rows))[:most]
            rows, targets, design = rows[used], targets[used], design.take(used)
        self._axes = principal_axes(rows) if rows.shape[1] > len(rows) else None
        z = rows if self._axes is None else rows @ self._axes
        self._z, self._targets = np.column_stack([z, np.ones(len(z))]), targets
        self._counts = design.weighted(np.ones((len(z), 1)))
        self._theta = np.zeros((self._z.shape[1], targets.shape[1]))

    def solved(self, penalty: float) -> Logistic:
        z, n_classes = self._z, self._targets.shape[1]
        ridge = np.append(np.full(z.shape[1] - 1, penalty), _OFFSET_PENALTY) * len(z)
        fitted = linked(z @ self._theta)
        doubts = 1e-6 + (fitted * (1 - fitted)).sum(axis=1, keepdims=True) / (n_classes - 1)
        curvature = z.T @ (self._counts * doubts * z)
        curvature += np.diag(ridge + 1e-12 * curvature.trace())
        frame = solve_triangular(np.linalg.cholesky(curvature), np.eye(len(ridge)), lower=True).T

        def loss_and_grad(step: np.ndarray) -> tuple[float, np.ndarray]:
            theta = self._theta + frame @ step.reshape(-1, n_classes)
            fitted, pull = linked(z @ theta), ridge[:, None] * theta
            loss = np.vdot(pull, theta) / 2 - np.vdot(own, np.log(fitted + 1e-300))
            return loss, (frame.T @ (z.T @ (self._counts * fitted - own) + pull)).ravel()

        own, start = self._counts * self._targets, np.zeros(self._theta.size)
        options = {"maxiter": _MOST_STEPS, "ftol": np.clip(100 * penalty, *_TOLERANCES)}
        step = minimize(loss_and_grad, start, jac=True, method="L-BFGS-B", options=options).x
        self._theta = theta = self._theta + frame @ step.reshape(-1, n_classes)
        return Logistic(theta[:-1] if self._axes is None else self._axes @ theta[:-1], theta[-1])
