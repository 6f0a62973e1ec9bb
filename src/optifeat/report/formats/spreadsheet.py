"""CSV, with numbers as numbers, and names that no spreadsheet will run as a formula."""

import csv
import io
import math
from collections.abc import Iterator, Sequence

from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WORSE
from optifeat.report.document import BLANK, INCOMPLETE, Number, ReportTable, Value, WinTieLoss

_MARK_WORDS = {BETTER: "better", WORSE: "worse", EQUIVALENT: "equivalent", INCOMPLETE: "incomplete"}
_NO_NUMBER = Number(math.nan)


def csv_table(table: ReportTable) -> str:
    rows = [part for row in table.rows for part in _one_number_a_cell(row)]
    columns: list[list[str]] = []
    for index, title in enumerate(table.columns):
        values = [row[index] for row in rows]
        numbers = [value if isinstance(value, Number) else _NO_NUMBER for value in values]
        is_numeric = table.is_numeric(index)
        texts = [_number(one.value) for one in numbers] if is_numeric else map(_text, values)
        columns.append([_text(title), *texts])
        if not all(math.isnan(one.sd) for one in numbers):
            columns.append([_text(f"{title} sd"), *(_number(one.sd) for one in numbers)])
        if any(one.interval for one in numbers):
            for end, word in enumerate(("low", "high")):
                ends = [_number(one.interval[end]) if one.interval else "" for one in numbers]
                columns.append([_text(f"{title} {word}"), *ends])
        if is_numeric and any(marks := [_mark(value) for value in values]):
            columns.append([_text(f"{title} mark"), *marks])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _one_number_a_cell(row: Sequence[Value]) -> Iterator[Sequence[Value]]:
    if not any(isinstance(value, WinTieLoss) for value in row):
        yield row
        return
    for i, title in enumerate(("Wins", "Ties", "Losses")):
        yield [title, *(Number(v.counts[i]) if isinstance(v, WinTieLoss) else v for v in row[1:])]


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
