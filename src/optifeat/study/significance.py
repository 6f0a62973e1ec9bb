"""The tests of two pipelines on one data set. No other code names one."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from optifeat import stats
from optifeat.stats.bayesian import Probabilities, posterior_of
from optifeat.stats.one_dataset import (
    Difference,
    interval_of_a_scale,
    interval_of_a_share,
    mean_gap,
    tested,
)
from optifeat.stats.scores import differences
from optifeat.study.estimate import Estimate
from optifeat.study.metrics.classes import Accuracy

Interval = tuple[float, float]


@dataclass(frozen=True)
class Outcome:
    """The first of a pair against the second. `gain` is positive where the first is better."""

    test: "Test"  # the one that was made, or would have been
    gain: float = math.nan
    means: tuple[float, float] = (math.nan, math.nan)  # on the splits that both have
    interval: Interval | None = None
    pvalue: float = math.nan  # NaN where no test could be made, and under a Bayesian one
    probabilities: Probabilities | None = None  # `higher` stands for better


@dataclass(frozen=True)
class PairedScores:
    """A pair's scores on the splits that both have, higher being better; or one's against zero."""

    first: Estimate
    second: Estimate | None
    a: NDArray
    b: NDArray

    @property
    def n_groups(self) -> int | None:
        return self.first.data.groups or None

    def over_splits(self) -> Difference:
        fraction = self.first.data.test_fraction
        return stats.corrected_t_test(self.a, self.b, fraction, n_groups=self.n_groups)

    def over_rows(self, variance_factor: float) -> Difference | None:
        error = math.sqrt(variance_factor) * self.first.row_error(self.second)
        gap = mean_gap(differences(self.a, self.b))
        return None if math.isnan(error) else tested(gap, error, self.first.row_df)


class Test(ABC):
    __test__ = False  # for pytest

    name: str
    title: str  # within a sentence
    detail = ""  # a clause to follow the title, in a paper's account of its methods
    needs_halves = False  # of extra splits, within disjoint halves of the rows
    is_lenient = False  # known to raise more false alarms than its level
    fewest_groups = 2  # With fewer, it makes no test.

    @abstractmethod
    def difference(self, paired: PairedScores) -> Difference | None:
        """Return None where the scores do not allow the test."""

    def on(self, estimate: Estimate) -> "Test":
        """Return the test that takes its place on this estimate's data set: mostly, itself."""
        if estimate.data.splits > 1:
            return self
        is_exact = isinstance(estimate.metric, Accuracy) and not estimate.data.groups
        return MCNEMAR if is_exact else OVER_TEST_ROWS

    def compare(
        self, first: Estimate, second: Estimate, level: float = 0.05, rope: float = 0.01
    ) -> Outcome:
        test, sign = self.on(first)._for_pair(first, second), first.metric.sign
        both = ~np.isnan(first.scores + second.scores)
        if not both.any():
            return Outcome(test)
        paired = PairedScores(first, second, sign * first.scores[both], sign * second.scores[both])
        means = float(first.scores[both].mean()), float(second.scores[both].mean())
        outcome = Outcome(test, float(differences([sign * means[0]], [sign * means[1]])[0]), means)
        if (found := test._never_certain(paired)) is None:
            return outcome
        outcome = replace(outcome, interval=found.confidence_interval(1 - level))
        found = replace(found, pvalue=test._pvalue(found, first, second))
        return test._concluded(outcome, found, rope)

    def interval(self, estimate: Estimate, level: float = 0.05) -> Interval | None:
        """Return that of one mean. Off the ranked series, as on a curve, it is over the splits."""
        metric = estimate.metric
        if (found := self.on(estimate)._of_one(estimate)) is None:
            return None
        if not metric.is_bounded:
            low, high = found.confidence_interval(1 - level)
            if metric.has_unit and low > 0:
                low, high = interval_of_a_scale(
                    estimate.mean, found.standard_error, found.df, level
                )
            return max(low, metric.lowest), min(high, metric.highest)
        span = metric.highest - metric.lowest
        share, error = (estimate.mean - metric.lowest) / span, found.standard_error / span
        low, high = interval_of_a_share(share, error, found.df, _one_row(estimate), level)
        return metric.lowest + span * low, metric.lowest + span * high

    def _for_pair(self, first: Estimate, second: Estimate) -> "Test":
        return self

    def _for_one(self, estimate: Estimate) -> "Test":
        return CORRECTED_T

    def _pvalue(self, found: Difference, first: Estimate, second: Estimate) -> float:
        return found.pvalue

    def _of_one(self, estimate: Estimate) -> Difference | None:
        alone = PairedScores(estimate, None, estimate.known, np.zeros_like(estimate.known))
        return self._for_one(estimate)._never_certain(alone) if estimate.has_scores else None

    def _never_certain(self, paired: PairedScores) -> Difference | None:
        """Equal gaps on every split are no proof that other rows would give the same."""
        if 0 < paired.first.data.groups < self.fewest_groups:
            return None
        found = self.difference(paired)
        if found is None or found.standard_error > 0:
            return found
        return tested(found.difference, _one_row(paired.first), found.df)

    def _concluded(self, outcome: Outcome, found: Difference, rope: float) -> Outcome:
        return replace(outcome, pvalue=found.pvalue)

    def __repr__(self) -> str:
        return self.name


