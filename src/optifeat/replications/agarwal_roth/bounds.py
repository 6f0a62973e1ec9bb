"""The radius-margin and span bounds against the test error (Agarwal and Roth's section 4.2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from optifeat.replications.agarwal_roth.comparisons import CASES, case_name, gains, series_at
from optifeat.replications.agarwal_roth.tables import shown_error
from optifeat.replications.claims import Claim
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Number, ReportFigure, ReportTable, Value
from optifeat.report.figures.palette import COLOURS
from optifeat.report.figures.style import em, new_figure, panels_across
from optifeat.report.sections import display
from optifeat.wording import sentences

_BOUNDS = ("radius-margin", "span")
Survey = dict[str, list[float]]


def claims(fits: dict[str, Any]) -> list[Claim]:
    surveys = [survey for case in fits["cells"] for survey in case["surveys"]]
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


def elements(table: ComparisonTable, fits: dict[str, Any]) -> list[Element]:
    cases = {case_name(c["dataset"], c["dimension"]): c["surveys"] for c in fits["cells"]}
    surveys = next(iter(cases.values()))
    maps = (
        f"{len(surveys[0]['error'])} maps met on the way down the radius-margin bound from random "
        "starts, each with MTR's own SVM at a fixed gamma of 1 / columns"
    )
    rows: list[list[Value]] = [
        [
            name,
            *(_mean_correlation(found, bound) for bound in _BOUNDS),
            *(_mean_picked(found, bound) for bound in _BOUNDS),
        ]
        for name, found in cases.items()
    ]
    columns = [
        "Case",
        *(f"{what}, {b}" for what in ("Correlation", "Pick's error") for b in _BOUNDS),
    ]
    caption = (
        f"Means over {len(surveys)} random splits. On each, both bounds score the same {maps}. The "
        "correlation is Spearman's, with the test error. The pick is the map with the lowest "
        "bound, and its test error is in per cent."
    )
    return [
        ReportFigure(
            "agarwal-roth-bounds",
            "The bounds against the test error",
            f"On the first random split: {maps}. The star marks the lowest bound.",
            lambda: _draw_bounds({name: found[0] for name, found in cases.items()}, _BOUNDS),
        ),
        ReportTable(
            "agarwal-roth-picks", "Which bound picks the better map", caption, columns, rows
        ),
        _training_table(table),
    ]


def _training_table(table: ComparisonTable) -> ReportTable:
    results, found = table.results, gains(table, "mtr-span", "mtr")
    rows: list[list[Value]] = []
    for (name, width), gain in zip(CASES, found, strict=True):
        both = (series_at(results, name, method, width) for method in ("mtr", "mtr-span"))
        errors = [shown_error(results, series) for series in both]
        rows.append([case_name(name, width), *errors, display.gain(results.scale, gain)])
    caption = sentences(
        "Test error in per cent over the study's random splits, with MTR minimising each bound.",
        display.explain_marks(results, found),
    )
    columns = ["Case", "Radius-margin", "Span", "Span's gain"]
    return ReportTable(
        "agarwal-roth-span", "Which bound trains the better map", caption, columns, rows
    )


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


def _draw_bounds(surveys: dict[str, Survey], names: Sequence[str]) -> Figure:
    across = panels_across(14, len(surveys))
    down = -(-len(surveys) // across) * len(names)
    figure = new_figure(15 * em() * down)
    layout = figure.add_gridspec(down, across)
    for index, (title, survey) in enumerate(surveys.items()):
        block, column = divmod(index, across)
        for row, name in enumerate(names, start=block * len(names)):
            axes = figure.add_subplot(layout[row, column], xlabel=f"{name.capitalize()} bound")
            bounds, errors = np.array(survey[name]), 100 * np.array(survey["error"])
            axes.plot(bounds, errors, "o", color=COLOURS[0], alpha=0.6, ms=3.5, mew=0)
            lowest = bounds.argmin()
            axes.plot(bounds[lowest], errors[lowest], "*", color=COLOURS[3], ms=9, mec="k", mew=0.5)
            axes.set(title=title, ylabel="" if column else "Test error (%)")
            axes.locator_params(nbins=3)
            axes.margins(0.08)
    return figure
