"""How scores and comparisons are shown, so that every table and caption shows them alike."""

import math
from collections.abc import Iterable

from optifeat.files import slug
from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.pairs import (
    BAYESIAN,
    BETTER,
    EQUIVALENT,
    WILCOXON,
    WORSE,
    Comparison,
)
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import BLANK, INCOMPLETE, Number, PValue, Row, Text, Value
from optifeat.report.figures.palette import method_symbols
from optifeat.report.results import (
    CALIBRATED,
    MCNEMAR,
    OVER_PERIODS,
    OVER_ROWS,
    Interval,
    Results,
    Series,
)
from optifeat.report.scale import Scale
from optifeat.study.cell import FAILED, NOT_APPLICABLE, TIMEOUT, UNSOUND
from optifeat.wording import listed, percent, sentences

STATUS_WORDS = {FAILED: "failed", TIMEOUT: "timed out", NOT_APPLICABLE: "n/a"}
LENIENT = "This test raises more false alarms than its level; calibrated does not."
TEST_NAMES = {
    "corrected_t": "the corrected resampled t-test",
    "paired_t": "the plain paired t-test",
    "conservative_z": "the conservative Z test",
    BAYESIAN: "the Bayesian correlated t-test",
    CALIBRATED: "the calibrated test",
    OVER_PERIODS: "the t-test over periods",
    OVER_ROWS: "the paired test over the test rows",
    MCNEMAR: "McNemar's exact test",
    WILCOXON: "Wilcoxon's signed-rank test",
}


def named(stem: str, ranking: Ranking) -> str:
    """Return the name of a ranking's table or figure. With one classifier, it is the bare stem."""
    return stem if len(ranking.results.classifiers) == 1 else f"{stem}--{slug(ranking.classifier)}"


def titled(title: str, ranking: Ranking | Lineup) -> str:
    return title if len(ranking.results.classifiers) == 1 else f"{title}, with {ranking.classifier}"


def lineup_name(stem: str, lineup: Lineup, lineups: list[Lineup]) -> str:
    """Return the name of a lineup's table. That of the first is the bare stem."""
    return stem if lineup is lineups[0] else f"{stem}--{slug(lineup.classifier)}"


def method(results: Results, name: str) -> Text:
    symbol = method_symbols(results).get(name)  # A replication's own methods have none.
    return Text(name, colour=symbol.colour if symbol else "")


def dataset(name: str) -> Text:
    return Text(name, link=f"#data-{slug(name)}")


def score(
    scale: Scale,
    value: float,
    interval: Interval | None = None,
    incomplete: bool = False,
    bold: bool = False,
) -> Number:
    mark = INCOMPLETE * incomplete
    return Number(scale.factor * value, scale.digits, False, _scaled(scale, interval), mark, bold)


def score_text(scale: Scale, value: float) -> str:
    """Return a score for a sentence, such as "91.5 %"."""
    return f"{score(scale, value)}{' %' if scale.factor == 100 else ''}"


def mean(scale: Scale, series: Series | None, bold: bool = False) -> Value:
    """Return the mean of a series, or the reason that it has none."""
    if series is None or not series.has_scores:
        return absence(series)
    return score(scale, series.mean, None, series.is_incomplete, bold)


def absence(series: Series | None) -> Text:
    """Say why a series has no usable score."""
    if series is None:
        return Text(BLANK, tone="muted")
    word = STATUS_WORDS.get(series.problem, "undefined")
    return Text(word, tone="bad" if series.problem in UNSOUND else "muted")


def gain(
    scale: Scale,
    one: Comparison,
    *,
    with_interval: bool = True,
    incomplete: bool = False,
    bold: bool = False,
    full_shade: float = math.inf,
) -> Number:
    """`full_shade` is the gain that gets the strongest background colour."""
    interval = _scaled(scale, one.interval) if with_interval else None
    mark = one.mark + INCOMPLETE * incomplete
    shade = 0 if math.isnan(one.gain) else one.gain / full_shade
    return Number(scale.factor * one.gain, scale.digits, True, interval, mark, bold, shade)


def evidence(one: Comparison, test: str) -> Row:
    """Return the columns that say how sure a comparison is."""
    if test == BAYESIAN:
        return probabilities(one)
    untested = "too few sets" if test == WILCOXON and any(one.tally) else "not tested"
    return {"p (Holm)": PValue(one.pvalue) if one.was_tested else Text(untested, tone="muted")}


def probabilities(one: Comparison, shaded: bool = False) -> Row:
    signs = {"P(better)": 1, "P(same)": 0, "P(worse)": -1}
    if one.probabilities is None:
        return dict.fromkeys(signs, Number(math.nan))
    both = zip(signs.items(), one.probabilities, strict=True)
    return {title: Number(p, 2, shade=shaded * sign * p) for (title, sign), p in both}


def tally(one: Comparison) -> Row:
    counts = zip(("Wins", "Ties", "Losses"), one.tally, strict=True)
    return {title: Number(count, 0) for title, count in counts}


def clear_tally(on_each_dataset: Iterable[Comparison]) -> Row:
    marks = [one.mark for one in on_each_dataset]
    return {
        "Clear wins": Number(marks.count(BETTER), 0),
        "Clear losses": Number(marks.count(WORSE), 0),
    }


def confidence(results: Results) -> str:
    return percent(1 - results.settings.level)


def explain_marks(results: Results, shown: Iterable[Comparison]) -> str:
    """Return a caption's sentences on the marks of the comparisons that a table shows."""
    by_test: dict[tuple[str, float], list[Comparison]] = {}
    for one in shown:
        if one.was_tested:
            by_test.setdefault((one.test, one.level), []).append(one)
    marks, parts = f"{BETTER}\N{NO-BREAK SPACE}better, {WORSE}\N{NO-BREAK SPACE}worse", []
    for (test, level), own in by_test.items():
        if test == BAYESIAN:
            parts.append(
                f"{marks}, {EQUIVALENT} within {results.scale.amount(results.settings.rope)}: each "
                f"with a probability of at least {percent(1 - level)} by {TEST_NAMES[test]}."
            )
            continue
        opening = "On a single split: " if test in (MCNEMAR, OVER_ROWS) and len(by_test) > 1 else ""
        families = [*dict.fromkeys(f"the {one.family}" for one in own if one.family_size > 1)]
        holm = f" with Holm's correction over {listed(families, 'and, apart,')}" if families else ""
        parts.append(f"{opening}{marks}, by {TEST_NAMES[test]} at level {level:g}{holm}.")
    if any(one.is_mixed for own in by_test.values() for one in own):
        parts.append("A gain whose sign goes against the test has no mark.")
    return sentences(*parts)


def explain_families(results: Results) -> str:
    if not results.family_of:
        return ""
    return "A gain counts each family of data sets once, so it need not equal the gap in means."


def explain_incomplete(ranking: Ranking) -> str:
    """Return a caption's sentences on the mark of missing scores, if any method has it."""
    if not any(map(ranking.is_incomplete, ranking.methods)):
        return ""
    return sentences(
        f"{INCOMPLETE} Some scores are missing. A method that fails, times out or does not apply "
        "on any split of a data set is not ranked there: it neither wins nor loses, and that set "
        "is left out of its means and tests.",
        "A split that is not computed yet counts against no one."
        if ranking.results.record.cells_left
        else "",
    )


def explain_left_out(lineup: Lineup) -> str:
    names = lineup.left_out
    return f"Left out for want of cells at a ranked dimension: {listed(names)}." if names else ""


def _scaled(scale: Scale, interval: Interval | None) -> Interval | None:
    return interval and (scale.factor * interval[0], scale.factor * interval[1])
