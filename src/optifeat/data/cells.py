"""Deciding what the text in a column means: numbers, categories or missing values."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from optifeat.data import codes, numerals
from optifeat.data.phrases import Caveat
from optifeat.data.raw import RawTable, as_text
from optifeat.data.spec import DataSpec
from optifeat.data.table import Notation
from optifeat.wording import listed

_BLANKS = frozenset({"", "?"})
# These could be the name of a category, so taking them as missing is always announced.
NA_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})
# Among numbers these can mean nothing else. Compared in lower case.
_DASHES = ("-", "--", "\u2013", "\u2014")
_NOT_A_NUMBER = {*map(str.lower, NA_WORDS), "none", "n.a.", ".", *_DASHES}
# A column with more different numbers than this, and few words, is a measurement with gaps.
_MOST_CODES = 10
_MOST_WORDS_AMONG_NUMBERS = 0.1
_BETWEEN_WORDS = re.compile(r"[\s_]|(?<=[^\W\d])-(?=[^\W\d])")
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
    readings = (numerals.to_number(m, ".") or numerals.to_number(m, ",") for m in marks)
    return np.where(np.isin(values, [n for n in readings if n is not None]), np.nan, values)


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


def decimal_marks(raw: RawTable, parsed: dict[str, Parsed], spec: DataSpec) -> dict[str, str]:
    """Settle text columns together, since one may show the decimal mark of another."""
    texts = {name: list(column.numbers.values()) for name, column in parsed.items()}
    stated = dict.fromkeys(parsed, spec.decimal) if spec.decimal else {}
    return numerals.decimal_marks(texts, stated | raw.decimal_marks, raw.expects_decimal_point)


def as_numbers(
    raw: RawTable, parsed: dict[str, Parsed], marks: dict[str, str], spec: DataSpec
) -> dict[str, np.ndarray]:
    columns = {}
    for name, mark in marks.items():
        texts = list(parsed[name].numbers.values())
        plain = numerals.plain_numbers(texts) if mark == "." else None
        numbers: Iterable[float | None] = plain or (numerals.to_number(t, mark) for t in texts)
        by_cell = dict(zip(parsed[name].numbers, numbers, strict=True))
        values = np.array([by_cell.get(cell, np.nan) for cell in raw.columns[name]], dtype=float)
        if parsed[name].unit == "%":  # as a spreadsheet stores it
            values = np.array([float(f"{value / 100:.15g}") for value in values])
        columns[name] = without_marks(values, spec.missing or ())
    return columns


def typed_features(
    raw: RawTable, names: list[str], spec: DataSpec, notes: list[str]
) -> tuple[dict[str, np.ndarray], dict[str, Notation]]:
    """Return the named columns as numbers or categories, and how the numbers were written.

    What is in doubt is added to `notes`.
    """
    columns, numeric = {}, {}
    for name in names:
        values = without_blanks(raw, name, spec)
        if name in spec.nominal:
            columns[name] = as_categories(raw, name, spec, notes)
        elif name not in raw.untyped:
            columns[name] = values
        elif not _is_numeric(parsed := parse(values), values):
            columns[name] = as_categories(raw, name, spec, notes)
            notes.extend(_notes_on_nominal(raw, name, parsed))
        elif (code := _first_padded(raw, parsed)) and codes.are_codes(name, parsed.numbers):
            columns[name] = as_categories(raw, name, spec, notes)
            notes.append(
                f"Column {name!r} was read as categories, because {code!r} looks like a code. If "
                "it holds amounts, save them without leading zeros."
            )
        else:
            numeric[name] = parsed
            notes.extend(_notes_on_numeric(raw, name, parsed))
    marks = decimal_marks(raw, numeric, spec)
    columns |= as_numbers(raw, numeric, marks, spec)
    # One example each of commas, of several points and of an accountant's minus.
    for form in (",", r"\.\d+\.\d+$", r"\)|-$"):
        notes.extend(_example_of(form, raw, numeric, columns))
    notes.extend(_notes_on_padding(raw, numeric))
    if spec.decimal is None:
        notes.extend(_notes_on_points(raw, numeric, marks))
    return {name: columns[name] for name in names}, _notations(raw, numeric, marks)


def spelling_key(cell: str) -> object:
    """Return what stays of a text but for case, spaces, a full stop and a number's spelling."""
    number = numerals.to_number(cell, ".")
    # Long codes that differ in their last digits would be one float.
    if number is None or abs(number) >= 2**53:
        return _BETWEEN_WORDS.sub("", unicodedata.normalize("NFKC", cell).casefold()).removesuffix(
            "."
        )
    return number


def near_twins(cells: Iterable[str]) -> list[str]:
    """Return the first two texts found that differ only in spelling."""
    seen: dict[object, str] = {}
    for cell in cells:
        if (first := seen.setdefault(spelling_key(cell), cell)) != cell:
            return [first, cell]
    return []


def _notations(
    raw: RawTable, numeric: dict[str, Parsed], marks: dict[str, str]
) -> dict[str, Notation]:
    texts = {name: "".join(parsed.numbers) for name, parsed in numeric.items()}
    # A workbook's stored numbers say nothing of how their author writes one.
    typed = [text for name, text in texts.items() if name not in raw.decimal_marks]
    shows_mark = any("." in text or "," in text for text in typed)
    return {
        name: Notation(
            unit=parsed.unit or raw.shown_units.get(name, ""),
            decimal=marks[name] if shows_mark and name not in raw.decimal_marks else "",
            thousands_points=marks[name] == "," and "." in texts[name],
            words=tuple(parsed.words),
        )
        for name, parsed in numeric.items()
    }


def _first_padded(raw: RawTable, parsed: Parsed) -> str | None:
    return None if raw.codes_declared else codes.first_padded(parsed.numbers)


def _notes_on_padding(raw: RawTable, numeric: dict[str, Parsed]) -> list[str]:
    padded = {name: cell for name in numeric if (cell := _first_padded(raw, numeric[name]))}
    if not padded:
        return []
    example = max(padded.values(), key=len)
    # Two digits are usual for months, days and hours.
    return [
        f"{'Warning: ' if len(example) > 2 else ''}Cells with leading zeros, such as {example!r}, "
        f"were read as numbers in {listed(list(map(repr, padded)))}. If a column holds codes, "
        "list it under `nominal`."
    ]


def _notes_on_points(raw: RawTable, numeric: dict[str, Parsed], marks: dict[str, str]) -> list[str]:
    """Point out 5.415 where nothing in the file shows that it is not 5415."""
    dotted = {
        name: list(parsed.numbers.values())
        for name, parsed in numeric.items()
        if marks[name] == "." and name not in raw.decimal_marks and "." in "".join(parsed.numbers)
    }
    if not all(map(numerals.could_be_thousands, dotted.values())):
        return []
    notes: list[str] = []
    for name, texts in dotted.items():
        example = next(text for text in texts if "." in text)
        note = (
            f"Numbers such as {example!r} in column {name!r} were read with a decimal point. If "
            'it separates thousands, set `decimal: ","`, and if not, `decimal: "."`.'
        )
        # A fixed three decimals would have been written after these too.
        if any("." not in text and len(text) > 1 for text in texts):
            return [Caveat(f"Warning: {note}")]
        notes.append(note)
    return [] if raw.comma_separated else notes[:1]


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
    if none := next((cell for cell in ("None", "none") if cell in raw.columns[name]), None):
        notes.append(f"{none!r} in column {name!r} was read as a missing value, not as zero.")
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
