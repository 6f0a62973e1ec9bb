"""Fitting a table to a printed page, by wrapping its text and dealing its columns over blocks.

Widths are in points, and are estimates for Computer Modern, the widest of the usual fonts.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optifeat.report.document import Number, ReportTable, Value
from optifeat.wording import one_line

# A little under the text and column widths of the usual two-column styles.
PAGE_WIDTH, COLUMN_WIDTH = 450, 215
_EMS = {
    **dict.fromkeys(" .,:;'!()[]-fijlrtI", 0.36),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZ±+<>=&w\N{MINUS SIGN}", 0.8),
    **dict.fromkeys("mMW%#@\N{EM DASH}", 0.95),
}
_USUAL_EM, _CODE_POINT_EM = 0.54, 4.8
_NARROWEST_HEADING, _WIDEST_NAME, _WIDEST_TEXT = 5.5, 13, 22  # ems
_PIECE = re.compile(r"[^ _/-]*[ _/-]?")


class Style(NamedTuple):
    font_size: int
    padding: int  # on each side of a column


USUAL, COMPACT = Style(10, 6), Style(8, 5)


class Column(NamedTuple):
    """`lines` holds the heading's, and then those of each row."""

    position: int
    lines: list[list[str]]
    width: float


def measured(table: ReportTable, style: Style) -> list[Column]:
    """The compact style wraps names and headings sooner. Either wraps long text."""
    columns = []
    for position, title in enumerate(table.columns):
        values = [row[position] for row in table.rows]
        widest = _WIDEST_NAME if style == COMPACT and position == 0 else _WIDEST_TEXT
        body = [_lines(value, widest, table.is_float) for value in values]
        ems = max((_ems(line) for lines in body for line in lines), default=0)
        heading = _wrapped(title, max(ems, _NARROWEST_HEADING) if style == COMPACT else widest)
        width = style.font_size * max(ems, *map(_ems, heading)) + 2 * style.padding
        columns.append(Column(position, [heading, *body], width))
    return columns


def width_of(columns: Sequence[Column]) -> float:
    return sum(column.width for column in columns)


def blocks(table: ReportTable, columns: list[Column]) -> list[list[Column]]:
    """Deal the columns evenly over the fewest blocks that fit. Each repeats the rows' names."""
    n_names = next((i for i in range(1, len(columns)) if table.is_numeric(i)), 1)
    if width_of(columns[:n_names]) > PAGE_WIDTH / 2:
        n_names = 1
    names, rest = columns[:n_names], columns[n_names:]
    found = [columns]
    while len(found) < len(rest) and max(map(width_of, found)) > PAGE_WIDTH:
        parts = np.array_split(np.arange(len(rest)), len(found) + 1)
        found = [names + [rest[index] for index in part] for part in parts]
    return found


def height_of(block: Sequence[Column], rows: Sequence[int]) -> int:
    """Count the lines of these rows and of the heading."""
    places = [0, *(row + 1 for row in rows)]
    return sum(max(len(column.lines[place]) for column in block) for place in places)


def row_runs(table: ReportTable, block: Sequence[Column], most_lines: int) -> list[list[int]]:
    """Divide the rows into the fewest even runs that fit."""
    rows = np.arange(len(table.rows))
    count = math.ceil(height_of(block, rows.tolist()) / most_lines)
    while True:
        runs = [run.tolist() for run in np.array_split(rows, count)]
        if count >= len(rows) or all(height_of(block, run) <= most_lines for run in runs):
            return [run for run in runs if run] or [[]]
        count += 1


def _lines(value: Value, most_ems: float, marks_hang: bool) -> list[str]:
    if not isinstance(value, Number):
        return _wrapped(str(value), most_ems)
    return [value.text() + value.sd_text() if marks_hang else str(value)]


def _wrapped(text: str, most_ems: float) -> list[str]:
    """Break after a space, hyphen, underscore or slash, and within a word only if it is long."""
    lines = [""]
    for word in _PIECE.findall(one_line(text)):
        for piece in [word] if _ems(word) <= _WIDEST_NAME else word:
            if lines[-1] and _ems((lines[-1] + piece).rstrip()) > most_ems and piece.strip():
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _ems(text: str) -> float:
    return sum(_EMS.get(c, _USUAL_EM if _has_glyph(c) else _CODE_POINT_EM) for c in text)


def _has_glyph(character: str) -> bool:
    """Any but the Latin letters and the symbols is printed as its code point."""
    return character < "\u0180" or "\u2000" <= character < "\u2600"
