"""Deciding what the text in a column means: numbers, categories or missing values."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from optifeat.data import numerals
from optifeat.data.raw import RawTable, as_text
from optifeat.data.spec import DataSpec

_BLANKS = frozenset({"", "?"})
# These could be the name of a category, so taking them as missing is always announced.
NA_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
# Among numbers these can mean nothing else. Compared in lower case.
_DASHES = ("-", "--", "\u2013", "\u2014")
_NOT_A_NUMBER = {*map(str.lower, NA_WORDS), "none", "n.a.", ".", *_DASHES}
# A column with more different numbers than this, and few words, is a measurement with gaps.
_MOST_CODES = 10
_MOST_WORDS_AMONG_NUMBERS = 0.1
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3,9})\1\d{2,4}\b|\d\d?:\d\d")
_NUMBER_WITH_UNIT = re.compile(r"[-+(<>]?[$€£¥]? ?[-+]?[0-9][0-9.,' ]*\s?\D{0,4}")


class Parsed(NamedTuple):
    """A text column, sorted into the cells that are numbers and the words that are not."""

    numbers: dict[str, str]  # each cell's text without its unit
    unit: str
    words: list[str]


def distinct(values: np.ndarray) -> list[str]:
    """Return the texts of a column in order of first appearance."""
    return [cell for cell in dict.fromkeys(values.tolist()) if cell is not None]


def without_marks(values: np.ndarray, marks: Collection[str]) -> np.ndarray:
    """Return the column with the cells that hold one of the marks made missing."""
    if values.dtype == object:
        return np.array([None if cell in marks else cell for cell in values], dtype=object)
    numbers = [number for mark in marks if (number := numerals.to_number(mark, ".")) is not None]
    return np.where(np.isin(values, numbers), np.nan, values)


def without_blanks(raw: RawTable, name: str, spec: DataSpec) -> np.ndarray:
    """Return a column without the study's missing marks and the ones that leave no doubt."""
    marks = {*(_BLANKS if name in raw.untyped else ()), *(spec.missing or ())}
    return without_marks(raw.columns[name], marks) if marks else raw.columns[name]


def as_categories(raw: RawTable, name: str, spec: DataSpec, notes: list[str]) -> np.ndarray:
    values = as_text(without_blanks(raw, name, spec))
    words = [cell for cell in distinct(values) if cell in NA_WORDS]
    if not words or name not in raw.untyped or spec.missing is not None:
        return values
    notes.append(
        f"{words[0]!r} in column {name!r} was read as a missing value. If it is a category, set "
        "`missing: []`."
    )
    return without_marks(values, NA_WORDS)


def parse(values: np.ndarray) -> Parsed:
    cells = distinct(values)
    if numerals.plain_numbers(cells) is not None:
        return Parsed(dict(zip(cells, cells, strict=True)), "", [])
    numbers, unit = numerals.bare_numbers(cells)
    words = [cell for cell in cells if cell not in numbers and cell.lower() not in _NOT_A_NUMBER]
    return Parsed(numbers, unit, words)


def as_numbers(raw: RawTable, parsed: dict[str, Parsed], spec: DataSpec) -> dict[str, np.ndarray]:
    """Convert text columns together, since one may show the decimal mark of another."""
    texts = {name: list(column.numbers.values()) for name, column in parsed.items()}
    stated = dict.fromkeys(parsed, spec.decimal) if spec.decimal else {}
    marks = numerals.decimal_marks(texts, stated | raw.decimal_marks, raw.expects_decimal_point)
    columns = {}
    for name, mark in marks.items():
        plain = numerals.plain_numbers(texts[name]) if mark == "." else None
        numbers: Iterable[float | None] = plain or (
            numerals.to_number(text, mark) for text in texts[name]
        )
        by_cell = dict(zip(parsed[name].numbers, numbers, strict=True))
        values = np.array([by_cell.get(cell, np.nan) for cell in raw.columns[name]], dtype=float)
        if parsed[name].unit == "%":  # as a spreadsheet stores it
            values = np.array([float(f"{value / 100:.15g}") for value in values])
        columns[name] = without_marks(values, spec.missing or ())
    return columns


