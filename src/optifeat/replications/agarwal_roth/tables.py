"""Agarwal and Roth's Tables 1 and 2, and the claims that rest on them."""

import math
from typing import Any

import numpy as np

from optifeat.replications.agarwal_roth.comparisons import (
    CASES,
    case_name,
    gains,
    published,
    series_at,
)
from optifeat.replications.claims import AGREEMENT_RULE, NOT_RUN, Claim, agreement, tally
from optifeat.report.comparisons.pairs import BETTER, WORSE, Comparison, leaders
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Number, PValue, ReportTable, Value
from optifeat.report.results import Results, Series
from optifeat.report.sections import display
from optifeat.wording import listed, p_equals

_TABLES = {"pima": "Table 1", "ionosphere": "Table 2"}
_NAMES = {"raw": "All inputs", "pca": "PCA", "mtr": "MTR"}
_FILE_ORDER = "-file-order"


def shown_error(results: Results, series: Series | None) -> Number:
    if series is None:
        return Number(math.nan)
    interval = results.interval(series)
    flipped = interval and (1 - interval[1], 1 - interval[0])
    return display.score(results.scale, 1 - series.mean, flipped, series.is_incomplete)


def claims(table: ComparisonTable) -> list[Claim]:
    found = zip(CASES, gains(table, "mtr", "pca"), strict=True)
    return [
        *(_lead(*case, gain) for case, gain in found),
        *(_inputs_are_best(table.results, dataset) for dataset in _TABLES),
    ]


def findings(table: ComparisonTable) -> list[str]:
    def outcome(test: str) -> str:
        marks = list(zip(CASES, gains(table, "mtr", "pca", test), strict=True))
        better, worse = (
            listed([case_name(*case) for case, one in marks if one.mark == mark]) or "none"
            for mark in (BETTER, WORSE)
        )
        return f"better than PCA in {better}, and worse in {worse}"

    if not any(one.was_tested for one in gains(table, "mtr", "pca")):
        return []
    return [
        "The paper tests no difference. In the four cases of its tables, over random splits, the "
        f"plain paired t-test finds MTR {outcome('paired_t')}.",
        f"The corrected test finds it {outcome('corrected_t')}.",
    ]


def elements(table: ComparisonTable) -> list[Element]:
    return [
        "The paper gives the size of one split of each set, but not its rows, its scaling or how "
        "its SVM copes with classes that overlap. We split each set in the file's own order, and "
        "also at random. Every method gets the same standardised columns and scikit-learn's SVC "
        "of degree 2. MTR's defaults were developed on these two sets.",
        *(_errors_table(table.results, dataset) for dataset in _TABLES),
        _gains_table(table),
    ]


def seeds_table(fits: dict[str, Any]) -> ReportTable:
    rows: list[list[Value]] = []
    for case in fits["cells"]:
        dataset, dimension = case["dataset"], str(case["dimension"])
        paper = Number(published()[dataset, "mtr", dimension], 2)
        ours = [median_and_range(case[svm], 2) for svm in ("own_svm", "study_svm")]
        rows.append([case_name(dataset, dimension), paper, *ours])
    caption = (
        f"Test error in per cent: the median and range over {len(fits['cells'][0]['own_svm'])} "
        "seeds of MTR's random starts. Its own SVM is the one with squared slacks whose bound it "
        "minimises."
    )
    columns = ["Case", "Paper", "With MTR's own SVM", "With the study's SVC"]
    return ReportTable(
        "agarwal-roth-seeds", "MTR on the files' order, by seed", caption, columns, rows
    )


def median_and_range(errors: list[float], digits: int = 1) -> Number:
    shown = 100 * np.array(errors)
    return Number(float(np.median(shown)), digits, interval=(shown.min(), shown.max()))


