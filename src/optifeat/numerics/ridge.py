"""Linear ridge regression that chooses its own penalty, and lets useless columns fade."""

from collections.abc import Iterator

import numpy as np

from optifeat.numerics.columns import principal_axes
from optifeat.numerics.groups import Design
from optifeat.numerics.predictors import Rung

_PENALTIES = np.logspace(-6, 3, 19)[:, None]  # in mean eigenvalues
_ROUNDS = 3
_FADING = 0.75  # A round weighs each column by this power of its last coefficient.
_NEGLIGIBLE = 1e-2  # of the heaviest column's weight


class Ridge:
    """A fit to one target. Each round takes the penalty with the least leave-one-out error."""

    def __init__(
        self, rows: np.ndarray, targets: np.ndarray, design: Design, _: np.random.Generator
    ) -> None:
        self._centre, self._offset = design.mean(rows), design.mean(targets)
        z = design.weighted(rows - self._centre, 0.5)
        goals = design.weighted(targets - self._offset, 0.5)
        weights = np.ones(z.shape[1])
        for _round in range(_ROUNDS):
            kept = weights >= _NEGLIGIBLE * weights.max()
            self._slopes = np.zeros(z.shape[1])
            self._slopes[kept] = weights[kept] * _best_slopes(z[:, kept] * weights[kept], goals)
            weights = np.abs(self._slopes) ** _FADING

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self._centre) @ self._slopes[:, None] + self._offset


def ridge(
    rows: np.ndarray, targets: np.ndarray, design: Design, random: np.random.Generator
) -> Iterator[Rung]:
    """Yield the one fit, which needs no held-out rows to choose its penalty."""
    yield Rung(Ridge(rows, targets, design, random), Ridge)


def _best_slopes(centred: np.ndarray, goals: np.ndarray) -> np.ndarray:
    axes = principal_axes(centred)
    if not axes.size:
        return np.zeros(centred.shape[1])
    z = centred @ axes
    squares = np.square(z)
    inverses = 1 / (squares.sum(axis=0) + _PENALTIES * squares.sum(axis=0).mean())
    slopes = inverses * (goals.T @ z)  # (penalties, axes)
    freedom = np.maximum(1 - 1 / len(z) - squares @ inverses.T, 1e-12)
    return axes @ slopes[np.square((goals - z @ slopes.T) / freedom).sum(axis=0).argmin()]
