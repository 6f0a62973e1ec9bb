"""Finding the row numbers and row names that pandas, R or Spark saved as a column.

As a feature, such a column gives the class away in any file that was sorted or joined by class.
"""

import re

import numpy as np
import pandas as pd

from optifeat.data.columns import parse, without_blanks
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec

# What a program calls a first column that has no name.
_MADE_UP_NAME = re.compile(r"Unnamed: 0([._].*)?|__index_level_\d+__|\.\.\.1|_c0")
# A real feature can have one of these, so its values must show more.
_LIKELY_NAME = re.compile(
    r"Unnamed: \d+.*|\.\.\.\d+|(index|level_\d+)(\.\d+|_[xy])?|X(\.\d+|\.\.\.\d+|1)?|row[._]?names?"
)
_MIN_ROWS = 10
# Rows picked from a table this many times as long still pass for its rows.
_MAX_FILTERING = 20


def saved_indexes(raw: RawTable, names: list[str], spec: DataSpec) -> list[str]:
    """Return those of the named columns that only number or name the rows."""
    nameless = without_name(raw)
    found = []
    for name in names:
        if name in raw.row_names:
            found.append(name)
        elif name in nameless or _may_name_an_index(raw, name):
            values = pd.Series(without_blanks(raw, name, spec)).dropna()
            if _is_index(values, is_nameless=name in nameless):
                found.append(name)
    return found


def without_name(raw: RawTable) -> set[str]:
    """Return the columns that stand, or once stood, at the left of a file with no name."""
    names = set(filter(_MADE_UP_NAME.fullmatch, raw.columns))
    for name in raw.columns:
        if name not in raw.unnamed:
            break
        names.add(name)
    return names


def _counts_up(numbers: np.ndarray) -> bool:
    """Tell whether nearly every number is above the last, as in row numbers that restart."""
    return len(numbers) > 2 and bool(np.mean(np.diff(numbers) > 0) >= 0.75)


def _may_name_an_index(raw: RawTable, name: str) -> bool:
    # Beside Y or X2, R's X and X1 are more likely a coordinate and the first of a series.
    if {"X": "Y", "X1": "X2"}.get(name) in raw.columns:
        return False
    return name in raw.unnamed or bool(_LIKELY_NAME.fullmatch(name))


def _is_index(values: pd.Series, is_nameless: bool) -> bool:
    different = values.nunique()
    all_differ = 0 < different == len(values)
    if is_nameless and all_differ:
        return True
    if different < (3 if is_nameless else _MIN_ROWS):
        return False
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        return all_differ and not parse(values.astype(str).to_numpy(object)).numbers
    if (numbers % 1).any() or numbers.min() < 0:
        return False
    if _counts_up(numbers) or _is_joined(numbers):
        return True
    if is_nameless:  # filtered, joined and shuffled, or drawn with replacement
        starts_low = numbers.min() <= 1 + numbers.max() / 10
        return starts_low and different >= max(_MIN_ROWS, len(numbers) / 4)
    return all_differ and numbers.max() < _MAX_FILTERING * len(numbers)


def _is_joined(numbers: np.ndarray) -> bool:
    """Tell whether these are the row numbers of several whole tables, in any order."""
    values, counts = np.unique(numbers, return_counts=True)
    is_complete = values[0] <= 1 and values[-1] - values[0] == len(values) - 1
    # Counts of events also start at 0 and thin out, but their lowest values are very frequent.
    few_tables = counts[0] <= len(values) / 4
    return bool(is_complete and few_tables and (np.diff(counts) <= 0).all())
