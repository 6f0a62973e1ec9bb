"""Deciding what the text in a column means: numbers, categories or missing values."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from optifeat.data import numerals
from optifeat.data.numerals import Parsed
from optifeat.data.raw import BLANKS, NA_WORDS, RawTable, as_text
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import words_of
from optifeat.data.table import Caveat, Notation
from optifeat.errors import InputError
from optifeat.wording import listed

# A column with more different numbers than this, and few words, is a measurement with gaps.
_MAX_CODES = 10
_MAX_WORDS_AMONG_NUMBERS = 0.1
_PADDED = re.compile(r"0[0-9]+")
_CODE_WORDS = {"zip", "zipcode", "postal", "postcode", "plz", "code", "fips", "id", "sku", "phone"}
_GRADE = re.compile(r"-?\d\d?")
_MONEY = re.compile(r"\)$|\d[,.' ]\d{3}[.,]\d\d$")
_DATE = re.compile(r"\d{1,4}([-/. ])(\d\d?|[A-Za-z]{3,9})\1\d{2,4}\b|\d\d?:\d\d")
_NUMBER_WITH_UNIT = re.compile(r"[-+(<>]?[$€£¥]? ?[-+]?[0-9][0-9.,' ]*\s?\D{0,4}")
# The notes give one example each of commas, several points, and an accountant's minus and zero.
_UNUSUAL_FORMS = (",", r"\.\d+\.\d+$", r"\)|\d ?-(?!\d)", r"^[^\d\n]*[-\u2013\u2014][^\d\n]*$")


def distinct(values: np.ndarray) -> list[str]:
    """Return the texts of a column in order of first appearance."""
    return [text for text in dict.fromkeys(values.tolist()) if text is not None]


def without_marks(values: np.ndarray, marks: Collection[str]) -> np.ndarray:
    """Return the column with the texts that hold one of the marks made missing."""
    if values.dtype == object:
        marked = pd.Series(values, dtype=object, copy=False).isin(marks).to_numpy()
        return np.where(marked, np.array(None), values) if marked.any() else values
    readings = (numerals.to_number(m, ".") or numerals.to_number(m, ",") for m in marks)
    numbers = [number for number in readings if number is not None]
    return np.where(np.isin(values, numbers), np.nan, values) if numbers else values


def without_blanks(raw: RawTable, name: str, spec: DataSpec) -> np.ndarray:
    """Return a column without the study's missing marks and the ones that leave no doubt."""
    marks = {*(BLANKS if name in raw.untyped else ()), *(spec.missing or ())}
    return without_marks(raw.columns[name], marks) if marks else raw.columns[name]


def as_categories(raw: RawTable, name: str, spec: DataSpec, notes: list[str]) -> np.ndarray:
    values = as_text(without_blanks(raw, name, spec))
    words = [text for text in distinct(values) if text in NA_WORDS]
    if not words or name not in raw.untyped or spec.missing is not None:
        return values
    notes.append(
        f"{words[0]!r} in column {name!r} was read as a missing value. If it is a category, set "
        "`missing: []`."
    )
    return without_marks(values, NA_WORDS)


def complete_column(raw: RawTable, spec: DataSpec, key: str, notes: list[str]) -> np.ndarray:
    """Return the texts of the column that a key such as `groups` names. It may have no gap."""
    name = spec.roles[key]
    values = as_categories(raw, name, spec, notes)
    if (gaps := pd.isna(values)).any():
        raise InputError(
            f"The `{key}` column {name!r} has no value in {raw.place(int(gaps.argmax()))}. "
            "Give every labelled row one."
        )
    return values


def parse(values: np.ndarray) -> Parsed:
    return numerals.numbers_and_words(distinct(values))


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
        if name in raw.examples:
            columns[name] = without_blanks(raw, name, spec)
            continue
        texts = list(parsed[name].numbers.values())
        plain = numerals.plain_numbers(texts) if mark == "." else None
        numbers: Iterable[float | None] = plain or (numerals.to_number(t, mark) for t in texts)
        by_text = dict(zip(parsed[name].numbers, numbers, strict=True))
        values = np.array([by_text.get(text, np.nan) for text in raw.columns[name]], dtype=float)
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
        elif name in raw.examples:
            numeric[name] = numerals.numbers_and_words([raw.examples[name]])
        elif not _is_numeric(parsed := parse(values), values):
            columns[name] = as_categories(raw, name, spec, notes)
            notes.extend(_notes_on_nominal(raw, name, parsed))
        elif (code := _first_padded(raw, parsed)) and _are_codes(name, parsed.numbers):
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
    examples = (_example_of(form, raw, numeric, columns) for form in _UNUSUAL_FORMS)
    notes.extend(dict.fromkeys(filter(None, examples)))
    notes.extend(_notes_on_padding(raw, numeric))
    if spec.decimal is None:
        notes.extend(_notes_on_points(raw, numeric, marks))
    return {name: columns[name] for name in names}, _notations(raw, numeric, marks)


