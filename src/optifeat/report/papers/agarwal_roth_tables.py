"""Agarwal and Roth's Tables 1 and 2, with our figures beside the published ones."""

import math
from functools import cache
from typing import Any

import numpy as np

from optifeat.report.comparison import Comparison, compare_runs, marks_explained
from optifeat.report.document import BETTER, WORSE, Block, Cell, Number, PValue, Table
from optifeat.report.papers.claims import (
    AGREEMENT_RULE,
    NOT_RUN,
    Claim,
    agreement,
    read_published,
    tally,
)
from optifeat.report.results import Results, Run
from optifeat.study.cell import FULL
from optifeat.wording import listed, p_equals, percent

CELLS = [("pima", "2"), ("pima", "4"), ("ionosphere", "4"), ("ionosphere", "12")]
_TABLES = {"pima": "Table 1", "ionosphere": "Table 2"}
_NAMES = {"raw": "All inputs", "pca": "PCA", "mtr": "MTR"}
_FILE_ORDER = "-file-order"


@cache
def published() -> dict[tuple[str, str, str], float]:
    """Return the test errors in per cent, by data set, method and dimension."""
    table = read_published("agarwal_roth.csv")
    return table.set_index(["dataset", "method", "dimension"])["error"].to_dict()


def cell_name(dataset: str, dimension: str | int) -> str:
    return f"{dataset.capitalize()} at {dimension}"


def run_of(results: Results, dataset: str, method: str, dimension: str) -> Run | None:
    run = results.run(dataset, method, "svm-poly2", dimension)
    return run if run and run.is_sound else None


def error_of(results: Results, run: Run | None) -> Number:
    if run is None:
        return Number(math.nan)
    interval = results.interval(run)
    flipped = interval and (1 - interval[1], 1 - interval[0])
    return results.scale.score(1 - run.mean, flipped, run.mark)


def gains(
    results: Results, method: str, over: str, test: str = "corrected_t", suffix: str = ""
) -> list[Comparison]:
    """Compare two methods in each of CELLS, with Holm's correction over the four."""
    pairs = [
        (run_of(results, name + suffix, method, width), run_of(results, name + suffix, over, width))
        for name, width in CELLS
    ]
    return compare_runs(results, pairs, test)


def claims(results: Results) -> list[Claim]:
    found = zip(CELLS, gains(results, "mtr", "pca"), strict=True)
    return [
        *(_lead(*cell, gain) for cell, gain in found),
        *(_inputs_are_best(results, dataset) for dataset in _TABLES),
    ]


def findings(results: Results) -> list[str]:
    def outcome(test: str) -> str:
        marks = list(zip(CELLS, gains(results, "mtr", "pca", test), strict=True))
        better, worse = (
            listed([cell_name(*cell) for cell, one in marks if one.mark == mark]) or "none"
            for mark in (BETTER, WORSE)
        )
        return f"better than PCA in {better}, and worse in {worse}"

    if not any(one.was_tested for one in gains(results, "mtr", "pca")):
        return []
    return [
        "The paper tests no difference. In the four cells of its tables, over random splits, the "
        f"plain paired t-test finds MTR {outcome('paired_t')}.",
        f"The corrected test finds it {outcome('corrected_t')}.",
    ]


def blocks(results: Results) -> list[Block]:
    return [
        "The paper gives the size of one split of each set, but not its rows, its scaling or how "
        "its SVM copes with classes that overlap. We split each set in the file's own order, and "
        "also at random. Every method gets the same standardised columns and scikit-learn's SVC "
        "of degree 2. MTR's defaults were developed on these two sets.",
        *(_errors_table(results, dataset) for dataset in _TABLES),
        _gains_table(results),
    ]


