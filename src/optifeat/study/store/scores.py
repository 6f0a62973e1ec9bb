"""scores.csv, with one row for each planned cell, and the files of rows beside it."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.cell import OPTIONAL_AXES, CellKey
from optifeat.study.store.layout import Layout

# The columns are the key's, `status`, one for each metric, and then these.
AFTER_THE_METRICS = ("width", "k", "fit_seconds", "peak_mb", "tuned", "reason", "warning")
PICTURE_COLUMNS = ["dataset", "method", "dimension", "x", "y", "label"]
_WHOLE_NUMBERS = ("split", "noise_columns")
_FREE_TEXT = ("dataset", "method", "classifier", "reason", "warning")
_TEXT = (*_FREE_TEXT, "dimension", "train_size", "variant", "status", "tuned")


def write_scores(scores: pd.DataFrame, path: Path) -> None:
    """The file has a column for an optional axis only if the study uses that axis."""
    unused = [name for name, value in OPTIONAL_AXES.items() if {*scores.get(name, [])} == {value}]
    kinds = {"width": "Int64", "k": "Int64", "fit_seconds": "float", "peak_mb": "float"}
    table = scores.astype({name: kinds[name] for name in scores if name in kinds})
    table = table.drop(columns=unused).round({"fit_seconds": 5, "peak_mb": 0})
    # An apostrophe goes before text that a spreadsheet would run as a formula.
    for name in table.columns.intersection(_FREE_TEXT):
        table[name] = table[name].astype(object).replace(r"^(?='*\s*[=+@-])", "'", regex=True)
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def read_scores(path: Path) -> pd.DataFrame:
    try:
        columns = list(pd.read_csv(path, nrows=0))
        if {*CellKey._fields, "status", *AFTER_THE_METRICS} - {*OPTIONAL_AXES, *columns}:
            raise ValueError("a column is missing")
        # A data set may be called NA or 1510, so only the numeric columns are parsed.
        kinds = {n: str if n in _TEXT else int if n in _WHOLE_NUMBERS else float for n in columns}
        gaps = {name: [""] for name, kind in kinds.items() if kind is float}
        table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=gaps)
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None
    for name in _FREE_TEXT:
        table[name] = table[name].replace(r"^'(?='*\s*[=+@-])", "", regex=True)
    return table


def read_pictures(layout: Layout) -> pd.DataFrame:
    """For each data set and method, the rows in two dimensions, by fits that did not see them."""
    return _read_rows(layout.pictures, PICTURE_COLUMNS)


def read_numbers(layout: Layout) -> pd.DataFrame:
    """Where a closer look is taken at a numeric target: each series' `truth` and `predicted`."""
    return _read_rows(layout.numbers, [*CellKey._fields[:4], "truth", "predicted"])


def read_exhibits(layout: Layout) -> dict[str, Any]:
    """The numbers behind a replicated paper's illustrations."""
    try:
        return json.loads(layout.exhibits.read_bytes()) if layout.exhibits.exists() else {}
    except ValueError:
        raise _damaged(layout.exhibits) from None


def _read_rows(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        return pd.read_parquet(path) if path.exists() else pd.DataFrame(columns=columns)
    except (OSError, ValueError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Delete it and scores.csv, and run the study again.")
