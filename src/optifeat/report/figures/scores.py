"""The plots of mean scores: along an axis on one data set, and against the time to fit."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from optifeat.report.curves import DIMENSION, VARIANT, CurveSet
from optifeat.report.document import INCOMPLETE
from optifeat.report.figures.style import (
    DASHED,
    Legend,
    LegendEntry,
    em,
    figure_width,
    fitted,
    marker,
    new_figure,
    text_width,
)
from optifeat.report.results import Pipeline, Results, Scale

SHORTEST_SECONDS = 1e-4
_MOST_RIVALS_IN_A_PANEL = 6
_DOTTED = (0, (1, 1.5))
_LEAST_RATIO_FOR_LOG = 8
_STEP_POINTS = 2.6  # between pipelines at one place, so that their intervals can be seen
_TURNED_NAME_INCHES = 1.1


def draw_fit_time(results: Results, points: Mapping[Pipeline, tuple[float, float]]) -> Figure:
    """`points` holds each pipeline's seconds and score."""
    entries = [(results.name(one), marker(results.symbol(one))) for one in points]
    figure, (axes,) = _score_panels(results.scale(), [entries])
    seconds, scores = np.array(list(points.values())).T
    seconds, scores = np.maximum(seconds, SHORTEST_SECONDS), results.scale().factor * scores
    left, right = seconds.min() / 2.5, seconds.max() * 2.5
    quickest_first, sign = np.argsort(seconds, kind="stable"), results.metric.sign
    frontier = sign * np.maximum.accumulate(sign * scores[quickest_first])
    corners = [*seconds[quickest_first], right], [*frontier, frontier[-1]]
    axes.step(*corners, where="post", color="#aab2bc", zorder=1)
    for pipeline, x, y in zip(points, seconds, scores, strict=True):
        axes.plot(x, y, **marker(results.symbol(pipeline), 1.4))
    axes.set(xscale="log", xlabel="Seconds to fit", xlim=(left, right))
    axes.margins(y=0.1)
    axes.grid(visible=True, axis="x")
    steps = (1, 3) if right / left < 100 else (1,)
    most_ticks = max(int(figure_width() / em() / 5), 4)
    axes.xaxis.set_major_locator(LogLocator(subs=steps, numticks=most_ticks))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    return figure


def draw_curves(curves: CurveSet) -> Figure:
    results, values = curves.results, list(curves.places.values())
    names = [value for value in values if isinstance(value, str)]
    xs = np.arange(len(names)) if names else np.array(values, dtype=float)
    room = figure_width() - 6 * em()
    ticks, are_turned = _category_ticks(names, room)
    groups = _dealt(list(curves.lines), (results.settings.baseline, results.settings.focus))
    legends = [_legend_entries(curves, group) for group in groups]
    figure, panels = _score_panels(
        results.scale(curves.dataset), legends, max(map(text_width, ticks)) if are_turned else 0
    )
    for axes, group in zip(panels, groups, strict=True):
        if names:
            axes.set_xticks(xs, ticks, rotation=90 * are_turned)
            axes.set(xlim=(-0.5, len(xs) - 0.5), xlabel=fitted(curves.axis_title, room))
        else:
            _number_axis(axes, xs, curves.axis_title, room)
        for place, pipeline in enumerate(group):
            _draw_line(axes, curves, pipeline, xs, _STEP_POINTS * (place - (len(group) - 1) / 2))
        _draw_levels(axes, curves)
    return figure


def _draw_line(axes: Axes, curves: CurveSet, pipeline: Pipeline, xs: NDArray, shift: float) -> None:
    """Draw each mean with its interval. One that lacks some splits is hollow."""
    results, factor = curves.results, curves.results.metric.factor
    symbol, estimates = results.symbol(pipeline), curves.lines[pipeline]
    shifted = offset_copy(axes.transData, axes.figure.figure, x=shift, units="points")
    line: dict[str, Any] = {"color": symbol.colour, "transform": shifted}
    joined = []
    for x, (place, value) in zip(xs, curves.places.items(), strict=True):
        estimate = estimates.get(place)
        is_number = place.isdigit() if curves.axis == DIMENSION else not isinstance(value, str)
        if estimate and is_number:
            # The line breaks at a point with failures, whose mean is of the splits that worked.
            joined.append((x, factor * estimate.mean if estimate.is_rankable else np.nan))
        if estimate and estimate.has_scores:
            ends = factor * np.array(results.interval(estimate) or [estimate.mean] * 2)
            axes.plot([x, x], ends, linewidth=0.7, alpha=0.7, **line)
            axes.update_datalim([(x, end) for end in ends], updatex=False)  # Shifted, it would not.
            point = marker(symbol, hollow=estimate.is_incomplete)
            axes.plot(x, factor * estimate.mean, **point, transform=shifted, zorder=3)
    is_baseline = curves.axis != VARIANT and pipeline.method == results.settings.baseline
    if joined:
        axes.plot(*zip(*joined, strict=True), linestyle=DASHED if is_baseline else "-", **line)
    axes.autoscale(axis="y")


