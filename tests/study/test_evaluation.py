import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from optifeat.runner import plan
from optifeat.runner.plan import read_plan
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import read_pictures
from tests.study.harness import LEADING, StudyFolder, comparable

OWN_FILE = {"t": {"path": "t.csv", "target": "y"}}


def stored_splits(study):
    return read_splits(next(study.layout.work.glob("splits/*.npz")))


def test_scores_equal_a_scikit_learn_pipeline_on_the_same_rows(study):
    study.edit(datasets={"wine": {"builtin": "wine"}}, methods={"pca": {}}, dimensions=[2])
    scores = study.edit(classifiers={"logistic": {}}).compute().query("method == 'pca'")
    X, y = load_wine(return_X_y=True)
    for row in scores.itertuples():
        train, test = stored_splits(study).rows(row.split)
        spread = PCA(2).fit_transform(StandardScaler().fit_transform(X[train])).std()
        rescaled = FunctionTransformer(lambda z, spread=spread: z / spread)
        model = make_pipeline(StandardScaler(), PCA(2), rescaled, LogisticRegression())
        model.fit(X[train], y[train])
        area = metrics.roc_auc_score(y[test], model.predict_proba(X[test]), multi_class="ovr")
        assert (row.accuracy, row.roc_auc) == pytest.approx((model.score(X[test], y[test]), area))
    assert len(scores) == 3


def test_no_test_row_reaches_any_fit(study):
    """The first column numbers the rows, and every transform and classifier logs it."""
    table = pd.DataFrame({"row": np.arange(60) + 0.5, "x": np.sin(np.arange(60)), "y": [0, 1] * 30})
    table.to_csv(study.folder / "t.csv", index=False)
    spy = {"spy": {"estimator": "planted.Majority", "tune": {"unused": [0, 1]}}}
    study.edit(
        datasets=OWN_FILE,
        scaling="none",
        protocol={"splits": 1},
        dimensions=[1, "auto"],
        methods={"raw": {"classifiers": spy}, "mine": LEADING | {"tune": {"gain": [1, 2]}}},
    ).compute()
    train, _ = stored_splits(study).rows(0)
    seen = [set(map(int, fit["first_column"])) for fit in study.fits()]
    assert set().union(*seen) == set(train)
    assert sum(rows < set(train) for rows in seen) >= 12  # the inner folds were among them


def test_test_rows_change_nothing_that_is_learned(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": random.normal(size=60), "b": random.normal(size=60), "y": [0, 1] * 30}
    )
    table.loc[::7, "a"] = np.nan
    outcomes = []
    for name, wrecked in enumerate([[], range(40, 60)]):
        settings = {"protocol": {"first_rows": 40}, "dimensions": ["auto"], "datasets": OWN_FILE}
        study = StudyFolder(tmp_path / str(name), **settings)
        table.loc[wrecked] = table.loc[wrecked] * [1000, -1000, -1] + [50, 50, 1]
        table.to_csv(study.folder / "t.csv", index=False)
        outcomes.append((study.compute()[["width", "k"]].to_numpy().tolist(), study.fits()))
    assert outcomes[0] == outcomes[1]


def test_auto_finds_the_width_that_holds_the_classes(study):
    random = np.random.default_rng(0)
    corners = random.integers(2, size=(200, 2))
    columns = np.hstack([corners + random.normal(0, 0.05, (200, 2)), random.normal(size=(200, 6))])
    table = pd.DataFrame(columns).add_prefix("x").assign(y=corners[:, 0] ^ corners[:, 1])
    table.to_csv(study.folder / "t.csv", index=False)
    scores = study.edit(datasets=OWN_FILE, dimensions=["auto"]).compute().query("method == 'mine'")
    assert scores["width"].tolist() == [2, 2, 2]


def test_tuning_takes_the_better_value(study):
    scores = study.edit(methods={"mine": LEADING | {"tune": {"gain": [0, 1]}}}).compute()
    assert {json.loads(text)["gain"] for text in scores.query("method == 'mine'")["tuned"]} == {1}


