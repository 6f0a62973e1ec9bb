"""What one column is: numbers, dates or categories.

Each kind may refuse a column. `fit_transform` decides how the column is written, and returns a
reader with the values. The reader's `transform` then reads the same column of any other rows.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from optifeat.data import dates, numerals
from optifeat.data.context import (
    MAX_CODES,
    MAX_STRAY_WORDS,
    PADDED,
    SAMPLE_TEXTS,
    Context,
    are_strays,
    with_gaps,
)
from optifeat.data.dates import DateStyle
from optifeat.data.numerals import Parsed
from optifeat.data.raw import NA_WORDS, RawColumn, number_text
from optifeat.data.spelling import spelling_key, usual_spellings
from optifeat.errors import InputError

_UNUSUAL = re.compile(r"[^-+.0-9eE]|\..*\.|-$|^0[0-9]")
_MONEY = re.compile(r"\)$|\d[,.' ]\d{3}[.,]\d\d$")
MISSING_TO_PANDAS = NA_WORDS - {"\\N"} | {"None", "#NA", "-NaN", "-nan"}
_SAMPLE_DATES = 5000
MARKS_LINE = "Read {examples} as missing in {columns}. `as_written` keeps a column's numbers."
_AS_CATEGORIES = "`nominal` reads a column as categories."


@dataclass(frozen=True)
class Numbers:
    unit: str = ""
    decimal: str = ""  # empty where nothing showed the mark
    thousands_points: bool = False  # as in 5.415 for 5415
    words: Collection[str] = ()  # the texts and the numbers that stand for a gap
    marks: Collection[float] = ()
    as_written: bool = False
    parts: Collection[str] = ()  # what else an encoding may make of the column
    seen: tuple[float, float] = field(default=(np.nan, np.nan), compare=False)  # the range
    seen_whole: bool = field(default=False, compare=False)

    @staticmethod
    def accepts(column: RawColumn, context: Context) -> bool:
        return context.holds_numbers(column)

    @classmethod
    def fit_transform(cls, column: RawColumn, context: Context) -> tuple[Self, np.ndarray]:
        parsed, name, actions = context.parsed(column), column.name, context.raw.actions
        mark = context.decimal_mark(column) if column.is_text else "."
        values = _to_numbers(column, mark, context)
        as_written = name in context.settings.as_written
        marks = [] if as_written else numerals.missing_marks(values)
        words = [*parsed.words, *_gaps_that_may_be_zero(column, parsed)]
        if marks:
            actions.add(MARKS_LINE, name, (f"{mark:.10g}" for mark in marks))
        if words:
            line = (
                f"Read {{examples}} among the numbers of {{columns}} as missing. {_AS_CATEGORIES}"
            )
            actions.add(line, name, (context.raw.locate(column, word) for word in words[:3]))
        if parsed.bounds:
            line = f"Read {{examples}} in {{columns}} as the number at the bound. {_AS_CATEGORIES}"
            actions.add(line, name, map(repr, parsed.bounds))
        _note_notation(column, values, context)
        # A workbook's stored numbers say nothing of how their author writes one.
        is_typed = not column.decimal and (column.is_text or not column.stored_type)
        digits = "".join(parsed.numbers.values())
        is_shown = "." in digits or "," in digits or mark in context.marks_shown
        reader = cls(
            unit=parsed.unit or column.unit,
            decimal=mark if is_typed and is_shown else "",
            thousands_points=mark == "," and "." in digits,
            words=tuple(words),
            marks=tuple(marks),
            as_written=as_written,
            parts=("missing",) if words or marks else (),
        )
        return reader, with_gaps(values, marks)

    def remembering(self, values: np.ndarray) -> Self:
        seen = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        is_whole = self.thousands_points and not (values % 1 > 0).any()
        return replace(self, seen=seen, seen_whole=bool(is_whole))

    def transform(self, column: RawColumn, context: Context) -> np.ndarray:
        column = column.without(self.words)
        parsed = context.parsed(column)
        if parsed.words:
            raise InputError(
                f"Column {column.name!r} must hold numbers, all with one unit or none, but has "
                f"{context.raw.locate(column, parsed.words[0])}. Correct or empty the "
                "value, or list its text under `missing`."
            )
        mark = context.decimal_mark(column, self.decimal) if column.is_text else "."
        values = with_gaps(_to_numbers(column, mark, context), self.marks)
        if not self.as_written and (marks := numerals.missing_marks(values, self.seen)):
            line = "Read {examples} as missing in {columns}, although training had no such mark."
            context.raw.actions.add(line, column.name, (f"{mark:.10g}" for mark in marks))
            values = with_gaps(values, marks)
        if len(present := values[~np.isnan(values)]):
            self._check_unit(column.name, present, parsed.unit or column.unit, context)
            if self.thousands_points and (column.decimal or not column.is_text):
                self._check_thousands(column.name, present)
        return values

    def _check_unit(self, name: str, values: np.ndarray, unit: str, context: Context) -> None:
        if unit == self.unit or ("%" not in (unit, self.unit) and not (unit and self.unit)):
            return
        difference = (
            f"Column {name!r} has {unit or 'plain numbers'} where training had "
            f"{self.unit or 'plain numbers'}"
        )
        remedy = "Write the column as it was in training."
        if unit and self.unit:
            raise InputError(f"{difference}. {remedy}")
        # Plain numbers may be percentages or fractions. Only the range can show which.
        low, high = self.seen
        as_read, rescaled = (
            np.mean((one < low) | (one > high)) > 0.5
            for one in (values, values * 100 if unit else values / 100)
        )
        if as_read and not rescaled:
            size = "small" if unit else "large"
            raise InputError(
                f"{difference}, so its numbers would be 100 times too {size}. {remedy}"
            )
        if not rescaled:
            context.raw.objections.add(f"{difference}, and 0.2 may equal 20% or 0.2%. {remedy}")

    def _check_thousands(self, name: str, values: np.ndarray) -> None:
        """Catch 5.415 for 5415, where pandas or a spreadsheet has read the text before us."""
        misread = values[values != values.round(0 if self.seen_whole else 2)]
        if len(misread) and np.abs(values).max() < 1000:
            raise InputError(
                f"Column {name!r} has {misread[0]:g}, but points separated thousands in training. "
                'Read the file with decimal="," and thousands=".", or pass its values as text.'
            )


@dataclass(frozen=True)
class Dates:
    order: str = ""  # empty where the texts read the same in any
    first_year: int = DateStyle().first_year
    words: Collection[str] = ()
    parts: Collection[str] = ()

    @staticmethod
    def accepts(column: RawColumn, context: Context) -> bool:
        texts = _filled_texts(column)
        if sum(map(dates.is_date, sample := texts[:SAMPLE_TEXTS])) <= len(sample) / 2:
            return False
        # Words that a sample from all over the column misses are few enough to be strays.
        if all(map(dates.is_date, texts[:: 1 + len(texts) // _SAMPLE_DATES])):
            return True
        words = [text for text in texts if not dates.is_date(text)]
        return len(texts) > MAX_CODES and are_strays(words, column)

    @classmethod
    def fit_transform(cls, column: RawColumn, context: Context) -> tuple[Self, np.ndarray]:
        style, days = the_reading(column, context)
        words = [text for text in _filled_texts(column) if text not in days]
        line = f"Read {{columns}} as dates or times, which count as numbers. {_AS_CATEGORIES}"
        context.raw.actions.add(line, column.name)
        if words:
            line = f"Read {{examples}} among the dates of {{columns}} as missing. {_AS_CATEGORIES}"
            located = (context.raw.locate(column, word) for word in words[:3])
            context.raw.actions.add(line, column.name, located)
        other = style._replace(order="mdy" if style.order == "dmy" else "dmy")
        has_order = any(
            dates.to_days(text, other) != days[text] for text in islice(days, _SAMPLE_DATES)
        )
        parts = ("month", "weekday", "hour", *["missing"] * bool(words))
        reader = cls(style.order * has_order, style.first_year, tuple(words), parts)
        return reader, column.mapped(days, float)

    def remembering(self, values: np.ndarray) -> Self:
        return self

    def transform(self, column: RawColumn, context: Context) -> np.ndarray:
        texts = [text for text in _filled_texts(column) if text not in self.words]
        if texts and all(map(dates.SERIAL.fullmatch, texts)):
            return column.mapped(
                {text: float(text) - dates.SERIAL_OF_1970 for text in texts}, float
            )
        style = DateStyle(self.order or "dmy", self.first_year)
        days = {text: dates.to_days(text, style) for text in texts}
        # These rows may come from another program, or have an order where training had none.
        if texts and (None in days.values() or not self.order):
            style = the_reading(column, context)[0]._replace(first_year=self.first_year)
            days = {text: dates.to_days(text, style) for text in texts}
        if word := next((text for text, day in days.items() if day is None), None):
            raise InputError(
                f"Column {column.name!r} must hold dates, but has "
                f"{context.raw.locate(column, word)}. Correct or empty the value, or list its text "
                "under `missing`."
            )
        return column.mapped(days, float)


@dataclass(frozen=True)
class Categories:
    as_written: bool = False  # true where spellings were kept apart
    na_words: Collection[str] = ()  # a text file's categories that pandas would read as gaps
    seen: Collection[str] = field(default=(), compare=False)  # the most frequent first
    seen_gaps: bool = field(default=False, compare=False)
    synonyms: Collection[Sequence[str]] = ()  # such as Y, each with the Yes that it was read as

    @classmethod
    def fit_transform(cls, column: RawColumn, context: Context) -> tuple[Self, np.ndarray]:
        gaps = _gap_words(column, context)
        if gaps:
            line = "Read {examples} as missing in {columns}. `missing: []` keeps it as a category."
            context.raw.actions.add(line, column.name, map(repr, sorted(gaps)))
        counts = {text: count for text, count in column.counts.items() if text not in gaps}
        usual = usual_spellings(counts)
        if as_written := bool(usual) and column.name in context.settings.as_written:
            usual = {}
        if usual:
            line = "Read {examples} in {columns}. `as_written` keeps a column's spellings apart."
            pairs = (f"{text!r} as {other!r}" for text, other in usual.items())
            context.raw.actions.add(line, column.name, pairs)
        spelt = {text: usual.get(text, text) for text in counts}
        na_words = () if column.stored_type else MISSING_TO_PANDAS.intersection(spelt.values())
        synonyms = [[*pair] for pair in usual.items() if len(set(map(spelling_key, pair))) > 1]
        reader = cls(as_written, tuple(sorted(na_words)), synonyms=tuple(synonyms))
        return reader, column.mapped(spelt)

    def remembering(self, values: np.ndarray) -> Self:
        counts = pd.Series(values, dtype=object).value_counts()
        return replace(self, seen=tuple(counts.index), seen_gaps=bool(counts.sum() < len(values)))

    def transform(self, column: RawColumn, context: Context) -> np.ndarray:
        """Give each text the spelling that training had. A new category stays as it is."""
        known = set(self.seen)
        spelt = {text: text for text in column.texts}
        has_lost_spelling = not column.is_text or column.stored_type == "bool"
        if has_lost_spelling and self.as_written and usual_spellings(dict.fromkeys(known, 1)):
            line = "{columns} came as numbers, which have lost their spelling. Pass them as text."
            context.raw.objections.add(line, column.name)
        gaps = _gap_words(column, context) - known
        if new := [text for text in spelt if text not in known and text not in gaps]:
            spelt |= (
                self._spellings(new, context) if has_lost_spelling or not self.as_written else {}
            )
        values = column.mapped(spelt | dict.fromkeys(gaps))
        if self.na_words and context.raw.is_frame and spelt.keys().isdisjoint(self.na_words):
            self._restore_na_words(column, values, context)
        return values

    def _spellings(self, texts: list[str], context: Context) -> dict[str, Any]:
        by_key: dict[object, str | None] = {}
        for category in self.seen:
            by_key.setdefault(spelling_key(category), category)
        for text, category in self.synonyms:
            by_key.setdefault(spelling_key(text), category)
        for mark in context.settings.missing or ():  # pandas saves the mark -999 as -999.0
            by_key.setdefault(spelling_key(mark), None)
        spelt = {text: by_key.get(spelling_key(text), text) for text in texts}
        if all(map(dates.is_date, [*texts, *self.seen])) and self.seen:  # pandas respells those
            old, new = dates.readings(self.seen), dates.readings(texts)
            if len(old) == len(new) == 1:
                by_day = {day: category for category, day in old.popitem()[1].items()}
                spelt |= {text: by_day.get(day, text) for text, day in new.popitem()[1].items()}
        return spelt

    def _restore_na_words(self, column: RawColumn, values: np.ndarray, context: Context) -> None:
        if not (gaps := pd.isna(column.values)).any():
            return
        if is_certain := len(self.na_words) == 1 and not self.seen_gaps:
            values[gaps] = next(iter(self.na_words))
            line = "Read the gaps in {columns} as {examples}, of which pandas makes gaps."
        else:
            line = (
                "The gaps in {columns} may be {examples}, of which pandas makes gaps. Read the "
                "file with keep_default_na=False."
            )
        remarks = context.raw.actions if is_certain else context.raw.objections
        remarks.add(line, column.name, map(repr, self.na_words))


ColumnReader = Numbers | Dates | Categories


def fit_column(name: str, context: Context) -> tuple[ColumnReader, np.ndarray]:
    column = context.column(name)
    if not context.is_nominal(column):
        for kind in (Numbers, Dates):
            if kind.accepts(column, context):
                return kind.fit_transform(column, context)
        _explain_categories(column, context)
    return Categories.fit_transform(column, context)


def the_reading(
    column: RawColumn, context: Context, order_suffices: bool = False
) -> tuple[DateStyle, dict[str, float]]:
    """Return the one way to read a column's dates, or any if they need only sort alike."""
    texts, stated = _filled_texts(column), context.settings.dates
    found = dates.readings(texts, [stated] if stated else dates.ORDERS)
    monthly = {style: days for style, days in found.items() if dates.are_monthly(days)}
    (style, days), *others = (monthly or found).items()
    if misfit := next((text for text in texts if text not in days and dates.is_date(text)), None):
        problem = f"does not fit `dates: {stated}`" if stated else "has day and month the other way"
        raise InputError(
            f"Column {column.name!r} holds dates, but {context.raw.locate(column, misfit)} "
            f"{problem}. Write them all alike, or list the column under `nominal`."
        )
    for other_style, other in others:
        if order_suffices and sorted(days, key=days.__getitem__) == sorted(
            other, key=other.__getitem__
        ):
            continue
        text = next(text for text in days if days[text] != other.get(text))
        raise InputError(
            f"{text!r} in column {column.name!r} may be {dates.to_text(days[text])} or "
            f"{dates.to_text(other[text])}. Say which, with `dates: {style.order}` or "
            f"`dates: {other_style.order}`."
        )
    return style, days


