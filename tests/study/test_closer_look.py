"""The recommendation for one table, and what the report shows of the recommended pipeline."""

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, metrics

from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.study.cell import CellKey
from optifeat.study.predictions import Predictions
from optifeat.study.store.details import GRID, Importance, details_of, read_entries
from optifeat.study.targets import target_of
from tests.report.answers import findings, headline
from tests.study.harness import StudyFolder
from tests.study.test_order_and_test_file import visits

USUAL = {"raw": {"classifiers": {"knn": {}, "logistic": {}}}}


def test_the_details_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.choice(3, 400, p=[0.5, 0.3, 0.2])
    votes = random.poisson(np.eye(3)[truth] + 1) + np.array([0.13, 0.29, 0.07])
    shares = votes / votes.sum(axis=1, keepdims=True)
    parts = [(truth[rows], shares[rows].argmax(1), shares[rows]) for rows in np.s_[:150, 150:]]
    pool = Predictions.join([target_of(truth, None).predictions(*part) for part in parts])
    details = details_of(CellKey("t", "raw", "knn", "full"), pool)
    assert details.confusion == metrics.confusion_matrix(truth, shares.argmax(1)).tolist()
    for k in range(3):
        both, curves = (truth == k, shares[:, k]), details.curves[k]
        areas = metrics.roc_auc_score(*both), metrics.average_precision_score(*both)
        assert details.areas[k] == pytest.approx(areas)
        alarms, recall, _ = metrics.roc_curve(*both, drop_intermediate=False)
        assert curves.roc == pytest.approx(np.interp(GRID, alarms, recall), abs=1e-4)
        precision, recall, _ = metrics.precision_recall_curve(*both)
        assert curves.precision[50] == pytest.approx(precision[recall >= 0.5][-1], abs=1e-4)
        real, claimed = calibration.calibration_curve(*both, n_bins=10)
        np.testing.assert_allclose(np.transpose(curves.calibration)[:2], [claimed, real], atol=1e-4)


def one_table(folder, rows, **settings):
    study = StudyFolder(folder, **{"methods": USUAL | {"pca": {}}, "dimensions": [1]} | settings)
    rows.to_csv(study.folder / "t.csv", index=False)
    study.edit(
        datasets={"t": {"path": "t.csv", "target": "outcome"}},
        protocol={"k_fold": 5},
        report={"test": "calibrated", "importance": True},
    ).compute()
    return study


@pytest.mark.slow
def test_a_plain_model_is_recommended_and_shown_by_the_users_names(tmp_path):
    rows = visits(500, 0).rename(columns={"marker": "<b>_marker%"})
    noise = np.random.default_rng(5).normal(size=(6, 500))
    study = one_table(tmp_path, rows.assign(**{f"noise {n}": x for n, x in enumerate(noise)}))
    chosen = Answer(study.layout.root).recommended()
    assert (chosen.method, chosen.classifier) == ("raw", "logistic")
    assert findings(study.layout.root)["other_kind"]["pipeline"] == ("pca", "knn", "1")

    build_report(study.layout.root)
    tables = study.layout.root / "tables"
    confusion = pd.read_csv(tables / "confusion-t.csv", index_col=0)
    assert confusion.sum(axis=1).to_dict() == rows["outcome"].value_counts().to_dict()
    accuracy = study.scores().query("classifier == 'logistic'")["accuracy"].mean()
    assert np.trace(confusion) / 500 == pytest.approx(accuracy)
    importance = pd.read_csv(tables / "importance-t.csv", index_col=0)
    assert importance.index[0] == "<b>_marker%" and {"age", "ward"} < set(importance.index)
    assert importance.iloc[0, 0] > 10
    assert importance.filter(like="noise", axis=0).abs().max().max() < 4
    assert "<b>_marker" not in study.layout.page.read_text()
    assert (study.layout.root / "figures/class-curves-t.pdf").exists()