def test_a_width_that_a_method_cannot_give_is_not_a_failure(study):
    methods = {"lda": {}, "pca": {}, "nca": {}}
    scores = study.edit(methods=methods, dimensions=[3, 5], protocol={"splits": 1}).compute()
    absent = scores.query("status != 'ok'")
    assert (absent["method"] + absent["dimension"]).tolist() == ["lda3", "lda5", "pca5", "nca5"]
    assert set(absent["status"]) == {"not_applicable"}
    assert absent["accuracy"].isna().all() and all(absent["reason"])


def test_every_shipped_classifier_learns_iris(study):
    names = ["knn", "logistic", "svm-poly2", "svm-rbf"]
    study.edit(methods={"raw": {}}, classifiers={name: {} for name in names})
    scores = study.edit(protocol={"splits": 30}).compute()
    assert (scores.groupby("classifier")[["accuracy", "roc_auc"]].mean().loc[names] > 0.9).all(
        axis=None
    )


def test_a_loss_matrix_steers_the_decision_and_is_reported(study):
    random = np.random.default_rng(0)
    y = np.array(["ill", "well"] * 150)
    pd.DataFrame({"x": random.normal(size=300) + (y == "ill"), "y": y}).to_csv(
        study.folder / "t.csv", index=False
    )
    costly_miss = OWN_FILE["t"] | {"loss_matrix": {"well": {"ill": 10}}}
    study.edit(datasets={"t": costly_miss}, methods={"raw": {}}, protocol={"splits": 1})
    (loss,) = study.compute()["loss"]
    (job,) = read_plan(study.layout.latest_plan()).jobs.values()
    (cell,) = next(result_files(study.layout.cells(job.folder), "")).results().values()
    misses, alarms = sum(cell.predicted > cell.truth), sum(cell.predicted < cell.truth)
    assert alarms > 4 * misses
    assert loss == pytest.approx((10 * misses + alarms) / 60)


def test_batching_and_order_change_no_score(tmp_path, monkeypatch):
    methods = {"mine": LEADING, "pca": {}}
    whole = StudyFolder(tmp_path / "a", methods=methods, dimensions=[2, "auto"])
    expected = whole.compute()
    monkeypatch.setattr(plan.plan_jobs, "__defaults__", (1e-6,))
    divided = StudyFolder(
        tmp_path / "b", methods=dict(reversed(methods.items())), dimensions=["auto", 2]
    )
    pd.testing.assert_frame_equal(comparable(divided.compute()), comparable(expected))
    assert [len(read_plan(s.layout.latest_plan()).jobs) for s in (whole, divided)] == [3, 12]


def test_the_halves_are_scored_where_there_are_several_splits(study):
    iris = {"builtin": "iris"}
    datasets = {
        "many": iris | {"protocol": {"splits": 2}},
        "one": iris | {"protocol": {"splits": 1}},
    }
    study.edit(datasets=datasets, dimensions=[2], report={"test": "conservative_z"}).compute()
    for key, one in read_estimates(study.layout).items():
        if key.classifier:
            assert one.halves is None if key.dataset == "one" else one.halves.shape == (10, 2)


@pytest.mark.parametrize("has_signal", [False, True])
def test_a_picture_has_every_row_where_a_fit_without_it_puts_it(study, has_signal):
    y = np.arange(90) % 3
    X = np.random.default_rng(0).normal(size=(90, 400))
    X[:, :40] += 3 * has_signal * np.eye(3)[y][:, np.arange(40) % 3]
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(study.folder / "t.csv", index=False)
    # With a signal, select-k's folds pick other columns, which cannot be laid over each other.
    methods = {"lda": {}, "spca": {}} | ({} if has_signal else {"select-k": {}})
    study.edit(datasets=OWN_FILE, methods=methods, protocol={"splits": 1}).compute()
    for method, rows in read_pictures(study.layout).groupby("method"):
        assert rows["label"].value_counts().tolist() == [30, 30, 30]
        parted = cross_val_score(KNeighborsClassifier(), rows[["x", "y"]], rows["label"]).mean()
        assert parted > 0.95 if has_signal else parted < 0.5, method


