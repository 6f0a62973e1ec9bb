"""The focus against its rivals, and methods against other classifiers. The terminal shows both."""

from optifeat.files import slug
from optifeat.report.comparisons.lineup import Lineup, reference_pairs
from optifeat.report.comparisons.pairs import WILCOXON, Comparison
from optifeat.report.comparisons.ranking import Ranking, line_up
from optifeat.report.comparisons.table import OVERALL, Pair
from optifeat.report.document import INCOMPLETE, ReportTable, Row
from optifeat.report.results import Results
from optifeat.report.sections import display
from optifeat.wording import listed, sentences


def focus_tables(lineups: list[Lineup]) -> list[ReportTable]:
    return [
        _focus_table(lineup, display.lineup_name("focus", lineup, lineups))
        for lineup in lineups
        if lineup.has_focus and lineup.rivals
    ]


def against_references(rankings: list[Ranking], dataset: str = OVERALL) -> ReportTable | None:
    """Return the table over all data sets, or that of one among several."""
    lineups = line_up(rankings)
    pairs = reference_pairs(lineups)
    if not pairs or dataset not in (OVERALL, *lineups[0].scopes[1:]):
        return None
    lineup, scope = lineups[0], dataset or lineups[0].scope
    order = [one.pipeline(method) for one in rankings for method in one.order]
    pairs.sort(key=lambda pair: (order.index(pair[1]), order.index(pair[0])))
    found = [lineup.table.get(scope, *pair) for pair in pairs]
    rows: list[Row] = [
        {
            "Method": display.method(lineup.results, pair[0].method),
            "Classifier": pair[0].classifier,
            **_row(lineup, scope, pair, one, str(pair[1])),
        }
        for pair, one in zip(pairs, found, strict=True)
    ]
    caption = sentences(
        "Each ranked method, with its classifier, against raw with each other classifier, and "
        "against the methods that only those follow.",
        _caption(lineup.results, scope, "the method", found, rows),
    )
    name, title = "other-classifiers", "Against other classifiers"
    if dataset:
        name, title = f"{name}-{slug(dataset)}", f"{title} on {dataset}"
    return ReportTable.from_rows(name, title, caption, rows, folded=bool(dataset))


def _focus_table(lineup: Lineup, name: str) -> ReportTable:
    focus, scope = lineup.control, lineup.scope
    found = [lineup.table.get(scope, focus, rival) for rival in lineup.rivals]
    rows = []
    for rival, one in zip(lineup.rivals, found, strict=True):
        row = _row(lineup, scope, (focus, rival), one, lineup.name(rival))
        if scope == OVERALL:
            row |= display.clear_tally(lineup.table.get(d, focus, rival) for d in lineup.datasets)
        rows.append({"Against": row.pop("Against")} | row)
    caption = sentences(
        f"The {lineup.results.scale.name} of {focus.method} at dimension "
        f"{listed(lineup.dimensions_of(focus), 'or')}, beside each rival's.",
        _caption(lineup.results, scope, focus.method, found, rows),
        "Clear wins and losses also pass that data set's own test." if scope == OVERALL else "",
    )
    title = display.titled(f"The focus, {focus.method}, against each rival", lineup)
    return ReportTable.from_rows(name, title, caption, rows)


def _row(lineup: Lineup, scope: str, pair: Pair, one: Comparison, rival: str) -> Row:
    results, scale = lineup.results, lineup.results.scale
    if scope == OVERALL:
        lacks = any(map(lineup.is_incomplete, pair))
    else:
        here = [lineup.table.series[pipeline].get(scope) for pipeline in pair]
        lacks = any(series is None or series.is_incomplete for series in here)
    ours, theirs = (display.score(scale, mean, incomplete=lacks) for mean in one.means)
    row: Row = {
        scale.label: ours,
        "Against": rival,
        "Its mean": theirs,
        "Difference": display.gain(scale, one),
    }
    if scope == OVERALL:
        return row | display.evidence(one, WILCOXON) | display.tally(one)
    return row | display.evidence(one, results.test_on(scope))


def _caption(
    results: Results, scope: str, subject: str, found: list[Comparison], rows: list[Row]
) -> str:
    return sentences(
        f"The difference is in {results.scale.gain_unit}, and is positive where {subject} is "
        "ahead.",
        f"With it is its {display.confidence(results)} interval."
        if any(one.was_tested for one in found)
        else "",
        "Means, wins, ties and losses are over the data sets where both have scores."
        if scope == OVERALL
        else "",
        display.explain_families(results) if scope == OVERALL else "",
        display.explain_marks(results, found),
        f"{INCOMPLETE} Some data sets or splits lack scores."
        if any(INCOMPLETE in str(row["Its mean"]) for row in rows)
        else "",
    )
