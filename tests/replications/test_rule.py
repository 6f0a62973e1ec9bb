"""The rule for verdicts, against SciPy's intervals."""

import numpy as np
import pytest
from scipy import stats

from optifeat.replications.claims import (
    Claim,
    Judgement,
    Measurement,
    Reading,
    best_on_other_repeats,
    largest_of,
    like_the_published,
    mean_of,
    share_of,
)


def verdict(found, **limits):
    return Claim("", "", lambda _: found, str, **limits).under(None)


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
    found = Measurement(np.mean(interval), *interval)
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


@pytest.mark.parametrize(
    ("ours", "others", "reconstructs", "outcome", "choices"),
    [
        (-5, {"k": -4, "idle": -5, "not run": None}, "", "contradicted", []),
        (-5, {"k": -4, "scale": 5, "bins": 0}, "", "depends on a choice", ["scale"]),
        (-5, {"k": -4, "bins": 0}, "", "depends on a choice", ["bins"]),
        (-5, {"k": -4}, "the algorithm", "depends on a choice", ["the algorithm"]),
        (0, {"k": -4, "scale": 5}, "", "depends on a choice", ["scale"]),
        (0, {"k": -4}, "the algorithm", "inconclusive", []),
        (5, {"k": -4}, "", "reproduced", []),
    ],
)
def test_a_claim_is_contradicted_only_under_every_reading(
    ours, others, reconstructs, outcome, choices
):
    def measure(arm):
        return None if arm[0] is None else Measurement(arm[0], arm[0] - 1, arm[0] + 1)

    claim = Claim("It rises.", "It", measure, str, above=0, reconstructs=reconstructs)
    readings = [Reading(topic, "", "", (gap,)) for topic, gap in others.items()]
    judgement = Judgement("p", [claim], readings, (ours,), (9,))
    assert (str(*judgement.outcomes), *judgement.choices) == (outcome, choices)


def test_a_gap_many_times_the_published_one_does_not_reproduce_it():
    found = [
        verdict(Measurement(gap, gap - 2, gap + 2), **like_the_published(-11.4))
        for gap in (-41, -11)
    ]
    assert list(map(str, found)) == ["contradicted", "reproduced"]


def test_the_best_of_many_cases_gains_nothing_from_noise():
    noise = np.random.default_rng(0).normal(size=(200, 50, 30))
    assert noise.mean(axis=2).max(axis=1).mean() > 0.3
    assert abs(np.mean([best_on_other_repeats(cases) for cases in noise])) < 0.05
    assert best_on_other_repeats(noise[0] + 3 * np.eye(50)[:, [7]]).mean() > 2.5
