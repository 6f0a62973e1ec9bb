"""Agarwal and Roth's Tables 1 and 2, and the claims that rest on them."""

import math
from collections.abc import Sequence

import numpy as np

from optifeat.replications.agarwal_roth.arms import (
    AS_PUBLISHED,
    CASES,
    DEFAULT,
    FILE_ORDER,
    MTR_DEPARTURES,
    Arm,
    case_name,
    lead,
    published,
    series_at,
)
from optifeat.replications.claims import (
    LEVEL,
    Claim,
    Measurement,
    like_the_published,
    shown,
    table_of,
)
from optifeat.report.comparisons import Comparison, on_one_dataset, shown_gain
from optifeat.report.document import BETTER, WORSE, Element, Number, ReportTable, Value
from optifeat.report.results import GUESSING, Results
from optifeat.study.cell import FULL
from optifeat.study.estimate import Estimate
from optifeat.study.significance import CORRECTED_T
from optifeat.wording import listed, percent

_TABLES = {"pima": "Table 1", "ionosphere": "Table 2"}
_NAMES = {"raw": "All inputs", "pca": "PCA", "mtr": "MTR"}


def shown_error(results: Results, series: Estimate | None) -> Number:
    if series is None:
        return Number(math.nan)
    interval = results.interval(series)
    flipped = interval and (1 - interval[1], 1 - interval[0])
    return results.scale().number(1 - series.mean, flipped, series.is_incomplete)


def claims(results: Results) -> list[Claim[Arm]]:
    return [
        *(_lead(results, *case) for case in CASES),
        *(_inputs_are_best(results, dataset) for dataset in _TABLES),
    ]


def finding(results: Results) -> str:
    found = list(zip(CASES, _mtr_over_pca(results, AS_PUBLISHED), strict=True))
    if not all(one.was_tested for _, one in found):
        return ""
    better, worse = (
        listed([case_name(*case) for case, one in found if one.mark == mark]) or "none"
        for mark in (BETTER, WORSE)
    )
    spreads = {case: _spread(results, *case).interval or (0, 0) for case in CASES}
    n_within = sum(low <= _paper_lead(*case) <= high for case, (low, high) in spreads.items())
    return (
        "Claims 1 to 6 are orders read from the paper's tables, which rest on one split and no "
        f"test. Of its four gaps between MTR and PCA, {n_within} lie within the range of our "
        f"single splits. The corrected test finds MTR better in {better}, and worse in {worse}."
    )


def on_the_file_order(results: Results) -> str:
    if (guess := results.estimates[GUESSING].get("ionosphere" + FILE_ORDER)) is None:
        return ""
    return (
        "In the file's own order, nearly all of Ionosphere's test rows are of one "
        f"class, so always guessing it errs on only {100 * (1 - guess.mean):.1f} %. Errors on "
        "that split say little, and the verdicts come from random splits."
    )


def elements(results: Results) -> list[Element]:
    return [
        *(_errors_table(results, dataset) for dataset in _TABLES),
        _gains_table(results),
        _departures_table(results),
    ]


def _paper_lead(dataset: str, width: str) -> float:
    return published()[dataset, "pca", width] - published()[dataset, "mtr", width]


def _pair(
    results: Results, arm: Arm, dataset: str, width: str
) -> tuple[Estimate | None, Estimate | None]:
    mtr, pca = (series_at(results, arm, dataset, method, width) for method in ("mtr", "pca"))
    return mtr, pca


def _mtr_over_pca(results: Results, arm: Arm) -> list[Comparison]:
    return compared([_pair(results, arm, *case) for case in CASES], LEVEL)


def compared(pairs: Sequence[Sequence[Estimate | None]], level: float) -> list[Comparison]:
    """Test the cases as one family. One that lacks a side has an empty comparison."""
    whole = [[one for one in pair if one] for pair in pairs if all(pair)]
    found = iter(on_one_dataset(whole, CORRECTED_T, level))
    return [next(found) if all(pair) else Comparison() for pair in pairs]


def marks(level: float) -> str:
    return (
        f"{BETTER} better and {WORSE} worse, by {CORRECTED_T.title} at level {level:g}, with "
        "Holm's correction over the four cases."
    )


def _lead(results: Results, dataset: str, width: str) -> Claim[Arm]:
    paper = _paper_lead(dataset, width)
    winner, loser = ("MTR", "PCA") if paper > 0 else ("PCA", "MTR")
    return Claim(
        f"On {case_name(dataset, width)} dimensions, {winner} errs less than {loser} "
        f"(the order in {_TABLES[dataset]}).",
        "PCA's mean error less MTR's, in points,",
        lambda arm: lead(*_pair(results, arm, dataset, width)),
        lambda arm: [arm.key(dataset, method, width) for method in ("mtr", "pca")],
        paper,
        **like_the_published(paper),
    )


def _inputs_are_best(results: Results, dataset: str) -> Claim[Arm]:
    raw = dataset, "raw", FULL
    reductions = [key for key in published() if key[0] == dataset and key != raw]

    def best_gain(arm: Arm) -> Measurement | None:
        inputs = series_at(results, arm, *raw)
        level = LEVEL / len(reductions)  # so that the intervals hold all at once
        found = [
            one for k in reductions if (one := lead(series_at(results, arm, *k), inputs, level))
        ]
        return Measurement(*np.max(found, axis=0)) if len(found) == len(reductions) else None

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
        f"Test error in per cent, with {percent(1 - results.settings.level)} "
        "intervals. " + on_the_file_order(results) * (dataset == "ionosphere")
    )
    columns = ["Method", "Dimension", "Paper", "As published", "Default"]
    columns += ["File's order, as published", "File's order, default"]
    name = f"agarwal-roth-{_TABLES[dataset].lower().replace(' ', '-')}"
    title = f"{_TABLES[dataset]}: {dataset.capitalize()}"
    return table_of(name, title, caption.strip(), columns, rows)


def _gains_table(results: Results) -> ReportTable:
    as_published, default = (_mtr_over_pca(results, arm) for arm in (AS_PUBLISHED, DEFAULT))
    rows: list[list[Value]] = [
        [
            case_name(*case),
            Number(_paper_lead(*case), 2, signed=True),
            *(shown_gain(results, one) for one in both),
            _spread(results, *case),
        ]
        for case, *both in zip(CASES, as_published, default, strict=True)
    ]
    caption = (
        "PCA's test error less MTR's over random splits, in points, so MTR is ahead above zero. "
        "The paper's figure is from one split, so the last column gives the median and the range "
        f"of our single splits. {marks(LEVEL)}"
    )
    columns = ["Case", "Paper", "As published", "Default", "Single splits, as published"]
    return table_of("agarwal-roth-gains", "MTR against PCA", caption, columns, rows)


def _spread(results: Results, dataset: str, width: str) -> Number:
    mtr, pca = _pair(results, AS_PUBLISHED, dataset, width)
    if mtr is None or pca is None:
        return Number(math.nan)
    found = 100 * (mtr.scores - pca.scores)
    return Number(float(np.median(found)), signed=True, interval=(found.min(), found.max()))


def _departures_table(results: Results) -> ReportTable:
    def gain(arm: Arm, dataset: str, width: str) -> Number:
        ours, theirs = (series_at(results, a, dataset, "mtr", width) for a in (arm, AS_PUBLISHED))
        return shown(lead(ours, theirs), signed=True)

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
    return table_of("agarwal-roth-departures", title, caption, columns, rows)
