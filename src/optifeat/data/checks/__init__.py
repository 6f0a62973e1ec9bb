"""Doubts about a table: what would flatter a score, and what is done about it.

Each doubt ends in an action that a setting undoes, or in an error that names the setting. Only
what a source has published is left as it is, with a caveat.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.checks import ids
from optifeat.data.checks.copies import copies, near_copies
from optifeat.data.checks.leaks import leaks
from optifeat.data.checks.rows import CheckedRows, Column, columns_of, combined, firsts, joined
from optifeat.data.checks.runs import only_tells_place, runs
from optifeat.data.checks.shifts import shifts
from optifeat.data.raw import TEST, TRAIN
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.wording import counted, listed, percent

__all__ = ["settle", "settle_test_rows"]

# A test needs this many groups, and more where each has only one class.
_FEWEST_GROUPS, _FEWEST_OF_ONE_CLASS = 4, 6
_MOST_IN_A_GROUP = 0.6
# An id that splits cannot keep whole is harmless if its rows share their label less than this.
_MOST_HARMLESS_PURITY = 0.25
_LEAST_TOLD = 0.02  # the share of published test rows that have relatives among the training rows


def settle(table: Table, left_out: pd.DataFrame, spec: DataSpec) -> Table:
    """Leave out the columns that would flatter a score, and group the rows that belong together.

    `left_out` are the source's columns that are no features and have no role. With a test file,
    the rows are grouped later, by `settle_test_rows`.
    """
    rows = _rows_of(table, left_out)
    unfit = {
        column: why
        for column in rows.features
        if column.name not in spec.use and (why := _why_unfit(column, rows))
    }
    grouping = _Grouping(_without(unfit, rows), table, spec)
    grouping.add_cases()
    unfit = {one: "an id" for one in grouping.ids if one in rows.features} | unfit
    unfit = {column: why for column, why in unfit.items() if column.name not in spec.use}
    table = _without_columns(table, unfit, spec)
    grouping.rows = _without(unfit, grouping.rows)
    if spec.groups is not False and spec.test_path is None:
        grouping.add_alike_rows()
    table = _without_leaks(table, grouping, spec)
    if spec.test_path:
        return table
    if table.given_splits is not None and not (spec.groups or spec.order or spec.folds):
        return _with_caveats(table, list(_about_published_splits(table, grouping)))
    return table if spec.groups is False else grouping.applied_to(table)


def settle_test_rows(table: Table, left_out: pd.DataFrame, spec: DataSpec) -> Table:
    """Group the rows of a settled table, which those of a test file have joined."""
    found = shifts(table, *np.split(np.arange(len(table.labels)), [table.n_training]))
    table = _with_caveats(table, [f"In the test file: {shift}" for shift in found])
    if spec.groups is False:
        return table
    grouping = _Grouping(_rows_of(table, left_out), table, spec)
    grouping.add_cases()
    grouping.add_alike_rows()
    return grouping.applied_to(table)


def _rows_of(table: Table, left_out: pd.DataFrame) -> CheckedRows:
    features, others = (columns_of(frame, table.dates) for frame in (table.features, left_out))
    return CheckedRows(features, others, table.labels, table.n_training)


def _why_unfit(column: Column, rows: CheckedRows) -> str | None:
    why = ids.why_unfit(column)
    if not why and only_tells_place(column, rows):
        return "it only tells a row's place in the file"
    return why


def _without(unfit: dict[Column, str], rows: CheckedRows) -> CheckedRows:
    if not unfit.keys() & set(rows.features):
        return rows
    features = [column for column in rows.features if column not in unfit]
    return replace(rows, features=features, left_out=list(dict.fromkeys([*rows.left_out, *unfit])))


def _without_columns(table: Table, unfit: dict[Column, str], spec: DataSpec) -> Table:
    if not unfit:
        return table
    what = listed([f"{column.name!r} ({why})" for column, why in unfit.items()])
    if spec.is_published:
        caveat = f"Kept {what} as published, which may flatter every score. `drop` leaves it out."
        return _with_caveats(table, [caveat])
    if len(unfit) == table.features.shape[1]:
        raise InputError(f"There is no feature but {what}. To use it anyway, list it under `use`.")
    features = table.features.drop(columns=[column.name for column in unfit])
    action = f"Left out {what}. To keep a column, list it under `use`."
    return replace(table, features=features, actions=[*table.actions, action])


def _without_leaks(table: Table, grouping: "_Grouping", spec: DataSpec) -> Table:
    found = [
        one for one in leaks(grouping.rows, grouping.groups) if one.column.name not in spec.use
    ]
    if not found:
        return table
    names = listed([repr(leak.column.name) for leak in found])
    share = percent(round(min(leak.accuracy for leak in found), 2))
    what = (
        f"Column {names} copies the target: it alone gives that of {share} of the rows."
        if len(found) == 1
        else f"Columns {names} copy the target: each gives that of {share} of the rows."
    )
    if spec.is_published:
        return _with_caveats(table, [f"{what} The columns are kept as published."])
    raise InputError(
        f"{what} List such a column under `drop` if it is known only once the target is, and "
        "under `use` if new rows will have it."
    )


def _with_caveats(table: Table, caveats: list[str]) -> Table:
    caveats = [f"Warning: {caveat}" for caveat in caveats]
    return replace(table, notes=[*table.notes, *caveats], caveats=[*table.caveats, *caveats])


def _about_published_splits(table: Table, grouping: "_Grouping") -> Iterator[str]:
    splits, groups = np.asarray(table.given_splits), grouping.groups
    if len(splits) == 1:  # Its two sides may have been prepared apart.
        sides = (np.flatnonzero(splits[0] == role) for role in (TRAIN, TEST))
        yield from (f"In the source's test rows: {shift}" for shift in shifts(table, *sides))
    is_parted = [np.isin(groups[roles == TEST], groups[roles == TRAIN]) for roles in splits]
    if grouping.kept and (share := np.concatenate(is_parted).mean()) >= _LEAST_TOLD:
        yield (
            f"The published splits part {listed(grouping.kept)}: {percent(round(share, 2))} of "
            "the test rows have such relatives in training. That flatters the scores, the "
            "published ones too."
        )


@dataclass
class _Grouping:
    """Joins rows into groups, one kind of relation after another.

    Each kind is looked for only between rows that are not yet together.
    """

    rows: CheckedRows
    table: Table
    spec: DataSpec
    ids: list[Column] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # each kind that is kept together, in words
    parted: list[str] = field(default_factory=list)  # and each that cannot be
    obstacle: str = ""  # why the groups cannot be split

    def __post_init__(self) -> None:
        given = self.table.groups
        self.groups = np.arange(len(self.rows)) if given is None else pd.factorize(given)[0]

    @property
    def _together(self) -> NDArray:
        if self.table.folds is None or self.kept:
            return self.groups
        return pd.factorize(self.table.folds)[0]

    def add_cases(self) -> None:
        for column in ids.candidates(self.rows):
            if cases := ids.cases_in(column, self.rows, self._together):
                if cases.is_id:
                    self.ids.append(column)
                has_rival = bool(self.kept or self.spec.groups)
                is_harmless = cases.purity < _MOST_HARMLESS_PURITY or column.name in self.spec.use
                what = f"the rows of each {column.title}"
                if has_rival and is_harmless and self._lack(joined(self.groups, cases.numbers)):
                    self.parted.append(what)
                else:
                    self._add(what, cases.numbers, column)

    def add_alike_rows(self) -> None:
        self._add("copies of a row", copies(self.rows, self._together))
        # Runs come first, since a slow series is also a string of near-copies.
        if self.table.order is None and (found := runs(self.rows, self._together)):
            clock, stretches = found
            where = f"by {clock.name!r}" if clock else "in the file"
            # A group goes with its first row, or far-flung copies would chain all the stretches.
            by_group = pd.factorize(stretches[firsts(self.groups)][self.groups])[0]
            self._add(f"runs of related neighbours {where}", by_group)
        self._add("near-copies of a row", near_copies(self.rows, self._together))

    def _add(self, what: str, numbers: NDArray | None, column: Column | None = None) -> None:
        if numbers is None or self.obstacle:
            return
        if len(firsts(combined(numbers, self._together))) == numbers.max() + 1:
            return  # They are together already.
        self.groups = joined(self.groups, numbers)
        self.kept.append(what)
        if lack := self._lack(self.groups):
            self.obstacle = f"{lack}, so no split can give a fair test. {self._remedy(column)}"

    def _lack(self, groups: NDArray) -> str:
        """Say why these groups are too few to split, if they are."""
        sizes, classes = np.bincount(groups), self.rows.classes
        groups_by_class = np.bincount(classes[firsts(combined(classes, groups))])
        if len(sizes) < _FEWEST_GROUPS or groups_by_class.sum() < _FEWEST_OF_ONE_CLASS:
            return f"leaves only {counted(len(sizes), 'group')}"
        if (share := sizes.max() / len(groups)) > _MOST_IN_A_GROUP:
            return f"puts {percent(round(share, 2))} of the rows into one group"
        is_alone = (groups_by_class < 2) & (np.bincount(classes) > 1)
        if (
            self.rows.has_classes
            and is_alone.any()
            and (np.sum(~is_alone) < 2 or is_alone[classes].mean() > 0.5)
        ):
            name = str(self.table.labels[is_alone[classes].argmax()])
            return f"puts the class {name!r} into one group"
        return ""

    def _remedy(self, column: Column | None) -> str:
        if column and (len(self.kept) > 1 or isinstance(self.spec.groups, str)):
            return (
                "Name as `groups` the column whose values will be new in new rows, and list "
                "under `use` the one whose values will be known."
            )
        if isinstance(self.spec.groups, str):
            return (
                f"Remove the related rows, or name {self.spec.groups!r} as `folds` in place of "
                "`groups`."
            )
        return (
            "Add rows of other cases or times. If new rows will be as closely related to these, "
            "set `groups: false`."
        )

    def applied_to(self, table: Table) -> Table:
        parted = [
            f"Splits cannot also keep together {what}, so the scores hold for rows with known "
            "values of it. To test on new ones, name it as `groups`."
            for what in self.parted
        ]
        table = replace(table, actions=[*table.actions, *parted])
        if not self.kept:
            return table
        named = [f"the rows of each {self.spec.groups!r}"] * isinstance(self.spec.groups, str)
        what = listed([*named, *self.kept])
        if self.obstacle:
            raise InputError(f"Keeping together {what} {self.obstacle}")
        action = (
            f"Kept together {what}, in {counted(int(self.groups.max()) + 1, 'group')} that no "
            "split parts. `groups: false` gives plain splits."
        )
        names = np.arange(self.groups.max() + 1).astype(str)
        names = names.astype(f"U{len(names[-1])}")
        return replace(table, groups=names[self.groups], actions=[*table.actions, action])
