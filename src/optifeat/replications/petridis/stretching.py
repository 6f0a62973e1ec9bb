"""Figures of what ISONLFS learns, from the extra fits."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from optifeat.report.document import ReportFigure
from optifeat.report.figures.style import (
    SOFT,
    em,
    figure_width,
    fitted,
    marker,
    new_figure,
    panels_across,
)
from optifeat.report.symbols import COLOURS, symbols_for

_LINE = "#c5ccd4"
_MOST_LARGE_PANELS = 20


def stretching_figures(fits: dict[str, Any]) -> list[ReportFigure]:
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
    return [figure_2, *curves]


def stretched_plane(fits: dict[str, Any]) -> Figure:
    """Draw the same points and grid lines before and after local stretching."""
    plane = fits["plane"]
    classes, side = np.array(plane["classes"]).astype(str), figure_width() / 2
    figure = new_figure(side + 2.5 * em())
    panels = figure.subplots(1, 2)
    for axes, when in zip(panels, ("before", "after"), strict=True):
        view = plane[when]
        points, (xs, ys) = np.array(view["points"]), np.transpose(view["lines"])
        axes.vlines(xs, ys[0], ys[-1], color=_LINE, linewidth=0.6, zorder=1)
        axes.hlines(ys, xs[0], xs[-1], color=_LINE, linewidth=0.6, zorder=1)
        for name, symbol in symbols_for(sorted(set(classes))).items():
            axes.plot(*points[classes == name].T, **marker(symbol, min(0.3 * side, 0.65)))
        title = f"{when.capitalize()}: k-NN accuracy {view['accuracy']:.1%} on new points"
        axes.set_title(fitted(title, side - em(), two_lines=True))
        axes.set_aspect("equal", anchor="N")
        axes.margins(0.015)
        axes.set_axis_off()
    return figure


def stretch_curves(fits: dict[str, Any], dataset: str) -> Figure:
    """Draw each column's stretch against its value, for one of the keys of `fits["curves"]`."""
    curves = fits["curves"][dataset]
    is_small = len(curves) > _MOST_LARGE_PANELS
    across = panels_across(6 if is_small else 10, len(curves))
    down = math.ceil(len(curves) / across)
    figure = new_figure(em() * (down * (6.5 if is_small else 10) + 2))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    room = (figure_width() - 5 * em()) / across - em()
    for axes, curve in zip(panels, curves, strict=False):
        axes.axhline(1, color=SOFT, linewidth=0.6)
        axes.stairs(curve["stretches"], curve["knots"], baseline=None, color=COLOURS[0], lw=1.2)
        axes.set_title(fitted(curve["name"], room))
        axes.locator_params(axis="x", nbins=2)
        if is_small:  # There is room for one number.
            axes.set_xticks([float(f"{(curve['knots'][0] + curve['knots'][-1]) / 2:.2g}")])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(False, axis="x")
    panels[0].set_yscale("log", base=2)
    panels[0].yaxis.set_major_formatter("{x:.3g}")
    for unused in panels[len(curves) :]:
        unused.remove()
    figure.supxlabel("Value of the column")
    figure.supylabel("Stretch (1 = standardised)")
    return figure
