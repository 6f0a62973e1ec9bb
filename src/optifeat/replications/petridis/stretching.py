"""Figures of what ISONLFS learns, from the extra fits."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from optifeat.report.document import ReportFigure, Section
from optifeat.report.figures.palette import COLOURS, MARKERS
from optifeat.report.figures.style import SOFT, label

_EDGE_TO_EDGE = {"left": 0, "right": 1, "bottom": 0, "top": 1}
_LINE = "#c5ccd4"
_PANELS_ACROSS, _SMALL_PANELS_ACROSS = 5, 10
_MOST_LARGE_PANELS = 20


def stretching_section(fits: dict[str, Any]) -> Section:
    plane = fits["plane"]
    figure_2 = ReportFigure(
        "petridis-figure-2",
        "Figure 2: a plane before and after local stretching",
        f"{len(plane['classes'])} synthetic points on a chequered plane. ISONLFS widens the bands "
        "in which the class changes often, and the grid lines move with the points. Its penalty "
        f"is {plane['penalty']:g} here, below the default, so that the stretch is plain to see. "
        f"Accuracy is measured on {plane['new_rows']:,} new points.",
        partial(stretched_plane, fits),
    )
    curves = [
        ReportFigure(
            f"petridis-stretch-{name}",
            f"Learned stretches on {name}",
            "The slope of each column's map, from ISONLFS with its defaults on all the rows. "
            "Above 1, a difference in that range counts for more than after standardising. A "
            "stretch reflects both how crowded the range is and how much it tells of the class.",
            partial(stretch_curves, fits, name),
        )
        for name in fits["curves"]
    ]
    return Section("stretching", "What ISONLFS learns", [figure_2, *curves])


def stretched_plane(fits: dict[str, Any]) -> Figure:
    """Draw the same points and grid lines before and after local stretching."""
    plane = fits["plane"]
    classes = np.array(plane["classes"])
    figure = Figure((7.6, 3.7))
    panels = figure.subplots(1, 2, gridspec_kw={**_EDGE_TO_EDGE, "wspace": 0.06})
    for axes, when in zip(panels, ("before", "after"), strict=True):
        view = plane[when]
        points, (xs, ys) = np.array(view["points"]), np.transpose(view["lines"])
        axes.vlines(xs, ys[0], ys[-1], color=_LINE, linewidth=0.6, zorder=1)
        axes.hlines(ys, xs[0], xs[-1], color=_LINE, linewidth=0.6, zorder=1)
        for k in np.unique(classes):
            axes.scatter(*points[classes == k].T, 11, COLOURS[k], marker=MARKERS[k], linewidths=0)
        axes.set_title(f"{when.capitalize()}: k-NN accuracy {view['accuracy']:.1%} on new points")
        axes.set_aspect("equal", anchor="N")
        axes.margins(0.015)
        axes.set_axis_off()
    return figure


def stretch_curves(fits: dict[str, Any], dataset: str) -> Figure:
    """Draw each column's stretch against its value, for one of the keys of `fits["curves"]`."""
    curves = fits["curves"][dataset]
    is_small = len(curves) > _MOST_LARGE_PANELS
    across = _SMALL_PANELS_ACROSS if is_small else min(_PANELS_ACROSS, len(curves))
    down = math.ceil(len(curves) / across)
    figure = Figure((8.4, down * (0.95 if is_small else 1.4)))
    spacing = {**_EDGE_TO_EDGE, "wspace": 0.22, "hspace": 0.7 if is_small else 0.45}
    panels = figure.subplots(down, across, sharey=True, squeeze=False, gridspec_kw=spacing).ravel()
    for axes, curve in zip(panels, curves, strict=False):
        axes.axhline(1, color=SOFT, linewidth=0.6)
        axes.stairs(curve["stretches"], curve["knots"], baseline=None, color=COLOURS[0], lw=1.4)
        axes.set_title(label(curve["name"], 13 if is_small else 22), fontsize=7 if is_small else 9)
        axes.locator_params(axis="x", nbins=2 if is_small else 3)
        axes.tick_params(labelsize=6 if is_small else 8, pad=0)
        axes.grid(False, axis="x")
    panels[0].set_yscale("log", base=2)
    panels[0].yaxis.set_major_formatter("{x:.3g}")
    for unused in panels[len(curves) :]:
        unused.remove()
    figure.supxlabel("Value of the column", y=-0.4 / figure.get_figheight(), fontsize=9)
    figure.supylabel("Stretch (1 = standardised)", x=-0.075, fontsize=9)
    return figure
