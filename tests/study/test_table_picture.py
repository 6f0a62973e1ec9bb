"""The report's picture of a table: its dots, their rows, and who gets to see them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

from optifeat import AutoEmbedding
from optifeat.report.folder import build_report
from optifeat.runner import picture
from optifeat.sharing.export import export_bundle
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.details import Dots, read_entries
from tests.study.harness import StudyFolder

MARKUP = "</script><img src=x onerror=alert(1)>'\""


def clinic(n_rows=120, seed=0):
    random = np.random.default_rng(seed)
    dose = random.normal(size=n_rows).round(4)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 300, n_rows), "D")
    return pd.DataFrame(
        {
            "dose": dose,
            "seen": days.strftime("%Y-%m-%d"),
            "age": np.where(np.arange(n_rows) % 7, random.integers(20, 80, n_rows), np.nan),
            MARKUP: random.choice([f"a{MARKUP}", "Tromso & co"], n_rows),
            "outcome": np.where(dose + random.normal(0, 0.3, n_rows) > 0, "<b>ill", "well"),
        }
    )


def pictured_study(folder, rows=None, entry=None, **settings):
    rows = clinic() if rows is None else rows
    study = StudyFolder(folder, methods={"raw": {}})
    rows.to_csv(study.folder / "t.csv", index=False)
    study.edit(
        datasets={"t": {"path": "t.csv", "target": "outcome"} | (entry or {})},
        **{"protocol": {"k_fold": 3}, "report": {"picture": True}} | settings,
    ).compute()
    return study, rows


def dots_of(study):
    (dots,) = read_entries(study.layout.dots, Dots)
    return dots


def test_each_dot_has_its_own_row(tmp_path):
    study, rows = pictured_study(tmp_path)
    dots = dots_of(study)
    assert dots.rows == list(range(len(rows))) and dots.truth == rows["outcome"].tolist()
    ages = ["" if np.isnan(age) else str(int(age)) for age in rows["age"]]
    assert dots.columns == rows.drop(columns="outcome").astype(str).to_dict("list") | {"age": ages}
    accuracy = np.mean(np.array(dots.predicted) == dots.truth)
    assert accuracy == pytest.approx(study.scores()["accuracy"].mean())
    assert (
        np.mean(KNeighborsClassifier().fit(dots.places, dots.truth).predict(None) == dots.truth)
        > 0.75
    )


def test_a_sample_of_a_numeric_target_has_held_out_predictions(tmp_path, monkeypatch):
    monkeypatch.setattr(picture, "_MOST_FITTED_ROWS", 40)
    monkeypatch.setattr(picture, "_MOST_DOTS", 50)
    rows = clinic()[["dose"]].assign(outcome=clinic(seed=1)["dose"], ward=np.arange(120) % 30)
    linear = {"plain": {"estimator": "sklearn.linear_model.LinearRegression"}}
    study, _ = pictured_study(tmp_path, rows, {"groups": "ward"}, regressors=linear)
    dots, expected = dots_of(study), np.empty(len(rows))
    splits = read_splits(next(study.layout.work.glob("splits/*.npz")))
    for train, test in map(splits.rows, range(3)):
        fitted = LinearRegression().fit(rows[["dose"]].iloc[train], rows["outcome"][train])
        expected[test] = fitted.predict(rows[["dose"]].iloc[test])
    assert len(dots.rows) == 50 and dots.groups == [str(row % 30) for row in dots.rows]
    np.testing.assert_allclose(dots.predicted, expected[dots.rows], atol=1e-6)


def test_a_test_files_labels_do_not_move_its_dots(tmp_path):
    found = []
    for name, step in ("given", 1), ("reversed", -1):
        test = clinic(40, 1)
        test.assign(outcome=test["outcome"].to_numpy()[::step]).to_csv(tmp_path / name, index=False)
        entry = {"test_path": str(tmp_path / name)}
        found.append(dots_of(pictured_study(tmp_path / f"{step}", entry=entry, protocol={})[0]))
    assert found[0].rows == list(range(120, 160)) and found[0].places == found[1].places


@pytest.mark.slow
def test_rows_stay_out_of_an_export_and_of_a_copy(tmp_path):
    study, _ = pictured_study(tmp_path / "own")
    build_report(study.layout.root, tmp_path / "copy")
    for name in ("open", "closed"):
        export_bundle(study.layout.root, tmp_path / name, with_rows=name == "open")
    for name, is_shown in ("open/reported", True), ("closed", False), ("copy", False):
        files = [file for file in (tmp_path / name).rglob("*") if file.is_file()]
        assert any(b"Tromso" in file.read_bytes() for file in files) == is_shown
        assert any(file.name == "rows-t.png" for file in files) == is_shown


def test_a_failed_fit_costs_the_picture_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(AutoEmbedding, "fit", lambda *_: 1 / 0)
    study, _ = pictured_study(tmp_path)
    build_report(study.layout.root)
    assert "no picture of the rows, since its fit raised Zero" in study.layout.page.read_text()
