"""New rows that are unlike the training rows stop a prediction, or are marked."""

import warnings

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from optifeat import fit_pipeline
from optifeat.cli import app
from optifeat.data.preprocessor import TablePreprocessor
from optifeat.errors import InputError


def people(n_rows, seed):
    random = np.random.default_rng(seed)
    weight = random.normal(70, 10, n_rows).round(1)
    return pd.DataFrame(
        {
            "weight": weight,
            "dose": random.uniform(0, 5000, n_rows).round(),
            "smoker": random.choice(["yes", "no"], n_rows),
            "seen": pd.Timestamp("2022") + pd.to_timedelta(random.integers(700, size=n_rows), "D"),
            "ill": weight + random.normal(0, 8, n_rows) > 70,
        }
    )


TRAINING, NEW = people(300, 0), people(8, 1)
SHIFTED = {
    "pounds": ("weight", NEW.assign(weight=NEW["weight"] * 2.2)),
    "one row in pounds": ("weight", NEW[:1].assign(weight=165)),
    "just beyond": ("weight", NEW[:3].assign(weight=TRAINING["weight"].max() + 1)),
    "grams for milligrams": ("dose", NEW.assign(dose=NEW["dose"] / 1000 + 40)),
    "other codes": ("smoker", NEW.assign(smoker=[0, 1] * 4)),
    "one row in another language": ("smoker", NEW[:1].assign(smoker="nein")),
    "no values": ("dose", NEW.assign(dose=np.nan)),
    "another decade": ("seen", NEW.assign(seen=NEW["seen"] + pd.Timedelta(days=4000))),
}


@pytest.fixture
def study(save):
    source = {"path": str(save(TRAINING.to_csv(index=False))), "target": "ill"}
    study = {"datasets": {"t": source}, "methods": {}, "classifiers": {"logistic": {}}}
    return save(yaml.safe_dump(study), "study.yaml")


@pytest.fixture
def command(study, save, tmp_path):
    def run(name, rows, *options):
        output, new = tmp_path / f"out{len(options)}.csv", save(rows.to_csv(index=False), "new.csv")
        words = [name, study, new, "--method=raw", "--output", output, *options]
        said = CliRunner().invoke(app, list(map(str, words))).output
        return pd.read_csv(output, keep_default_na=False) if output.exists() else None, said

    return run


@pytest.mark.parametrize("kind", SHIFTED)
def test_a_shifted_column_stops_until_it_is_allowed(kind):
    name, rows = SHIFTED[kind]
    fitted = TablePreprocessor().fit(TRAINING.drop(columns="ill"))
    with pytest.raises(InputError, match=rf"'{name}'.*allow_shift=True"):
        fitted.transform(rows)
    with pytest.warns(UserWarning, match=f"'{name}'"):
        assert len(fitted.set_params(allow_shift=True).transform(rows)) == len(rows)


@pytest.mark.parametrize("name", ["predict", "transform"])
def test_the_commands_stop_and_name_their_option(command, name):
    rows = SHIFTED["pounds"][1]
    output, said = command(name, rows)
    assert output is None and "'weight'" in said and "--allow-shift" in said
    output, said = command(name, rows, "--allow-shift")
    assert output["unlike_training"].tolist() == ["weight"] * len(rows)


def test_a_pipeline_and_a_test_file_stop_too(study, save, read):
    rows = SHIFTED["pounds"][1]
    with pytest.raises(ValueError, match="'weight'"):
        fit_pipeline(study, "raw", classifier="logistic").predict(rows)
    with pytest.warns(UserWarning, match="'weight'"):
        assert (
            fit_pipeline(study, "raw", classifier="logistic", allow_shift=True).predict(rows).all()
        )
    settings = {"target": "ill", "test_path": save(rows.to_csv(index=False), "test.csv")}
    with pytest.raises(InputError, match=r"test\.csv.*'weight'.*`allow_shift: true`"):
        read(TRAINING.to_csv(index=False), **settings)
    assert read(TRAINING.to_csv(index=False), allow_shift=True, **settings).n_external == len(rows)


def test_single_rows_are_marked(command):
    rows = NEW.astype({"seen": object})
    rows.loc[1, "weight"] = 700
    rows.loc[2, ["dose", "smoker"]] = [-20_000, "pipe"]
    rows.loc[4, ["weight", "dose", "smoker", "seen"]] = np.nan
    output, said = command("predict", rows)
    marks = ["", "weight", "dose; smoker", "", "no value at all", "", "", ""]
    assert output["unlike_training"].tolist() == marks and "line 3" in said
    with pytest.warns(UserWarning, match=r"3 rows of 8.*position 1 \(weight\)"):
        TablePreprocessor().fit(TRAINING.drop(columns="ill")).transform(rows)


def test_ordinary_rows_of_the_next_month_pass(command):
    rows = NEW.assign(seen=TRAINING["seen"].max() + pd.Timedelta(days=30))
    output, said = command("predict", rows)
    assert list(output) == ["prediction", "probability_False", "probability_True"]
    assert "Warning" not in said


def test_a_mark_that_training_lacked_is_missing():
    fitted = TablePreprocessor("none").fit(TRAINING[["weight"]])
    with pytest.warns(UserWarning, match="-999 as missing in 'weight'"):
        assert fitted.transform(pd.DataFrame({"weight": [-999]})) == TRAINING["weight"].median()


@pytest.mark.parametrize(("shape", "tail"), [((300, 8), 30), ((300, 8), 2), ((60, 150), 30)])
def test_rows_like_the_training_rows_are_seldom_stopped(shape, tail):
    random, n_stopped = np.random.default_rng(0), 0
    fitted = TablePreprocessor().fit(random.standard_t(tail, shape))
    for n_rows in [1, 1, 2, 4] * 5:
        try:
            with warnings.catch_warnings(action="ignore"):
                fitted.transform(random.standard_t(tail, (n_rows, shape[1])))
        except InputError:
            n_stopped += 1
    assert n_stopped <= 1


def test_new_values_are_expected_where_most_values_are_rare():
    names = pd.DataFrame({"name": [f"shop {row // 2 if row < 40 else row}" for row in range(90)]})
    with pytest.warns(UserWarning, match="nothing like 2 rows"):
        TablePreprocessor().fit(names).transform(pd.DataFrame({"name": ["new", "newer"]}))
