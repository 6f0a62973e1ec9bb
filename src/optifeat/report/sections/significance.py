"""Which of the differences between methods are real."""

import math
from functools import partial

import numpy as np

from optifeat import stats
from optifeat.report.comparison import WILCOXON, family_of, marks_explained, shared
from optifeat.report.document import Block, Cell, Figure, Number, Section, Table
from optifeat.report.figures.critical_difference import draw_critical_difference
from optifeat.report.leaderboard import named, titled
from optifeat.report.ranking import Ranking, missing_last
from optifeat.report.wording import counted, p_equals, sentences
from optifeat.stats.across_datasets import FRIEDMAN_LEAST_DATASETS, datasets_needed

# On fewer, the signed-rank posterior is mostly an echo of a few numbers, and looks too sure.
_BAYESIAN_LEAST_DATASETS = 5


def significance(rankings: list[Ranking]) -> Section:
    blocks: list[Block] = []
    for ranking in (one for one in rankings if one.rivals):
        if ranking.test == WILCOXON:
            blocks.append(sentences(_friedman(ranking), _pairs_found(ranking)))
        blocks += [_diagram(ranking), _matrix(ranking)]
        if len(ranking.datasets) >= _BAYESIAN_LEAST_DATASETS:
            blocks.append(_bayesian(ranking))
    return Section("tests", "Which differences are real", blocks)


def _friedman(ranking: Ranking) -> str:
    count = len(ranking.datasets)
    opening = f"With {ranking.classifier}: " if len(ranking.results.classifiers) > 1 else ""
    if count < FRIEDMAN_LEAST_DATASETS:
        return f"{opening}{count} data sets are too few for Friedman's test."
    test = stats.friedman_test(missing_last(np.column_stack(list(ranking.merits.values()))))
    differ = test.pvalue <= ranking.results.settings.level
    finding = "finds that" if differ else "does not show that"
    return (
        f"{opening}Friedman's test {finding} the methods differ in rank ({p_equals(test.pvalue)})."
    )


def _was_tested(ranking: Ranking) -> bool:
    return any(one.was_tested for one in ranking.between_pairs.values())


def _pairs_found(ranking: Ranking) -> str:
    pairs = len(ranking.between_pairs) // 2
    if _was_tested(ranking):
        found = sum(one.differs for one in ranking.between_pairs.values()) // 2
        return f"Pairs of methods that differ significantly: {found} of {pairs}."
    needed = datasets_needed(ranking.results.settings.level, pairs)
    return (
        f"There are too few data sets to test {counted(pairs, 'pair')} of methods: not even a "
        f"clean sweep would pass with fewer than {needed}. Each data set's own tests are below."
    )


def _diagram(ranking: Ranking) -> Figure:
    tested = _was_tested(ranking)
    caption = sentences(
        "A black bar joins methods among which the pairwise matrix marks none better or worse. "
        "That is a lack of evidence, and no proof that they are equal."
        if tested
        else "No bars are drawn, because the pairs could not be tested.",
        ranking.missing_rule,
    )
    title = titled("Critical-difference diagram" if tested else "Mean ranks", ranking)
    draw = partial(draw_critical_difference, ranking, with_bars=tested)
    return Figure(named("critical-difference", ranking), title, caption, draw)


def _matrix(ranking: Ranking) -> Table:
    results, pairs = ranking.results, ranking.between_pairs
    gains = [abs(one.gain) for one in pairs.values() if not math.isnan(one.gain)]
    full_shade = max([0.05, *gains])

    def cell(row: str, column: str) -> Cell:
        if row == column:
            return ""
        one = pairs[row, column]
        shade = float(np.nan_to_num(one.gain)) / full_shade
        return results.scale.gain(one.gain, mark=one.mark, shade=shade)

    methods = ranking.methods
    rows = [[results.method_cell(a), *(cell(a, b) for b in methods)] for a in methods]
    caption = sentences(
        f"The row's mean gain over the column, in {results.scale.gain_unit}, wherever both have "
        "scores.",
        marks_explained(results, ranking.test, family_of(len(pairs) // 2, "pairs"))
        if _was_tested(ranking)
        else "No pair could be tested.",
    )
    title = titled("Every method against every other", ranking)
    return Table(named("pairwise", ranking), title, caption, ["Method", *methods], rows)


def _bayesian(ranking: Ranking) -> Table:
    results, baseline = ranking.results, ranking.baseline
    rope = results.settings.rope
    rows: list[list[Cell]] = []
    for method in ranking.rivals:
        a, b = shared(ranking.merits[method], ranking.merits[baseline])
        enough = len(a) >= _BAYESIAN_LEAST_DATASETS
        odds = stats.bayesian_signed_rank_test(a, b, rope) if enough else (math.nan,) * 3
        shades = np.nan_to_num(odds) * (1, 0, -1)
        cells = [Number(p, 2, shade=shade) for p, shade in zip(odds, shades, strict=True)]
        rows.append([results.method_cell(method), *cells, Number(len(a), 0)])
    caption = (
        f"The Bayesian signed-rank test: the probability that, on data sets like these, a method "
        f"is most often better than {baseline}, practically the same (within "
        f"{results.scale.amount(rope)}), or worse. It is left blank under "
        f"{_BAYESIAN_LEAST_DATASETS} data sets, and does not allow for the number of methods tried."
    )
    columns = ["Method", "P(better)", "P(same)", "P(worse)", "Data sets"]
    title = titled(f"Is the gain over {baseline} large enough to matter?", ranking)
    return Table(named("bayesian", ranking), title, caption, columns, rows)
