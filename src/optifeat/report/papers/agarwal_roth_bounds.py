"""The radius-margin and span bounds against the test error (Agarwal and Roth's section 4.2)."""

from typing import Any

import numpy as np
from scipy.stats import spearmanr

from optifeat.report.comparison import marks_explained
from optifeat.report.document import Block, Cell, Figure, Number, Table
from optifeat.report.papers import agarwal_roth_drawings as drawings
from optifeat.report.papers.agarwal_roth_tables import CELLS, cell_name, error_of, gains, run_of
from optifeat.report.papers.claims import Claim
from optifeat.report.results import Results

_BOUNDS = ("radius-margin", "span")
Survey = dict[str, list[float]]


def claims(exhibits: dict[str, Any]) -> list[Claim]:
    surveys = [survey for cell in exhibits["cells"] for survey in cell["surveys"]]
    misses = sum(_picked(survey, _BOUNDS[0]) > min(survey["error"]) for survey in surveys)
    margin, span = (_mean_correlation(surveys, bound) for bound in _BOUNDS)
    by_margin, by_span = (_mean_picked(surveys, bound) for bound in _BOUNDS)
    return [
        Claim(
            "The test error does not always rise and fall with the bound (section 4.2).",
            "On some split, the map with the lowest bound does not have the lowest test error.",
            f"That happens on {misses} of {len(surveys)} splits.",
            misses > 0,
        ),
        Claim(
            "A sharper bound may estimate the error better (a suggestion in section 4.2).",
            "The span bound has the higher mean rank correlation with the test error.",
            f"Span {span}, radius-margin {margin}. The maps they pick err {by_span} % and "
            f"{by_margin} %.",
            span.value > margin.value,
        ),
    ]


def blocks(results: Results, exhibits: dict[str, Any]) -> list[Block]:
    cells = {cell_name(c["dataset"], c["dimension"]): c["surveys"] for c in exhibits["cells"]}
    surveys = next(iter(cells.values()))
    maps = (
        f"{len(surveys[0]['error'])} maps met on the way down the radius-margin bound from random "
        "starts, each with MTR's own SVM at a fixed gamma of 1 / columns"
    )
    rows: list[list[Cell]] = [
        [
            name,
            *(_mean_correlation(found, bound) for bound in _BOUNDS),
            *(_mean_picked(found, bound) for bound in _BOUNDS),
        ]
        for name, found in cells.items()
    ]
    columns = [
        "Cell",
        *(f"{what}, {b}" for what in ("Correlation", "Pick's error") for b in _BOUNDS),
    ]
    caption = (
        f"Means over {len(surveys)} random splits. On each, both bounds score the same {maps}. The "
        "correlation is Spearman's, with the test error. The pick is the map with the lowest "
        "bound, and its test error is in per cent."
    )
    return [
        Figure(
            "agarwal-roth-bounds",
            "The bounds against the test error",
            f"On the first random split: {maps}. The star marks the lowest bound.",
            lambda: drawings.bounds({name: found[0] for name, found in cells.items()}, _BOUNDS),
        ),
        Table("agarwal-roth-picks", "Which bound picks the better map", caption, columns, rows),
        _training_table(results),
    ]


def _training_table(results: Results) -> Table:
    rows: list[list[Cell]] = []
    for (name, width), gain in zip(CELLS, gains(results, "mtr-span", "mtr"), strict=True):
        runs = [run_of(results, name, method, width) for method in ("mtr", "mtr-span")]
        rows.append(
            [
                cell_name(name, width),
                *(error_of(results, run) for run in runs),
                results.scale.gain(gain.gain, gain.interval, gain.mark),
            ]
        )
    caption = (
        "Test error in per cent over the study's random splits, with MTR minimising each bound. "
        + marks_explained(results, "corrected_t", "the four cells")
    )
    columns = ["Cell", "Radius-margin", "Span", "Span's gain"]
    return Table("agarwal-roth-span", "Which bound trains the better map", caption, columns, rows)


def _picked(survey: Survey, bound: str) -> float:
    return survey["error"][np.argmin(survey[bound])]


def _mean_picked(surveys: list[Survey], bound: str) -> Number:
    return Number(100 * float(np.mean([_picked(survey, bound) for survey in surveys])))


def _mean_correlation(surveys: list[Survey], bound: str) -> Number:
    """A split on which every map errs alike has no ranks, and counts as zero."""
    found = [
        spearmanr(survey[bound], survey["error"]).statistic if np.ptp(survey["error"]) else 0
        for survey in surveys
    ]
    return Number(float(np.mean(found)), 2)