def _draw_levels(axes: Axes, curves: CurveSet) -> None:
    """Draw each as a line across the plot, and its interval as a band."""
    results, factor = curves.results, curves.results.metric.factor
    for pipeline, estimate in curves.levels.items():
        if interval := results.interval(estimate):
            colour = results.symbol(pipeline).colour
            axes.axhspan(*(factor * end for end in interval), color=colour, alpha=0.11, linewidth=0)
        if estimate.has_scores:
            axes.axhline(factor * estimate.mean, **_level_style(curves, pipeline))


def _level_style(curves: CurveSet, pipeline: Pipeline) -> dict:
    dashes = _DOTTED if pipeline in curves.lines else DASHED
    return {"color": curves.results.symbol(pipeline).colour, "linestyle": dashes, "linewidth": 1}


def _legend_entries(curves: CurveSet, pipelines: list[Pipeline]) -> list[LegendEntry]:
    entries = [(one.method, marker(curves.results.symbol(one))) for one in pipelines]
    for one, estimate in curves.levels.items():
        if estimate.has_scores:
            name = "chosen on inner folds" if one in curves.lines else one.method
            entries.append((name + INCOMPLETE * estimate.is_incomplete, _level_style(curves, one)))
    shown = [estimate for one in pipelines for estimate in curves.lines[one].values()]
    if any(estimate.has_scores and estimate.is_incomplete for estimate in shown):
        entries.append(("hollow: some splits only", {"linestyle": ""}))
    return entries


def _dealt(pipelines: list[Pipeline], in_all: Sequence[str | None]) -> list[list[Pipeline]]:
    """Deal many pipelines over panels. Each panel has those of the methods `in_all`."""
    shared = [one for one in pipelines if one.method in in_all]
    rivals = [one for one in pipelines if one not in shared]
    count = max(math.ceil(len(rivals) / _MOST_RIVALS_IN_A_PANEL), 1)
    groups = np.array_split(np.arange(len(rivals)), count)
    return [shared + [rivals[i] for i in group] for group in groups]


def _score_panels(
    scale: Scale, entries: Sequence[Sequence[LegendEntry]], room_below: float = 0
) -> tuple[Figure, list[Axes]]:
    """Return a panel under each legend. They share their scale of scores."""
    legends = list(map(Legend, entries))
    plot_height = np.clip(0.46 * figure_width(), 1.2, 2.3)
    heights = [legend.height + plot_height + 4 * em() + room_below for legend in legends]
    figure, panels = new_figure(sum(heights)), list[Axes]()
    parts = figure.subfigures(len(legends), height_ratios=heights, hspace=0, squeeze=False)
    for part, legend in zip(parts.flat, legends, strict=True):
        legend.draw(part)
        axes = part.add_subplot(
            ylabel=fitted(scale.label, plot_height + 3 * em(), True),
            sharey=panels[0] if panels else None,
        )
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(visible=False, axis="x")
        panels.append(axes)
    return figure, panels


def _category_ticks(names: list[str], room: float) -> tuple[list[str], bool]:
    """Return the labels, and whether they must be turned to fit side by side."""
    slot = room / max(len(names), 1) - 0.5 * em()
    if slot > 6 * em() or all(text_width(name) <= slot for name in names):
        return [fitted(name, slot, two_lines=True) for name in names], False
    return [fitted(name, _TURNED_NAME_INCHES, two_lines=slot > 2 * em()) for name in names], True


def _number_axis(axes: Axes, xs: NDArray, title: str, room: float) -> None:
    """Take the scale that spreads the values more evenly, and tick the values themselves."""
    xs, remark = np.unique(xs), ""
    if _suits_log(xs):
        if xs[0] > 0:
            axes.set_xscale("log")
            remark = " (log scale)"
        else:  # Zero stands one usual step to the left of the rest.
            step = float(np.median(np.diff(np.log10(xs[1:]))))
            axes.set_xscale("symlog", linthresh=xs[1], linscale=0.9 * step)
            remark = f" (log scale from {_number(xs[1])})"
    axes.set_xlabel(fitted(title + remark, room, two_lines=True))
    to_axis = axes.xaxis.get_transform()
    spots = to_axis.transform(xs)
    span = np.ptp(spots) or abs(spots[0]) or 1
    pad = span * max(0.06, 0.13 / room)
    axes.set_xlim(*to_axis.inverted().transform(np.array([spots[0] - pad, spots[-1] + pad])))
    ticks, right_edge = [], -math.inf
    for x, inches in zip(xs, spots / (span + 2 * pad) * (room - em()), strict=True):
        half = text_width(_number(x)) / 2 + 0.2 * em()
        if inches - half > right_edge:
            ticks.append(x)
            right_edge = inches + half
    axes.set_xticks(ticks, list(map(_number, ticks)))
    axes.xaxis.set_minor_locator(NullLocator())


def _suits_log(rising: NDArray) -> bool:
    positive = rising[rising > 0]
    if rising[0] < 0 or len(rising) < 3 or positive[-1] < _LEAST_RATIO_FOR_LOG * positive[0]:
        return False
    linear, log = np.diff(rising), np.diff(np.log(positive))
    return log.std() / log.mean() < linear.std() / linear.mean()


def _number(value: float) -> str:
    text = f"{value:.0f}" if 1e3 <= abs(value) < 1e6 and value == round(value) else f"{value:.4g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("-", "\N{MINUS SIGN}")
