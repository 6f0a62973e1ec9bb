"""Drawing folds and samples that keep the classes' shares, for outer and inner splits alike."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from optifeat.data.table import Table
from optifeat.errors import InputError


def stratified_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list:
    """Return the test positions of up to `count` folds: fewer where the rows allow no more."""
    codes = by_first_appearance(labels)
    count = min(count, np.bincount(codes).max(), len(labels if groups is None else set(groups)))
    if count < 2:
        raise InputError("There are too few rows or groups to divide into folds.")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A class smaller than the number of folds is simply absent from some of them.
        warnings.filterwarnings("ignore", "The least populated class")
        folds = kind(count, shuffle=True, random_state=seed).split(codes, codes, groups)
        return [test for _, test in folds if len(test)]


def dealt_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list[NDArray]:
    """Deal rows or groups out in turn, class by class. This fills every fold, down to one each."""
    units, classes = _units_and_classes(labels, groups)
    if count > len(classes):
        what = "rows" if groups is None else "groups"
        raise InputError(f"k_fold is {count}, but there are only {len(classes)} {what}. Lower it.")
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds = (np.argsort(order) % count)[units]
    return [np.flatnonzero(folds == fold) for fold in range(count)]


def inner_groups(table: Table) -> NDArray | None:
    """Return what inner choices keep whole: the groups, or else the given folds.

    Of two given folds only one is trained on, which leaves nothing but its rows to divide.
    """
    if table.groups is None and table.folds is not None and len(set(table.folds)) > 2:
        return table.folds
    return table.groups


def sample_rows(labels: NDArray, max_rows: int | None, seed: int) -> NDArray:
    """Choose `max_rows` rows in the classes' proportions, with at least two of each class."""
    if max_rows is None or max_rows >= len(labels):
        return np.arange(len(labels))
    codes = by_first_appearance(labels)
    sizes = np.bincount(codes)
    if max_rows < 2 * len(sizes):
        raise InputError(f"max_rows must be at least {2 * len(sizes)}: two rows for each class.")
    return np.sort(proportional_order(codes, np.random.default_rng(seed), 2)[:max_rows])


def proportional_order(codes: NDArray, random: np.random.Generator, least: int) -> NDArray:
    """Shuffle the rows so that any prefix keeps the class shares, after `least` of each class."""
    order = random.permutation(len(codes))
    rank = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    priority = np.where(rank < least, 0, (rank + 0.5) / np.bincount(codes)[codes[order]])
    return order[np.argsort(priority, kind="stable")]


def by_first_appearance(labels: NDArray) -> NDArray:
    """Number the classes in a way that renaming them cannot change."""
    return pd.factorize(labels)[0]


def _units_and_classes(labels: NDArray, groups: NDArray | None) -> tuple[NDArray, NDArray]:
    """Number the rows that stay together, and return each such unit's most frequent class."""
    codes = by_first_appearance(labels)
    if groups is None:
        return np.arange(len(labels)), codes
    units = pd.factorize(groups)[0]
    pairs, counts = np.unique(units * len(codes) + codes, return_counts=True)
    by_count = pairs[np.argsort(-counts, kind="stable")]
    return units, by_count[np.unique(by_count // len(codes), return_index=True)[1]] % len(codes)
