"""scores.csv: one row for each planned cell."""

from pathlib import Path
from typing import get_args

import pandas as pd

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.terms import Metric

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
