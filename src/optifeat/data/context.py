"""What a column's reader can know beyond the column: the user's settings and the other columns."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from optifeat.data import numerals
from optifeat.data.numerals import Parsed
from optifeat.data.raw import BLANKS, RawColumn, RawTable
from optifeat.data.spelling import words_of
from optifeat.errors import InputError

# A column with more different numbers than this is a measurement, and no list of codes.
MAX_CODES = 10
# Words are strays among numbers or dates if they fill few rows, or if there are few of them.
_MAX_STRAY_SHARE, MAX_STRAY_WORDS = 0.1, 3
SAMPLE_TEXTS = 200
PADDED = re.compile(r"0[0-9]+")
_CODE_WORDS = {"zip", "zipcode", "postal", "postcode", "plz", "code", "fips", "id", "sku", "phone"}
_GRADE = re.compile(r"-?\d\d?")


class ReadingSettings(NamedTuple):
    """The keys of a data set that say how to read its values."""

    nominal: Collection[str] = ()
    as_written: Collection[str] = ()
    missing: Collection[str] | None = None
    decimal: str | None = None
    dates: str | None = None

    @classmethod
    def of(cls, holder: Any) -> Self:
        return cls(*(getattr(holder, key) for key in cls._fields))


class Context:
    """The rows that a column stands among. One column may show the decimal mark of another."""

    def __init__(
        self, raw: RawTable, settings: ReadingSettings, names: Collection[str] = ()
    ) -> None:
        self.raw, self.settings, self._names = raw, settings, names
        self._columns: dict[str, RawColumn] = {}
        self._parsed: dict[RawColumn, Parsed] = {}
        marks = map(numerals.to_any_number, settings.missing or ())
        self._missing_numbers = [number for number in marks if number is not None]

    def column(self, name: str) -> RawColumn:
        """Return a column without the user's marks of a gap, and those that leave no doubt."""
        if name not in self._columns:
            column = self.raw.columns[name]
            marks = {*(() if column.is_declared else BLANKS), *(self.settings.missing or ())}
            if not column.is_text and self._missing_numbers:
                column = replace(column, values=self.without_missing(column.values))
            self._columns[name] = column.without(marks)
        return self._columns[name]

    def without_missing(self, numbers: np.ndarray) -> np.ndarray:
        return with_gaps(numbers, self._missing_numbers)

    def parsed(self, column: RawColumn) -> Parsed:
        if column not in self._parsed:
            texts = column.texts if column.is_text else []
            # The first of many ids or sentences show that the rest need no parsing.
            is_wordy = (
                len(texts) > SAMPLE_TEXTS and not numerals.parse(texts[:SAMPLE_TEXTS]).numbers
            )
            self._parsed[column] = Parsed({}, words=texts) if is_wordy else numerals.parse(texts)
        return self._parsed[column]

    def rough_numbers(self, column: RawColumn) -> np.ndarray:
        """Return the numbers among a column's values, before its decimal mark is settled."""
        if not column.is_text:
            return column.values
        numbers = self.parsed(column).numbers
        return column.mapped({t: numerals.to_any_number(n) for t, n in numbers.items()}, float)

    def is_nominal(self, column: RawColumn) -> bool:
        return bool(column.is_nominal) or column.name in self.settings.nominal

    def holds_numbers(self, column: RawColumn) -> bool:
        if not column.is_text:
            return True
        parsed = self.parsed(column)
        if not (numbers := parsed.numbers):
            return column.is_empty
        if parsed.words:
            return len(numbers) > MAX_CODES and are_strays(parsed.words, column)
        if parsed.bounds or parsed.is_measure:  # a few of these, as in <5 or 2 doors, are bands
            return len(numbers) > max(2, min(MAX_CODES, len(column.values) / 2))
        # CAD 1 and CHF-2 are grades of a disease, not dollars and francs.
        are_grades = parsed.unit.isalpha() and all(map(_GRADE.fullmatch, numbers.values()))
        return not (are_grades or (column.is_nominal is None and _are_codes(column.name, numbers)))

    @cached_property
    def marks_shown(self) -> dict[str, bool]:
        """The decimal marks that the features show, and with each whether points group digits."""
        shown: dict[str, bool] = {}
        for column in map(self.column, self._names):
            if column.shows_point:
                shown["."] = False
            elif column.is_text and not self.is_nominal(column) and self.holds_numbers(column):
                texts = self.parsed(column).numbers.values()
                if mark := numerals.mark_shown(column.name, texts):
                    shown[mark] = shown.get(mark) or (mark == "," and "." in "".join(texts))
        return shown

    def decimal_mark(self, column: RawColumn, trained: str = "") -> str:
        """Return the mark that the column shows, or else that a setting or other columns do."""
        texts = self.parsed(column).numbers.values()
        own = numerals.mark_shown(column.name, texts)
        if stated := column.decimal or self.settings.decimal:
            if own not in ("", stated):
                raise InputError(
                    f"Column {column.name!r} holds {numerals.misfit(texts, stated)!r}, which is "
                    f'not a number with `decimal: "{stated}"`. Correct the value or the setting.'
                )
            return stated
        if own:
            return own
        shown = set(self.marks_shown)
        if trained and shown <= {trained}:
            return trained
        with_comma, with_point = (next((t for t in texts if mark in t), "") for mark in ",.")
        expects_point = self.raw.expects_decimal_point and not self.marks_shown.get(",")
        # Decimal commas elsewhere say little about 1.234 in a file whose form suggests points.
        if shown == {"."} or (shown == {","} and not (with_point and expects_point)):
            return next(iter(shown))
        # Beside 351, 5.415 may be five or five thousand. Beside 7.250, only the scale is open.
        widest_whole = max((len(t.lstrip("-")) for t in texts if "." not in t), default=0)
        if with_comma or (with_point and (shown or not expects_point or widest_whole in (2, 3))):
            raise InputError(
                f"{with_comma or with_point!r} in column {column.name!r} could have a decimal mark "
                'or a thousands separator. Say which mark is the decimal one, with `decimal: "."` '
                'or `decimal: ","`.'
            )
        return "."


def with_gaps(values: np.ndarray, marks: Collection[float]) -> np.ndarray:
    return np.where(np.isin(values, list(marks)), np.nan, values) if marks else values


def are_strays(words: Collection[str], column: RawColumn) -> bool:
    rows = sum(column.counts[word] for word in words)
    return len(words) <= MAX_STRAY_WORDS or rows <= _MAX_STRAY_SHARE * sum(column.counts.values())


def _are_codes(name: str, numbers: Collection[str]) -> bool:
    """Tell whether these are digits, some with leading zeros, and clearly not amounts."""
    digits = "".join(numbers).replace("-", "")  # a mark such as -1 may be among them
    if not (digits.isdigit() and any(map(PADDED.fullmatch, numbers))):
        return False
    if _CODE_WORDS.intersection(words_of(name)):
        return True
    width = max(map(len, numbers))
    if min(map(len, numbers)) < width or "0" * width in numbers:  # zero is an amount
        return False
    # A field for amounts is wider than they need, so that all of them are padded.
    fills_width = any(not number.startswith("0") for number in numbers)
    return (width >= 5 and fills_width) or (width >= 4 and len(numbers) <= MAX_CODES)
