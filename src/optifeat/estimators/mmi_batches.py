"""MMI on a long table: a start and a descent that see only a batch of rows at a time."""

import math

import numpy as np

from optifeat.numerics.batch_descent import batch_cost, descend, stratified_batches
from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.groups import design_effect
from optifeat.numerics.pairs import WIDEST_DIRECT
from optifeat.numerics.scatter import Scatter, class_means

_START_VARIANCES = np.array([3.0, 12, 48])  # of the outputs, in squared window widths
_SURVEY_STEPS = 20
_LARGEST_BATCH = 1024


def batch_plan(n_rows: int, n_classes: int, width: int) -> tuple[int, int]:
    """Return a batch's rows and the number of steps. In many outputs, neighbours are scarcer."""
    root = math.sqrt(n_rows)
    if width <= WIDEST_DIRECT:
        size, steps = max(4 * root, 12 * n_classes), min(1.6 * root, 200)
    else:
        size, steps = max(9 * root, 20 * n_classes), min(0.8 * root, 100)
    return min(round(size), _LARGEST_BATCH), round(steps)


class BatchSearch:
    """The search for a map of the centred rows z, whose columns are uncorrelated.

    It runs halfway to whitening within the classes, which evens out the cost's curvature.
    """

    def __init__(
        self,
        z: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None,
        penalty: float,
        batch_size: int,
        random: np.random.Generator,
    ) -> None:
        effect = design_effect(z, labels, groups)
        whitener = Scatter.of(z, labels).whitener(None, effect)
        self._stretch = np.sqrt(np.linalg.norm(whitener, axis=0))
        self._basis = whitener / self._stretch
        self._rows = (z @ self._basis).astype(np.float32)
        self._decay = (penalty * effect / len(z) * self._stretch**2).astype(np.float32)
        self._groups = np.asarray([] if groups is None else groups, np.int32)
        self._labels, self._batch_size, self._random = labels, batch_size, random

    def run(self, width: int, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the map, shaped (width, columns of z), and the batches' costs."""
        batches, self._edges = stratified_batches(
            self._labels, self._batch_size, n_steps + _SURVEY_STEPS + 2, self._random
        )
        steps, survey, judges = np.split(batches, [n_steps, -2])
        theta = self._best_start([np.diag(1 / self._stretch), np.diag(self._stretch)], judges[:1])
        if width < len(theta):
            # A few steps at full width find curved borders, to which LDA's directions are blind.
            self._descend(theta, survey)
            outputs = self._rows @ theta.T
            widest = descending_eigh(outputs.T @ outputs)[1][:, :width].T @ theta
            theta = self._best_start([widest, self._discriminants()[:width]], judges)
        history = self._descend(theta, steps)
        return theta @ self._basis.T, history

    def _discriminants(self) -> np.ndarray:
        roots = np.sqrt(np.bincount(self._labels))[:, None]
        means = roots * class_means(self._rows, self._labels) * self._stretch
        return np.linalg.svd(means)[2] * self._stretch

    def _best_start(self, maps: list[np.ndarray], batches: np.ndarray) -> np.ndarray:
        """Try each map at several scales."""
        lowest, best = np.inf, maps[0]
        for theta in maps:
            outputs = self._rows[batches] @ theta.T.astype(np.float32)
            spread = math.sqrt(outputs.var(axis=1).sum(axis=1).mean()) or 1
            for scale in (np.sqrt(_START_VARIANCES) / spread).tolist():
                cost = scale**2 * np.sum(self._decay * theta**2)
                for z, batch in zip(outputs, batches, strict=True):
                    groups = self._groups[batch] if len(self._groups) else self._groups
                    cost += batch_cost(scale * z, self._edges, groups)[0] / len(outputs)
                if cost < lowest:
                    lowest, best = cost, scale * theta
        return np.ascontiguousarray(best, np.float32)

    def _descend(self, theta: np.ndarray, batches: np.ndarray) -> np.ndarray:
        batches = np.ascontiguousarray(batches)
        return descend(self._rows, batches, self._edges, self._groups, theta, self._decay)
