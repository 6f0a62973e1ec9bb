"""Judging one method against another, on one data set or across several."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.report.document import BETTER, EQUIVALENT, WORSE
from optifeat.report.results import Results, Run
from optifeat.report.scale import Interval
from optifeat.stats.across_datasets import Tally, datasets_needed
from optifeat.stats.bayesian import Probabilities
from optifeat.stats.one_dataset import Difference
from optifeat.stats.scores import differences
from optifeat.wording import listed, percent, sentences

MCNEMAR, WILCOXON, BAYESIAN = "mcnemar", "wilcoxon", "bayesian"
TEST_NAMES = {
    "corrected_t": "the corrected resampled t-test",
    "paired_t": "the plain paired t-test",
    "conservative_z": "the conservative Z test",
    BAYESIAN: "the Bayesian correlated t-test",
    MCNEMAR: "McNemar's exact test",
    WILCOXON: "Wilcoxon's signed-rank test",
}
_NO_TALLY = Tally(0, 0, 0)
# On fewer splits, a gap is often the same on each by chance, which a t-test takes for certainty.
_FEWEST_EQUAL_GAPS = 5


@dataclass(frozen=True)
class Comparison:
    """The first of a pair against the second. `gain` is positive where the first is better."""

    gain: float = math.nan
    interval: Interval | None = None
    pvalue: float = math.nan  # NaN where no test could be made, and under the Bayesian test.
    probabilities: Probabilities | None = None  # `higher` stands for better.
    mark: str = ""
    test: str = ""
    family: str = ""  # the comparisons that Holm's correction ran over
    family_size: int = 0  # those of them that could be tested
    means: tuple[float, float] = (math.nan, math.nan)  # where both have scores
    tally: Tally = _NO_TALLY  # of data sets
    datasets_needed: int = 0
    plain_pvalue: float = math.nan  # by the plain paired t-test, with no correction of either kind
    # The test passed, but the signed ranks favour one side and the mean the other. It has no mark.
    is_mixed: bool = False

    @property
    def was_tested(self) -> bool:
        return self.probabilities is not None or not math.isnan(self.pvalue)

    @property
    def differs(self) -> bool:
        return self.mark in (BETTER, WORSE)

    def reversed(self) -> "Comparison":
        return replace(
            self,
            gain=-self.gain + 0.0,
            interval=self.interval and (-self.interval[1], -self.interval[0]),
            probabilities=self.probabilities and Probabilities(*self.probabilities[::-1]),
            mark={BETTER: WORSE, WORSE: BETTER}.get(self.mark, self.mark),
            means=self.means[::-1],
            tally=Tally(*self.tally[::-1]),
        )


def test_used(results: Results, dataset: str) -> str:
    return MCNEMAR if results.record.datasets[dataset].splits == 1 else results.settings.test


def explain_marks(results: Results, shown: Iterable[Comparison]) -> str:
    """Return a caption's sentences on the marks of the comparisons that a table shows."""
    by_test: dict[str, list[Comparison]] = {}
    for one in shown:
        if one.was_tested:
            by_test.setdefault(one.test, []).append(one)
    parts = []
    for test, own in by_test.items():
        corrected = dict.fromkeys(f"the {one.family}" for one in own if one.family_size > 1)
        opening = "On a single split: " if test == MCNEMAR and len(by_test) > 1 else ""
        parts.append(opening + marks_explained(results, test, listed([*corrected], "and, apart,")))
    if any(one.is_mixed for own in by_test.values() for one in own):
        parts.append("A gain whose sign goes against the test has no mark.")
    return sentences(*parts)


def marks_explained(results: Results, test: str, family: str) -> str:
    """Return a caption's sentence on the marks. `family` is what Holm's correction ran over."""
    level, name = results.settings.level, TEST_NAMES[test]
    marks = f"{BETTER}\N{NO-BREAK SPACE}better, {WORSE}\N{NO-BREAK SPACE}worse"
    if test == BAYESIAN:
        return (
            f"{marks}, {EQUIVALENT} within {results.scale.amount(results.settings.rope)}: each "
            f"with a probability of at least {percent(1 - level)} by {name}."
        )
    correction = f" with Holm's correction over {family}" if family else ""
    return f"{marks}, by {name} at level {level:g}{correction}."


def compare_runs(
    results: Results,
    pairs: Sequence[tuple[Run | None, Run | None]],
    test: str | None = None,
    level: float | None = None,
) -> list[Comparison]:
    """Compare each pair on the splits that both have scores for. The pairs are one family.

    The test and level are the report's unless given. A single split takes McNemar's test.
    """
    test, level = test or results.settings.test, level or results.settings.level
    found = [_on_splits(results, a, b, test, level) if a and b else Comparison() for a, b in pairs]
    return [_marked(one, one.gain, level) for one in _adjusted(found)]


