"""The SVM with a squared slack penalty, one machine for each pair of classes.

That SVM is the hard-margin one on the Gram matrix plus `I / C`, so the margin bounds hold for it.
"""

from itertools import combinations

import numpy as np

from optifeat.numerics.duals import Dual, widest_margin
from optifeat.numerics.gram import Kernel, KernelBreakdown

_BLOCK_CELLS = 2**21


def ridged_gram(kernel: Kernel, z: np.ndarray, C: float) -> np.ndarray:
    gram = kernel.gram(z, z)
    gram.flat[:: len(z) + 1] += 1 / C
    return gram


class ClassPair:
    """The rows of two classes, and their latest machine, from which the next solve starts."""

    def __init__(self, labels: np.ndarray, first: int, second: int) -> None:
        self.rows = np.flatnonzero((labels == first) | (labels == second))
        self.signs = np.where(labels[self.rows] == second, 1.0, -1.0)
        # Indexes the pair's part of a rows x rows matrix, with no copy if that is all of it.
        self.block = ... if len(self.rows) == len(labels) else np.ix_(self.rows, self.rows)
        self._weights: np.ndarray | None = None

    def solve(self, own_gram: np.ndarray, tol: float) -> Dual:
        dual = widest_margin(own_gram, self.signs, self._weights, tol)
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
