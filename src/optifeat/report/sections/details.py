"""A closer look at the recommended pipeline: its errors, its curves, and the columns it needs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from optifeat.files import slug
from optifeat.report.comparisons.choice import choose
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import Element, Number, ReportFigure, ReportTable, Row, Section, Value
from optifeat.report.figures.details import draw_class_curves
from optifeat.report.results import Results
from optifeat.report.scale import SCALES
from optifeat.report.sections import display
from optifeat.report.sections.recommendation import pipeline_name
from optifeat.study.store.details import Details, Importance, read_entries
from optifeat.wording import counted, sentences

_LONGEST_OPEN_TABLE = 20


def details_sections(results: Results, rankings: list[Ranking]) -> Iterator[Section]:
    details = {one.series: one for one in read_entries(results.layout.details, Details)}
    importances = read_entries(results.layout.importance, Importance)
    for dataset in filter(results.record.has_details, results.record.datasets):
        if (choice := choose(rankings, dataset)) is None:
            continue
        elements: list[Element] = []
        if own := details.get(choice.series.key):
            elements += [_confusion(results, own), _by_class(results, own), *_curves(results, own)]
        elements += [
            _importance(results, one) for one in importances if one.series.dataset == dataset
        ]
        title = f"A closer look at {pipeline_name(results, choice.series)}"
        where = f", on {dataset}" * (len(results.record.datasets) > 1)
        yield Section(f"details-{slug(dataset)}", title + where, elements)


def _source(results: Results, details: Details) -> str:
    data, count = results.record.datasets[details.series.dataset], int(np.sum(details.confusion))
    if data.splits == 1:
        return f"From the {count:,} test rows."
    return f"From all {count:,} held-out predictions: a row counts each time that it is tested."


def _confusion(results: Results, details: Details) -> ReportTable:
    dataset = details.series.dataset
    classes = results.record.datasets[dataset].classes
    rows: list[list[Value]] = []
    for k, (name, counts) in enumerate(zip(classes, details.confusion, strict=True)):
        shades = np.where(np.arange(len(counts)) == k, 1, -1) * counts / max(sum(counts), 1)
        rows.append([name, *(Number(n, 0, shade=s) for n, s in zip(counts, shades, strict=True))])
    caption = f"Rows are true classes, and columns predicted ones. {_source(results, details)}"
    name, is_long = f"confusion-{slug(dataset)}", len(classes) > _LONGEST_OPEN_TABLE
    return ReportTable(name, "Confusion matrix", caption, ["True class", *classes], rows, is_long)


def _by_class(results: Results, details: Details) -> ReportTable:
    dataset, confusion = details.series.dataset, np.array(details.confusion)
    hits, actual, decided = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        scores = {"Recall": hits / actual, "Precision": hits / decided}
        scores["F1"] = 2 * hits / (actual + decided)
    if details.areas:
        areas = np.array([details.areas.get(k, (np.nan, np.nan)) for k in range(len(hits))])
        scores["ROC AUC"], scores["Average precision"] = areas.T
    rows: list[Row] = [
        {
            "Class": name,
            "Tested": Number(actual[k], 0),
            **{f"{title} (%)": Number(100 * values[k]) for title, values in scores.items()},
        }
        for k, name in enumerate(results.record.datasets[dataset].classes)
    ]
    caption = sentences(
        "Recall is the share of a class that is found, and precision the share of its predictions "
        "that are right. A class that is never predicted has no precision.",
        _source(results, details),
    )
    name, is_long = f"classes-{slug(dataset)}", len(rows) > _LONGEST_OPEN_TABLE
    return ReportTable.from_rows(name, "Scores by class", caption, rows, is_long)


def _curves(results: Results, details: Details) -> Iterator[Element]:
    dataset = details.series.dataset
    data = results.record.datasets[dataset]
    if not details.areas:
        yield "There are no curves: they need class scores, and test rows of two classes."
        return
    has_probabilities = any(one.calibration for one in details.curves.values())
    caption = sentences(
        f"The {len(details.curves)} largest classes, each against the rest."
        if 2 < len(data.classes) > len(details.curves)
        else "A class against the rest.",
        "Dashed lines are what chance gives.",
        "Probabilities that can be taken at their word lie on the last diagonal; a larger marker "
        "stands for more predictions."
        if has_probabilities
        else "The classifier gives no probabilities to calibrate.",
        "The scores of all the splits' fits are ranked together." if data.splits > 1 else "",
    )
    title = "ROC, precision against recall" + ", and calibration" * has_probabilities
    draw = partial(draw_class_curves, details, data.classes)
    yield ReportFigure(f"class-curves-{slug(dataset)}", title, caption, draw)


def _importance(results: Results, found: Importance) -> Element:
    if not found.losses:
        return f"The columns' importance was not measured, since {found.reason.removesuffix('.')}."
    scale, reach = SCALES[found.metric], special.stdtrit(found.df, 1 - results.settings.level / 2)
    largest = max(abs(loss) for loss, _ in found.losses.values()) or 1
    rows: list[Row] = []
    for name, (loss, error) in sorted(found.losses.items(), key=lambda item: -item[1][0]):
        low, high = (scale.factor * (loss + side * reach * error) for side in (-1, 1))
        interval = None if np.isnan(low) else (low, high)
        value = Number(scale.factor * loss, scale.digits, False, interval, shade=loss / largest)
        rows.append({"Column": name, "Worse by": value})
    unit = "points of " * (scale.sign > 0) + scale.name
    caption = (
        f"How much worse {pipeline_name(results, results.series[found.series])} does, in {unit}, "
        f"when a column's values are shuffled among held-out rows: {counted(found.n_rows, 'row')} "
        f"of {counted(found.n_splits, 'split')}, with {display.confidence(results)} intervals for "
        "those fits. Columns that repeat each other can each look needless. It shows what the "
        "model uses, and not what causes the class."
    )
    name, is_long = f"importance-{slug(found.series.dataset)}", len(rows) > 3 * _LONGEST_OPEN_TABLE
    return ReportTable.from_rows(name, "Permutation importance", caption, rows, is_long)
