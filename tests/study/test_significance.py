"""The tests on one data set, from predictions to p-values, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats

from optifeat.stats import corrected_t_test, mcnemar_test
from optifeat.study.cell import OK, CellKey, CellResult
from optifeat.study.significance import TESTS
from optifeat.study.splits.split_file import DataSummary, Splits
from optifeat.study.store.record import Record
from optifeat.study.store.scoring import DatasetScores

TRUTH = np.arange(200) % 2


def estimates(*hits, n_splits=1, metric="accuracy", units=None, **facts):
    """Each array says which of the 200 rows a pipeline gets right. The splits are folds of them."""
    data = DataSummary(
        **{"digest": "", "columns": 1, "origin": {}, "notes": [], "splitting": ""},
        **{"rows": 200 * (1 + (n_splits == 1)), "classes": ["a", "b"], "class_sizes": [100, 100]},
        splits=n_splits,
        test_fraction=1 / max(n_splits, 2),
        groups=0 if units is None else len(set(units)),
        **facts,
    )
    record = Record(
        metric=metric, report={}, methods=[], datasets={"t": data}, versions={}, settings={}
    )
    scores = DatasetScores(record, "t", Splits(np.zeros(0), units))
    for name, own in enumerate(hits):
        predicted = np.where(own, TRUTH, 1 - TRUTH)
        cells = {
            split: CellResult(
                OK,
                rows=rows,
                truth=TRUTH[rows],
                predicted=predicted[rows],
                class_scores=np.eye(2)[predicted[rows]],
            )
            for split, rows in enumerate(np.split(np.arange(200), n_splits))
        }
        scores.add(CellKey("t", str(name), "knn", "full"), cells)
    return [one for one in scores.finish() if one.metric.name == metric]


A, B = np.random.default_rng(0).random((2, 200)) < [[0.85], [0.75]]


def test_one_split_gets_mcnemars_test_and_an_exact_interval():
    a, b, guess = estimates(A, B)
    test = TESTS["calibrated"]
    exact = stats.binomtest(sum(A & ~B), sum(A != B))
    assert test.compare(a, b).pvalue == test.compare(b, a).pvalue == pytest.approx(exact.pvalue)
    assert test.compare(a, guess).pvalue == pytest.approx(mcnemar_test(A, TRUTH == 0).pvalue)
    assert test.interval(a) == pytest.approx(tuple(stats.binomtest(sum(A), 200).proportion_ci()))


def test_one_split_otherwise_gets_the_paired_t_test_over_its_rows_or_groups():
    outcome = TESTS["calibrated"].compare(*estimates(A, B, metric="loss")[:2])
    assert outcome.pvalue == pytest.approx(stats.ttest_rel(A * 1, B * 1).pvalue)
    assert outcome.gain == pytest.approx(A.mean() - B.mean())
    outcome = TESTS["calibrated"].compare(*estimates(A, B, units=np.arange(200) // 10)[:2])
    by_group = (one.reshape(20, 10).mean(axis=1) for one in (A, B))
    assert outcome.pvalue == pytest.approx(stats.ttest_rel(*by_group).pvalue)


@pytest.mark.parametrize("is_in_periods", [False, True])
def test_the_calibrated_test_takes_the_larger_variance(is_in_periods):
    def outcome(a, b):
        pair = estimates(a, b, n_splits=5, is_in_periods=is_in_periods)[:2]
        return TESTS["calibrated"].compare(*pair), corrected_t_test(*(e.scores for e in pair), 0.2)

    alike = np.tile(A[:40], 5), np.tile(B[:40], 5)
    doubled = stats.ttest_rel(*np.array(alike) * 1).statistic / np.sqrt(2)
    assert outcome(*alike)[0].pvalue == pytest.approx(2 * stats.t.sf(abs(doubled), 199))
    ours, by_splits = outcome(A, A & (np.arange(200) >= 40))
    df = 4 if is_in_periods else 199
    assert ours.pvalue == pytest.approx(2 * stats.t.sf(by_splits.statistic, df))


@pytest.mark.parametrize("n_splits", [1, 5])
@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "roc_auc", "loss", "matthews_corrcoef"])
@pytest.mark.parametrize("test", TESTS.values(), ids=str)
def test_no_interval_has_zero_width(test, metric, n_splits):
    perfect, same, _ = estimates(*[np.ones(200, bool)] * 2, n_splits=n_splits, metric=metric)
    low, high = test.interval(perfect)
    assert high - low > 0.005 and low <= perfect.mean <= high
    if not test.needs_halves:
        low, high = test.compare(perfect, same).interval
        assert low < 0 < high


def test_too_few_groups_get_no_test():
    a, b, _ = estimates(A, B, n_splits=2, units=np.arange(200) // 100)
    outcome = TESTS["calibrated"].compare(a, b)
    assert np.isnan(outcome.pvalue) and outcome.interval is None and outcome.gain > 0


def numeric_estimates(metric, truth, *predictions, n_splits=1):
    data = DataSummary(
        **{"digest": "", "columns": 1, "origin": {}, "notes": [], "splitting": "", "classes": []},
        **{"rows": 2 * len(truth), "class_sizes": [], "splits": n_splits, "test_fraction": 0.5},
    )
    record = Record(
        metric=metric, report={}, methods=[], datasets={"t": data}, versions={}, settings={}
    )
    scores, rows = DatasetScores(record, "t", Splits(np.zeros(0), None)), np.arange(len(truth))
    for name, own in enumerate(predictions):
        cells = {
            split: CellResult(
                OK, rows=at, truth=truth[at], predicted=own[at], class_scores=np.zeros(0)
            )
            for split, at in enumerate(np.split(rows, n_splits))
        }
        scores.add(CellKey("t", str(name), "knn", "full"), cells)
    return [one for one in scores.finish() if one.metric.name == metric]


@pytest.mark.parametrize(("metric", "power"), [("rmse", 2), ("r2", 2), ("mae", 1)])
def test_a_gap_in_error_gets_the_paired_t_test_of_the_rows_errors(metric, power):
    """So one wild row, which sets both scores, is one row's worth of evidence."""
    truth, a, b = np.random.default_rng(0).normal(size=(3, 40))
    truth[0], a[0], b[0] = 30, 20, 0
    outcome = TESTS["calibrated"].compare(*numeric_estimates(metric, truth, a, b))
    exact = stats.ttest_rel(abs(a - truth) ** power, abs(b - truth) ** power)
    assert outcome.pvalue == pytest.approx(exact.pvalue) and outcome.pvalue > 0.2


