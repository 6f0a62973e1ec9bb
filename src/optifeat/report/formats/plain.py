"""Plain text for a terminal."""

from tabulate import tabulate

from optifeat.report.document import Callout, ReportTable
from optifeat.wording import one_line


def plain_callout(callout: Callout, lines: int | None = None) -> str:
    return one_line(" ".join([callout.title, *callout.lines[:lines]]))


def plain_table(table: ReportTable) -> str:
    # The titles go in as a row, since tabulate would pad each header by two more spaces.
    rows = [[one_line(str(value)) for value in row] for row in [table.columns, *table.rows]]
    sides = ["right" if table.is_numeric(i) else "left" for i in range(len(table.columns))]
    return tabulate(rows, tablefmt="plain", disable_numparse=True, colalign=sides)
