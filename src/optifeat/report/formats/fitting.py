"""Fitting a table to a printed page, by wrapping its text and dealing its columns over blocks.

Widths are in points, and are estimates for Computer Modern, the widest of the usual fonts.
"""

import itertools
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from optifeat.report.document import Number, ReportTable, Value
from optifeat.report.formats.glyphs import glyph
from optifeat.wording import one_line

# Under the text and column widths of a two-column article, which are 469 and 229.
PAGE_WIDTH, COLUMN_WIDTH = 455, 215
_EMS = {
    **dict.fromkeys(".,:;'!ijl", 0.3),
    **dict.fromkeys(" ()[]-frtI", 0.39),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZ±+<>=&w\N{MINUS SIGN}", 0.8),
    **dict.fromkeys("mMW%#@\N{EM DASH}", 0.95),
}
_USUAL_EM, _CODE_POINT_EM = 0.54, 4.8
_NARROWEST_HEADING, _WIDEST_NAME, _WIDEST_TEXT = 3, 10.5, 22  # ems
_LINES_ON_A_PAGE, _LINES_OF_RULES = 56, 3  # of compact type
_PIECE = re.compile(r"[^ _/-]*[ _/-]?")


class Style(NamedTuple):
    font_size: int
    padding: int  # on each side of a column


USUAL = Style(10, 6)


def compact(table: ReportTable) -> Style:
    return Style(8, 5 if table.is_float else 4)  # A float's marks hang in the padding.


class Column(NamedTuple):
    """`lines` holds the heading's, and then those of each row."""

    position: int
    lines: list[list[str]]
    width: float


class Part(NamedTuple):
    """What one tabular holds."""

    columns: Sequence[Column]
    rows: range

    @property
    def n_lines(self) -> int:
        places = [0, *(row + 1 for row in self.rows)]
        heights = (max(len(column.lines[place]) for column in self.columns) for place in places)
        return sum(heights) + _LINES_OF_RULES


def measured(table: ReportTable, style: Style) -> list[Column]:
    """The compact style wraps names and headings sooner. Either wraps long text."""
    columns = []
    for position, title in enumerate(table.columns):
        values = [row[position] for row in table.rows]
        widest = _WIDEST_NAME if style != USUAL and position == 0 else _WIDEST_TEXT
        body = [_lines(value, widest, table.is_float) for value in values]
        ems = max((_ems(line) for lines in body for line in lines), default=0)
        heading = _wrapped(title, max(ems, _NARROWEST_HEADING) if style != USUAL else widest)
        width = style.font_size * max(ems, *map(_ems, heading)) + 2 * style.padding
        columns.append(Column(position, [heading, *body], width))
    return columns


def width_of(columns: Sequence[Column]) -> float:
    return sum(column.width for column in columns)


def blocks(table: ReportTable) -> list[list[Column]]:
    """Deal compact columns evenly over the fewest blocks that fit. Each repeats the rows' names."""
    columns = measured(table, compact(table))
    n_names = next((i for i in range(1, len(columns)) if table.is_numeric(i)), 1)
    if width_of(columns[:n_names]) > PAGE_WIDTH / 2:
        n_names = 1
    names, rest = columns[:n_names], columns[n_names:]
    found = [columns]
    while len(found) < len(rest) and max(map(width_of, found)) > PAGE_WIDTH:
        found = [names + [rest[i] for i in run] for run in _even_runs(len(rest), len(found) + 1)]
    return found


def pages(table: ReportTable, dealt: list[list[Column]]) -> list[list[Part]]:
    """Deal blocks over floats, none taller than a page. A tall block is divided by rows."""
    text_width = PAGE_WIDTH if is_wide(dealt) else COLUMN_WIDTH
    caption_lines = math.ceil(USUAL.font_size * _ems(table.title + table.caption) / text_width)
    most_lines = _LINES_ON_A_PAGE - min(math.ceil(1.25 * caption_lines), _LINES_ON_A_PAGE // 2)
    found: list[list[Part]] = [[]]
    for block in dealt:
        for part in _divided(block, len(table.rows), most_lines):
            if found[-1] and sum(one.n_lines for one in [*found[-1], part]) > most_lines:
                found.append([])
            found[-1].append(part)
    return found


def is_wide(dealt: list[list[Column]]) -> bool:
    return max(map(width_of, dealt)) > COLUMN_WIDTH


def word_pieces(word: str) -> list[str]:
    """Divide a word of running text if it is so long that it may not fit on a line."""
    return _wrapped(word, _WIDEST_NAME)


def _divided(block: list[Column], n_rows: int, most_lines: int) -> list[Part]:
    parts = [Part(block, range(n_rows))]
    while len(parts) < n_rows and max(part.n_lines for part in parts) > most_lines:
        parts = [Part(block, rows) for rows in _even_runs(n_rows, len(parts) + 1)]
    return parts


def _even_runs(length: int, count: int) -> list[range]:
    ends = [math.ceil(length * i / count) for i in range(count + 1)]
    return list(itertools.starmap(range, itertools.pairwise(ends)))


def _lines(value: Value, most_ems: float, marks_hang: bool) -> list[str]:
    if not isinstance(value, Number):
        return _wrapped(str(value), most_ems)
    return [value.text() + value.sd_text().replace(" ", "") if marks_hang else str(value)]


def _wrapped(text: str, most_ems: float) -> list[str]:
    """Break after a space, hyphen, underscore or slash, and within a word only if it is long."""
    lines = [""]
    for word in _PIECE.findall(unicodedata.normalize("NFC", one_line(text))):
        for piece in [word] if _ems(word) <= _WIDEST_NAME else word:
            if lines[-1] and _ems((lines[-1] + piece).rstrip()) > most_ems and piece.strip():
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _ems(text: str) -> float:
    return sum(_EMS.get(c, _USUAL_EM if glyph(c) else _CODE_POINT_EM) for c in text)
