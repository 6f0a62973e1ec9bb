"""Thinning a table that is too long for a method."""

import numpy as np

from optifeat.errors import InputError
from optifeat.numerics.checks import check_count

Seed = int | np.random.RandomState | None

MAX_ROWS = 10_000  # the default for methods whose time grows with the pairs of rows
_LEAST_PER_CLASS = 5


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
