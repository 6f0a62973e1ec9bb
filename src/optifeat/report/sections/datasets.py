"""One part for each data set: its curves, its pictures and its tables."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from optifeat.files import slug
from optifeat.report.comparison import (
    BAYESIAN,
    MCNEMAR,
    explain_marks,
    leaders,
    test_used,
)
from optifeat.report.document import (
    INCOMPLETE,
    Block,
    Callout,
    Cell,
    Figure,
    Number,
    PValue,
    Section,
    Table,
)
from optifeat.report.figures.dimensions import draw_dimensions
from optifeat.report.figures.pictures import MOST_CLASSES_NAMED, MOST_ROWS, draw_pictures
from optifeat.report.leaderboard import evidence, named, titled
from optifeat.report.ranking import Ranking
from optifeat.report.results import LARGEST, Results, Run
from optifeat.study.cell import AUTO, dimension_order
from optifeat.study.config.presets import RAW
from optifeat.wording import counted, listed, percent, sentences

_MOST_OPENED = 6


def datasets(
    results: Results, rankings: list[Ranking], methods: list[str], pictures: pd.DataFrame
) -> Section:
    """`methods` are those to show."""
    by_dataset = dict(list(pictures.groupby("dataset")))
    settings = results.record.settings.get("datasets", {})
    costed = {name for name, entry in settings.items() if entry.get("loss_matrix")}
    losses = Results(results.layout, "loss") if costed and results.metric != "loss" else None
    parts = []
    for index, (name, data) in enumerate(results.record.datasets.items()):
        warnings = [note for note in data.notes if note.startswith("Warning")]
        blocks: list[Block | None] = [
            sentences(*(note for note in data.notes if note not in warnings)),
            Callout("warning", "About this data", warnings) if warnings else None,
            *_curves(results, rankings, name, methods),
            _pictures(results, name, methods, by_dataset.get(name, pictures[:0])),
            _means(results, name, methods, "means"),
            _means(losses, name, methods, "losses") if losses and name in costed else None,
            *(_differences(ranking, name) for ranking in rankings),
        ]
        shape = (
            f"{counted(data.rows, 'row')}, {counted(data.columns, 'column')}, "
            f"{counted(len(data.classes), 'class', 'classes')}; {data.splitting}."
        )
        summary = sentences(shape, _leader(rankings[0], name) if rankings else "")
        opened = index == 0 or len(results.record.datasets) <= _MOST_OPENED
        kept = [block for block in blocks if block] or ["There are no scores yet."]
        parts.append(Section(f"data-{slug(name)}", name, kept, summary, opened))
    return Section("datasets", "Each data set", parts)


def _leader(ranking: Ranking, dataset: str) -> str:
    scale, runs = ranking.results.scale, ranking.sound_runs(dataset)
    if len(runs) < 2:
        return ""
    best = leaders(ranking.results, runs.values())
    guess = ranking.results.guesses[LARGEST].get(dataset)
    return sentences(
        f"{titled(f'Best {scale.name}', ranking)}: {listed([run.key.method for run in best])}, "
        f"{scale.in_words(best[0].mean)}.",
        f"Guessing the largest class: {scale.in_words(guess.mean)}." if guess else "",
    )


def _curves(
    results: Results, rankings: list[Ranking], dataset: str, methods: list[str]
) -> Iterator[Figure]:
    for ranking in rankings:
        runs = {}
        for method in methods:
            offered = results.by_dimension(dataset, method, ranking.classifier).values()
            if scored := [run for run in offered if len(run.known)]:
                runs[method] = scored
        if set(runs) <= {RAW} or (len(runs) == 1 and len(next(iter(runs.values()))) == 1):
            continue
        caption = sentences(
            f"Means over the splits, with {percent(1 - results.settings.level)} intervals that "
            "allow for their overlap."
            if results.record.datasets[dataset].splits > 1
            else f"Scores on the one split. Accuracy has a {percent(1 - results.settings.level)} "
            "binomial interval.",
            "The dashed line and its band are raw." if RAW in runs else "",
            "A hollow marker lacks some splits."
            if any(run.mark for own in runs.values() for run in own)
            else "",
            "To compare two methods, use the table of differences: it pairs the splits.",
        )
        title = titled(f"{results.scale.title} against dimension on {dataset}", ranking)
        name = named(f"dimensions-{slug(dataset)}", ranking)
        yield Figure(name, title, caption, partial(draw_dimensions, results, runs))


def _pictures(
    results: Results, dataset: str, methods: list[str], rows: pd.DataFrame
) -> Figure | None:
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
    return Figure(f"pictures-{slug(dataset)}", f"Held-out rows of {dataset}", caption, draw)


def _means(results: Results, dataset: str, methods: list[str], stem: str) -> Table | None:
    offered = {
        (method, classifier): runs
        for classifier, method in itertools.product(results.classifiers, methods)
        if (runs := results.by_dimension(dataset, method, classifier))
    }
    if not offered:
        return None
    columns: dict[tuple[str, str], list[Run]] = {}
    for (_, classifier), runs in offered.items():
        for dimension, run in runs.items():
            columns.setdefault((classifier, dimension), []).append(run)
    best = {run for runs in columns.values() if len(runs) > 1 for run in leaders(results, runs)}
    possible = [run for runs in columns.values() for run in runs if not run.is_impossible]
    dimensions = sorted({run.key.dimension for run in possible}, key=dimension_order)
    several = len(results.classifiers) > 1

    rows = []
    for (method, classifier), runs in offered.items():
        row: list[Cell] = [results.method_cell(method), *[classifier] * several]
        row += [results.score_cell(runs.get(d), bold=runs.get(d) in best) for d in dimensions]
        if AUTO in dimensions:
            row.append(Number(runs[AUTO].width if AUTO in runs else np.nan, 0))
        rows.append(row)
    marked = any(run.mark and len(run.known) for runs in columns.values() for run in runs)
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
    return Table(f"{stem}-{slug(dataset)}", title, caption, titles, rows)


def _differences(ranking: Ranking, dataset: str) -> Table | None:
    results, runs = ranking.results, ranking.sound_runs(dataset)
    pairs = [(later, earlier) for earlier, later in itertools.combinations(runs.values(), 2)]
    if not pairs:
        return None
    test = test_used(results, dataset)
    with_plain = test not in (MCNEMAR, "paired_t")
    found = [ranking.compared_on(dataset, a.key.method, b.key.method) for a, b in pairs]
    rows = []
    for (a, b), one in zip(pairs, found, strict=True):
        row: dict[str, Cell] = {
            "Method": results.method_cell(a.key.method),
            "Against": results.method_cell(b.key.method),
            "Dimensions": f"{a.key.dimension}, {b.key.dimension}",
            "Gain": results.scale.gain(one.gain, one.interval, one.mark + (a.mark or b.mark)),
            **evidence(one, test),
        }
        if with_plain:
            row["Plain paired t: p"] = PValue(one.plain_pvalue)
        rows.append(row)
    unsound = [method for method in ranking.runs[dataset] if method not in runs]
    caption = sentences(
        f"Gains in {results.scale.gain_unit}, with {percent(1 - results.settings.level)} intervals"
        + ("." if test == BAYESIAN else " that are not widened for the number of pairs."),
        explain_marks(results, found),
        "The last column is the plain paired t-test with no correction of either kind, as many "
        "papers report it. It raises far too many false alarms."
        if with_plain
        else "",
        f"{INCOMPLETE} Over the splits that both have."
        if any(r.mark for r in runs.values())
        else "",
        f"Left out for missing scores: {listed(unsound)}." if unsound else "",
    )
    return Table(
        named(f"differences-{slug(dataset)}", ranking),
        titled(f"Differences between methods on {dataset}", ranking),
        caption,
        list(rows[0]),
        [list(row.values()) for row in rows],
        folded=len(rows) > 10 or len(results.record.datasets) > 1,
    )
