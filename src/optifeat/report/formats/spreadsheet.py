"""CSV, with numbers as numbers, and names that no spreadsheet will run as a formula."""

import csv
import io
import math

from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WORSE
from optifeat.report.document import BLANK, INCOMPLETE, Number, ReportTable, Value

_MARK_WORDS = {BETTER: "better", WORSE: "worse", EQUIVALENT: "equivalent", INCOMPLETE: "incomplete"}


def csv_table(table: ReportTable) -> str:
    columns: list[list[str]] = []
    for index, title in enumerate(table.columns):
        values = [row[index] for row in table.rows]
        numbers = [value if isinstance(value, Number) else Number(math.nan) for value in values]
        is_numeric = table.is_numeric(index)
        texts = [_number(one.value) for one in numbers] if is_numeric else map(_text, values)
        columns.append([_text(title), *texts])
        if any(one.interval for one in numbers):
            for end, word in enumerate(("low", "high")):
                ends = [_number(one.interval[end]) if one.interval else "" for one in numbers]
                columns.append([_text(f"{title} {word}"), *ends])
        if is_numeric and any(marks := [_mark(value) for value in values]):
            columns.append([_text(f"{title} mark"), *marks])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:.8g}"


def _text(value: Value) -> str:
    text = str(value).replace("\r", " ")
    if text == BLANK:
        return ""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _mark(value: Value) -> str:
    """Text in a column of numbers, such as "failed", goes here so that the column stays numeric."""
    if isinstance(value, Number):
        return " ".join(_MARK_WORDS.get(mark, mark) for mark in value.mark)
    return _text(value)
