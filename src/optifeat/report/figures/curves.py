"""Score against training rows, noise columns or a swept parameter, on one data set."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from optifeat.report.curves import NOISE_COLUMNS, TRAIN_SIZE, VARIANT, Curves
from optifeat.report.document import INCOMPLETE
from optifeat.report.figures.labels import Key, label, text_width
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.scores import dealt, draw_level, draw_points, score_panels
from optifeat.report.figures.style import DASHED, em, figure_width, marker

_AXIS_NAMES = {TRAIN_SIZE: "Training rows", NOISE_COLUMNS: "Noise columns"}
_DOTTED = (0, (1, 1.5))
_LEAST_RATIO_FOR_LOG = 8
_STEP_POINTS = 2.2  # between methods at one place, so that their intervals can be seen
_TURNED_NAME_INCHES = 1.1


def draw_curves(curves: Curves) -> Figure:
    results, values = curves.ranking.results, list(curves.places.values())
    names = [value for value in values if isinstance(value, str)]
    xs = np.arange(len(names)) if names else np.array(values, dtype=float)
    title = curves.parameter if curves.axis == VARIANT else _AXIS_NAMES[curves.axis]
    room = figure_width() - 6 * em()
    ticks, are_turned = _category_ticks(names, room)
    groups = dealt(list(curves.by_method), curves.ranking.baseline, results.settings.focus)
    legends = [_keys(curves, group) for group in groups]
    room_below = max(map(text_width, ticks)) if are_turned else 0
    figure, panels = score_panels(results.scale, legends, room_below)
    for axes, group in zip(panels, groups, strict=True):
        if names:
            axes.set_xticks(xs, ticks, rotation=90 * are_turned)
            axes.set(xlim=(-0.5, len(xs) - 0.5), xlabel=label(title, room))
        else:
            _number_axis(axes, xs, title, room)
        for place, method in enumerate(group):
            shift = _STEP_POINTS * (place - (len(group) - 1) / 2)
            _draw_method(axes, curves, method, xs, shift, joined=not names)
        for method, estimate in curves.references.items():
            if estimate.series.has_scores:
                colour = method_symbols(results)[method].colour
                draw_level(axes, results.scale, colour, estimate, _dashes(curves, method))
    return figure


def _draw_method(
    axes: Axes, curves: Curves, method: str, xs: NDArray, shift: float, joined: bool
) -> None:
    results, own = curves.ranking.results, curves.by_method[method]
    scale, symbol = results.scale, method_symbols(results)[method]
    shifted = offset_copy(axes.transData, axes.figure.figure, x=shift, units="points")
    estimates = [own.get(place) for place in curves.places]
    if joined:
        # The line breaks at a point with failures, whose mean is that of the splits that worked.
        means = [one.series.mean if one and one.series.is_rankable else np.nan for one in estimates]
        dashes = DASHED if curves.axis != VARIANT and method == curves.ranking.baseline else "-"
        ys = scale.factor * np.array(means)
        axes.plot(xs, ys, color=symbol.colour, linestyle=dashes, transform=shifted)
    points = [(x, one) for x, one in zip(xs, estimates, strict=True) if one]
    draw_points(axes, scale, symbol, points, shifted)


def _keys(curves: Curves, methods: list[str]) -> list[Key]:
    symbols = method_symbols(curves.ranking.results)
    keys = [(method, marker(symbols[method])) for method in methods]
    for method, estimate in curves.references.items():
        if estimate.series.has_scores:
            name = "chosen on inner folds" if method in curves.by_method else method
            line = {"color": symbols[method].colour, "linestyle": _dashes(curves, method), "lw": 1}
            keys.append((name + INCOMPLETE * estimate.series.is_incomplete, line))
    shown = [one.series for method in methods for one in curves.by_method[method].values()]
    if any(series.has_scores and series.is_incomplete for series in shown):
        keys.append(("hollow: some splits only", {"linestyle": ""}))
    return keys


def _dashes(curves: Curves, reference: str) -> tuple:
    return _DOTTED if reference in curves.by_method else DASHED


def _category_ticks(names: list[str], room: float) -> tuple[list[str], bool]:
    """Return the labels, and whether they must be turned to fit side by side."""
    slot = room / max(len(names), 1) - 0.5 * em()
    if slot > 6 * em() or all(text_width(name) <= slot for name in names):
        return [label(name, slot, two_lines=True) for name in names], False
    return [label(name, _TURNED_NAME_INCHES, two_lines=slot > 2 * em()) for name in names], True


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
    axes.set_xlabel(label(title + remark, room, two_lines=True))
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
