"""Agarwal and Roth's Tables 1 and 2, and the claims that rest on them."""

import math

import numpy as np

from optifeat.replications.agarwal_roth.arms import (
    AS_PUBLISHED,
    DEFAULT,
    FILE_ORDER,
    MTR_DEPARTURES,
    Arm,
)
from optifeat.replications.agarwal_roth.comparisons import (
    CASES,
    case_name,
    gains,
    published,
    series_at,
)
from optifeat.replications.claims import Claim, on_the_side_of, shown
from optifeat.replications.verdicts import LEVEL, Estimate, largest_of, mean_of
from optifeat.report.comparisons.pairs import BETTER, WORSE, Comparison
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Number, ReportTable, Value
from optifeat.report.results import LARGEST, Results, Series
from optifeat.report.sections import display
from optifeat.study.cell import FULL
from optifeat.wording import listed, percent

_TABLES = {"pima": "Table 1", "ionosphere": "Table 2"}
_NAMES = {"raw": "All inputs", "pca": "PCA", "mtr": "MTR"}


def shown_error(results: Results, series: Series | None) -> Number:
    if series is None:
        return Number(math.nan)
    interval = results.interval(series)
    flipped = interval and (1 - interval[1], 1 - interval[0])
    return display.score(results.scale, 1 - series.mean, flipped, series.is_incomplete)


def claims(results: Results) -> list[Claim[Arm]]:
    return [
        *(_lead(results, *case) for case in CASES),
        *(_inputs_are_best(results, dataset) for dataset in _TABLES),
    ]


def finding(table: ComparisonTable) -> str:
    marks = list(zip(CASES, _mtr_over_pca(table, AS_PUBLISHED), strict=True))
    if not all(one.was_tested for _, one in marks):
        return ""
    better, worse = (
        listed([case_name(*case) for case, one in marks if one.mark == mark]) or "none"
        for mark in (BETTER, WORSE)
    )
    spreads = {case: _spread(table.results, *case).interval or (0, 0) for case in CASES}
    n_within = sum(low <= _paper_lead(*case) <= high for case, (low, high) in spreads.items())
    return (
        "Claims 1 to 6 are orders read from the paper's tables, which rest on one split and no "
        f"test. Of its four gaps between MTR and PCA, {n_within} lie within the range of our "
        f"single splits. The corrected test finds MTR better in {better}, and worse in {worse}."
    )


def on_the_file_order(results: Results) -> str:
    guess = results.guesses[LARGEST].get("ionosphere" + FILE_ORDER)
    if guess is None or (hits := results.hits.get(guess.key)) is None:
        return ""
    return (
        f"In the file's own order, {hits.sum()} of Ionosphere's {len(hits)} test rows are of one "
        f"class, so always guessing it errs on only {100 * (1 - hits.mean()):.1f} %. Errors on "
        "that split say little, and the verdicts come from random splits."
    )


def elements(table: ComparisonTable) -> list[Element]:
    return [
        *(_errors_table(table.results, dataset) for dataset in _TABLES),
        _gains_table(table),
        _departures_table(table.results),
    ]


def _paper_lead(dataset: str, width: str) -> float:
    return published()[dataset, "pca", width] - published()[dataset, "mtr", width]


def _pair(results: Results, arm: Arm, dataset: str, width: str) -> tuple[Series | None, ...]:
    return tuple(series_at(results, arm, dataset, method, width) for method in ("mtr", "pca"))


def _mtr_over_pca(table: ComparisonTable, arm: Arm) -> list[Comparison]:
    pairs = [(a, b) for a, b in (_pair(table.results, arm, *case) for case in CASES)]
    return table.compare("four cases", pairs, "corrected_t", LEVEL)


def _lead(results: Results, dataset: str, width: str) -> Claim[Arm]:
    def lead(arm: Arm) -> Estimate | None:
        return mean_of(gains(results, *_pair(results, arm, dataset, width)))

    paper = _paper_lead(dataset, width)
    winner, loser = ("MTR", "PCA") if paper > 0 else ("PCA", "MTR")
    return Claim(
        f"On {case_name(dataset, width)} dimensions, {winner} errs less than {loser} "
        f"(the order in {_TABLES[dataset]}).",
        "PCA's mean error less MTR's, in points,",
        lead,
        lambda arm: [arm.key(dataset, method, width) for method in ("mtr", "pca")],
        paper,
        **on_the_side_of(paper),
    )