class CorrectedT(Test):
    name, title, is_lenient = "corrected_t", "the corrected resampled t-test", True
    detail = "which allows for the rows that splits share [@nadeau2003]"

    def difference(self, paired: PairedScores) -> Difference | None:
        return paired.over_splits() if len(paired.a) > 1 else None


class PairedT(Test):
    name, title, is_lenient = "paired_t", "the plain paired t-test", True
    detail = "which takes the splits to be independent"

    def difference(self, paired: PairedScores) -> Difference | None:
        return stats.paired_t_test(paired.a, paired.b) if len(paired.a) > 1 else None


class Bayesian(CorrectedT):
    name, title = "bayesian", "the Bayesian correlated t-test"
    detail = "which allows for the rows that splits share [@benavoli2017]"

    def _concluded(self, outcome: Outcome, found: Difference, rope: float) -> Outcome:
        return replace(outcome, probabilities=posterior_of(found, rope))


class ConservativeZ(Test):
    name, title, needs_halves = "conservative_z", "the conservative Z test", True
    detail = "whose variance comes from repeats within disjoint halves of the rows [@nadeau2003]"

    def on(self, estimate: Estimate) -> Test:
        # Halves of the rows would not be a past and a future.
        return CALIBRATED.on(estimate) if estimate.data.is_in_periods else super().on(estimate)

    def _for_pair(self, first: Estimate, second: Estimate) -> Test:
        is_yardstick = not (first.key.classifier and second.key.classifier)
        return CALIBRATED._for_pair(first, second) if is_yardstick else self

    def _for_one(self, estimate: Estimate) -> Test:
        return CALIBRATED._for_one(estimate)

    def difference(self, paired: PairedScores) -> Difference | None:
        a, b = paired.first.halves, paired.second.halves if paired.second else None
        if a is None or b is None or np.isnan(a + b).any():
            return None
        return stats.conservative_z_test(paired.a, paired.b, a, b, n_groups=paired.n_groups)


class _OverRows(Test):
    """Its variance comes from the held-out rows. Curves have none, and take the corrected t."""

    def _for_pair(self, first: Estimate, second: Estimate) -> Test:
        return self if self._suits(first) and self._suits(second) else CORRECTED_T

    def _for_one(self, estimate: Estimate) -> Test:
        return self if self._suits(estimate) else CORRECTED_T

    def _pvalue(self, found: Difference, first: Estimate, second: Estimate) -> float:
        return min(found.pvalue, self._pvalue_of_ratio(first, second))

    def _pvalue_of_ratio(self, first: Estimate, second: Estimate) -> float:
        """One error may be a tenth of another, and yet their gap be as unsure as the larger.

        Adding their relative uncertainties bounds that of the ratio, however they correlate.
        """
        sizes = [one.metric.size_of_errors(one.mean) for one in (first, second)]
        if not (sizes[0] > 0 and sizes[1] > 0) or first.is_incomplete or second.is_incomplete:
            return 1.0
        a, b = (self._of_one(one) for one in (first, second))
        if a is None or b is None:
            return 1.0
        error = a.standard_error / sizes[0] + b.standard_error / sizes[1]
        return tested(math.log(sizes[0] / sizes[1]), error, min(a.df, b.df)).pvalue

    def _suits(self, estimate: Estimate) -> bool:
        return estimate.data.splits == 1 or not math.isnan(estimate.row_df)


