"""Dividing a table's rows into training and test rows."""

import math
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from optifeat.data.table import NEIGHBOURS_ALIKE, Table
from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.protocol import Protocol
from optifeat.study.splits.split_file import (
    HALVINGS,
    SPLITS_PER_HALF,
    TEST,
    TRAIN,
    DataSummary,
    Splits,
    half_split_place,
)

_MOST_ROLES = 10**9  # splits x rows, a byte each
_FEWEST_UNITS_TO_HALVE = 4  # one to train on and one to test on, in each half
_FEW_GROUPS = 5
_DRAWS_OF_A_HALF = 100


def make_splits(
    name: str, table: Table, protocol: Protocol, max_rows: int | None, with_halves: bool = False
) -> tuple[Splits, DataSummary]:
    """Split a table. Each repeat has its own seed, so asking for more keeps the earlier ones."""
    if table.folds is None and not protocol.first_rows:
        _check_class_sizes(table.labels)
    used = sample_rows(table.labels, max_rows, seed_from(protocol.seed, name, "sample"))
    labels = table.labels[used]
    groups = None if table.groups is None else table.groups[used]
    folds = None if table.folds is None else table.folds[used]
    units = groups if folds is None else folds

    repeats = 1
    if folds is not None:
        tests = _given_folds(folds)
        splitting = f"{len(tests)} folds given in a column"
    elif protocol.first_rows:
        tests = [_rows_after(protocol.first_rows, len(used))]
        splitting = f"the first {protocol.first_rows} rows train, the rest test"
    elif protocol.k_fold:
        tests = list(_repeated_folds(name, labels, groups, protocol.k_fold, protocol))
        repeats = protocol.repeats
        way = (
            "leave-one-out"
            if protocol.k_fold == len(used)
            else f"stratified {protocol.k_fold}-fold"
        )
        splitting = f"{repeats} x {way}"
    else:
        tests = list(_hold_outs(name, labels, groups, protocol))
        share = f"{100 * protocol.test_fraction:g} %"
        splitting = f"{len(tests)} random splits, {share} held out"

    roles = np.zeros((len(tests), len(table.labels)), dtype=np.int8)
    roles[:, used] = TRAIN
    for split, test in enumerate(tests):
        roles[split, used[test]] = TEST
    for split in range(len(tests)):
        _check_split(table, split, *Splits(roles).rows(split))
    test_fraction = float(np.mean([len(test) for test in tests]) / len(used))
    warned = [] if groups is None else _warnings_on_groups(labels, groups, len(tests))
    if with_halves and len(tests) > 1:
        # A fold is tested alone. Otherwise the first split's size, which more splits cannot change.
        n_test = len(tests[0]) if folds is None else 1
        seed = seed_from(protocol.seed, name, "halves")
        numbers = range(-2 * HALVINGS * min(len(tests), SPLITS_PER_HALF), 0)
        halves = np.zeros((len(numbers), len(table.labels)), dtype=np.int8)
        try:
            halves[:, used] = [_roles_in_half(labels, units, n_test, seed, n) for n in numbers]
            roles = np.vstack([roles, halves])
        except InputError as error:
            if units is None:
                raise
            warned.append(f"Warning: No test is made. {error}")

    classes, class_sizes = np.unique(labels, return_counts=True)
    # A split in the file's order keeps neighbours together.
    in_order = protocol.first_rows and folds is None
    moot = [note for note in table.caveats if in_order and note.startswith(NEIGHBOURS_ALIKE)]
    return Splits(roles), DataSummary(
        digest=table.digest,
        rows=len(used),
        columns=table.features.shape[1],
        encoded_columns=sum(
            1 if column.dtype.kind == "f" else column.nunique(dropna=False)
            for _, column in table.features.items()
        ),
        classes=classes.tolist(),
        class_sizes=class_sizes.tolist(),
        origin=table.origin,
        notes=[note for note in table.notes if note not in moot] + warned,
        caveats=[note for note in table.caveats if note not in moot] + warned,
        splitting=splitting if groups is None else f"{splitting}, groups kept whole",
        splits=len(tests),
        test_fraction=test_fraction,
        half_splits=len(roles) - len(tests),
        repeats=repeats,
        groups=0 if units is None else len(set(units)),
    )