def _inputs_are_best(results: Results, dataset: str) -> Claim[Arm]:
    raw = dataset, "raw", FULL
    reductions = [key for key in published() if key[0] == dataset and key != raw]

    def best_gain(arm: Arm) -> Estimate | None:
        inputs = series_at(results, arm, *raw)
        return largest_of([gains(results, series_at(results, arm, *k), inputs) for k in reductions])

    return Claim(
        f"On {dataset.capitalize()}, all the inputs do better than any reduction "
        f"(the order in {_TABLES[dataset]}).",
        "The best reduction's gain over them, in points,",
        best_gain,
        lambda arm: [arm.key(*key) for key in (raw, *reductions)],
        published()[raw] - min(published()[key] for key in reductions),
        below=0,
    )


def _errors_table(results: Results, dataset: str) -> ReportTable:
    in_order = [arm._replace(in_file_order=(dataset,)) for arm in (AS_PUBLISHED, DEFAULT)]
    rows: list[list[Value]] = [
        [
            _NAMES[key[1]],
            key[2],
            Number(paper, 2),
            *(
                shown_error(results, series_at(results, arm, *key))
                for arm in (AS_PUBLISHED, DEFAULT, *in_order)
            ),
        ]
        for key, paper in published().items()
        if key[0] == dataset
    ]
    caption = (
        f"Test error in per cent, with {display.confidence(results)} intervals: corrected ones for "
        "the mean over random splits, and Clopper and Pearson's for the file's order. "
        + on_the_file_order(results)
        * (dataset == "ionosphere")
    )
    columns = ["Method", "Dimension", "Paper", "As published", "Default"]
    columns += ["File's order, as published", "File's order, default"]
    name = f"agarwal-roth-{_TABLES[dataset].lower().replace(' ', '-')}"
    title = f"{_TABLES[dataset]}: {dataset.capitalize()}"
    return ReportTable(name, title, caption.strip(), columns, rows)


def _gains_table(table: ComparisonTable) -> ReportTable:
    as_published, default = (_mtr_over_pca(table, arm) for arm in (AS_PUBLISHED, DEFAULT))
    rows: list[list[Value]] = [
        [
            case_name(*case),
            Number(_paper_lead(*case), 2, signed=True),
            *(display.gain(table.results.scale, one) for one in both),
            _spread(table.results, *case),
        ]
        for case, *both in zip(CASES, as_published, default, strict=True)
    ]
    caption = (
        "PCA's test error less MTR's over random splits, in points, so MTR is ahead above zero. "
        "The paper's figure is from one split, so the last column gives the median and the range "
        f"of our single splits. {display.explain_marks(table.results, [*as_published, *default])}"
    )
    columns = ["Case", "Paper", "As published", "Default", "Single splits, as published"]
    return ReportTable("agarwal-roth-gains", "MTR against PCA", caption, columns, rows)


def _spread(results: Results, dataset: str, width: str) -> Number:
    found = gains(results, *_pair(results, AS_PUBLISHED, dataset, width))
    if found is None:
        return Number(math.nan)
    return Number(float(np.median(found)), signed=True, interval=(found.min(), found.max()))


def _departures_table(results: Results) -> ReportTable:
    def gain(arm: Arm, dataset: str, width: str) -> Number:
        both = (series_at(results, one, dataset, "mtr", width) for one in (arm, AS_PUBLISHED))
        return shown(mean_of(gains(results, *both)), signed=True)

    rows: list[list[Value]] = [
        [text, *(gain(arm, *case) for case in CASES)] for text, arm in MTR_DEPARTURES.items()
    ]
    caption = (
        "The fall in test error, in points, when MTR as published takes one departure, with a "
        f"{percent(1 - LEVEL)} interval over the random splits. The defaults were developed on "
        "these two sets."
    )
    columns = ["Departure", *(case_name(*case) for case in CASES)]
    title = "What each of MTR's departures is worth"
    return ReportTable("agarwal-roth-departures", title, caption, columns, rows)
