"""The rows that a fit learns from: their weights, a sample of a long table, and folds."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert

from optifeat.errors import InputError, suggest
from optifeat.numerics.checks import check_count
from optifeat.numerics.groups import INDEPENDENT, Design

Seed = int | np.random.RandomState | None

MAX_ROWS = 10_000  # the default for methods whose time grows with the pairs of rows
_LEAST_PER_CLASS = 5

ClassWeight = Mapping[Any, float] | str | None

_LARGEST = 1e60  # Products and ratios of weights must stay finite.


class Sample(NamedTuple):
    """Rows and their target. With a numeric one, the labels number slices of its range."""

    rows: Any  # an array, dense or sparse
    labels: np.ndarray  # from 0, with no gaps
    design: Design = INDEPENDENT
    values: np.ndarray | None = None  # the numeric target, standardised

    def take(self, rows: np.ndarray | slice) -> "Sample":
        labels = np.unique(self.labels[rows], return_inverse=True)[1]
        values = None if self.values is None else self.values[rows]
        return Sample(self.rows[rows], labels, self.design.take(rows), values)

    def seen_as(self, z: Any) -> "Sample":
        return self._replace(rows=z)

    def centred(self) -> "Sample":
        return self.seen_as(self.rows - self.design.mean(self.rows))

    def design_effect(self) -> float:
        return self.design.effect(self.rows, self.labels)

    def targets(self) -> np.ndarray:
        """Return what a regression should fit, centred, and shaped (rows, targets).

        For K classes that is the one-hot labels, turned into the K - 1 dimensions that they span.
        """
        if self.values is None:
            targets = contrasts(self.labels.max() + 1).T[self.labels]
        else:
            targets = self.values[:, None]
        return targets - self.design.mean(targets)

    def thinned(
        self, max_rows: int | None, random: np.random.RandomState
    ) -> tuple[np.ndarray | slice, "Sample"]:
        """Return the positions of at most `max_rows` rows that stand for all, and their sample.

        Rows are drawn, not groups, since a few rows of many groups tell more.
        """
        used = stratified_rows(self.labels, max_rows, random)
        if isinstance(used, slice):
            return used, self
        if self.design.weights is None:
            return used, self.take(used)
        used, weights = _priority_sample(self.labels, self.design.weights, len(used), random)
        sample = self.take(used)
        return used, sample._replace(design=Design.of(sample.design.groups, weights))


@lru_cache(8)
def contrasts(n_classes: int) -> np.ndarray:
    """Return orthonormal rows that span the differences between one-hot labels. It is shared."""
    return helmert(n_classes)


def _priority_sample(
    labels: np.ndarray, weights: np.ndarray, size: int, random: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """Draw heavy rows for certain and light ones by chance, and weigh those up to match.

    This is Duffield, Lund and Thorup's scheme, but each class keeps a few rows and its total.
    """
    priorities = weights / (1 - random.random_sample(len(weights)))
    sizes, by_class = np.bincount(labels), np.lexsort((-priorities, labels))
    place_in_class = by_class.argsort() - (np.cumsum(sizes) - sizes)[labels]
    is_owed = place_in_class < min(_LEAST_PER_CLASS, size // len(sizes))
    order = np.lexsort((-priorities, ~is_owed))
    used = np.sort(order[:size])
    raised = np.maximum(weights[used], priorities[order[size]])
    factors = np.bincount(labels, weights) / np.bincount(labels[used], raised)
    return used, raised * factors[labels[used]]


def at_most(n_rows: int, most: int) -> np.ndarray | slice:
    """Index a fixed random sample. Even steps would follow a period in the table."""
    return slice(None) if n_rows <= most else np.random.default_rng(0).permutation(n_rows)[:most]


def stratified_rows(
    labels: np.ndarray, max_rows: int | None, random: np.random.RandomState
) -> np.ndarray | slice:
    """Index `max_rows` rows in the classes' proportions, or all rows if there are no more.

    A rare class keeps a few rows whatever its share.
    """
    if max_rows is None or check_count("max_rows", max_rows) >= len(labels):
        return slice(None)
    sizes = np.bincount(labels)
    if max_rows < len(sizes):
        raise InputError(
            f"max_rows={max_rows} is too few for a row of each of {len(sizes)} classes."
        )
    kept = np.minimum(sizes, min(_LEAST_PER_CLASS, max_rows // len(sizes)))
    # Rounding the running total makes the shares add up exactly.
    ends = np.cumsum(sizes - kept) * (max_rows - kept.sum()) // (sizes - kept).sum()
    kept += np.diff(ends, prepend=0)
    by_class = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    chosen = [random.permutation(rows)[:count] for rows, count in zip(by_class, kept, strict=True)]
    return np.sort(np.concatenate(chosen))


def stratified_folds(
    labels: np.ndarray, groups: np.ndarray | None, n_folds: int, random: np.random.Generator
) -> list[np.ndarray]:
    """Return masks that deal each class's rows, or whole groups, in turn to the folds.

    A group counts under the class of its first row. The classes' names change nothing.
    """
    _, firsts, units = np.unique(
        np.arange(len(labels)) if groups is None else groups, return_index=True, return_inverse=True
    )
    first_of_class = np.unique(labels, return_index=True)[1]
    order = np.lexsort((random.random(len(firsts)), first_of_class[labels[firsts]]))
    turns = (order.argsort() % n_folds)[units]
    return [turns == fold for fold in range(turns.max() + 1)]


def row_weights(
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
    labels: np.ndarray,
    classes: np.ndarray,
) -> np.ndarray | None:
    """Return the product of the two kinds of weight, or None if neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(len(labels))
    if sample_weight is not None:
        weights = checked_weights("sample_weight", sample_weight, len(labels), "rows")
    totals = np.bincount(labels, weights)
    if isinstance(class_weight, Mapping):
        known = classes.tolist()
        _check_names(class_weight, known)
        given = [class_weight.get(name, 1) for name in known]
        weights = weights * checked_weights("class_weight", given, len(known), "classes")[labels]
    elif isinstance(class_weight, str) and class_weight == "balanced":
        weights = weights * (totals[totals > 0].mean() / np.where(totals > 0, totals, 1))[labels]
    elif class_weight is not None:
        raise InputError(
            f"class_weight must be 'balanced' or a dict of class: weight, not {class_weight!r}."
        )
    if (n_left := np.count_nonzero(np.bincount(labels, weights))) < 2:
        raise InputError(
            f"sample_weight and class_weight leave {n_left} class with a weight above zero; "
            "at least 2 are needed."
        )
    return weights


