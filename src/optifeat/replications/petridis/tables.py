"""Petridis's Tables 2 and 3, with our figures beside the published ones."""

import math

import numpy as np

from optifeat.replications.claims import AGREEMENT_RULE, agreement, tally
from optifeat.replications.petridis.comparisons import (
    BEST,
    LEVEL,
    NOT_COMPARABLE,
    PUBLISHED_COLUMNS,
    BothTests,
    comparable,
    isonlfs_over_spca,
    published,
    series_at,
    spca_and_isonlfs,
    spca_over_lda,
)
from optifeat.report.comparisons.pairs import BETTER, WORSE
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Number, PValue, ReportTable, Text, Value
from optifeat.report.results import Results
from optifeat.report.scale import SCALES
from optifeat.report.sections import display
from optifeat.study.cell import AUTO
from optifeat.wording import percent

_NONE = Number(math.nan)
_MARKS = (
    f"Our bold differences pass the paper's plain paired t-test at level {LEVEL:g}; {BETTER} and "
    f"{WORSE} mark those that pass the corrected test too. As in the paper, each test stands alone."
)
_BEST = (
    "Best means the dimension with the best test accuracy, which is how the paper chose it and "
    "flatters a method; auto chooses on training rows."
)


def table_2(table: ComparisonTable) -> ReportTable:
    rows: dict[str, list[Value]] = {}
    for dataset, paper in published().iterrows():
        found = (series_at(table.results, dataset, name, BEST) for name in ("spca", "lda"))
        winner = max(filter(None, found), key=lambda series: series.mean, default=None)
        row: list[Value] = [Number(paper["best_dimension"], 0)]
        row.append(Number(int(winner.key.dimension), 0) if winner else _NONE)
        for dimension, column in PUBLISHED_COLUMNS.items():
            row.append(Number(paper[column], signed=True))
            row.append(_difference(spca_over_lda(table, dataset, dimension)))
            if dimension == BEST:
                row.append(_difference(spca_over_lda(table, dataset, AUTO)))
        rows[dataset] = row
    columns = ["Data set", "Best dimension, paper", "Best dimension, ours"]
    columns += ["At best, paper", "At best, ours", "At auto, ours"]
    columns += [f"At {number}, {who}" for number in "123" for who in ("paper", "ours")]
    caption = (
        f"SPCA's accuracy less LDA's with k-NN, in points. {_BEST} Each method takes its own best, "
        f"and the winner's is shown. {_MARKS} Our copy of the paper has lost this table's marks."
    )
    title = "Table 2: SPCA against LDA"
    return ReportTable("petridis-table-2", title, caption, columns, _with_mean(rows, skip=2))


def table_3(table: ComparisonTable) -> ReportTable:
    rows: dict[str, list[Value]] = {}
    for dataset, paper in published().dropna().iterrows():
        best, auto, isonlfs = _accuracies(table.results, dataset)
        found = isonlfs_over_spca(table, dataset)
        pvalues = (found.plain.pvalue, found.corrected.pvalue) if found else (math.nan,) * 2
        rows[dataset] = [
            *(Number(paper["spca"]), best, auto, Number(paper["isonlfs"]), isonlfs),
            Number(paper["gain"], signed=True, bold=bool(paper["significant"])),
            _difference(found, with_interval=True),
            *map(PValue, pvalues),
            _difference(isonlfs_over_spca(table, dataset, AUTO), with_interval=True),
        ]
    columns = ["Data set", "SPCA at best, paper", "SPCA at best, ours", "SPCA at auto, ours"]
    columns += ["ISONLFS, paper", "ISONLFS, ours", "Gain, paper", "Gain, ours"]
    columns += ["Plain t: p", "Corrected t: p", "Gain over auto, ours"]
    caption = (
        f"Accuracy of k-NN in per cent, with {percent(1 - LEVEL)} corrected intervals. {_BEST} "
        f"The paper's bold gains are those it marks as significant. {_MARKS} For card the paper "
        "prints a gain of 0.1, although its columns differ by 0.4."
    )
    title = "Table 3: ISONLFS against SPCA"
    return ReportTable("petridis-table-3", title, caption, columns, _with_mean(rows))


def every_number(table: ComparisonTable) -> ReportTable:
    rows: list[list[Value]] = []

    def add(source: str, dataset: str, what: str, paper: Number, ours: Number) -> None:
        outcome = agreement(paper.value, ours, dataset not in NOT_COMPARABLE)
        rows.append([source, dataset, what, paper, ours, outcome])

    for dataset, paper in published().iterrows():
        for dimension, column in PUBLISHED_COLUMNS.items():
            ours = _difference(spca_over_lda(table, dataset, dimension), with_interval=True)
            gain = Number(paper[column], signed=True)
            add("Table 2", dataset, f"SPCA less LDA at {dimension}", gain, ours)
    for dataset, paper in published().dropna().iterrows():
        best, _, isonlfs = _accuracies(table.results, dataset)
        add("Table 3", dataset, "SPCA at best", Number(paper["spca"]), best)
        add("Table 3", dataset, "ISONLFS", Number(paper["isonlfs"]), isonlfs)
        ours = _difference(isonlfs_over_spca(table, dataset), with_interval=True)
        add("Table 3", dataset, "ISONLFS less SPCA", Number(paper["gain"], signed=True), ours)
    caption = (
        f"Ours has a {percent(1 - LEVEL)} corrected interval. {AGREEMENT_RULE} A wide interval "
        f"makes that easy, so read the interval too. {_MARKS}"
    )
    title = f"Every published accuracy and difference: {tally([row[-1] for row in rows])}"
    columns = ["Table", "Data set", "Quantity", "Paper", "Ours", "Outcome"]
    return ReportTable("petridis-numbers", title, caption, columns, rows, folded=True)


def _accuracies(results: Results, dataset: str) -> list[Number]:
    return [
        display.score(results.scale, one.mean, results.interval(one, LEVEL), one.is_incomplete)
        if one
        else _NONE
        for one in spca_and_isonlfs(results, dataset)
    ]


def _difference(found: BothTests | None, with_interval: bool = False) -> Number:
    if found is None:
        return _NONE
    return display.gain(
        SCALES["accuracy"],
        found.corrected,
        with_interval=with_interval,
        incomplete=found.is_incomplete,
        bold=found.plain.differs,
    )


def _with_mean(rows: dict[str, list[Value]], skip: int = 0) -> list[list[Value]]:
    """Add the mean over the comparable data sets: blank in a column that lacks any of them."""
    mean: list[Value] = [f"Mean of the {len(comparable())} comparable"]
    for index, values in enumerate(zip(*(rows[name] for name in comparable()), strict=True)):
        numbers = [value for value in values if type(value) is Number]
        if index < skip or len(numbers) < len(values):
            mean.append("")
        else:
            value = float(np.mean([number.value for number in numbers]))
            mean.append(Number(value, signed=numbers[0].signed))
    named: list[list[Value]] = [
        [Text(f"{name} (differs)", tone="muted") if name in NOT_COMPARABLE else name, *row]
        for name, row in rows.items()
    ]
    return [*named, mean]
