"""Deciding what the text in a column means: numbers, categories or missing values."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_BLANKS = frozenset({"", "?"})
# These could be the name of a category, so taking them as missing is always announced.
NA_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
# Among numbers these can mean nothing else. Compared in lower case.
_NOT_A_NUMBER = {word.lower() for word in NA_WORDS} | {
    "none",
    "n.a.",
    ".",
    "-",
    "--",
    "\u2013",
    "\u2014",
}

_GROUPING = " '\u2019\u00a0\u202f\u2009"


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUPING}][0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+\u2212]?(?:{digits}(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("\u2212", "-", "," + _GROUPING),
    ",": str.maketrans("\u2212,", "-.", "." + _GROUPING),
}
_NUMBER_WITH_UNIT = re.compile(r"[-+(]?[$€£¥]? ?[-+]?[0-9][0-9.,' ]*(?:[%$€£¥)]|\s\S{1,4})?")


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def to_number(cell: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(cell):
        return None
    return float(cell.translate(_TO_PYTHON[decimal]))


def distinct(values: np.ndarray) -> list[str]:
    """Return the texts of a column in order of first appearance."""
    return [cell for cell in dict.fromkeys(values.tolist()) if cell is not None]


def without_marks(values: np.ndarray, marks: Collection[str]) -> np.ndarray:
    """Return the column with the cells that hold one of the marks made missing."""
    if values.dtype == object:
        return np.array([None if cell in marks else cell for cell in values], dtype=object)
    numbers = [number for mark in marks if (number := to_number(mark, ".")) is not None]
    return np.where(np.isin(values, numbers), np.nan, values)


def without_blanks(values: np.ndarray, spec: DataSpec) -> np.ndarray:
    """Apply the study's missing marks, or else the ones that leave no doubt."""
    if spec.missing is not None:
        return without_marks(values, {"", *spec.missing})
    if values.dtype != object:
        return values
    cells = [cell for cell in distinct(values) if cell not in _BLANKS]
    words = [cell for cell in cells if cell.lower() in _NOT_A_NUMBER]
    others = [cell for cell in cells if cell not in words]
    among_numbers = words and len(others) > 1 and all(map(is_number, others))
    return without_marks(values, _BLANKS.union(words) if among_numbers else _BLANKS)


def typed_features(
    raw: RawTable, names: list[str], spec: DataSpec, notes: list[str]
) -> dict[str, np.ndarray]:
    """Return the named columns as numbers or categories, and add to `notes` what is in doubt."""
    columns = {name: raw.columns[name] for name in names}
    for name in names:
        if name in raw.untyped or spec.missing is not None:
            columns[name] = without_blanks(columns[name], spec)
        if name in raw.untyped and spec.missing is None:
            columns[name] = _without_na_words(name, columns[name], notes)
    guessed = [name for name in names if name in raw.untyped and name not in spec.nominal]
    numeric = {}
    for name in guessed:
        cells = distinct(columns[name])
        if all(map(is_number, cells)):
            numeric[name] = cells
        else:
            notes.extend(_doubts_about_nominal(name, columns[name]))
    for name, decimal in _decimal_marks(numeric, spec, raw.expects_decimal_point).items():
        numbers = {cell: to_number(cell, decimal) for cell in numeric[name]}
        values = np.array([numbers.get(cell, math.nan) for cell in columns[name]], dtype=float)
        columns[name] = without_marks(values, spec.missing or ())
    return columns


def near_twins(cells: Iterable[str]) -> list[str]:
    """Return the first texts found that differ only in case, spaces or a number's spelling."""
    seen: dict[object, str] = {}
    for cell in cells:
        number = to_number(cell, ".")
        key = "".join(cell.casefold().split()) if number is None else number
        if seen.setdefault(key, cell) != cell:
            return [seen[key], cell]
    return []


def _without_na_words(name: str, values: np.ndarray, notes: list[str]) -> np.ndarray:
    words = [cell for cell in distinct(values) if cell in NA_WORDS]
    if not words:
        return values
    notes.append(
        f"{words[0]!r} in column {name!r} was read as a missing value. If it is a category, "
        "list the real marks under `missing`."
    )
    return without_marks(values, NA_WORDS)


def _doubts_about_nominal(name: str, values: np.ndarray) -> list[str]:
    cells = distinct(values)
    present = [cell for cell in values if cell is not None]
    strays = [cell for cell in cells if not is_number(cell)]
    if 2 * sum(map(is_number, present)) >= len(present) or len(cells) > 3 * len(strays):
        row = values.tolist().index(strays[0]) + 1
        return [
            f"Column {name!r} holds numbers but was read as nominal, because of {strays[0]!r} in "
            f"data row {row}. Correct the cell, list it under `missing`, or list the column "
            "under `nominal`."
        ]
    if all(_NUMBER_WITH_UNIT.fullmatch(cell) for cell in cells):
        return [
            f"Column {name!r} was read as nominal, because values such as {strays[0]!r} are not "
            "plain numbers. Save them as plain numbers, or list the column under `nominal`."
        ]
    if len(cells) > max(10, len(present) / 2):
        return [
            f"Column {name!r} was read as nominal and has {len(cells)} different values, such as "
            f"{cells[0]!r}. If it holds ids, dates or free text, list it under `drop`."
        ]
    if twins := near_twins(cells):
        return [f"Column {name!r} has both {twins[0]!r} and {twins[1]!r}, kept as two categories."]
    return []


def _decimal_marks(
    numeric: dict[str, list[str]], spec: DataSpec, expects_point: bool
) -> dict[str, str]:
    """Return each column's decimal mark: what its own cells show, or else what the others do."""
    marks = {name: _mark_shown(name, cells, spec.decimal) for name, cells in numeric.items()}
    shown = {mark for mark in marks.values() if mark}
    return {
        name: mark or spec.decimal or _likely_mark(name, numeric[name], shown, expects_point)
        for name, mark in marks.items()
    }


def _mark_shown(name: str, cells: list[str], stated: str | None) -> str | None:
    misfits = {
        mark: next((cell for cell in cells if not pattern.fullmatch(cell)), None)
        for mark, pattern in _NUMBER.items()
    }
    if stated and misfits[stated]:
        raise InputError(
            f"Column {name!r} holds {misfits[stated]!r}, which is not a number with "
            f'`decimal: "{stated}"`. Correct the cell or the setting.'
        )
    if misfits["."] and misfits[","]:
        raise InputError(
            f"Column {name!r} mixes decimal points and commas: {misfits[',']!r} and "
            f"{misfits['.']!r}. Correct the cells, or list the column under `nominal`."
        )
    return "," if misfits["."] else "." if misfits[","] else None


def _likely_mark(name: str, cells: list[str], shown: set[str], expects_point: bool) -> str:
    """Settle a column that reads both ways, such as one of 1,234 and 5,678."""
    if len(shown) == 1:
        return next(iter(shown))
    doubtful = next((c for c in cells if "," in c or ("." in c and not expects_point)), None)
    if doubtful:
        raise InputError(
            f"{doubtful!r} in column {name!r} could have a decimal mark or a thousands separator. "
            'Say which mark is the decimal one, with `decimal: "."` or `decimal: ","`.'
        )
    return "."
