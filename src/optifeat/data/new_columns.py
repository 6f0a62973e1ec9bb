"""Reading a column of new rows as it was read in training: on its scale, or in its spelling."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from optifeat.data import dates, numerals
from optifeat.data.columns import (
    as_numbers,
    check_finite,
    decimal_marks,
    distinct,
    parse,
    without_blanks,
    without_marks,
)
from optifeat.data.numerals import Parsed
from optifeat.data.raw import NA_WORDS, RawTable, as_text
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import near_duplicates, spelling_key
from optifeat.data.table import Notation
from optifeat.data.training_columns import Spread, TrainingColumns
from optifeat.errors import InputError
from optifeat.wording import counted

# Fewer rows than this can all be extreme by chance.
_MIN_ROWS = 5
_FAR_IN_RANGES = 3
_FAR_IN_MAGNITUDE = 30
_MAX_UNSEEN = 0.1


def read_numbers(
    raw: RawTable, names: list[str], spec: DataSpec, training: TrainingColumns, messages: list[str]
) -> dict[str, np.ndarray]:
    """Return the named columns as floats, and add at most one warning for each to `messages`."""
    columns = {name: without_blanks(raw, name, spec) for name in names}
    parsed, said = {}, {}
    for name, values in columns.items():
        if values.dtype == object:
            strays = set(training.notations[name].words).intersection(values)
            parsed[name] = _parse(raw, name, without_marks(values, strays))
            if strays:
                said[name] = f"has {raw.locate(name, min(strays))}, read as missing as in training."
    columns |= as_numbers(raw, parsed, _decimal_marks(raw, parsed, spec, training), spec)
    check_finite(raw, columns)
    for name, column in columns.items():
        values = column[~np.isnan(column)]
        notation, spread = training.notations[name], training.spreads[name]
        unit = (parsed[name].unit if name in parsed else "") or raw.shown_units.get(name, "")
        is_stored = name not in parsed or name in raw.decimal_marks
        message = len(values) and (
            _about_unit(name, values, unit, notation.unit, spread)
            or (is_stored and _about_thousands(name, values, notation, spread))
            or _about_range(values, spread)
        )
        if message := message or said.get(name):
            messages.append(f"Column {name!r} {message}")
    return columns


def _parse(raw: RawTable, name: str, values: np.ndarray) -> Parsed:
    parsed = parse(values)
    if parsed.words:
        raise InputError(
            f"Column {name!r} must hold numbers, all with one unit or none, but has "
            f"{raw.locate(name, parsed.words[0])}. Correct or empty the value, or list its text "
            "under `missing`."
        )
    return parsed


def _decimal_marks(
    raw: RawTable, parsed: dict[str, Parsed], spec: DataSpec, training: TrainingColumns
) -> dict[str, str]:
    """Settle 1,234 by the training mark, unless these rows are seen to use the other one."""
    trained = {name: training.notations[name].decimal for name in parsed}
    typed = {name: mark for name, mark in trained.items() if mark and name not in raw.decimal_marks}
    shown = {name: numerals.mark_shown(name, list(parsed[name].numbers.values())) for name in typed}
    if all(shown[name] in (None, mark) for name, mark in typed.items()):
        raw = replace(raw, decimal_marks=typed | raw.decimal_marks)
    return decimal_marks(raw, parsed, spec)


def _about_unit(
    name: str, values: np.ndarray, unit: str, trained: str, spread: Spread
) -> str | None:
    if unit == trained or (not unit and trained != "%"):
        return None
    difference = f"has {unit or 'plain numbers'} where training had {trained or 'plain numbers'}"
    remedy = "Write the column as it was in training."
    if unit and trained:
        raise InputError(f"Column {name!r} {difference}. {remedy}")
    if "%" not in (unit, trained):
        return f"{difference}. The numbers were taken as they stand."
    # Plain numbers may be percentages or fractions. Only the range can show which.
    rescaled = values * 100 if unit else values / 100
    if spread.share_outside(values) > 0.5 > spread.share_outside(rescaled):
        size = "small" if unit else "large"
        raise InputError(
            f"Column {name!r} {difference}, so its numbers would be 100 times too {size}. {remedy}"
        )
    return f"{difference}. 0.2 was taken to equal 20%. If it equals 0.2%, {remedy.lower()}"


def _about_thousands(
    name: str, values: np.ndarray, notation: Notation, spread: Spread
) -> str | None:
    """Catch 5.415 for 5415, where pandas or a spreadsheet has read the text before us."""
    if not notation.thousands_points or np.abs(values).max() >= 1000:
        return None
    misread = values[values != values.round(0 if spread.is_whole else 2)]
    if not len(misread):
        return None
    message = (
        f"has {misread[0]:g}, but points separated thousands in training. Read the file with "
        'decimal="," and thousands=".", or pass its values as text.'
    )
    if spread.is_whole:
        raise InputError(f"Column {name!r} {message}")
    return message


def _about_range(values: np.ndarray, spread: Spread) -> str | None:
    width = spread.high - spread.low
    beyond = np.maximum(spread.low - values, values - spread.high).max()
    is_far = beyond > _FAR_IN_RANGES * width > 0
    if len(values) >= _MIN_ROWS:
        is_far |= spread.share_outside(values) > 0.5
    sizes = np.abs(values[values != 0])
    if len(sizes) >= _MIN_ROWS and not is_far:
        # Most of the sizes, so that a column that spans many powers of ten raises no alarm.
        smaller, larger = np.quantile(sizes, [0.1, 0.9]) / spread.magnitude
        is_far = smaller > _FAR_IN_MAGNITUDE or larger < 1 / _FAR_IN_MAGNITUDE
    if not is_far:
        return None
    return (
        f"runs from {values.min():g} to {values.max():g}, and in training from {spread.low:g} to "
        f"{spread.high:g}. Check its unit, its decimal mark and its marks of missing values."
    )


def read_categories(
    raw: RawTable, name: str, spec: DataSpec, known: list[str], messages: list[str]
) -> np.ndarray:
    """Return a column as str or None. `known` are the categories, the most frequent first."""
    values = as_text(without_blanks(raw, name, spec))
    spellings = spellings_among(distinct(values), known, spec)
    values = np.array([spellings.get(text) for text in values], dtype=object)
    present = pd.Series(values).dropna()
    unseen = present[~present.isin(known)]
    if len(unseen) > _MAX_UNSEEN * len(present):
        start = f"No value in the column {name!r} is a category seen in fitting"
        if len(unseen) < len(present):
            start = (
                f"Column {name!r} has a category not seen in fitting in "
                f"{counted(len(unseen), 'row')} of {len(values):,}"
            )
        messages.append(
            f"{start}. One such as {unseen.iloc[0][:60]!r} counts as none of the known ones, such "
            f"as {next(iter(known), '')[:60]!r}."
        )
    elif raw.columns[name].dtype != object and (pair := near_duplicates(known)):
        messages.append(
            f"Column {name!r} came as numbers, which cannot tell the categories {pair[0]!r} and "
            f"{pair[1]!r} apart. Pass it as text."
        )
    return values


def spellings_among(texts: list[str], known: list[str], spec: DataSpec) -> dict[str, str | None]:
    """Map each text to the known one that it spells, or else to itself. A gap maps to None."""
    exact = set(known)
    if exact.issuperset(texts):
        return dict(zip(texts, texts, strict=True))
    # Where the study's data has two spellings, a third goes to the more frequent.
    by_key: dict[object, str | None] = {spelling_key(one): one for one in reversed(known)}
    for mark in spec.missing or ():  # pandas saves the mark -999 as -999.0
        by_key.setdefault(spelling_key(mark), None)
    gaps = NA_WORDS - exact if spec.missing is None else frozenset()
    by_date = {date: category for category, date in _dates(known).items()}
    days = _dates([text for text in texts if text not in gaps]) if by_date else {}

    def spelling(text: str) -> str | None:
        if text in exact:
            return text
        if text in gaps:
            return None
        if text in days:
            return by_date.get(days[text], text)
        return by_key.get(spelling_key(text), text)

    return {text: spelling(text) for text in texts}


def _dates(texts: Collection[str]) -> dict[str, datetime]:
    """Return each text's date, if they are all dates and day and month cannot be swapped."""
    found = dates.readings(texts)
    return found[0] if len(found) == 1 else {}
