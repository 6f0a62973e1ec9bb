"""One part for each data set: its curves, its pictures and its tables."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from optifeat.files import slug
from optifeat.report.comparisons.pairs import BAYESIAN, leaders
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import (
    INCOMPLETE,
    Callout,
    Element,
    Number,
    PValue,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    Value,
)
from optifeat.report.figures.dimensions import draw_dimensions
from optifeat.report.figures.pictures import MOST_CLASSES_NAMED, MOST_ROWS, draw_pictures
from optifeat.report.results import LARGEST, Results, Series, main_rows
from optifeat.report.sections import display
from optifeat.report.sections.display import named, titled
from optifeat.report.sections.rivals import against_references
from optifeat.study.cell import AUTO, dimension_order
from optifeat.study.config.presets import RAW
from optifeat.wording import counted, listed, sentences

_MOST_OPENED = 6


def datasets_section(
    results: Results, rankings: list[Ranking], methods: list[str], pictures: pd.DataFrame
) -> Section:
    """`methods` are those to show."""
    by_dataset = dict(list(main_rows(pictures).groupby("dataset")))
    costed = {
        name for name in results.record.datasets if results.record.entry(name).get("loss_matrix")
    }
    losses = Results(results.layout, "loss") if costed and results.metric != "loss" else None
    parts = []
    for index, (name, data) in enumerate(results.record.datasets.items()):
        warnings = [note for note in data.notes if note.startswith("Warning")]
        elements: list[Element | None] = [
            sentences(*(note for note in data.notes if note not in warnings)),
            Callout("warning", "About this data", warnings) if warnings else None,
            *_curves(results, rankings, name, methods),
            _pictures(results, name, methods, by_dataset.get(name, pictures[:0])),
            _means(results, name, methods, "means"),
            _means(losses, name, methods, "losses") if losses and name in costed else None,
            *(_differences(ranking, name) for ranking in rankings),
            against_references(rankings, name),
        ]
        shape = (
            f"{counted(data.rows, 'row')}, {counted(data.columns, 'column')}, "
            f"{counted(len(data.classes), 'class', 'classes')}; {data.splitting}."
        )
        summary = sentences(shape, _leader(rankings[0], name) if rankings else "")
        opened = index == 0 or len(results.record.datasets) <= _MOST_OPENED
        kept = [element for element in elements if element] or ["There are no scores yet."]
        parts.append(Section(f"data-{slug(name)}", name, kept, summary, opened))
    return Section("datasets", "Each data set", parts)


def _leader(ranking: Ranking, dataset: str) -> str:
    scale, by_method = ranking.results.scale, ranking.rankable(dataset)
    if len(by_method) < 2:
        return ""
    best = leaders(ranking.results, by_method.values())
    guess = ranking.results.guesses[LARGEST].get(dataset)
    return sentences(
        f"{titled(f'Best {scale.name}', ranking)}: {listed([one.key.method for one in best])}, "
        f"{display.score_text(scale, best[0].mean)}.",
        f"Guessing the largest class: {display.score_text(scale, guess.mean)}." if guess else "",
    )


def _curves(
    results: Results, rankings: list[Ranking], dataset: str, methods: list[str]
) -> Iterator[ReportFigure]:
    for ranking in rankings:
        by_method = {}
        for method in methods:
            offered = results.by_dimension(dataset, method, ranking.classifier).values()
            if scored := [series for series in offered if series.has_scores]:
                by_method[method] = scored
        if set(by_method) <= {RAW} or (
            len(by_method) == 1 and len(next(iter(by_method.values()))) == 1
        ):
            continue
        caption = sentences(
            f"Means over the splits, with {display.confidence(results)} intervals that "
            "allow for their overlap."
            if results.record.datasets[dataset].splits > 1
            else f"Scores on the one split, with any {display.confidence(results)} intervals over "
            "its rows.",
            "The dashed line and its band are raw." if RAW in by_method else "",
            "A hollow marker lacks some splits."
            if any(series.is_incomplete for own in by_method.values() for series in own)
            else "",
            "To compare two methods, use the table of differences: it pairs the splits.",
        )
        title = titled(f"{results.scale.title} against dimension on {dataset}", ranking)
        name = named(f"dimensions-{slug(dataset)}", ranking)
        yield ReportFigure(name, title, caption, partial(draw_dimensions, results, by_method))


def _pictures(
    results: Results, dataset: str, methods: list[str], rows: pd.DataFrame
) -> ReportFigure | None:
    drawable = rows[np.isfinite(rows[["x", "y"]].to_numpy(dtype=float)).all(axis=1)]
    by_method = dict(list(drawable.groupby("method")))
    pictures = {method: by_method[method] for method in methods if method in by_method}
    if not pictures:
        return None
    classes = results.record.datasets[dataset].classes
    wider = [name for name, own in pictures.items() if own["dimension"].iloc[0] not in ("1", "2")]
    caption = sentences(
        "The first split's test rows, which no transform has seen, coloured by class.",
        f"For {listed(wider)}, an output wider than two is shown on its two principal axes."
        if wider
        else "",
        "A single output is spread at random up and down."
        if any(own["y"].nunique() == 1 for own in pictures.values())
        else "",
        f"A sample of {MOST_ROWS} rows is drawn."
        if any(len(own) > MOST_ROWS for own in pictures.values())
        else "",
        "There are too many classes to name." if len(classes) > MOST_CLASSES_NAMED else "",
    )
    draw = partial(draw_pictures, pictures, classes)
    return ReportFigure(f"pictures-{slug(dataset)}", f"Held-out rows of {dataset}", caption, draw)


def _means(results: Results, dataset: str, methods: list[str], stem: str) -> ReportTable | None:
    offered = {
        (method, classifier): own
        for classifier, method in itertools.product(results.classifiers, methods)
        if (own := results.by_dimension(dataset, method, classifier))
    }
    if not offered:
        return None
    columns: dict[tuple[str, str], list[Series]] = {}
    for (_, classifier), own in offered.items():
        for dimension, series in own.items():
            columns.setdefault((classifier, dimension), []).append(series)
    best = {series for own in columns.values() if len(own) > 1 for series in leaders(results, own)}
    possible = [series for own in columns.values() for series in own if not series.is_impossible]
    dimensions = sorted({series.key.dimension for series in possible}, key=dimension_order)
    several = len(results.classifiers) > 1

    rows = []
    for (method, classifier), own in offered.items():
        row: list[Value] = [display.method(results, method), *[classifier] * several]
        row += [
            display.mean(results.scale, own.get(d), bold=own.get(d) in best) for d in dimensions
        ]
        if AUTO in dimensions:
            row.append(Number(own[AUTO].width if AUTO in own else np.nan, 0))
        rows.append(row)
    marked = any(
        series.is_incomplete and series.has_scores for own in columns.values() for series in own
    )
    caption = sentences(
        f"{results.scale.label}, averaged over the splits. The best at each dimension is bold, "
        "which is no test.",
        "auto chooses the dimension on the training rows; its median choice is the last column."
        if AUTO in dimensions
        else "",
        "full is a method's own default.",
        f"{INCOMPLETE} Over only those splits that have a score." if marked else "",
    )
    titles = ["Method", *["Classifier"] * several, *dimensions]
    titles += ["Width at auto"] * (AUTO in dimensions)
    title = f"{results.scale.title} at each dimension on {dataset}"
    return ReportTable(f"{stem}-{slug(dataset)}", title, caption, titles, rows)


def _differences(ranking: Ranking, dataset: str) -> ReportTable | None:
    results, by_method = ranking.results, ranking.rankable(dataset)
    pairs = [(later, earlier) for earlier, later in itertools.combinations(by_method.values(), 2)]
    if not pairs or dataset not in ranking.datasets:  # A partial study ranks only some.
        return None
    test = results.test_on(dataset)
    with_plain = test != "paired_t" and results.record.datasets[dataset].splits > 1
    found = [ranking.compared_on(dataset, a.key.method, b.key.method) for a, b in pairs]
    rows = []
    for (a, b), one in zip(pairs, found, strict=True):
        row: Row = {
            "Method": display.method(results, a.key.method),
            "Against": display.method(results, b.key.method),
            "Dimensions": f"{a.key.dimension}, {b.key.dimension}",
            "Gain": display.gain(results.scale, one, incomplete=a.is_incomplete or b.is_incomplete),
            **display.evidence(one, test),
        }
        if with_plain:
            row["Plain paired t: p"] = PValue(one.plain_pvalue)
        rows.append(row)
    left_out = [method for method in ranking.series[dataset] if method not in by_method]
    caption = sentences(
        f"Gains in {results.scale.gain_unit}, with {display.confidence(results)} intervals"
        + ("." if test == BAYESIAN else " that are not widened for the number of pairs."),
        display.explain_marks(results, found),
        "The last column is the plain paired t-test with no correction of either kind, as many "
        "papers report it. It raises far too many false alarms."
        if with_plain
        else "",
        f"{INCOMPLETE} Over the splits that both have."
        if any(series.is_incomplete for series in by_method.values())
        else "",
        f"Left out for missing scores: {listed(left_out)}." if left_out else "",
    )
    return ReportTable.from_rows(
        named(f"differences-{slug(dataset)}", ranking),
        titled(f"Differences between methods on {dataset}", ranking),
        caption,
        rows,
        folded=len(rows) > 10 or len(results.record.datasets) > 1,
    )