def test_a_transform_is_recommended_where_it_wins(tmp_path):
    x = np.random.default_rng(0).normal(size=(400, 12))
    rows = pd.DataFrame(x).add_prefix("x").assign(outcome=np.abs(x[:, 0]) > 0.7)
    study = one_table(tmp_path, rows, methods=USUAL | {"first": {"estimator": "planted.Leading"}})
    found = findings(study.layout.root)
    assert found["use"]["pipeline"] == ("first", "knn", "1") and found["other_kind"]["lead"].differs


def test_nothing_is_recommended_on_noise(tmp_path):
    rows = visits(200, 0).assign(outcome=visits(200, 1)["outcome"])
    assert headline(one_table(tmp_path, rows).layout.root) == "nothing_beats_guess"


def test_too_few_groups_get_no_test(study):
    visits(150, 0).to_csv(study.folder / "t.csv", index=False)
    study.edit(
        datasets={"t": {"path": "t.csv", "target": "outcome", "groups": "ward"}},
        protocol={"k_fold": 3},
        report={"test": "calibrated"},
    ).compute()
    assert "too_few_groups" in findings(study.layout.root)


def looked_at(study):
    (found,) = read_entries(study.layout.importance, Importance)
    return found, sorted(found.losses, key=lambda name: -found.losses[name][0])


def test_importance_sees_a_column_that_changes_no_decision(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(1500, 3)), columns=["a", "risk", "b"])
    rows["outcome"] = random.random(1500) < 1 / (1 + np.exp(3.5 - rows["risk"]))
    study = one_table(tmp_path, rows, methods={"raw": {}}, classifiers={"logistic": {}})
    found, order = looked_at(study)
    lost, error = found.losses["risk"]
    assert found.metric == "roc_auc" and order[0] == "risk" and lost > 3 * error


@pytest.mark.slow
@pytest.mark.parametrize("is_numeric", [False, True])
def test_a_wide_table_gets_importance_loadings_and_shuffled_labels(tmp_path, is_numeric):
    random = np.random.default_rng(0)
    cause, planted = random.normal(size=120), {f"g{n}" for n in range(300, 312)}
    X = random.normal(size=(120, 800))
    X[:, 300:312] += 2.5 * np.outer(cause, [1, -1] * 6)
    rows = pd.DataFrame(X).add_prefix("g").assign(outcome=cause if is_numeric else cause > 0)
    rows.insert(0, "batch", random.choice(["u", "v"], 120))
    # k-NN on the raw columns could come first, and it leans on all 800 alike.
    raw = {"classifiers": {"knn": {"skip": ["t"]}}}
    study = one_table(tmp_path, rows, methods={"raw": raw, "pls": {}})
    found, order = looked_at(study)
    assert found.is_by_halves and len(order) == 801 and set(order[:12]) == planted

    loadings = {name: own[0] for name, own in found.loadings.by_column.items()}
    assert {name for name, one in loadings.items() if abs(one.mean) > 0.6} == planted
    assert loadings["g300"].mean * loadings["g301"].mean < 0
    assert all(loadings[name].on_top == 1 for name in planted)
    assert len(shuffled := found.loadings.shuffled) == 39
    assert np.mean(shuffled) == pytest.approx(cause.std() if is_numeric else 0.5, rel=0.2)
    build_report(study.layout.root)
    assert "which none of the shuffles reached (p = 0.025)" in study.layout.page.read_text()
    assert len(pd.read_csv(study.layout.root / "tables/loadings-t.csv")) == 800
    assert (study.layout.root / "figures/importance-t.png").exists()


@pytest.mark.parametrize("is_pure", [False, True])
def test_shuffled_labels_keep_their_link_to_the_groups(is_pure):
    from optifeat.study.evaluation.probes import shuffled_labels

    groups = np.arange(120) % 20
    labels = groups % 2 if is_pure else np.random.default_rng(0).integers(2, size=120)
    shuffled = shuffled_labels(labels, groups, 0)
    assert (shuffled != labels).any()
    assert sorted(np.bincount(groups, shuffled)) == sorted(np.bincount(groups, labels))
