"""Cells that gave no score, and warnings from those that did."""

import pandas as pd

from optifeat.report.document import Block, Cell, Number, Section, Table, Text
from optifeat.report.results import STATUS_WORDS, Results
from optifeat.study.cell import NOT_APPLICABLE, UNSOUND

_COLUMNS = ["Data set", "Method", "Dimensions", "Cells", "Message"]
_MOST_UNFOLDED = 50


def problems(results: Results) -> Section:
    scores = results.scores
    failed = scores[scores["status"].isin(UNSOUND)]
    skipped = scores[scores["status"] == NOT_APPLICABLE]
    warned = scores[scores["warning"] != ""]
    blocks: list[Block] = [
        f"A cell is one split, dimension and classifier of a method. Of {len(scores):,}, "
        f"{len(failed):,} failed or timed out, {len(skipped):,} did not apply and "
        f"{len(warned):,} gave a warning."
    ]
    if len(failed):
        rows = _rows(results, failed, "reason")
        caption = (
            "The logs of the run hold each traceback. --retry-failed redoes these cells alone."
        )
        folded = len(rows) > _MOST_UNFOLDED
        blocks.append(Table("failures", "Failures", caption, _COLUMNS, rows, folded))
    if len(skipped):
        caption = "Cells that cannot exist, such as more dimensions than the data has columns."
        rows = _rows(results, skipped, "reason")
        blocks.append(Table("not-applicable", "Not applicable", caption, _COLUMNS, rows, True))
    if len(warned):
        caption = "A warning does not keep a cell's score out of the tables."
        rows = _rows(results, warned, "warning")
        blocks.append(Table("warnings", "Warnings", caption, _COLUMNS, rows, True))
    return Section("failures", "Failures", blocks)


def _rows(results: Results, cells: pd.DataFrame, column: str) -> list[list[Cell]]:
    """Give one row to messages that differ only in their numbers."""
    kinds = cells.assign(kind=cells[column].str.replace(r"[\d.]+", "", regex=True))
    groups = kinds.groupby(["dataset", "method", "classifier", "status", "kind"], sort=False)
    summary = groups.agg(
        dimensions=("dimension", "unique"),
        cells=("split", "size"),
        message=(column, "first"),
        messages=(column, "nunique"),
    )
    rows: list[list[Cell]] = []
    for (
        dataset,
        method,
        classifier,
        status,
        _,
    ), dimensions, count, message, variants in summary.itertuples():
        opening = f"With {classifier}: " if len(results.classifiers) > 1 else ""
        if status in UNSOUND and column == "reason":
            opening += f"{STATUS_WORDS[status].capitalize()}. "
        text = opening + message + (" (and the like)" if variants > 1 else "")
        name = results.method_cell(method)
        rows.append([dataset, name, ", ".join(dimensions), Number(count, 0), Text(text)])
    return rows
