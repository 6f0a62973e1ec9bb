"""Drawings from the numbers of `optifeat.exhibits.agarwal_roth`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing

from optifeat.report.figures.style import SOFT
from optifeat.report.palette import COLOURS


def line_problems(runs: dict[str, dict[str, Any]]) -> Drawing:
    drawing = Drawing((9, 1.6 * len(runs)), layout="constrained")
    grid = drawing.subplots(len(runs), 6, width_ratios=[1, 1, 1, 1, 1, 1.5], squeeze=False)
    for (title, run), (*panels, kernel, errors) in zip(runs.items(), grid, strict=True):
        names = np.repeat(title.split(" or "), 2)
        for axes, image, name in zip(panels, run["samples"], names, strict=True):
            axes.imshow(image, cmap="gray", vmin=-0.2, vmax=1)
            axes.set_title(name[0].upper() + name[1:])
            axes.set_axis_off()
        _kernel(kernel, run["kernels"][0], "Learned kernel")
        shown = [100 * run["learned"], 100 * run["raw"]]
        bars = errors.barh(["kernel", "pixels"], shown, 0.6, color=[COLOURS[0], SOFT])
        errors.bar_label(bars, fmt="%.1f", padding=3)
        errors.set(title="Test error (%)", xticks=[])
        errors.set_xlim(0, 130 * max(one["raw"] for one in runs.values()))
        errors.grid(False)
    return drawing


def kernels(weights: list[Any]) -> Drawing:
    drawing = Drawing((1.25 * len(weights), 1.5), layout="constrained")
    panels = drawing.subplots(1, len(weights), squeeze=False)[0]
    for number, (axes, kernel) in enumerate(zip(panels, weights, strict=True), start=1):
        _kernel(axes, kernel, f"Kernel {number}")
    return drawing


def coefficients(*runs: dict[str, Any]) -> Drawing:
    """Draw a row of panels for each run, its heaviest unit first."""
    drawing = Drawing((9, 2.1 * len(runs)), layout="constrained")
    for part, run in zip(drawing.subfigures(len(runs), squeeze=False).flat, runs, strict=True):
        panels = part.subplots(1, len(run["units"]), sharey=True)
        for axes, unit in zip(panels, np.argsort(run["weights"])[::-1], strict=True):
            bias, *slopes = run["units"][unit]
            axes.bar(0, bias, color="#aab2bc", linewidth=0)
            axes.bar(range(1, len(slopes) + 1), slopes, color=COLOURS[0], linewidth=0)
            axes.axhline(0, color=SOFT, linewidth=0.6)
            axes.set(title=f"Weight {run['weights'][unit]:.1f}", xlabel="Variable")
            axes.set_xticks([1, 5, 15, 25] if len(panels) > 2 else [1, 2, 3, 4, 5, 10, 15, 20, 25])
            axes.grid(False, axis="x")
        panels[0].set_ylabel(f"{len(panels)} features: coefficient")
    return drawing


def bounds(surveys: dict[str, dict[str, list[float]]], names: Sequence[str]) -> Drawing:
    drawing = Drawing((9, 2.2 * len(names)), layout="constrained")
    grid = drawing.subplots(len(names), len(surveys), sharey="col", squeeze=False)
    for name, row in zip(names, grid, strict=True):
        for axes, (title, survey) in zip(row, surveys.items(), strict=True):
            points = np.column_stack([survey[name], 100 * np.array(survey["error"])])
            axes.scatter(*points.T, 20, COLOURS[0], alpha=0.7, linewidths=0)
            lowest = points[points[:, 0].argmin()]
            axes.scatter(*lowest, 90, COLOURS[3], marker="*", linewidths=0)
            axes.set(title=title, xlabel=f"{name.capitalize()} bound")
            axes.locator_params(nbins=4)
            axes.margins(0.08)
        row[0].set_ylabel("Test error (%)")
    return drawing


def _kernel(axes: Axes, weights: list[list[float]], title: str) -> None:
    reach = np.abs(weights).max()
    axes.imshow(weights, cmap="RdBu_r", vmin=-reach, vmax=reach)
    axes.set_title(title)
    axes.set_axis_off()
