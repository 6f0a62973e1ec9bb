"""Plain text for a terminal."""

from optifeat.report.document import Callout, Table
from optifeat.wording import one_line


def plain_callout(callout: Callout, lines: int | None = None) -> str:
    return one_line(" ".join([callout.title, *callout.lines[:lines]]))


def plain_table(table: Table) -> str:
    rows = [[one_line(str(cell)) for cell in row] for row in [table.columns, *table.rows]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = ["<>"[table.is_numeric(i)] for i in range(len(widths))]
    return "\n".join(
        "  ".join(f"{text:{aligns[i]}{widths[i]}}" for i, text in enumerate(row)).rstrip()
        for row in rows
    )
