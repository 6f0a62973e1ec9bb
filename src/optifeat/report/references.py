"""Setting the ranked methods beside classifiers that run on one method only, such as a forest."""

from optifeat.report.comparison import WILCOXON, Comparison, explain_marks
from optifeat.report.comparison_table import OVERALL, Pair
from optifeat.report.document import INCOMPLETE, Cell, Table
from optifeat.report.leaderboard import evidence, tally_cells
from optifeat.report.ranking import Ranking, reference_pairs
from optifeat.wording import percent, sentences


def against_references(rankings: list[Ranking]) -> Table | None:
    """Return the table, if some classifiers have methods to rank and others have just one."""
    scope, pairs = reference_pairs(rankings)
    if not pairs:
        return None
    results = rankings[0].results
    test = WILCOXON if scope == OVERALL else rankings[0].test
    comparisons = [rankings[0].table.get(scope, *pair) for pair in pairs]
    rows = [_row(rankings, *both, test) for both in zip(pairs, comparisons, strict=True)]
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
        explain_marks(results, comparisons),
        f"{INCOMPLETE} Some data sets or splits lack scores."
        if any(INCOMPLETE in str(row["Its mean"]) for row in rows)
        else "",
    )
    cells = [list(row.values()) for row in rows]
    return Table("other-classifiers", "Against other classifiers", caption, list(rows[0]), cells)


def _row(rankings: list[Ranking], pair: Pair, comparison: Comparison, test: str) -> dict[str, Cell]:
    results, scale = rankings[0].results, rankings[0].results.scale
    lacks = any(
        ranking.mark(method) or len(ranking.datasets) < len(results.record.datasets)
        for ranking in rankings
        for method, classifier in pair
        if classifier == ranking.classifier
    )
    ours, theirs = (scale.score(mean, mark=INCOMPLETE * lacks) for mean in comparison.means)
    row: dict[str, Cell] = {
        "Method": results.method_cell(pair[0].method),
        "Classifier": pair[0].classifier,
        scale.label: ours,
        "Against": " with ".join(dict.fromkeys(pair[1])),
        "Its mean": theirs,
        "Difference": scale.gain(comparison.gain, comparison.interval, comparison.mark),
    }
    if test != WILCOXON:
        return row | evidence(comparison, test)
    return row | evidence(comparison, test, "too few sets") | tally_cells(comparison)
