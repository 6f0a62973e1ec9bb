"""Giving a source's columns their roles, and checking that the result can be classified."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data import limits, numerals
from optifeat.data.checks import settle
from optifeat.data.columns import (
    as_categories,
    check_finite,
    complete_column,
    distinct,
    parse,
    typed_features,
    without_blanks,
    without_marks,
)
from optifeat.data.indexes import saved_indexes, without_name
from optifeat.data.order import read_order
from optifeat.data.raw import NA_WORDS, RawTable, as_text, transpose_advice
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import near_duplicates
from optifeat.data.table import Caveat, Notation, Table, feature_frame
from optifeat.errors import InputError, suggest
from optifeat.wording import counted, listed

# A numeric target with more values than this is more likely a measurement than a class code.
_MAX_CLASS_CODES = 20
# The rows at the top of a table that show whether the first is like the others.
_MIN_ROWS = 6
_MAX_SEPARATE_COLUMNS = 100


def assemble(raw: RawTable, spec: DataSpec) -> Table:
    target = spec.target or raw.default_target
    if target is None:
        raise InputError(f"Name the column of classes with `target`. {suggest('', raw.columns)}")
    _check_names(raw, spec, target)
    notes = list(raw.notes)

    # Before the kinds are decided, so that a row of units or totals has no say in them.
    raw, codes, classes = labelled_rows(raw, target, spec, notes)
    _check_first_row(raw, spec, codes, classes)
    merged, classes = pd.factorize(_without_full_stops(classes, notes))
    codes = merged[codes]
    _check_classes(classes.tolist(), len(codes), target)

    features, notations = _features(raw, spec, target, notes)
    notes += _check_encoded_size(features, len(codes))
    groups, folds = (_names_in(raw, spec, key, notes) for key in ("groups", "folds"))
    order = read_order(raw, spec, notes)
    # Copying joins the columns into one array, which pays only where they are many.
    frame = feature_frame(features, copy=len(features) > _MAX_SEPARATE_COLUMNS)
    left_out = other_columns(raw, spec, {target, *spec.roles.values(), *features})
    notes = [_summary(frame, codes, classes, target), *notes]
    caveats = [str(note) for note in notes if isinstance(note, Caveat)]
    notes = list(map(str, notes))
    labels = classes.astype(str)[codes]
    table = Table(frame, labels, groups, folds, raw.origin, notes, caveats, notations, order)
    return settle(replace(table, given_splits=raw.given_splits), left_out, spec)


def labelled_rows(
    raw: RawTable, target: str, spec: DataSpec, notes: list[str]
) -> tuple[RawTable, np.ndarray, np.ndarray]:
    """Return the rows that have a label, their class numbers, and the classes."""
    codes, classes = pd.factorize(as_categories(raw, target, spec, notes))
    if (unlabelled := codes < 0).any():
        notes.append(
            f"Warning: Left out {counted(int(unlabelled.sum()), 'row')} of {len(codes):,} for "
            f"having no label, first {raw.place(int(unlabelled.argmax()))}."
        )
        raw, codes = raw.only(~unlabelled), codes[~unlabelled]
    return raw, codes, classes


def _check_names(raw: RawTable, spec: DataSpec, target: str) -> None:
    named: dict[str, list[str | None]] = {
        "target": [target],
        "folds": [spec.folds],
        "groups": [spec.roles.get("groups")],
        "order": [spec.order],
        "drop": list(spec.drop),
        "use": list(spec.use),
        "nominal": list(spec.nominal),
    }
    for key, names in named.items():
        for name in names:
            if name is not None and name not in raw.columns:
                hint = suggest(name, raw.columns)
                if key == "target" and _is_a_row(raw, name):
                    hint = f"It is a value in the first column. {transpose_advice(spec)}"
                raise InputError(f"`{key}` names {name!r}, but there is no such column. {hint}")
    if target in (spec.folds, spec.groups, spec.order, *spec.drop):
        raise InputError(
            f"{target!r} is the column of classes. Name another with `target`, or take it out of "
            "`drop`, `folds`, `groups` and `order`."
        )


def _is_a_row(raw: RawTable, name: str) -> bool:
    first = next(iter(raw.columns), "")
    return first in raw.untyped and raw.columns[first].tolist().count(name) == 1


def _names_in(raw: RawTable, spec: DataSpec, key: str, notes: list[str]) -> np.ndarray | None:
    if key not in spec.roles:
        return None
    values = complete_column(raw, spec, key, notes)
    if pair := near_duplicates(distinct(values)):
        notes.append(Caveat(f"Warning: {pair[0]!r} and {pair[1]!r} were taken as two {key}."))
    return values.astype(str)


def _check_first_row(raw: RawTable, spec: DataSpec, codes: np.ndarray, classes: np.ndarray) -> None:
    """Refuse a row of names or units that the header left, which would become a class."""
    if len(codes) < _MIN_ROWS or np.count_nonzero(codes == 0) > 1:
        return
    tops = []
    for name in filter(raw.untyped.__contains__, raw.columns):
        values = as_text(without_blanks(raw, name, spec)[:_MIN_ROWS])
        below = parse(values[1:])
        if below.numbers and not below.words:
            tops.append(parse(values[:1]))
    words = [word for top in tops for word in top.words]
    if words and not any(top.numbers for top in tops):
        raise InputError(
            f"{raw.place(0).capitalize()} looks like another header row: it has "
            f"{listed(list(map(repr, words)), most=3)} above numbers, and the only label "
            f"{classes[0]!r}. Join the column names into one row, or delete this one."
        )


def _without_full_stops(classes: np.ndarray, notes: list[str]) -> np.ndarray:
    """Merge labels such as >50K. and >50K, as UCI Adult's two files spell them."""
    names = dict.fromkeys(classes.tolist())
    merged = {name: name[:-1] for name in names if name.endswith(".") and name[:-1] in names}
    if not merged:
        return classes
    pairs = [f"{longer!r} into {shorter!r}" for longer, shorter in merged.items()]
    notes.append(f"Merged labels that differ only by a final full stop: {listed(pairs)}.")
    return np.array([merged.get(name, name) for name in names], dtype=object)


