"""scores.csv, with one row for each planned cell, and the files beside it.

Only some studies have those others. An absent one reads as empty.
"""

import json
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.cell import CLASS_AVERAGES, OPTIONAL_AXES, SERIES_COLUMNS, CellKey, Metric
from optifeat.study.store.layout import Layout

PAIR_COLUMNS = [f"{side}{name}" for side in ("", "other_") for name in SERIES_COLUMNS[1:4]]
_NUMBERS = [*get_args(Metric), "width", "k", "fit_seconds", "peak_mb"]
_WHOLE_NUMBERS = ["split", "noise_columns", "halving", "half"]
_DEGREES_OF_FREEDOM = ["df", "class_df"]  # the second for means over classes
_FREE_TEXT = ["dataset", *PAIR_COLUMNS, "reason", "warning"]

AFTER_THE_METRICS = ("width", "k", "fit_seconds", "peak_mb", "tuned", "reason", "warning")
COLUMNS = [*CellKey._fields, "status", *_NUMBERS, "tuned", "reason", "warning"]
HIT_COLUMNS = [*SERIES_COLUMNS, "hits"]
HALF_COLUMNS = [*COLUMNS, "halving", "half"]
POOLED_COLUMNS = [*CellKey._fields, *CLASS_AVERAGES]
GUESS_COLUMNS = ["dataset", "guess", "split", *get_args(Metric), "hits"]
ROW_ERROR_COLUMNS = ["dataset", *PAIR_COLUMNS, *get_args(Metric), *_DEGREES_OF_FREEDOM]
PICTURE_COLUMNS = ["dataset", "method", "dimension", "x", "y", "label"]


def write_scores(scores: pd.DataFrame, path: Path) -> None:
    """Write any of these tables. It has a column for an optional axis only if it uses that axis."""
    unused = [name for name, value in OPTIONAL_AXES.items() if {*scores.get(name, [])} == {value}]
    kinds = dict.fromkeys(_NUMBERS, "float") | {"width": "Int64", "k": "Int64"}
    table = scores.astype({name: kinds[name] for name in scores if name in kinds})
    table = table.drop(columns=unused).round({"fit_seconds": 5, "peak_mb": 0})
    # An apostrophe goes before text that a spreadsheet would run as a formula.
    for name in table.columns.intersection(_FREE_TEXT):
        table[name] = table[name].astype(object).replace(r"^(?='*\s*[=+@-])", "'", regex=True)
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def read_scores(path: Path) -> pd.DataFrame:
    try:
        return _read(path, COLUMNS)
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None


def read_hits(layout: Layout) -> pd.DataFrame:
    """For data sets with one split: a 1 or a 0 for each test row, right or wrong."""
    return _read_if_there(layout.hits, HIT_COLUMNS)


def read_pooled(layout: Layout) -> pd.DataFrame:
    """Where a split lacks a class: each split's pseudo-values, whose mean is the pooled score."""
    return _read_if_there(layout.pooled, POOLED_COLUMNS)


def read_guesses(layout: Layout) -> pd.DataFrame:
    """The scores of always guessing one class, pooled where the methods' are."""
    return _read_if_there(layout.guesses, GUESS_COLUMNS)


def read_halves(layout: Layout) -> pd.DataFrame:
    """The scores within disjoint halves of the rows, for the conservative Z test."""
    return _read_if_there(layout.halves, HALF_COLUMNS)


def read_row_errors(layout: Layout) -> pd.DataFrame:
    """For the tests over rows: the standard error of each series, and of each pair's gap."""
    return _read_if_there(layout.row_errors, ROW_ERROR_COLUMNS)


def read_pictures(layout: Layout) -> pd.DataFrame:
    """The first split's held-out rows in two dimensions, for each data set and method."""
    return _read_rows(layout.pictures, PICTURE_COLUMNS)


def read_numbers(layout: Layout) -> pd.DataFrame:
    """Where a closer look is taken at a numeric target: each series' `truth` and `predicted`."""
    return _read_rows(layout.numbers, [*CellKey._fields[:4], "truth", "predicted"])


def _read_rows(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        return pd.read_parquet(path) if path.exists() else pd.DataFrame(columns=columns)
    except (OSError, ValueError):
        raise _damaged(path) from None


def read_exhibits(layout: Layout) -> dict[str, Any]:
    """The numbers behind a replicated paper's illustrations."""
    try:
        return json.loads(layout.exhibits.read_bytes()) if layout.exhibits.exists() else {}
    except ValueError:
        raise _damaged(layout.exhibits) from None


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    # A data set may be called NA or 1510, so only the numeric columns are parsed.
    kinds: dict[str, type] = dict.fromkeys(columns, str)
    kinds |= dict.fromkeys(_NUMBERS + _DEGREES_OF_FREEDOM, float) | dict.fromkeys(
        _WHOLE_NUMBERS, int
    )
    gaps = {name: [""] for name in [*_NUMBERS, *(set(pd.read_csv(path, nrows=0)) - set(kinds))]}
    table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=gaps)
    if {*columns} - {*OPTIONAL_AXES, *table}:
        raise ValueError("a column is missing")
    for name in table.columns.intersection(_FREE_TEXT):
        table[name] = table[name].replace(r"^'(?='*\s*[=+@-])", "", regex=True)
    return table


def _read_if_there(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        return _read(path, columns) if path.exists() else pd.DataFrame(columns=columns)
    except ValueError:
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Delete it and scores.csv, and run the study again.")
