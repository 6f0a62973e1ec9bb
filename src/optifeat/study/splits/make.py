"""Making a data set's splits, checking them, and summing up what was split."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.limits import check_shape
from optifeat.data.table import NEIGHBOURS_ALIKE, Table
from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.folds import sample_rows
from optifeat.study.splits.halves import roles_in_halves
from optifeat.study.splits.protocol import Protocol, n_rows_at
from optifeat.study.splits.split_file import TEST, TRAIN, DataSummary, Splits
from optifeat.study.splits.splitters import FirstRows, GivenFolds, splitter_for

_FEW_GROUPS = 5


def make_splits(
    name: str, table: Table, protocol: Protocol, max_rows: int | None, with_halves: bool = False
) -> tuple[Splits, DataSummary]:
    if n_noise := max(protocol.noise_columns, default=0):
        n_rows, n_columns = table.features.shape
        check_shape(n_rows, n_columns + n_noise, "With noise_columns, the table", "Add fewer.")
    way = splitter_for(protocol, table.folds is not None)
    if way not in (GivenFolds, FirstRows):
        _check_class_sizes(table.labels)
    used = sample_rows(table.labels, max_rows, seed_from(protocol.seed, name, "sample"))
    labels = table.labels[used]
    groups = None if table.groups is None else table.groups[used]
    folds = None if table.folds is None else table.folds[used]
    units = groups if folds is None else folds
    splitter = way(name, protocol, labels, groups, folds)
    tests = list(splitter.test_rows())

    roles = np.zeros((len(tests), len(table.labels)), dtype=np.int8)
    roles[:, used] = TRAIN
    for split, test in enumerate(tests):
        roles[split, used[test]] = TEST
        _check_split(table, split, *Splits(roles).rows(split))
        _check_train_sizes(protocol, np.delete(labels, test), split)
    warned = [] if groups is None else _warnings_on_groups(labels, groups, len(tests))
    if with_halves and len(tests) > 1:
        # A fold is tested alone. Otherwise the first split's size, which more splits cannot change.
        n_test = len(tests[0]) if folds is None else 1
        seed = seed_from(protocol.seed, name, "halves")
        try:
            halves = roles_in_halves(labels, units, len(tests), n_test, seed)
            roles = np.pad(roles, [(0, len(halves)), (0, 0)])
            roles[len(tests) :, used] = halves
        except InputError as error:
            if units is None:
                raise
            warned.append(f"Warning: No test is made. {error}")

    classes, class_sizes = np.unique(labels, return_counts=True)
    # A split in the file's order keeps neighbours together.
    moot = [c for c in table.caveats if way is FirstRows and c.startswith(NEIGHBOURS_ALIKE)]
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
        splitting=splitter.description() + ("" if groups is None else ", groups kept whole"),
        splits=len(tests),
        test_fraction=float(np.mean([len(test) for test in tests]) / len(used)),
        half_splits=len(roles) - len(tests),
        repeats=splitter.repeats,
        groups=0 if units is None else len(set(units)),
    )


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


def _check_train_sizes(protocol: Protocol, labels: NDArray, split: int) -> None:
    for size in protocol.train_sizes:
        n_rows = n_rows_at(str(size), len(labels))
        least = np.minimum(np.unique(labels, return_counts=True)[1], 2).sum()
        if not least <= n_rows <= len(labels):
            raise InputError(
                f"train_sizes: {size} asks for {n_rows} rows, but split {split} can train on "
                f"{least} (two of each class) to {len(labels)}. Remove that size, or give this "
                "data set its own `protocol: {train_sizes: [...]}`."
            )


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
