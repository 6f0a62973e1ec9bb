"""Reading rows that a fitted pipeline is to transform, from a file or from a DataFrame."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data.formats.detect import read_any
from optifeat.data.formats.header import is_position_name
from optifeat.data.new_columns import read_categories, read_numbers
from optifeat.data.raw import NA_WORDS, RawTable, number_text
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import normalize, normalize_name
from optifeat.data.table import Table, feature_frame
from optifeat.data.training_columns import TrainingColumns
from optifeat.errors import InputError, about
from optifeat.wording import counted, listed

Warn = Callable[[str], None]

_MAX_WARNINGS = 10
_MIN_EMPTY_ROWS = 5
_MISSING_TO_PANDAS = NA_WORDS - {"\\N"} | {"None", "#NA", "-NaN", "-nan"}


def read_matching(content: bytes, file_name: str, spec: DataSpec, like: Table) -> RawTable:
    """Return all of a file's columns, which must include the features of `like`."""
    names = list(like.features.columns)
    raw = read_any(content, file_name, spec, features=names)
    with about(file_name):
        if raw.headerless and all(map(is_position_name, names)):
            raw = _renumbered(raw, spec, names)
        raw = _in_known_case(raw, [*names, *spec.roles.values()], spec.drop)
        _check_present(raw, names, spec)
    return raw


def features_like(raw: RawTable, spec: DataSpec, like: Table, warn: Warn) -> pd.DataFrame:
    """Return all the rows, in order, with the columns, kinds and spellings of `like`.

    `spec` is the entry that `like` was read by, and lends its reading settings.
    """
    # With lines left out, the outputs no longer line up with the file.
    messages = [note for note in raw.notes if note.startswith("Skipped") and "title" not in note]
    training = TrainingColumns.of(like, spec)
    columns = _as_in_training(raw, training.names, spec, training, messages)
    _report(messages, warn)
    return feature_frame(columns)


def read_frame(
    frame: pd.DataFrame, training: TrainingColumns, wanted: list[str], warn: Warn
) -> pd.DataFrame:
    """Return the frame with those of the `wanted` training columns that it has read as they were.

    pandas leaves 12% and ? as text, and makes 501 of 00501 and NaN of a category called None.
    """
    by_normalize_name = {normalize_name(name): name for name in training.names}
    frame = frame.rename(columns=lambda name: by_normalize_name.get(normalize_name(name), name))
    chosen = set(training.names).intersection(wanted)
    names = [name for name in frame.columns if name in chosen]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The rows have two columns called {twice!r}. Rename or delete one.")
    raw = RawTable({}, position_name="row")
    messages: list[str] = []
    for name in names:
        _add_column(raw, name, frame[name], training, messages)
    spec = DataSpec.model_construct(None, missing=training.missing, decimal=training.decimal)
    columns = feature_frame(_as_in_training(raw, names, spec, training, messages))
    _report(messages, warn)
    joined = pd.concat([columns.set_axis(frame.index), frame.drop(columns=names)], axis=1)
    return joined[list(dict.fromkeys(frame.columns))]


def _as_in_training(
    raw: RawTable, names: list[str], spec: DataSpec, training: TrainingColumns, messages: list[str]
) -> dict[str, np.ndarray]:
    numeric = [name for name in names if name in training.spreads]
    columns = read_numbers(raw, numeric, spec, training, messages)
    for name in names:
        if name not in columns:
            columns[name] = read_categories(raw, name, spec, training.categories[name], messages)
        is_empty = len(columns[name]) >= _MIN_EMPTY_ROWS and pd.isna(columns[name]).all()
        if is_empty and training.missing_shares[name] < 0.5:
            messages.append(f"Column {name!r} has no value in any row, unlike in training.")
    if len(names) > 1 and (empty := np.all([pd.isna(v) for v in columns.values()], axis=0)).any():
        messages.append(
            f"There is no value at all in {counted(int(empty.sum()), 'row')}, first "
            f"{raw.place(int(empty.argmax()))}. The outputs there mean nothing."
        )
    return {name: columns[name] for name in names}


