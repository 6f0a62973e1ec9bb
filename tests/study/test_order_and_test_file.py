"""A separate test file, and training on the past: the score must be the one that new rows get."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from optifeat import fit_pipeline
from optifeat.data.fetch import fetch_table
from optifeat.data.table import Table
from optifeat.errors import InputError
from optifeat.estimators.knn import KNN
from optifeat.report.results import Results
from optifeat.study.config.loading import load_study
from optifeat.study.estimators.groups import fit_arguments
from optifeat.study.evaluation.fold import holding_for
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol
from tests.report.answers import findings, ranking_text
from tests.study.test_commands import invoke


def visits(n_rows, seed):
    random = np.random.default_rng(seed)
    ward, age = random.choice(["east", "west", "north"], n_rows), random.normal(60, 12, n_rows)
    marker = random.normal(size=n_rows)
    is_ill = marker + (ward == "east") + (age - 60) / 20 + random.normal(size=n_rows) > 0.8
    return pd.DataFrame(
        {
            "age": np.where(random.random(n_rows) < 0.1, np.nan, age.round(1)),
            "marker": marker.round(3),
            "ward": ward,
            "outcome": np.where(is_ill, "ill", "well"),
        }
    )


def with_test_file(study, train, test, **entry):
    train.to_csv(study.folder / "train.csv", index=False)
    test.to_csv(study.folder / "test.csv", index=False)
    source = {"path": "train.csv", "test_path": "test.csv", "target": "outcome", **entry}
    return study.edit(datasets={"t": source}, methods={}, classifiers={"logistic": {}})


def table_of(study):
    return fetch_table(load_study(study.file).datasets["t"].data_spec(), [], lambda _: None)


@pytest.mark.slow
def test_a_test_file_gives_what_scikit_learn_gives_by_hand(study):
    train, test = visits(200, 0), visits(150, 1)
    test.loc[:4, "ward"], test["age"] = "south", test["age"] + 5
    with_test_file(study, train, test)
    # Its columns are matched by name, and it was saved in another country.
    test.iloc[:, ::-1].to_csv(study.folder / "test.csv", index=False, sep=";", decimal=",")
    by_hand = make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["age", "marker"]),
            (OneHotEncoder(handle_unknown="ignore"), ["ward"]),
        ),
        LogisticRegression(max_iter=1000),
    ).fit(train, train["outcome"])
    truth, predicted, shares = test["outcome"], by_hand.predict(test), by_hand.predict_proba(test)

    (scores,) = study.compute().itertuples()
    assert scores.accuracy == pytest.approx(np.mean(predicted == truth))
    assert scores.balanced_accuracy == pytest.approx(balanced_accuracy_score(truth, predicted))
    assert scores.f1_macro == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert scores.roc_auc == pytest.approx(roc_auc_score(truth, shares[:, 1]))

    output = study.folder / "predictions.csv"
    invoke("predict", study.file, study.folder / "test.csv", "--method=raw", "--output", output)
    written = pd.read_csv(output)
    assert list(written["prediction"]) == list(predicted)
    np.testing.assert_allclose(written[["probability_ill", "probability_well"]], shares, atol=1e-8)


def test_max_rows_thins_only_the_training_rows(study):
    table = table_of(with_test_file(study, visits(200, 0), visits(150, 1)))
    splits, data = make_splits("t", table, Protocol(), 50)
    train, test = splits.rows(0)
    assert (len(train), train.max() < 200, list(test)) == (50, True, list(range(200, 350)))
    assert (data.splits, data.rows_left_out) == (1, 150)


@pytest.mark.slow
def test_a_changed_test_file_is_scored_again(study):
    first = with_test_file(study, visits(200, 0), visits(150, 1)).compute()
    flipped = visits(150, 1).replace({"ill": "well", "well": "ill"})
    second = with_test_file(study, visits(200, 0), flipped).compute()
    assert second["accuracy"][0] == pytest.approx(1 - first["accuracy"][0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.rename(columns={"marker": "mrkr"}), "lack 'marker'.*also have mrkr"),
        (lambda t: t.drop(columns="outcome"), "needs labels.*optifeat predict"),
        (lambda t: t.replace({"ill": "dead"}), "classes that no training row has: 'dead'"),
        (lambda t: t.assign(marker="high"), "'marker'"),
        (lambda t: t[:0], "test.csv"),
    ],
)
def test_a_bad_test_file_is_refused(study, change, message):
    with pytest.raises(InputError, match=message):
        table_of(with_test_file(study, visits(200, 0), change(visits(150, 1))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t, ""),
        (lambda t: t.replace({"ill": "Ill"}), ""),
        (lambda t: t.assign(age=t["age"] * 12), "'age'"),
        (lambda t: t.assign(marker=t["marker"] + 1), "'marker' are spread otherwise"),
        (lambda t: t.assign(ward="south"), "'ward'"),
        (lambda t: t[t["outcome"] == "ill"], "No row has the class 'well'"),
        (lambda t: t.assign(outcome=["well"] * 5 + ["ill"] * 145), "makes up 97"),
    ],
)
def test_test_rows_that_differ_are_warned_of(study, change, message):
    files = visits(200, 0), change(visits(150, 1))
    caveats = table_of(with_test_file(study, *files, allow_shift=True)).caveats
    assert message in " ".join(caveats) if message else not caveats


def test_a_group_in_both_files_is_refused(study):
    train, test = visits(60, 0).assign(site="a"), visits(60, 1).assign(site=["a", "b"] * 30)
    with pytest.raises(InputError, match="shares 1 group with the training rows, such as 'a'"):
        table_of(with_test_file(study, train, test, groups="site"))


def test_copies_within_a_group_do_not_narrow_a_test_sets_interval(study):
    train, test = visits(200, 0).assign(site=np.arange(200) // 5), visits(40, 1)
    widths = []
    for n_copies in (1, 6):
        copied = pd.concat([test.assign(site=np.arange(100, 140))] * n_copies)
        with_test_file(study, train, copied, groups="site").compute()
        results = Results(study.layout)
        widths.append(np.ptp(results.interval(next(iter(results.series.values())))))
    assert widths[0] == pytest.approx(widths[1], rel=1e-4)
    assert widths[0] > 0.2


def test_a_test_set_gets_a_paired_test_in_any_metric(study):
    with_test_file(study, visits(200, 0), visits(300, 1))
    study.edit(methods={"pca": {}}, dimensions=[1], metric="roc_auc", report={"dimension": 1})
    study.compute()
    text = ranking_text(study.layout.root)
    assert "paired test over the test rows" in text and "▼" in text


def drifting(n_rows, seed):
    """The line between the classes turns, and a sensor that ages tells a model what time it is."""
    random, time = np.random.default_rng(seed), np.linspace(0, 1, n_rows)
    x, y = random.normal(size=(2, n_rows))
    is_high = x * np.cos(3 * np.pi * time) + y * np.sin(3 * np.pi * time) > 0
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(n_rows), "D")
    columns = {"x": x, "y": y, "wear": 40 * time, "day": days, "state": np.where(is_high, "a", "b")}
    return pd.DataFrame(columns)


def test_random_splits_overstate_the_score_under_drift_and_order_does_not(study):
    rows = drifting(1650, 0)
    known, future = rows[:1500], rows[1500:]
    known.sample(frac=1, random_state=0).to_csv(study.folder / "t.csv", index=False)
    source = {"path": "t.csv", "target": "state"}
    datasets = {"random": source | {"drop": ["day"]}, "ordered": source | {"order": "day"}}
    scores = study.edit(datasets=datasets, methods={}, protocol={"splits": 5}).compute()
    means = scores.groupby("dataset")["accuracy"].mean()
    model = fit_pipeline(study.file, "raw", dataset="ordered", classifier="knn", allow_shift=True)
    with pytest.warns(UserWarning, match="wear"):
        real = model.score(future, future["state"])
    assert means["random"] > real + 0.15
    assert abs(means["ordered"] - real) < 0.08


def in_time(n_rows=200, groups=None, labels=None):
    days = np.random.default_rng(0).permutation(n_rows) // 2
    labels = np.arange(n_rows) % 2 if labels is None else labels(days)
    groups = groups and groups(days).astype(str)
    features = pd.DataFrame({"x": np.zeros(n_rows)})
    return days, Table(features, labels.astype(str), groups, order=days.astype(str))


@pytest.mark.parametrize("groups", [None, lambda day: day // 7, lambda day: day % 30])
def test_no_split_trains_on_the_future_or_on_a_tested_group(groups):
    days, table = in_time(groups=groups)
    splits, data = make_splits("t", table, Protocol().in_periods(), None)
    assert data.splits == 5 and data.is_in_periods
    pairs = [splits.rows(split) for split in range(5)]
    for train, test in pairs:
        assert days[train].max() < days[test].min()
        assert groups is None or not set(table.groups[train]) & set(table.groups[test])
    tested = np.concatenate([test for _, test in pairs])
    assert len(set(tested)) == len(tested) and (groups or len(tested) == 100)


def test_a_period_that_lacks_a_class_is_named():
    _, table = in_time(labels=lambda day: np.where(day >= 90, 0, day % 2))
    caveats = make_splits("t", table, Protocol().in_periods(), None)[1].caveats
    assert "the period 90 to 99 has no '1' to test on" in caveats[0]
    _, table = in_time(labels=lambda day: day >= 70)
    with pytest.raises(InputError, match="training rows of the period 50 to 59 all have the class"):
        make_splits("t", table, Protocol().in_periods(), None)


def test_inner_choices_learn_from_the_past_alone(study):
    rows = drifting(120, 0)[["wear", "x", "day", "state"]].assign(state=["a", "b"] * 60)
    rows.sample(frac=1, random_state=0).to_csv(study.folder / "t.csv", index=False)
    study.edit(
        datasets={"t": {"path": "t.csv", "target": "state", "order": "day"}},
        methods={"mine": {"estimator": "planted.Leading", "tune": {"gain": [1, 2]}}},
        dimensions=[1],
        scaling="none",
        protocol={"splits": 2},
    ).compute()
    fits = [np.sort(fit["first_column"]) for fit in study.fits()]
    assert len(fits) == 2 * (2 * 3 + 1)
    for seen in fits:
        np.testing.assert_allclose(seen, rows["wear"][: len(seen)])


def test_an_estimators_own_folds_look_forward():
    days, table = in_time()
    labels = table.labels.astype(int)
    for estimator in (LogisticRegressionCV(), KNN()):
        fit_arguments(estimator, labels, holding_for(labels, None, days, 0))
        assert len(estimator.cv) == 5
        assert all(days[past].max() < days[later].min() for past, later in estimator.cv)


def test_periods_replace_a_test_that_they_do_not_suit_and_say_so(study):
    drifting(300, 0).to_csv(study.folder / "t.csv", index=False)
    study.edit(
        datasets={"t": {"path": "t.csv", "target": "state", "order": "day"}},
        report={"test": "calibrated"},
    ).compute()
    assert "stand_in_test" in findings(study.layout.root)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"order": "day", "protocol": {"k_fold": 5}}, "Remove protocol.k_fold"),
        ({"test_path": "t.csv", "protocol": {"splits": 5}}, "test_path already gives the splits"),
        ({"order": "day", "folds": "site"}, "folds"),
        ({"order": "state"}, "state"),
    ],
)
def test_keys_that_contradict_each_other_are_refused(study, entry, message):
    (study.folder / "t.csv").touch()
    study.edit(datasets={"t": {"path": "t.csv", "target": "state", **entry}})
    with pytest.raises(InputError, match=message):
        load_study(study.file)
