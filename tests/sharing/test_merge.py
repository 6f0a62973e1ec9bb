import json
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from typer.testing import CliRunner

from optifeat.cli import app
from optifeat.errors import InputError
from optifeat.report.folder import build_report
from optifeat.runner import supervisor
from optifeat.sharing.export import export_bundle
from optifeat.sharing.merge import merge_folders
from optifeat.study.config.model import Study
from optifeat.study.config.yaml_file import read_settings
from optifeat.study.splits.split_file import read_splits, read_summary, write_splits
from optifeat.study.store import record as record_module
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.scores import read_scores
from tests.manual import arguments
from tests.study.harness import LEADING, StudyFolder, comparable

IRIS, WINE = {"iris": {"builtin": "iris"}}, {"wine": {"builtin": "wine"}}
MEASURED = ["fit_seconds", "peak_mb"]


def run(folder, **settings):
    study = StudyFolder(folder, **settings)
    study.compute()
    return study.layout.root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_same_results(merged, whole):
    """The same rows in the same order, in every file that a report is made from."""
    for ours, theirs in zip(Layout(merged).summaries, Layout(whole).summaries, strict=True):
        assert ours.exists() == theirs.exists(), ours.name
        if ours.exists() and ours.suffix != ".json":
            read = pd.read_csv if ours.suffix == ".csv" else pd.read_parquet
            a, b = (read(path).drop(columns=MEASURED, errors="ignore") for path in (ours, theirs))
            pd.testing.assert_frame_equal(a, b, obj=ours.name, check_exact=True)
    a, b = (read_record(Layout(root).record) for root in (merged, whole))
    assert (a.datasets, a.pooling, a.report, a.methods) == (
        (b.datasets, b.pooling, b.report, b.methods)
    )
    assert Study(**a.settings).model_dump() == Study(**b.settings).model_dump()
    assert not a.merge_warnings


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return run(tmp_path_factory.mktemp("base"))


@pytest.mark.slow
def test_two_halves_give_the_scores_and_tables_of_the_whole(tmp_path, monkeypatch):
    datasets = IRIS | {"wine": {"builtin": "wine", "protocol": {"splits": 1}}}
    first = run(tmp_path / "laptop", datasets=datasets, methods={"mine": LEADING})
    second = run(tmp_path / "cluster", datasets=datasets, methods={"pca": {}})
    whole = run(tmp_path / "w", datasets=datasets, methods={"mine": LEADING, "pca": {}})
    monkeypatch.chdir(tmp_path)
    first, second = (root.rename(root.with_name("results")) for root in (first, second))
    before = contents(first) | contents(second)
    merged = tmp_path / "merged"
    with mock.patch("signal.signal"):
        done = CliRunner().invoke(app, arguments("docs/sharing.md", "merge"))
        assert done.exit_code == 0, done.output
        assert contents(first) | contents(second) == before
        shutil.rmtree(first)
        assert CliRunner().invoke(app, ["report", str(merged)]).exit_code == 0
    assert_same_results(merged, whole)

    build_report(whole)
    names = sorted(path.name for path in whole.glob("tables/*.csv"))
    assert names == sorted(path.name for path in merged.glob("tables/*.csv"))
    for name in names:
        a, b = (pd.read_csv(root / "tables" / name) for root in (merged, whole))
        timed = [column for column in a if "time" in column.lower() or "(s)" in column]
        pd.testing.assert_frame_equal(a.drop(columns=timed), b.drop(columns=timed), obj=name)


def swept(*gains):
    return {"methods": {"mine": LEADING | {"sweep": {"gain": list(gains)}}}, "dimensions": [2]}


