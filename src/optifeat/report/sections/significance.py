"""Which of the differences between methods are real."""

import itertools
import math
from functools import partial

from optifeat.report.comparisons.pairs import SIGNED_RANK_LEAST_DATASETS, WILCOXON
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.comparisons.table import Compared, ComparisonTable
from optifeat.report.document import (
    Element,
    Number,
    PValue,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    Value,
)
from optifeat.report.figures.ranking import draw_critical_difference
from optifeat.report.results import LARGEST, STRONGER
from optifeat.report.scale import SCALES
from optifeat.report.sections import display
from optifeat.report.sections.display import named, titled
from optifeat.stats.across_datasets import FRIEDMAN_LEAST_DATASETS
from optifeat.wording import counted, listed, p_equals, sentences

_GUESS_NAMES = {LARGEST: "guessing the largest class", STRONGER: "the best guess"}


def significance_section(rankings: list[Ranking]) -> Section:
    elements: list[Element] = []
    for ranking in (one for one in rankings if len(one.ranked) > 1):
        if ranking.test == WILCOXON:
            elements.append(sentences(_friedman(ranking), _pairs_found(ranking)))
        elements += [_diagram(ranking), _matrix(ranking)]
        if len(ranking.datasets) >= SIGNED_RANK_LEAST_DATASETS:
            elements.append(_bayesian(ranking))
    return Section("tests", "Which differences are real", elements)


def comparisons_listing(table: ComparisonTable) -> ReportTable:
    """List the whole table of comparisons. Call it last: the sections add to the table."""
    rows = [_listed(row) for row in table.rows if not math.isnan(row.comparison.gain)]
    if not rows:
        return ReportTable("comparisons", "Comparisons", "", ["Data set"], [])
    return ReportTable.from_rows("comparisons", "Comparisons", "", rows)


def _listed(row: Compared) -> Row:
    (first, second), one, scale = row.pair, row.comparison, SCALES[row.metric]
    return {
        "Data set": row.dataset,
        "Method": first.method,
        "Classifier": first.classifier,
        "Against": second.method if second.classifier else _GUESS_NAMES[second.method],
        "Its classifier": second.classifier,
        "Mean": display.score(scale, one.means[0]),
        "Its mean": display.score(scale, one.means[1]),
        "Gain": display.gain(scale, one),
        "Test": one.test if one.was_tested or not math.isnan(one.unadjusted_pvalue) else "",
        "Family": one.family,
        "p (Holm)": PValue(one.pvalue),
        **display.probabilities(one),
        "Dimension": row.dimensions[0],
        "Its dimension": row.dimensions[1],
        "Metric": row.metric,
        "Level": Number(one.level),
        "p (unadjusted)": PValue(one.unadjusted_pvalue),
        "Family size": Number(one.family_size),
        **display.tally(one),
    }


def _friedman(ranking: Ranking) -> str:
    opening = f"With {ranking.classifier}: " if len(ranking.results.classifiers) > 1 else ""
    if (count := len(ranking.datasets)) < FRIEDMAN_LEAST_DATASETS:
        return f"{opening}{count} data sets are too few for Friedman's test."
    if ranking.friedman is None:
        return f"{opening}Too many scores are missing for Friedman's test."
    pvalue, left_out = ranking.friedman
    finding = "finds that" if pvalue <= ranking.results.settings.level else "does not show that"
    return sentences(
        f"{opening}Friedman's test {finding} the methods differ in rank ({p_equals(pvalue)}).",
        f"It leaves out {listed(left_out)}, for want of scores." if left_out else "",
    )


def _pairs_found(ranking: Ranking) -> str:
    pairs = [ranking.between_pairs[pair] for pair in itertools.combinations(ranking.ranked, 2)]
    tested = [one for one in pairs if one.was_tested]
    untested = [one for one in pairs if not one.was_tested]
    found = sum(one.differs for one in tested)
    needed = min((one.datasets_needed for one in untested), default=0)
    return sentences(
        f"Pairs of methods that differ significantly: {found} of {len(tested)}." if tested else "",
        f"There are too few data sets to test {counted(len(untested), 'pair')} of methods: not "
        f"even a clean sweep would pass with fewer than {needed}. Each data set's own tests are "
        "below."
        if untested
        else "",
    )


def _diagram(ranking: Ranking) -> ReportFigure:
    tested = any(one.was_tested for one in ranking.between_pairs.values())
    caption = sentences(
        "A black bar joins methods among which the pairwise matrix marks none better or worse. "
        "That is a lack of evidence, and no proof that they are equal."
        if tested
        else "No bars are drawn, because the pairs could not be tested.",
        display.explain_incomplete(ranking),
    )
    title = titled("Critical-difference diagram" if tested else "Mean ranks", ranking)
    draw = partial(draw_critical_difference, ranking, with_bars=tested)
    return ReportFigure(named("critical-difference", ranking), title, caption, draw)


def _matrix(ranking: Ranking) -> ReportTable:
    results, pairs = ranking.results, ranking.between_pairs
    gains = [abs(one.gain) for one in pairs.values() if not math.isnan(one.gain)]
    full_shade = max([0.05, *gains])

    def value(row: str, column: str) -> Value:
        if row == column:
            return ""
        one = pairs[row, column]
        return display.gain(results.scale, one, with_interval=False, full_shade=full_shade)

    methods = ranking.ranked
    rows = [[display.method(results, a), *(value(a, b) for b in methods)] for a in methods]
    caption = sentences(
        f"The row's mean gain over the column, in {results.scale.gain_unit}, wherever both have "
        "scores.",
        display.explain_marks(results, pairs.values()) or "No pair could be tested.",
    )
    title = titled("Every method against every other", ranking)
    return ReportTable(named("pairwise", ranking), title, caption, ["Method", *methods], rows)


def _bayesian(ranking: Ranking) -> ReportTable:
    results, baseline = ranking.results, ranking.baseline
    rows: list[Row] = [
        {
            "Method": display.method(results, method),
            **display.probabilities(one, shaded=True),
            "Data sets": Number(sum(one.tally), 0),
        }
        for method, one in ranking.by_signed_rank.items()
    ]
    caption = (
        f"The Bayesian signed-rank test: the probability that, on data sets like these, a method "
        f"is most often better than {baseline}, practically the same (within "
        f"{results.scale.amount(results.settings.rope)}), or worse. It is left blank under "
        f"{SIGNED_RANK_LEAST_DATASETS} data sets, and does not allow for the number of methods "
        "tried."
    )
    title = titled(f"Is the gain over {baseline} large enough to matter?", ranking)
    return ReportTable.from_rows(named("bayesian", ranking), title, caption, rows)