def check_finite(raw: RawTable, features: dict[str, np.ndarray]) -> None:
    for name, values in features.items():
        if values.dtype != object and (infinite := np.isinf(values)).any():
            raise InputError(
                f"Column {name!r} is infinite in {raw.place(int(infinite.argmax()))}. Correct the "
                "value, list its text under `missing`, or list the column under `drop`."
            )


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
    """Return a text with a leading zero, if every one is digits or a mark such as -1."""
    if raw.codes_declared or not "".join(parsed.numbers).replace("-", "").isdigit():
        return None
    return next(filter(_PADDED.fullmatch, parsed.numbers), None)


def _are_codes(name: str, numbers: Collection[str]) -> bool:
    """Tell whether digits, some with leading zeros, are clearly not amounts."""
    if _CODE_WORDS.intersection(words_of(name)):
        return True
    width = max(map(len, numbers))
    if min(map(len, numbers)) < width or "0" * width in numbers:  # zero is an amount
        return False
    # A field for amounts is wider than they need, so that all of them are padded.
    fills_width = any(not number.startswith("0") for number in numbers)
    return (width >= 5 and fills_width) or (width >= 4 and len(numbers) <= _MAX_CODES)


def _notes_on_padding(raw: RawTable, numeric: dict[str, Parsed]) -> list[str]:
    padded = {name: text for name in numeric if (text := _first_padded(raw, numeric[name]))}
    if not padded:
        return []
    example = max(padded.values(), key=len)
    # Two digits are usual for months, days and hours.
    return [
        f"{'Warning: ' if len(example) > 2 else ''}Values with leading zeros, such as {example!r}, "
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
) -> str | None:
    pattern = re.compile(form, re.MULTILINE)
    for name, parsed in numeric.items():
        if pattern.search("\n".join(parsed.numbers)):
            text = next(filter(pattern.search, parsed.numbers))
            number = columns[name][raw.columns[name].tolist().index(text)]
            return f"Numbers such as {text!r} in column {name!r} were read as {number:.15g}."
    return None


def _is_numeric(parsed: Parsed, values: np.ndarray) -> bool:
    if parsed.unit.isalpha() and all(map(_GRADE.fullmatch, parsed.numbers.values())):
        return False  # CAD 1 and CHF-2 are grades of a disease, not dollars and francs
    if not parsed.words:
        return bool(parsed.numbers) or all(text in NA_WORDS for text in distinct(values))
    words = set(parsed.words)
    in_words = sum(text in words for text in values)
    in_numbers = sum(text in parsed.numbers for text in values)
    few_words = in_words <= _MAX_WORDS_AMONG_NUMBERS * (in_words + in_numbers)
    return few_words and len(parsed.numbers) > _MAX_CODES


def _notes_on_numeric(raw: RawTable, name: str, parsed: Parsed) -> list[str]:
    notes = []
    if parsed.unit == "%":
        notes.append(f"Column {name!r} holds percentages, which were read as fractions.")
    elif parsed.unit:
        notes.append(f"Column {name!r} was read as numbers, without its {parsed.unit}.")
    if none := next((text for text in ("None", "none") if text in raw.columns[name]), None):
        notes.append(f"{none!r} in column {name!r} was read as a missing value, not as zero.")
    if _may_write_zero_as_dash(parsed) and "-" in raw.columns[name]:
        notes.append(
            f"Warning: {raw.locate(name, '-')} of column {name!r} was read as a missing value, "
            "but accounting formats write zero that way. If it is zero, save the column as plain "
            "numbers. If not, list it under `missing`."
        )
    if parsed.words:
        words = set(parsed.words)
        count = sum(text in words for text in raw.columns[name])
        notes.append(
            f"Warning: Column {name!r} holds numbers, but {count} of its values do not and were "
            f"read as missing, first {raw.locate(name, parsed.words[0])}. Correct the values, list "
            "their text under `missing`, or list the column under `nominal`."
        )
    return notes


def _may_write_zero_as_dash(parsed: Parsed) -> bool:
    """Tell whether the numbers look like money, and none of them is a zero."""
    if parsed.unit == "%" or not all(text.strip("0.,") for text in parsed.numbers.values()):
        return False
    return bool(parsed.unit) or any(map(_MONEY.search, parsed.numbers))


def _notes_on_nominal(raw: RawTable, name: str, parsed: Parsed) -> list[str]:
    if not parsed.words:
        return []
    words = set(parsed.words)
    in_words = sum(text in words for text in raw.columns[name])
    in_numbers = sum(text in parsed.numbers for text in raw.columns[name])
    if in_numbers >= in_words or len(parsed.numbers) > 2 * len(words):
        return [
            f"Warning: Column {name!r} holds numbers but was read as nominal, because of "
            f"{raw.locate(name, parsed.words[0])}. Correct the value, list it under `missing`, or "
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
