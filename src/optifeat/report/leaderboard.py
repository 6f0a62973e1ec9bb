"""The leaderboard's table, which the terminal shows too and so needs no plotting code."""

import math

import numpy as np

from optifeat.files import slug
from optifeat.report.comparison import BAYESIAN, Comparison, explain_marks
from optifeat.report.document import (
    BETTER,
    BLANK,
    WORSE,
    Cell,
    Number,
    PValue,
    Table,
    Text,
)
from optifeat.report.ranking import DOES_NOT_APPLY, FAILED_ON, Ranking
from optifeat.report.results import Results, Run, absence
from optifeat.study.cell import UNSOUND, dimension_order
from optifeat.wording import counted, listed, percent, sentences


def named(stem: str, ranking: Ranking) -> str:
    """Return the name of a ranking's table or figure. With one classifier, it is the bare stem."""
    return stem if len(ranking.results.classifiers) == 1 else f"{stem}--{slug(ranking.classifier)}"


def titled(title: str, ranking: Ranking) -> str:
    return title if len(ranking.results.classifiers) == 1 else f"{title}, with {ranking.classifier}"


def leaderboard(ranking: Ranking) -> Table:
    rows = [_row(ranking, method) for method in ranking.order]
    columns = max((list(row) for row in rows), key=len)
    cells = [[row.get(column, Text(BLANK, tone="muted")) for column in columns] for row in rows]
    title = titled("Leaderboard", ranking)
    return Table(named("leaderboard", ranking), title, _caption(ranking), columns, cells)


def evidence(comparison: Comparison, test: str, untested: str = "not tested") -> dict[str, Cell]:
    """Return the columns that say how sure a comparison is."""
    if test != BAYESIAN:
        tested = comparison.was_tested
        return {"p (Holm)": PValue(comparison.pvalue) if tested else Text(untested, tone="muted")}
    odds = comparison.probabilities or (math.nan,) * 3
    titles = ("P(better)", "P(same)", "P(worse)")
    return {title: Number(value, 2) for title, value in zip(titles, odds, strict=True)}


def tally_cells(comparison: Comparison) -> dict[str, Cell]:
    counts = zip(("Wins", "Ties", "Losses"), comparison.tally, strict=True)
    return {title: Number(count, 0) for title, count in counts}


def fit_time_explained(results: Results) -> str:
    if results.record.cells_format == 1:
        return "Fit time is the transform's alone: an earlier optifeat did not time the classifier."
    return "Fit time covers the transform, the classifier and any inner search."


def typical_seconds(runs: list[Run]) -> float:
    times = [run.fit_seconds for run in runs if not math.isnan(run.fit_seconds)]
    return float(np.median(times)) if times else math.nan


def _row(ranking: Ranking, method: str) -> dict[str, Cell]:
    results, runs = ranking.results, ranking.runs_of(method)
    scale, is_single = results.scale, len(ranking.datasets) == 1
    dimensions = sorted({run.key.dimension for run in runs}, key=dimension_order)
    sound = [run for run in runs if run.is_sound]
    mark = ranking.mark(method)
    mean = float(np.mean([run.mean for run in sound])) if sound else math.nan
    interval = results.interval(sound[0]) if is_single and sound else None
    rank: Cell = Number(ranking.ranks[method], 2 - is_single, mark=mark)
    if not sound:
        failed_first = sorted(runs, key=lambda run: run.problem not in UNSOUND)
        rank = absence(next(iter(failed_first), None))
    row: dict[str, Cell] = {
        "Method": results.method_cell(method),
        "Rank" if is_single else "Mean rank": rank,
        scale.label: scale.score(mean, interval, mark),
    }
    if method != ranking.baseline:
        comparison = ranking.against_baseline[method]
        gain = scale.gain(comparison.gain, comparison.interval, comparison.mark)
        row[f"Gain over {ranking.baseline}"] = gain
        untested = "too few sets" if sum(comparison.tally) else "not tested"
        row |= evidence(comparison, ranking.test, untested)
        row |= {} if is_single else _across(ranking, method)
    if any(ranking.scored(other) < len(ranking.datasets) for other in ranking.methods):
        row["Data sets scored"] = Number(len(sound), 0)
    for title, reason in (("Failed on", FAILED_ON), ("Does not apply on", DOES_NOT_APPLY)):
        if not is_single and any(reason in ranking.absences(other) for other in ranking.methods):
            row[title] = Number(len(ranking.absences(method).get(reason, [])), 0)
    row["Dimension"] = ", ".join(dimensions)
    row["Width"] = Number(float(np.median([run.width for run in sound])) if sound else math.nan, 0)
    seconds = typical_seconds(sound)
    return row | {"Fit (s)": Number(seconds, digits=3 if seconds < 1 else 1)}


def _across(ranking: Ranking, method: str) -> dict[str, Cell]:
    marks = [found[method].mark for found in ranking.on_each_dataset.values()]
    return tally_cells(ranking.against_baseline[method]) | {
        "Clear wins": Number(marks.count(BETTER), 0),
        "Clear losses": Number(marks.count(WORSE), 0),
    }


def _caption(ranking: Ranking) -> str:
    results, baseline = ranking.results, ranking.baseline
    confidence = percent(1 - results.settings.level)
    was_tested = any(one.was_tested for one in ranking.against_baseline.values())
    if len(ranking.datasets) == 1:
        scope = f"Means over the splits of {ranking.datasets[0]}, with {confidence} intervals."
        counts = ""
    else:
        scope = sentences(
            f"Means over {counted(len(ranking.datasets), 'data set')}, which weigh the same.",
            f"With each gain is its {confidence} t interval over them." if was_tested else "",
        )
        counts = (
            f"Wins, ties and losses count data sets against {baseline}; clear ones also pass that "
            "data set's own test."
        )
    left_out = [name for name in results.record.datasets if name not in ranking.datasets]
    return sentences(
        scope,
        f"Gains are in {results.scale.gain_unit}." if ranking.rivals else "",
        explain_marks(results, ranking.against_baseline.values()),
        counts if ranking.rivals else "",
        "Width (the outputs used) and fit time are medians.",
        fit_time_explained(results),
        ranking.missing_rule,
        f"Left out for want of scores: {listed(left_out)}." if left_out else "",
    )
