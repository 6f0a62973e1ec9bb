"""From a source's columns to a checked table: rows, roles, features, any test file, and weights."""

from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data import limits, numerals
from optifeat.data.checks import settle
from optifeat.data.context import Context, ReadingSettings
from optifeat.data.new_rows import with_test_rows
from optifeat.data.raw import BLANKS, RawTable, transpose_advice
from optifeat.data.reader import in_known_case, notation_of, read_features
from optifeat.data.roles import read_left_out, read_names, read_order, saved_indexes
from optifeat.data.spec import DataSpec
from optifeat.data.table import Notations, Table
from optifeat.data.target import Labels, describe_target, read_labels
from optifeat.data.totals import without_totals
from optifeat.data.weights import copies_of, repeated, rows_that_weigh
from optifeat.errors import InputError, about, suggest
from optifeat.wording import counted, listed

# The rows at the top of a table that show whether the first is like the others.
_MIN_ROWS = 6


def assemble(raw: RawTable, spec: DataSpec) -> Table:
    with about(raw.origin["source"]):
        raw = in_known_case(raw, [name for _, name in _named(spec)])
        target = _target_name(raw, spec)
        settings = _settings(raw, spec, target)
        if not spec.is_published:
            raw = without_totals(Context(raw, settings))
        # Before the kinds are decided, so that a row of units or totals has no say in them.
        labels = read_labels(
            target, Context(rows_that_weigh(raw, spec), settings), spec.task or raw.task
        )
        raw, context = labels.raw, Context(labels.raw, settings)
        _check_first_row(labels)
        features, notations = _features(context, spec, target)
        groups, folds = (
            read_names(key, spec.roles[key], context) if key in spec.roles else None
            for key in ("groups", "folds")
        )
        others = raw.columns.keys() - {target, *spec.roles.values(), *features}
        left_out, dates = read_left_out([raw], [n for n in raw.columns if n in others], settings)
        table = Table(
            features,
            labels.values,
            groups,
            folds,
            order=None if spec.order is None else read_order(spec.order, context),
            origin=raw.origin,
            notes=raw.notes.lines(),
            actions=raw.actions.lines(),
            notations=notations | dates | {target: notation_of(labels.reader)},
            given_splits=raw.given_splits,
            label_type=labels.stored_type,
        )
        table = settle(table, left_out, spec)
        notes = [
            _summary(table.features, describe_target(target, labels)),
            *table.notes,
            *_check_encoded_size(table.features),
        ]
        table, copies = replace(table, notes=notes), [copies_of(raw)]
    if spec.test_path is not None:
        table, test = with_test_rows(table, raw, target, spec)
        with about(spec.test_path.name):
            copies.append(copies_of(test))
    return repeated(table, np.concatenate(copies), spec)


def _named(spec: DataSpec) -> list[tuple[str, str]]:
    """Return each key of the entry that names a column, with that name."""
    lists = ("drop", "use", "nominal", "as_written")
    return [*spec.roles.items(), *((key, name) for key in lists for name in getattr(spec, key))]


def _target_name(raw: RawTable, spec: DataSpec) -> str:
    """Check all the names that the entry gives, and return the target's."""
    target = spec.target or raw.default_target
    if target is None:
        raise InputError(f"Name the column to predict with `target`. {suggest('', raw.columns)}")
    for key, name in [("target", target), *_named(spec)]:
        if name not in raw.columns:
            hint, first = suggest(name, raw.columns), next(iter(raw.columns.values()))
            if key == "target" and first.is_text and first.counts.get(name) == 1:
                hint = f"It is a value in the first column. {transpose_advice(spec.transpose)}"
            raise InputError(f"`{key}` names {name!r}, but there is no such column. {hint}")
    if target in (spec.folds, spec.groups, spec.order, *spec.drop):
        raise InputError(
            f"{target!r} is the column to predict. Name another with `target`, or take it out of "
            "`drop`, `folds`, `groups` and `order`."
        )
    return target


