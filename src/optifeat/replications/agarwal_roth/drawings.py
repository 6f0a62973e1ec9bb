"""Agarwal and Roth's Figures 1 and 2: learned kernels, and learned coefficients."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optifeat.report.figures.style import SOFT, em, figure_width, new_figure, panels_across
from optifeat.report.symbols import COLOURS


def draw_line_problems(draws: dict[str, dict[str, Any]]) -> Figure:
    is_wide = panels_across(8, 7) == 7
    mosaic, across = ("abcdkee", 7) if is_wide else ("abcd;kkee", 4)
    row_height = figure_width() / across + 1.5 * em()
    figure = new_figure(len(draws) * row_height * (1 if is_wide else 2))
    parts = figure.subfigures(len(draws), squeeze=False).flat
    for (title, draw), part in zip(draws.items(), parts, strict=True):
        *panels, kernel, errors = map(part.subplot_mosaic(mosaic).__getitem__, "abcdke")
        names = np.repeat(title.split(" or "), 2)
        for axes, image, name in zip(panels, draw["samples"], names, strict=True):
            axes.imshow(image, cmap="gray", vmin=-0.2, vmax=1)
            axes.set_title(name[0].upper() + name[1:])
            axes.set_axis_off()
        _draw_kernel(kernel, draw["kernels"][0], "Learned kernel")
        shown = [100 * draw["learned"], 100 * draw["raw"]]
        bars = errors.barh(["kernel", "pixels"], shown, 0.6, color=[COLOURS[0], SOFT])
        errors.bar_label(bars, fmt="%.1f", padding=3)
        errors.set(title="Test error (%)", xticks=[])
        errors.set_xlim(0, 130 * max(one["raw"] for one in draws.values()))
        errors.grid(False)
    return figure


def draw_kernels(weights: list[Any]) -> Figure:
    across = panels_across(6, len(weights))
    down = math.ceil(len(weights) / across)
    figure = new_figure(down * (min(figure_width() / across, 1.25) + 2.5 * em()))
    for number, kernel in enumerate(weights, start=1):
        _draw_kernel(figure.add_subplot(down, across, number), kernel, f"Kernel {number}")
    return figure


def draw_coefficients(*draws: dict[str, Any]) -> Figure:
    """Draw a group of panels for each draw, its heaviest unit first."""
    counts = [len(draw["units"]) for draw in draws]
    downs = [math.ceil(count / panels_across(10, count)) for count in counts]
    heights = [em() * (10 * down + 4.5) for down in downs]
    figure = new_figure(sum(heights))
    parts = figure.subfigures(len(draws), height_ratios=heights, squeeze=False).flat
    for part, draw, count, down in zip(parts, draws, counts, downs, strict=True):
        across = panels_across(10, count)
        panels = part.subplots(down, across, sharey=True, squeeze=False).ravel()
        for axes, unit in zip(panels, np.argsort(draw["weights"])[::-1], strict=False):
            bias, *slopes = draw["units"][unit]
            axes.bar(0, bias, color="#aab2bc", linewidth=0)
            axes.bar(range(1, len(slopes) + 1), slopes, color=COLOURS[0], linewidth=0)
            axes.axhline(0, color=SOFT, linewidth=0.6)
            axes.set_title(f"Weight {draw['weights'][unit]:.1f}")
            is_wide = figure_width() / across > 25 * em()
            axes.set_xticks([1, 2, 3, 4, 5, 10, 15, 20, 25] if is_wide else [1, 5, 15, 25])
            axes.grid(False, axis="x")
        for unused in panels[count:]:
            unused.remove()
        part.supxlabel("Variable")
        part.supylabel(f"{count} features: coefficient")
    return figure


def _draw_kernel(axes: Axes, weights: list[list[float]], title: str) -> None:
    reach = np.abs(weights).max()
    axes.imshow(weights, cmap="RdBu_r", vmin=-reach, vmax=reach)
    # In grey, red and blue look alike.
    rows, columns = np.nonzero(np.array(weights) < 0)
    axes.plot(columns, rows, ".", color="white", markeredgecolor="black", mew=0.4, ms=4)
    axes.set_title(title)
    axes.set_axis_off()
