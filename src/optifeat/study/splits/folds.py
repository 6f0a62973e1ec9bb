"""Drawing folds and samples that keep the classes' shares, for outer and inner splits alike."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.study.targets import NumericTarget

# Small groups are handed out in bundles, so that a million of them take no longer than a few.
_BUNDLES_A_FOLD = 20  # of each class
_MOST_PARTS = 100


def strata_of(labels: NDArray) -> NDArray:
    """Return what every split keeps the shares of: the classes, or ranges of a number."""
    return NumericTarget().strata(labels) if labels.dtype.kind == "f" else labels


def stratified_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list:
    """Return the test positions of up to `count` folds: fewer where the rows allow no more."""
    codes = by_first_appearance(labels)
    units = np.arange(len(codes)) if groups is None else by_first_appearance(groups)
    count = min(count, np.bincount(codes).max(), units.max() + 1)
    if count < 2:
        raise InputError("There are too few rows or groups to divide into folds.")
    if groups is not None:
        folds = _balanced_parts(codes, units, count, np.random.default_rng(seed))
        return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    with warnings.catch_warnings():
        # A class smaller than the number of folds is simply absent from some of them.
        warnings.filterwarnings("ignore", "The least populated class")
        pairs = StratifiedKFold(count, shuffle=True, random_state=seed).split(codes, codes)
        return [test for _, test in pairs if len(test)]


def held_out_groups(labels: NDArray, groups: NDArray, share: float, seed: int) -> NDArray:
    """Return the positions of whole groups that hold about `share` of each class.

    They are some of a few balanced parts, so that every group is as likely to be held out.
    """
    codes, units = by_first_appearance(labels), by_first_appearance(groups)
    n_groups, random = int(units.max()) + 1, np.random.default_rng(seed)
    fewest = math.ceil(round(1 / min(share, 1 - share), 9))
    with_every_class = min(n_groups // (2 * int(codes.max() + 1)), _MOST_PARTS)
    fraction = Fraction(share).limit_denominator(min(n_groups, max(fewest, with_every_class)))
    parts = _balanced_parts(codes, units, max(fraction.denominator, 2), random)
    filled = random.permutation(np.flatnonzero(np.bincount(parts)))
    return np.flatnonzero(np.isin(parts, filled[: np.clip(fraction.numerator, 1, len(filled) - 1)]))


def _balanced_parts(
    codes: NDArray, units: NDArray, count: int, random: np.random.Generator
) -> NDArray:
    """Give each row a part. In turn, each group joins the part that most lacks its classes."""
    bundles = _bundled(codes, units, count * _BUNDLES_A_FOLD, random)
    # (bundles, classes): the share of each class that a bundle holds
    shares = sparse.csr_array((1 / np.bincount(codes)[codes], (bundles, codes)))
    sizes = np.bincount(bundles)
    # Large ones go first, for the small to even out, but not so strictly that every draw is alike.
    turns = np.argsort(-shares.sum(axis=1) * random.uniform(0.25, 1, len(sizes)))
    held, n_rows = np.zeros((count, shares.shape[1])), np.zeros(count)
    parts = np.zeros(len(sizes), int)
    for bundle in turns:
        own = slice(*shares.indptr[bundle : bundle + 2])
        classes, added = shares.indices[own], shares.data[own]
        parts[bundle] = part = np.lexsort((n_rows, (held[:, classes] @ added).round(12)))[0]
        held[part, classes] += added
        n_rows[part] += sizes[bundle]
    return random.permutation(count)[parts][bundles]


def _bundled(codes: NDArray, units: NDArray, most: int, random: np.random.Generator) -> NDArray:
    """Deal the groups that have the same rarest class into at most `most` bundles."""
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable")).astype(np.int16)
    rarest = np.full(units.max() + 1, len(rarity), np.int16)
    np.minimum.at(rarest, units, rarity[codes])
    order = random.permutation(len(rarest))
    order = order[np.argsort(rarest[order], kind="stable")]
    bundles = rarest.astype(int) * most
    bundles[order] += np.arange(len(order)) % most
    return by_first_appearance(bundles)[units]


def dealt_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list[NDArray]:
    """Deal rows or groups out in turn, class by class. This fills every fold, down to one each."""
    units, classes = _units_and_classes(labels, groups)
    if count > len(classes):
        what = "rows" if groups is None else "groups"
        raise InputError(f"k_fold is {count}, but there are only {len(classes)} {what}. Lower it.")
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds = (np.argsort(order) % count)[units]
    return [np.flatnonzero(folds == fold) for fold in range(count)]


def turns_of_groups(labels: NDArray, groups: NDArray, random: np.random.Generator) -> NDArray:
    """Give each row its group's place in a shuffle whose every prefix keeps the classes' shares."""
    units, classes = _units_and_classes(labels, groups)
    order = random.permutation(len(classes))
    ranks = pd.Series(classes[order]).groupby(classes[order]).cumcount().to_numpy()
    # A random start for each class, or the largest would always come first.
    places = (ranks + random.random(classes.max() + 1)[classes[order]]) / np.bincount(classes)[
        classes[order]
    ]
    return np.argsort(order[np.argsort(places)])[units]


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
