"""The figures of held-out rows: where each transform puts them, and one pipeline's errors."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from optifeat.report.document import Number
from optifeat.report.figures.style import (
    DASHED,
    INK,
    MARGIN,
    SOFT,
    Legend,
    em,
    figure_width,
    fitted,
    marker,
    new_figure,
    panels_across,
)
from optifeat.report.symbols import CLASS_COLOURS, COLOURS, Symbol, symbols_for
from optifeat.study.store.details import GRID, Details

MOST_CLASSES_NAMED = 30
_LEAST_EMS, _LARGEST_SIDE, _GAP = 10, 2.1, 0.08
_PADDING = 0.05  # of a square's side
_TABLE_HEIGHT = 0.75  # as a share of its width
_OUTLYING = 0.02  # the share of rows at each end of an axis
_FRAME = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
_MOST_VECTOR_POINTS = 4000  # More would make a PDF slow to open.
_AXES = (
    ("False positive rate", "Recall"),
    ("Recall", "Precision"),
    ("Predicted probability", "Observed share"),
)
_CURVE_EMS, _CURVE_SIDE = 14, 2.6


def draw_pictures(
    pictures: Mapping[str, pd.DataFrame], classes: list[str], colours: Sequence[str]
) -> Figure:
    """`pictures` holds each method's x, y and label."""
    width, columns = figure_width(), panels_across(_LEAST_EMS, len(pictures))
    side = min(_LARGEST_SIDE, (width - 2 * MARGIN + _GAP) / columns - _GAP)
    titles = [fitted(method, side, two_lines=True) for method in pictures]
    step_down = side + em() * (3.2 if any("\n" in title for title in titles) else 2)
    found = {str(name) for picture in pictures.values() for name in picture["label"].unique()}
    symbols = symbols_for([*classes, *sorted(found - set(classes))], colours)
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
        places.append(corner + side * _in_square(picture[["x", "y"]].to_numpy(dtype=float)))
        labels.append(picture["label"].astype(str).to_numpy())
    axes.add_collection(LineCollection(frames, colors="#c3cbd4", linewidths=0.8))

    points, names = np.concatenate(places), np.concatenate(labels)
    size = float(np.clip(5 * side / math.sqrt(len(places[0])), 0.25, 0.85))
    present, counts = np.unique(names, return_counts=True)
    for name in present[np.argsort(-counts, kind="stable")]:  # Rare classes go on top.
        style, is_dense = marker(symbols[name], size), len(points) > _MOST_VECTOR_POINTS
        axes.plot(*points[names == name].T, **style, alpha=0.8, rasterized=is_dense)
    return figure


def _in_square(points: NDArray) -> NDArray:
    """Scale both axes alike, so that the distances which the classifier sees are kept."""
    low, high = np.quantile(points, [_OUTLYING, 1 - _OUTLYING], axis=0)
    if reach := (high - low).max() / 4:  # A few far rows would squeeze the rest into a dot.
        points = np.clip(points, low - reach, high + reach)
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scaled = centred / (np.ptp(points, axis=0).max() or 1)
    if not np.ptp(points[:, 1]):  # On a single line, rows would hide each other.
        scaled[:, 1] = np.random.default_rng(0).uniform(-0.12, 0.12, len(points))
    return 0.5 + (1 - 2 * _PADDING) * scaled


def in_frame(points: NDArray) -> NDArray:
    """Return where `draw_table` puts points: from the lower left corner, in figure widths."""
    low, high, room = points.min(axis=0), points.max(axis=0), np.array([1, _TABLE_HEIGHT])
    scale = np.max((high - low) / (room - _PADDING)) or 1
    return room / 2 + (points - (low + high) / 2) / scale


def draw_table(
    places: NDArray, labels: NDArray, is_missed: NDArray, symbols: Mapping[str, Symbol]
) -> Figure:
    """Draw the rows at places from `in_frame`. Those that were predicted wrongly are hollow."""
    width, are_named = figure_width(), len(symbols) <= MOST_CLASSES_NAMED
    legend = Legend([(name, marker(symbol)) for name, symbol in symbols.items()])
    figure = Figure((width, _TABLE_HEIGHT * width + are_named * legend.height))
    if are_named:
        legend.draw(figure)
    axes = figure.add_axes((0, 0, 1, _TABLE_HEIGHT * width / figure.get_figheight()))
    axes.set(xlim=(0, 1), ylim=(0, _TABLE_HEIGHT))
    axes.set_axis_off()
    size = float(np.clip(4 * width / math.sqrt(len(places)), 0.45, 1.2))
    present, counts = np.unique(labels, return_counts=True)
    for is_hollow in (False, True):
        for name in present[np.argsort(-counts, kind="stable")]:  # Rare classes go on top.
            own = places[(labels == name) & (is_missed == is_hollow)]
            axes.plot(*own.T, **marker(symbols[name], size, is_hollow), alpha=0.8)
    return figure