def _to_numbers(column: RawColumn, mark: str, context: Context) -> np.ndarray:
    values = column.values
    if column.is_text:
        parsed = context.parsed(column)
        texts = parsed.numbers.values()
        numbers: Any = mark == "." and numerals.plain_numbers(texts)
        numbers = numbers or [numerals.to_number(text, mark) for text in texts]
        if parsed.unit == "%":  # as a spreadsheet stores it
            numbers = [float(f"{number / 100:.15g}") for number in numbers]
        by_text = dict(zip(parsed.numbers, numbers, strict=True))
        values = context.without_missing(column.mapped(by_text, float))
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {column.name!r} is infinite in {context.raw.place(int(infinite.argmax()))}. "
            "Correct the value, list its text under `missing`, or leave the column out."
        )
    return values


def _filled_texts(column: RawColumn) -> list[str]:
    return [text for text in column.texts if not numerals.is_gap(text)]


def _gap_words(column: RawColumn, context: Context) -> frozenset[str]:
    if column.is_declared or context.settings.missing is not None:
        return frozenset()
    return NA_WORDS.intersection(column.texts)


def _gaps_that_may_be_zero(column: RawColumn, parsed: Parsed) -> list[str]:
    """Return None and, among money with no zero, a dash. Like words, they may tell of the label."""
    if not parsed.numbers:
        return []
    is_money = parsed.unit not in ("", "%") or any(map(_MONEY.search, parsed.numbers))
    has_zero = not all(text.strip("0.,") for text in parsed.numbers.values())
    suspects = ["None", "none", *["-"] * (is_money and not has_zero)]
    return [text for text in suspects if text in column.counts]


