"""Whole runs through Snakemake."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from optifeat import run_study
from optifeat.files import sha256_of
from optifeat.runner.plan import read_plan
from optifeat.study.store.result_files import result_files
from tests.data.loopback import DEACTIVATED_ID, PRIVATE_ID, Loopback
from tests.manual import blocks
from tests.study.harness import LEADING, StudyFolder, comparable, optifeat

CHECKOUT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def snakemake(study, *options, cwd):
    command = [sys.executable, "-m", "snakemake", "-s", CHECKOUT / "Snakefile"]
    done = subprocess.run(
        [*command, "--configfile", study.file, *options], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def snapshot(folder):
    return {file: sha256_of(file) for file in folder.rglob("*") if file.is_file()}


def test_one_core_and_two_give_the_same_scores_and_a_rerun_makes_no_fit(tmp_path):
    settings = {
        "datasets": {"wine <b>$(x) ü": {"builtin": "wine"}},
        "methods": {"my 'own'": LEADING, "spca": {}},
        "dimensions": [2, "auto"],
    }
    one, two = StudyFolder(tmp_path / "one", **settings), StudyFolder(tmp_path / "t wö", **settings)
    snakemake(one, "--cores", "1", cwd=tmp_path)
    scores = run_study(two.file, cores=2)
    pd.testing.assert_frame_equal(comparable(one.scores()), comparable(scores))
    assert not one.layout.lock_owner.exists() and not two.layout.lock_owner.exists()
    assert len(scores) == 15 and set(scores["status"]) == {"ok"}
    assert (scores["peak_mb"] > 50).all()
    assert list(two.layout.root.glob("figures/*.png")) and list(
        two.layout.root.glob("tables/*.csv")
    )
    assert {fit["threads"] for fit in two.fits()} == {"1"}

    snakemake(one, "--report", "own.html", cwd=tmp_path)
    assert "and every table and figure" in (tmp_path / "own.html").read_text()

    shutil.rmtree(two.layout.root / ".snakemake")
    two.folder = two.folder.rename(tmp_path / "moved")
    assert str(two.layout.page) in two.edit(report={"metric": "f1_macro"}).run()
    assert not two.fits()
    assert "F1" in two.layout.page.read_text()
    assert str(two.layout.page) in two.run() and str(two.layout.page) not in two.run("--list-rules")


# No guard, in a thread, and under a running event loop.
SCRIPT = """
import asyncio, pathlib, threading
import numpy as np
import optifeat

print("once")
study = {
    "output": pathlib.Path("out"),
    "protocol": {"splits": np.int64(2)},
    "dimensions": range(1, 3),
    "datasets": {"iris": {"builtin": "iris"}},
    "methods": {"mine": {"estimator": "planted.Leading", "tune": {"gain": np.array([1.0, 2.0])}}},
}

async def cell():
    print(len(optifeat.run_study(study).query("status == 'ok'")))

