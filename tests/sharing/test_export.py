import hashlib
import importlib.metadata
import shutil
import sys
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import load_iris
from typer.testing import CliRunner

from optifeat.cli import app
from optifeat.errors import InputError
from optifeat.report.folder import build_report
from optifeat.runner.scoring import score_so_far
from optifeat.sharing.export import export_bundle
from optifeat.sharing.redaction import Redactor
from optifeat.study.config.yaml_file import read_settings
from optifeat.study.estimate import GUESS, yardstick_key
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import read_scores
from tests.study.harness import StudyFolder, comparable, optifeat
from tests.study.test_order_and_test_file import visits

USER, HOST = "akowalska", "node17.lab.example"
MODULES = {
    "lab/__init__.py": "from lab.method import Mine\nfrom lab import extra\n",
    "lab/extra.py": f"import PIL\n__author__ = '{USER}'\n",
    "lab/unused.py": "",
    "helper.py": f"# Written by {USER} in /home/{USER}/code\nGAIN = 2\n",
    "lab/method.py": """
import getpass, socket, warnings
from sklearn.base import BaseEstimator
from helper import GAIN

class Mine(BaseEstimator):
    def __init__(self, n_components=1, cache=None):
        self.n_components, self.cache = n_components, cache

    def fit(self, X, y):
        warnings.warn(f"{__file__} on {socket.gethostname()} saw {X.max()}")
        if self.n_components == 2:
            raise RuntimeError(f"{getpass.getuser()} cannot write {self.cache} for {X.max():.0f}")
        return self

    def transform(self, X):
        return GAIN * X[:, : self.n_components]
""",
}
CELLS = ["731942", "Zbigniew", "scrofula"]


def rerun(bundle):
    """Run the bundle's own study file and modules."""
    study = StudyFolder.__new__(StudyFolder)
    study.folder, study.settings = bundle, read_settings(bundle / "study.yaml")
    return study.compute()


def all_text(bundle):
    def text(path):
        if path.suffix == ".parquet":
            return f"{pq.read_schema(path).metadata} {pd.read_parquet(path).to_csv()}"
        return path.read_text("utf-8", "replace")

    return "\n".join(f"{p.name} {text(p)}" for p in bundle.rglob("*") if p.is_file())


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """A finished study of a private table, whose study file and code are gone since."""
    home = tmp_path_factory.mktemp("home") / USER
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=40).round(3), "ward": ["n", "s"] * 20})
    table["diagnosis"] = np.where(table["x"] + random.normal(size=40) > 0, "scrofula", "gout")
    table.loc[:9, "x"], table.loc[:3, "ward"] = 731942, ["Zbigniew", "zbigniew", " Zbigniew", "n"]
    (home / "my tables").mkdir(parents=True)
    table.to_csv(home / "my tables/patients.csv", index=False)
    own = {"path": "../my tables/patients.csv", "target": "diagnosis", "scaling": "none"}
    caches = [f"/scratch/{USER}/{part}/cache.db" for part in "ab"]
    study = StudyFolder(
        home / "paper",
        datasets={"own": own | {"protocol": {"splits": 1}}, "iris": {"builtin": "iris"}},
        methods={
            "mine": {
                "estimator": "lab.Mine",
                "sweep": {"cache": caches},
                "resources": {"partition": "kowalska-lab"},
            }
        },
        mirrors=[str(home)],
        report={"copy_to": "published", "note": f"Ask {USER}."},
    )
    for name, source in MODULES.items():
        (study.folder / name).parent.mkdir(exist_ok=True)
        (study.folder / name).write_text(source)
    with (
        mock.patch("getpass.getuser", return_value=USER),
        mock.patch("socket.gethostname", return_value=HOST),
    ):
        study.compute()
    study.file.unlink()
    shutil.rmtree(study.folder / "lab")
    (study.folder / "helper.py").write_text("GAIN = 0\n")
    return study


