"""Petridis's Tables 2 and 3, with the as-published arm and our defaults beside his figures."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from optifeat.replications.petridis.arms import AS_PUBLISHED, DEFAULT, Arm
from optifeat.replications.petridis.comparisons import (
    BEST,
    DIFFERING,
    PUBLISHED_COLUMNS,
    Pair,
    comparable,
    isonlfs_and_spca,
    published,
    spca_and_lda,
)
from optifeat.replications.verdicts import LEVEL
from optifeat.report.comparisons.pairs import BETTER, WORSE, Comparison
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Number, ReportTable, Row, Text, Value
from optifeat.report.results import Series
from optifeat.report.sections import display
from optifeat.study.cell import AUTO

_NONE = Number(math.nan)
_ARMS = {"as published": AS_PUBLISHED, "default": DEFAULT}
MARKS = (
    f"Our bold differences pass the paper's plain paired t-test at level {LEVEL:g}; {BETTER} and "
    f"{WORSE} mark those that pass the corrected test too. As in the paper, each test stands alone."
)
_BEST = (
    "Best means the dimension with the best test accuracy, which is how the paper chose it and "
    "flatters a method; auto chooses on training rows."
)


def table_2(table: ComparisonTable) -> Iterator[ReportTable]:
    results = table.results
    lossless: dict[str, Row] = {}
    lossy: dict[str, Row] = {}
    for dataset, paper in published().iterrows():

        def lead(arm: Arm, dimension: str, dataset: str = dataset) -> Number:
            return difference(table, spca_and_lda(results, arm, dataset, dimension))

        lossless[dataset] = {"Dimension, paper": Number(paper["best_dimension"], 0)}
        for name, arm in _ARMS.items():
            found = filter(None, spca_and_lda(results, arm, dataset, BEST))
            winner = max(found, key=lambda series: series.mean, default=None)
            lossless[dataset][f"Dimension, {name}"] = Number(winner.width, 0) if winner else _NONE
        lossy[dataset] = {}
        for dimension, column in PUBLISHED_COLUMNS.items():
            row = (lossless if dimension == BEST else lossy)[dataset]
            figure = Number(paper[column], signed=True)
            row |= _side_by_side(f"At {dimension}", figure, lambda arm, d=dimension: lead(arm, d))  # type: ignore[misc]
        lossless[dataset]["At auto, default"] = lead(DEFAULT, AUTO)
    caption = "SPCA's accuracy less LDA's with k-NN, in points."
    yield with_mean(
        "petridis-table-2",
        "Table 2: SPCA against LDA, each at its best dimension",
        f"{caption} {_BEST} The winner's dimension is shown. {MARKS} Our copy of the paper has "
        "lost this table's marks.",
        lossless,
    )
    title = "Table 2: SPCA against LDA at 1, 2 and 3 dimensions"
    yield with_mean("petridis-table-2-narrow", title, f"{caption} {MARKS}", lossy)


def table_3(table: ComparisonTable) -> ReportTable:
    rows: dict[str, Row] = {}
    for dataset, paper in published().dropna().iterrows():
        pairs = {arm: isonlfs_and_spca(table.results, arm, dataset) for arm in _ARMS.values()}
        isonlfs, spca = ({arm: accuracy(pair[i]) for arm, pair in pairs.items()} for i in (0, 1))
        leads = {arm: difference(table, pair) for arm, pair in pairs.items()}
        gain = Number(paper["gain"], signed=True, bold=bool(paper["significant"]))
        rows[dataset] = (
            _side_by_side("SPCA", Number(paper["spca"]), spca.__getitem__)
            | {"SPCA at auto": accuracy(isonlfs_and_spca(table.results, DEFAULT, dataset, AUTO)[1])}
            | _side_by_side("ISONLFS", Number(paper["isonlfs"]), isonlfs.__getitem__)
            | _side_by_side("Gain", gain, leads.__getitem__)
        )
    caption = (
        f"Accuracy of k-NN in per cent, with SPCA at its best dimension. {_BEST} The paper's bold "
        f"gains are those it marks as significant. {MARKS} For card the paper prints a gain of "
        "0.1, although its columns differ by 0.4."
    )
    return with_mean("petridis-table-3", "Table 3: ISONLFS against SPCA", caption, rows)


def accuracy(series: Series | None) -> Number:
    return Number(100 * series.mean) if series else _NONE


def both_tests(table: ComparisonTable, pair: Pair) -> tuple[Comparison, Comparison]:
    """Return the paper's test and the corrected one."""
    plain, corrected = (
        table.compare("pair alone", [pair], test, LEVEL)[0] for test in ("paired_t", "corrected_t")
    )
    return plain, corrected


def difference(table: ComparisonTable, pair: Pair) -> Number:
    if None in pair:
        return _NONE
    plain, corrected = both_tests(table, pair)
    return display.gain(
        table.results.scale,
        corrected,
        with_interval=False,
        incomplete=any(one.is_incomplete for one in pair if one),
        bold=plain.differs,
    )


def with_mean(name: str, title: str, caption: str, rows: dict[str, Row]) -> ReportTable:
    """Add the mean over the comparable data sets: blank in a column that lacks any of them."""
    columns = list(next(iter(rows.values())))
    mean: list[Value] = [f"Mean of the {len(comparable())} comparable"]
    for column in columns:
        numbers = [one for name in comparable() if isinstance(one := rows[name][column], Number)]
        value = float(np.mean([one.value for one in numbers]))
        mean.append("" if "Dimension" in column else Number(value, signed=numbers[0].signed))
    named: list[list[Value]] = [
        [Text(f"{name} (differs)", tone="muted") if name in DIFFERING else name, *row.values()]
        for name, row in rows.items()
    ]
    return ReportTable(
        name, title, caption, ["Data set", *columns], [*named, mean], n_footer_rows=1
    )


def _side_by_side(quantity: str, paper: Number, ours: Callable[[Arm], Number]) -> Row:
    own: Row = {f"{quantity}, {name}": ours(arm) for name, arm in _ARMS.items()}
    return {f"{quantity}, paper": paper, **own}
