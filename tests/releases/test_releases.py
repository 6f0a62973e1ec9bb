"""What each release offered still works, and what it stored still opens. Never edit its folder."""

import gzip
import json
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone

from optifeat import run_study
from tests.manual import ROOT
from tests.releases import record
from tests.study.harness import comparable, optifeat

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "copy")


def offered(release, part):
    return json.loads((release / "surface.json").read_text())[part]


def takes_every_call(old, new):
    positional = [one for one in old if one[1] in POSITIONAL]
    added = [one for one in new if one not in old]
    return (
        new[: len(positional)] == positional
        and all(one in new for one in old)
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


def changed_names(release):
    now = record.python_names()
    old = offered(release, "python")
    changed = (
        name for name in old if name not in now or not takes_every_call(old[name], now[name])
    )
    return {name.rpartition(".")[2] for name in changed}


def changed_flags(release):
    """An option that was required is free to get a default."""
    old, now = offered(release, "commands"), record.command_line()
    commands = {flag.split()[0] for flag in old}
    required = {flag for flag in now.keys() - old.keys() if now[flag][0]}
    return {flag for flag in required if flag.split()[0] in commands} | {
        flag for flag, was in old.items() if flag not in now or not (was[0] or now[flag] == was)
    }


def changed_keys(release):
    now = record.study_keys()
    return {
        key
        for key, old in offered(release, "study").items()
        if now[key].get("default") != old.get("default")
        or not {*old["choices"]} <= {*now[key]["choices"]}
    }


def test_what_a_release_offered_stays_or_is_in_the_changelog(release):
    changed = changed_names(release) | changed_flags(release) | changed_keys(release)
    log = (ROOT / "CHANGELOG.md").read_text("utf-8")
    assert not [name for name in changed if f"`{name}`" not in log]


def stored_models(release):
    stored = pickle.loads(gzip.decompress((release / "models.pickle.gz").read_bytes()))
    if stored["scikit-learn"] != sklearn.__version__:
        pytest.skip(f"These pickles need scikit-learn {stored['scikit-learn']}.")
    shop = pd.read_csv(release / "shop.csv").drop(columns="bought")
    for content, takes_shop, answers in stored["models"]:
        yield pickle.loads(content), shop if takes_shop else stored["X"], stored["y"], answers


def test_pickled_estimators_and_pipelines_give_the_same_answers(release):
    for model, rows, _, expected in stored_models(release):
        answers = record.answers(model, rows)
        for name, values in expected.items():
            if values.dtype.kind == "f":
                np.testing.assert_allclose(answers[name], values, atol=1e-6, err_msg=repr(model))
            else:
                assert answers[name].tolist() == values.tolist(), model


@pytest.mark.slow
def test_pickled_models_fit_again_and_keep_their_fitted_attributes(release):
    for model, rows, y, _ in stored_models(release):
        with warnings.catch_warnings(action="ignore"):
            again = clone(model).fit(rows, y)
        fitted = [name for name in vars(model) if name[0] != "_" and name[-1] == "_"]
        assert not [name for name in fitted if not hasattr(again, name)], model


@pytest.mark.slow
def test_an_output_folder_opens_for_every_command_and_reruns_to_its_scores(release):
    out, before = release / "out", pd.read_csv(release / "out/scores.csv")
    assert f"{len(before)} cells: {len(before)} done" in optifeat("status", out)
    optifeat("report", out)
    pd.testing.assert_frame_equal(pd.read_csv(out / "scores.csv")[list(before)], before)
    assert "kernel" in (out / "report.html").read_text("utf-8")
    files = release / "study.yaml", release / "shop.csv"
    optifeat("transform", *files, "--method", "lda", "--output", release / "new.csv")
    assert len(pd.read_csv(release / "new.csv")) == 40

    cells = {path: path.read_bytes() for path in out.glob("results/**/*.parquet")}
    assert set(run_study(release / "study.yaml")) >= set(before)
    # Logistic regression's scale is in the changelog.
    again, before = (
        comparable(scores[list(before)].query("classifier != 'logistic'"))
        for scores in (pd.read_csv(out / "scores.csv"), before)
    )
    pd.testing.assert_frame_equal(again, before)
    assert {path: path.read_bytes() for path in cells} == cells
