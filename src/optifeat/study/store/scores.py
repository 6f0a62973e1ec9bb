"""scores.csv: one row for each planned cell."""

import json
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.cell import CLASS_AVERAGES, Metric
from optifeat.study.store.layout import Layout

NAMES = ["dataset", "method", "classifier", "dimension"]
_NUMBERS = [*get_args(Metric), "width", "k", "fit_seconds", "peak_mb"]
COLUMNS = [*NAMES, "split", "status", *_NUMBERS, "tuned", "reason", "warning"]
_FREE_TEXT = ["dataset", "method", "classifier", "reason", "warning"]


def write_scores(scores: pd.DataFrame, path: Path) -> None:
    kinds = dict.fromkeys(_NUMBERS, "float") | {"width": "Int64", "k": "Int64"}
    rounded = scores.astype(kinds).round({"fit_seconds": 5, "peak_mb": 0})
    write_csv(rounded, path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    escaped = {
        name: table[name].astype(object).replace(r"^(?='*\s*[=+@-])", "'", regex=True)
        for name in table.columns.intersection(_FREE_TEXT)
    }
    write_text(path, table.assign(**escaped).to_csv(index=False, lineterminator="\n"))


def without_escapes(table: pd.DataFrame) -> pd.DataFrame:
    names = table.columns.intersection(_FREE_TEXT)
    escape = r"^'(?='*\s*[=+@-])"
    return table.assign(**{name: table[name].replace(escape, "", regex=True) for name in names})


def read_scores(path: Path) -> pd.DataFrame:
    text = {column: str for column in COLUMNS if column not in [*_NUMBERS, "split"]}
    try:
        # A data set may be called NA or 1510, so only the numeric columns are parsed.
        scores = pd.read_csv(
            path,
            dtype=text | dict.fromkeys(_NUMBERS, float),
            keep_default_na=False,
            na_values={column: [""] for column in _NUMBERS},
        )
    except (OSError, ValueError):
        scores = pd.DataFrame()
    if not set(COLUMNS) <= set(scores.columns):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.")
    return without_escapes(scores)


HIT_COLUMNS = [*NAMES, "hits"]
HALF_COLUMNS = [*COLUMNS, "halving", "half"]
POOLED_COLUMNS = [*NAMES, "split", *CLASS_AVERAGES]
GUESS_COLUMNS = ["dataset", "guess", "split", *get_args(Metric), "hits"]
PICTURE_COLUMNS = ["dataset", "method", "dimension", "x", "y", "label"]


def read_hits(layout: Layout) -> pd.DataFrame:
    """For data sets with one split: a 1 or a 0 for each test row, right or wrong."""
    return _read_csv(layout.hits, HIT_COLUMNS)


def read_pooled(layout: Layout) -> pd.DataFrame:
    """Where a split lacks a class: each split's pseudo-values, whose mean is the pooled score."""
    return _read_csv(layout.pooled, POOLED_COLUMNS)


def read_guesses(layout: Layout) -> pd.DataFrame:
    """The scores of always guessing one class, pooled where the methods' are."""
    return _read_csv(layout.guesses, GUESS_COLUMNS)


def read_halves(layout: Layout) -> pd.DataFrame:
    """The scores within disjoint halves of the rows, for the conservative Z test."""
    if not layout.halves.exists():
        return pd.DataFrame(columns=HALF_COLUMNS)
    return read_scores(layout.halves)


def read_pictures(layout: Layout) -> pd.DataFrame:
    """The first split's held-out rows in two dimensions, for each data set and method."""
    if not layout.pictures.exists():
        return pd.DataFrame(columns=PICTURE_COLUMNS)
    try:
        return pd.read_parquet(layout.pictures)
    except (OSError, ValueError):
        raise _damaged(layout.pictures) from None


def read_exhibits(layout: Layout) -> dict[str, Any]:
    """The numbers behind a replicated paper's illustrations."""
    try:
        return json.loads(layout.exhibits.read_bytes()) if layout.exhibits.exists() else {}
    except ValueError:
        raise _damaged(layout.exhibits) from None


def _read_csv(path: Path, columns: list[str]) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=columns)
    metrics = [name for name in columns if name in get_args(Metric)]
    kinds = dict.fromkeys(columns, "str") | dict.fromkeys(metrics, "float") | {"split": "int"}
    gaps = {name: [""] for name in metrics}
    try:
        table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=gaps)
        table[columns]
    except (ValueError, KeyError):
        raise _damaged(path) from None
    return without_escapes(table)


def _damaged(path: object) -> InputError:
    return InputError(f"{path} is damaged. Delete it and scores.csv, and run the study again.")
