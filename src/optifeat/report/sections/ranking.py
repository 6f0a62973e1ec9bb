"""Who is ahead, by how much, and at what cost."""

from functools import partial

import numpy as np

from optifeat.report.comparisons.pairs import BETTER, Comparison
from optifeat.report.comparisons.ranking import Ranking, line_up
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
from optifeat.report.figures.ranking import SHORTEST_SECONDS, draw_fit_time, draw_gains
from optifeat.report.results import LARGEST, MCNEMAR, STRONGER, Results, Series
from optifeat.report.sections import display
from optifeat.report.sections.display import named, titled
from optifeat.report.sections.leaderboard import fit_time_explained, leaderboard, median_seconds
from optifeat.report.sections.rivals import against_references, focus_tables
from optifeat.report.sections.verdict import class_guessed
from optifeat.wording import counted, sentences

_FULL_SHADE_GAIN = 0.1


def ranking_section(rankings: list[Ranking]) -> Section:
    elements: list[Element] = [*focus_tables(line_up(rankings))]
    for ranking in rankings:
        if ranking.rivals or len(rankings) == 1:
            elements.append(leaderboard(ranking))
        if ranking.rivals:
            elements.append(_gains_figure(ranking))
        if ranking.rivals and len(ranking.datasets) > 1:
            elements.append(_gains_by_dataset(ranking))
        if (ranking.rivals or not rankings[0].rivals) and (guessing := _against_guessing(ranking)):
            elements.append(guessing)
    if references := against_references(rankings):
        elements.append(references)
    # Beside a single ranking, that table already has every mean.
    if len(rankings) > 1 and sum(bool(one.rivals) for one in rankings) != 1:
        elements.append(_all_classifiers(rankings))
    return Section("ranking", "Ranking", elements)


def cost_section(rankings: list[Ranking]) -> Section:
    figures = [figure for one in rankings if one.rivals and (figure := _cost_figure(one))]
    return Section("cost", "Cost", figures)


def _gains_figure(ranking: Ranking) -> ReportFigure:
    confidence = display.confidence(ranking.results)
    caption = sentences(
        "The marker is the mean gain.",
        f"The line is its {confidence} interval, which does not allow for the number of methods."
        if any(one.interval for one in ranking.against_baseline.values())
        else "",
        "Each tick is one data set." if len(ranking.datasets) > 1 else "",
        display.explain_incomplete(ranking),
    )
    title = titled(f"Gain over {ranking.baseline}", ranking)
    return ReportFigure(named("gains", ranking), title, caption, partial(draw_gains, ranking))


def _gains_by_dataset(ranking: Ranking) -> ReportTable:
    results, baseline = ranking.results, ranking.baseline
    rows = []
    for dataset, comparisons in ranking.on_each_dataset.items():
        own = ranking.series[dataset]
        row = [display.dataset(dataset), display.mean(results.scale, own.get(baseline))]
        row += [_shaded_gain(results, own.get(method), one) for method, one in comparisons.items()]
        rows.append(row)
    shown = [one for found in ranking.on_each_dataset.values() for one in found.values()]
    caption = sentences(
        f"The {results.scale.name} of {baseline}, then each method's gain over it in "
        f"{results.scale.gain_unit}.",
        display.explain_marks(results, shown),
        f"{INCOMPLETE} Over some of the splits only."
        if any(INCOMPLETE in str(value) for row in rows for value in row[1:])
        else "",
    )
    title = titled(f"Gain over {baseline} on each data set", ranking)
    columns = ["Data set", baseline, *ranking.rivals]
    return ReportTable(named("gains-by-dataset", ranking), title, caption, columns, rows)


def _shaded_gain(results: Results, series: Series | None, one: Comparison) -> Value:
    if series is None or not series.is_rankable:
        return display.absence(series)
    return display.gain(
        results.scale,
        one,
        with_interval=False,
        incomplete=series.is_incomplete,
        full_shade=_FULL_SHADE_GAIN,
    )


def _against_guessing(ranking: Ranking) -> ReportTable | None:
    results, scale = ranking.results, ranking.results.scale
    tests = {results.test_on(name) for name in ranking.datasets}
    test = tests.pop() if len(tests) == 1 else MCNEMAR  # Mixed tests share a column of p-values.
    guesses = results.guesses[LARGEST] | results.guesses[STRONGER]
    rows, shown = [], []
    for dataset, found in ranking.against_guess.items():
        if not found:
            continue
        # The best of those that pass the test, so that the row shows whether any does.
        method = max(found, key=lambda m: (found[m].mark == BETTER, found[m].gain))
        shown.append(one := found[method])
        row: Row = {
            "Data set": display.dataset(dataset),
            "Class guessed": class_guessed(results, guesses[dataset]),
            "Guessing": display.score(scale, one.means[1]),
            "Method": display.method(results, method),
            scale.label: display.score(scale, one.means[0]),
            "Gain": display.gain(scale, one),
        }
        rows.append(row | display.evidence(one, test))
    if not rows:
        return None
    caption = sentences(
        f"The {scale.name} of the guess that is hardest to beat, beside the best method that is "
        "clearly ahead of it, or else the best of all.",
        "The guess's scores come from the classes' shares of the whole table."
        if not results.layout.guesses.exists()
        else "",
        display.explain_marks(results, shown),
    )
    title, name = titled("Against guessing", ranking), named("guessing", ranking)
    return ReportTable.from_rows(name, title, caption, rows, folded=len(rows) > 10)


def _all_classifiers(rankings: list[Ranking]) -> ReportTable:
    results = rankings[0].results
    scale, everywhere = results.scale, len(results.record.datasets)
    rows: list[list[Value]] = []
    for method in results.record.methods:
        for ranking in (one for one in rankings if method in one.methods):
            scored = ranking.scored(method)
            mean = np.nanmean(ranking.means[method]) if scored else np.nan
            score = display.score(scale, float(mean), incomplete=scored < everywhere)
            rows.append(
                [display.method(results, method), ranking.classifier, score, Number(scored, 0)]
            )
    caption = sentences(
        "Means over data sets, for reference.",
        f"{INCOMPLETE} Not over every data set, and so not comparable with the rest."
        if any(INCOMPLETE in str(row[2]) for row in rows)
        else "",
    )
    columns = ["Method", "Classifier", scale.label, "Data sets scored"]
    return ReportTable(
        "all-classifiers", "Every method with every classifier", caption, columns, rows
    )


def _cost_figure(ranking: Ranking) -> ReportFigure | None:
    results = ranking.results
    methods = ranking.ranked
    rankable = map(ranking.rankable, ranking.datasets)
    common = [own for own in rankable if len(own) == len(methods)]
    if not common:
        return None
    points = {
        method: (
            float(np.nan_to_num(median_seconds([own[method] for own in common]))),
            float(np.mean([own[method].mean for own in common])),
        )
        for method in methods
    }
    is_all = len(common) == len(ranking.datasets)
    scope = f", where all these methods have scores ({counted(len(common), 'data set')})"
    caption = (
        f"Mean {results.scale.name} and median fit time{'' if is_all else scope}. "
        f"{fit_time_explained(results)} One under "
        f"{SHORTEST_SECONDS:g} s is drawn there. The grey line is the best score within each time."
    )
    title = titled(f"{results.scale.title} against fit time", ranking)
    return ReportFigure(
        named("fit-time", ranking), title, caption, partial(draw_fit_time, results, points)
    )
