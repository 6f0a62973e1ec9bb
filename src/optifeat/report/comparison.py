"""Judging one method against another, on one data set or across several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.report.document import BETTER, EQUIVALENT, WORSE
from optifeat.report.results import Results, Run
from optifeat.report.scale import Interval
from optifeat.report.wording import percent
from optifeat.stats.across_datasets import datasets_needed
from optifeat.stats.bayesian import Probabilities
from optifeat.stats.one_dataset import Difference
from optifeat.stats.scores import differences

MCNEMAR, WILCOXON, BAYESIAN = "mcnemar", "wilcoxon", "bayesian"
TEST_NAMES = {
    "corrected_t": "the corrected resampled t-test",
    "paired_t": "the plain paired t-test",
    "conservative_z": "the conservative Z test",
    BAYESIAN: "the Bayesian correlated t-test",
    MCNEMAR: "McNemar's exact test",
    WILCOXON: "Wilcoxon's signed-rank test",
}


@dataclass(frozen=True)
class Comparison:
    """The first of a pair against the second. `gain` is positive where the first is better."""

    gain: float = math.nan
    interval: Interval | None = None
    pvalue: float = math.nan  # NaN where no test could be made, and under the Bayesian test.
    probabilities: Probabilities | None = None  # `higher` stands for better.
    mark: str = ""

    @property
    def was_tested(self) -> bool:
        return self.probabilities is not None or not math.isnan(self.pvalue)

    @property
    def differs(self) -> bool:
        return self.mark in (BETTER, WORSE)

    def reversed(self) -> "Comparison":
        return Comparison(
            -self.gain + 0.0,
            self.interval and (-self.interval[1], -self.interval[0]),
            self.pvalue,
            self.probabilities and Probabilities(*self.probabilities[::-1]),
            {BETTER: WORSE, WORSE: BETTER}.get(self.mark, self.mark),
        )


def test_used(results: Results, dataset: str) -> str:
    return MCNEMAR if results.record.datasets[dataset].splits == 1 else results.settings.test


def family_of(count: int, members: str) -> str:
    """Name a family of comparisons. A single one needs no correction, and has no name."""
    return f"the {count} {members}" if count > 1 else ""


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
    holm: bool = True,
) -> list[Comparison]:
    """Compare each pair on the splits that both have scores for. The pairs are one family.

    The test and level are the report's unless given. A single split takes McNemar's test.
    """
    test, level = test or results.settings.test, level or results.settings.level
    found = [_on_splits(results, a, b, test, level) if a and b else Comparison() for a, b in pairs]
    if holm:
        found = _adjusted(found)
    return [_marked(one, one.gain, level) for one in found]


def compare_across(pairs: Sequence[tuple[NDArray, NDArray]], level: float) -> list[Comparison]:
    """Compare pairs of mean scores (higher is better) on the data sets where neither is NaN."""
    needed = datasets_needed(level, len(pairs))
    found, directions = [], []
    for first, second in pairs:
        a, b = shared(first, second)
        gaps = differences(a, b) if len(a) else np.array([math.nan])
        interval, pvalue = None, math.nan
        if len(a) >= needed:
            interval = stats.paired_t_test(a, b).confidence_interval(1 - level)
            pvalue = stats.wilcoxon_test(a, b).pvalue
        found.append(Comparison(float(gaps.mean()), interval, pvalue))
        # One outlier can turn the mean against the signed ranks, which are what was tested.
        untied = gaps[gaps != 0]
        directions.append(float(np.sign(untied[:, None] + untied).sum()))
    return [_marked(*both, level=level) for both in zip(_adjusted(found), directions, strict=True)]


def shared(first: NDArray, second: NDArray) -> tuple[NDArray, NDArray]:
    both = ~np.isnan(first + second)
    return first[both], second[both]


def _on_splits(results: Results, first: Run, second: Run, test: str, level: float) -> Comparison:
    sign = results.scale.sign
    a, b = shared(sign * first.scores, sign * second.scores)
    if not len(a):
        return Comparison()
    fraction = results.record.datasets[first.key.dataset].test_fraction
    result: Difference | None = None
    if len(first.scores) == 1:
        if first.key in results.hits and second.key in results.hits:
            result = stats.mcnemar_test(results.hits[first.key], results.hits[second.key])
    elif test == "conservative_z":
        halves = [results.halves.get(run.key, np.array(np.nan)) for run in (first, second)]
        if not np.isnan(halves[0] + halves[1]).any():
            result = stats.conservative_z_test(a, b, halves[0], halves[1])
    elif len(a) > 1:
        plain = test == "paired_t"
        result = stats.paired_t_test(a, b) if plain else stats.corrected_t_test(a, b, fraction)
    if result is None:
        return Comparison(float(differences(a, b).mean()))
    interval = result.confidence_interval(1 - level)
    if test == BAYESIAN and len(a) > 1:
        odds = stats.bayesian_t_test(a, b, fraction, results.settings.rope)
        return Comparison(result.difference, interval, probabilities=odds)
    return Comparison(result.difference, interval, result.pvalue)


def _adjusted(family: list[Comparison]) -> list[Comparison]:
    pvalues = np.array([one.pvalue for one in family])
    tested = ~np.isnan(pvalues)
    pvalues[tested] = stats.holm(pvalues[tested])
    return [replace(one, pvalue=float(p)) for one, p in zip(family, pvalues, strict=True)]


def _marked(one: Comparison, direction: float, level: float) -> Comparison:
    if one.probabilities:
        marks = zip((BETTER, EQUIVALENT, WORSE), one.probabilities, strict=True)
        mark, probability = max(marks, key=lambda both: both[1])
        return replace(one, mark=mark) if probability >= 1 - level else one
    if one.pvalue <= level and direction:
        return replace(one, mark=BETTER if direction > 0 else WORSE)
    return one