def test_results_say_how_they_came_about(study):
    study.compute()
    for job in read_plan(study.layout.latest_plan()).jobs.values():
        about = next(result_files(study.layout.cells(job.folder), "")).provenance
        assert about["versions"]["numpy"] == np.__version__
        assert (about["seed"], about["threads"], len(about["data_sha256"])) == (0, 1, 64)
        assert about["cpu"]


def test_names_reach_no_spreadsheet_as_formulas_and_read_back_whole(study):
    names = ["=1+1", "'=1+1", "'plain", " @x", "NA"]
    study.edit(datasets={name: {"builtin": "iris"} for name in names}, protocol={"splits": 1})
    assert study.edit(methods={"raw": {}}).compute()["dataset"].tolist() == names
    assert list(dict.fromkeys(key.dataset for key in read_estimates(study.layout))) == names
    lines = study.layout.scores.read_text().splitlines()
    assert not [line for line in lines if line.strip()[0] in "=@"]


def test_lists_become_the_tuples_that_scikit_learn_wants(study):
    scaler = {"estimator": "sklearn.preprocessing.MinMaxScaler"}
    fixed, tuned = (
        {"params": {"feature_range": [0, 2]}},
        {"tune": {"feature_range": [[0, 1], [0, 2]]}},
    )
    scores = study.edit(methods={"fixed": scaler | fixed, "tuned": scaler | tuned}).compute()
    assert set(scores["status"]) == {"ok"}


def test_a_bad_parameter_fails_at_any_width(study):
    methods = {"pca": {"params": {"svd_solver": "ful"}}}
    scores = study.edit(methods=methods, dimensions=[2, 9]).compute().query("method == 'pca'")
    assert set(scores["status"]) == {"failed"}


def test_one_name_for_two_classifiers_is_pointed_out(study, capsys):
    study.edit(methods={"pca": {"classifiers": {"knn": {"params": {"n_neighbors": 1}}}}}).compute()
    assert "classifier 'knn' has other settings" in capsys.readouterr().err
    assert "classifier 'knn' has other settings" in study.layout.record.read_text()


def test_a_pipeline_can_be_held_to_fewer_rows_and_splits(study):
    classifiers = {"knn": {}, "brief": {"estimator": "knn", "max_splits": 1, "max_rows": 30}}
    study.edit(
        methods={"mine": LEADING | {"max_rows": 60}}, classifiers=classifiers, dimensions=[1]
    )
    scores = study.compute().query("method == 'mine'")
    assert scores["status"].tolist() == ["ok"] * 4 + ["stopped"] * 2
    assert [len(fit["first_column"]) for fit in study.fits()] == [60, 30, 60, 60]
    del classifiers["brief"]["max_splits"]
    assert set(study.edit(classifiers=classifiers).compute()["status"]) == {"ok"}
    assert [len(fit["first_column"]) for fit in study.fits()] == [30, 30]


@pytest.mark.parametrize(
    ("factors", "status"),
    [([1e16, 1, 1, 1], "collapsed"), (0, "collapsed"), (1e16, "ok"), ([1, 0, 0, 0], "ok")],
)
def test_a_collapsed_fit_is_marked_and_still_scored(study, factors, status):
    params = {"func": {"estimator": "planted.times", "params": {"factor": factors}}}
    method = {"estimator": "sklearn.preprocessing.FunctionTransformer", "params": params}
    scores = study.edit(methods={"mine": method}).compute().query("method == 'mine'")
    assert set(scores["status"]) == {status} and scores["accuracy"].notna().all()
