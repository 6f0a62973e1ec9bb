"""Cells that gave no score, and warnings from those that did."""

import pandas as pd

from optifeat.report.document import Element, Number, ReportTable, Section, Text, Value
from optifeat.report.results import Results, other_conditions
from optifeat.report.sections import display
from optifeat.study.cell import NOT_APPLICABLE, UNSOUND
from optifeat.wording import sentences

_COLUMNS = ["Data set", "Method", "Dimensions", "Cells", "Message"]
_MOST_UNFOLDED = 50


def problems_section(results: Results) -> Section:
    cells = results.every_cell
    failed = cells[cells["status"].isin(UNSOUND)]
    skipped = cells[cells["status"] == NOT_APPLICABLE]
    warned = cells[cells["warning"] != ""]
    elements: list[Element] = [
        f"A cell is one split, dimension and classifier of a method. Of {len(cells):,}, "
        f"{len(failed):,} failed or timed out, {len(skipped):,} did not apply or "
        "were skipped, and "
        f"{len(warned):,} gave a warning."
    ]
    if len(failed):
        rows = _rows(results, failed, "reason")
        caption = (
            "The logs of the run hold each traceback. --retry-failed redoes these cells alone."
        )
        folded = len(rows) > _MOST_UNFOLDED
        elements.append(ReportTable("failures", "Failures", caption, _COLUMNS, rows, folded))
    if len(skipped):
        caption = (
            "Cells that the study file skips, or that cannot exist, such as more dimensions than "
            "the data has columns."
        )
        rows = _rows(results, skipped, "reason")
        elements.append(
            ReportTable("not-applicable", "Not applicable", caption, _COLUMNS, rows, True)
        )
    if len(warned):
        caption = "A warning does not keep a cell's score out of the tables."
        rows = _rows(results, warned, "warning")
        elements.append(ReportTable("warnings", "Warnings", caption, _COLUMNS, rows, True))
    return Section("failures", "Failures", elements)


def _rows(results: Results, cells: pd.DataFrame, column: str) -> list[list[Value]]:
    """Give one row to messages that differ only in their numbers."""
    kinds = cells.assign(
        condition=other_conditions(cells), kind=cells[column].str.replace(r"[\d.]+", "", regex=True)
    )
    alike = ["dataset", "method", "classifier", "condition", "status", "kind"]
    summary = kinds.groupby(alike, sort=False, as_index=False).agg(
        dimensions=("dimension", "unique"),
        cells=("split", "size"),
        message=(column, "first"),
        messages=(column, "nunique"),
    )
    rows: list[list[Value]] = []
    for one in summary.itertuples():
        text = sentences(
            f"With {one.classifier}:" if results.classifiers != [one.classifier] else "",
            f"At {one.condition}:" if one.condition else "",
            f"{display.STATUS_WORDS[one.status].capitalize()}."
            if one.status in UNSOUND and column == "reason"
            else "",
            one.message,
            "(and the like)" if one.messages > 1 else "",
        )
        method, dimensions = display.method(results, one.method), ", ".join(one.dimensions)
        rows.append([one.dataset, method, dimensions, Number(one.cells, 0), Text(text)])
    return rows
