"""The figures of the ranked list: gains over the baseline, and mean ranks."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from optifeat.report.document import INCOMPLETE
from optifeat.report.figures.style import (
    DASHED,
    INK,
    MARGIN,
    SOFT,
    em,
    figure_width,
    fitted,
    marker,
    new_figure,
    text_width,
)
from optifeat.report.ranking import Ranking
from optifeat.report.results import Pipeline

_NAMES_SHARE = 0.42  # of a figure's width
# In inches, which are also the vertical units of the axes.
_BAR_STEP, _TICK = 0.08, 0.05


def draw_gains(ranking: Ranking, baselines: Mapping[Pipeline, Pipeline]) -> Figure:
    results, factor = ranking.results, ranking.results.scale().factor
    names = [_name(ranking, one, _NAMES_SHARE * figure_width()) for one in baselines]
    room = figure_width() - max(map(text_width, names)) - 2 * em()
    title, unit = (
        fitted(part, room, True) for part in results.words("captions.j2").parts("gains_axis")
    )
    title += f" {unit}" if text_width(f"{title} {unit}") < room else f"\n{unit}"
    row_ems = 2.6 if ranking.is_overall or "\n" in "".join(names) else 1.8
    figure = new_figure(em() * (row_ems * len(names) + 4.5 + 1.2 * title.count("\n")))
    axes = figure.add_subplot(xlabel=title)
    axes.axvline(0, color=INK, linewidth=0.9)
    thickness = 1.2 if len(ranking.datasets) < 20 else 0.6
    for row, pair in enumerate(baselines.items()):
        symbol, overall = results.symbol(pair[0]), ranking.compare(*pair)
        if ranking.is_overall:
            gains = [
                factor * ranking.comparisons.get(name, *pair).gain / results.unit(name)
                for name in ranking.datasets
            ]
            axes.plot(gains, [row + 0.3] * len(gains), "|", color=symbol.colour, mew=thickness)
        if overall.interval:
            axes.plot(factor * np.array(overall.interval), [row, row], color=symbol.colour)
        axes.plot(factor * overall.gain, row, **marker(symbol, 1.35))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.3, -0.6)
    axes.xaxis.set_major_locator(MaxNLocator(max(int(room / em() / 4.5), 2), steps=[1, 2, 5, 10]))
    axes.spines["left"].set_visible(False)
    return figure


def tested_together(ranking: Ranking) -> list[Pipeline]:
    """Return the pipelines that bars may join: a bar, or the lack of one, speaks of every pair."""

    def was_tested(pair: tuple[Pipeline, ...]) -> bool:
        return ranking.compare(*pair).was_tested

    order = ranking.order
    tested = [one for one in order if any(was_tested((one, other)) for other in order)]
    return tested if all(map(was_tested, itertools.combinations(tested, 2))) else []


def cliques(order: Sequence[Pipeline], differ: Callable[..., bool]) -> list[Sequence[Pipeline]]:
    """Return the longest stretches of the order in which no two differ."""
    found, reached = [], 0
    for first in range(len(order)):
        end = first + 1
        while end < len(order) and not any(differ(one, order[end]) for one in order[first:end]):
            end += 1
        if end > max(first + 1, reached):
            found.append(order[first:end])
            reached = end
    return found


def draw_mean_ranks(ranking: Ranking) -> Figure:
    """Draw the pipelines by mean rank, joined where tests were made and did not part them."""
    order, count, width = ranking.order, len(ranking.order), figure_width()
    tested = tested_together(ranking)
    bars = cliques(tested, lambda a, b: ranking.compare(a, b).differs)
    remarks = {one: " (not tested)" for one in order if tested and one not in tested}
    room = (_NAMES_SHARE - 0.04) * width
    names = [_name(ranking, one, room, remarks.get(one, "")) for one in order]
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
    title = "Mean rank (1 is best)" if tested else "Mean rank: too few data sets to test"
    middle = sum(axes.get_xlim()) / 2 if text_width(title) > length else (1 + count) / 2
    axes.text(middle, top + MARGIN, fitted(title, width - 2 * MARGIN), ha="center", va="top")

    for place, (one, name) in enumerate(zip(order, names, strict=True)):
        symbol, rank, is_left = ranking.results.symbol(one), ranking.ranks[one], place < on_left
        y = names_start + name_step * (place if is_left else count - 1 - place)
        outward, align = (-per_inch, "right") if is_left else (per_inch, "left")
        edge = (1 if is_left else count) + outward * em()
        dashes = "-" if one in tested else DASHED
        axes.plot([rank, rank, edge], [0, y, y], color=symbol.colour, linewidth=1, linestyle=dashes)
        axes.plot(edge, y, **marker(symbol, 1.15, hollow=one not in tested))
        axes.text(edge + outward * 0.8 * em(), y, f"{rank:.2f}", ha=align, va="center_baseline")
        anchor = "center" if "\n" in name else "center_baseline"
        axes.text(edge + outward * rank_width, y, name, ha=align, va=anchor)

    for row, bar in enumerate(bars):
        y = _BAR_STEP * (row + 1)
        # The dots say who belongs, where two pipelines have nearly the same rank.
        members = [ranking.ranks[one] for one in bar]
        axes.plot(members, [y] * len(members), "o-", color=INK, linewidth=2, markersize=3.2)
    return figure


def _name(ranking: Ranking, pipeline: Pipeline, room: float, remark: str = "") -> str:
    mark = INCOMPLETE * ranking.standings[pipeline].is_incomplete
    return fitted(ranking.results.name(pipeline) + mark + remark, room, two_lines=True)
