"""The one frame of comparisons, which every sentence, mark and bar reads.

A pair is compared once in each scope, within one family of Holm's correction, so it has the same
p-value wherever it is shown. The study file alone decides the families, and never a score.
"""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat import stats
from optifeat.report.document import BETTER, EQUIVALENT, WORSE, Number
from optifeat.report.results import GUESSING, ONE_COLUMN, OVERALL, Pipeline, Results
from optifeat.stats.across_datasets import FRIEDMAN_LEAST_DATASETS, Tally, datasets_needed
from optifeat.stats.bayesian import Probabilities
from optifeat.stats.scores import differences
from optifeat.study.estimate import Estimate
from optifeat.study.significance import Interval, Test

FOCUS, BASELINE, OTHER_PAIRS = "the focus's rivals", "pairs with the baseline", "other pairs"
WILCOXON = "Wilcoxon's signed-rank test"
# Past this many in a study, an unranked dimension is compared with its control alone.
MOST_COMPARISONS = 20_000
# On fewer, the signed-rank posterior is mostly an echo of a few numbers, and looks too sure.
_FEWEST_FOR_A_POSTERIOR = 5

Pair = tuple[Pipeline, Pipeline]


@dataclass(frozen=True)
class Comparison:
    """The first of a pair against the second. `gain` is positive where the first is better."""

    gain: float = math.nan  # NaN if they have no scores in common
    means: tuple[float, float] = (math.nan, math.nan)  # where both have scores
    interval: Interval | None = None
    test: Test | None = None  # None across data sets
    unadjusted_pvalue: float = math.nan
    pvalue: float = math.nan  # NaN where no test could be made, and under a Bayesian one
    probabilities: Probabilities | None = None  # `higher` stands for better.
    # What the test saw. One outlier can turn the mean gain against the signed ranks.
    direction: float = 0
    mark: str = ""
    scope: str = OVERALL
    family: str = ""
    family_size: int = 0
    tally: tuple[int, int, int] = (0, 0, 0)  # data sets won, tied and lost
    datasets_needed: int = 0

    @property
    def was_made(self) -> bool:
        return not math.isnan(self.gain)

    @property
    def was_tested(self) -> bool:
        return self.probabilities is not None or not math.isnan(self.pvalue)

    @property
    def differs(self) -> bool:
        return self.mark in (BETTER, WORSE)

    @property
    def test_title(self) -> str:
        return self.test.title if self.test else WILCOXON

    def reversed(self) -> "Comparison":
        return replace(
            self,
            gain=-self.gain + 0.0,
            means=self.means[::-1],
            interval=self.interval and (-self.interval[1], -self.interval[0]),
            probabilities=self.probabilities and Probabilities(*self.probabilities[::-1]),
            direction=-self.direction,
            mark={BETTER: WORSE, WORSE: BETTER}.get(self.mark, self.mark),
            tally=self.tally[::-1],
        )


def shown_gain(results: Results, one: Comparison, with_interval: bool = True) -> Number:
    number = results.scale(one.scope).number(one.gain, one.interval if with_interval else None)
    return replace(number, signed=True, mark=one.mark)


def baseline_of(pipeline: Pipeline, among: Sequence[Pipeline], method: str) -> Pipeline | None:
    """Return the baseline method under the same classifier, or else under its first."""
    own = [one for one in among if one.method == method != pipeline.method]
    return min(own, key=lambda one: one.classifier != pipeline.classifier, default=None)


def claimed_pairs(
    pipelines: Sequence[Pipeline], focus: str | None, baseline: str
) -> dict[str, list[Pair]]:
    """Deal every pair of the ranked pipelines to the first family that it fits."""
    families: dict[str, list[Pair]] = {FOCUS: [], BASELINE: [], OTHER_PAIRS: []}
    baselines = {one: baseline_of(one, pipelines, baseline) for one in pipelines}
    for earlier, later in itertools.combinations(pipelines, 2):
        if (earlier.method == focus) != (later.method == focus):
            family, is_turned = FOCUS, earlier.method == focus
        elif earlier == baselines[later] or later == baselines[earlier]:
            family, is_turned = BASELINE, later == baselines[earlier]
        else:
            family, is_turned = OTHER_PAIRS, False
        families[family].append((earlier, later) if is_turned else (later, earlier))
    return families


