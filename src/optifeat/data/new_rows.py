"""Reading rows that a fitted pipeline is to transform."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from optifeat.data import cells
from optifeat.data.assemble import check_finite
from optifeat.data.content import read_file
from optifeat.data.phrases import listed
from optifeat.data.raw import RawTable, as_text
from optifeat.data.readers.detect import read_any
from optifeat.data.readers.grid import is_position_name
from optifeat.data.spec import DataSpec
from optifeat.data.table import Table, feature_frame
from optifeat.errors import InputError


def read_new_rows(path: Path, spec: DataSpec, like: Table) -> pd.DataFrame:
    """Return a file's rows, all of them and in order, with the columns and kinds of `like`.

    `spec` is the entry that `like` was read by, and lends its reading settings. Labels and other
    extra columns are ignored. A category that `like` spells differently takes that spelling.
    """
    names = list(like.features.columns)
    raw = read_any(read_file(path), path.name, spec, features=names)
    try:
        if raw.headerless and all(map(is_position_name, names)):
            raw = _renumbered(raw, spec, names)
        _check_present(raw, names)
        numeric = [name for name in names if like.features[name].dtype.kind == "f"]
        columns = _numeric_columns(raw, numeric, spec)
        for name in names:
            if name not in columns:
                columns[name] = _nominal_column(raw, name, spec, like.features[name])
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return feature_frame({name: columns[name] for name in names})


def _renumbered(raw: RawTable, spec: DataSpec, names: list[str]) -> RawTable:
    """Line up a file with no header, whose columns shift if it lacks the labels."""
    used = (*names, spec.target, spec.groups, spec.folds, *spec.drop)
    last = max(int(name.removeprefix("column")) for name in used if name and is_position_name(name))
    whole = [f"column{number}" for number in range(1, last + 1)]
    unlabelled = [name for name in whole if name != spec.target]
    for layout in (whole, unlabelled, names):
        if len(layout) == len(raw.columns):
            columns = dict(zip(layout, raw.columns.values(), strict=True))
            renamed = dict(zip(raw.columns, layout, strict=True))
            marks = {renamed[name]: mark for name, mark in raw.decimal_marks.items()}
            return replace(raw, columns=columns, untyped=set(columns), decimal_marks=marks)
    raise InputError(
        f"The file has no header and {len(raw.columns)} columns. Give it the {len(whole)} of the "
        f"study's data, those without the target, or just the {len(names)} features."
    )


def _check_present(raw: RawTable, names: list[str]) -> None:
    if absent := [name for name in names if name not in raw.columns]:
        others = [name for name in raw.columns if name not in names]
        hint = f" The file also has {listed(others)}." if others else ""
        raise InputError(
            f"The file lacks {listed(list(map(repr, absent)))}, which the pipeline was fitted on."
            f"{hint} Add or rename the columns."
        )


def _numeric_columns(raw: RawTable, names: list[str], spec: DataSpec) -> dict[str, np.ndarray]:
    columns = {name: cells.without_blanks(raw, name, spec) for name in names}
    parsed = {name: cells.parse(text) for name, text in columns.items() if text.dtype == object}
    for name, column in parsed.items():
        if column.words:
            raise InputError(
                f"Column {name!r} must hold numbers, but has {raw.locate(name, column.words[0])}. "
                "Correct or empty the cell, or list its text under `missing`."
            )
    columns |= cells.as_numbers(raw, parsed, cells.decimal_marks(raw, parsed, spec), spec)
    check_finite(raw, columns)
    return columns


def _nominal_column(raw: RawTable, name: str, spec: DataSpec, like: pd.Series) -> np.ndarray:
    known = like.dropna().value_counts().index.tolist()
    # Where the study's data has two spellings, a third goes to the more frequent.
    by_key = {cells.spelling_key(category): category for category in reversed(known)}
    exact = set(known)

    def spelling(cell: str) -> str | None:
        if cell in exact:
            return cell
        if cell in cells.NA_WORDS and spec.missing is None:
            return None
        return by_key.get(cells.spelling_key(cell), cell)

    values = as_text(cells.without_blanks(raw, name, spec))
    spellings = {cell: spelling(cell) for cell in cells.distinct(values)}
    return np.array([spellings.get(cell) for cell in values], dtype=object)
