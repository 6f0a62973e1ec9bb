"""Sweeps, learning curves and robustness to noise: each a figure, and its numbers as a table."""

from collections.abc import Iterator
from functools import partial

from optifeat.files import slug
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.curves import NOISE_COLUMNS, TRAIN_SIZE, VARIANT, Curves, Estimate, all_curves
from optifeat.report.document import (
    INCOMPLETE,
    Element,
    Number,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    Value,
)
from optifeat.report.figures.curves import draw_curves
from optifeat.report.results import Results, other_conditions
from optifeat.report.sections import display
from optifeat.report.sections.display import named, titled
from optifeat.study.cell import CLASS_AVERAGES, variant_params
from optifeat.wording import listed, sentences

_STEMS = {TRAIN_SIZE: "learning-curve", NOISE_COLUMNS: "noise-curve", VARIANT: "sweep"}
_AXIS_NAMES = {TRAIN_SIZE: "training rows", NOISE_COLUMNS: "noise columns"}
_CHOSEN = "chosen on inner folds"


def curves_section(results: Results, rankings: list[Ranking]) -> Section:
    found = all_curves(results, rankings)
    elements: list[Element] = []
    if undrawn := _undrawn(results, found):
        elements.append(
            f"No curve shows {listed(undrawn)}, for want of a ranked dimension. scores.csv has "
            "the scores."
        )
    for curves in found:
        name, title = _name(curves), _title(curves)
        if any(one.series.has_scores for _, _, one in _points(curves)):
            draw = partial(draw_curves, curves)
            elements.append(ReportFigure(name, title, _figure_caption(curves), draw))
        caption = sentences(
            _what_is_shown(curves),
            f"{INCOMPLETE} Over only those splits that have a score."
            if any(_lacks_splits(one) for _, _, one in _points(curves))
            else "",
        )
        title = f"{title}: the numbers"
        elements.append(ReportTable.from_rows(name, title, caption, _rows(curves), folded=True))
    return Section("curves", "Curves", elements)


def _name(curves: Curves) -> str:
    parts = [curves.dataset, *(curves.by_method if curves.axis == VARIANT else [])]
    return named(f"{_STEMS[curves.axis]}-{'--'.join(map(slug, parts))}", curves.ranking)


def _title(curves: Curves) -> str:
    score = curves.ranking.results.scale.title
    if curves.axis == VARIANT:
        subject = f"{score} of {next(iter(curves.by_method))} against {curves.parameter}"
    else:
        subject = f"{score} against {_AXIS_NAMES[curves.axis]}"
    return titled(f"{subject} on {curves.dataset}", curves.ranking)


def _points(curves: Curves) -> Iterator[tuple[str, str, Estimate]]:
    """Yield each method, place and estimate. A reference has no place."""
    for method, own in curves.by_method.items():
        yield from ((method, place, own[place]) for place in curves.places if place in own)
    yield from ((method, "", estimate) for method, estimate in curves.references.items())


def _rows(curves: Curves) -> list[Row]:
    results, rows = curves.ranking.results, []
    for method, place, (series, interval) in _points(curves):
        score: Value = display.absence(series)
        if series.has_scores:
            score = display.score(results.scale, series.mean, interval, series.is_incomplete)
        row: Row = {"Method": display.method(results, method), "Dimension": series.key.dimension}
        if curves.axis == VARIANT:
            row["Value"] = (
                _value(curves, place) if place else _CHOSEN * (method in curves.by_method)
            )
        else:
            row[_AXIS_NAMES[curves.axis].capitalize()] = Number(float(curves.places[place]), 0)
        if curves.axis == TRAIN_SIZE:
            row["Size asked for"] = place
        rows.append(row | {results.scale.label: score, "Splits": Number(len(series.known), 0)})
    return rows


def _value(curves: Curves, variant: str) -> str:
    value = curves.places[variant]
    return value if isinstance(value, str) else str(variant_params(variant)[curves.parameter])


def _what_is_shown(curves: Curves) -> str:
    results = curves.ranking.results
    confidence, estimates = display.confidence(results), [one for _, _, one in _points(curves)]
    if results.record.datasets[curves.dataset].splits > 1:
        spread = f"Means over the splits, with {confidence} intervals by the corrected t-test."
    elif any(one.interval for one in estimates):
        spread = f"Scores on the one split, with {confidence} binomial intervals."
    else:
        spread = "Scores on the one split, which gives no interval."
    by_dimension: dict[str, dict[str, None]] = {}
    for key in (one.series.key for one in estimates):
        by_dimension.setdefault(key.dimension, {})[key.method] = None
    dimensions = "; ".join(f"{name} for {listed(list(own))}" for name, own in by_dimension.items())
    design = {
        TRAIN_SIZE: "Each size holds the smaller ones, and has the same test rows. Where splits "
        "differ in size, a share stands at its mean number of rows.",
        NOISE_COLUMNS: "The added columns are standard normal noise.",
        VARIANT: "These are test scores, so the best of them flatters. The method is ranked by "
        f"the value {_CHOSEN} in each split.",
    }
    is_pooled = results.metric in CLASS_AVERAGES and curves.dataset in results.record.pooling
    return sentences(
        spread,
        "Some splits lack a class, so the scores are pooled." if is_pooled else "",
        design[curves.axis],
        f"The dimension is the ranked one: {dimensions}.",
    )


def _figure_caption(curves: Curves) -> str:
    points = list(_points(curves))
    absent = [
        f"{method} at {curves.places[place]} ({display.absence(one.series)})"
        if place
        else f"the level of {method} ({display.absence(one.series)})"
        for method, place, one in points
        if not one.series.has_scores
    ]
    return sentences(
        _what_is_shown(curves),
        "Methods stand a little apart at each value." if len(curves.by_method) > 1 else "",
        f"A hollow marker or {INCOMPLETE} lacks some splits. No line joins a point with failures."
        if any(_lacks_splits(one) for _, _, one in points)
        else "",
        f"Missing: {listed(absent)}." if absent else "",
    )


def _lacks_splits(estimate: Estimate) -> bool:
    return estimate.series.has_scores and estimate.series.is_incomplete


def _undrawn(results: Results, found: list[Curves]) -> list[str]:
    axes = results.cells.drop(columns=results.cells.columns.difference(list(_STEMS)))
    run = results.cells.loc[other_conditions(axes) != "", ["dataset", "method"]].drop_duplicates()
    drawn = {(curves.dataset, method) for curves in found for method in curves.by_method}
    return [f"{m} on {d}" for d, m in run.itertuples(index=False) if (d, m) not in drawn]