def stratified_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list:
    """Return the test positions of up to `count` folds: fewer where the rows allow no more."""
    codes = _by_first_appearance(labels)
    count = min(count, np.bincount(codes).max(), len(labels if groups is None else set(groups)))
    if count < 2:
        raise InputError("There are too few rows or groups to divide into folds.")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A class smaller than the number of folds is simply absent from some of them.
        warnings.filterwarnings("ignore", "The least populated class")
        folds = kind(count, shuffle=True, random_state=seed).split(codes, codes, groups)
        return [test for _, test in folds if len(test)]


def inner_groups(table: Table) -> NDArray | None:
    """Return what inner choices keep whole: the groups, or else the given folds.

    Of two given folds only one is trained on, which leaves nothing but its rows to divide.
    """
    if table.groups is None and table.folds is not None and len(set(table.folds)) > 2:
        return table.folds
    return table.groups


def _by_first_appearance(labels: NDArray) -> NDArray:
    """Number the classes in a way that renaming them cannot change."""
    return pd.factorize(labels)[0]


def _warnings_on_groups(labels: NDArray, groups: NDArray, n_splits: int) -> list[str]:
    counts = pd.Series(groups).groupby(labels).nunique()
    if counts.min() < _FEW_GROUPS:
        cause = (
            f"The class {str(counts.idxmin())!r} occurs in only {counts.min()} of the groups, too "
            "few to show how groups vary"
        )
    elif n_splits == 1:
        cause = "On a single split, the rows of a group count as independent"
    else:
        return []
    return [f"Warning: {cause}. So intervals and tests look surer than they are."]


def _check_class_sizes(labels: NDArray) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    if single := classes[sizes < 2].tolist():
        raise InputError(
            f"A class needs at least 2 rows to be split, and these have one: "
            f"{', '.join(map(repr, single[:5]))}{', ...' if len(single) > 5 else ''}. "
            "Correct the label, merge the class with another, or remove the row."
        )


def sample_rows(labels: NDArray, max_rows: int | None, seed: int) -> NDArray:
    """Choose `max_rows` rows in the classes' proportions, with at least two of each class."""
    if max_rows is None or max_rows >= len(labels):
        return np.arange(len(labels))
    codes = _by_first_appearance(labels)
    sizes = np.bincount(codes)
    if max_rows < 2 * len(sizes):
        raise InputError(f"max_rows must be at least {2 * len(sizes)}: two rows for each class.")
    return np.sort(_proportional_order(codes, np.random.default_rng(seed), 2)[:max_rows])


def _proportional_order(codes: NDArray, random: np.random.Generator, least: int) -> NDArray:
    """Shuffle the rows so that any prefix keeps the class shares, after `least` of each class."""
    order = random.permutation(len(codes))
    rank = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    priority = np.where(rank < least, 0, (rank + 0.5) / np.bincount(codes)[codes[order]])
    return order[np.argsort(priority, kind="stable")]


def _given_folds(folds: NDArray) -> list[NDArray]:
    names = np.unique(folds)
    if len(names) < 2:
        raise InputError("The folds column has one value. It must name at least two test folds.")
    numbers = pd.to_numeric(names, errors="coerce")
    if not np.isnan(numbers).any():
        names = names[np.argsort(numbers)]
    return [np.flatnonzero(folds == fold) for fold in names]


def _rows_after(first_rows: int, n_rows: int) -> NDArray:
    if first_rows >= n_rows:
        raise InputError(f"first_rows is {first_rows} of {n_rows} rows: none is left to test on.")
    return np.arange(first_rows, n_rows)


def _repeated_folds(
    name: str, labels: NDArray, groups: NDArray | None, count: int, protocol: Protocol
) -> Iterator[NDArray]:
    can_stratify = count <= np.bincount(_by_first_appearance(labels)).max()
    if not can_stratify and count <= len(labels) and protocol.n_splits * len(labels) > _MOST_ROLES:
        raise InputError(
            f"{protocol.n_splits:,} splits of {len(labels):,} rows are too many: their product may "
            f"be {_MOST_ROLES:,}. Lower k_fold or repeats."
        )
    for repeat in range(protocol.repeats):
        seed = seed_from(protocol.seed, name, repeat)
        folds = stratified_folds(labels, groups, count, seed) if can_stratify else []
        yield from folds if len(folds) == count else _dealt_folds(labels, groups, count, seed)


