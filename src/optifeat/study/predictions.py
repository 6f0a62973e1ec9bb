"""Held-out predictions: what every metric scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

_BY_ROW = ("split", "truth", "predicted", "class_scores")


@dataclass(frozen=True, eq=False)
class Predictions:
    """The test rows of one split, or of several one after another.

    Classes are known by number. Where the target is itself a number, there are no classes, and so
    `class_scores` has no columns.
    """

    truth: NDArray
    predicted: NDArray
    class_scores: NDArray  # (rows, classes); NaN if the classifier gives none
    split: NDArray  # from 0, rising
    class_sizes: NDArray  # among the rows that each split divides into training and test rows
    loss_matrix: NDArray | None = None  # (decided, true)
    is_grouped: bool = False

    @classmethod
    def join(cls, splits: Sequence[Self]) -> Self:
        split = np.repeat(np.arange(len(splits)), [len(one.truth) for one in splits])
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(one, name) for one in splits]) for name in _BY_ROW
        }
        joined["split"] = split
        return replace(splits[0], **joined)

    def take(self, rows: NDArray) -> Self:
        """Return some rows, as if they were one split."""
        taken = {name: getattr(self, name)[rows] for name in _BY_ROW}
        return replace(self, **taken | {"split": np.zeros_like(taken["split"])})

    @property
    def n_splits(self) -> int:
        return int(self.split[-1]) + 1

    @property
    def n_classes(self) -> int:
        return len(self.class_sizes)

    @cached_property
    def residuals(self) -> NDArray:
        return self.truth - self.predicted

    @cached_property
    def confusion(self) -> NDArray:
        """Counts of rows, shaped (decided, true)."""
        pairs = self.predicted.astype(np.int64) * self.n_classes + self.truth
        return np.bincount(pairs, minlength=self.n_classes**2).reshape(self.n_classes, -1)

    @cached_property
    def lacks_a_class(self) -> bool:
        return self.n_classes > 0 and not np.bincount(self.truth, minlength=self.n_classes).all()

    @cached_property
    def probabilities(self) -> NDArray | None:
        """The class scores, if they are probabilities."""
        if not self.n_classes:
            return None
        # A class that a fit never saw has the score minus infinity.
        shares = np.where(np.isneginf(self.class_scores), 0, self.class_scores)
        are_shares = shares.min() >= 0 and np.abs(shares.sum(axis=1) - 1).max() <= 1e-4
        return shares if are_shares else None

    def by_split(self, values: NDArray) -> NDArray:
        return np.bincount(self.split, values, self.n_splits)

    def class_counts(self, classes: NDArray, weights: NDArray | None = None) -> NDArray:
        """Count rows by split and class, shaped (splits, classes)."""
        shape = self.n_splits, self.n_classes
        return np.bincount(self.split * shape[1] + classes, weights, np.prod(shape)).reshape(shape)


def ratio_pseudo_values(parts: NDArray, wholes: NDArray) -> NDArray:
    """Return a value for each split, whose mean is sum(parts) / sum(wholes).

    Each is that ratio, plus the split's first-order pull on it times the number of splits. So
    their spread gives its error, and tests can run on them as on scores.
    """
    n_splits, n_used = len(wholes), np.count_nonzero(wholes)
    ratio = parts.sum() / wholes.sum()
    # Bessel's correction, for the splits that hold the class in place of that for all of them.
    widening = np.sqrt(n_used / (n_used - 1) * (1 - 1 / n_splits)) if n_used > 1 else 0
    return ratio + widening * n_splits * (parts - ratio * wholes) / wholes.sum()
