"""CSV, with numbers as numbers, and names that no spreadsheet will run as a formula."""

import csv
import io
import math

from optifeat.report.document import (
    BETTER,
    BLANK,
    EQUIVALENT,
    INCOMPLETE,
    WORSE,
    Cell,
    Number,
    Table,
)

_MARK_WORDS = {BETTER: "better", WORSE: "worse", EQUIVALENT: "equivalent", INCOMPLETE: "incomplete"}


def csv_table(table: Table) -> str:
    columns: list[list[str]] = []
    for index, title in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        numbers = [cell if isinstance(cell, Number) else Number(math.nan) for cell in cells]
        is_numeric = table.is_numeric(index)
        values = [_number(one.value) for one in numbers] if is_numeric else map(_text, cells)
        columns.append([_text(title), *values])
        if any(one.interval for one in numbers):
            for end, word in enumerate(("low", "high")):
                ends = [_number(one.interval[end]) if one.interval else "" for one in numbers]
                columns.append([_text(f"{title} {word}"), *ends])
        if is_numeric and any(marks := [_mark(cell) for cell in cells]):
            columns.append([_text(f"{title} mark"), *marks])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:.8g}"


def _text(cell: Cell) -> str:
    text = str(cell).replace("\r", " ")
    if text == BLANK:
        return ""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _mark(cell: Cell) -> str:
    """Text in a column of numbers, such as "failed", goes here so that the column stays numeric."""
    if isinstance(cell, Number):
        return " ".join(_MARK_WORDS.get(mark, mark) for mark in cell.mark)
    return _text(cell)