def test_equal_scores_on_two_splits_make_no_posterior_certain():
    a, b, _ = estimates(A, A, n_splits=2)
    assert max(TESTS["bayesian"].compare(a, b).probabilities) < 0.95


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_errors_thirty_times_smaller_are_clearly_so_though_a_few_rows_set_the_gap(metric):
    truth, noise = np.random.default_rng(0).normal(size=(2, 40))
    truth[:3] = 12, -9, 10
    good, poor = numeric_estimates(metric, truth, truth + 0.1 * noise, 0 * truth)
    assert stats.ttest_rel((0.1 * noise) ** 2, truth**2).pvalue > 0.05
    assert TESTS["calibrated"].compare(good, poor).pvalue < 0.001


def test_the_textbook_tests_take_no_ratio_of_errors():
    truth, noise = np.random.default_rng(0).normal(size=(2, 40))
    truth[:3] = 12, -9, 10
    good, poor = numeric_estimates("mae", truth, truth + 0.01 * noise, 0 * truth, n_splits=5)
    plain = stats.ttest_rel(good.scores, poor.scores)
    corrected = 2 * stats.t.sf(
        abs(plain.statistic) / np.sqrt(1 + 5), 4
    )  # as many tested as trained
    assert TESTS["paired_t"].compare(good, poor).pvalue == pytest.approx(plain.pvalue)
    assert TESTS["corrected_t"].compare(good, poor).pvalue == pytest.approx(corrected)
    assert TESTS["calibrated"].compare(good, poor).pvalue < 0.01 < corrected
