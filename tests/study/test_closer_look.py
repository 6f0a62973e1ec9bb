"""The recommendation for one table, and what the report shows of the recommended pipeline."""

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, metrics

from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.study.cell import CellKey
from optifeat.study.evaluation.pooling import pool_of
from optifeat.study.store.details import GRID, details_of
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
    details = details_of(CellKey("t", "raw", "knn", "full"), pool_of(parts, np.bincount(truth)))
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
