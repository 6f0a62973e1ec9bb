"""One data set's rows: the first pipeline's errors and the columns it needs, and the pictures.

This module and figures/rows.py are all of the report that knows what kind of target it has.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from optifeat.files import slug
from optifeat.report.document import (
    Download,
    Element,
    Number,
    Pointable,
    ReportFigure,
    ReportTable,
    Row,
)
from optifeat.report.figures.rows import (
    MOST_CLASSES_NAMED,
    draw_bars,
    draw_class_curves,
    draw_pictures,
    draw_residuals,
    draw_table,
    in_frame,
)
from optifeat.report.results import Pipeline, Results
from optifeat.report.symbols import CLASS_COLOURS, RISING_COLOURS, symbols_for
from optifeat.study.store.details import Details, Dots, Importance, read_entries
from optifeat.study.store.scores import read_numbers

_MOST_BARS = 20


def closer_look(
    results: Results, pipeline: Pipeline, dataset: str, shows_rows: bool
) -> Iterator[Element]:
    series = results.estimates[pipeline][dataset].key
    for found in read_entries(results.layout.importance, Importance):
        if found.series.dataset == dataset:
            yield from _importance(results, found)
            yield from _loadings(results, found)
    for details in read_entries(results.layout.details, Details):
        if details.series == series:
            yield from (_confusion(results, details), _by_class(results, details))
            yield _curves(results, details)
    rows = read_numbers(results.layout)
    rows = rows[(rows[list(series._fields[:4])] == list(series[:4])).all(axis=1)]
    if len(rows) and shows_rows:
        title, caption = results.words("closer_look.j2").titled("residuals", n_rows=len(rows))
        draw = partial(draw_residuals, rows["truth"].to_numpy(), rows["predicted"].to_numpy())
        yield ReportFigure(f"residuals-{slug(dataset)}", title, caption, draw)


def picture(results: Results, dataset: str, rows: pd.DataFrame) -> Iterator[ReportFigure]:
    """`rows` are those of pictures.parquet for this data set."""
    drawable = rows[np.isfinite(rows[["x", "y"]].to_numpy(dtype=float)).all(axis=1)]
    by_method = dict(list(drawable.groupby("method")))
    pictures = {method: by_method[method] for method in results.methods if method in by_method}
    if not pictures:
        return
    classes = results.record.datasets[dataset].classes
    title, caption = results.words("closer_look.j2").titled(
        "picture",
        dataset=dataset,
        n_rows=max(map(len, pictures.values())),
        has_lines=any(own["y"].nunique() == 1 for own in pictures.values()),
        n_classes=len(classes),
        has_legend=len(classes) <= MOST_CLASSES_NAMED,
    )
    if classes:
        draw = partial(draw_pictures, pictures, classes, CLASS_COLOURS)
    else:
        draw = partial(draw_pictures, *_in_bands(pictures), RISING_COLOURS)
    yield ReportFigure(f"pictures-{slug(dataset)}", title, caption, draw)


def table_picture(results: Results, dataset: str) -> Iterator[Element]:
    data, words = results.record.datasets[dataset], results.words("closer_look.j2")
    for dots in read_entries(results.layout.dots, Dots):
        if dots.series.dataset != dataset:
            continue
        if not dots.rows:
            yield words.text("no_table_picture", reason=dots.reason)
            continue
        truth, predicted = np.array(dots.truth), np.array(dots.predicted)
        if data.classes:
            labels, symbols = truth, symbols_for(data.classes, CLASS_COLOURS)
            is_missed, texts = truth != predicted, [truth.tolist(), predicted.tolist()]
        else:
            borders, names = _bands(truth)
            labels = names[np.searchsorted(borders, truth)]
            symbols = symbols_for(names.tolist(), RISING_COLOURS)
            is_missed = np.zeros(len(truth), bool)
            texts = [[f"{one:.6g}" for one in own] for own in (truth, predicted)]
        fields = [
            ("Row", [str(row + 1) for row in dots.rows]),
            *zip(("True", "Predicted"), texts, strict=True),
            *[("Group", dots.groups)] * bool(dots.groups),
            *dots.columns.items(),
        ]
        title, caption = words.titled(
            "table_picture",
            dots=dots,
            data=data,
            pipeline=Pipeline(*dots.series[1:4]),
            has_legend=len(symbols) <= MOST_CLASSES_NAMED,
        )
        places = in_frame(np.array(dots.places))
        draw = partial(draw_table, places, labels, is_missed, symbols)
        pointable = Pointable(places.round(4).tolist(), fields)
        yield ReportFigure(f"rows-{slug(dataset)}", title, caption, draw, pointable)


def _bands(values: NDArray) -> tuple[NDArray, NDArray]:
    """Return the borders and the names of bands that hold about as many of the values each."""
    shares = np.linspace(0, 1, len(RISING_COLOURS) + 1)[1:]
    tops = np.unique(np.quantile(values, shares, method="lower"))
    digits = next(n for n in range(3, 18) if len({f"{top:.{n}g}" for top in tops}) == len(tops))
    return tops[:-1], np.array([f"up to {float(f'{top:.{digits}g}'):,.15g}" for top in tops])


def _in_bands(pictures: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Label each row by the band of its target."""
    borders, names = _bands(next(iter(pictures.values()))["label"].to_numpy(float))
    return {
        method: own.assign(label=names[np.searchsorted(borders, own["label"].astype(float))])
        for method, own in pictures.items()
    }, names.tolist()


