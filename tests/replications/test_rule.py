"""The rule for verdicts, against SciPy's intervals."""

import numpy as np
import pytest
from scipy import stats

from optifeat.replications.claims import Choice, Claim, Judgement
from optifeat.replications.verdicts import Estimate, largest_of, mean_of, share_of, verdict

SAMPLES = np.random.default_rng(0).normal([[0], [1]], [[9], [1]], (2, 12))


@pytest.mark.parametrize(
    ("interval", "above_zero", "below_zero"),
    [
        ((1, 2), "reproduced", "contradicted"),
        ((-1, 2), "inconclusive", "inconclusive"),
        ((0, 2), "inconclusive", "contradicted"),
        ((1e-15, 1e-15), "contradicted", "contradicted"),
    ],
)
def test_the_whole_interval_decides(interval, above_zero, below_zero):
    found = Estimate(np.mean(interval), *interval)
    assert (str(verdict(found, above=0)), str(verdict(found, below=0))) == (above_zero, below_zero)


def test_the_intervals_are_scipys():
    each = [stats.ttest_1samp(sample, 0) for sample in SAMPLES]
    assert mean_of(SAMPLES[0])[1:] == pytest.approx(each[0].confidence_interval(0.9))
    both = np.array([one.confidence_interval(0.95) for one in each])
    assert largest_of(list(SAMPLES))[1:] == pytest.approx((both[1, 0], both[0, 1]))
    for count in (0, 7, 20):
        exact = stats.binomtest(count, 20).proportion_ci(0.9)
        assert share_of([n < count for n in range(20)])[1:] == pytest.approx(100 * np.array(exact))


def test_missing_repeats_give_no_verdict():
    for found in (mean_of(None), mean_of([1, np.nan, 2]), largest_of([[1, 2], None]), share_of([])):
        assert str(verdict(found, above=0)) == "not comparable"


def test_choices_that_bear_on_a_claim_count_even_if_they_failed():
    shifts = {"ours": 5, "idle": 5, "mild": 3, "fatal": -4, "default": -9}

    def measure(arm):
        return mean_of(SAMPLES[1] + shifts[arm]) if arm in shifts else None

    choices = [Choice(arm, "", "", arm) for arm in ("idle", "mild", "fatal", "not run")]
    judgement = Judgement(
        "p", [Claim("It rises.", "It", measure, shifts.get, above=0)], choices, "ours", "default"
    )
    (row,) = judgement.claims_table().rows
    assert (str(row[1]), row[-1]) == ("reproduced", "the same under 1 of 3")
    assert [row[-1] for row in judgement.choices_table().rows][1:] == [
        "none",
        "1: contradicted",
        "1: not comparable",
    ]
    assert "changes the outcome of 1 claim: 1." in judgement.headline().lines[0]
