"""Making a data set's splits, checking them, and summing up what was split."""

from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.limits import MAX_CATEGORIES, check_shape
from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.folds import sample_rows, strata_of
from optifeat.study.splits.halves import roles_in_halves
from optifeat.study.splits.protocol import Protocol, n_rows_at
from optifeat.study.splits.split_file import TEST, TRAIN, DataSummary, Splits
from optifeat.study.splits.splitters import (
    GivenSplits,
    HoldOut,
    KFold,
    Periods,
    splitter_for,
)
from optifeat.wording import counted, listed

# With two groups for each of two classes, the calibrated test raises four times the false alarms.
_FEWEST_GROUPS_OF_ONE_CLASS = 6


def make_splits(
    name: str, table: Table, protocol: Protocol, max_rows: int | None, with_halves: bool = False
) -> tuple[Splits, DataSummary]:
    if n_noise := max(protocol.noise_columns, default=0):
        n_rows, n_columns = table.features.shape
        check_shape(n_rows, n_columns + n_noise, "With noise_columns, the table", "Add fewer.")
    way = splitter_for(protocol, table)
    has_classes, is_drawn = table.labels.dtype.kind != "f", way in (HoldOut, KFold)
    if has_classes and is_drawn:
        _check_class_sizes(table.labels)
    seed = seed_from(protocol.seed, name, "sample")
    # A source's own test rows are all kept, so that scores compare with published ones.
    most_training_rows = max_rows if way is GivenSplits else None
    most_rows = None if way is GivenSplits else max_rows
    sample = sample_rows(strata_of(table.labels[: table.n_training]), most_rows, seed)
    used = np.append(sample, np.arange(table.n_training, len(table.labels)))
    splitter = way(name, protocol, table.take(used))
    labels, groups, folds = splitter.table.labels, splitter.table.groups, splitter.table.folds
    units = groups if folds is None else folds
    numbers = None if groups is None else pd.factorize(groups)[0]
    if numbers is not None and has_classes and is_drawn:
        _check_groups(labels, numbers)

    by_split, tests, gaps, n_withheld = [], [], [], 0
    for split, (train, test) in enumerate(islice(splitter.row_pairs(), protocol.max_splits)):
        place = splitter.place(split, test)
        if numbers is not None:
            unrelated = _unrelated(numbers, place, train, test)
            train, n_withheld = unrelated, max(n_withheld, len(train) - len(unrelated))
        train = train[sample_rows(splitter.strata[train], most_training_rows, seed)]
        _check_two_labels(labels[train], place)
        _check_train_sizes(protocol, labels[train], place)
        if way is Periods and has_classes:
            gaps += _absent_classes(labels, place, train, test)
        by_split.append(np.zeros(len(table.labels), dtype=np.int8))
        by_split[-1][used[train]], by_split[-1][used[test]] = TRAIN, TEST
        tests.append(test)
    roles = np.array(by_split)
    actions, warned = list(table.actions), []
    if n_withheld:
        actions.append(
            f"Withheld from training {'up to ' * (len(tests) > 1)}{counted(n_withheld, 'row')} "
            "whose group is being tested. `groups: false` trains on every row."
        )
    if gaps:
        warned.append(f"Warning: Not every period has every class: {listed(gaps, most=3)}.")
    if with_halves and len(tests) > 1 and way is not Periods:
        # A fold is tested alone. Otherwise the first split's size, which more splits cannot change.
        n_test = len(tests[0]) if folds is None else 1
        seed = seed_from(protocol.seed, name, "halves")
        try:
            halves = roles_in_halves(splitter.strata, units, len(tests), n_test, seed)
            roles = np.pad(roles, [(0, len(halves)), (0, 0)])
            roles[len(tests) :, used] = halves
        except InputError as error:
            if units is None:
                raise
            warned.append(f"Warning: No test is made. {error}")

    classes, class_sizes = np.unique(
        labels[: len(sample) if has_classes else 0], return_counts=True
    )
    widths = [
        1 if column.dtype.kind == "f" else column.nunique(dropna=False)
        for _, column in splitter.table.features.items()
    ]
    n_train = int(np.sum(roles[: len(tests)] == TRAIN, axis=1).max())
    together = table.groups if table.folds is None else table.folds
    return Splits(roles, None if together is None else pd.factorize(together)[0]), DataSummary(
        digest=table.digest,
        rows=len(used),
        columns=table.features.shape[1],
        encoded_columns=sum(min(width, MAX_CATEGORIES) for width in widths),
        has_pooled_column=max(widths) > MAX_CATEGORIES,
        classes=classes.tolist(),
        class_sizes=class_sizes.tolist(),
        origin=table.origin,
        notes=table.notes + warned,
        caveats=table.caveats + warned,
        actions=actions,
        splitting=splitter.description()
        + f", only the first {len(tests)}" * (len(tests) == protocol.max_splits)
        + ("" if groups is None else ", groups kept whole")
        + f", each trained on {n_train:,} of its rows" * (n_train == most_training_rows),
        training_rows=n_train,
        splits=len(tests),
        test_fraction=float(np.mean([len(test) for test in tests]) / len(used)),
        half_splits=len(roles) - len(tests),
        repeats=1 if protocol.max_splits else splitter.repeats,
        groups=0 if units is None else len(set(units)),
        rows_left_out=len(table.labels) - len(used),
        is_in_periods=way is Periods,
    )


