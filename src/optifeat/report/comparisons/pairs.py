"""Testing one method against another, on one data set or across several.

Only the table of comparisons calls the `compare_` functions. The rest of the report reads it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.report.results import MCNEMAR, TESTS_OVER_ROWS, Interval, Results, Series
from optifeat.stats.across_datasets import Tally, datasets_needed
from optifeat.stats.bayesian import Probabilities
from optifeat.stats.one_dataset import Difference
from optifeat.stats.scores import differences

BETTER, WORSE, EQUIVALENT = "▲", "▼", "≈"
WILCOXON, BAYESIAN = "wilcoxon", "bayesian"
# On fewer, the signed-rank posterior is mostly an echo of a few numbers, and looks too sure.
SIGNED_RANK_LEAST_DATASETS = 5
_NO_TALLY = Tally(0, 0, 0)
# On fewer splits, a gap is often the same on each by chance, which a t-test takes for certainty.
_FEWEST_EQUAL_GAPS = 5

SeriesPair = tuple[Series | None, Series | None]
ByDataset = Mapping[str, Series]


@dataclass(frozen=True)
class Comparison:
    """The first of a pair against the second. `gain` is positive where the first is better."""

    gain: float = math.nan
    interval: Interval | None = None
    pvalue: float = math.nan  # NaN where no test could be made, and under the Bayesian test.
    unadjusted_pvalue: float = math.nan  # by the same test, before Holm's correction
    probabilities: Probabilities | None = None  # `higher` stands for better.
    mark: str = ""
    test: str = ""
    level: float = math.nan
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


def compare_on_splits(
    results: Results, pairs: Sequence[SeriesPair], test: str, level: float
) -> list[Comparison]:
    """Compare each pair on the splits that both have scores for. The pairs are one family.

    Where the splits do not allow `test`, they take the one that `Results.test_on` names.
    """
    found = [_on_splits(results, a, b, test, level) if a and b else Comparison() for a, b in pairs]
    return [_marked(one, one.gain, level) for one in _adjusted(found)]


def compare_across(
    results: Results, pairs: Sequence[tuple[ByDataset, ByDataset]]
) -> list[Comparison]:
    """Compare each pair by their means, on the data sets where both have one.

    The gain and its test count related data sets once. The means and the tally count them all.
    """
    level, sign = results.settings.level, results.scale.sign
    means = [_paired_means(*pair) for pair in pairs]
    needed = datasets_needed(level, sum(len(both) > 0 for both in means))
    found, directions = [], []
    for pair, each in zip(pairs, means, strict=True):
        both = results.once_a_family(_shared(*pair), each)
        one, direction = Comparison(test=WILCOXON, datasets_needed=needed), 0.0
        if len(both):
            a, b = sign * both.T
            gaps, tally = differences(a, b), stats.wins_ties_losses(*(sign * each.T))
            one = replace(one, gain=_mean_gain(a, b), means=tuple(each.mean(axis=0)), tally=tally)
            # One outlier can turn the mean against the signed ranks, which are what is tested.
            untied = gaps[gaps != 0]
            direction = float(np.sign(untied[:, None] + untied).sum())
        if len(both) >= datasets_needed(level, 1):
            one = replace(one, unadjusted_pvalue=stats.wilcoxon_test(a, b).pvalue)
        if len(both) >= needed:
            interval = stats.paired_t_test(a, b).confidence_interval(1 - level)
            one = replace(one, interval=interval, pvalue=one.unadjusted_pvalue)
        found.append(one)
        directions.append(direction)
    return [_marked(*both, level=level) for both in zip(_adjusted(found), directions, strict=True)]


def compare_by_signed_rank(results: Results, first: ByDataset, second: ByDataset) -> Comparison:
    """Make the Bayesian signed-rank test, where there are enough data sets. It gives no mark."""
    (one,) = compare_across(results, [(first, second)])
    one = Comparison(one.gain, test="bayesian_signed_rank", means=one.means, tally=one.tally)
    both = results.once_a_family(_shared(first, second), _paired_means(first, second))
    if len(both) < SIGNED_RANK_LEAST_DATASETS:
        return one
    a, b = results.scale.sign * both.T
    return replace(one, probabilities=stats.bayesian_signed_rank_test(a, b, results.settings.rope))


def leaders(results: Results, candidates: Iterable[Series]) -> list[Series]:
    """Return the rankable series over which no other has any gain."""
    means = {
        one: np.array([results.scale.sign * one.mean]) for one in candidates if one.is_rankable
    }
    best = max(means.values(), default=np.zeros(1))
    return [one for one, mean in means.items() if not _mean_gain(best, mean)]


def _shared(first: ByDataset, second: ByDataset) -> list[str]:
    return [name for name in first if name in second]


def _paired_means(first: ByDataset, second: ByDataset) -> NDArray:
    return np.array([(first[name].mean, second[name].mean) for name in _shared(first, second)])


def _mean_gain(a: NDArray, b: NDArray) -> float:
    """Return the mean of a - b, and zero if that is only rounding error."""
    return float(differences([a.mean()], [b.mean()])[0])


def _on_splits(
    results: Results, first: Series, second: Series, test: str, level: float
) -> Comparison:
    sign, data = results.scale.sign, results.record.datasets[first.key.dataset]
    both = ~np.isnan(first.scores + second.scores)
    a, b = sign * first.scores[both], sign * second.scores[both]
    if not len(a):
        return Comparison()
    test = results.test_on(first.key.dataset, test)
    if test == "conservative_z" and not second.key.classifier:
        test = "corrected_t"  # A constant guess is not scored on the halves.
    gain = _mean_gain(a, b)
    tally = Tally(int(gain > 0), int(gain == 0), int(gain < 0))
    one = Comparison(gain, test=test, means=(sign * a.mean(), sign * b.mean()), tally=tally)
    if len(a) > 1:
        one = replace(one, plain_pvalue=stats.paired_t_test(a, b).pvalue)
    result = _difference(results, first, second, a, b, test)
    if result is None or (math.isinf(result.statistic) and len(a) < _FEWEST_EQUAL_GAPS):
        return one
    one = replace(one, interval=result.confidence_interval(1 - level))
    if test != BAYESIAN:
        return replace(one, pvalue=result.pvalue, unadjusted_pvalue=result.pvalue)
    rope, n_groups = results.settings.rope, data.groups or None
    probabilities = stats.bayesian_t_test(a, b, data.test_fraction, rope, n_groups=n_groups)
    return replace(one, probabilities=probabilities)


def _difference(
    results: Results, first: Series, second: Series, a: NDArray, b: NDArray, test: str
) -> Difference | None:
    """`a` and `b` are the scores on the splits that both have."""
    data = results.record.datasets[first.key.dataset]
    n_groups = data.groups or None
    if test in TESTS_OVER_ROWS:
        return results.test_over_rows(first, second)
    if test == MCNEMAR:
        if first.key in results.hits and second.key in results.hits:
            return stats.mcnemar_test(results.hits[first.key], results.hits[second.key])
    elif test == "conservative_z":
        halves = [results.halves.get(one.key, np.array(np.nan)) for one in (first, second)]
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
    one = replace(one, level=level)
    if one.probabilities:
        marks = zip((BETTER, EQUIVALENT, WORSE), one.probabilities, strict=True)
        mark, probability = max(marks, key=lambda both: both[1])
        return replace(one, mark=mark) if probability >= 1 - level else one
    if not (one.pvalue <= level and direction):
        return one
    if direction * one.gain <= 0:
        return replace(one, is_mixed=True)
    return replace(one, mark=BETTER if direction > 0 else WORSE)
