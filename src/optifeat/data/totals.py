"""The rows of totals or averages that a spreadsheet has below its table."""

import re

import numpy as np

from optifeat.data.context import Context
from optifeat.data.raw import RawColumn, RawTable

_WORDS = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|average|avg|mean|mittelwert)\W*")
_LAST_ROWS, _FEWEST_TERMS, _SAMPLE_ROWS = 3, 5, 1000
_ROUNDING = 0.005  # of a number that the sheet shows with fewer digits


def without_totals(context: Context) -> RawTable:
    """Leave out the last rows if they sum up the others. As cases they would swamp every fit."""
    raw = context.raw
    for row in range(max(len(raw) - _LAST_ROWS, _FEWEST_TERMS), len(raw)):
        if _sums_up(row, context):
            raw.actions.add(f"Left out the totals or averages from {raw.place(row)} on.")
            return raw.only(np.arange(len(raw)) < row)
    return raw


def _sums_up(row: int, context: Context) -> bool:
    """It takes a word such as Total and one column that agrees, or else the sums of two columns."""
    columns = list(map(context.column, context.raw.columns))
    is_named = any(_names_summary(column, row) for column in columns)
    n_agreeing = 0
    for column in columns:
        if column.is_text and not is_named:
            continue
        values = context.rough_numbers(column)
        own, above = values[row], values[:row]
        # With no word, it must stand out: the sum of numbers of both signs could be any row's.
        if not is_named and not abs(own) > 2 * np.fmax.reduce(np.abs(above[:_SAMPLE_ROWS])):
            continue
        above = above[np.isfinite(above)]
        if np.count_nonzero(above) >= _FEWEST_TERMS:
            summaries = [above.sum(), above.mean()] if is_named else [above.sum()]
            n_agreeing += any(np.isclose(own, summaries, rtol=_ROUNDING, atol=0))
    return n_agreeing >= (1 if is_named else 2)


def _names_summary(column: RawColumn, row: int) -> bool:
    """Average may also be a grade, which other rows then have too."""
    text = column.values[row] if column.is_text else None
    return bool(text and _WORDS.fullmatch(text) and column.counts[text] == 1)
