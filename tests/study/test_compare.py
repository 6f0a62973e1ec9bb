"""One table, as a file or as a frame, to a verdict and a model."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from optifeat import compare
from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.one_table import race
from optifeat.one_table.question import Question, StudyDesign
from optifeat.study.config.loading import load_study
from optifeat.study.config.template import study_text, write_study
from optifeat.study.config.yaml_file import read_settings
from tests.study.harness import optifeat
from tests.study.test_commands import invoke, patients

TARGET = "result: yes?"
QUICK = {"methods": "lda", "classifiers": "knn", "splits": 3}


def designed(table, folder, target=TARGET, **options):
    table.to_csv(file := folder / "#1.csv", index=False)
    read = fetch_table(DataSpec(path=file, target=target, header=True), [], print)
    return StudyDesign(Question(file, {"target": target}, **options), read, folder).settings()


def two_of_many(n_rows, seed):
    """Two columns of forty tell the class, so k-NN on all of them does badly."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 40)).round(3)
    return pd.DataFrame(X).add_prefix("x").assign(y=np.where(X[:, 0] > X[:, 1], "up", "down"))


@pytest.mark.slow
def test_the_command_answers_for_a_spreadsheets_export(tmp_path):
    table = patients(100, 0).assign(id=range(100))
    table.to_csv(tmp_path / "Tabelle 1.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    options = ["--target", TARGET, "--output", "é out", "--splits", "3", "--methods", "lda"]
    output = optifeat("compare", "Tabelle 1.csv", *options, "--classifiers=knn", cwd=tmp_path)
    assert "100 rows, 2 numeric and 1 nominal" in output and "Left out 'id'" in output
    assert output.count("Next: optifeat predict") == 1 and "é out/report.html" in output
    assert "0 of 6 cells to compute" in invoke("run", tmp_path / "é out" / "study.yaml", "-n")


@pytest.mark.slow
def test_a_frame_gives_a_model_and_leaves_nothing_until_it_is_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, new = (
        patients(n, seed).assign(seen=pd.Timestamp("2024") + pd.to_timedelta(range(n), "D"))
        for n, seed in ((120, 0), (60, 1))
    )
    verdict = pickle.loads(pickle.dumps(compare(pl.from_pandas(old), TARGET, **QUICK)))
    assert (verdict.model.predict(new) == new[TARGET]).mean() > 0.9
    assert {"raw", "lda"} < set(verdict.ranking["method"]) and "<table" in verdict._repr_html_()
    assert not any(tmp_path.iterdir())
    assert verdict.save("kept").exists()
    assert "0 of 6 cells to compute" in invoke("run", "kept/study.yaml", "-n")


@pytest.mark.slow
def test_noise_gives_no_model():
    table = two_of_many(100, 0).assign(y=two_of_many(100, 1)["y"])
    with pytest.raises(ValueError, match="none is recommended"):
        _ = compare(table, "y", **QUICK).model


@pytest.mark.slow
def test_a_plainly_beaten_pipeline_stops_after_its_first_split(tmp_path):
    two_of_many(2100, 0).to_csv(tmp_path / "t.csv", index=False)
    output = optifeat("compare", "t.csv", "--target=y", "--methods=lda,pca", cwd=tmp_path)
    scores = pd.read_csv(tmp_path / "comparison/scores.csv").query("status == 'ok'")
    n_splits = scores.groupby(["method", "classifier"]).size()
    assert n_splits["lda", "knn"] == n_splits["raw", "logistic"] == 3
    assert n_splits["pca", "knn"] == n_splits["raw", "knn"] == 1
    assert "stopped after 1 of 3 splits" in " ".join(output.split())


@pytest.mark.slow
def test_a_classifier_that_trails_on_a_sample_still_gets_all_the_rows(monkeypatch):
    monkeypatch.setattr(race, "_FIRST_ROWS", 60)
    X = np.random.default_rng(0).uniform(-1, 1, (3000, 3))
    table = pd.DataFrame(X).add_prefix("x").assign(y=X.sum(axis=1) + 0.4 * X[:, 0] * X[:, 1])
    verdict = compare(table, "y", methods="raw", regressors="linear,knn", splits=1)
    assert verdict.ranking["classifier"][0] == "knn"


@pytest.mark.slow
def test_no_budget_is_too_small_for_the_quick_pipelines():
    first = compare(two_of_many(1000, 0), "y", methods="raw", budget=1).ranking.iloc[0]
    assert first["classifier"] == "logistic" and np.isnan(first["n_train"])


@pytest.mark.slow
def test_a_first_split_that_lacks_a_class_stops_nothing():
    patient = np.arange(600) // 60
    table = two_of_many(600, 0).iloc[:, :3].assign(patient=patient, y=patient % 3)
    verdict = compare(
        table, "y", groups="patient", metric="f1_macro", methods="lda", classifiers="knn"
    )
    assert verdict.ranking.query("method != 'guess'")["rank"].tolist() == [1, 2]


@pytest.mark.parametrize("target", ["yes", "1.0", "a: b # c", 'say "x" \\', "{{ 1 }}", "😀"])
def test_a_target_stays_text_in_the_written_study(tmp_path, target):
    settings = designed(patients(40, 0).rename(columns={TARGET: target}), tmp_path, target)
    (dataset,) = load_study(write_study(tmp_path, study_text(settings))).datasets.values()
    assert (dataset.target, dataset.path) == (target, tmp_path / "#1.csv")


def test_an_edited_study_file_is_kept(tmp_path):
    write_study(tmp_path, "metric: loss").write_text("edited")
    assert read_settings(write_study(tmp_path, "metric: r2")) == {"metric": "r2"}
    assert (tmp_path / "study-1.yaml").read_text() == "edited"


@pytest.mark.parametrize(
    ("n_rows", "splits", "k_fold"), [(2000, 10, None), (2001, None, 3), (30_001, 1, None)]
)
def test_a_longer_table_is_split_fewer_times(tmp_path, n_rows, splits, k_fold):
    protocol = designed(two_of_many(n_rows, 0).iloc[:, -5:], tmp_path, "y")["protocol"]
    assert (protocol.get("splits"), protocol.get("k_fold")) == (splits, k_fold)


def test_no_groups_becomes_a_key_of_the_data_set(tmp_path):
    assert designed(patients(40, 0), tmp_path, no_groups=True)["datasets"]["#1"]["groups"] is False


def test_costs_become_the_loss_that_is_ranked_by(tmp_path):
    settings = designed(patients(40, 0), tmp_path, costs={"ILL": 10})
    assert settings["metric"] == "loss"
    assert settings["datasets"]["#1"]["loss_matrix"] == {"well": {"ill": 10}}


def test_the_command_refuses_before_it_writes(tmp_path):
    command = ["compare", tmp_path / "t.csv", "--target", TARGET, "--output", tmp_path / "out"]
    assert "no file" in invoke(*command, expect=2)
    table = patients(60, 0)
    table.assign(code=table[TARGET].str.upper()).to_csv(tmp_path / "t.csv", index=False)
    assert "'spca'?" in invoke(*command, "--methods=spac", expect=2)
    assert "--drop" in invoke(*command, expect=2)
    both = invoke(*command, "--groups=ward", "--no-groups", expect=2)
    assert "`--groups` and `--no-groups` contradict" in both
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "result"}, TARGET[:-1]),
        ({"metric": "rmse"}, "rmse"),
        ({"costs": {"sick": 2}}, "no class 'sick'"),
        ({"costs": {"ill": 2}, "metric": "f1_macro"}, "Leave out `metric` or `costs`"),
        ({"budget": -1}, "above 0"),
        ({"groups": "ward", "no_groups": True}, "`groups` and `no_groups` contradict"),
        ({"grups": "ward"}, "'groups'"),
        ({"frame": [1, 2]}, "DataFrame"),
        ({"output": "/dev/null/out"}, "/dev/null/out"),
    ],
)
def test_bad_input_is_a_value_error_that_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(**{"frame": patients(60, 0), "target": TARGET} | options)