def _check_names(class_weight: Mapping[Any, float], known: list[Any]) -> None:
    """A fold may lack a class. But a strange name beside a class with no weight is a slip."""
    strange = [name for name in class_weight if name not in known]
    unnamed = [name for name in known if name not in class_weight]
    if strange and unnamed:
        hint = suggest(str(strange[0]), list(map(str, unnamed)))
        if str(strange[0]) in map(str, known):
            hint = f"The classes are of type {type(known[0]).__name__}."
        raise InputError(
            f"class_weight names {strange[0]!r}, which is not a class of y, and gives "
            f"{unnamed[0]!r} no weight. {hint}"
        )


def checked_weights(name: str, given: ArrayLike, length: int, things: str) -> np.ndarray:
    try:
        weights = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers.") from None
    if weights.shape != (length,):
        raise InputError(
            f"{name} must give one weight to each of the {length} {things}; "
            f"its shape is {weights.shape}."
        )
    if len(bad := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise InputError(f"{name} must be finite and not negative, but it holds {bad[0]:g}.")
    if len(bad := weights[(weights > _LARGEST) | ((weights > 0) & (weights < 1 / _LARGEST))]):
        raise InputError(
            f"{name} must be 0, or from {1 / _LARGEST:g} to {_LARGEST:g}, but it holds {bad[0]:g}."
        )
    return weights
