import baycomp
import numpy as np
import pandas as pd
import pytest
import scikit_posthocs
import scipy.stats

from optifeat import stats
from optifeat.errors import InputError
from optifeat.stats.across_datasets import datasets_needed

seeds = pytest.mark.parametrize("seed", range(4))


def whole_scores(seed, datasets=9, methods=4):
    """Per cent, with many ties."""
    return np.random.default_rng(seed).integers(80, 86, (datasets, methods)) + np.arange(methods)


def test_holm_by_hand():
    assert stats.holm([0.04, 0.01, 0.03, 0.0, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0, 0.9])
    assert stats.holm([0.6, 0.7]).tolist() == [1, 1]
    assert len(stats.holm([])) == 0
    with pytest.raises(InputError, match="from 0 to 1"):
        stats.holm([1.5])


@seeds
def test_wilcoxon_with_holm_agrees_with_scikit_posthocs(seed):
    scores = np.random.default_rng(seed).normal(np.arange(4) * 0.5, size=(15, 4))
    long = pd.DataFrame(scores).melt()
    theirs = scikit_posthocs.posthoc_wilcoxon(long, "value", "variable", p_adjust="holm")
    pairs = np.triu_indices(4, 1)
    pvalues = [stats.wilcoxon_test(*scores.T[[i, j]]).pvalue for i, j in zip(*pairs, strict=True)]
    assert stats.holm(pvalues) == pytest.approx(theirs.to_numpy()[pairs])


@seeds
def test_wilcoxon_is_exact_with_ties(seed):
    a, b = whole_scores(seed, methods=2).T
    theirs = scipy.stats.wilcoxon(a, b, method=scipy.stats.PermutationMethod())
    # As fractions, equal differences are no longer equal in floating point.
    assert stats.wilcoxon_test(a / 100, b / 100) == pytest.approx(tuple(theirs))


@seeds
def test_ranks_and_friedman_agree_with_scipy(seed):
    scores = whole_scores(seed)
    assert stats.mean_ranks(scores) == pytest.approx(scipy.stats.rankdata(-scores, axis=1).mean(0))
    assert stats.friedman_test(scores) == pytest.approx(scipy.stats.friedmanchisquare(*scores.T))


@seeds
def test_accuracy_and_error_rank_alike(seed):
    accuracy = whole_scores(seed) / 100
    accuracy[:, 0] = accuracy[:, 0] + 0.3 - 0.1 - 0.2  # The same but for rounding.
    expected = stats.mean_ranks(whole_scores(seed))
    assert np.array_equal(stats.mean_ranks(accuracy), expected)
    assert np.array_equal(stats.mean_ranks(1 - accuracy, higher_is_better=False), expected)
    a, b = accuracy.T[:2]
    assert stats.wins_ties_losses(a, b) == stats.wins_ties_losses(1 - a, 1 - b, False)


def test_wins_ties_losses():
    assert stats.wins_ties_losses([0.9, 0.1 + 0.2, 0.5, 0.6], [0.8, 0.3, 0.7, 0.7]) == (1, 1, 2)


@pytest.mark.parametrize("seed", range(2))
def test_bayesian_signed_rank_agrees_with_baycomp(seed):
    a, b = np.random.default_rng(seed).normal([[0.805], [0.8]], 0.015, (2, 12))
    theirs = baycomp.SignedRankTest.probs(a, b, rope=0.01, nsamples=10_000, random_state=0)
    assert max(theirs) < 0.95
    assert stats.bayesian_signed_rank_test(a, b, rope=0.01) == pytest.approx(theirs, abs=0.025)


def test_identical_methods():
    same = np.tile([[0.7], [0.8], [0.9], [0.6], [0.5]], 3)
    assert stats.friedman_test(same) == (0, 1)
    assert stats.wilcoxon_test(same[:, 0], same[:, 1]).pvalue == 1
    assert stats.mean_ranks(same).tolist() == [2, 2, 2]
    for rope in (0, 0.01):
        assert stats.bayesian_signed_rank_test(same[:, 0], same[:, 1], rope) == (0, 1, 0)


def test_two_methods_and_one_data_set():
    assert stats.friedman_test([[1, 0]] * 6).statistic == 6  # (wins - losses)^2 / data sets
    assert stats.mean_ranks([[0.7, 0.9]]).tolist() == [2, 1]
    assert stats.wilcoxon_test([0.9], [0.7]).pvalue == 1
    with pytest.raises(InputError, match="Too few"):
        stats.friedman_test([[0.7, 0.9, 0.8]])


def test_missing_scores_are_never_dropped():
    with pytest.raises(InputError, match="missing"):
        stats.mean_ranks([[0.7, np.nan]])


@pytest.mark.parametrize(("level", "comparisons"), [(0.05, 1), (0.05, 28), (0.1, 7), (0.125, 2)])
def test_datasets_needed_is_where_a_clean_sweep_first_passes(level, comparisons):
    def passes(count):
        sweep = stats.wilcoxon_test(np.arange(1, count + 1), np.zeros(count))
        return sweep.pvalue * comparisons <= level

    needed = datasets_needed(level, comparisons)
    assert passes(needed)
    assert not passes(needed - 1)
