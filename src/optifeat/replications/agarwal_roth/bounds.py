"""The radius-margin and span bounds against the test error (Agarwal and Roth's section 4.2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from optifeat.replications.agarwal_roth.arms import (
    AS_PUBLISHED,
    CASES,
    DEFAULT,
    Arm,
    case_name,
    fits_of,
    series_at,
)
from optifeat.replications.agarwal_roth.tables import compared, marks, shown_error
from optifeat.replications.claims import Claim, mean_of, table_of
from optifeat.report.comparisons import shown_gain
from optifeat.report.document import Element, Number, ReportFigure, ReportTable, Value
from optifeat.report.figures.style import em, new_figure, panels_across
from optifeat.report.results import Results
from optifeat.report.symbols import COLOURS
from optifeat.wording import sentences

_BOUNDS = ("radius-margin", "span")
_MONOTONIC = 90
Survey = dict[str, list[float]]


def claims(fits: dict[str, Any]) -> list[Claim[Arm]]:
    def correlations(arm: Arm, bound: str) -> np.ndarray:
        """Return one for each seed, since a data set's cases share that seed's split."""
        cases = fits_of(fits, arm).get("cells", [])
        found = [[_correlation(one, bound) for one in case["surveys"]] for case in cases]
        return 100 * np.mean(found, axis=0) if found else np.array([])

    return [
        Claim(
            "The test error does not always rise and fall with the bound (section 4.2).",
            "Their mean rank correlation, times 100,",
            lambda arm: mean_of(correlations(arm, "radius-margin")),
            lambda _: None,
            below=_MONOTONIC,
        ),
        Claim(
            "A sharper bound may estimate the error better (a suggestion in section 4.2).",
            "The span bound's lead in that correlation",
            lambda arm: mean_of(correlations(arm, "span") - correlations(arm, "radius-margin")),
            lambda _: None,
            above=0,
        ),
    ]


def elements(results: Results, fits: dict[str, Any]) -> list[Element]:
    own = fits_of(fits, AS_PUBLISHED)
    cases = {case_name(c["dataset"], c["dimension"]): c["surveys"] for c in (own or fits)["cells"]}
    surveys = next(iter(cases.values()))
    maps = (
        f"{len(surveys[0]['error'])} maps met on the way down the radius-margin bound from random "
        f"starts, {'as published' if own else 'by L-BFGS at a gamma of 1 / columns'}"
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
        table_of("agarwal-roth-picks", "Which bound picks the better map", caption, columns, rows),
        _training_table(results),
    ]


def _training_table(results: Results) -> ReportTable:
    arms = DEFAULT._replace(mtr="mtr-span"), DEFAULT
    both = ([series_at(results, arm, name, "mtr", width) for name, width in CASES] for arm in arms)
    pairs = list(zip(*both, strict=True))
    found = compared(pairs, results.settings.level)
    rows: list[list[Value]] = []
    for case, (span, margin), gain in zip(CASES, pairs, found, strict=True):
        errors = [shown_error(results, series) for series in (margin, span)]
        rows.append([case_name(*case), *errors, shown_gain(results, gain)])
    caption = sentences(
        "Test error in per cent over the random splits, with our default MTR on each bound.",
        marks(results.settings.level),
    )
    columns = ["Case", "Radius-margin", "Span", "Span's gain"]
    return table_of(
        "agarwal-roth-span", "Which bound trains the better map", caption, columns, rows
    )


def _picked(survey: Survey, bound: str) -> float:
    return survey["error"][np.argmin(survey[bound])]


def _mean_picked(surveys: list[Survey], bound: str) -> Number:
    return Number(100 * float(np.mean([_picked(survey, bound) for survey in surveys])))


def _correlation(survey: Survey, bound: str) -> float:
    """A split on which every map errs alike has no ranks, and counts as zero."""
    return spearmanr(survey[bound], survey["error"]).statistic if np.ptp(survey["error"]) else 0


def _mean_correlation(surveys: list[Survey], bound: str) -> Number:
    return Number(float(np.mean([_correlation(survey, bound) for survey in surveys])), 2)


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
