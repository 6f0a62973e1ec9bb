"""The critical-difference diagram: methods by mean rank, joined where no test parts them."""

from collections.abc import Callable, Sequence

from matplotlib.figure import Figure as Drawing

from optifeat.report.figures.style import INK, SOFT, label, new_axes
from optifeat.report.ranking import Ranking

# In inches, which are also the vertical units of the axes.
_BAR_STEP, _NAME_STEP, _TICK = 0.1, 0.24, 0.06


def cliques(order: Sequence[str], differs: Callable[[str, str], bool]) -> list[tuple[int, int]]:
    """Return the first and last places of the longest stretches in which no pair differs."""
    found: list[tuple[int, int]] = []
    for first in range(len(order)):
        last = first
        while last + 1 < len(order) and not any(
            differs(member, order[last + 1]) for member in order[first : last + 1]
        ):
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def draw_critical_difference(ranking: Ranking, with_bars: bool) -> Drawing:
    order, count = ranking.order[: len(ranking.ranked)], len(ranking.ranked)
    ranks = [ranking.ranks[method] for method in order]
    bars = cliques(order, lambda a, b: ranking.between_pairs[a, b].differs) if with_bars else []
    on_left = (count + 1) // 2
    names_start = _BAR_STEP * len(bars) + 0.3
    depth = names_start + _NAME_STEP * (on_left - 0.5)
    drawing, axes = new_axes(max(3.0, 0.33 * count), depth + 0.4)
    margin = 0.03 * (count - 1)
    axes.set(xlim=(1 - margin, count + margin), ylim=(depth, -0.4))
    axes.set_axis_off()

    axes.plot([1, count], [0, 0], color=SOFT, linewidth=1)
    axes.vlines(range(1, count + 1), -_TICK, 0, color=SOFT, linewidth=1)
    for tick in range(1, count + 1):
        axes.text(tick, -1.5 * _TICK, str(tick), ha="center", va="bottom", color=SOFT)
    axes.text(1, -0.3, "Mean rank (1 is best)", va="bottom", color=SOFT)

    for place, (method, rank) in enumerate(zip(order, ranks, strict=True)):
        colour, marker = ranking.results.looks[method]
        is_left = place < on_left
        y = names_start + _NAME_STEP * (place if is_left else count - 1 - place)
        edge = 1 - margin if is_left else count + margin
        axes.plot([rank, rank, edge], [0, y, y], color=colour, linewidth=1.2, clip_on=False)
        axes.plot(edge, y, marker, color=colour, clip_on=False)
        name = label(method) + ranking.mark(method)
        text = f"{name}  {rank:.2f}   " if is_left else f"   {rank:.2f}  {name}"
        axes.text(edge, y, text, ha="right" if is_left else "left", va="center")

    for row, (first, last) in enumerate(bars):
        y = _BAR_STEP * (row + 1.3)
        # The dots say who belongs, where two methods have nearly the same rank.
        members = ranks[first : last + 1]
        axes.plot(members, [y] * len(members), "o-", color=INK, linewidth=2.6, markersize=4)
    return drawing
