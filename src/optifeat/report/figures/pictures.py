"""Held-out rows in two dimensions, one square for each method."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from optifeat.report.figures.labels import Legend, label
from optifeat.report.figures.palette import CLASS_COLOURS, symbols_for
from optifeat.report.figures.style import MARGIN, em, figure_width, marker, panels_across

MOST_ROWS = 400
MOST_CLASSES_NAMED = 30
_LEAST_EMS, _LARGEST_SIDE, _GAP = 10, 2.1, 0.08
_PADDING = 0.05  # of a square's side
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def draw_pictures(pictures: Mapping[str, pd.DataFrame], classes: list[str]) -> Figure:
    """`pictures` holds each method's x, y and label."""
    width, columns = figure_width(), panels_across(_LEAST_EMS, len(pictures))
    side = min(_LARGEST_SIDE, (width - 2 * MARGIN + _GAP) / columns - _GAP)
    titles = [label(method, side, two_lines=True) for method in pictures]
    step_down = side + em() * (3.2 if any("\n" in title for title in titles) else 2)
    found = {str(name) for picture in pictures.values() for name in picture["label"].unique()}
    symbols = symbols_for([*classes, *sorted(found - set(classes))], CLASS_COLOURS)
    legend = Legend([(name, marker(symbol)) for name, symbol in symbols.items()])
    are_named = len(symbols) <= MOST_CLASSES_NAMED
    depth = math.ceil(len(pictures) / columns) * step_down + MARGIN
    figure = Figure((width, depth + are_named * legend.height))
    if are_named:
        legend.draw(figure)
    # The squares share one set of axes, in inches, since each costs more than its points.
    axes = figure.add_axes((0, 0, 1, depth / figure.get_figheight()))
    axes.set(xlim=(-MARGIN, width - MARGIN), ylim=(-depth, 0))
    axes.set_axis_off()

    frames, places, labels = [], [], []
    for index, (title, picture) in enumerate(zip(titles, pictures.values(), strict=True)):
        corner = np.array([index % columns * (side + _GAP), -(index // columns + 1) * step_down])
        axes.text(corner[0], corner[1] + side + 0.2 * em(), title, va="bottom")
        frames.append(corner + side * _FRAME)
        kept = np.random.default_rng(0).permutation(len(picture))[:MOST_ROWS]
        places.append(corner + side * _in_square(picture[["x", "y"]].to_numpy(dtype=float)[kept]))
        labels.append(picture["label"].astype(str).to_numpy()[kept])
    axes.add_collection(LineCollection(frames, colors="#c3cbd4", linewidths=0.8))

    points, names = np.concatenate(places), np.concatenate(labels)
    size = float(np.clip(5 * side / math.sqrt(len(places[0])), 0.5, 0.85))
    present, counts = np.unique(names, return_counts=True)
    for name in present[np.argsort(-counts, kind="stable")]:  # Rare classes go on top.
        axes.plot(*points[names == name].T, **marker(symbols[name], size), alpha=0.8)
    return figure


def _in_square(points: NDArray) -> NDArray:
    """Scale both axes alike, so that the distances which the classifier sees are kept."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    fitted = centred / (np.ptp(points, axis=0).max() or 1)
    if not np.ptp(points[:, 1]):  # On a single line, rows would hide each other.
        fitted[:, 1] = np.random.default_rng(0).uniform(-0.12, 0.12, len(points))
    return 0.5 + (1 - 2 * _PADDING) * fitted
