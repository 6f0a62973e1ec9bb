"""The leaderboard. The terminal shows it too, so it needs no plotting code."""

import math

import numpy as np

from optifeat.report.comparisons.ranking import DOES_NOT_APPLY, FAILED_ON, WAS_SKIPPED, Ranking
from optifeat.report.document import INCOMPLETE, Number, ReportTable, Row, Value
from optifeat.report.results import Results, Series
from optifeat.report.sections import display
from optifeat.report.sections.display import named, titled
from optifeat.study.cell import UNSOUND, dimension_order
from optifeat.wording import counted, listed, sentences


def leaderboard(ranking: Ranking) -> ReportTable:
    name, title = named("leaderboard", ranking), titled("Leaderboard", ranking)
    rows = [_row(ranking, method) for method in ranking.order]
    return ReportTable.from_rows(name, title, _caption(ranking), rows)


def fit_time_explained(results: Results) -> str:
    if results.record.cells_format == 1:
        return "Fit time is the transform's alone: an earlier optifeat did not time the classifier."
    return "Fit time covers the transform, the classifier and any inner search."


def median_seconds(own: list[Series]) -> float:
    times = [series.fit_seconds for series in own if not math.isnan(series.fit_seconds)]
    return float(np.median(times)) if times else math.nan


def _row(ranking: Ranking, method: str) -> Row:
    results, own = ranking.results, ranking.series_of(method)
    scale, is_single = results.scale, len(ranking.datasets) == 1
    dimensions = sorted({series.key.dimension for series in own}, key=dimension_order)
    rankable = [series for series in own if series.is_rankable]
    incomplete = ranking.is_incomplete(method)
    mean = float(np.mean([series.mean for series in rankable])) if rankable else math.nan
    interval = results.interval(rankable[0]) if is_single and rankable else None
    rank: Value = Number(ranking.ranks[method], 2 - is_single, mark=INCOMPLETE * incomplete)
    if not rankable:
        failed_first = sorted(own, key=lambda series: series.problem not in UNSOUND)
        rank = display.absence(next(iter(failed_first), None))
    row: Row = {
        "Method": display.method(results, method),
        "Rank" if is_single else "Mean rank": rank,
        scale.label: display.score(scale, mean, interval, incomplete),
    }
    if method != ranking.baseline:
        comparison = ranking.against_baseline[method]
        row[f"Gain over {ranking.baseline}"] = display.gain(scale, comparison)
        row |= display.evidence(comparison, ranking.test)
        row |= {} if is_single else _across(ranking, method)
    if any(ranking.scored(other) < len(ranking.datasets) for other in ranking.methods):
        row["Data sets scored"] = Number(len(rankable), 0)
    reasons = {
        "Failed on": FAILED_ON,
        "Does not apply on": DOES_NOT_APPLY,
        "Skipped on": WAS_SKIPPED,
    }
    for title, reason in reasons.items():
        if not is_single and any(reason in ranking.absences(other) for other in ranking.methods):
            row[title] = Number(len(ranking.absences(method).get(reason, [])), 0)
    row["Dimension"] = ", ".join(dimensions)
    widths = [series.width for series in rankable]
    row["Width"] = Number(float(np.median(widths)) if widths else math.nan, 0)
    seconds = median_seconds(rankable)
    return row | {"Fit (s)": Number(seconds, digits=3 if seconds < 1 else 1)}


def _across(ranking: Ranking, method: str) -> Row:
    each = [found[method] for found in ranking.on_each_dataset.values()]
    return display.tally(ranking.against_baseline[method]) | display.clear_tally(each)


def _caption(ranking: Ranking) -> str:
    results, baseline = ranking.results, ranking.baseline
    confidence = display.confidence(results)
    was_tested = any(one.was_tested for one in ranking.against_baseline.values())
    if len(ranking.datasets) == 1:
        scope = f"Means over the splits of {ranking.datasets[0]}, with {confidence} intervals."
        counts = ""
    else:
        scope = sentences(
            f"Means over {counted(len(ranking.datasets), 'data set')}, which weigh the same.",
            f"With each gain is its {confidence} t interval over them." if was_tested else "",
            display.explain_families(results),
        )
        counts = (
            f"Wins, ties and losses count data sets against {baseline}; clear ones also pass that "
            "data set's own test."
        )
    left_out = [name for name in results.record.datasets if name not in ranking.datasets]
    return sentences(
        scope,
        f"Gains are in {results.scale.gain_unit}." if ranking.rivals else "",
        display.explain_marks(results, ranking.against_baseline.values()),
        counts if ranking.rivals else "",
        "Width (the outputs used) and fit time are medians.",
        fit_time_explained(results),
        display.explain_incomplete(ranking),
        f"Left out for want of scores: {listed(left_out)}." if left_out else "",
    )
