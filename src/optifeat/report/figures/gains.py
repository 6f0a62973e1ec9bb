"""Each method's gain over the baseline."""

import numpy as np
from matplotlib.figure import Figure as Drawing

from optifeat.report.figures.style import INK, label, new_axes
from optifeat.report.ranking import Ranking


def draw_gains(ranking: Ranking) -> Drawing:
    scale, rivals = ranking.results.scale, ranking.rivals
    drawing, axes = new_axes(7.5, 0.32 * len(rivals) + 0.2)
    axes.axvline(0, color=INK, linewidth=0.9)
    thickness = 1.6 if len(ranking.datasets) < 20 else 0.7
    for row, method in enumerate(rivals):
        colour, marker = ranking.results.looks[method]
        if len(ranking.datasets) > 1:
            gains = scale.factor * (ranking.merits[method] - ranking.merits[ranking.baseline])
            axes.plot(
                gains, np.full(len(gains), row + 0.27), "|", color=colour, ms=6, mew=thickness
            )
        comparison = ranking.against_baseline[method]
        if comparison.interval:
            ends = scale.factor * np.array(comparison.interval)
            axes.plot(ends, [row, row], color=colour, linewidth=2.4)
        axes.plot(scale.factor * comparison.gain, row, marker, color=colour, ms=8, mec="w", mew=0.5)
    axes.set_yticks(range(len(rivals)), [label(m) + ranking.mark(m) for m in rivals], color=INK)
    axes.set_ylim(len(rivals) - 0.3, -0.6)
    axes.set_xlabel(f"Gain over {label(ranking.baseline)} ({scale.gain_unit})")
    axes.spines["left"].set_visible(False)
    return drawing