def sizes(*values):
    return {"protocol": {"splits": 2, "train_sizes": list(values)}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ({"datasets": IRIS}, {"datasets": WINE}, {"datasets": IRIS | WINE}),
        ({"dimensions": ["auto"]}, {"dimensions": [2]}, {"dimensions": [2, "auto"]}),
        ({}, {"classifiers": {"logistic": {}}}, {"classifiers": {"knn": {}, "logistic": {}}}),
        (sizes(20), sizes(0.5), sizes(20, 0.5)),
        # A gain of 0 leaves nothing to learn, so the first run's choice must be made again.
        (swept(0), swept(1.0, 0), swept(0, 1.0)),
    ],
    ids=["datasets", "dimensions", "classifiers", "train_sizes", "sweep"],
)
def test_any_axis_can_be_divided(tmp_path, first, second, whole):
    folders = [run(tmp_path / "a", **first), run(tmp_path / "b", **second)]
    merge_folders(folders, tmp_path / "merged")
    assert_same_results(tmp_path / "merged", run(tmp_path / "w", **whole))


@pytest.mark.slow
def test_more_splits_are_pooled_and_halved_afresh(tmp_path):
    table = tmp_path / "visits.csv"
    rows = [f"{(i * 7) % 11 + 3 * (i // 4 % 2)},{i // 4},{'ab'[i // 4 % 2]}" for i in range(48)]
    table.write_text("\n".join(["x,patient,kind", *rows]))
    shared = {
        "datasets": {"visits": {"path": str(table), "target": "kind", "groups": "patient"}},
        "methods": {},
        "classifiers": {"knn": {"params": {"n_neighbors": 1}}},
        "metric": "balanced_accuracy",
        "report": {"test": "conservative_z"},
    }
    few, many = (
        run(tmp_path / str(n), protocol={"splits": n, "test_fraction": 0.1}, **shared)
        for n in (2, 4)
    )
    merge_folders([few, many], tmp_path / "merged")
    (estimate,) = (one for key, one in read_estimates(Layout(many)).items() if key.classifier)
    assert estimate.is_pooled and estimate.halves is not None
    assert_same_results(tmp_path / "merged", many)


