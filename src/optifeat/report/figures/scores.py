"""What the plots of mean scores share: their panels, and points with intervals."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Transform

from optifeat.report.curves import Estimate
from optifeat.report.figures.labels import Key, Legend
from optifeat.report.figures.palette import Symbol
from optifeat.report.figures.style import DASHED, em, figure_width, marker, new_figure
from optifeat.report.scale import Scale

_MOST_RIVALS_IN_A_PANEL = 6


def dealt(methods: Sequence[str], *in_all: str | None) -> list[list[str]]:
    """Deal many methods over panels. Each has those named, if they are among them."""
    shared = [method for method in dict.fromkeys(in_all) if method and method in methods]
    rivals = [method for method in methods if method not in shared]
    count = max(math.ceil(len(rivals) / _MOST_RIVALS_IN_A_PANEL), 1)
    groups = np.array_split(np.arange(len(rivals)), count)
    return [shared + [rivals[i] for i in group] for group in groups]


def score_panels(
    scale: Scale, legends: Sequence[Sequence[Key]], room_below: float = 0
) -> tuple[Figure, list[Axes]]:
    """Return a panel under each legend. They share their scale of scores."""
    fitted = [Legend(keys) for keys in legends]
    plot_height = np.clip(0.46 * figure_width(), 1.2, 2.3)
    heights = [legend.height + plot_height + 4 * em() + room_below for legend in fitted]
    figure, panels = new_figure(sum(heights)), list[Axes]()
    parts = figure.subfigures(len(fitted), height_ratios=heights, hspace=0, squeeze=False)
    for part, legend in zip(parts.flat, fitted, strict=True):
        legend.draw(part)
        axes = part.add_subplot(ylabel=scale.label, sharey=panels[0] if panels else None)
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(visible=False, axis="x")
        panels.append(axes)
    return figure, panels


def draw_points(
    axes: Axes,
    scale: Scale,
    symbol: Symbol,
    points: Sequence[tuple[float, Estimate]],
    transform: Transform | None = None,
) -> None:
    """Draw each mean with its interval. One that lacks some splits is hollow."""
    transform = transform or axes.transData
    bars = [
        (x, scale.factor * end)
        for x, one in points
        if one.interval
        for end in (*one.interval, np.nan)
    ]
    if bars:
        xs, ys = zip(*bars, strict=True)
        axes.plot(xs, ys, color=symbol.colour, linewidth=0.7, alpha=0.7, transform=transform)
        axes.update_datalim(bars, updatex=False)  # Shifted lines do not count by themselves.
    for hollow in (False, True):
        means = [
            (x, scale.factor * one.series.mean)
            for x, one in points
            if one.series.has_scores and one.series.is_incomplete == hollow
        ]
        if means:
            xs, ys = zip(*means, strict=True)
            axes.plot(xs, ys, **marker(symbol, hollow=hollow), transform=transform, zorder=3)
            axes.update_datalim(means, updatex=False)
    axes.autoscale(axis="y")


def draw_level(
    axes: Axes, scale: Scale, colour: str, estimate: Estimate, dashes: tuple = DASHED
) -> None:
    """Draw a score to compare with as a line across the plot, and its interval as a band."""
    if estimate.interval:
        low, high = (scale.factor * end for end in estimate.interval)
        axes.axhspan(low, high, color=colour, alpha=0.11, linewidth=0)
    axes.axhline(scale.factor * estimate.series.mean, color=colour, linewidth=1, linestyle=dashes)