thread = threading.Thread(target=asyncio.run, args=[cell()])
thread.start()
thread.join()
"""


def test_a_mapping_runs_as_in_a_notebook(study):
    (study.folder / "script.py").write_text(SCRIPT)
    how = {"cwd": study.folder, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "script.py"], **how)
    assert done.stdout.split() == ["once", "6"], done.stderr


def test_a_mapping_is_checked_as_a_file_is(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    with pytest.raises(ValueError, match="Did you mean 'methods'"):
        run_study(study.settings | {"method": {}})
    with pytest.raises(ValueError, match=r"methods\.mine\.estimator: .* import path"):
        run_study(study.settings | {"methods": {"mine": {"estimator": object()}}})
    with pytest.raises(ValueError, match=r"methods\.mine.*Absent"):
        run_study(study.settings | {"methods": {"mine": {"estimator": "planted.Absent"}}})
    assert not list(study.layout.work.glob("data/*"))


@pytest.mark.parametrize(
    ("options", "most_jobs"), [((), sys.maxsize), (("--max-jobs-per-timespan", "7/1s"), 7)]
)
def test_jobs_are_rationed_only_if_the_user_asks(study, tmp_path, options, most_jobs):
    log = snakemake(study, "--cores", "1", "--verbose", *options, "--until", "plan", cwd=tmp_path)
    assert int(re.search(r"after job selection: .*'_job_count': (\d+)", log)[1]) == most_jobs


def test_downloads_reach_the_scores_and_a_damaged_one_is_fetched_again(study, real_data, tmp_path):
    with Loopback(real_data) as server:
        url = {"url": f"{server.url}/files/uci/iris.data", "target": "column5"}
        server.suites[99] = [61]
        study.edit(
            datasets={
                "suite": {"openml_suite": 99},
                "url": url,
                "uci": {"uci": 94, "max_rows": 99},
            },
            methods={"raw": {}},
        )
        environment = server.environment | {"OPTIFEAT_CACHE": str(tmp_path / "cache")}
        study.run("--until", "score", env=environment)
        before = study.scores()
        for download in (tmp_path / "cache" / "files").iterdir():
            download.write_bytes(download.read_bytes()[:100])
        shutil.rmtree(study.layout.work)
        study.run("--until", "score", env=environment)
    assert set(before["dataset"]) == {"suite-61", "url", "uci"}
    assert set(before["status"]) == {"ok"}
    pd.testing.assert_frame_equal(comparable(study.scores()), comparable(before))


def test_bad_data_gets_one_message_each_and_touches_nothing(study, real_data):
    study.compute()
    table = pd.DataFrame(
        {"x": [0.37 * n for n in range(40)], "same": "a", "rare": ["b"] + ["a"] * 39}
    )
    table.to_csv(study.folder / "t.csv", index=False)
    with Loopback(real_data) as server:
        bad = {
            "unknown": ({"path": "t.csv", "target": "rar"}, "Did you mean 'rare'"),
            "words": ({"path": "t.csv", "target": "rare", "task": "regression"}, "'rare'"),
            "one": ({"path": "t.csv", "target": "same"}, "one class"),
            "checksum": ({"openml": 61, "sha256": "0" * 64}, "0" * 64),
            "private": ({"openml": PRIVATE_ID}, "private"),
            "deactivated": ({"openml": DEACTIVATED_ID}, "deactivated"),
        }
        before = snapshot(study.layout.root)
        small = {"path": "t.csv", "target": "rare"}, "at least 2 rows"
        unsplittable = {"small": small, "small-too": small}
        output = ""
        for sets in (bad, unsplittable):
            study.edit(datasets={name: entry for name, (entry, _) in sets.items()})
            output += study.run("--keep-going", env=server.environment, expect=2)
    for name, (_, words) in (bad | unsplittable).items():
        (message,) = [line for line in output.splitlines() if f"error: datasets.{name}:" in line]
        assert words in message
    assert before.items() <= snapshot(study.layout.root).items()


def test_another_snakefile_can_use_the_workflow_as_a_module(study):
    (module,) = blocks("docs/api.md", "snakemake")
    (study.folder / "Snakefile").write_text(
        f"{module}"
        "rule mine:\n"
        "    input: 'out/scores.csv'\n"
        "    output: 'copy.csv'\n"
        "    shell: 'cp {input} {output}'\n"
    )
    command = [sys.executable, "-m", "snakemake", "--cores=2", "copy.csv"]
    done = subprocess.run(command, cwd=study.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(pd.read_csv(study.folder / "copy.csv")) == 9


def test_nested_overrides_on_the_command_line_keep_their_types(study):
    study.edit(methods={"pca": {"params": {"svd_solver": "full"}}})
    params = "methods={pca: {params: {whiten: true, tol: 0.5, random_state: null}}}"
    study.run("--until", "plan", "--config", "protocol={splits: 2}", "dimensions=[3]", params)
    *_, job = read_plan(study.layout.latest_plan()).jobs.values()
    assert (job.axes["split"], job.axes["dimension"]) == ([0, 1], ["3"])
    expected = {"svd_solver": "full", "whiten": True, "tol": 0.5, "random_state": None}
    assert job.experiment.spec.params == expected


def test_a_method_runs_under_its_own_python(study, tmp_path):
    """The other environment shares our libraries, and has one module that we lack."""
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", study.folder / "env"], check=True
    )
    (packages,) = study.folder.glob("env/lib/*/site-packages")
    (packages / "ours.pth").write_text(str(Path(pd.__file__).parents[1]))
    shutil.copy(study.folder / "planted.py", packages / "elsewhere.py")
    (packages / "numba-0.0.1.dist-info").mkdir()
    (packages / "numba-0.0.1.dist-info/METADATA").write_text("Name: numba\nVersion: 0.0.1\n")
    study.edit(dimensions=[2, 9], output="here")
    here = study.compute()
    peer = {"estimator": "elsewhere.Leading", "python": "env/bin/python"}
    study.edit(methods={"mine": peer}, output="there").run()
    pd.testing.assert_frame_equal(comparable(study.scores()), comparable(here))
    assert set(here["status"]) == {"ok", "not_applicable"}
    assert (packages / "fits.jsonl").exists()
    (folder,) = study.layout.cells("iris/mine").iterdir()
    about = next(result_files(folder, "")).provenance
    assert about["versions"]["numba"] == "0.0.1" != about["classifier_versions"]["knn"]["numba"]
    assert '"numba": "0.0.1"' in study.layout.record.read_text()


def test_dry_run_status_and_report_of_a_half_finished_study(study):
    assert "9 of 9 cells to compute, in 2 jobs" in study.run("-n")
    assert not study.layout.root.exists()
    study.edit(methods={"mine": LEADING, "too": LEADING}).compute(only_batches=1)
    assert "9 of 15 cells to compute, in 2 jobs" in study.run("--dry-run")
    assert "15 cells: 6 done, 0 running, 0 failed, 9 left" in optifeat("status", study.layout.root)
    assert "partial" in optifeat("report", study.layout.root).lower()
    assert "partial" in study.layout.page.read_text().lower()
    study.run("--until", "score")
    assert len(study.scores()) == 15