def seeds_table(exhibits: dict[str, Any]) -> Table:
    rows: list[list[Cell]] = []
    for cell in exhibits["cells"]:
        dataset, dimension = cell["dataset"], str(cell["dimension"])
        paper = Number(published()[dataset, "mtr", dimension], 2)
        ours = [median_and_range(cell[svm], 2) for svm in ("own_svm", "study_svm")]
        rows.append([cell_name(dataset, dimension), paper, *ours])
    caption = (
        f"Test error in per cent: the median and range over {len(exhibits['cells'][0]['own_svm'])} "
        "seeds of MTR's random starts. Its own SVM is the one with squared slacks whose bound it "
        "minimises."
    )
    columns = ["Cell", "Paper", "With MTR's own SVM", "With the study's SVC"]
    return Table("agarwal-roth-seeds", "MTR on the files' order, by seed", caption, columns, rows)


def median_and_range(errors: list[float], digits: int = 1) -> Number:
    shown = 100 * np.array(errors)
    return Number(float(np.median(shown)), digits, interval=(shown.min(), shown.max()))


def _lead(dataset: str, dimension: str, ours: Comparison) -> Claim:
    paper = published()[dataset, "pca", dimension] - published()[dataset, "mtr", dimension]
    winner, loser = ("MTR", "PCA") if paper > 0 else ("PCA", "MTR")
    text = (
        f"On {cell_name(dataset, dimension)} dimensions, {winner} errs less than {loser}, "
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
    keys = [key for key in published() if key[0] == dataset]
    errors = {key[1:]: error_of(results, run_of(results, *key)).value for key in keys}
    if np.isnan(list(errors.values())).any():
        return Claim(text, rule, NOT_RUN, None)
    raw = errors.pop(("raw", FULL))
    (method, dimension), least = min(errors.items(), key=lambda item: item[1])
    evidence = (
        f"All inputs give {raw:.1f} %; the best reduction, {_NAMES[method]} at {dimension}, "
        f"gives {least:.1f} %."
    )
    return Claim(text, rule, evidence, raw <= least)


def _errors_table(results: Results, dataset: str) -> Table:
    rows: list[list[Cell]] = []
    for (name, method, dimension), paper in published().items():
        if name == dataset:
            row: list[Cell] = [_NAMES[method], dimension, Number(paper, 2)]
            for splitting in (dataset + _FILE_ORDER, dataset):
                ours = error_of(results, run_of(results, splitting, method, dimension))
                row += [ours, agreement(paper, ours)]
            rows.append(row)
    caption = (
        f"Test error in per cent, with {percent(1 - results.settings.level)} intervals: Clopper "
        "and Pearson's for the file's order, and corrected ones for the mean over random splits. "
        f"{AGREEMENT_RULE} File's order: {tally([row[4] for row in rows])}. "
        f"Random splits: {tally([row[6] for row in rows])}."
    )
    columns = ["Method", "Dimension", "Paper", "File's order", "Outcome on it"]
    columns += ["Random splits", "Outcome on them"]
    name = f"agarwal-roth-{_TABLES[dataset].lower().replace(' ', '-')}"
    return Table(name, f"{_TABLES[dataset]}: {dataset.capitalize()}", caption, columns, rows)


def _gains_table(results: Results) -> Table:
    in_order = gains(results, "mtr", "pca", suffix=_FILE_ORDER)
    plain, corrected = (gains(results, "mtr", "pca", test) for test in ("paired_t", "corrected_t"))
    rows: list[list[Cell]] = []
    for (name, width), single, loose, ours in zip(CELLS, in_order, plain, corrected, strict=True):
        paper = published()[name, "pca", width] - published()[name, "mtr", width]
        rows.append(
            [
                cell_name(name, width),
                Number(paper, 2, signed=True),
                results.scale.gain(single.gain, single.interval),
                results.scale.gain(ours.gain, ours.interval, ours.mark),
                PValue(loose.pvalue),
                PValue(ours.pvalue),
            ]
        )
    caption = (
        "PCA's test error less MTR's, in points, so MTR is ahead above zero. "
        f"{marks_explained(results, 'corrected_t', 'the four cells')} Both columns of p-values "
        "carry that correction; the intervals do not."
    )
    columns = ["Cell", "Paper", "File's order", "Random splits", "Plain t: p", "Corrected t: p"]
    return Table("agarwal-roth-gains", "MTR against PCA", caption, columns, rows)