def draw_class_curves(details: Details, classes: list[str]) -> Figure:
    n_panels = 2 + any(one.calibration for one in details.curves.values())
    n_columns = panels_across(_CURVE_EMS, n_panels)
    n_rows = -(-n_panels // n_columns)
    symbols = symbols_for([classes[k] for k in details.curves], CLASS_COLOURS)
    legend = Legend([(name, marker(one) | {"linestyle": "-"}) for name, one in symbols.items()])
    figure = new_figure(n_rows * min(figure_width() / n_columns, _CURVE_SIDE) + legend.height)
    legend.draw(figure)
    panels = [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(n_panels)]
    for axes, (across, up) in zip(panels, _AXES, strict=False):
        axes.set(xlabel=across, ylabel=up, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    for axes in panels[::2]:
        axes.plot([0, 1], [0, 1], color=SOFT, linestyle=DASHED, linewidth=0.8)

    shares = np.sum(details.confusion, axis=1) / np.sum(details.confusion)
    for (k, curves), symbol in zip(details.curves.items(), symbols.values(), strict=True):
        line: dict[str, Any] = marker(symbol, 0.8) | {"linestyle": "-", "markevery": (10, 20)}
        panels[0].plot([0, *GRID], [0, *curves.roc], **line)
        panels[1].plot(GRID, curves.precision, **line)
        panels[1].axhline(shares[k], color=symbol.colour, linestyle=DASHED, linewidth=0.8)
        if curves.calibration:
            claimed, real, counts = np.transpose(curves.calibration)
            panels[2].plot(claimed, real, color=symbol.colour, linewidth=0.8)
            for x, y, count in zip(claimed, real, counts, strict=True):
                panels[2].plot(x, y, **marker(symbol, 0.5 + np.sqrt(count / counts.max())))
    return figure


def draw_bars(values: Mapping[str, Number], label: str) -> Figure:
    """Draw each column's value with its interval, the first on top."""
    figure = new_figure(em() * (1.5 * len(values) + 4))
    axes, places = figure.add_subplot(), -np.arange(len(values))
    axes.barh(places, [one.value for one in values.values()], color=COLOURS[0], alpha=0.6)
    axes.hlines(places, *np.transpose([one.interval for one in values.values()]), color=INK)
    axes.axvline(0, color=SOFT, linewidth=0.8)
    axes.set_yticks(places, [fitted(name, figure_width() / 3) for name in values])
    axes.set(xlabel=label, ylim=(-len(values), 1))
    axes.locator_params(axis="x", nbins=4)
    return figure


def draw_residuals(truth: NDArray, predicted: NDArray) -> Figure:
    """Draw the predictions against the true values, and the errors against the predictions."""
    n_columns = panels_across(_CURVE_EMS, 2)
    figure = new_figure(2 // n_columns * min(figure_width() / n_columns, 3.2))
    against, errors = (figure.add_subplot(2 // n_columns, n_columns, place) for place in (1, 2))
    dots: dict[str, Any] = {
        "color": COLOURS[0],
        "markersize": np.clip(60 / math.sqrt(len(truth)), 1.2, 4),
        "markeredgewidth": 0,
        "alpha": 0.5,
        "rasterized": len(truth) > _MOST_VECTOR_POINTS,
    }
    guide: dict[str, Any] = {"color": SOFT, "linestyle": DASHED, "linewidth": 0.8}
    against.plot(truth, predicted, "o", **dots)
    against.plot(*[[truth.min(), truth.max()]] * 2, **guide)
    against.set(xlabel="True", ylabel="Predicted")
    errors.plot(predicted, truth - predicted, "o", **dots)
    errors.axhline(0, **guide)
    errors.set(xlabel="Predicted", ylabel="True less predicted")
    for axes in (against, errors):
        axes.locator_params(nbins=4)
    return figure
