"""Score against dimension on one data set."""

import math
from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from optifeat.report.curves import Estimate
from optifeat.report.figures.labels import text_width
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.scores import dealt, draw_level, draw_points, score_panels
from optifeat.report.figures.style import FAINT, em, figure_width, marker
from optifeat.report.results import Results, Series
from optifeat.study.cell import dimension_order
from optifeat.study.config.presets import RAW


def draw_dimensions(results: Results, by_method: Mapping[str, list[Series]]) -> Figure:
    """Every series must have scores."""
    asked = {series.key.dimension for own in by_method.values() for series in own}
    dimensions = sorted(asked, key=dimension_order)
    groups, symbols = dealt(list(by_method), RAW, results.settings.focus), method_symbols(results)
    legends = [[(method, marker(symbols[method])) for method in group] for group in groups]
    figure, panels = score_panels(results.scale, legends)
    slot = (figure_width() - 5 * em()) / len(dimensions)
    is_crowded = max(map(text_width, dimensions)) + 0.3 * em() > slot
    for axes, group in zip(panels, groups, strict=True):
        _draw_panel(axes, results, {method: by_method[method] for method in group}, dimensions)
        # From the end, which keeps full.
        ticks = range(len(dimensions))[:: -math.ceil(1.1 * em() / slot)]
        axes.set_xticks(ticks, [dimensions[tick] for tick in ticks], rotation=90 * is_crowded)
        axes.set(xlim=(-0.5, len(dimensions) - 0.5), xlabel="Dimension")
    return figure


def _draw_panel(
    axes: Axes, results: Results, by_method: Mapping[str, list[Series]], dimensions: list[str]
) -> None:
    scale, symbols = results.scale, method_symbols(results)
    # Methods stand a little apart at each dimension, so that their intervals can be seen.
    step = min(0.12, 0.72 / len(by_method))
    for place, (method, own) in enumerate(by_method.items()):
        shift, colour = step * (place - (len(by_method) - 1) / 2), symbols[method].colour
        points = [
            (dimensions.index(one.key.dimension) + shift, Estimate(one, results.interval(one)))
            for one in own
        ]
        for _, estimate in points if method == RAW else []:
            draw_level(axes, scale, colour, estimate)
        numbered = [(x, one.series) for x, one in points if one.series.key.dimension.isdigit()]
        means = [scale.factor * series.mean for _, series in numbered]
        axes.plot([x for x, _ in numbered], means, color=colour)
        draw_points(axes, scale, symbols[method], points)
    if 0 < (n_numbered := sum(map(str.isdigit, dimensions))) < len(dimensions):
        axes.axvline(n_numbered - 0.5, color=FAINT, linewidth=1.5, zorder=0)
