"""The column to predict: whether it holds classes or a number, and of which type they are."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from optifeat.data import limits, numerals
from optifeat.data.columns import MARKS_LINE, Categories, ColumnReader, Numbers
from optifeat.data.context import Context
from optifeat.data.raw import RawColumn, RawTable, number_text
from optifeat.data.reader import column_reader
from optifeat.data.table import CLASSIFICATION, REGRESSION
from optifeat.errors import InputError
from optifeat.wording import counted, listed

# With up to this many values, numbers are plainly classes, and are taken for classes.
_FEW_CLASSES, _MANY_CLASSES = 4, 20
_LEAST_NUMERIC = 0.9  # of the different values
_MOST_UNEVEN = 3  # the sizes of very many classes
_FEW_ROWS, _COMMON = 3, 0.1  # too few to learn a class from; a share of the rows
_LEAST_SMOOTH = 0.5  # the correlation between the frequencies of neighbouring amounts
_LABEL_TYPES = {
    "bool": re.compile("true|false", re.IGNORECASE),
    "int": re.compile(r"0|[-+]?[1-9][0-9]{0,17}"),
    "float": re.compile(r"[-+]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"),
}


class Labels(NamedTuple):
    raw: RawTable  # the rows that have a label
    values: np.ndarray  # as `Table` holds them
    counts: pd.Series  # of each label, the most frequent first
    reader: ColumnReader
    stored_type: str


def read_labels(name: str, context: Context, task: str | None) -> Labels:
    column = context.column(name)
    task = task or recognise_task(column, context)
    if task == REGRESSION and not _is_numeric(column, context):
        word = context.raw.locate(column, next(iter(context.parsed(column).words), column.texts[0]))
        raise InputError(f"`task: regression` needs numbers, but the target {name!r} has {word}.")
    if task == CLASSIFICATION:
        column = _without_marks(column, context)
    reader, values = (Numbers if task == REGRESSION else Categories).fit_transform(column, context)
    raw, values, counts = labelled_rows(context.raw, values)
    _check_variety(name, np.asarray(counts.index, values.dtype))
    stored_type = "float" if task == REGRESSION else _type_of_classes(column, list(counts.index))
    return Labels(raw, values, counts, reader, stored_type)


def recognise_task(column: RawColumn, context: Context) -> str:
    """Tell classes from a number. Where it could be either, say which was taken, or stop."""
    if context.is_nominal(column) or not _is_numeric(column, context):
        return CLASSIFICATION
    values = context.rough_numbers(column)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    is_whole, is_sparse = not (distinct % 1).any(), len(distinct) > counts.sum() / 2
    is_many = len(distinct) > _MANY_CLASSES
    if len(distinct) <= 2 or (len(distinct) <= _FEW_CLASSES and is_whole):
        return CLASSIFICATION
    if (
        sum(map(bool, (is_many, is_sparse, not is_whole))) >= 2
        or len(distinct) > limits.MAX_CLASSES
    ):
        return REGRESSION
    task = _task_of_many(column.name, distinct, counts) if is_many else CLASSIFICATION
    taken, other = ("amounts", CLASSIFICATION) if task == REGRESSION else ("classes", REGRESSION)
    context.raw.actions.add(
        f"Took the {len(distinct):,} different numbers in {column.name!r} as {taken}. "
        f"`task: {other}` takes them otherwise."
    )
    return task


def _task_of_many(name: str, distinct: np.ndarray, counts: np.ndarray) -> str:
    """Judge many whole numbers that each repeat, such as ages or the codes of 26 letters."""
    fewest, most = np.quantile(counts, [0.1, 0.9])
    if distinct[0] in (0, 1) and np.ptp(distinct) < len(distinct) and most < _MOST_UNEVEN * fewest:
        return CLASSIFICATION
    # Among very many codes, a few have much of the rows. Of amounts, only zero does.
    if np.median(counts) <= _FEW_ROWS and counts[distinct != 0].max() < _COMMON * counts.sum():
        return REGRESSION
    # Neighbouring amounts are about equally frequent, and neighbouring codes need not be.
    sizes = np.log(counts) - np.log(counts).mean()
    if sizes[1:] @ sizes[:-1] > _LEAST_SMOOTH * (sizes @ sizes):
        return REGRESSION
    raise InputError(
        f"The target {name!r} has {len(distinct):,} different whole numbers, from {distinct[0]:g} "
        f"to {distinct[-1]:g}, which may be classes or amounts. Say which, with "
        "`task: classification` or `task: regression`."
    )


def _without_marks(column: RawColumn, context: Context, classes: Collection[str] = ()) -> RawColumn:
    """Take -999 for no label, unless it is one of the `classes`. 99 may well stand for "other"."""
    if column.name in context.settings.as_written or context.is_nominal(column):
        return column
    numbers = context.rough_numbers(column)
    known = [number for number in map(numerals.to_any_number, classes) if number is not None]
    marks = numerals.missing_marks(numbers, (min(known), max(known)) if known else None)
    if not (marks := [mark for mark in marks if not (-1 <= mark <= 99 or mark in known)]):
        return column
    context.raw.actions.add(MARKS_LINE, column.name, (f"{mark:.10g}" for mark in marks))
    gap = np.array(None, column.values.dtype)
    return replace(column, values=np.where(np.isin(numbers, marks), gap, column.values))


def labelled_rows(raw: RawTable, labels: np.ndarray) -> tuple[RawTable, np.ndarray, pd.Series]:
    codes, distinct = pd.factorize(labels)
    if (gaps := codes < 0).any():
        raw.actions.add(
            f"Left out {counted(int(gaps.sum()), 'row')} of {len(labels):,} for having no label, "
            f"first {raw.place(int(gaps.argmax()))}."
        )
        raw, codes = raw.only(~gaps), codes[~gaps]
    counts = pd.Series(np.bincount(codes), distinct).sort_values(ascending=False, kind="stable")
    return raw, (distinct.astype(str) if labels.dtype == object else distinct)[codes], counts


def read_test_labels(
    name: str, context: Context, training: np.ndarray, notation: dict[str, Any]
) -> tuple[RawTable, np.ndarray]:
    """Return the labelled rows of a test file, and their labels as training spelt them."""
    reader = column_reader(
        notation, training.astype(object) if training.dtype.kind == "U" else training
    )
    column = context.column(name)
    if isinstance(reader, Categories):
        column = _without_marks(column, context, reader.seen)
    raw, labels, counts = labelled_rows(context.raw, reader.transform(column, context))
    if not len(labels):
        raise InputError(f"No row has a label in {name!r}. For such, use `optifeat predict`.")
    if isinstance(reader, Categories) and (unknown := set(counts.index).difference(reader.seen)):
        raise InputError(
            f"The test rows have classes that no training row has: "
            f"{listed(sorted(map(repr, unknown)))}. Training has "
            f"{listed(list(map(repr, reader.seen)))}. Spell them alike, or remove those rows."
        )
    return raw, labels


def describe_target(name: str, labels: Labels) -> str:
    if labels.values.dtype.kind == "f":
        return f"a number in {name!r}, from {labels.values.min():g} to {labels.values.max():g}"
    sizes = [f"{label} ({size:,})" for label, size in labels.counts.items()]
    return f"{len(sizes):,} classes in {name!r}: {listed(sizes)}"


def _is_numeric(column: RawColumn, context: Context) -> bool:
    parsed = context.parsed(column)
    n_values = len(parsed.numbers) + len(parsed.words)
    return not column.is_text or len(parsed.numbers) >= _LEAST_NUMERIC * n_values


def _check_variety(name: str, distinct: np.ndarray) -> None:
    is_number = distinct.dtype.kind == "f"
    if len(distinct) < 2:
        one = "is constant: every row has {}" if is_number else "has only one class, {!r}"
        found = [
            one.format(number_text(label) if is_number else label) for label in distinct.tolist()
        ]
        raise InputError(
            f"The target {name!r} {found[0] if found else 'has no labels'}. Name a column that "
            "varies as `target`, check `missing`, or add other rows."
        )
    if len(distinct) > limits.MAX_CLASSES and not is_number:
        raise InputError(
            f"The target {name!r} has {len(distinct):,} classes; the limit is "
            f"{limits.MAX_CLASSES:,}. Check that `target` names a column of classes."
        )


def _type_of_classes(column: RawColumn, classes: list[str]) -> str:
    """Return the type that the source stores, or else the one that pandas makes of the text."""
    if column.stored_type:
        return column.stored_type
    fitting = (kind for kind, form in _LABEL_TYPES.items() if all(map(form.fullmatch, classes)))
    kind = next(fitting, "str")
    # Spellings that were kept apart would be one value.
    values = (
        {float(c) for c in classes} if kind in ("int", "float") else set(map(str.lower, classes))
    )
    return kind if len(values) == len(classes) else "str"
