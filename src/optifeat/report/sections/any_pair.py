"""Where to find the comparison of any two pipelines."""

import itertools
import math

from optifeat.report.comparisons.pairs import BAYESIAN, WILCOXON, Comparison
from optifeat.report.comparisons.ranking import Ranking, line_up
from optifeat.report.comparisons.remaining import (
    add_remaining_pairs,
    at_ranked_dimensions,
    has_every_pair,
)
from optifeat.report.comparisons.table import OVERALL, ComparisonTable, Pipeline
from optifeat.report.document import Element, PairPicker, PValue, ReportTable, Row, Section
from optifeat.report.results import Results
from optifeat.report.sections import display
from optifeat.wording import counted, listed, p_equals, sentences

_MOST_ROWS = 1_000


def any_pair_section(rankings: list[Ranking]) -> Section:
    elements: list[Element] = []
    if rankings and len((table := rankings[0].table).pipelines) > 1:
        lineups = line_up(rankings)
        add_remaining_pairs(table, lineups)
        elements.append(_where_to_look(table, [str(lineup.control) for lineup in lineups]))
        ranked = at_ranked_dimensions(lineups[0])
        # The picker opens on its first two choices.
        first = [one for one in ranked if one._replace(dimension="") == lineups[0].control]
        elements.append(_picker(table, list(dict.fromkeys(first + ranked))))
        choices = table.pipelines, ranked
        shown = next((own for own in choices if math.comb(len(own), 2) <= _MOST_ROWS), [])
        if pairs := _every_pair(table, shown):
            elements.append(pairs)
    return Section("pairs", "Any two pipelines", elements)


def _where_to_look(table: ComparisonTable, controls: list[str]) -> str:
    cut = [scope for scope in table.scopes if not has_every_pair(table, scope)]
    return sentences(
        f"A pipeline is a method at one dimension with one classifier. This study has "
        f"{len(table.pipelines):,}. tables/comparisons.csv compares them in pairs"
        + (", on each data set and over all." if len(table.datasets) > 1 else "."),
        f"There are too many to compare every pair{'' if OVERALL in cut else ' on each data set'}, "
        "so a pipeline at a dimension that is not ranked is compared only with "
        f"{listed(list(dict.fromkeys(controls)))}. To compare another with all the rest, set "
        "report.focus and report.dimension to it and run again, which refits nothing."
        if cut
        else "",
    )


def _picker(table: ComparisonTable, ranked: list[Pipeline]) -> PairPicker:
    results, choices = table.results, ranked + [p for p in table.pipelines if p not in ranked]
    rows = {}
    for (i, first), (j, second) in itertools.combinations(enumerate(choices), 2):
        found = ((scope, table.find(scope, first, second)) for scope in table.scopes)
        if own := [_picked(results, scope, first, second, one) for scope, one in found if one]:
            rows[i, j] = own
    caption = (
        f"Leads are in {results.scale.gain_unit}, with {display.confidence(results)} intervals. A "
        "mark means that the test passed. The unadjusted p-value holds only for a pair that was "
        "chosen before the scores were seen."
    )
    columns = ["Data set", "Ahead", "Lead", "Evidence", "p (unadjusted)", "Test"]
    return PairPicker(list(map(str, choices)), columns, rows, caption)


def _picked(
    results: Results, scope: str, first: Pipeline, second: Pipeline, one: Comparison
) -> list[str]:
    """The row reads the same whichever of the two was picked first."""
    ahead, one = (first, one) if one.gain >= 0 else (second, one.reversed())
    evidence = p_equals(one.pvalue) if one.was_tested else "not tested"
    if one.probabilities:
        evidence = ", ".join(f"{name} = {p}" for name, p in display.probabilities(one).items())
    test = display.TEST_NAMES[one.test] if one.was_tested or one.unadjusted_pvalue >= 0 else ""
    if one.family_size > 1:
        test += f", allowing for {counted(one.family_size, 'comparison')}"
    return [
        "All data sets" if scope == OVERALL else scope,
        str(ahead) if one.gain else "neither",
        str(display.gain(results.scale, one)),
        evidence,
        str(PValue(one.unadjusted_pvalue)),
        test.removeprefix("the ").removeprefix(", "),
    ]


def _every_pair(table: ComparisonTable, shown: list[Pipeline]) -> ReportTable | None:
    results, scope = table.results, table.scopes[0]
    test = WILCOXON if scope == OVERALL else results.test_on(scope)
    rows = []
    for second, first in itertools.combinations(shown, 2):
        one = table.get(scope, first, second)
        if math.isnan(one.gain):
            continue
        row: Row = {"Pipeline": str(first), "Against": str(second)}
        row |= {"Gain": display.gain(results.scale, one), **display.evidence(one, test)}
        if test != BAYESIAN:
            row |= {"Family": one.family, "p (unadjusted)": PValue(one.unadjusted_pvalue)}
        rows.append(row | (display.tally(one) if scope == OVERALL else {}))
    if not rows:
        return None
    caption = sentences(
        f"Gains in {results.scale.gain_unit}"
        + (", over the data sets where both have scores." if scope == OVERALL else "."),
        f"The marks come from {display.TEST_NAMES[test]} at level {results.settings.level:g}.",
        "Holm's correction runs within each family. The unadjusted p-value holds only for a pair "
        "that was chosen before the scores were seen."
        if test != BAYESIAN
        else "",
    )
    title = "Every pair of pipelines" + " at ranked dimensions" * (shown != table.pipelines)
    return ReportTable.from_rows("pipelines", title, caption, rows, folded=True)