class Comparisons:
    """A family is tested when one of its pairs is first asked for."""

    def __init__(self, results: Results):
        self.results = results
        self.scopes = [OVERALL] * (results.scope == OVERALL) + results.datasets
        self._found: dict[tuple[object, object], Comparison] = {}
        self._listed: dict[str, list[tuple[Pair, Comparison]]] = {s: [] for s in self.scopes}
        self._untested = {scope: self._families(scope) for scope in self.scopes}

    def get(self, scope: str, first: Pipeline, second: Pipeline) -> Comparison:
        """A pair with no scores in common, or that a large study left out, has an empty one."""
        a, b = self._identity(scope, first), self._identity(scope, second)
        while a and b and a != b:
            if one := self._found.get((a, b)):
                return one
            if one := self._found.get((b, a)):
                return one.reversed()
            if not self._test_next_family(scope):
                break
        return Comparison()

    def baseline(self, pipeline: Pipeline) -> Pipeline | None:
        return baseline_of(pipeline, self.results.ranked, self.results.settings.baseline)

    def control(self, pipeline: Pipeline) -> Pipeline | None:
        """Return what a paper's tables mark a pipeline against: the focus, or else its baseline."""
        focus = self.results.settings.focus
        return (
            baseline_of(pipeline, self.results.ranked, focus) if focus else self.baseline(pipeline)
        )

    def control_at_its_dimension(self, pipeline: Pipeline) -> Pipeline | None:
        control = self.control(pipeline)
        alike = control and control._replace(dimension=pipeline.dimension)
        return alike if alike in self.results.estimates else control

    @property
    def has_every_pair(self) -> bool:
        return math.comb(len(self.results.pipelines), 2) * len(self.scopes) <= MOST_COMPARISONS

    def every(self) -> Iterator[tuple[str, Pair, Comparison]]:
        for scope in self.scopes:
            while self._test_next_family(scope):
                pass
            yield from ((scope, *row) for row in self._listed[scope])

    def friedman_pvalue(self) -> tuple[float, int, int] | None:
        """Return it with the numbers of pipelines and data sets that it is about.

        It needs every score, so it leaves out the data sets with gaps, or else such pipelines.
        """
        means = pd.DataFrame(filter(None, map(self._means, self.results.ranked))).T
        for whole in (means.dropna(axis=0), means.dropna(axis=1)):
            table = _once_a_family(self.results, list(whole.index), whole.to_numpy())
            if len(table) >= FRIEDMAN_LEAST_DATASETS and table.shape[1] > 1:
                return stats.friedman_test(table).pvalue, whole.shape[1], len(whole)
        return None

    def posterior(self, first: Pipeline, second: Pipeline) -> Probabilities | None:
        """Make the Bayesian signed-rank test across data sets. It gives no mark."""
        names, means = _paired(self._means(first), self._means(second))
        signed = self.results.metric.sign * _once_a_family(self.results, names, means)
        if len(signed) < _FEWEST_FOR_A_POSTERIOR:
            return None
        return stats.bayesian_signed_rank_test(
            signed[:, 0], signed[:, 1], self.results.settings.rope
        )

    def _families(self, scope: str) -> Iterator[tuple[str, Sequence[Pair]]]:
        results, ranked = self.results, self.results.ranked
        yield from claimed_pairs(ranked, results.settings.focus, results.settings.baseline).items()
        yield "pairs with the guess", [(one, GUESSING) for one in ranked]
        if scope != OVERALL:
            yield "pairs with the best column", [(one, ONE_COLUMN) for one in ranked]
        controls = ((one, self.control_at_its_dimension(one)) for one in results.pipelines)
        yield "other dimensions", [(one, control) for one, control in controls if control]
        if self.has_every_pair:
            yield (
                "remaining pairs",
                [(b, a) for a, b in itertools.combinations(results.pipelines, 2)],
            )

    def _test_next_family(self, scope: str) -> bool:
        results, (family, pairs) = self.results, next(self._untested[scope], ("", ()))
        new: dict[tuple[object, object], Pair] = {}
        for pair in pairs:
            a, b = (self._identity(scope, one) for one in pair)
            is_known = any(way in self._found or way in new for way in ((a, b), (b, a)))
            if a and b and a != b and not is_known:
                new[a, b] = pair
        if scope == OVERALL:
            found = across_datasets(results, [tuple(map(self._means, p)) for p in new.values()])
        else:
            sides = [[results.estimates[one][scope] for one in pair] for pair in new.values()]
            found = on_one_dataset(sides, results.test, results.settings.level, results.rope(scope))
        for (key, pair), one in zip(new.items(), found, strict=True):
            self._found[key] = one = replace(one, scope=scope, family=family)
            if one.was_made:
                self._listed[scope].append((pair, one))
        return bool(family)

    def _identity(self, scope: str, pipeline: Pipeline) -> object:
        """On one data set, a pipeline is its series, whether or not its dimension is named."""
        if scope == OVERALL:
            return pipeline
        estimate = self.results.estimates[pipeline].get(scope)
        return estimate.key if estimate and estimate.is_rankable else None

    def _means(self, pipeline: Pipeline) -> dict[str, float]:
        return self.results.means(pipeline, OVERALL)


