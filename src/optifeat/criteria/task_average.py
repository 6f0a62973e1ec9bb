"""One criterion for several tasks."""

from copy import deepcopy

import numpy as np

from optifeat.criteria.base import Criterion, Evaluation
from optifeat.numerics.flat import split_flat


class TaskAverage(Criterion):
    """The mean of a criterion over tasks, each with its own weights (Agarwal and Roth's 5.3).

    `tasks` numbers each row's task from 0, and the labels run from 0 within each task.
    """

    def __init__(self, criterion: Criterion, tasks: np.ndarray) -> None:
        self.criterion = criterion
        self.tasks = tasks

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        members = [np.flatnonzero(self.tasks == task) for task in range(self.tasks.max() + 1)]
        self._parts = [(deepcopy(self.criterion), rows) for rows in members]
        firsts = [criterion.start(z[rows], labels[rows]) for criterion, rows in self._parts]
        self._shapes = [first.shape for first in firsts]
        return np.concatenate(firsts, axis=None)

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """Return each task's weights."""
        return split_flat(weights, self._shapes)

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        total, by_z, by_weights = 0.0, np.empty(z.shape), []
        for (criterion, rows), own in zip(self._parts, self.split(weights), strict=True):
            value, by_z[rows], by_own = criterion.evaluate(z[rows], labels[rows], own)
            total += value
            by_weights.append(by_own)
        count = len(self._parts)
        return Evaluation(
            total / count, by_z / count, np.concatenate(by_weights, axis=None) / count
        )