def _check_groups(labels: NDArray, groups: NDArray) -> None:
    count, fewest = groups.max() + 1, _FEWEST_GROUPS_OF_ONE_CLASS
    if count < fewest and pd.Series(labels).groupby(groups).nunique().max() == 1:
        raise InputError(
            f"Each group has one class, and there are only {count}. A fair test needs {fewest}, or "
            "it takes what sets a group apart for its class. Add groups or, if new rows will come "
            "from these same ones, set `groups: false`."
        )


def _unrelated(groups: NDArray, place: str, train: NDArray, test: NDArray) -> NDArray:
    """Return the training rows whose group is not tested, as it may be in the user's splits."""
    is_related = np.isin(groups[train], groups[test], kind="table")
    if is_related.mean() > 0.5:
        raise InputError(
            f"In {place}, {100 * is_related.mean():.0f} % of the training rows belong together "
            "with a test row, which flatters every score. Keep each group on one side or, if new "
            "rows will be as closely related to these, set `groups: false`."
        )
    return train[~is_related]


def _absent_classes(labels: NDArray, place: str, train: NDArray, test: NDArray) -> list[str]:
    trained, tested = set(labels[train].tolist()), set(labels[test].tolist())
    untested = sorted(set(labels.tolist()) - tested)
    return [
        f"no row before {place} has its class {name!r}" for name in sorted(tested - trained)
    ] + [f"{place} has no {name!r} to test on" for name in untested]


def _check_class_sizes(labels: NDArray) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    if single := classes[sizes < 2].tolist():
        raise InputError(
            f"A class needs at least 2 rows to be split, and these have one: "
            f"{', '.join(map(repr, single[:5]))}{', ...' if len(single) > 5 else ''}. "
            "Correct the label, merge the class with another, or remove the row."
        )


def _check_train_sizes(protocol: Protocol, labels: NDArray, place: str) -> None:
    for size in protocol.train_sizes:
        n_rows = n_rows_at(str(size), len(labels))
        least = np.minimum(np.unique(strata_of(labels), return_counts=True)[1], 2).sum()
        if not least <= n_rows <= len(labels):
            raise InputError(
                f"train_sizes: {size} asks for {n_rows} rows, but {place} can train on "
                f"{least} (two of each class) to {len(labels)}. Remove that size, or give this "
                "data set its own `protocol: {train_sizes: [...]}`."
            )


def _check_two_labels(labels: NDArray, place: str) -> None:
    if (labels == labels[0]).all():
        what = "value" if labels.dtype.kind == "f" else "class"
        raise InputError(
            f"The training rows of {place} all have the {what} {str(labels[0])!r}. Split the rows "
            "so that there is a difference to learn."
        )
