"""Who is ahead, by how much, and at what cost."""

from functools import partial

import numpy as np

from optifeat.files import slug
from optifeat.report.comparison import explain_marks
from optifeat.report.document import INCOMPLETE, Block, Cell, Figure, Number, Section, Table, Text
from optifeat.report.figures.fit_time import SHORTEST_SECONDS, draw_fit_time
from optifeat.report.figures.gains import draw_gains
from optifeat.report.guessing import against_guessing
from optifeat.report.leaderboard import (
    fit_time_explained,
    leaderboard,
    named,
    titled,
    typical_seconds,
)
from optifeat.report.ranking import Ranking
from optifeat.report.references import against_references
from optifeat.report.results import absence
from optifeat.wording import counted, percent, sentences

_FULL_SHADE_GAIN = 0.1


def standings(rankings: list[Ranking]) -> Section:
    blocks: list[Block] = []
    for ranking in rankings:
        if ranking.rivals or len(rankings) == 1:
            blocks.append(leaderboard(ranking))
        if ranking.rivals:
            blocks.append(_gains_figure(ranking))
        if ranking.rivals and len(ranking.datasets) > 1:
            blocks.append(_gains_by_dataset(ranking))
        if (ranking.rivals or not rankings[0].rivals) and (guessing := against_guessing(ranking)):
            blocks.append(guessing)
    if references := against_references(rankings):
        blocks.append(references)
    # Beside a single ranking, that table already has every mean.
    if len(rankings) > 1 and sum(bool(one.rivals) for one in rankings) != 1:
        blocks.append(_all_classifiers(rankings))
    return Section("ranking", "Ranking", blocks)


def costs(rankings: list[Ranking]) -> Section:
    figures = [figure for one in rankings if one.rivals and (figure := _cost_figure(one))]
    return Section("cost", "Cost", figures)


def _gains_figure(ranking: Ranking) -> Figure:
    confidence = percent(1 - ranking.results.settings.level)
    caption = sentences(
        "The marker is the mean gain.",
        f"The line is its {confidence} interval, which does not allow for the number of methods."
        if any(one.interval for one in ranking.against_baseline.values())
        else "",
        "Each tick is one data set." if len(ranking.datasets) > 1 else "",
        ranking.missing_rule,
    )
    title = titled(f"Gain over {ranking.baseline}", ranking)
    return Figure(named("gains", ranking), title, caption, partial(draw_gains, ranking))


def _gains_by_dataset(ranking: Ranking) -> Table:
    results, baseline = ranking.results, ranking.baseline
    rows = []
    for dataset, comparisons in ranking.on_each_dataset.items():
        runs = ranking.runs[dataset]
        row = [Text(dataset, link=f"#data-{slug(dataset)}"), results.score_cell(runs.get(baseline))]
        for method, one in comparisons.items():
            run = runs.get(method)
            if run and run.is_sound:
                shade = float(np.nan_to_num(one.gain)) / _FULL_SHADE_GAIN
                row.append(results.scale.gain(one.gain, mark=one.mark + run.mark, shade=shade))
            else:
                row.append(absence(run))
        rows.append(row)
    shown = [one for found in ranking.on_each_dataset.values() for one in found.values()]
    caption = sentences(
        f"The {results.scale.name} of {baseline}, then each method's gain over it in "
        f"{results.scale.gain_unit}.",
        explain_marks(results, shown),
        f"{INCOMPLETE} Over some of the splits only."
        if any(INCOMPLETE in str(cell) for row in rows for cell in row[1:])
        else "",
    )
    title = titled(f"Gain over {baseline} on each data set", ranking)
    columns = ["Data set", baseline, *ranking.rivals]
    return Table(named("gains-by-dataset", ranking), title, caption, columns, rows)


def _all_classifiers(rankings: list[Ranking]) -> Table:
    results = rankings[0].results
    scale, everywhere = results.scale, len(results.record.datasets)
    rows: list[list[Cell]] = []
    for method in results.record.methods:
        for ranking in (one for one in rankings if method in one.methods):
            scored = ranking.scored(method)
            mean = scale.sign * np.nanmean(ranking.merits[method]) if scored else np.nan
            score = scale.score(float(mean), mark="" if scored == everywhere else INCOMPLETE)
            rows.append([results.method_cell(method), ranking.classifier, score, Number(scored, 0)])
    caption = sentences(
        "Means over data sets, for reference: ranks and tests stay within one classifier.",
        f"{INCOMPLETE} Not over every data set, and so not comparable with the rest."
        if any(INCOMPLETE in str(row[2]) for row in rows)
        else "",
    )
    columns = ["Method", "Classifier", scale.label, "Data sets scored"]
    return Table("all-classifiers", "Every method with every classifier", caption, columns, rows)


def _cost_figure(ranking: Ranking) -> Figure | None:
    results = ranking.results
    methods = ranking.ranked
    sound = map(ranking.sound_runs, ranking.datasets)
    common = [runs for runs in sound if len(runs) == len(methods)]
    if not common:
        return None
    points = {
        method: (
            float(np.nan_to_num(typical_seconds([runs[method] for runs in common]))),
            float(np.mean([runs[method].mean for runs in common])),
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
    return Figure(
        named("fit-time", ranking), title, caption, partial(draw_fit_time, results, points)
    )