def _titled(results: Results, macro: str, details: Details) -> tuple[str, str, str]:
    dataset = details.series.dataset
    facts = {"data": results.record.datasets[dataset], "count": int(np.sum(details.confusion))}
    title, caption = results.words("closer_look.j2").titled(macro, details=details, **facts)
    return f"{macro.replace('_', '-')}-{slug(dataset)}", title, caption


def _confusion(results: Results, details: Details) -> ReportTable:
    classes, rows = results.record.datasets[details.series.dataset].classes, []
    corner = "True class" + " " * ("True class" in classes)
    for k, (name, counts) in enumerate(zip(classes, details.confusion, strict=True)):
        shades = np.where(np.arange(len(counts)) == k, 1, -1) * counts / max(sum(counts), 1)
        cells = zip(classes, counts, shades, strict=True)
        row: Row = {corner: name}
        rows.append(row | {column: Number(n, 0, shade=shade) for column, n, shade in cells})
    return ReportTable(*_titled(results, "confusion", details), rows)


def _by_class(results: Results, details: Details) -> ReportTable:
    confusion = np.array(details.confusion)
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
        for k, name in enumerate(results.record.datasets[details.series.dataset].classes)
    ]
    return ReportTable(*_titled(results, "classes", details), rows)


def _curves(results: Results, details: Details) -> Element:
    if not details.areas:
        return results.words("closer_look.j2").text("no_curves")
    classes = results.record.datasets[details.series.dataset].classes
    draw = partial(draw_class_curves, details, classes)
    return ReportFigure(*_titled(results, "class_curves", details), draw)


def _importance(results: Results, found: Importance) -> Iterator[Element]:
    if found.metric != results.metric.name:
        results = results.in_metric(found.metric)
    dataset, words = found.series.dataset, results.words("closer_look.j2")
    if not found.losses:
        yield words.text("no_importance", reason=found.reason.removesuffix("."))
        return
    scale, has_classes = results.scale(dataset), bool(results.record.datasets[dataset].classes)
    factor, digits = (
        (100, 2) if found.is_by_halves and has_classes else (scale.factor, scale.digits)
    )
    reach = special.stdtrit(found.df, 1 - results.settings.level / 2)
    largest = max(abs(loss) for loss, _ in found.losses.values()) or 1
    values = {}
    for name, (loss, error) in sorted(found.losses.items(), key=lambda item: -item[1][0]):
        low, high = (factor * (loss + side * reach * error) for side in (-1, 1))
        values[name] = Number(factor * loss, digits, False, (low, high), shade=loss / largest)
    facts = {"by": scale, "pipeline": Pipeline(*found.series[1:4]), "has_classes": has_classes}
    # Among hundreds of columns, chance alone lifts some intervals clear of zero.
    strict = special.stdtrit(found.df, 1 - results.settings.level / len(found.losses))
    n_clear = sum(loss > strict * error for loss, error in found.losses.values())
    title, caption = words.titled("importance", found=found, n_clear=n_clear, **facts)
    rows: list[Row] = [{"Column": name, "Worse by": value} for name, value in values.items()]
    table = ReportTable(f"importance-{slug(dataset)}", title, caption, rows)
    yield from _as_bars(table, values, "Worse by") if len(rows) > 2 * _MOST_BARS else [table]


def _loadings(results: Results, importance: Importance) -> Iterator[Element]:
    if (found := importance.loadings) is None or not found.by_column:
        return
    dataset, pipeline = found.series.dataset, Pipeline(*found.series[1:4])
    rows: list[Row] = []
    values: dict[str, Number] = {}
    for name, own in sorted(found.by_column.items(), key=lambda item: -abs(item[1][0].mean)):
        rows.append({"Column": name})
        for number, one in enumerate(own, start=1):
            value = Number(one.mean, 2, True, (one.low, one.high))
            values.setdefault(name, value)
            rows[-1] |= {
                f"Output {number}": value,
                f"On top in {number} (%)": Number(100 * one.on_top, 0),
            }
    words = results.words("closer_look.j2")
    n_steady = sum(own[0].on_top == 1 for own in found.by_column.values())
    titled = words.titled("loadings", found=found, n_steady=n_steady)
    yield from _as_bars(ReportTable(f"loadings-{slug(dataset)}", *titled, rows), values, "Loading")
    # The shuffles were scored by the study's own report.
    if found.shuffled and results.metric.name == found.metric:
        score, sign = results.estimates[pipeline][dataset].mean, results.metric.sign
        n_level = sum(sign * one >= sign * score - 1e-12 for one in found.shuffled)
        facts = {"pipeline": pipeline, "score": score, "n_level": n_level, "dataset": dataset}
        yield words.text("shuffled", scores=found.shuffled, **facts)


def _as_bars(table: ReportTable, values: dict[str, Number], label: str) -> list[Element]:
    """Draw the first rows of a long table, and offer all of it as files."""
    draw = partial(draw_bars, dict(list(values.items())[:_MOST_BARS]), label)
    return [ReportFigure(table.name, table.title, table.caption, draw), Download(table)]
