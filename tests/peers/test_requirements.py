"""Environments built by the real pip, offline, from wheels that are made here."""

import errno
import os
import shutil
import subprocess
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from optifeat import fit_pipeline
from optifeat.errors import InputError
from optifeat.runner.folder import run_lock
from optifeat.runner.frozen import build_environments
from optifeat.runner.status import dry_run_text
from optifeat.sharing.export import export_bundle
from optifeat.study.config.loading import load_study
from optifeat.study.config.yaml_file import read_settings
from optifeat.study.requirements import are_installed, python_for
from optifeat.study.store.record import read_record
from tests.study.harness import StudyFolder, comparable

PEER = """
class Peer:
    def __init__(self, n_components=None):
        self.n_components = n_components
    def get_params(self, deep=True):
        return {"n_components": self.n_components}
    def set_params(self, **params):
        vars(self).update(params)
    def fit(self, X, y):
        return self
    def transform(self, X):
        return X[:, :VERSION]
    def predict(self, X):
        return [VERSION] * len(X)
"""


def write_wheel(folder, name, version, files):
    about = f"{name}-{version}.dist-info"
    files = files | {
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """Two versions of a peer, and a NumPy that leads to ours."""
    (folder := tmp_path / "wheels").mkdir()
    for version in (1, 2):
        write_wheel(folder, "tinypeer", version, {"tinypeer.py": f"VERSION = {version}{PEER}"})
    for name in ("numpy", "numpy.libs"):
        (folder / name).symlink_to(Path(np.__file__).parents[1] / name)
    write_wheel(folder, "numpy", 2, {"ours.pth": str(folder)})
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


def peer(*requirements):
    return {"estimator": "tinypeer.Peer", "requirements": list(requirements)}


@pytest.mark.slow
def test_each_entry_runs_on_its_own_versions_and_a_moved_study_keeps_them(study, wheels, tmp_path):
    methods = {"old": peer("tinypeer<2"), "new": peer("tinypeer==2")}
    study.edit(methods=methods, classifiers={"judge": peer("tinypeer<2")}, dimensions=["full"])
    scores = study.compute()
    assert scores["width"].tolist() == [4, 1, 2]
    assert len(list(study.layout.environments.glob("*/bin/python"))) == 2
    record = read_record(study.layout.record)
    versions = {name: own["tinypeer"] for name, own in record.environments.items()}
    assert versions == {"old": "1", "new": "2", "judge": "1"}
    assert record.settings["methods"]["old"] == methods["old"]
    assert str(tmp_path) not in study.layout.record.read_text()

    for wheel in wheels.glob("*.whl"):
        wheel.unlink()
    study.folder = shutil.move(study.folder, tmp_path / "moved")
    assert study.compute().equals(scores)  # with their times, so nothing was fitted again


@pytest.mark.slow
def test_a_bundle_reruns_on_the_versions_that_were_used(study, wheels, tmp_path):
    newer = (wheels / "tinypeer-2-py3-none-any.whl").rename(tmp_path / "later")
    methods = {"mine": peer("tinypeer"), "pca": {"requirements": ["tabulate"]}}
    scores = study.edit(methods=methods, dimensions=["full"]).compute()
    export_bundle(study.layout.root, tmp_path / "bundle", with_rows=False)
    assert "tabulate==" in (tmp_path / "bundle/requirements.txt").read_text()

    newer.rename(wheels / "tinypeer-2-py3-none-any.whl")
    again = StudyFolder(tmp_path / "reviewer", **read_settings(tmp_path / "bundle/study.yaml"))
    assert comparable(again.compute()).equals(comparable(scores))
    assert read_record(again.layout.record).environments["mine"]["tinypeer"] == "1"


def test_dry_runs_build_nothing(study):
    study.edit(methods={"mine": peer("tinypeer")}, classifiers={"judge": peer("tinypeer")})
    text = dry_run_text(load_study(study.file), False)
    assert "3 of 3 cells" in text and "unchecked: judge, mine" in text
    assert not study.layout.root.exists()


def test_installed_versions_that_satisfy_them_are_used(study):
    wanted = ["scikit-learn>=1", "tabulate", "tinypeer; python_version < '3'"]
    study.edit(methods={"pca": {"requirements": wanted}}).compute()
    record = read_record(study.layout.record)
    assert not study.layout.environments.exists() and "tabulate" in record.versions
    assert fit_pipeline(study.file, "pca")


@pytest.mark.parametrize(
    "unmet", ["numpy<1", "tinypeer", "numpy @ https://example.org/numpy.whl", "pandas[all]"]
)
def test_what_is_not_installed(unmet):
    assert are_installed(["numpy"]) and not are_installed(["numpy", unmet])


@pytest.mark.slow
def test_with_no_locks_one_run_builds_and_clears_what_a_killed_one_left(study, monkeypatch):
    settings = load_study(study.edit(methods={"mine": peer("tinypeer")}).file)
    python = python_for(["tinypeer"], study.layout.environments)
    (left := Path(f"{python.parents[1]}-killed")).mkdir(parents=True)
    monkeypatch.setattr("fcntl.flock", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    with run_lock(study.layout), pytest.raises(InputError, match="has not released"):
        build_environments(settings)
    assert left.exists()
    build_environments(settings)
    assert not left.exists()
    subprocess.run([python, "-c", "import tinypeer"], check=True)


@pytest.mark.slow
def test_requirements_that_cannot_be_resolved_stop_the_run(study):
    output = study.edit(methods={"mine": peer("tinypeer==3")}).run(expect=2)
    assert "the requirements of mine: pip cannot install tinypeer==3" in output
    assert "from versions: 1, 2" in output
    assert not list(study.layout.environments.glob("*/")) and not study.layout.cells("").exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (peer("--index-url=https://example.org"), "requirements.0: .* is not a requirement"),
        (peer("tinypeer\n-e ."), "is not a requirement"),
        (peer("tinypeer=1"), "is not a requirement"),
        (peer("./tinypeer"), "is not a requirement"),
        (peer("tinypeer @ file:///home/me/tinypeer"), "names a file of this machine"),
        (peer("tinypeer @ https://token@example.org/a.whl"), "would show the login"),
        (peer("tinypeer @ https://[/a.whl"), "requirements.0: "),
        (peer("tinypeer") | {"python": "env/bin/python"}, "mine: python and requirements"),
        (peer("tinypeer") | {"estimator": "passthrough"}, "passthrough takes no requirements"),
    ],
)
def test_a_mistake_is_named(study, entry, message):
    with pytest.raises(InputError, match=message):
        load_study(study.edit(methods={"mine": entry}).file)


def test_a_pipeline_says_what_to_install(study):
    study.edit(methods={"mine": peer("tinypeer<2")}, classifiers={"judge": peer("tinypeer")})
    with pytest.raises(InputError, match=r"mine runs in an environment .* install 'tinypeer<2'"):
        fit_pipeline(study.file, "mine")
    with pytest.raises(InputError, match="judge runs in an environment"):
        fit_pipeline(study.file, "raw", classifier="judge")
