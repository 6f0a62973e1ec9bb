"""Giving a source's columns their roles, and checking that the result can be classified."""

from collections import Counter

import numpy as np
import pandas as pd

from optifeat.data import cells, indexes, limits, numerals
from optifeat.data.checks import suspicions
from optifeat.data.phrases import Caveat
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.table import Notation, Table, feature_frame
from optifeat.errors import InputError, suggest
from optifeat.wording import counted, listed

# A numeric target with more values than this is more likely a measurement than a class code.
_MOST_CLASS_CODES = 20
# The rows at the top of a table that show whether the first is like the others.
_FEWEST_ROWS = 6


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
    _check_first_row(raw, spec, labels)
    labels = _without_full_stops(labels, notes)
    _check_classes(labels, target)

    features, notations = _features(raw, spec, target, notes)
    _check_encoded_size(features, len(labels))
    groups = _complete_column(raw, spec, "groups", notes)
    folds = _complete_column(raw, spec, "folds", notes)
    frame = feature_frame(features)
    left_out = _left_out(raw, spec, {target, spec.groups, spec.folds, *features})
    notes = [_summary(frame, labels, target), *notes]
    notes += suspicions.about(frame, left_out, labels, groups, folds)
    caveats = [str(note) for note in notes if isinstance(note, Caveat)]
    notes = list(map(str, notes))
    return Table(frame, labels.astype(str), groups, folds, raw.origin, notes, caveats, notations)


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
        notes.append(Caveat(f"Warning: {twins[0]!r} and {twins[1]!r} were taken as two {key}."))
    return values.astype(str)


def _check_first_row(raw: RawTable, spec: DataSpec, labels: np.ndarray) -> None:
    """Refuse a second row of names or units, which would become a class of its own."""
    if len(labels) < _FEWEST_ROWS or np.sum(labels == labels[0]) > 1:
        return
    tops = []
    for name in filter(raw.untyped.__contains__, raw.columns):
        values = cells.without_blanks(raw, name, spec)
        below = cells.parse(values[1:_FEWEST_ROWS])
        if below.numbers and not below.words:
            tops.append(cells.parse(values[:1]))
    words = [word for top in tops for word in top.words]
    if words and not any(top.numbers for top in tops):
        raise InputError(
            f"{raw.place(0).capitalize()} looks like a second header row: it has "
            f"{listed(list(map(repr, words)), most=3)} above numbers, and the only label "
            f"{labels[0]!r}. Join the column names into one row, or delete this one."
        )


def _without_full_stops(labels: np.ndarray, notes: list[str]) -> np.ndarray:
    """Merge labels such as >50K. and >50K, as UCI Adult's two files spell them."""
    names = dict.fromkeys(labels.tolist())
    merged = {name: name[:-1] for name in names if name.endswith(".") and name[:-1] in names}
    if not merged:
        return labels
    pairs = [f"{longer!r} into {shorter!r}" for longer, shorter in merged.items()]
    notes.append(f"Merged labels that differ only by a final full stop: {listed(pairs)}.")
    return np.array([merged.get(label, label) for label in labels], dtype=object)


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
) -> tuple[dict[str, np.ndarray], dict[str, Notation]]:
    taken = {target, spec.folds, spec.groups, *spec.drop}
    ignored = [name for name in raw.columns if name in raw.ignored and name not in taken]
    taken.update(ignored)
    undeclared = [name for name in raw.columns if name not in taken and name not in spec.nominal]
    saved = indexes.saved_indexes(raw, undeclared, spec)
    taken.update(saved)
    names = [name for name in raw.columns if name not in taken]
    features, notations = cells.typed_features(raw, names, spec, notes)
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
    if saved:
        notes.append(
            f"Left out as a saved index or row names: {listed(saved, most=len(saved))}. "
            "To keep one as a feature, give it a name of its own in the file, or list it under "
            "`nominal`."
        )
    nameless = indexes.without_name(raw).intersection(undeclared)
    notes.extend(
        Caveat(
            f"Warning: Column {name!r} has no name of its own, as a saved index has none, and "
            "became a feature. If it is an index, list it under `drop`; if not, name it."
        )
        for name in features
        if name in nameless
    )
    check_finite(raw, features)
    return features, {name: notations[name] for name in features if name in notations}


def _left_out(raw: RawTable, spec: DataSpec, used: set[str | None]) -> pd.DataFrame:
    """Return the other columns, which may still tell how the rows belong together."""
    columns = {}
    for name in raw.columns:
        if name not in used:
            values = cells.without_blanks(raw, name, spec)
            if values.dtype == object:
                values = cells.without_marks(values, cells.NA_WORDS)
                numbers = numerals.plain_numbers(cells.distinct(values))
                if numbers and max(map(abs, numbers)) < 2**53:  # longer ids would run together
                    values = values.astype(float)
            columns[name] = values
    return feature_frame(columns)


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
