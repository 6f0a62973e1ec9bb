"""Large margin nearest neighbour, by metric-learn."""

import warnings
from typing import Self

import metric_learn
import numpy as np
from numpy.typing import ArrayLike

from optifeat.numerics.checks import new_table, training_table


class LMNN(metric_learn.LMNN):
    """metric-learn's LMNN, which also takes a class of fewer rows than `n_neighbors`.

    Such a class's rows are repeated, so that the other classes keep all their target neighbours.
    """

    holds_rows_out = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `components_` from rows X and their classes y."""
        rows, labels = training_table(self, X, y)
        members = (np.flatnonzero(labels == label) for label in np.unique(labels))
        repeats = [np.resize(own, self.n_neighbors)[len(own) :] for own in members]
        used = np.concatenate([np.arange(len(labels)), *repeats])
        with warnings.catch_warnings():
            _ignore_renamed_argument()
            return super().fit(rows[used], labels[used])

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return `X @ components_.T`."""
        with warnings.catch_warnings():
            _ignore_renamed_argument()
            return super().transform(new_table(self, X))


def _ignore_renamed_argument() -> None:
    """It is why metric-learn needs an older scikit-learn, and says nothing about a fit."""
    warnings.filterwarnings("ignore", "'force_all_finite' was renamed", FutureWarning)
