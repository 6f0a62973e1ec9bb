"""Reading the numeric columns of new rows on the scale of the training rows."""

from dataclasses import replace

import numpy as np

from optifeat.data import cells, numerals
from optifeat.data.assemble import check_finite
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.table import Notation
from optifeat.data.training_columns import Spread, TrainingColumns
from optifeat.errors import InputError

# Fewer rows than this can all be extreme by chance.
_FEWEST_ROWS = 5
_FAR_IN_RANGES = 3
_FAR_IN_MAGNITUDE = 30


def read_numbers(
    raw: RawTable, names: list[str], spec: DataSpec, training: TrainingColumns, doubts: list[str]
) -> dict[str, np.ndarray]:
    """Return the named columns as floats, and add at most one doubt for each."""
    columns = {name: cells.without_blanks(raw, name, spec) for name in names}
    parsed, said = {}, {}
    for name, values in columns.items():
        if values.dtype == object:
            strays = set(training.notations[name].words).intersection(values)
            parsed[name] = _parse(raw, name, cells.without_marks(values, strays))
            if strays:
                said[name] = f"has {raw.locate(name, min(strays))}, read as missing as in training."
    columns |= cells.as_numbers(raw, parsed, _decimal_marks(raw, parsed, spec, training), spec)
    check_finite(raw, columns)
    for name, column in columns.items():
        values = column[~np.isnan(column)]
        notation, spread = training.notations[name], training.spreads[name]
        unit = (parsed[name].unit if name in parsed else "") or raw.shown_units.get(name, "")
        is_stored = name not in parsed or name in raw.decimal_marks
        doubt = len(values) and (
            _about_unit(name, values, unit, notation.unit, spread)
            or (is_stored and _about_thousands(name, values, notation, spread))
            or _about_range(values, spread)
        )
        if doubt := doubt or said.get(name):
            doubts.append(f"Column {name!r} {doubt}")
    return columns


def _parse(raw: RawTable, name: str, values: np.ndarray) -> cells.Parsed:
    parsed = cells.parse(values)
    if parsed.words:
        raise InputError(
            f"Column {name!r} must hold numbers, all with one unit or none, but has "
            f"{raw.locate(name, parsed.words[0])}. Correct or empty the cell, or list its text "
            "under `missing`."
        )
    return parsed


def _decimal_marks(
    raw: RawTable, parsed: dict[str, cells.Parsed], spec: DataSpec, training: TrainingColumns
) -> dict[str, str]:
    """Settle 1,234 by the training mark, unless these rows are seen to use the other one."""
    trained = {name: training.notations[name].decimal for name in parsed}
    typed = {name: mark for name, mark in trained.items() if mark and name not in raw.decimal_marks}
    shown = {name: numerals.mark_shown(name, list(parsed[name].numbers.values())) for name in typed}
    if all(shown[name] in (None, mark) for name, mark in typed.items()):
        raw = replace(raw, decimal_marks=typed | raw.decimal_marks)
    return cells.decimal_marks(raw, parsed, spec)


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
    doubt = (
        f"has {misread[0]:g}, but points separated thousands in training. Read the file with "
        'decimal="," and thousands=".", or pass its cells as text.'
    )
    if spread.is_whole:
        raise InputError(f"Column {name!r} {doubt}")
    return doubt


def _about_range(values: np.ndarray, spread: Spread) -> str | None:
    width = spread.high - spread.low
    beyond = np.maximum(spread.low - values, values - spread.high).max()
    is_far = beyond > _FAR_IN_RANGES * width > 0
    if len(values) >= _FEWEST_ROWS:
        is_far |= spread.share_outside(values) > 0.5
    sizes = np.abs(values[values != 0])
    if len(sizes) >= _FEWEST_ROWS and not is_far:
        # Most of the sizes, so that a column that spans many powers of ten raises no alarm.
        smaller, larger = np.quantile(sizes, [0.1, 0.9]) / spread.magnitude
        is_far = smaller > _FAR_IN_MAGNITUDE or larger < 1 / _FAR_IN_MAGNITUDE
    if not is_far:
        return None
    return (
        f"runs from {values.min():g} to {values.max():g}, and in training from {spread.low:g} to "
        f"{spread.high:g}. Check its unit, its decimal mark and its marks of missing values."
    )