def _settings(raw: RawTable, spec: DataSpec, target: str) -> ReadingSettings:
    """A source's columns stay as published, but for labels that it does not list."""
    as_written = set(spec.as_written)
    if spec.is_published:
        as_written |= raw.columns.keys() - (
            {target} if not raw.columns[target].is_declared else set()
        )
    return ReadingSettings.of(spec)._replace(as_written=as_written)


def _check_first_row(labels: Labels) -> None:
    """Refuse a row of names or units that the header left, which would become a class."""
    raw, label = labels.raw, labels.values[0].item()
    if len(raw) < _MIN_ROWS or labels.counts[label] > 1:
        return
    words: list[str] = []
    for column in raw.columns.values():
        top = column.values[:_MIN_ROWS].tolist()
        if not column.is_text:
            if not np.isnan(top[0]):
                return
            continue
        first, below = (numerals.parse(set(t) - BLANKS - {None}) for t in (top[:1], top[1:]))
        if below.numbers and not below.words:
            if first.numbers:
                return
            words += first.words
    if words:
        raise InputError(
            f"{raw.place(0).capitalize()} looks like another header row: it has "
            f"{listed(list(map(repr, words)), most=3)} above numbers, and the only label "
            f"{label!r}. Join the column names into one row, or delete this one."
        )


def _features(context: Context, spec: DataSpec, target: str) -> tuple[pd.DataFrame, Notations]:
    raw, taken = context.raw, {target, *spec.roles.values(), *spec.drop}
    offered = [name for name in raw.columns if name not in taken]
    judged = set(offered).difference(spec.use)
    raw.rule_out(saved_indexes(context, judged.difference(spec.nominal)), "as a saved index")
    for name in offered:
        # An empty column's kind is unknown, unless the source declares it.
        column = context.column(name)
        is_plain = not (spec.is_published or column.is_declared)
        if name in judged and is_plain and column.is_empty:
            raw.notes.add("Left out {columns} for being empty.", name)
            taken.add(name)
        elif name in judged and (why := raw.columns[name].unfit):
            remarks = raw.notes if spec.is_published else raw.actions
            remarks.add(f"Left out {{columns}} {why}. `use` keeps a column.", name)
            taken.add(name)
    if spec.drop:
        raw.notes.add(f"Left out as `drop` asks: {listed(spec.drop)}.")
    names = [name for name in offered if name not in taken]
    if all(context.column(name).is_empty for name in names):
        raise InputError(
            f"No feature with any value is left beside the target {target!r}. Check `drop`, "
            "`use`, `missing` and the file's columns."
        )
    return read_features(raw, names, context.settings)


def _check_encoded_size(features: pd.DataFrame) -> list[str]:
    """Return a note on the columns whose rare values will be pooled."""
    nominal = features.columns[features.dtypes == "O"]
    counts = {name: features[name].nunique(dropna=False) for name in nominal}
    extra = sum(min(count, limits.MAX_CATEGORIES) - 1 for count in counts.values())
    remedy = "Use fewer rows or columns."
    if extra:
        widest = max(counts, key=counts.__getitem__)
        remedy = f"{widest!r} has the most categories, {counts[widest]:,}: list it under `drop`."
    what = "With a column for each category, the table"
    limits.check_shape(len(features), features.shape[1] + extra, what, remedy)
    pooled = [f"{name!r} ({n:,})" for name, n in counts.items() if n > limits.MAX_CATEGORIES]
    note = (
        f"Over {limits.MAX_CATEGORIES} different values occur in {listed(pooled)}. Each fit keeps "
        "the most frequent among its training rows, and pools the rest."
    )
    return [note] if pooled else []


def _summary(features: pd.DataFrame, target: str) -> str:
    numeric = sum(kind.kind == "f" for kind in features.dtypes)
    return (
        f"Read {counted(len(features), 'row')}, {numeric:,} numeric and "
        f"{features.shape[1] - numeric:,} nominal features with "
        f"{counted(int(np.count_nonzero(features.isna())), 'missing value')}, and "
        f"{target}."
    )
