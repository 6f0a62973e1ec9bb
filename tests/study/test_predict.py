import joblib
import numpy as np
import pandas as pd
import pytest

from optifeat import fit_pipeline
from tests.study.test_commands import invoke
from tests.study.test_order_and_test_file import visits

IDS = ["007", "1.10", "a,b", "12345678901234567890", "NA", "-3"]


@pytest.fixture
def clinic(study, monkeypatch):
    study.forget_code()
    monkeypatch.syspath_prepend(study.folder)
    visits(120, 0).to_csv(study.folder / "t.csv", index=False)
    visits(6, 1).assign(id=IDS).to_csv(study.folder / "new.csv", index=False)
    return study.edit(
        datasets={"t": {"path": "t.csv", "target": "outcome"}},
        classifiers={"logistic": {}, "svm-rbf": {}},
    )


def predict(study, *options, command="predict", file="new.csv", expect=0):
    output = study.folder / "answers.csv"
    arguments = study.file, study.folder / file, "--method=mine", "--output", output
    said = invoke(command, *arguments, *options, expect=expect)
    assert output.exists() == (expect == 0)
    if expect:
        return said
    written = pd.read_csv(output, dtype={"id": str}, keep_default_na=False)
    output.unlink()
    return said, written


def test_the_model_is_fitted_once_until_something_changes(clinic):
    _, first = predict(clinic)
    assert [len(fit["first_column"]) for fit in clinic.fits()] == [120]
    said, again = predict(clinic)
    assert not clinic.fits() and "Using the model" in said
    pd.testing.assert_frame_equal(first, again)

    (stored,) = clinic.layout.root.glob("models/*")
    new = pd.read_csv(clinic.folder / "new.csv")
    np.testing.assert_allclose(joblib.load(stored).predict_proba(new), first.iloc[:, 1:])
    stored.write_bytes(stored.read_bytes()[:99])
    assert "is damaged" in predict(clinic)[0] and clinic.fits()

    predict(clinic.edit(classifiers={"logistic": {"params": {"C": 0.01}}}))
    assert clinic.fits()
    visits(121, 0).to_csv(clinic.folder / "t.csv", index=False)
    predict(clinic)
    assert clinic.fits()


@pytest.mark.parametrize("command", ["predict", "transform"])
def test_kept_columns_come_through_as_typed(clinic, command):
    _, written = predict(clinic, "--keep=id,ward", command=command)
    assert list(written)[:2] == ["id", "ward"] and list(written["id"]) == IDS


@pytest.mark.parametrize("ids", [[2**60 + n for n in range(6)], list("abcdef"), list(range(6))])
def test_ids_of_a_parquet_file_come_through(clinic, ids):
    visits(6, 1).assign(id=ids).to_parquet(clinic.folder / "new.parquet")
    assert list(predict(clinic, "--keep=id", file="new.parquet")[1]["id"]) == list(map(str, ids))


def test_a_kept_formula_stays_text(clinic):
    visits(1, 1).assign(id="=1+1").to_csv(clinic.folder / "new.csv", index=False)
    assert list(predict(clinic, "--keep=id")[1]["id"]) == ["'=1+1"]


def test_a_header_in_capitals_gives_the_same_predictions(clinic):
    new = visits(20, 1)
    new.to_csv(clinic.folder / "new.csv", index=False)
    expected = predict(clinic, "--keep=age")[1]
    new.rename(columns=str.upper).to_csv(clinic.folder / "new.csv", index=False)
    assert predict(clinic, "--keep=AGE")[1].rename(columns={"AGE": "age"}).equals(expected)


def test_unseen_categories_are_counted(clinic):
    new = visits(50, 1)
    new.loc[:2, "ward"] = "south"
    new.to_csv(clinic.folder / "new.csv", index=False)
    said, written = predict(clinic)
    assert "3 rows of 50" in said and (written["unlike_training"] == "ward").sum() == 3


def test_a_classifier_without_probabilities(clinic):
    said, written = predict(clinic, "--classifier=svm-rbf")
    assert list(written) == ["prediction"] and "no probabilities" in said


@pytest.mark.slow
@pytest.mark.parametrize(("params", "calibrates"), [({}, True), ({"calibrate": False}, False)])
def test_k_nn_calibrates_its_probabilities_unless_told_not_to(clinic, params, calibrates):
    clinic.edit(classifiers={"knn": {"params": params}})
    probabilities = predict(clinic)[1].iloc[:, 1:]
    (stored,) = clinic.layout.root.glob("models/*")
    votes = probabilities * joblib.load(stored)[-1].n_neighbors_
    assert np.allclose(votes, votes.round()) != calibrates


def test_bad_input_costs_no_fit_and_leaves_no_file(clinic):
    assert "no column 'idd'" in predict(clinic, "--keep=idd", expect=2)
    assert "'logistic'?" in predict(clinic, "--classifier=logistc", expect=2)
    visits(6, 1).drop(columns="age").to_csv(clinic.folder / "new.csv", index=False)
    assert "lack 'age'" in predict(clinic, expect=2)
    assert not clinic.fits()


def test_a_failure_while_writing_leaves_no_file(clinic, monkeypatch):
    predict(clinic)
    before = set(clinic.folder.iterdir())

    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", full_disk)
    predict(clinic, expect=2)
    assert set(clinic.folder.iterdir()) == before


def test_rare_values_share_a_column(study):
    towns = ["big"] * 50 + ["small"] * 3 + ["tiny"] * 2 + [f"farm {n}" for n in range(245)]
    visits(300, 0).assign(ward=towns).to_csv(study.folder / "t.csv", index=False)
    study.edit(datasets={"t": {"path": "t.csv", "target": "outcome"}})
    pipeline = fit_pipeline(study.file, "raw").set_output(transform="pandas")
    encoded = pipeline.transform(visits(40, 1).assign(ward=["small", "tiny", "new"] + ["big"] * 37))
    assert list(encoded)[2:] == ["ward=big", "ward=small", "ward=(other)"]
    assert encoded.iloc[:4, 2:].to_numpy().tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 1], [1, 0, 0]]
