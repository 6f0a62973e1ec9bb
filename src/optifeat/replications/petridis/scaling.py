"""Petridis's Figure 1 and its claims: scaling the weak directions down instead of dropping them."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from optifeat.replications.claims import NOT_RUN, Claim
from optifeat.replications.petridis.comparisons import LEVEL, published, series_at
from optifeat.report.comparisons.pairs import BETTER, Comparison
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Number, ReportFigure, ReportTable, Value
from optifeat.report.figures.labels import Legend
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.style import SOFT, em, marker, new_figure, panels_across
from optifeat.report.results import Results, Series
from optifeat.report.sections import display
from optifeat.wording import listed

_DIMENSION = "2"
_METHODS = ("lda", "spca")
_CONVERGED_POINTS = 0.5
_SOME_PAIR = f"by the corrected test at {LEVEL:g}, with Holm's correction over all such pairs."


class Curve(NamedTuple):
    dataset: str
    method: str
    rejected: Series
    scaled: dict[float, Series]  # By rising factor.


def scaled_down_methods(results: Results) -> dict[str, float]:
    """Return the scale-down factor of each method that has one."""
    return {
        name: float(entry["params"]["scale_down"])
        for name, entry in results.record.settings.get("methods", {}).items()
        if name.partition("-down-")[0] in _METHODS and entry.get("params", {}).get("scale_down")
    }


def scaling_curves(results: Results) -> list[Curve]:
    factors = sorted(scaled_down_methods(results).items(), key=lambda item: item[1])
    curves = []
    for dataset in published().index:
        for method in _METHODS:
            scaled = {
                factor: one
                for name, factor in factors
                if name.startswith(method)
                and (one := series_at(results, dataset, name, _DIMENSION))
            }
            if scaled and (rejected := series_at(results, dataset, method, _DIMENSION)):
                curves.append(Curve(dataset, method, rejected, scaled))
    return curves


def figure_1(results: Results, curves: list[Curve]) -> list[Element]:
    if not curves:
        return []
    kept = f"The first {_DIMENSION} directions are kept, and the rest"
    factors = sorted({factor for curve in curves for factor in curve.scaled})
    rows: list[list[Value]] = [
        [
            curve.dataset,
            display.method(results, curve.method),
            display.mean(results.scale, curve.rejected),
            *(display.mean(results.scale, curve.scaled.get(factor)) for factor in factors),
        ]
        for curve in curves
    ]
    columns = ["Data set", "Method", "Rejected", *(f"{factor:g}" for factor in factors)]
    caption = (
        f"Accuracy of k-NN in per cent. {kept} rejected, or multiplied by the column's factor."
    )
    return [
        ReportFigure(
            "petridis-figure-1",
            "Figure 1: scaling down against rejection",
            f"{kept} scaled down (dashed) or rejected (solid). Each panel has its own scale. "
            "SPCA's outputs at factor 1 are already scaled, each by the fourth root of its share "
            "of the sensitivity, and the factor comes on top of that.",
            partial(_draw, results, curves),
        ),
        ReportTable(
            "petridis-figure-1", "The numbers of Figure 1", caption, columns, rows, folded=True
        ),
    ]


def scaling_claims(table: ComparisonTable, curves: list[Curve]) -> list[Claim]:
    ends = [(c.scaled[min(c.scaled)], c.scaled[max(c.scaled)]) for c in curves if len(c.scaled) > 1]
    scaled = [(one, c.rejected) for c in curves for factor, one in c.scaled.items() if factor < 1]
    between_ends = _compared(table, "smallest and largest factors", ends)
    over_rejection = _compared(table, "factors under 1 against rejection", scaled)
    smallest = [c.scaled[min(c.scaled)] for c in curves if min(c.scaled) < 1]
    gaps = [100 * abs(over_rejection[one].gain) for one in smallest if one in over_rejection]
    gap = Number(float(np.mean(gaps)), digits=2) if gaps else None
    return [
        Claim(
            "Accuracy depends on how far the weak directions are scaled down (Figure 1).",
            f"The smallest and largest factors differ on some data set, {_SOME_PAIR}",
            *_somewhere(between_ends, "They differ", either_way=True),
        ),
        Claim(
            "With a very small factor, accuracy converges to that of rejection (Figure 1).",
            f"At the smallest factor the mean gap, ignoring sign, is under {_CONVERGED_POINTS} "
            "points.",
            f"The mean gap is {gap} points, and the largest {max(gaps):.2f}." if gap else NOT_RUN,
            gap.value < _CONVERGED_POINTS if gap else None,
        ),
        Claim(
            "Scaling down by a suitable factor can beat rejection (Figure 1).",
            f"Some factor under 1 beats rejection on some data set, {_SOME_PAIR}",
            *_somewhere(over_rejection, "It does", either_way=False),
        ),
    ]


def _compared(
    table: ComparisonTable, family: str, pairs: list[tuple[Series, Series]]
) -> dict[Series, Comparison]:
    """Return the comparison of each pair that shares a split, by the first of the pair."""
    found = zip(pairs, table.compare(family, pairs, "corrected_t", LEVEL), strict=True)
    return {first: one for (first, _), one in found if not np.isnan(one.gain)}


def _somewhere(
    found: dict[Series, Comparison], subject: str, either_way: bool
) -> tuple[str, bool | None]:
    if not any(one.was_tested for one in found.values()):
        return NOT_RUN, None
    where = dict.fromkeys(
        series.key.dataset
        for series, one in found.items()
        if (one.differs if either_way else one.mark == BETTER)
    )
    return f"{subject} on {listed(list(where)) or 'no data set'}.", bool(where)


def _draw(results: Results, curves: list[Curve]) -> Figure:
    datasets = list(dict.fromkeys(curve.dataset for curve in curves))
    across = panels_across(12, len(datasets))
    down = -(-len(datasets) // across)
    symbols = {curve.method: method_symbols(results)[curve.method] for curve in curves}
    lines = [("scaled down", {"color": SOFT, "linestyle": "--"}), ("rejected", {"color": SOFT})]
    legend = Legend([*((name, marker(symbol)) for name, symbol in symbols.items()), *lines])
    figure = new_figure(legend.height + em() * (12.5 * down + 2))
    legend.draw(figure)
    for index, dataset in enumerate(datasets):
        axes = figure.add_subplot(down, across, index + 1, title=dataset, xscale="log")
        for curve in (one for one in curves if one.dataset == dataset):
            factors, style = list(curve.scaled), marker(symbols[curve.method], 0.8)
            del style["linestyle"]
            accuracies = [100 * one.mean for one in curve.scaled.values()]
            axes.plot(factors, accuracies, **style, linestyle="--")
            # The marker says whose line it is, in grey too.
            ends, rejected = [factors[0], factors[-1]], 100 * curve.rejected.mean
            axes.plot(ends, [rejected] * 2, **style)
        axes.xaxis.set_major_locator(LogLocator(numticks=3))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Accuracy (%)" if index % across == 0 else "")
        axes.set_xlabel("Scale-down factor" if index >= len(datasets) - across else "")
    return figure
