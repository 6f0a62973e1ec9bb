"""The formats that are plain text: a terminal's, CSV, and Markdown as code hosts show it."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from tabulate import tabulate

from optifeat.report.document import (
    BETTER,
    BLANK,
    EQUIVALENT,
    INCOMPLETE,
    WORSE,
    Bullets,
    Callout,
    Element,
    Label,
    Number,
    ReportFigure,
    ReportTable,
    Section,
    Value,
    Verbatim,
    WinTieLoss,
    with_code,
)
from optifeat.wording import one_line

_TERMINAL_WIDTH = 100
_MARK_WORDS = {BETTER: "better", WORSE: "worse", EQUIVALENT: "equivalent", INCOMPLETE: "incomplete"}
_NO_NUMBER = Number(math.nan)
_SPECIAL = re.compile(r"[\\`*_\[\]<>|$&#~]")
_LIST_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def terminal_text(elements: Sequence[Element]) -> str:
    return "\n\n".join(filter(None, map(_for_terminal, elements)))


def _for_terminal(element: Element) -> str:
    def wrapped(text: str, bullet: str = "") -> str:
        wrapper = textwrap.TextWrapper(_TERMINAL_WIDTH, bullet, " " * len(bullet))
        wrapper.break_on_hyphens = wrapper.break_long_words = False
        return wrapper.fill(one_line(text))

    match element:
        case str():
            return wrapped(element)
        case Callout():
            lines = [*map(wrapped, (element.title, *element.lines)), element.command]
            return "\n".join(filter(None, lines))
        case Bullets():
            return "\n".join(wrapped(item, "- ") for item in element.items)
        case ReportTable():
            # The titles go in as a row, since tabulate would pad each header by two more spaces.
            titles = element.columns()
            values: list[Sequence[Value]] = [titles, *element.values()]
            rows = [[one_line(str(value)) for value in row] for row in values]
            sides = ["right" if element.is_numeric(title) else "left" for title in titles]
            table = tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=sides)
            return f"{table}\n{wrapped(element.caption)}".rstrip()
    return ""


def csv_table(table: ReportTable) -> str:
    """Write numbers as numbers, and names so that no spreadsheet runs one as a formula."""
    rows = [part for row in table.values(for_csv=True) for part in _one_number_a_cell(row)]
    columns: list[list[str]] = []
    for title, values in zip(table.columns(for_csv=True), zip(*rows, strict=True), strict=True):
        numbers = [value if isinstance(value, Number) else _NO_NUMBER for value in values]
        is_numeric = table.is_numeric(title)
        texts = [_digits(one.value) for one in numbers] if is_numeric else [*map(inert, values)]
        columns.append([inert(title), *texts])
        if not all(math.isnan(one.sd) for one in numbers):
            columns.append([inert(f"{title} sd"), *(_digits(one.sd) for one in numbers)])
        if any(one.has_interval for one in numbers):
            ends = [one.interval if one.has_interval else None for one in numbers]
            for side, word in enumerate(("low", "high")):
                own = (_digits(both[side]) if both else "" for both in ends)
                columns.append([inert(f"{title} {word}"), *own])
        if is_numeric and any(marks := [_mark(value) for value in values]):
            columns.append([inert(f"{title} mark"), *marks])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()


def _one_number_a_cell(row: Sequence[Value]) -> Iterator[Sequence[Value]]:
    if not any(isinstance(value, WinTieLoss) for value in row):
        yield row
        return
    for i, title in enumerate(("Wins", "Ties", "Losses")):
        yield [title, *(Number(v.counts[i]) if isinstance(v, WinTieLoss) else v for v in row[1:])]


def _digits(value: float) -> str:
    return "" if math.isnan(value) else f"{value + 0.0:.8g}"


def inert(value: Value) -> str:
    """Return text that no spreadsheet runs as a formula."""
    text = str(value).replace("\r", " ")
    if text == BLANK:
        return ""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _mark(value: Value) -> str:
    """Text in a column of numbers, such as "failed", goes here so that the column stays numeric."""
    if isinstance(value, Number):
        return " ".join(_MARK_WORDS.get(mark, mark) for mark in value.mark)
    return inert(value)


def markdown_page(title: str, elements: Sequence[Element]) -> str:
    parts = _markdown_parts(Section("", title, elements), depth=1)
    return "\n\n".join(filter(None, parts)) + "\n"


def markdown_table(table: ReportTable) -> str:
    titles = table.columns()
    rule = ["--:" if table.is_numeric(title) else ":--" for title in titles]
    rows: list[Iterable[str]] = [map(_escaped, titles), rule]
    rows += [map(_markdown_value, row) for row in table.values()]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"**{_escaped(table.title)}**\n\n{lines}\n{_paragraph(table.caption)}\n"


def _markdown_parts(element: Element, depth: int) -> Iterator[str]:
    match element:
        case str():
            yield _paragraph(element)
        case Section(page_only=False):
            yield f"{'#' * depth} {_escaped(element.title)}"
            yield _paragraph(element.summary)
            for inner in element.elements:
                yield from _markdown_parts(inner, depth + 1)
        case Callout():
            lines = [f"**{_paragraph(element.title)}**", *map(_paragraph, element.lines)]
            lines += [f"    {one_line(element.command)}"] * bool(element.command)
            yield "\n>\n".join(f"> {line}" for line in lines)
        case Bullets():
            yield "\n".join(f"- {_paragraph(item)}" for item in element.items)
        case Verbatim():
            yield textwrap.indent(element.text, "    ").rstrip()
        case ReportFigure():
            yield f"![{_escaped(element.title)}](figures/{element.name}.png)"
            yield f"**{_escaped(element.title)}.** {_paragraph(element.caption)}"
        case ReportTable():
            yield markdown_table(element).rstrip()


def _markdown_value(value: Value) -> str:
    is_message = isinstance(value, Label) and value.tone == "message"
    text = _escaped(with_code(str(value), str, str) if is_message else str(value))
    return f"**{text}**" if isinstance(value, Number) and value.bold else text


def _paragraph(text: str) -> str:
    written = with_code(one_line(text), lambda part: _SPECIAL.sub(r"\\\g<0>", part), "`{}`".format)
    return _LIST_OPENING.sub(r"\1\\", written)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))