def typed_features(
    raw: RawTable, names: list[str], spec: DataSpec, notes: list[str]
) -> dict[str, np.ndarray]:
    """Return the named columns as numbers or categories, and add to `notes` what is in doubt."""
    columns, numeric = {}, {}
    for name in names:
        values = without_blanks(raw, name, spec)
        if name in spec.nominal:
            columns[name] = as_categories(raw, name, spec, notes)
        elif name not in raw.untyped:
            columns[name] = values
        elif _is_numeric(parsed := parse(values), values):
            numeric[name] = parsed
            notes.extend(_notes_on_numeric(raw, name, parsed))
        else:
            columns[name] = as_categories(raw, name, spec, notes)
            notes.extend(_notes_on_nominal(raw, name, parsed))
    columns |= as_numbers(raw, numeric, spec)
    for form in (",", r"\)|-$"):  # one example each of commas and of an accountant's minus
        notes.extend(_example_of(form, raw, numeric, columns))
    return {name: columns[name] for name in names}


def spelling_key(cell: str) -> object:
    """Return what stays of a text once case, spaces and a number's spelling are set aside."""
    number = numerals.to_number(cell, ".")
    # Long codes that differ in their last digits would be one float.
    return "".join(cell.casefold().split()) if number is None or abs(number) > 2**53 else number


def near_twins(cells: Iterable[str]) -> list[str]:
    """Return the first two texts found that differ only in spelling."""
    seen: dict[object, str] = {}
    for cell in cells:
        if (first := seen.setdefault(spelling_key(cell), cell)) != cell:
            return [first, cell]
    return []


def _example_of(
    form: str, raw: RawTable, numeric: dict[str, Parsed], columns: dict[str, np.ndarray]
) -> list[str]:
    pattern = re.compile(form, re.MULTILINE)
    for name, parsed in numeric.items():
        if pattern.search("\n".join(parsed.numbers)):
            cell = next(filter(pattern.search, parsed.numbers))
            number = columns[name][raw.columns[name].tolist().index(cell)]
            return [f"Numbers such as {cell!r} in column {name!r} were read as {number:.15g}."]
    return []


def _is_numeric(parsed: Parsed, values: np.ndarray) -> bool:
    if not parsed.words:
        return bool(parsed.numbers) or all(cell in NA_WORDS for cell in distinct(values))
    words = set(parsed.words)
    in_words = sum(cell in words for cell in values)
    in_numbers = sum(cell in parsed.numbers for cell in values)
    few_words = in_words <= _MOST_WORDS_AMONG_NUMBERS * (in_words + in_numbers)
    return few_words and len(parsed.numbers) > _MOST_CODES


def _notes_on_numeric(raw: RawTable, name: str, parsed: Parsed) -> list[str]:
    notes = []
    if parsed.unit == "%":
        notes.append(f"Column {name!r} holds percentages, which were read as fractions.")
    elif parsed.unit:
        notes.append(f"Column {name!r} was read as numbers, without its {parsed.unit}.")
    if parsed.words:
        words = set(parsed.words)
        count = sum(cell in words for cell in raw.columns[name])
        notes.append(
            f"Warning: Column {name!r} holds numbers, but {count} of its cells do not and were "
            f"read as missing, first {raw.locate(name, parsed.words[0])}. Correct the cells, list "
            "their text under `missing`, or list the column under `nominal`."
        )
    return notes


def _notes_on_nominal(raw: RawTable, name: str, parsed: Parsed) -> list[str]:
    if not parsed.words:
        return []
    words = set(parsed.words)
    in_words = sum(cell in words for cell in raw.columns[name])
    in_numbers = sum(cell in parsed.numbers for cell in raw.columns[name])
    if in_numbers >= in_words or len(parsed.numbers) > 2 * len(words):
        return [
            f"Warning: Column {name!r} holds numbers but was read as nominal, because of "
            f"{raw.locate(name, parsed.words[0])}. Correct the cell, list it under `missing`, or "
            "list the column under `nominal`."
        ]
    if all(map(_DATE.match, words)):
        return [f"Column {name!r} holds dates or times, which were read as categories."]
    if all(map(_NUMBER_WITH_UNIT.fullmatch, words)):
        return [
            f"Warning: Column {name!r} was read as nominal, because values such as "
            f"{parsed.words[0]!r} are not plain numbers. Save them as plain numbers, or list the "
            "column under `nominal`."
        ]
    return []
