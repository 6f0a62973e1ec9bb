"""The columns that are no features: groups, folds, order, indexes and all else left out."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from optifeat.data import dates, numerals
from optifeat.data.columns import Categories, Dates, Numbers, the_reading
from optifeat.data.context import Context, ReadingSettings
from optifeat.data.raw import NA_WORDS, RawColumn, RawTable, number_text
from optifeat.data.table import Notations, feature_frame
from optifeat.errors import InputError

_AS_ISO = "Write the dates as year-month-day, such as 2024-03-31."
# As numbers, these would sort by day or by month first, or take October for January.
_DATE_AS_NUMBER = re.compile(r"[0-3]?\d[0-3]\d(19|20)\d\d|[01]?\d\.(19|20)\d\d")
_YEAR_POINT_MONTH = re.compile(r"(19|20)\d\d\.(0?[1-9]|1[0-2])")
_YEAR_MONTH_DAY = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")
# What pandas, R and Spark call a first column that has no name.
_MADE_UP_NAME = re.compile(r"Unnamed: 0([._].*)?|__index_level_\d+__|\.\.\.1|_c0")
# A real feature can have one of these, so its values must be those of an index too.
_LIKELY_NAME = re.compile(
    r"Unnamed: \d+.*|\.\.\.\d+|(index|level_\d+)(\.\d+|_[xy])?|X(\.\d+|\.\.\.\d+|1)?|row[._]?names?"
)
_MIN_INDEX_ROWS = 10
# Rows picked from a table this many times as long still pass for its rows.
_MAX_FILTERING = 20


def read_names(
    key: str, name: str, context: Context, reader: Categories | None = None
) -> np.ndarray:
    """Read the column that `groups` or `folds` names, in the spellings of any `reader`."""
    column = context.column(name)
    if reader:
        column = replace(column, values=reader.transform(column, context))
    values = Categories.fit_transform(column, context)[1]
    _check_complete(key, name, values, context.raw)
    return values.astype(str)


def read_order(name: str, context: Context) -> np.ndarray:
    """Return texts that sort in time: numbers, or dates in one spelling."""
    column = context.column(name).without(NA_WORDS)
    _check_complete("order", name, column.values, context.raw)
    parsed = context.parsed(column)
    if not column.is_text or len(parsed.numbers) == len(column.texts):
        _check_are_no_dates(name, column.texts)
        as_written = Context(context.raw, context.settings._replace(as_written=[name]))
        numbers = Numbers.fit_transform(column, as_written)[1]
        return np.array(list(map(number_text, numbers.tolist())))
    odd = [text for text in column.texts if not dates.is_date(text)]
    if odd:
        word = parsed.words[0] if 0 < len(parsed.words) < len(parsed.numbers) else odd[0]
        raise InputError(
            f"The `order` column {name!r} must hold numbers or dates, but has "
            f"{context.raw.locate(column, word)}. Correct the value. {_AS_ISO}"
        )
    days = the_reading(column, context, order_suffices=True)[1]
    spelt = {text: dates.to_text(day) for text, day in days.items()}
    first, last = min(spelt.values()), max(spelt.values())
    context.raw.notes.add(f"The dates in {name!r} run from {first} to {last}.")
    return column.mapped(spelt).astype(str)


def read_left_out(
    parts: list[RawTable], names: Collection[str], settings: ReadingSettings
) -> tuple[pd.DataFrame, Notations]:
    """Read columns of one file, or of two in turn, that may tell how rows belong together.

    Nothing is said of them, and nothing refused. The notations mark those that hold dates.
    """
    scratch = RawTable({name: _joined(parts, name) for name in names})
    context = Context(scratch, settings._replace(as_written=()))
    columns, notations = {}, {}
    for name in names:
        column = context.column(name).without(NA_WORDS)
        numbers = numerals.plain_numbers(column.texts) if column.is_text else None
        if not column.is_text:
            columns[name] = column.values
        elif numbers and max(map(abs, numbers)) < 2**53:  # longer ids would run together
            columns[name] = column.values.astype(float)
        elif Dates.accepts(column, context):
            with suppress(InputError):
                days = the_reading(column, context, order_suffices=True)[1]
                columns[name] = column.mapped(days, float)
                notations[name] = {"kind": "dates"}
        if name not in columns:
            columns[name] = Categories.fit_transform(column, context)[1]
    return feature_frame(columns), notations


def saved_indexes(context: Context, names: Collection[str]) -> list[str]:
    """Return those of the columns that only number or name the rows.

    As a feature, such a column gives the class away in any file that was sorted or joined by class.
    """
    columns, found, is_leading = context.raw.columns, [], True
    for name, column in columns.items():
        is_leading &= column.is_unnamed
        if name not in names:
            continue
        # Beside Y or X2, R's X and X1 are more likely a coordinate and the first of a series.
        has_partner = {"X": "Y", "X1": "X2"}.get(name) in columns
        may_be = column.is_unnamed or (_LIKELY_NAME.fullmatch(name) and not has_partner)
        if is_leading or _MADE_UP_NAME.fullmatch(name) or (may_be and _is_index(name, context)):
            found.append(name)
    return found


def _is_index(name: str, context: Context) -> bool:
    column = context.column(name)
    if len(column.texts) < _MIN_INDEX_ROWS:
        return False
    all_differ = max(column.counts.values()) == 1
    numbers = pd.to_numeric(pd.Series(column.values).dropna(), errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        return all_differ and not context.parsed(column).numbers
    if (numbers % 1).any() or numbers.min() < 0:
        return False
    counts_up = np.mean(np.diff(numbers) > 0) >= 0.75  # if with restarts
    is_sample = all_differ and numbers.max() < _MAX_FILTERING * len(numbers)
    return bool(counts_up or is_sample or _numbers_joined_tables(numbers))


def _numbers_joined_tables(numbers: np.ndarray) -> bool:
    """Tell whether these are the row numbers of several whole tables, in any order."""
    values, counts = np.unique(numbers, return_counts=True)
    is_complete = values[0] <= 1 and values[-1] - values[0] == len(values) - 1
    # Counts of events also start at 0 and thin out, but their lowest values are very frequent.
    few_tables = counts[0] <= len(values) / 4
    return bool(is_complete and few_tables and (np.diff(counts) <= 0).all())


def _joined(parts: list[RawTable], name: str) -> RawColumn:
    if len(parts) == 1:
        return parts[0].columns[name]
    own = (raw.columns.get(name) or RawColumn(name, np.full(len(raw), np.nan)) for raw in parts)
    return RawColumn(name, np.concatenate([column.as_text() for column in own]))


def _check_complete(key: str, name: str, values: np.ndarray, raw: RawTable) -> None:
    if (gaps := pd.isna(values)).any():
        raise InputError(
            f"The `{key}` column {name!r} has no value in {raw.place(int(gaps.argmax()))}. "
            "Give every labelled row one."
        )


def _check_are_no_dates(name: str, texts: list[str]) -> None:
    has_day_first = all(map(_DATE_AS_NUMBER.fullmatch, texts))
    has_short_month = all(map(_YEAR_POINT_MONTH.fullmatch, texts)) and {6, 7} <= {*map(len, texts)}
    if has_short_month or (has_day_first and not all(map(_YEAR_MONTH_DAY.fullmatch, texts))):
        raise InputError(
            f"The `order` column {name!r} has values such as {texts[0]!r}, which may be numbers "
            f"or dates. The two sort differently. {_AS_ISO}"
        )
