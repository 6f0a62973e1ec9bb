"""From a stranger's table to an answer, and from the answer to use."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from typer.testing import CliRunner

import optifeat as package
from optifeat import fit_pipeline
from optifeat.cli import app
from optifeat.study.config.experiments import check_estimators
from optifeat.study.config.loading import load_study


def invoke(*arguments, expect=0):
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == expect, result.output
    return result.output


def patients(rows, seed):
    random = np.random.default_rng(seed)
    ill = random.random(rows) < 0.5
    return pd.DataFrame(
        {
            "größe": np.where(random.random(rows) < 0.1, np.nan, random.normal(170, 9, rows)).round(
                1
            ),
            "marker": (random.normal(size=rows) + 5 * ill).round(2),
            "ward": random.choice(["east", "west"], rows),
            "result: yes?": np.where(ill, "ill", "well"),
        }
    )


@pytest.fixture
def clinic(study):
    patients(120, 0).to_csv(study.folder / "t.csv", index=False)
    source = {"path": "t.csv", "target": "result: yes?"}
    return study.edit(datasets={"t": source}, methods={"spca": {}}, dimensions=[1, "auto"])


def test_init_writes_a_valid_study_once(tmp_path):
    invoke("init", tmp_path / "new")
    check_estimators(load_study(tmp_path / "new" / "study.yaml"))
    assert "exists already" in invoke("init", tmp_path / "new", expect=2)


def test_the_usual_habits(tmp_path):
    assert invoke("--version") == f"optifeat {package.__version__}\n"
    assert "completion" in invoke("--help")
    assert "Cannot read" in invoke("run", tmp_path / "absent.yaml", expect=2)
    assert "No study has run" in invoke("status", tmp_path, expect=2)
    assert "missing" in invoke("report", tmp_path, expect=2)


def test_a_pipeline_predicts_new_rows_and_survives_pickling_and_cloning(clinic):
    pipeline = fit_pipeline(clinic.file, "spca", classifier="knn")
    new = patients(200, 1)
    assert pickle.loads(pickle.dumps(pipeline)).score(new, new["result: yes?"]) > 0.95
    old = patients(120, 0)
    again = clone(pipeline).fit(old.iloc[:, :3], old.iloc[:, 3])
    np.testing.assert_array_equal(again.predict(new), pipeline.predict(new))


def test_transform_writes_what_the_pipeline_gives(clinic, tmp_path):
    new = patients(7, 1).drop(columns="result: yes?").assign(ward=["north", *["east"] * 6])
    new.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    command = ["transform", clinic.file, tmp_path / "new.csv", "--method=spca", "--dimension=2"]
    assert "7 rows x 2 columns" in invoke(*command, "--output", tmp_path / "z.csv")
    expected = fit_pipeline(clinic.file, "spca", dimension=2).transform(new)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "z.csv")[["z1", "z2"]], expected)
    assert "exists already" in invoke(*command, "--output", tmp_path / "new.csv", expect=2)


def test_a_pipeline_takes_what_pandas_makes_of_codes_and_labels(study):
    lines = [f"{flag},{code},{y}" for flag, code, y in [("TRUE", "01", 10), ("FALSE", "02", 2)] * 9]
    (study.folder / "t.csv").write_text("\n".join(["flag,code,y", *lines]))
    study.edit(datasets={"t": {"path": "t.csv", "target": "y", "nominal": ["flag", "code"]}})
    rows = pd.read_csv(study.folder / "t.csv")
    pipeline = fit_pipeline(study.file, "raw", classifier="knn")
    assert pipeline[0].transform(rows[:2]).tolist() == [[0, 1, 1, 0], [1, 0, 0, 1]]
    assert (pipeline.predict(rows) == rows["y"]).all()
    with pytest.raises(ValueError, match="'code' holds categories that training never saw"):
        pipeline.predict(rows.assign(code="x"))


def test_raw_is_the_preprocessing_alone(clinic):
    frame = (
        fit_pipeline(clinic.file, "raw").set_output(transform="pandas").transform(patients(5, 1))
    )
    assert list(frame) == ["größe", "marker", "ward=east", "ward=west"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "spac"}, "Did you mean 'spca'"),
        ({"method": "spca", "dataset": "other"}, "no data set 'other'"),
        ({"method": "spca", "dimension": 40}, "n_components=40"),
        ({"method": "raw", "dimension": 2}, "takes no dimension"),
    ],
)
def test_a_pipeline_that_cannot_be_made(clinic, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_pipeline(clinic.file, **arguments)
