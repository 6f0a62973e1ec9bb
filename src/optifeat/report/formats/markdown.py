"""Markdown, as code hosts show it."""

import re
from collections.abc import Iterable, Iterator

from optifeat.report.document import (
    Block,
    Bullets,
    Callout,
    Cell,
    Code,
    Figure,
    Number,
    Section,
    Table,
)
from optifeat.wording import one_line

_SPECIAL = re.compile(r"[\\`*_\[\]<>|$&#~]")
_LIST_OPENING = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))


def markdown_table(table: Table) -> str:
    rule = ["--:" if table.is_numeric(i) else ":--" for i in range(len(table.columns))]
    rows: list[Iterable[str]] = [map(escaped, table.columns), rule]
    rows += [map(_cell, row) for row in table.rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown_table_file(table: Table) -> str:
    return f"**{escaped(table.title)}**\n\n{markdown_table(table)}\n{_paragraph(table.caption)}\n"


def markdown_page(document: Section) -> str:
    return "\n\n".join(filter(None, _parts(document, depth=1))) + "\n"


def _paragraph(text: str) -> str:
    return _LIST_OPENING.sub(r"\1\\", escaped(text))


def _cell(cell: Cell) -> str:
    text = escaped(str(cell))
    return f"**{text}**" if isinstance(cell, Number) and cell.bold else text


def _parts(block: Block, depth: int) -> Iterator[str]:
    match block:
        case str():
            yield _paragraph(block)
        case Section():
            yield f"{'#' * depth} {escaped(block.title)}"
            yield _paragraph(block.summary)
            for inner in block.blocks:
                yield from _parts(inner, depth + 1)
        case Callout():
            lines = [f"**{escaped(block.title)}**", *map(_paragraph, block.lines)]
            yield "\n>\n".join(f"> {line}" for line in lines)
        case Bullets():
            yield "\n".join(f"- {_paragraph(item)}" for item in block.items)
        case Code():
            yield "\n".join(f"    {line}" for line in block.text.splitlines())
        case Figure():
            yield f"![{escaped(block.title)}](figures/{block.name}.png)"
            link = f"[PDF](figures/{block.name}.pdf)"
            yield f"**{escaped(block.title)}.** {escaped(block.caption)} {link}"
        case Table():
            kinds = {"md": "Markdown", "csv": "CSV", "tex": "LaTeX"}
            links = ", ".join(f"[{kind}](tables/{block.name}.{end})" for end, kind in kinds.items())
            yield f"**{escaped(block.title)}** ({links})"
            if not block.folded:
                yield markdown_table(block).rstrip()
                yield _paragraph(block.caption)
