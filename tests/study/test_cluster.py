import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from optifeat.runner.batches import RETRIES, fit_mem_mb, fit_runtime
from optifeat.runner.plan import read_plan
from tests.study.harness import LEADING, OPTIFEAT, StudyFolder, comparable

# Starts the run, cancels the job of the first planted fit, spoils the study file, and waits.
CANCEL_ONE = """
"$@" & run=$!
until [ -s fits.jsonl ]; do kill -0 $run || exit 1; sleep 0.1; done
scancel "$(grep -o -m1 '"ID": "[0-9]*' fits.jsonl | tr -dc 0-9)"
echo "edited: meanwhile" > study.yaml
wait $run
"""
# This Slurm keeps no accounts, and the plugin's own pace of asking suits a large one.
QUICK_POLLING = [
    "--slurm-status-command=squeue",
    "--slurm-init-seconds-before-status-checks=1",
    "--seconds-between-status-checks=1",
]


@pytest.fixture
def private_slurm():
    missing = [tool for tool in ("slurmctld", "slurmd", "munged", "ip") if not shutil.which(tool)]
    if missing or os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Slurm's daemons, and root")
    return ["unshare", "--net", "--mount", "bash", str(Path(__file__).with_name("with_slurm.sh"))]


def test_slurm_gives_the_local_scores_though_a_job_is_cancelled(private_slurm, tmp_path):
    resources = {"partition": "other", "threads": 2}
    methods = {"mine": LEADING | {"params": {"pause": 1}, "resources": resources}}
    local, study = (
        StudyFolder(tmp_path / "a", methods=methods),
        StudyFolder(tmp_path / "b", methods=methods),
    )
    # Compute nodes get a home folder that not even root can write in.
    shim = tmp_path / "sbatch"
    shim.write_text(
        f'#!/bin/sh\nunset OPTIFEAT_CACHE\nHOME=/proc/none exec {shutil.which("sbatch")} "$@"\n'
    )
    shim.chmod(0o755)
    run = [*OPTIFEAT, "run", "study.yaml", "--profile", "slurm", *QUICK_POLLING]
    done = subprocess.run(
        ["timeout", "-k", "30", "600", *private_slurm, "bash", "-c", CANCEL_ONE, "-", *run],
        cwd=study.folder,
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(comparable(study.scores()), comparable(local.compute()))
    assert study.layout.page.exists()
    fits = study.fits()
    assert len({fit["slurm"]["ID"] for fit in fits}) == 2
    assert {(fit["slurm"]["PARTITION"], fit["threads"]) for fit in fits} == {("other", "2")}


def test_a_job_that_outgrows_its_memory_is_submitted_again_with_more(private_slurm, tmp_path):
    greedy = {"estimator": "planted.Greedy", "resources": {"mem_mb": 1400}}
    study = StudyFolder(tmp_path / "a", methods={"greedy": greedy}, protocol={"splits": 1})
    shim, requests = tmp_path / "sbatch", tmp_path / "requests"
    shim.write_text(f'#!/bin/sh\necho "$@" >> {requests}\nexec {shutil.which("sbatch")} "$@"\n')
    shim.chmod(0o755)
    run = [*OPTIFEAT, "run", "study.yaml", "--profile", "slurm", *QUICK_POLLING]
    done = subprocess.run(
        ["timeout", "-k", "30", "600", *private_slurm, *run],
        cwd=study.folder,
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    own = [line for line in requests.read_text().splitlines() if "batch=greedy/" in line]
    assert [re.search(r"--mem (\d+)", line)[1] for line in own] == ["1400", "2800"]
    assert [fit["granted_mb"] for fit in study.fits()] == [1400, 2800]
    assert set(study.scores()["status"]) == {"ok"}


def test_requests_follow_the_data_and_grow_until_our_own_limits_act_first(study):
    sizes = {str(rows): {"builtin": "xorrot", "params": {"rows": rows}} for rows in (100, 6000)}
    study.edit(datasets=sizes, methods={"nca": {}}).compute(only_batches=0)
    planned = read_plan(study.layout.latest_plan()).jobs.values()
    jobs = [job for job in planned if job.task.method == "nca"]
    small, large = {"small": jobs[0]}, {"large": jobs[-1]}
    assert [job.task.dataset for job in jobs].count("100") == 1 < len(jobs) - 1
    for request in (fit_mem_mb, fit_runtime):
        assert request(small, 1) < request(large, 1) < request(large, 2) < request(large, 3)
    assert fit_mem_mb(small, RETRIES + 1) > jobs[0].budget.fit_mem_mb_limit
    assert 60 * fit_runtime(small, RETRIES + 1) > jobs[0].budget.fit_seconds_limit


def test_small_jobs_share_a_batch_and_finished_ones_are_not_submitted_again(study):
    datasets = {name: {"builtin": name} for name in ("iris", "wine")}

    def batch_sizes():
        return list(map(len, read_plan(study.layout.latest_plan()).batches.values()))

    study.edit(datasets=datasets).compute()
    assert batch_sizes() == [2, 2]
    study.edit(datasets=datasets | {"again": {"builtin": "iris"}}).compute()
    assert batch_sizes() == [1, 1]


def test_brief_batches_are_joined_only_among_familiar_methods_with_the_same_needs(study):
    brief = {"estimator": "pca", "dimensions": [1]}
    apart = {
        "long": {"estimator": "nca", "dimensions": ["auto"]},
        "stranger": LEADING | {"dimensions": [1]},
        "judged-by-stranger": brief | {"classifiers": {"c": {"estimator": "planted.Majority"}}},
        "threaded": brief | {"resources": {"threads": 2}},
        "elsewhere": brief | {"resources": {"partition": "other"}},
        "timed": brief | {"resources": {"runtime": 5}},
        "timed-too": brief | {"resources": {"runtime": 5}},
        "limited": brief | {"limits": {"seconds": 5}},
    }
    study.edit(methods={"one": brief, "two": brief} | apart).compute(only_batches=0)
    plan = read_plan(study.layout.latest_plan())
    together = [{job.task.method for job in plan.batch(name).values()} for name in plan.batches]
    assert [methods for methods in together if len(methods) > 1] == [{"one", "two"}]
    assert sorted(name for names in plan.batches.values() for name in names) == sorted(plan.jobs)
