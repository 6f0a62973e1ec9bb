"""Which of the differences between methods are real."""

import itertools
import math
from functools import partial

import numpy as np

from optifeat import stats
from optifeat.report.comparison import WILCOXON, explain_marks, shared
from optifeat.report.document import Block, Cell, Figure, Number, Section, Table
from optifeat.report.figures.critical_difference import draw_critical_difference
from optifeat.report.leaderboard import named, titled
from optifeat.report.ranking import Ranking
from optifeat.stats.across_datasets import FRIEDMAN_LEAST_DATASETS
from optifeat.wording import counted, listed, p_equals, sentences

# On fewer, the signed-rank posterior is mostly an echo of a few numbers, and looks too sure.
_BAYESIAN_LEAST_DATASETS = 5


def significance(rankings: list[Ranking]) -> Section:
    blocks: list[Block] = []
    for ranking in (one for one in rankings if len(one.ranked) > 1):
        if ranking.test == WILCOXON:
            blocks.append(sentences(_friedman(ranking), _pairs_found(ranking)))
        blocks += [_diagram(ranking), _matrix(ranking)]
        if len(ranking.datasets) >= _BAYESIAN_LEAST_DATASETS:
            blocks.append(_bayesian(ranking))
    return Section("tests", "Which differences are real", blocks)


def _friedman(ranking: Ranking) -> str:
    """The test needs every score, so it leaves out data sets with gaps, or else such methods."""
    opening = f"With {ranking.classifier}: " if len(ranking.results.classifiers) > 1 else ""
    if (count := len(ranking.datasets)) < FRIEDMAN_LEAST_DATASETS:
        return f"{opening}{count} data sets are too few for Friedman's test."
    methods = ranking.ranked
    datasets = [name for name in ranking.datasets if len(ranking.sound_runs(name)) == len(methods)]
    if len(datasets) < FRIEDMAN_LEAST_DATASETS:
        methods, datasets = [m for m in methods if ranking.scored(m) == count], ranking.datasets
    if len(methods) < 2:
        return f"{opening}Too many scores are missing for Friedman's test."
    merits = np.column_stack([ranking.merits[method] for method in methods])
    test = stats.friedman_test(merits[np.isin(ranking.datasets, datasets)])
    finding = (
        "finds that" if test.pvalue <= ranking.results.settings.level else "does not show that"
    )
    left_out = [method for method in ranking.methods if method not in methods]
    left_out += [name for name in ranking.datasets if name not in datasets]
    return sentences(
        f"{opening}Friedman's test {finding} the methods differ in rank ({p_equals(test.pvalue)}).",
        f"It leaves out {listed(left_out)}, for want of scores." if left_out else "",
    )


def _was_tested(ranking: Ranking) -> bool:
    return any(one.was_tested for one in ranking.between_pairs.values())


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

    methods = ranking.ranked
    rows = [[results.method_cell(a), *(cell(a, b) for b in methods)] for a in methods]
    caption = sentences(
        f"The row's mean gain over the column, in {results.scale.gain_unit}, wherever both have "
        "scores.",
        explain_marks(results, pairs.values()) or "No pair could be tested.",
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
