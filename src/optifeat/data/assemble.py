"""Giving a source's columns their roles, and checking that the result can be classified."""

import numpy as np
import pandas as pd

from optifeat.data import cells
from optifeat.data.raw import RawTable, as_text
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

    labels = _role_column(raw, spec, target)
    labelled = ~pd.isna(labels)
    if not labelled.all():
        notes.append(f"Left out {np.sum(~labelled)} of {len(labels)} rows for having no label.")
    labels = labels[labelled].astype(str)
    _check_classes(labels, target)
    notes.extend(_doubts_about_classes(labels, spec))

    features = _features(raw, spec, target, labelled, notes)
    groups = _complete_column(raw, spec, "groups", labelled)
    folds = _complete_column(raw, spec, "folds", labelled)
    return Table(feature_frame(features), labels, groups, folds, raw.origin, notes)


def _check_names(raw: RawTable, spec: DataSpec, target: str) -> None:
    named = {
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


def _role_column(raw: RawTable, spec: DataSpec, name: str) -> np.ndarray:
    values = raw.columns[name]
    if name in raw.untyped or spec.missing is not None:
        values = cells.without_blanks(values, spec)
    return as_text(values)


def _complete_column(
    raw: RawTable, spec: DataSpec, key: str, labelled: np.ndarray
) -> np.ndarray | None:
    name = getattr(spec, key)
    if name is None:
        return None
    values = _role_column(raw, spec, name)
    gaps = np.flatnonzero(pd.isna(values) & labelled)
    if gaps.size:
        raise InputError(
            f"The `{key}` column {name!r} is empty in data row {gaps[0] + 1}. "
            "Give every labelled row a value."
        )
    return values[labelled].astype(str)


def _check_classes(labels: np.ndarray, target: str) -> None:
    classes = np.unique(labels).tolist()
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise InputError(
            f"The target {target!r} has {found}. Name a column with two or more classes as "
            "`target`, or add rows of another class."
        )
    if not all(map(cells.is_number, classes)):
        return
    numbers = [cells.to_number(name.replace(",", "."), ".") for name in classes]
    fractional = any(number is not None and not number.is_integer() for number in numbers)
    many, mostly_distinct = len(classes) > _MOST_CLASS_CODES, len(classes) > len(labels) / 2
    if fractional + many + mostly_distinct >= 2:
        raise InputError(
            f"The target {target!r} looks continuous: {len(classes)} different numbers in "
            f"{len(labels)} rows. Name a column of classes as `target`, or bin this one first."
        )


def _doubts_about_classes(labels: np.ndarray, spec: DataSpec) -> list[str]:
    classes = np.unique(labels).tolist()
    doubts = [
        f"The label {name!r} was taken as a class. If it marks a row without a label, list it "
        "under `missing`."
        for name in classes
        if name in cells.NA_WORDS and spec.missing is None
    ]
    if twins := cells.near_twins(classes):
        doubts.append(
            f"The labels {twins[0]!r} and {twins[1]!r} were taken as two classes. If they are "
            "one, spell them alike in the file."
        )
    return doubts


def _features(
    raw: RawTable, spec: DataSpec, target: str, labelled: np.ndarray, notes: list[str]
) -> dict[str, np.ndarray]:
    taken = {target, spec.folds, spec.groups, *spec.drop}
    if ignored := [name for name in raw.ignored if name in raw.columns and name not in taken]:
        notes.append(f"Left out as ids or otherwise unfit to be features: {', '.join(ignored)}.")
    names = [name for name in raw.columns if name not in taken and name not in ignored]
    features = {}
    for name, values in cells.typed_features(raw, names, spec, notes).items():
        if name in spec.nominal:
            values = as_text(values)
        if values.dtype != object and (infinite := np.isinf(values) & labelled).any():
            raise InputError(
                f"Column {name!r} is infinite in data row {infinite.argmax() + 1}. Correct the "
                "cell, list its text under `missing`, or list the column under `drop`."
            )
        features[name] = values[labelled]
    if all(pd.isna(values).all() for values in features.values()):
        raise InputError(
            f"No feature with any value is left beside the target {target!r}. Check `drop`, "
            "`missing` and the file's columns."
        )
    return features