@pytest.fixture(scope="module")
def bundle(author, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    message = export_bundle(author.layout.root, folder, with_rows=False)
    assert "methods.mine.sweep" in message and "still name you" not in message
    return folder


@pytest.mark.slow
def test_a_bundle_names_no_author_and_shows_no_row(author, bundle):
    stored = author.layout.scores.read_text() + author.layout.record.read_text()
    secrets = [*CELLS, USER, "node17", "kowalska", str(author.folder.parents[1]), "/scratch"]
    assert all(secret in stored for secret in secrets)
    assert not [secret for secret in secrets if secret in all_text(bundle)]
    assert {*pd.read_parquet(bundle / "reported/pictures.parquet")["dataset"]} == {"iris"}
    assert [path.name for path in bundle.rglob("pictures-*.png")] == ["pictures-iris.png"]
    assert not list(bundle.glob("data/*"))
    record = read_record(bundle / "reported/study.json")
    own = [name for name in record.datasets if "path" in record.entry(name)]
    estimates = read_estimates(Layout(bundle / "reported"))
    assert own and not [name for name in own if (bundle / "predictions" / name).exists()]
    assert all(np.ptp(estimates[yardstick_key(name, GUESS)].scores) == 0 for name in own)
    assert "RuntimeError" in (bundle / "reported/tables/failures.csv").read_text()


def test_it_holds_the_modules_versions_and_splits_that_were_run(author, bundle):
    modules = {path.relative_to(bundle).as_posix() for path in bundle.rglob("*.py")}
    assert modules == MODULES.keys() - {"lab/unused.py"}
    assert (bundle / "helper.py").read_text().endswith("GAIN = 2\n")
    pins = [line for line in (bundle / "requirements.txt").read_text().split() if "==" in line]
    assert f"pillow=={importlib.metadata.version('pillow')}" in pins
    assert all(importlib.metadata.version(p.split("==")[0]) == p.split("==")[1] for p in pins)
    splits = pd.read_csv(bundle / "splits/iris.csv", index_col="row")
    (folder,) = author.layout.cells("iris/raw").iterdir()
    cells = {k.split: c for file in result_files(folder, "") for k, c in file.results().items()}
    assert {f"split_{split}": cell.rows.tolist() for split, cell in cells.items()} == {
        name: splits.index[splits[name] == "test"].tolist() for name in splits
    }


def test_without_rows_it_reruns_on_the_right_file_alone(author, bundle, tmp_path):
    copy = Path(shutil.copytree(bundle, tmp_path / "copy"))
    content = (author.folder / "../my tables/patients.csv").read_bytes()
    needed = f"{hashlib.sha256(content).hexdigest()}  data/patients.csv"
    assert needed in (copy / "README.md").read_text()
    (copy / "data/patients.csv").write_bytes(content + b"1,n,gout\n")
    with pytest.raises(InputError, match="Checksum mismatch"):
        rerun(copy)
    (copy / "data/patients.csv").write_bytes(content)
    reported = (copy / "reported/scores.csv").read_bytes()
    again, theirs = rerun(copy), read_scores(copy / "reported/scores.csv")
    a, b = (comparable(one).drop(columns=["reason", "warning"]) for one in (again, theirs))
    pd.testing.assert_frame_equal(a, b)
    assert again["accuracy"].equals(author.scores()["accuracy"])
    assert (copy / "reported/scores.csv").read_bytes() == reported


@pytest.mark.slow
def test_a_zip_with_rows_reruns_as_it_is(author, tmp_path):
    arguments = ["export", str(author.layout.root), f"--output={tmp_path}/b.zip", "--with-rows"]
    with mock.patch("signal.signal"):
        done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 0 and "every row of: data/patients.csv" in done.output
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        archive.extractall(tmp_path / "b")
    assert USER not in all_text(tmp_path / "b")
    assert (tmp_path / "b/reported/figures/pictures-own.png").exists()
    assert rerun(tmp_path / "b")["roc_auc"].equals(author.scores()["roc_auc"])


def test_rows_that_changed_are_refused_and_rows_that_moved_are_found(tmp_path):
    study = StudyFolder(tmp_path / "a", datasets={"t": {"path": "t.csv", "target": "y"}})
    (study.folder / "t.csv").write_text("x,y\n" + "".join(f"{i**2},{i % 2}\n" for i in range(20)))
    with mock.patch("getpass.getuser", return_value="planted"):
        study.compute()
    moved = study.folder.rename(tmp_path / "b")
    message = export_bundle(moved / "out", tmp_path / "first", with_rows=True)
    assert "still name you" in message and "study.yaml (planted)" in message
    assert (tmp_path / "first/data/t.csv").read_bytes() == (moved / "t.csv").read_bytes()
    (moved / "t.csv").write_text("x,y\n")
    with pytest.raises(InputError, match=r"t\.csv has changed since the run"):
        export_bundle(moved / "out", tmp_path / "second", with_rows=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "first"]


def test_the_methods_text_keeps_the_grids_and_the_failures(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "".join(f"{i**2},{i % 2}\n" for i in range(30)))
    kernel = {"estimator": "sklearn.decomposition.KernelPCA", "tune": {"gamma": [-1, 1]}}
    study = StudyFolder(
        tmp_path / "a",
        datasets={"t": {"path": "../t.csv", "target": "y"}},
        methods={"lfda": {}, "kernel": kernel},
        dimensions=[1],
    )
    study.compute()
    build_report(study.layout.root)
    export_bundle(study.layout.root, tmp_path / "b", with_rows=False)
    text = (tmp_path / "b/reported/methods.md").read_text("utf-8")
    assert "shrinkage tuned over" in text and "some candidate settings failed" in text
    assert text == (study.layout.root / "methods.md").read_text("utf-8")


@pytest.mark.slow
def test_a_private_address_and_an_interpreter_stay_behind(tmp_path):
    content = "x,y\n" + "".join(f"{i**2},{i % 2}\n" for i in range(20))
    (tmp_path / "t.csv").write_text(content)
    source = {
        "url": "https://ann:hunter2@data.invalid/t.csv?token=s3cret",
        "sha256": hashlib.sha256(content.encode()).hexdigest(),  # So the mirror serves it.
        "target": "y",
    }
    study = StudyFolder(
        tmp_path / "a",
        mirrors=[str(tmp_path)],
        datasets={"t": source},
        methods={"peer": {"estimator": "sklearn.decomposition.PCA", "python": sys.executable}},
        dimensions=[1],
    )
    study.compute()
    export_bundle(study.layout.root, tmp_path / "b", with_rows=False)
    text, settings = all_text(tmp_path / "b"), read_settings(tmp_path / "b/study.yaml")
    assert not [one for one in ("hunter2", "s3cret", "data.invalid", sys.prefix) if one in text]
    assert settings["datasets"]["t"]["path"] == "data/t.csv"
    assert settings["methods"]["peer"]["python"] == "environments/peer/bin/python"
    assert f"numpy=={np.__version__}" in (tmp_path / "b/environments/peer.txt").read_text()


def test_public_data_has_each_rows_predictions_under_readable_names(tmp_path):
    study = StudyFolder(tmp_path, protocol={"splits": 2, "train_sizes": [30]})
    scores = study.compute().query("method == 'mine'")
    export_bundle(study.layout.root, tmp_path / "bundle", with_rows=False)
    keys = ["classifier", "dimension", "train_size", "split"]
    rows = pd.read_csv(
        tmp_path / "bundle/predictions/iris/mine.csv.gz", dtype=dict.fromkeys(keys[:3], str)
    )
    iris = load_iris()
    assert rows["true"].tolist() == iris.target_names[iris.target][rows["row"]].tolist()
    accuracy = (rows["true"] == rows["predicted"]).groupby([rows[key] for key in keys]).mean()
    assert accuracy.to_dict() == pytest.approx(scores.set_index(keys)["accuracy"].to_dict())
    assert rows.filter(like="score of ").sum(axis=1).tolist() == pytest.approx(
        [1] * len(rows), abs=1e-4
    )
    roles = pd.read_csv(tmp_path / "bundle/splits/iris.csv")["split_1"]
    assert set(roles[rows.query("split == 1")["row"]]) == {"test"}


@pytest.mark.slow
def test_a_users_metric_is_merged_and_travels_with_the_bundle(tmp_path):
    roots = []
    for name, splits in (("a", 2), ("b", 3)):
        study = StudyFolder(tmp_path / name, metric="own_metric.hits", protocol={"splits": splits})
        (study.folder / "own_metric.py").write_text(
            "def hits(y_true, y_pred):\n    return (y_true == y_pred).mean()\n"
        )
        study.compute()
        roots.append(study.layout.root)
    optifeat("merge", *roots, "--output", tmp_path / "merged")
    export_bundle(tmp_path / "merged", tmp_path / "bundle", with_rows=False)
    scores = pd.read_csv(tmp_path / "bundle/reported/scores.csv")
    assert scores["own_metric.hits"].tolist() == pytest.approx(scores["accuracy"].tolist())
    assert (tmp_path / "bundle/own_metric.py").exists()


def test_what_cannot_be_exported_is_refused(author, tmp_path):
    def refused(folder, named, target="bundle"):
        with pytest.raises(InputError, match=named):
            export_bundle(folder, tmp_path / target, with_rows=False)

    refused(tmp_path / "nowhere", "No study has run")
    for name in ("format-1", "format-2"):
        stored = shutil.copytree(Path(__file__).parents[1] / "study/stored" / name, tmp_path / name)
        refused(stored, "does not hold the plan")
    (tmp_path / "old.zip").write_text("mine")
    refused(author.layout.root, "exists already", "old.zip")
    refused(author.layout.root, "is not empty", ".")
    assert (tmp_path / "old.zip").read_text() == "mine"

    study = StudyFolder(tmp_path / "a")
    study.compute(only_batches=1)
    refused(study.layout.root, "not finished")
    score_so_far(study.layout)
    refused(study.layout.root, "not finished")
    study.compute()
    study.layout.scores.write_text(study.layout.scores.read_text().replace("0.9", "1.0"))
    refused(study.layout.root, "has been edited")
    assert not (tmp_path / "bundle").exists()


@pytest.fixture
def redactor():
    return Redactor(["/mnt/lab disk/max (old)"], ["max", "node17", "root"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No such file: '/srv/a b/c d.npy'", "No such file: 'c d.npy'"),
        ("/opt/env/lib/x.py:12: slow", "x.py:12: slow"),
        ("in /mnt/lab disk/max (old)/sub/w.npy, or /mnt/lab disk/max (old)", "in w.npy, or FOLDER"),
        (r"C:\Users\bo\w.npy is gone", "w.npy is gone"),
        ("Max@node17 has file:///home/bo/w", "NAME@NAME has w"),
        ("get https://bo:pw@host.org/a/b?key=1 failed", "get https://host.org/a/b failed"),
        ("the square root of n/2 and/or 1 / 3, at maximum", None),
    ],
)
def test_prose_loses_paths_and_names_alone(redactor, text, expected):
    assert redactor.prose(text) == (expected or text)


def test_settings_keep_their_meaning(redactor):
    pins = ["scikit-learn>=1.5,<1.8", "peer @ git+https://host.org/a/b.git@v1#subdirectory=c"]
    kept = {"mode": "max", "sep": "/", "requirements": [*pins, "git+ssh://git@host.org/a.git"]}
    assert redactor.setting(kept) == kept


def test_code_loses_local_paths_and_says_where(redactor):
    source = 'top = max(a /b/c)  # by max\nW = "/home/bo/w.npy"\nAPI, NULL = "/v1/x", "/dev/null"\n'
    expected = source.replace("/home/bo/", "")
    assert redactor.code(source) == (expected, [2])
    assert redactor.trace_in(expected) == "max"


@pytest.mark.slow
def test_a_test_file_travels_with_its_table(tmp_path):
    entry = {"path": "train.csv", "test_path": "abroad/train.csv", "target": "outcome"}
    study = StudyFolder(tmp_path / "own", datasets={"t": entry}, report={"importance": True})
    (study.folder / "abroad").mkdir()
    for seed, key in enumerate(("path", "test_path")):
        rows = visits(60, seed).rename(columns={"marker": "ferritin"})
        rows.to_csv(study.folder / entry[key], index=False)
    study.compute()
    export_bundle(study.layout.root, tmp_path / "open", with_rows=True)
    again = rerun(tmp_path / "open")
    pd.testing.assert_frame_equal(comparable(again), comparable(study.scores()))
    export_bundle(study.layout.root, tmp_path / "closed", with_rows=False)
    assert "ferritin" in all_text(tmp_path / "open/reported")
    assert "ferritin" not in all_text(tmp_path / "closed")
    assert str(tmp_path) not in all_text(tmp_path / "closed")
