"""The figures of a ranking: gains over the baseline, mean ranks, and score against time."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from optifeat.report.comparisons.ranking import Ranking, cliques
from optifeat.report.document import INCOMPLETE
from optifeat.report.figures.labels import label, text_width
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.scores import score_panels
from optifeat.report.figures.style import INK, MARGIN, SOFT, em, figure_width, marker, new_figure
from optifeat.report.results import Results

SHORTEST_SECONDS = 1e-4
_NAMES_SHARE = 0.42  # of a figure's width
# In inches, which are also the vertical units of the axes.
_BAR_STEP, _TICK = 0.08, 0.05


def draw_gains(ranking: Ranking) -> Figure:
    scale, rivals = ranking.results.scale, ranking.rivals
    names = [_name(ranking, method, _NAMES_SHARE * figure_width()) for method in rivals]
    room = figure_width() - max(map(text_width, names)) - 2 * em()
    unit = f"({scale.gain_unit})"
    title = label(f"Gain over {ranking.baseline}", room, two_lines=True)
    title += f" {unit}" if text_width(f"{title} {unit}") < room else f"\n{label(unit, room, True)}"
    row_ems = 2.6 if len(ranking.datasets) > 1 or "\n" in "".join(names) else 1.8
    figure = new_figure(em() * (row_ems * len(rivals) + 4.5 + 1.2 * title.count("\n")))
    axes = figure.add_subplot(xlabel=title)
    axes.axvline(0, color=INK, linewidth=0.9)
    thickness = 1.2 if len(ranking.datasets) < 20 else 0.6
    for row, method in enumerate(rivals):
        symbol = method_symbols(ranking.results)[method]
        if len(ranking.datasets) > 1:
            gains = [scale.factor * own[method].gain for own in ranking.on_each_dataset.values()]
            axes.plot(
                gains, np.full(len(gains), row + 0.3), "|", color=symbol.colour, mew=thickness
            )
        comparison = ranking.against_baseline[method]
        if comparison.interval:
            ends = scale.factor * np.array(comparison.interval)
            axes.plot(ends, [row, row], color=symbol.colour)
        axes.plot(scale.factor * comparison.gain, row, **marker(symbol, 1.35))
    axes.set_yticks(range(len(rivals)), names)
    axes.set_ylim(len(rivals) - 0.3, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(max(int(room / em() / 4.5), 2), steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)
    return figure


def draw_critical_difference(ranking: Ranking, with_bars: bool) -> Figure:
    """Draw the methods by mean rank, joined where no test parts them."""
    order, count, width = ranking.order[: len(ranking.ranked)], len(ranking.ranked), figure_width()
    ranks = [ranking.ranks[method] for method in order]
    bars = cliques(order, lambda a, b: ranking.between_pairs[a, b].differs) if with_bars else []
    names = [_name(ranking, method, (_NAMES_SHARE - 0.04) * width) for method in order]
    rank_width = text_width(f"{count:.2f}") + 1.5 * em()
    side = MARGIN + max(map(text_width, names)) + rank_width
    # Names stand on both sides if that leaves room for the axis, and else all on the left.
    on_left = (count + 1) // 2 if 2 * side < 0.62 * width else count
    length = width - side - (side if on_left < count else MARGIN + em())
    name_step = em() * (2.6 if "\n" in "".join(names) else 1.6)
    names_start = _BAR_STEP * (len(bars) + 1) + name_step / 2
    top, depth = -3.4 * em(), names_start + name_step * (on_left - 0.5) + MARGIN
    figure = Figure((width, depth - top))
    axes = figure.add_axes((0, 0, 1, 1))
    per_inch = (count - 1) / (length - 2 * em())  # ranks
    axes.set(xlim=1 + per_inch * (np.array([0, width]) - side - em()), ylim=(depth, top))
    axes.set_axis_off()

    axes.plot([1, count], [0, 0], color=SOFT, linewidth=1)
    axes.vlines(range(1, count + 1), -_TICK, 0, color=SOFT, linewidth=1)
    for tick in range(1, count + 1, math.ceil(per_inch * text_width(f"{count} "))):
        axes.text(tick, -1.2 * _TICK, str(tick), ha="center", va="bottom")
    title = label("Mean rank (1 is best)", length) if length > 12 * em() else "Mean rank"
    axes.text((1 + count) / 2, top + MARGIN, title, ha="center", va="top")

    for place, (method, name, rank) in enumerate(zip(order, names, ranks, strict=True)):
        symbol, is_left = method_symbols(ranking.results)[method], place < on_left
        y = names_start + name_step * (place if is_left else count - 1 - place)
        outward, align = (-per_inch, "right") if is_left else (per_inch, "left")
        edge = (1 if is_left else count) + outward * em()
        axes.plot([rank, rank, edge], [0, y, y], color=symbol.colour, linewidth=1)
        axes.plot(edge, y, **marker(symbol, 1.15))
        axes.text(edge + outward * 0.8 * em(), y, f"{rank:.2f}", ha=align, va="center_baseline")
        anchor = "center" if "\n" in name else "center_baseline"
        axes.text(edge + outward * rank_width, y, name, ha=align, va=anchor)

    for row, (first, last) in enumerate(bars):
        y = _BAR_STEP * (row + 1)
        # The dots say who belongs, where two methods have nearly the same rank.
        members = ranks[first : last + 1]
        axes.plot(members, [y] * len(members), "o-", color=INK, linewidth=2, markersize=3.2)
    return figure


def draw_fit_time(results: Results, points: Mapping[str, tuple[float, float]]) -> Figure:
    """`points` holds each method's seconds and score."""
    scale, symbols = results.scale, method_symbols(results)
    figure, (axes,) = score_panels(scale, [[(name, marker(symbols[name])) for name in points]])
    seconds, scores = np.array(list(points.values())).T
    seconds, scores = np.maximum(seconds, SHORTEST_SECONDS), scale.factor * scores
    quickest_first = np.argsort(seconds, kind="stable")
    best_so_far = scale.sign * np.maximum.accumulate(scale.sign * scores[quickest_first])
    axes.step(seconds[quickest_first], best_so_far, where="post", color="#b8c0c9", zorder=1)
    for method, x, y in zip(points, seconds, scores, strict=True):
        axes.plot(x, y, **marker(symbols[method], 1.4))
    axes.set(xscale="log", xlabel="Seconds to fit", xlim=(seconds.min() / 3.2, seconds.max() * 3.2))
    axes.margins(y=0.1)
    axes.grid(visible=True, axis="x")
    axes.xaxis.set_major_locator(LogLocator(numticks=max(int(figure_width() / em() / 5), 3)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_locator(NullLocator())
    return figure


def _name(ranking: Ranking, method: str, room: float) -> str:
    return label(method + INCOMPLETE * ranking.is_incomplete(method), room, two_lines=True)