def _report(messages: list[str], warn: Warn) -> None:
    for message in messages[:_MAX_WARNINGS]:
        warn(message)
    if len(messages) > _MAX_WARNINGS:
        warn(f"There are {len(messages) - _MAX_WARNINGS:,} more such warnings about other columns.")


def _add_column(
    raw: RawTable, name: str, column: pd.Series, training: TrainingColumns, messages: list[str]
) -> None:
    """Put a DataFrame's column into the form that the readers of files give."""
    column = column.astype(object).infer_objects() if column.dtype.kind == "O" else column
    known = training.categories.get(name)
    gaps = column.isna().to_numpy()
    words = sorted(_MISSING_TO_PANDAS.intersection(known or ())) if gaps.any() else []
    if column.dtype.kind in "biuf" and not words:
        numbers = column.to_numpy(float, na_value=np.nan)
        # As floats, True is no longer TRUE, and long codes run together.
        if known is None or not (column.dtype.kind == "b" or (np.abs(numbers) > 2**53).any()):
            raw.columns[name] = numbers
            return
    mark = "." if known is not None else training.notations[name].decimal or "."
    texts = np.array([_text(value, mark) for value in column.astype(object)], dtype=object)
    texts[gaps] = None
    if words:
        is_certain = len(words) == 1 and not training.missing_shares[name]
        texts[gaps] = words[0] if is_certain else None
        messages.append(
            f"Column {name!r} has missing values, which is what pandas makes of its category "
            f"{words[0]!r}. They were taken as {'that category' if is_certain else 'missing'}. "
            "Read the file with keep_default_na=False."
        )
    raw.columns[name] = texts
    raw.untyped.add(name)
    if any(isinstance(value, float) and value % 1 > 0 for value in column):
        raw.decimal_marks[name] = mark


def _text(value: object, decimal_mark: str) -> str:
    if isinstance(value, float):
        return number_text(float(value)).replace(".", decimal_mark)
    return normalize(str(value)).strip()


def _renumbered(raw: RawTable, spec: DataSpec, names: list[str]) -> RawTable:
    """Line up a file with no header, whose columns shift if it lacks the labels."""
    used = (*names, *spec.roles.values(), *spec.drop)
    last = max(int(name.removeprefix("column")) for name in used if name and is_position_name(name))
    whole = [f"column{number}" for number in range(1, last + 1)]
    unlabelled = [name for name in whole if name != spec.target]
    for layout in (whole, unlabelled, names):
        if len(layout) == len(raw.columns):
            renamed = raw.renamed(dict(zip(raw.columns, layout, strict=True)))
            return replace(renamed, untyped=set(layout))
    raise InputError(
        f"The file has no header and {len(raw.columns)} columns. Give it the {len(whole)} of the "
        f"study's data, those without the target, or just the {len(names)} features."
    )


def _in_known_case(raw: RawTable, known: list[str], dropped: Iterable[str]) -> RawTable:
    """Take AGE for age, unless that leaves a doubt on either side."""
    absent, strange = defaultdict(list), defaultdict(list)
    for name in set(known).difference(raw.columns):
        absent[name.casefold()].append(name)
    for name in set(raw.columns).difference(known, dropped):
        strange[name.casefold()].append(name)
    pairs = ((strange[key], names) for key, names in absent.items())
    return raw.renamed({old[0]: new[0] for old, new in pairs if len(old) == len(new) == 1})


def _check_present(raw: RawTable, names: list[str], spec: DataSpec) -> None:
    if absent := [name for name in names if name not in raw.columns]:
        others = [name for name in raw.columns if name not in names]
        hint = f" The file also has {listed(others)}." if others else ""
        if spec.transpose:
            hint += " As in training, its samples must be in columns."
        raise InputError(
            f"The file lacks {listed(list(map(repr, absent)))}, which the pipeline was fitted on."
            f"{hint} Add or rename the columns."
        )