def _dealt_folds(labels: NDArray, groups: NDArray | None, count: int, seed: int) -> list[NDArray]:
    """Deal rows or groups out in turn, class by class. This fills every fold, down to one each."""
    units, classes = _units_and_classes(labels, groups)
    if count > len(classes):
        what = "rows" if groups is None else "groups"
        raise InputError(f"k_fold is {count}, but there are only {len(classes)} {what}. Lower it.")
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds = (np.argsort(order) % count)[units]
    return [np.flatnonzero(folds == fold) for fold in range(count)]


def _units_and_classes(labels: NDArray, groups: NDArray | None) -> tuple[NDArray, NDArray]:
    """Number the rows that stay together, and return each such unit's most frequent class."""
    codes = _by_first_appearance(labels)
    if groups is None:
        return np.arange(len(labels)), codes
    units = pd.factorize(groups)[0]
    pairs, counts = np.unique(units * len(codes) + codes, return_counts=True)
    by_count = pairs[np.argsort(-counts, kind="stable")]
    return units, by_count[np.unique(by_count // len(codes), return_index=True)[1]] % len(codes)


def _hold_outs(
    name: str, labels: NDArray, groups: NDArray | None, protocol: Protocol
) -> Iterator[NDArray]:
    codes = _by_first_appearance(labels)
    if groups is None:
        kind, units, what, least = StratifiedShuffleSplit, len(labels), "rows", codes.max() + 1
    else:
        kind, units, what, least = GroupShuffleSplit, len(set(groups)), "groups", 1
    held_out = math.ceil(round(protocol.test_fraction * units, 9))
    if min(held_out, units - held_out) < least:
        raise InputError(
            f"test_fraction {protocol.test_fraction} holds out {held_out} of {units} {what}, but "
            f"each side needs at least {least}. Change test_fraction, or use k_fold."
        )
    for split in range(protocol.splits):
        splitter = kind(1, test_size=held_out, random_state=seed_from(protocol.seed, name, split))
        yield next(splitter.split(codes, codes, groups))[1]


def _roles_in_half(
    labels: NDArray, groups: NDArray | None, n_test: int, seed: int, split: int
) -> NDArray:
    """Split one half of the rows, testing on `n_test` of them or on whole groups of as many."""
    halving, half, repeat = half_split_place(split)
    rows = _halves(labels, groups, seed_from(seed, halving))[half]
    random = np.random.default_rng(seed_from(seed, halving, half, repeat))
    for _ in range(_DRAWS_OF_A_HALF):
        if groups is None:
            test = _proportional_order(_by_first_appearance(labels[rows]), random, 0)[:n_test]
        else:
            units = pd.factorize(groups[rows])[0]
            turns = random.permutation(units.max() + 1)[units]
            test = np.flatnonzero(turns <= min(np.sort(turns)[:n_test][-1], units.max() - 1))
        if len(set(np.delete(labels[rows], test))) > 1:
            roles = np.zeros(len(labels), dtype=np.int8)
            roles[rows] = TRAIN
            roles[rows[test]] = TEST
            return roles
    raise InputError(
        f"The conservative Z test needs test rows, and two classes to train on, within half of "
        f"the {len(labels)} rows. Hold out fewer rows, or choose another report.test."
    )


def _halves(labels: NDArray, groups: NDArray | None, seed: int) -> list[NDArray]:
    if groups is None:
        return stratified_folds(labels, None, 2, seed)
    if (count := len(set(groups))) < _FEWEST_UNITS_TO_HALVE:
        raise InputError(
            f"The conservative Z test keeps groups and given folds whole, and so needs "
            f"{_FEWEST_UNITS_TO_HALVE} of them, not {count}. Choose another report.test."
        )
    # Balancing the halves' sizes, as scikit-learn does, would give a few halvings again and again.
    return _dealt_folds(labels, groups, 2, seed)


def _check_split(table: Table, split: int, train: NDArray, test: NDArray) -> None:
    if len(set(table.labels[train])) < 2:
        raise InputError(
            f"The training rows of split {split} all have the class "
            f"{str(table.labels[train[0]])!r}. Split the rows so that two classes can be learned."
        )
    if table.groups is not None and (both := set(table.groups[train]) & set(table.groups[test])):
        raise InputError(
            f"The group {str(min(both))!r} lies on both sides of split {split}. "
            "Keep each group within one side, or remove `groups`."
        )
