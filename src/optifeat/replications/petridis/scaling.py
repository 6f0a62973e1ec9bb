"""Petridis's Figure 1 and its claims: scaling the weak directions down instead of dropping them."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import NDArray

from optifeat.replications.claims import (
    Claim,
    Measurement,
    best_on_other_repeats,
    largest_of,
    mean_of,
    table_of,
)
from optifeat.replications.petridis.arms import (
    AS_PUBLISHED,
    DEFAULT,
    Arm,
    comparable,
    published,
    series_at,
)
from optifeat.replications.petridis.tables import accuracy
from optifeat.report.document import Download, Element, ReportFigure, Value
from optifeat.report.figures.style import SOFT, Legend, em, marker, new_figure, panels_across
from optifeat.report.results import Results
from optifeat.report.symbols import symbols_for
from optifeat.study.estimate import Estimate
from optifeat.wording import listed

_CONVERGED_POINTS = 0.5


class Curve(NamedTuple):
    dataset: str
    method: str
    rejected: Estimate
    scaled: dict[float, Estimate]  # By rising factor.


def scaling_curves(results: Results, arm: Arm, datasets: Iterable[str]) -> list[Curve]:
    """A method's scaled-down forms are named after it, as `lda-down-0.1` is after `lda`."""
    factors = sorted(
        (float(entry["params"]["scale_down"]), name)
        for name, entry in results.record.settings.get("methods", {}).items()
        if entry.get("params", {}).get("scale_down")
    )
    curves = []
    for dataset, method in itertools.product(datasets, (arm.lda, arm.spca)):
        scaled = {
            factor: one
            for factor, name in factors
            if name.startswith(f"{method}-down-")
            and (one := series_at(results, arm, dataset, name, arm.n_kept))
        }
        if scaled and (rejected := series_at(results, arm, dataset, method, arm.n_kept)):
            curves.append(Curve(dataset, method, rejected, scaled))
    return curves


def figure_1(results: Results) -> list[Element]:
    datasets = published().index
    curves = scaling_curves(results, AS_PUBLISHED, datasets)
    note = "The bases are orthonormal, so factor 1 gives the distances of the standardised columns."
    if not curves:
        curves = scaling_curves(results, DEFAULT, datasets)
        note = "The factor comes on top of our defaults' own scaling of the outputs."
    if not curves:
        return []
    kept = f"The first {AS_PUBLISHED.n_kept} directions are kept, and the rest"
    factors = sorted({factor for curve in curves for factor in curve.scaled})
    rows: list[list[Value]] = [
        [
            curve.dataset,
            curve.method,
            accuracy(curve.rejected),
            *(accuracy(curve.scaled.get(factor)) for factor in factors),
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
            f"{kept} scaled down (dashed) or rejected (solid). Panels differ in scale. {note}",
            partial(_draw, curves),
        ),
        _convergence(curves),
        Download(table_of("petridis-figure-1", "Figure 1", caption, columns, rows)),
    ]


def _convergence(curves: list[Curve]) -> str:
    def meet(first: Estimate, second: Estimate) -> bool:
        return 100 * abs(first.mean - second.mean) < _CONVERGED_POINTS

    apart = [one for one in curves if not meet(one.scaled[min(one.scaled)], one.rejected)]
    text = (
        f"At the smallest factor, {len(curves) - len(apart)} of the {len(curves)} curves are "
        f"within {_CONVERGED_POINTS} points of rejection."
    )
    flat = [
        f"{curve.method} on {curve.dataset}"
        for curve in apart
        if len(curve.scaled) > 1 and meet(*list(curve.scaled.values())[:2])
    ]
    if flat:
        text += (
            f" The curve has levelled off away from it for {listed(flat)}. A curve cannot converge "
            "where the kept directions put rows of different classes on one point, as LDA's do if "
            "the classes have no spread along them. Rejection then leaves k-NN with ties, and any "
            "factor above zero lets the weak directions break them."
        )
    return text


def claims(results: Results) -> list[Claim[Arm]]:
    def over_curves(
        measure: Callable[[list[Curve]], Measurement | None], arm: Arm
    ) -> Measurement | None:
        curves = scaling_curves(results, arm, comparable())
        return measure(curves) if len(curves) == 2 * len(comparable()) else None

    def gap(first: Estimate, second: Estimate) -> NDArray:
        return 100 * (first.scores - second.scores)

    def between_the_ends(curves: list[Curve]) -> Measurement | None:
        gaps = [gap(one.scaled[min(one.scaled)], one.scaled[max(one.scaled)]) for one in curves]
        return mean_of(np.mean([best_on_other_repeats([one, -one]) for one in gaps], axis=0))

    def from_rejection(curves: list[Curve]) -> Measurement | None:
        gaps = [gap(one.scaled[min(one.scaled)], one.rejected) for one in curves]
        return largest_of([*gaps, *np.negative(gaps)])

    def over_both_ends(curves: list[Curve]) -> Measurement | None:
        """Where rejection loses information, even no scaling at all would beat it."""
        cases = []
        for curve in curves:
            end = max(curve.rejected, curve.scaled[max(curve.scaled)], key=lambda one: one.mean)
            cases += [gap(one, end) for factor, one in curve.scaled.items() if factor < 1]
        return mean_of(best_on_other_repeats(cases)) if cases else None

    def inputs(arm: Arm) -> object:
        return arm.n_kept, arm.heart, arm.lda

    return [
        Claim(
            "Accuracy depends on how far the weak directions are scaled down (Figure 1).",
            "The gap between the smallest and largest factors, in points, on the average curve",
            partial(over_curves, between_the_ends),
            inputs,
            above=_CONVERGED_POINTS,
        ),
        Claim(
            "With a very small factor, accuracy converges to that of rejection (Figure 1).",
            "The largest gap between the smallest factor and rejection, on any curve, in points,",
            partial(over_curves, from_rejection),
            inputs,
            below=_CONVERGED_POINTS,
        ),
        Claim(
            "Scaling down by a suitable factor can beat rejection (Figure 1). We ask it to beat no "
            "scaling too, or it could not fail.",
            "The gain over both rejection and no scaling, in points, of the curve and factor that "
            "do best on the other half of the splits",
            partial(over_curves, over_both_ends),
            inputs,
            above=0,
        ),
    ]


def _draw(curves: list[Curve]) -> Figure:
    datasets = list(dict.fromkeys(curve.dataset for curve in curves))
    across = panels_across(14, len(datasets))
    down = -(-len(datasets) // across)
    symbols = symbols_for(list(dict.fromkeys(curve.method for curve in curves)))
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
        axes.xaxis.set_major_locator(LogLocator(numticks=4))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Accuracy (%)" if index % across == 0 else "")
        axes.set_xlabel("Scale-down factor" if index >= len(datasets) - across else "")
    return figure