def _lead(dataset: str, dimension: str, ours: Comparison) -> Claim:
    paper = published()[dataset, "pca", dimension] - published()[dataset, "mtr", dimension]
    winner, loser = ("MTR", "PCA") if paper > 0 else ("PCA", "MTR")
    text = (
        f"On {case_name(dataset, dimension)} dimensions, {winner} errs less than {loser}, "
        f"by {abs(paper):.2f} points ({_TABLES[dataset]})."
    )
    rule = "The mean difference over the random splits has the same sign. This rule uses no test."
    if not ours.was_tested:
        return Claim(text, rule, NOT_RUN, None)
    evidence = (
        f"MTR errs {'less' if ours.gain > 0 else 'more'}, by {100 * abs(ours.gain):.1f} points; "
        f"by the corrected test, {p_equals(ours.pvalue)}."
    )
    return Claim(text, rule, evidence, ours.gain * paper > 0)


def _inputs_are_best(results: Results, dataset: str) -> Claim:
    text = f"On {dataset.capitalize()}, no reduction beats all the inputs ({_TABLES[dataset]})."
    rule = "No mean error of PCA or MTR over the random splits is lower. This rule uses no test."
    found = [series_at(results, *key) for key in published() if key[0] == dataset]
    if None in found:
        return Claim(text, rule, NOT_RUN, None)
    raw, *reductions = sorted(filter(None, found), key=lambda one: one.key.method != "raw")
    best = leaders(results, reductions)[0]
    evidence = (
        f"All inputs give {shown_error(results, raw).text()} %; the best reduction, "
        f"{_NAMES[best.key.method]} at {best.key.dimension}, gives "
        f"{shown_error(results, best).text()} %."
    )
    return Claim(text, rule, evidence, raw in leaders(results, [raw, best]))


def _errors_table(results: Results, dataset: str) -> ReportTable:
    rows: list[list[Value]] = []
    for (name, method, dimension), paper in published().items():
        if name == dataset:
            row: list[Value] = [_NAMES[method], dimension, Number(paper, 2)]
            for splitting in (dataset + _FILE_ORDER, dataset):
                ours = shown_error(results, series_at(results, splitting, method, dimension))
                row += [ours, agreement(paper, ours)]
            rows.append(row)
    caption = (
        f"Test error in per cent, with {display.confidence(results)} intervals: Clopper "
        "and Pearson's for the file's order, and corrected ones for the mean over random splits. "
        f"{AGREEMENT_RULE} File's order: {tally([row[4] for row in rows])}. "
        f"Random splits: {tally([row[6] for row in rows])}."
    )
    columns = ["Method", "Dimension", "Paper", "File's order", "Outcome on it"]
    columns += ["Random splits", "Outcome on them"]
    name = f"agarwal-roth-{_TABLES[dataset].lower().replace(' ', '-')}"
    return ReportTable(name, f"{_TABLES[dataset]}: {dataset.capitalize()}", caption, columns, rows)


def _gains_table(table: ComparisonTable) -> ReportTable:
    in_order = gains(table, "mtr", "pca", suffix=_FILE_ORDER)
    plain, corrected = (gains(table, "mtr", "pca", test) for test in ("paired_t", "corrected_t"))
    rows: list[list[Value]] = []
    for (name, width), single, loose, ours in zip(CASES, in_order, plain, corrected, strict=True):
        paper = published()[name, "pca", width] - published()[name, "mtr", width]
        rows.append(
            [
                case_name(name, width),
                Number(paper, 2, signed=True),
                display.gain(table.results.scale, single),
                display.gain(table.results.scale, ours),
                PValue(loose.pvalue),
                PValue(ours.pvalue),
            ]
        )
    caption = (
        "PCA's test error less MTR's, in points, so MTR is ahead above zero. "
        f"{display.explain_marks(table.results, [*corrected, *in_order])} Both columns of p-values "
        "carry that correction; the intervals do not."
    )
    columns = ["Case", "Paper", "File's order", "Random splits", "Plain t: p", "Corrected t: p"]
    return ReportTable("agarwal-roth-gains", "MTR against PCA", caption, columns, rows)
