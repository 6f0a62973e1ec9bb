import math

import baycomp
import numpy as np
import pytest
import scipy.stats

from optifeat import stats
from optifeat.errors import InputError

A, B = [0.9, 0.8, 0.7, 0.9], [0.8, 0.8, 0.5, 0.8]  # Differences of mean 0.1, variance 0.02 / 3.
HALVES = np.array([[0.7, 0.6], [0.6, 0.9]])
TESTS = {
    "plain": stats.paired_t_test,
    "corrected": lambda a, b: stats.corrected_t_test(a, b, test_fraction=0.2),
    "conservative": lambda a, b: stats.conservative_z_test(a, b, HALVES + 0.1, HALVES),
}
each_test = pytest.mark.parametrize("test", TESTS.values(), ids=TESTS)
seeds = pytest.mark.parametrize("seed", range(5))


def random_scores(seed):
    return np.random.default_rng(seed).normal([[0.81], [0.8]], 0.03, (2, 30))


@seeds
def test_paired_t_agrees_with_scipy(seed):
    a, b = random_scores(seed)
    ours, theirs = stats.paired_t_test(a, b), scipy.stats.ttest_rel(a, b)
    assert (ours.statistic, ours.pvalue) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours.confidence_interval(0.9) == pytest.approx(theirs.confidence_interval(0.9))


def test_corrected_t_by_hand():
    result = stats.corrected_t_test(A, B, test_fraction=0.2)
    error = math.sqrt(0.02 / 3 * (1 / 4 + 1 / 4))
    assert result.statistic == pytest.approx(math.sqrt(3))
    # With 3 degrees of freedom, the two tails beyond sqrt(3) hold 1/2 - 1/pi.
    assert result.pvalue == pytest.approx(0.5 - 1 / math.pi)
    assert result.confidence_interval() == pytest.approx(0.1 + np.array([-1, 1]) * 3.182446 * error)


@seeds
def test_correlated_tests_agree_with_baycomp(seed):
    a, b = random_scores(seed)
    # baycomp takes the test share from the folds of a run: 30 splits in 6 runs hold out a fifth.
    theirs = baycomp.two_on_single(a, b, rope=0.01, runs=6)
    assert stats.bayesian_t_test(a, b, 0.2, rope=0.01) == pytest.approx(theirs)
    tails = baycomp.two_on_single(a, b, rope=0, runs=6)
    assert stats.corrected_t_test(a, b, 0.2).pvalue == pytest.approx(2 * min(tails))


def test_conservative_z_by_hand():
    result = stats.conservative_z_test(A, B, HALVES, np.full((2, 2), 0.5))
    error = math.sqrt((0.1**2 + 0.3**2) / (2 * 2))
    assert result.statistic == pytest.approx(0.1 / error)
    assert result.pvalue == pytest.approx(2 * scipy.stats.norm.sf(0.1 / error))
    assert result.confidence_interval()[1] == pytest.approx(0.1 + 1.959964 * error)


@pytest.mark.parametrize(("only_a", "only_b"), [(9, 2), (0, 7), (4, 4), (1, 0)])
def test_mcnemar_is_the_exact_binomial_test(only_a, only_b):
    a = [1] * only_a + [0] * only_b + [1] * 20 + [0] * 5
    b = [0] * only_a + [1] * only_b + [1] * 20 + [0] * 5
    result = stats.mcnemar_test(a, b)
    assert result.pvalue == pytest.approx(scipy.stats.binomtest(only_a, only_a + only_b).pvalue)
    assert result.difference == pytest.approx(np.mean(a) - np.mean(b))


def test_mcnemar_interval_by_hand():
    a, b = [1] * 9 + [0] + [1] * 38, [0] * 9 + [1] * 39
    margin = 1.959964 * math.sqrt((10 / 50 + 2 / 50 - (8 / 50) ** 2) / 50)
    interval = stats.mcnemar_test(a, b).confidence_interval()
    assert interval == pytest.approx((8 / 50 - margin, 8 / 50 + margin))


def test_mcnemar_without_disagreement():
    assert stats.mcnemar_test([True, False], [True, False]).pvalue == 1


@each_test
def test_identical_scores_do_not_differ(test):
    result = test([0.1 + 0.2, 0.7, 0.9], [0.3, 0.7, 0.9])
    assert (result.difference, result.statistic, result.pvalue) == (0, 0, 1)


@each_test
def test_a_constant_gap_is_certain(test):
    result = test([0.7, 0.8, 0.9], [0.8, 0.9, 1.0])
    assert (result.statistic, result.pvalue) == (-math.inf, 0)
    assert result.confidence_interval() == pytest.approx((-0.1, -0.1))


@pytest.mark.parametrize(("gap", "expected"), [(0, (0, 1, 0)), (0.01, (0, 1, 0)), (0.1, (1, 0, 0))])
def test_bayesian_t_with_a_constant_gap(gap, expected):
    assert stats.bayesian_t_test(np.add(B, gap), B, 0.2, rope=0.01) == expected


@each_test
@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (A, B[:3], "paired"),
        ([0.9, math.nan], [0.8, 0.8], "missing"),
        ([], [], "with values"),
        ([A], [B], "1-D"),
        (["x", "y"], [1, 2], "numbers"),
    ],
)
def test_bad_scores_are_refused(test, a, b, message):
    with pytest.raises(InputError, match=message):
        test(a, b)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.corrected_t_test([0.9], [0.8], 0.2), "mcnemar_test"),
        (lambda: stats.corrected_t_test(A, B, 20), "test_fraction"),
        (lambda: stats.paired_t_test(A, B).confidence_interval(95), "confidence_level"),
        (lambda: stats.bayesian_t_test(A, B, 0.2, rope=-1), "rope"),
        (lambda: stats.mcnemar_test(A, B), "0 or 1"),
        (lambda: stats.conservative_z_test(A, B, [A], [B]), "halvings, 2"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_few_groups_limit_the_degrees_of_freedom():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    halves = np.random.default_rng(1).normal(size=(2, 10, 2))
    t = stats.corrected_t_test(a, b, 0.2, n_groups=6)
    z = stats.conservative_z_test(a, b, *halves, n_groups=6)
    for found in (t, z):
        assert found.pvalue == pytest.approx(2 * scipy.stats.t.sf(abs(found.statistic), 5))
    odds = stats.bayesian_t_test(a, b, 0.2, rope=0, n_groups=6)
    assert odds.higher == pytest.approx(scipy.stats.t.cdf(t.statistic, 5))
    assert stats.corrected_t_test(a, b, 0.2, n_groups=100) == stats.corrected_t_test(a, b, 0.2)