def compare_across(
    results: Results, pairs: Sequence[tuple[Mapping[str, Run], Mapping[str, Run]]]
) -> list[Comparison]:
    """Compare each pair's runs by their means, on the data sets where both have one."""
    level, sign = results.settings.level, results.scale.sign
    means = [np.array([(a[n].mean, b[n].mean) for n in a if n in b]) for a, b in pairs]
    needed = datasets_needed(level, sum(len(both) > 0 for both in means))
    found, directions = [], []
    for both in means:
        one, direction = Comparison(test=WILCOXON, datasets_needed=needed), 0.0
        if len(both):
            a, b = sign * both.T
            gaps, tally = differences(a, b), stats.wins_ties_losses(a, b)
            one = replace(one, gain=_mean_gain(a, b), means=tuple(both.mean(axis=0)), tally=tally)
            # One outlier can turn the mean against the signed ranks, which are what is tested.
            untied = gaps[gaps != 0]
            direction = float(np.sign(untied[:, None] + untied).sum())
        if len(both) >= needed:
            interval = stats.paired_t_test(a, b).confidence_interval(1 - level)
            one = replace(one, interval=interval, pvalue=stats.wilcoxon_test(a, b).pvalue)
        found.append(one)
        directions.append(direction)
    return [_marked(*both, level=level) for both in zip(_adjusted(found), directions, strict=True)]


def leaders(results: Results, runs: Iterable[Run]) -> list[Run]:
    """Return the sound runs over which no other has any gain."""
    merits = {run: np.array([results.scale.sign * run.mean]) for run in runs if run.is_sound}
    best = max(merits.values(), default=np.zeros(1))
    return [run for run, merit in merits.items() if not _mean_gain(best, merit)]


def shared(first: NDArray, second: NDArray) -> tuple[NDArray, NDArray]:
    both = ~np.isnan(first + second)
    return first[both], second[both]


def _mean_gain(a: NDArray, b: NDArray) -> float:
    """Return the mean of a - b, and zero if that is only rounding error."""
    return float(differences([a.mean()], [b.mean()])[0])


def _on_splits(results: Results, first: Run, second: Run, test: str, level: float) -> Comparison:
    sign, data = results.scale.sign, results.record.datasets[first.key.dataset]
    a, b = shared(sign * first.scores, sign * second.scores)
    if not len(a):
        return Comparison()
    if data.splits == 1:
        test = MCNEMAR
    elif test == "conservative_z" and not second.key.classifier:
        test = "corrected_t"  # A constant guess is not scored on the halves.
    one = Comparison(_mean_gain(a, b), test=test, means=(sign * a.mean(), sign * b.mean()))
    if len(a) > 1:
        one = replace(one, plain_pvalue=stats.paired_t_test(a, b).pvalue)
    result = _difference(results, first, second, a, b, test)
    if result is None or (math.isinf(result.statistic) and len(a) < _FEWEST_EQUAL_GAPS):
        return one
    one = replace(one, interval=result.confidence_interval(1 - level))
    if test != BAYESIAN:
        return replace(one, pvalue=result.pvalue)
    rope, n_groups = results.settings.rope, data.groups or None
    odds = stats.bayesian_t_test(a, b, data.test_fraction, rope, n_groups=n_groups)
    return replace(one, probabilities=odds)


def _difference(
    results: Results, first: Run, second: Run, a: NDArray, b: NDArray, test: str
) -> Difference | None:
    """`a` and `b` are the runs' scores on the splits that both have."""
    data = results.record.datasets[first.key.dataset]
    n_groups = data.groups or None
    if test == MCNEMAR:
        if first.key in results.hits and second.key in results.hits:
            return stats.mcnemar_test(results.hits[first.key], results.hits[second.key])
    elif test == "conservative_z":
        halves = [results.halves.get(run.key, np.array(np.nan)) for run in (first, second)]
        if not np.isnan(halves[0] + halves[1]).any():
            return stats.conservative_z_test(a, b, halves[0], halves[1], n_groups=n_groups)
    elif len(a) > 1 and test == "paired_t":
        return stats.paired_t_test(a, b)
    elif len(a) > 1:
        return stats.corrected_t_test(a, b, data.test_fraction, n_groups=n_groups)
    return None


def _adjusted(family: list[Comparison]) -> list[Comparison]:
    pvalues = np.array([one.pvalue for one in family])
    tested = ~np.isnan(pvalues)
    pvalues[tested] = stats.holm(pvalues[tested])
    return [
        replace(one, pvalue=float(p), family_size=int(tested.sum()))
        for one, p in zip(family, pvalues, strict=True)
    ]


def _marked(one: Comparison, direction: float, level: float) -> Comparison:
    if one.probabilities:
        marks = zip((BETTER, EQUIVALENT, WORSE), one.probabilities, strict=True)
        mark, probability = max(marks, key=lambda both: both[1])
        return replace(one, mark=mark) if probability >= 1 - level else one
    if not (one.pvalue <= level and direction):
        return one
    if direction * one.gain <= 0:
        return replace(one, is_mixed=True)
    return replace(one, mark=BETTER if direction > 0 else WORSE)