def _check_classes(classes: list[str], rows: int, target: str) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise InputError(
            f"The target {target!r} has {found}. Name a column with two or more classes as "
            "`target`, check `missing`, or add rows of another class."
        )
    if _is_continuous(classes, rows):
        raise InputError(
            f"The target {target!r} looks continuous: {len(classes)} different numbers in "
            f"{rows} rows. Name a column of classes as `target`, or bin this one first."
        )
    if len(classes) > limits.MAX_CLASSES:
        raise InputError(
            f"The target {target!r} has {len(classes):,} classes; the limit is "
            f"{limits.MAX_CLASSES:,}. Check that `target` names a column of classes."
        )


def _is_continuous(classes: list[str], rows: int) -> bool:
    parsed = parse(np.array(classes, dtype=object))
    if len(parsed.numbers) < 0.9 * len(classes):
        return False
    numbers = [numerals.to_number(text.replace(",", "."), ".") for text in parsed.numbers.values()]
    fractional = any(number is not None and not number.is_integer() for number in numbers)
    many, mostly_distinct = len(classes) > _MAX_CLASS_CODES, len(classes) > rows / 2
    return fractional + many + mostly_distinct >= 2


def _features(
    raw: RawTable, spec: DataSpec, target: str, notes: list[str]
) -> tuple[dict[str, np.ndarray], dict[str, Notation]]:
    taken = {target, *spec.roles.values(), *spec.drop}
    ignored = [name for name in raw.columns if name in raw.ignored and name not in taken]
    taken.update(ignored)
    undeclared = [name for name in raw.columns if name not in taken and name not in spec.nominal]
    saved = saved_indexes(raw, undeclared, spec)
    taken.update(saved)
    names = [name for name in raw.columns if name not in taken]
    features, notations = typed_features(raw, names, spec, notes)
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
    nameless = without_name(raw).intersection(undeclared)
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


def other_columns(raw: RawTable, spec: DataSpec, used: set[str | None]) -> pd.DataFrame:
    """Return the other columns, which may still tell how the rows belong together."""
    columns = {}
    for name in raw.columns:
        if name not in used:
            values = without_blanks(raw, name, spec)
            if values.dtype == object:
                values = without_marks(values, NA_WORDS)
                numbers = numerals.plain_numbers(distinct(values))
                if numbers and max(map(abs, numbers)) < 2**53:  # longer ids would run together
                    values = values.astype(float)
            columns[name] = values
    return feature_frame(columns)


def _check_encoded_size(features: dict[str, np.ndarray], rows: int) -> list[str]:
    """Return a note on the columns whose rare values will be pooled."""
    counts = {name: len(set(v)) if v.dtype == object else 1 for name, v in features.items()}
    widths = {name: min(count, limits.MAX_CATEGORIES) for name, count in counts.items()}
    widest = max(counts, key=counts.__getitem__)
    remedy = "Use fewer rows or columns."
    if widths[widest] > 1:
        remedy = f"{widest!r} has the most categories, {counts[widest]:,}: list it under `drop`."
    what = "With a column for each category, the table"
    limits.check_shape(rows, sum(widths.values()), what, remedy)
    pooled = [f"{name!r} ({count:,})" for name, count in counts.items() if count > widths[name]]
    note = (
        f"Over {limits.MAX_CATEGORIES} different values occur in {listed(pooled)}. Each fit keeps "
        "the most frequent among its training rows, and pools the rest."
    )
    return [note] if pooled else []


def _summary(features: pd.DataFrame, codes: np.ndarray, classes: np.ndarray, target: str) -> str:
    numeric = sum(kind.kind == "f" for kind in features.dtypes)
    counts = Counter(dict(zip(classes, np.bincount(codes), strict=True)))
    sizes = [f"{name} ({size:,})" for name, size in counts.most_common()]
    return (
        f"Read {counted(len(codes), 'row')}, {numeric:,} numeric and "
        f"{features.shape[1] - numeric:,} nominal features with "
        f"{counted(int(np.count_nonzero(features.isna())), 'missing value')}, and {len(sizes):,} "
        f"classes in {target!r}: {listed(sizes)}."
    )
