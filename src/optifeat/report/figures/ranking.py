"""The figures of a ranking: gains over the baseline, mean ranks, and score against time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from optifeat.report.comparisons.ranking import Ranking, cliques
from optifeat.report.document import INCOMPLETE
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.style import INK, SOFT, label, new_axes, side_legend
from optifeat.report.results import Results

SHORTEST_SECONDS = 1e-4
_LEGEND_ROWS = 14
# In inches, which are also the vertical units of the axes.
_BAR_STEP, _NAME_STEP, _TICK = 0.1, 0.24, 0.06


def draw_gains(ranking: Ranking) -> Figure:
    scale, rivals = ranking.results.scale, ranking.rivals
    figure, axes = new_axes(7.5, 0.32 * len(rivals) + 0.2)
    axes.axvline(0, color=INK, linewidth=0.9)
    thickness = 1.6 if len(ranking.datasets) < 20 else 0.7
    for row, method in enumerate(rivals):
        colour, marker = method_symbols(ranking.results)[method]
        if len(ranking.datasets) > 1:
            gains = [scale.factor * own[method].gain for own in ranking.on_each_dataset.values()]
            axes.plot(
                gains, np.full(len(gains), row + 0.27), "|", color=colour, ms=6, mew=thickness
            )
        comparison = ranking.against_baseline[method]
        if comparison.interval:
            ends = scale.factor * np.array(comparison.interval)
            axes.plot(ends, [row, row], color=colour, linewidth=2.4)
        axes.plot(scale.factor * comparison.gain, row, marker, color=colour, ms=8, mec="w", mew=0.5)
    axes.set_yticks(range(len(rivals)), [_name(ranking, m) for m in rivals], color=INK)
    axes.set_ylim(len(rivals) - 0.3, -0.6)
    axes.set_xlabel(f"Gain over {label(ranking.baseline)} ({scale.gain_unit})")
    axes.spines["left"].set_visible(False)
    return figure


def draw_critical_difference(ranking: Ranking, with_bars: bool) -> Figure:
    """Draw the methods by mean rank, joined where no test parts them."""
    order, count = ranking.order[: len(ranking.ranked)], len(ranking.ranked)
    ranks = [ranking.ranks[method] for method in order]
    bars = cliques(order, lambda a, b: ranking.between_pairs[a, b].differs) if with_bars else []
    on_left = (count + 1) // 2
    names_start = _BAR_STEP * len(bars) + 0.3
    depth = names_start + _NAME_STEP * (on_left - 0.5)
    figure, axes = new_axes(max(3.0, 0.33 * count), depth + 0.4)
    margin = 0.03 * (count - 1)
    axes.set(xlim=(1 - margin, count + margin), ylim=(depth, -0.4))
    axes.set_axis_off()

    axes.plot([1, count], [0, 0], color=SOFT, linewidth=1)
    axes.vlines(range(1, count + 1), -_TICK, 0, color=SOFT, linewidth=1)
    for tick in range(1, count + 1):
        axes.text(tick, -1.5 * _TICK, str(tick), ha="center", va="bottom", color=SOFT)
    axes.text(1, -0.3, "Mean rank (1 is best)", va="bottom", color=SOFT)

    for place, (method, rank) in enumerate(zip(order, ranks, strict=True)):
        colour, marker = method_symbols(ranking.results)[method]
        is_left = place < on_left
        y = names_start + _NAME_STEP * (place if is_left else count - 1 - place)
        edge = 1 - margin if is_left else count + margin
        axes.plot([rank, rank, edge], [0, y, y], color=colour, linewidth=1.2, clip_on=False)
        axes.plot(edge, y, marker, color=colour, clip_on=False)
        name = _name(ranking, method)
        text = f"{name}  {rank:.2f}   " if is_left else f"   {rank:.2f}  {name}"
        axes.text(edge, y, text, ha="right" if is_left else "left", va="center")

    for row, (first, last) in enumerate(bars):
        y = _BAR_STEP * (row + 1.3)
        # The dots say who belongs, where two methods have nearly the same rank.
        members = ranks[first : last + 1]
        axes.plot(members, [y] * len(members), "o-", color=INK, linewidth=2.6, markersize=4)
    return figure


def draw_fit_time(results: Results, points: Mapping[str, tuple[float, float]]) -> Figure:
    """`points` holds each method's seconds and score."""
    scale, symbols = results.scale, {method: method_symbols(results)[method] for method in points}
    frame = pd.DataFrame(
        [(name, max(s, SHORTEST_SECONDS), scale.factor * v) for name, (s, v) in points.items()],
        columns=["method", "seconds", "score"],
    )
    figure, axes = new_axes(6.6, 3.0)
    quickest_first = frame.sort_values("seconds")
    best_so_far = scale.sign * (scale.sign * quickest_first["score"]).cummax()
    axes.step(quickest_first["seconds"], best_so_far, where="post", color="#b8c0c9", zorder=1)
    sns.scatterplot(
        frame,
        x="seconds",
        y="score",
        hue="method",
        style="method",
        palette={name: symbol.colour for name, symbol in symbols.items()},
        markers={name: symbol.marker for name, symbol in symbols.items()},
        s=75,
        legend=False,
        zorder=3,
        ax=axes,
    )
    axes.set(xscale="log", xlabel="Seconds to fit", ylabel=scale.label)
    axes.set_xlim(frame["seconds"].min() / 3.2, frame["seconds"].max() * 3.2)
    axes.margins(y=0.1)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    axes.xaxis.set_minor_locator(NullLocator())
    side_legend(axes, symbols, columns=-(-len(symbols) // _LEGEND_ROWS))
    return figure


def _name(ranking: Ranking, method: str) -> str:
    return label(method) + INCOMPLETE * ranking.is_incomplete(method)
