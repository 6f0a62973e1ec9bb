"""Markdown, as code hosts show it."""

import re
from collections.abc import Iterable, Iterator

from optifeat.report.document import (
    Bullets,
    Callout,
    Code,
    Element,
    Number,
    ReportFigure,
    ReportTable,
    Section,
    Value,
)
from optifeat.wording import one_line

_SPECIAL = re.compile(r"[\\`*_\[\]<>|$&#~]")
_LIST_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))


def markdown_table(table: ReportTable) -> str:
    rule = ["--:" if table.is_numeric(i) else ":--" for i in range(len(table.columns))]
    rows: list[Iterable[str]] = [map(escaped, table.columns), rule]
    rows += [map(_value, row) for row in table.rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown_table_file(table: ReportTable) -> str:
    return f"**{escaped(table.title)}**\n\n{markdown_table(table)}\n{_paragraph(table.caption)}\n"


def markdown_page(document: Section) -> str:
    return "\n\n".join(filter(None, _parts(document, depth=1))) + "\n"


def _paragraph(text: str) -> str:
    return _LIST_OPENING.sub(r"\1\\", escaped(text))


def _value(value: Value) -> str:
    text = escaped(str(value))
    return f"**{text}**" if isinstance(value, Number) and value.bold else text


def _parts(element: Element, depth: int) -> Iterator[str]:
    match element:
        case str():
            yield _paragraph(element)
        case Section():
            yield f"{'#' * depth} {escaped(element.title)}"
            yield _paragraph(element.summary)
            for inner in element.elements:
                yield from _parts(inner, depth + 1)
        case Callout():
            lines = [f"**{escaped(element.title)}**", *map(_paragraph, element.lines)]
            yield "\n>\n".join(f"> {line}" for line in lines)
        case Bullets():
            yield "\n".join(f"- {_paragraph(item)}" for item in element.items)
        case Code():
            yield "\n".join(f"    {line}" for line in element.text.splitlines())
        case ReportFigure():
            yield f"![{escaped(element.title)}](figures/{element.name}.png)"
            link = f"[PDF](figures/{element.name}.pdf)"
            yield f"**{escaped(element.title)}.** {escaped(element.caption)} {link}"
        case ReportTable():
            kinds = {"md": "Markdown", "csv": "CSV", "tex": "LaTeX"}
            links = ", ".join(
                f"[{kind}](tables/{element.name}.{end})" for end, kind in kinds.items()
            )
            yield f"**{escaped(element.title)}** ({links})"
            if not element.folded:
                yield markdown_table(element).rstrip()
                yield _paragraph(element.caption)
