"""Held-out rows in two dimensions, one square for each method."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from optifeat.report.figures.palette import CLASS_COLOURS, symbols_for
from optifeat.report.figures.style import label, new_axes, side_legend

MOST_ROWS = 400
MOST_CLASSES_NAMED = 30
_MOST_COLUMNS = 6
# The squares have side 1. They share one set of axes, since each costs more than its points.
_STEP_ACROSS, _STEP_DOWN, _PADDING = 1.07, 1.24, 0.05
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def draw_pictures(pictures: Mapping[str, pd.DataFrame], classes: list[str]) -> Figure:
    """`pictures` holds each method's x, y and label."""
    rows = math.ceil(len(pictures) / _MOST_COLUMNS)
    columns = math.ceil(len(pictures) / rows)
    inches = min(2.1, 8.2 / columns)
    width, height = columns * _STEP_ACROSS, rows * _STEP_DOWN
    figure, axes = new_axes(inches * width, inches * height)
    axes.set(xlim=(-0.01, width - 0.01), ylim=(_STEP_DOWN - height - 0.05, _STEP_DOWN - 0.05))
    axes.set_axis_off()

    frames, places, labels = [], [], []
    for index, (method, picture) in enumerate(pictures.items()):
        x, y = index % columns * _STEP_ACROSS, -(index // columns) * _STEP_DOWN
        axes.text(x, y + 1.03, label(method, int(13 * inches)), va="bottom")
        frames.append(_FRAME + np.array([x, y]))
        kept = np.random.default_rng(0).permutation(len(picture))[:MOST_ROWS]
        places.append(
            _in_square(picture[["x", "y"]].to_numpy(dtype=float)[kept]) + np.array([x, y])
        )
        labels.append(picture["label"].astype(str).to_numpy()[kept])
    axes.add_collection(LineCollection(frames, colors="#c3cbd4", linewidths=0.8))

    points, names = np.concatenate(places), np.concatenate(labels)
    size = np.clip(26 * inches / math.sqrt(len(places[0])), 2.4, 4.5)
    present, counts = np.unique(names, return_counts=True)
    class_symbols = symbols_for([*classes, *sorted(set(present) - set(classes))], CLASS_COLOURS)
    for name in present[np.argsort(-counts, kind="stable")]:  # Rare classes go on top.
        colour, marker = class_symbols[name]
        axes.plot(*points[names == name].T, marker, color=colour, ms=size, mew=0, alpha=0.8)
    if len(class_symbols) <= MOST_CLASSES_NAMED:
        legend_rows = max(int(inches * height / 0.2), 10)
        side_legend(axes, class_symbols, columns=math.ceil(len(class_symbols) / legend_rows))
    return figure


def _in_square(points: NDArray) -> NDArray:
    """Scale both axes alike, so that the distances which the classifier sees are kept."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    fitted = centred / (np.ptp(points, axis=0).max() or 1)
    if not np.ptp(points[:, 1]):  # On a single line, rows would hide each other.
        fitted[:, 1] = np.random.default_rng(0).uniform(-0.12, 0.12, len(points))
    return 0.5 + (1 - 2 * _PADDING) * fitted
