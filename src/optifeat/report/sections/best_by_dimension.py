"""Which method is best at each dimension."""

from collections import Counter

import numpy as np

from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.pairs import WILCOXON, Comparison, leaders
from optifeat.report.comparisons.ranking import Ranking, line_up
from optifeat.report.comparisons.table import OVERALL, ComparisonTable, Pipeline
from optifeat.report.document import Number, ReportTable, Row, Section
from optifeat.report.sections import display
from optifeat.study.cell import dimension_order
from optifeat.wording import sentences


def best_by_dimension_section(rankings: list[Ranking]) -> Section:
    """Call it once the remaining pairs have been compared."""
    lineups = line_up(rankings)
    tables = (
        _table(one, display.lineup_name("best-by-dimension", one, lineups)) for one in lineups
    )
    return Section("best-by-dimension", "Best at each dimension", list(filter(None, tables)))


def _table(lineup: Lineup, name: str) -> ReportTable | None:
    table, results = lineup.table, lineup.results
    by_dimension: dict[str, list[Pipeline]] = {}
    for one in table.pipelines:
        if one.classifier == lineup.classifier:
            by_dimension.setdefault(one.dimension, []).append(one)
    found = (_row(table, by_dimension[one]) for one in sorted(by_dimension, key=dimension_order))
    if len(rows := list(filter(None, found))) < 2:
        return None
    caption = sentences(
        f"The method with the best mean, and its lead in {results.scale.gain_unit} over the next.",
        "A method with missing scores at a dimension is left out there.",
        "The last column counts the data sets on which each method has the best score, ties "
        "included. It is no test."
        if len(table.datasets) > 1
        else "",
    )
    title = f"The best method at each dimension, with {lineup.classifier}"
    return ReportTable.from_rows(name, title, caption, rows)


def _row(table: ComparisonTable, pipelines: list[Pipeline]) -> Row | None:
    results, scope = table.results, table.scopes[0]
    datasets = set().union(*(table.series[one] for one in pipelines))
    means = {
        one: float(np.mean([series.mean for series in own.values()]))
        for one in pipelines
        if len(own := table.series[one]) == len(datasets)
        and not any(series.is_incomplete for series in own.values())
    }
    if len(means) < 2:
        return None
    best, second, *_ = ranked = sorted(means, key=lambda one: -results.scale.sign * means[one])
    row: Row = {
        "Dimension": best.dimension,
        "Best": display.method(results, best.method),
        "Mean": display.score(results.scale, means[best]),
        "Next": display.method(results, second.method),
    }
    if one := table.find(scope, best, second):
        test = WILCOXON if scope == OVERALL else results.test_on(scope)
        row |= {"Lead": display.gain(results.scale, one), **display.evidence(one, test)}
    else:  # A large study does not test every pair.
        gap = Comparison(abs(means[best] - means[second]))
        row |= {"Lead": display.gain(results.scale, gap)}
    if scope == OVERALL:
        firsts = (leaders(results, (table.series[p][name] for p in ranked)) for name in datasets)
        wins = Counter(series.key.method for own in firsts for series in own)
        order = sorted((p.method for p in ranked if wins[p.method]), key=lambda m: -wins[m])
        row["Data sets"] = Number(len(datasets), 0)
        row["First on"] = ", ".join(f"{method} {wins[method]}" for method in order)
    return row
