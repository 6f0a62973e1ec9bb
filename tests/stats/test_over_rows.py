"""Standard errors over held-out rows, against closed forms and the jackknife."""

import numpy as np
import pytest
from scipy import stats

from optifeat.stats import corrected_t_test
from optifeat.stats.over_rows import calibrated_test, periods_test, single_split_test
from optifeat.study.evaluation.metrics import all_metrics
from optifeat.study.evaluation.pooling import pool_of
from optifeat.study.store.row_errors import RowErrors

LOSSES = np.array([[0, 4, 1], [1, 0, 2], [3, 1, 0.0]])
METRICS = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "loss"]


def predictions(seed, n_rows=300, shares=(0.5, 0.3, 0.2)):
    truth = np.random.default_rng(0).choice(len(shares), n_rows, p=shares)
    noise = np.random.default_rng(seed).normal(size=(n_rows, len(shares)))
    scores = (np.eye(len(shares))[truth] + noise).round(1)
    return truth, scores.argmax(axis=1), scores


def gap_error(a, b, metric, units=None, n_copies=1, losses=None):
    errors = RowErrors(np.tile(np.arange(len(a[0])), n_copies), units, losses)
    first, second = (
        errors.pulls(pool_of([one] * n_copies, np.bincount(a[0])), metric) for one in (a, b)
    )
    design = errors.designs[metric]
    return float(design.error(np.linalg.norm(first - second))), design.df


@pytest.mark.parametrize("size", [1, 6], ids=["rows", "groups"])
@pytest.mark.parametrize("metric", METRICS)
def test_the_error_of_a_gap_is_the_jackknifes(metric, size):
    a, b, units = predictions(1), predictions(2), np.arange(300) // size
    gaps = []
    for unit in np.unique(units):
        first, second = (all_metrics(*(x[units != unit] for x in one), LOSSES) for one in (a, b))
        gaps.append(first[metric] - second[metric])
    jackknife = np.std(gaps) * np.sqrt(len(gaps) - 1)
    assert gap_error(a, b, metric, units, losses=LOSSES)[0] == pytest.approx(jackknife, rel=0.03)


def test_accuracy_on_one_split_is_the_paired_t_test():
    a, b = predictions(1), predictions(2)
    hits = [(truth == predicted).astype(float) for truth, predicted, _ in (a, b)]
    ours = single_split_test([hits[0].mean()], [hits[1].mean()], *gap_error(a, b, "accuracy"))
    assert ours.pvalue == pytest.approx(stats.ttest_rel(*hits).pvalue)


def test_the_error_of_two_areas_is_delongs():
    a, b = (predictions(seed, shares=(0.7, 0.3)) for seed in (1, 2))
    a, b = ((t, p, np.column_stack([-s[:, 1], s[:, 1]])) for t, p, s in (a, b))
    wins = [np.sign(s[t == 1, 1, None] - s[t == 0, 1]) / 2 for t, _, s in (a, b)]
    sides = [(wins[0] - wins[1]).mean(axis=axis) for axis in (0, 1)]
    delong = np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))
    assert gap_error(a, b, "roc_auc")[0] == pytest.approx(delong, rel=0.005)


@pytest.mark.parametrize("metric", METRICS)
def test_testing_the_same_rows_again_adds_no_evidence(metric):
    a, b = predictions(1), predictions(2)
    assert gap_error(a, b, metric, n_copies=7) == pytest.approx(gap_error(a, b, metric))


def test_perfect_agreement_leaves_one_rows_worth_of_doubt():
    assert gap_error(predictions(1), predictions(1), "accuracy")[0] == pytest.approx(1 / 300)


@pytest.mark.parametrize("test", [calibrated_test, periods_test])
def test_the_larger_variance_decides(test):
    a, b = [0.91, 0.88, 0.93, 0.90], [0.89, 0.88, 0.90, 0.86]
    by_splits = corrected_t_test(a, b, 0.2).standard_error
    assert test(a, b, 0.2, 1e-4, 99).standard_error == pytest.approx(by_splits)
    by_rows = test(a, b, 0.2, 0.1, 99)
    assert by_rows.pvalue == pytest.approx(2 * stats.t.sf(0.0225 / (0.1 * np.sqrt(2)), 99))
