"""One pipeline's ROC, precision-recall and calibration curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from optifeat.report.figures.labels import Legend
from optifeat.report.figures.palette import CLASS_COLOURS, symbols_for
from optifeat.report.figures.style import (
    DASHED,
    SOFT,
    figure_width,
    marker,
    new_figure,
    panels_across,
)
from optifeat.study.store.details import GRID, Details

_AXES = (
    ("False positive rate", "Recall"),
    ("Recall", "Precision"),
    ("Predicted probability", "Observed share"),
)
_LEAST_EMS, _LARGEST_SIDE = 14, 2.6


def draw_class_curves(details: Details, classes: list[str]) -> Figure:
    n_panels = 2 + any(one.calibration for one in details.curves.values())
    n_columns = panels_across(_LEAST_EMS, n_panels)
    n_rows = -(-n_panels // n_columns)
    symbols = symbols_for([classes[k] for k in details.curves], CLASS_COLOURS)
    legend = Legend([(name, marker(one) | {"linestyle": "-"}) for name, one in symbols.items()])
    figure = new_figure(n_rows * min(figure_width() / n_columns, _LARGEST_SIDE) + legend.height)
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