def _note_notation(column: RawColumn, values: np.ndarray, context: Context) -> None:
    """Show one of the column's numbers that is not written as programs write them."""
    parsed = context.parsed(column)
    unusual = set(filter(_UNUSUAL.search, parsed.numbers)).difference(parsed.bounds)
    if text := max(sorted(unusual), key=len, default=""):
        example = f"{text!r} as {number_text(float(values[column.first_row(text)]))}"
        context.raw.notes.add(
            "Read numbers such as {examples} in {columns}.", column.name, [example]
        )


def _explain_categories(column: RawColumn, context: Context) -> None:
    """Say why a column of numbers is none, or stop if it is a measurement in several units."""
    parsed = context.parsed(column)
    if len(parsed.numbers) > MAX_CODES and 0 < len(parsed.other_units) <= MAX_STRAY_WORDS:
        amounts = [word for word in parsed.words if numerals.parse([word]).numbers]
        if len(amounts) > 0.9 * len(parsed.words):
            first, other = (context.raw.locate(column, t[0]) for t in ([*parsed.numbers], amounts))
            raise InputError(
                f"Column {column.name!r} mixes units: it has {first} and {other}. Convert the "
                "values to one unit, or list the column under `nominal`."
            )
    if len(parsed.numbers) > len(parsed.words):
        padded = filter(PADDED.fullmatch, parsed.numbers)
        example = next(iter([*parsed.words, *parsed.bounds, *padded, *parsed.numbers]))
        line = "Read {columns} as categories, because of values such as {examples}."
        if len(parsed.numbers) > MAX_CODES and parsed.words:  # it may well be a measurement
            line += " If those are listed under `missing`, the rest are numbers."
            context.raw.actions.add(line, column.name, [repr(example[:60])])
        else:
            context.raw.notes.add(line, column.name, [repr(example[:60])])
