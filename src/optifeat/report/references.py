"""Setting the ranked methods beside classifiers that run on one method only, such as a forest."""

import math

import numpy as np

from optifeat import stats
from optifeat.report.comparison import (
    WILCOXON,
    Comparison,
    compare_across,
    compare_runs,
    family_of,
    marks_explained,
)
from optifeat.report.document import INCOMPLETE, Cell, Number, Table
from optifeat.report.leaderboard import evidence
from optifeat.report.ranking import Ranking
from optifeat.report.results import Results, Run
from optifeat.report.wording import percent, sentences

Entry = tuple[Ranking, str]
Meetings = list[tuple[Run, Run]]  # One for each data set where both sides have sound scores.


def against_references(rankings: list[Ranking]) -> Table | None:
    """Return the table, if some classifiers have methods to rank and others have just one."""
    ranked = [(one, method) for one in rankings if one.rivals for method in one.order]
    references = [(one, one.baseline) for one in rankings if not one.rivals]
    pairs = [(entry, reference) for reference in references for entry in ranked]
    if not pairs:
        return None
    results, test = rankings[0].results, rankings[0].test
    if len({name for one in rankings for name in one.datasets}) > 1:
        test = WILCOXON
    meetings = [_meetings(*pair) for pair in pairs]
    comparisons = _compare(results, meetings, test)
    rows = [_row(*parts, test) for parts in zip(pairs, meetings, comparisons, strict=True)]
    tested = any(one.was_tested for one in comparisons)
    caption = sentences(
        "Each ranked method, with its classifier, against each classifier that has no methods to "
        "rank. Ranks stay within one classifier.",
        f"The difference is in {results.scale.gain_unit}, and is positive where the method is "
        "ahead.",
        f"With it is its {percent(1 - results.settings.level)} interval." if tested else "",
        "Means, wins, ties and losses are over the data sets where both have scores."
        if test == WILCOXON
        else "",
        marks_explained(results, test, family_of(len(pairs), "rows")) if tested else "",
        f"{INCOMPLETE} Some data sets or splits lack scores."
        if any(INCOMPLETE in str(row["Its mean"]) for row in rows)
        else "",
    )
    cells = [list(row.values()) for row in rows]
    return Table("other-classifiers", "Against other classifiers", caption, list(rows[0]), cells)


def _meetings(entry: Entry, reference: Entry) -> Meetings:
    found = (
        [ranking.sound_runs(name).get(method) for ranking, method in (entry, reference)]
        for name in entry[0].datasets
    )
    return [(ours, theirs) for ours, theirs in found if ours and theirs]


def _means(meetings: Meetings) -> np.ndarray:
    """Return the two sides' mean scores, shaped (2, data sets)."""
    return np.array([[pair[side].mean for pair in meetings] for side in (0, 1)])


def _compare(results: Results, meetings: list[Meetings], test: str) -> list[Comparison]:
    if test != WILCOXON:
        return compare_runs(results, [met[0] if met else (None, None) for met in meetings])
    merits = (results.scale.sign * _means(met) for met in meetings)
    return compare_across([(a, b) for a, b in merits], results.settings.level)


def _row(
    pair: tuple[Entry, Entry], met: Meetings, comparison: Comparison, test: str
) -> dict[str, Cell]:
    (ranking, method), (other, other_method) = pair
    results, scale = ranking.results, ranking.results.scale
    lacks = len(met) < len(results.record.datasets) or any(a.mark or b.mark for a, b in met)
    means = _means(met)
    ours, theirs = (
        scale.score(float(side.mean()) if met else math.nan, mark=INCOMPLETE if lacks else "")
        for side in means
    )
    row: dict[str, Cell] = {
        "Method": results.method_cell(method),
        "Classifier": ranking.classifier,
        scale.label: ours,
        "Against": " with ".join(dict.fromkeys([other_method, other.classifier])),
        "Its mean": theirs,
        "Difference": scale.gain(comparison.gain, comparison.interval, comparison.mark),
    }
    if test != WILCOXON:
        return row | evidence(comparison, test)
    tally = stats.wins_ties_losses(means[0], means[1], scale.sign > 0) if met else (0, 0, 0)
    counts = zip(("Wins", "Ties", "Losses"), tally, strict=True)
    row |= evidence(comparison, test, "too few sets")
    return row | {title: Number(count, 0) for title, count in counts}
