"""Giving a source's columns their roles, and checking that the result can be classified."""

from collections import Counter

import numpy as np
import pandas as pd

from optifeat.data import cells, doubts, limits, numerals
from optifeat.data.phrases import counted, listed
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table, feature_frame
from optifeat.errors import InputError, suggest

# A numeric target with more values than this is more likely a measurement than a class code.
_MOST_CLASS_CODES = 20


def assemble(raw: RawTable, spec: DataSpec) -> Table:
    target = spec.target or raw.default_target
    if target is None:
        raise InputError(f"Name the column of classes with `target`. {suggest('', raw.columns)}")
    _check_names(raw, spec, target)
    notes = list(raw.notes)

    labels = cells.as_categories(raw, target, spec, notes)
    unlabelled = pd.isna(labels)
    if unlabelled.any():
        notes.append(
            f"Warning: Left out {counted(int(unlabelled.sum()), 'row')} of {len(labels):,} for "
            f"having no label, first {raw.place(int(unlabelled.argmax()))}."
        )
        # Before the kinds are decided, so that a row of units or totals has no say in them.
        raw, labels = raw.only(~unlabelled), labels[~unlabelled]
    _check_classes(labels, target)

    features = _features(raw, spec, target, notes)
    _check_encoded_size(features, len(labels))
    groups = _complete_column(raw, spec, "groups", notes)
    folds = _complete_column(raw, spec, "folds", notes)
    frame = feature_frame(features)
    notes = [_summary(frame, labels, target), *notes, *doubts.about(frame, labels, groups)]
    return Table(frame, labels.astype(str), groups, folds, raw.origin, notes)


def _check_names(raw: RawTable, spec: DataSpec, target: str) -> None:
    named: dict[str, list[str | None]] = {
        "target": [target],
        "folds": [spec.folds],
        "groups": [spec.groups],
        "drop": list(spec.drop),
        "nominal": list(spec.nominal),
    }
    for key, names in named.items():
        for name in names:
            if name is not None and name not in raw.columns:
                hint = suggest(name, raw.columns)
                raise InputError(f"`{key}` names {name!r}, but there is no such column. {hint}")
    if target in (spec.folds, spec.groups, *spec.drop):
        raise InputError(
            f"{target!r} is the column of classes. Name another with `target`, or take it out of "
            "`drop`, `folds` and `groups`."
        )


def _complete_column(
    raw: RawTable, spec: DataSpec, key: str, notes: list[str]
) -> np.ndarray | None:
    name = getattr(spec, key)
    if name is None:
        return None
    values = cells.as_categories(raw, name, spec, notes)
    if (gaps := pd.isna(values)).any():
        raise InputError(
            f"The `{key}` column {name!r} has no value in {raw.place(int(gaps.argmax()))}. "
            "Give every labelled row one."
        )
    if twins := cells.near_twins(cells.distinct(values)):
        notes.append(f"Warning: {twins[0]!r} and {twins[1]!r} were taken as two {key}.")
    return values.astype(str)


def _check_classes(labels: np.ndarray, target: str) -> None:
    classes = cells.distinct(labels)
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise InputError(
            f"The target {target!r} has {found}. Name a column with two or more classes as "
            "`target`, check `missing`, or add rows of another class."
        )
    if _is_continuous(classes, len(labels)):
        raise InputError(
            f"The target {target!r} looks continuous: {len(classes)} different numbers in "
            f"{len(labels)} rows. Name a column of classes as `target`, or bin this one first."
        )
    if len(classes) > limits.MOST_CLASSES:
        raise InputError(
            f"The target {target!r} has {len(classes):,} classes; the limit is "
            f"{limits.MOST_CLASSES:,}. Check that `target` names a column of classes."
        )


def _is_continuous(classes: list[str], rows: int) -> bool:
    parsed = cells.parse(np.array(classes, dtype=object))
    if len(parsed.numbers) < 0.9 * len(classes):
        return False
    numbers = [numerals.to_number(text.replace(",", "."), ".") for text in parsed.numbers.values()]
    fractional = any(number is not None and not number.is_integer() for number in numbers)
    many, mostly_distinct = len(classes) > _MOST_CLASS_CODES, len(classes) > rows / 2
    return fractional + many + mostly_distinct >= 2


def _features(
    raw: RawTable, spec: DataSpec, target: str, notes: list[str]
) -> dict[str, np.ndarray]:
    taken = {target, spec.folds, spec.groups, *spec.drop}
    ignored = [name for name in raw.columns if name in raw.ignored and name not in taken]
    taken.update(ignored)
    features = cells.typed_features(raw, [n for n in raw.columns if n not in taken], spec, notes)
    if all(pd.isna(values).all() for values in features.values()):
        raise InputError(
            f"No feature with any value is left beside the target {target!r}. Check `drop`, "
            "`missing` and the file's columns."
        )
    # Such a column's kind is unknown, unless the format declares it.
    empty = [name for name in features if name in raw.untyped and pd.isna(features[name]).all()]
    for name in empty:
        del features[name]
    reasons = {
        "as `drop` asks": list(spec.drop),
        "as ids or otherwise unfit to be features": ignored,
        "for being empty": empty,
    }
    notes.extend(f"Left out {why}: {listed(names)}." for why, names in reasons.items() if names)
    check_finite(raw, features)
    return features


def check_finite(raw: RawTable, features: dict[str, np.ndarray]) -> None:
    for name, values in features.items():
        if values.dtype != object and (infinite := np.isinf(values)).any():
            raise InputError(
                f"Column {name!r} is infinite in {raw.place(int(infinite.argmax()))}. Correct the "
                "cell, list its text under `missing`, or list the column under `drop`."
            )


def _check_encoded_size(features: dict[str, np.ndarray], rows: int) -> None:
    widths = {name: len(set(v)) if v.dtype == object else 1 for name, v in features.items()}
    widest = max(widths, key=widths.__getitem__)
    remedy = "Use fewer rows or columns."
    if widths[widest] > 1:
        remedy = f"{widest!r} has the most categories, {widths[widest]:,}: list it under `drop`."
    what = "With a column for each category, the table"
    limits.check_shape(rows, sum(widths.values()), what, remedy)


def _summary(features: pd.DataFrame, labels: np.ndarray, target: str) -> str:
    numeric = sum(kind.kind == "f" for kind in features.dtypes)
    sizes = [f"{name} ({size:,})" for name, size in Counter(labels.tolist()).most_common()]
    return (
        f"Read {counted(len(labels), 'row')}, {numeric:,} numeric and "
        f"{features.shape[1] - numeric:,} nominal features with "
        f"{counted(int(features.isna().to_numpy().sum()), 'missing value')}, and {len(sizes):,} "
        f"classes in {target!r}: {listed(sizes)}."
    )