@pytest.mark.slow
def test_gaps_show_and_a_merged_folder_merges_and_exports(base, tmp_path):
    settings = {"datasets": WINE, "protocol": {"k_fold": 2, "seed": 4}, "scaling": "minmax"}
    other = run(tmp_path / "b", methods={"pca": {}}, **settings)
    message = merge_folders([base, other], tmp_path / "ab")
    message = " ".join(message.split())
    assert "mine was not run on wine" in message and "pca was not run on iris" in message
    assert "mine was not run on wine" in (tmp_path / "ab/report.html").read_text("utf-8")
    methods_text = (tmp_path / "ab/methods.md").read_text("utf-8")
    assert "merged from 2 runs" in methods_text and "mine was not run on wine" in methods_text
    ranked = pd.read_csv(tmp_path / "ab/tables/leaderboard.csv")["Method"]
    assert {name.split()[0] for name in ranked} == {"raw", "mine", "pca", "guess"}

    rest = run(tmp_path / "c", **settings)
    message = merge_folders([tmp_path / "ab", rest, base], tmp_path / "abc")
    assert "mine was not run" not in message
    assert len(read_record(tmp_path / "abc/study.json").merged_runs) == 3

    export_bundle(tmp_path / "abc", tmp_path / "bundle", with_rows=False)
    again = StudyFolder(tmp_path / "bundle/x", **read_settings(tmp_path / "bundle/study.yaml"))
    rerun = comparable(again.compute()).drop(("iris", "pca"))
    pd.testing.assert_frame_equal(rerun, comparable(read_scores(tmp_path / "abc/scores.csv")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"datasets": {"iris": {"builtin": "wine"}}}, "datasets.iris: the data differ"),
        ({"protocol": {"splits": 3, "seed": 1}}, "datasets.iris: the splits differ"),
        ({"protocol": {"k_fold": 3}}, "3 random splits.*stratified 3-fold"),
        ({"protocol": {"splits": 1, "inner_folds": 4}}, "inner_folds is 3 in .* and 4"),
        ({"metric": "roc_auc"}, 'metric is "accuracy" in .* and "roc_auc"'),
        ({"scaling": "none"}, "datasets.iris: scaling"),
        (
            {"datasets": WINE, "methods": {"mine": LEADING | {"params": {"gain": 2}}}},
            'methods.mine.params is {} in .* and {"gain": 2}',
        ),
        ({"classifiers": {"knn": {"params": {"n_neighbors": 1}}}}, "classifiers.knn is"),
    ],
)
def test_a_difference_is_refused_by_name(base, tmp_path, change, named):
    with pytest.raises(InputError, match=named):
        merge_folders([base, run(tmp_path / "b", **change)], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()


def test_the_rows_of_the_splits_count_and_not_their_settings(base, tmp_path):
    other = run(tmp_path / "b", methods={})
    (path,) = other.glob("work/splits/*.npz")
    splits = read_splits(path)
    splits.roles[2] = splits.roles[2, ::-1].copy()
    write_splits(path, splits, read_summary(path))
    with pytest.raises(InputError, match="first in the rows of split 2"):
        merge_folders([base, other], tmp_path / "merged")


def test_other_code_is_refused_but_other_comments_are_not(base, tmp_path):
    study = StudyFolder(tmp_path / "b", datasets=WINE)
    module = study.folder / "planted.py"
    module.write_text(module.read_text() + "# A remark.\n")
    study.compute()
    merge_folders([base, study.layout.root], tmp_path / "merged")
    module.write_text(module.read_text().replace("uniform(0.2", "uniform(0.3"))
    study.compute()
    with pytest.raises(InputError, match=r"methods\.mine: the code of .* differs, in planted"):
        merge_folders([base, study.layout.root], tmp_path / "again")


def test_disagreements_versions_and_cpus_are_told(base, tmp_path):
    versions = record_module.versions() | {"snakemake": "0.1"}
    with (
        mock.patch.object(record_module, "versions", return_value=versions),
        mock.patch.object(supervisor, "cpu_name", return_value="Abacus"),
        mock.patch("optifeat.study.evaluation.evaluate.seed_from", return_value=1),
    ):
        other = run(tmp_path / "b")
    a, b = (comparable(read_scores(root / "scores.csv")) for root in (base, other))
    differing = a.compare(b).index
    assert len(differing)

    message = merge_folders([base, other], tmp_path / "merged")
    listed = pd.read_csv(tmp_path / "merged/disagreements.csv", dtype={"dimension": str})
    assert {*differing} <= {*listed.set_index(a.index.names).index}
    assert {*listed["method"]} == {"mine"} and {*listed.query("kept")["run"]} == {1}
    assert f"disagree on {len(listed) // 2} cells of mine" in message
    pd.testing.assert_frame_equal(comparable(read_scores(tmp_path / "merged/scores.csv")), a)
    assert "different versions of snakemake" in message and "different CPUs" in message
    runs = json.loads((tmp_path / "merged/study.json").read_text())["merged_runs"]
    assert (runs[1]["machines"], runs[1]["versions"]["snakemake"]) == (["Abacus"], "0.1")


def test_a_result_replaces_a_failure(tmp_path):
    settings = {"methods": {"mine": {"estimator": "planted.Faulty"}}}
    failed = run(tmp_path / "a", **settings)
    (tmp_path / "b").mkdir()
    (tmp_path / "b/mended").touch()
    message = merge_folders([failed, run(tmp_path / "b", **settings)], tmp_path / "merged")
    assert {*read_scores(tmp_path / "merged/scores.csv")["status"]} == {"ok"}
    assert "disagree on 3 cells" in message


def test_unfit_inputs_and_outputs_are_refused(base, tmp_path):
    other = Path(shutil.copytree(base, tmp_path / "other"))
    for output, named in ((base, "is the input"), (other / "new", "within"), (tmp_path, "empty")):
        with pytest.raises(InputError, match=named):
            merge_folders([base, other], output)
    with pytest.raises(InputError, match="two or more"):
        merge_folders([base], tmp_path / "merged")
    shutil.rmtree(other / "results/iris/mine")
    with pytest.raises(InputError, match="lacks stored cells of mine on iris"):
        merge_folders([other, run(tmp_path / "c", methods={})], tmp_path / "merged")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c", "other"]