def on_one_dataset(
    pairs: Sequence[Sequence[Estimate]], test: Test, level: float, rope: float = 0
) -> list[Comparison]:
    """Compare the pairs of one family, each on the splits that both have."""
    outcomes = (test.compare(first, second, level, rope) for first, second in pairs)
    found = [
        Comparison(
            **vars(one),
            unadjusted_pvalue=one.pvalue,
            direction=one.gain,
            tally=Tally(int(one.gain > 0), int(one.gain == 0), int(one.gain < 0)),
        )
        for one in outcomes
    ]
    return _as_a_family(found, level)


def across_datasets(
    results: Results, pairs: Sequence[Sequence[Mapping[str, float]]]
) -> list[Comparison]:
    """Compare the pairs of one family by their means, on the data sets where both have one.

    The gain and its test count related data sets once. The means and the tally count them all.
    """
    level, sign = results.settings.level, results.metric.sign
    paired = [_paired(first, second) for first, second in pairs]
    needed = datasets_needed(level, sum(bool(names) for names, _ in paired))
    found = []
    for names, means in paired:
        if not names:
            found.append(Comparison())
            continue
        a, b = sign * _once_a_family(results, names, means).T
        untied = (gaps := differences(a, b))[gaps != 0]
        pvalue = stats.wilcoxon_test(a, b).pvalue if len(a) >= datasets_needed(level, 1) else np.nan
        one = Comparison(
            gain=float(differences([a.mean()], [b.mean()])[0]),
            means=tuple(means.mean(axis=0)),
            interval=stats.paired_t_test(a, b).confidence_interval(1 - level)
            if a[1:].size
            else None,
            unadjusted_pvalue=pvalue,
            # Where not even a clean sweep could pass, a p-value would look like a finding of none.
            pvalue=pvalue if len(a) >= needed else math.nan,
            direction=float(np.sign(untied[:, None] + untied).sum()),
            tally=stats.wins_ties_losses(*(sign * means.T)),
            datasets_needed=needed,
        )
        found.append(one)
    return _as_a_family(found, level)


def _as_a_family(family: list[Comparison], level: float) -> list[Comparison]:
    pvalues = np.array([one.pvalue for one in family])
    tested = ~np.isnan(pvalues)
    pvalues[tested] = stats.holm(pvalues[tested])
    size = int(tested.sum())
    return [
        replace(one, pvalue=float(p), family_size=size, mark=_mark(one, p, level))
        for one, p in zip(family, pvalues, strict=True)
    ]


def _mark(one: Comparison, pvalue: float, level: float) -> str:
    if one.probabilities:
        probability, mark = max(zip(one.probabilities, (BETTER, EQUIVALENT, WORSE), strict=True))
        return mark if probability >= 1 - level else ""
    if pvalue <= level and one.direction * one.gain > 0:
        return BETTER if one.gain > 0 else WORSE
    return ""


def _paired(first: Mapping[str, float], second: Mapping[str, float]) -> tuple[list[str], NDArray]:
    names = [name for name in first if name in second]
    return names, np.array([(first[name], second[name]) for name in names])


def _once_a_family(results: Results, datasets: list[str], means: NDArray) -> NDArray:
    """Average the rows of `means` whose data sets share a source."""
    families = [results.record.uci121_facts(name).get("family") for name in datasets]
    if not any(families):
        return means
    units = [f"+{one}" if one else f"-{name}" for name, one in zip(datasets, families, strict=True)]
    return pd.DataFrame(means).groupby(np.array(units), sort=False).mean().to_numpy()
