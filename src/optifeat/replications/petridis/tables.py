"""Petridis's Tables 2 and 3, with the as-published arm and our defaults beside his figures."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from optifeat.replications.claims import LEVEL
from optifeat.replications.petridis.arms import (
    AS_PUBLISHED,
    BEST,
    DEFAULT,
    DIFFERING,
    PUBLISHED_COLUMNS,
    Arm,
    Pair,
    comparable,
    isonlfs_and_spca,
    published,
    spca_and_lda,
)
from optifeat.report.comparisons import Comparison, on_one_dataset, shown_gain
from optifeat.report.document import BETTER, WORSE, Label, Number, ReportTable, Row
from optifeat.report.results import Results
from optifeat.study.cell import AUTO
from optifeat.study.estimate import Estimate
from optifeat.study.significance import TESTS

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


def table_2(results: Results) -> Iterator[ReportTable]:
    lossless: dict[str, Row] = {}
    lossy: dict[str, Row] = {}
    for dataset, paper in published().iterrows():

        def lead(arm: Arm, dimension: str, dataset: str = dataset) -> Number:
            return difference(results, spca_and_lda(results, arm, dataset, dimension))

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


def soybean_table(results: Results) -> ReportTable:
    """Why SPCA as published trails LDA on soybean by far more than in the paper."""
    arms = {
        "The likeliest (as published here)": AS_PUBLISHED,
        "Twice as wide": AS_PUBLISHED.with_variant("wide", "spca"),
        "Four times as wide": AS_PUBLISHED.with_variant("wider", "spca"),
    }
    paper = published().loc["soybean"]
    rows: list[Row] = [
        {"Parzen window": name}
        | {f"At {d}": difference(results, spca_and_lda(results, arm, "soybean", d)) for d in "123"}
        for name, arm in arms.items()
    ]
    footer: Row = {"Parzen window": "The paper's, which it does not give"}
    footer |= {f"At {d}": Number(paper[PUBLISHED_COLUMNS[d]], signed=True) for d in "123"}
    caption = (
        "SPCA's accuracy less LDA's, in points. The paper does not say how wide its window was. "
        "The likeliest is so narrow that the posteriors are flat at most rows of soybean, so the "
        "few classes that overlap supply nearly all the gradients, and the first directions serve "
        "those alone. A wider window closes the gap, but we found none that gives all three of the "
        f"paper's figures. {MARKS}"
    )
    return ReportTable("petridis-soybean", "Where the gap on soybean lies", caption, rows, [footer])


def table_3(results: Results) -> ReportTable:
    rows: dict[str, Row] = {}
    for dataset, paper in published().dropna().iterrows():
        pairs = {arm: isonlfs_and_spca(results, arm, dataset) for arm in _ARMS.values()}
        isonlfs, spca = ({arm: accuracy(pair[i]) for arm, pair in pairs.items()} for i in (0, 1))
        leads = {arm: difference(results, pair) for arm, pair in pairs.items()}
        gain = Number(paper["gain"], signed=True, bold=bool(paper["significant"]))
        rows[dataset] = (
            _side_by_side("SPCA", Number(paper["spca"]), spca.__getitem__)
            | {"SPCA at auto": accuracy(isonlfs_and_spca(results, DEFAULT, dataset, AUTO)[1])}
            | _side_by_side("ISONLFS", Number(paper["isonlfs"]), isonlfs.__getitem__)
            | _side_by_side("Gain", gain, leads.__getitem__)
        )
    caption = (
        f"Accuracy of k-NN in per cent, with SPCA at its best dimension. {_BEST} The paper's bold "
        f"gains are those it marks as significant. {MARKS} For card the paper prints a gain of "
        "0.1, although its columns differ by 0.4."
    )
    return with_mean("petridis-table-3", "Table 3: ISONLFS against SPCA", caption, rows)


def accuracy(series: Estimate | None) -> Number:
    return Number(100 * series.mean) if series else _NONE


def both_tests(results: Results, pair: Pair) -> tuple[Comparison, Comparison]:
    """Return the paper's test and the corrected one."""
    sides = [one for one in pair if one]
    plain, corrected = (
        on_one_dataset([sides], TESTS[name], LEVEL)[0] for name in ("paired_t", "corrected_t")
    )
    return plain, corrected


def difference(results: Results, pair: Pair) -> Number:
    if None in pair:
        return _NONE
    plain, corrected = both_tests(results, pair)
    return replace(shown_gain(results, corrected, with_interval=False), bold=plain.differs)


def with_mean(name: str, title: str, caption: str, rows: dict[str, Row]) -> ReportTable:
    """Add the mean over the comparable data sets: blank in a column that lacks any of them."""
    columns = list(next(iter(rows.values())))
    mean: Row = {"Data set": f"Mean of the {len(comparable())} comparable"}
    for column in columns:
        numbers = [one for name in comparable() if isinstance(one := rows[name][column], Number)]
        value = float(np.mean([one.value for one in numbers]))
        mean[column] = "" if "Dimension" in column else Number(value, signed=numbers[0].signed)
    named: list[Row] = [
        {"Data set": Label(f"{name} (differs)", tone="muted") if name in DIFFERING else name, **row}
        for name, row in rows.items()
    ]
    return ReportTable(name, title, caption, named, [mean])


def _side_by_side(quantity: str, paper: Number, ours: Callable[[Arm], Number]) -> Row:
    own: Row = {f"{quantity}, {name}": ours(arm) for name, arm in _ARMS.items()}
    return {f"{quantity}, paper": paper, **own}
