"""Score against dimension on one data set."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.style import FAINT, label, side_legend
from optifeat.report.results import Results, Series
from optifeat.study.cell import dimension_order
from optifeat.study.config.presets import RAW

_MOST_IN_A_PANEL = 7
_PANEL_INCHES, _GAP_INCHES = 2.5, 0.45


def draw_dimensions(results: Results, by_method: Mapping[str, list[Series]]) -> Figure:
    """Every series must have scores. Many methods are dealt over panels."""
    rivals = [method for method in by_method if method != RAW]
    groups = np.array_split(np.arange(len(rivals)), math.ceil(len(rivals) / _MOST_IN_A_PANEL))
    asked = {series.key.dimension for own in by_method.values() for series in own}
    dimensions = sorted(asked, key=dimension_order)
    height = len(groups) * (_PANEL_INCHES + _GAP_INCHES) - _GAP_INCHES
    figure = Figure((min(8.4, 2.4 + 0.95 * len(dimensions)), height))
    whole = {"left": 0, "right": 1, "bottom": 0, "top": 1, "hspace": _GAP_INCHES / _PANEL_INCHES}
    panels = figure.subplots(len(groups), sharey=True, squeeze=False, gridspec_kw=whole)[:, 0]
    for axes, group in zip(panels, groups, strict=True):
        shown = [RAW] * (RAW in by_method) + [rivals[index] for index in group]
        _draw_panel(axes, results, {method: by_method[method] for method in shown}, dimensions)
    panels[-1].set_xlabel("Dimension")
    return figure


def _draw_panel(
    axes: Axes, results: Results, by_method: Mapping[str, list[Series]], dimensions: list[str]
) -> None:
    symbols = {method: method_symbols(results)[method] for method in by_method}
    points = _points(results, by_method, dimensions)
    colours = {method: symbol.colour for method, symbol in symbols.items()}
    for raw in points[points["method"] == RAW].itertuples():
        axes.axhspan(raw.low, raw.high, color=colours[RAW], alpha=0.11, linewidth=0)
        axes.axhline(raw.score, color=colours[RAW], linewidth=1, linestyle=(0, (4, 3)))
    ranges = points["x"], points["low"], points["high"]
    axes.vlines(*ranges, colors=list(points["method"].map(colours)), linewidth=1, alpha=0.55)
    if len(curves := points[points["numbered"]]):
        sns.lineplot(
            curves,
            x="x",
            y="score",
            hue="method",
            palette=colours,
            estimator=None,
            legend=False,
            ax=axes,
        )
    for (method, is_whole), own in points.groupby(["method", "is_whole"], sort=False):
        colour, marker = symbols[method]
        face, edge, edge_width = (colour, "white", 0.4) if is_whole else ("white", colour, 1)
        axes.plot(*own[["x", "score"]].to_numpy().T, marker, mfc=face, mec=edge, mew=edge_width)
    if 0 < (numbered := sum(map(str.isdigit, dimensions))) < len(dimensions):
        axes.axvline(numbered - 0.5, color=FAINT, linewidth=1.5, zorder=0)
    axes.set_xticks(range(len(dimensions)), [label(name) for name in dimensions])
    axes.set(xlim=(-0.5, len(dimensions) - 0.5), xlabel="", ylabel=results.scale.label)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(visible=False, axis="x")
    side_legend(axes, symbols)


def _points(
    results: Results, by_method: Mapping[str, list[Series]], dimensions: list[str]
) -> pd.DataFrame:
    """Methods stand a little apart at each dimension, so that their intervals can be seen."""
    step = min(0.12, 0.66 / len(by_method))
    rows = []
    for place, (method, own) in enumerate(by_method.items()):
        for series in own:
            x = dimensions.index(series.key.dimension) + step * (place - (len(by_method) - 1) / 2)
            values = (series.mean, *(results.interval(series) or (series.mean, series.mean)))
            shown = [results.scale.factor * value for value in values]
            rows.append(
                (method, x, series.key.dimension.isdigit(), not series.is_incomplete, *shown)
            )
    columns = ["method", "x", "numbered", "is_whole", "score", "low", "high"]
    return pd.DataFrame(rows, columns=columns)
