"""Score against the time that a fit takes."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import FuncFormatter, NullLocator

from optifeat.report.figures.style import new_axes, side_legend
from optifeat.report.results import Results

SHORTEST_SECONDS = 1e-4
_LEGEND_ROWS = 14


def draw_fit_time(results: Results, points: Mapping[str, tuple[float, float]]) -> Drawing:
    """`points` holds each method's seconds and score."""
    scale, looks = results.scale, {method: results.looks[method] for method in points}
    frame = pd.DataFrame(
        [(name, max(s, SHORTEST_SECONDS), scale.factor * v) for name, (s, v) in points.items()],
        columns=["method", "seconds", "score"],
    )
    drawing, axes = new_axes(6.6, 3.0)
    quickest_first = frame.sort_values("seconds")
    best_so_far = scale.sign * (scale.sign * quickest_first["score"]).cummax()
    axes.step(quickest_first["seconds"], best_so_far, where="post", color="#b8c0c9", zorder=1)
    sns.scatterplot(
        frame,
        x="seconds",
        y="score",
        hue="method",
        style="method",
        palette={name: look.colour for name, look in looks.items()},
        markers={name: look.marker for name, look in looks.items()},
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
    side_legend(axes, looks, columns=-(-len(looks) // _LEGEND_ROWS))
    return drawing