class Calibrated(_OverRows):
    """Takes the larger of two variances: twice that over the rows, and the corrected t-test's.

    A row also trains the models that are tested on the others. Where two rows decide each other's
    class, as under 1-NN, that doubles the variance. The corrected t sees models that are unstable
    as a whole, which the rows can miss.
    """

    name, title, fewest_groups = "calibrated", "the calibrated test", 4
    detail = (
        "a t-test whose variance is the larger of twice that over the held-out rows or groups, "
        "and that of the corrected resampled t-test [@nadeau2003]"
    )

    def on(self, estimate: Estimate) -> Test:
        is_in_periods = estimate.data.is_in_periods and estimate.data.splits > 1
        return OVER_PERIODS if is_in_periods else super().on(estimate)

    def difference(self, paired: PairedScores) -> Difference | None:
        if (by_rows := paired.over_rows(2)) is None or len(paired.a) < 2:
            return None
        return self._less_sure(by_rows, paired.over_splits())

    def _less_sure(self, by_rows: Difference, by_splits: Difference) -> Difference:
        error = max(by_rows.standard_error, by_splits.standard_error)
        return tested(by_rows.difference, error, by_rows.df)


class OverPeriods(Calibrated):
    """The rows of one period share its conditions, so they alone cannot show that a gap lasts."""

    name, title = "periods", "the test over periods and rows"
    detail = (
        "the less sure of a corrected resampled t-test over the periods [@nadeau2003] and a t-test "
        "at twice the variance over the held-out rows"
    )

    def _less_sure(self, by_rows: Difference, by_splits: Difference) -> Difference:
        wider = max(by_rows, by_splits, key=lambda one: one.confidence_interval()[1])
        return replace(wider, pvalue=max(by_rows.pvalue, by_splits.pvalue))


class OverTestRows(_OverRows):
    """Speaks of two fitted models on one set of test rows, and not of others like them."""

    name, title = "test_rows", "a paired test over the test rows"
    detail = "a t-test on the first-order effect of each test row or group"

    def difference(self, paired: PairedScores) -> Difference | None:
        return paired.over_rows(1)


class McNemar(OverTestRows):
    name, title = "mcnemar", "McNemar's exact test"
    detail = "on the test rows that just one of the two gets right [@mcnemar1947]"

    def difference(self, paired: PairedScores) -> Difference | None:
        n_rows, gap = _n_test_rows(paired.first), float(paired.a[0] - paired.b[0])
        if paired.second is None:  # A binomial's variance gives the exact interval.
            variance = max(gap * (1 - gap), (1 - 1 / n_rows) / n_rows) / n_rows
            return tested(gap, math.sqrt(variance), math.inf)
        if math.isnan(spread := paired.first.spread(paired.second)):
            return None
        # Each row's pull is its own gap of 1, 0 or -1, less the mean gap, over the rows.
        n_differing = round((n_rows * spread) ** 2 + n_rows * gap**2)
        only_a = (n_differing + round(n_rows * gap)) // 2
        rows = np.arange(n_rows)
        return stats.mcnemar_test(rows < only_a, (only_a <= rows) & (rows < n_differing))


def _n_test_rows(estimate: Estimate) -> int:
    return max(round(estimate.data.rows * estimate.data.test_fraction), 2)


def _one_row(estimate: Estimate) -> float:
    """Return what one test row is worth to the mean."""
    if estimate.least_error > 0:
        return estimate.least_error
    return 1 / min(estimate.data.rows, estimate.data.splits * _n_test_rows(estimate))


CALIBRATED, CORRECTED_T = Calibrated(), CorrectedT()
MCNEMAR, OVER_TEST_ROWS, OVER_PERIODS = McNemar(), OverTestRows(), OverPeriods()
# Those that a study file can ask for, the default first.
TESTS: dict[str, Test] = {
    test.name: test for test in (CALIBRATED, CORRECTED_T, PairedT(), ConservativeZ(), Bayesian())
}
