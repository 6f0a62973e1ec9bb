import math
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

from optifeat.runner import partitions
from optifeat.runner.batches import RETRIES, fit_mem_mb, fit_runtime
from optifeat.runner.plan import read_plan
from tests.manual import commands
from tests.study.harness import LEADING, OPTIFEAT, StudyFolder, comparable, optifeat
from tests.study.test_commands import invoke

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


def test_the_manuals_steps_give_the_local_scores_though_a_job_is_cancelled(private_slurm, tmp_path):
    init, plan, dry_run, submit, status, report = (
        [word.replace("~", str(tmp_path)) for word in words[1:]]
        for words in commands("docs/cluster.md")
        if words[0] == "optifeat"
    )
    invoke(*init)
    resources = {"partition": "other", "threads": 2}
    methods = {"mine": LEADING | {"params": {"pause": 1}, "resources": resources}}
    local = StudyFolder(tmp_path / "local", methods=methods)
    study = StudyFolder(tmp_path / "mine", methods=methods, output="results")
    optifeat(*plan)
    assert "9 of 9 cells to compute" in optifeat(*dry_run)

    # Compute nodes get a home folder that not even root can write in.
    requests = tmp_path / "requests"
    sbatch = (
        f'echo "$@" >> {requests}\nunset OPTIFEAT_CACHE\n'
        f'HOME=/proc/none exec {shutil.which("sbatch")} "$@"'
    )
    for name, script in {"sbatch": sbatch, "sacctmgr": "echo my-project"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    run = [*OPTIFEAT, *submit, *QUICK_POLLING]
    done = subprocess.run(
        ["timeout", "-k", "30", "600", *private_slurm, "bash", "-c", CANCEL_ONE, "-", *run],
        cwd=study.folder,
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(comparable(study.scores()), comparable(local.compute()))
    fits = study.fits()
    assert len({fit["slurm"]["ID"] for fit in fits}) == 2
    assert {(fit["slurm"]["PARTITION"], fit["threads"]) for fit in fits} == {("other", "2")}
    submitted = requests.read_text().splitlines()
    assert all(re.search(r"-A '?my-project", line) for line in submitted)
    assert re.search(r"-p '?short'? .*-t 9 ", submitted[-1])  # the partition's most
    assert "9 done" in invoke(*status)
    study.layout.page.unlink()
    invoke(*report)
    assert study.layout.page.exists()


def test_a_job_is_submitted_again_with_more_memory_as_far_as_its_partition_goes(
    private_slurm, tmp_path
):
    greedy = {"estimator": "planted.Greedy", "dimensions": [1]}
    methods = {
        "greedy": greedy | {"resources": {"mem_mb": 1400}},
        "cramped": greedy | {"resources": {"mem_mb": 5000, "runtime": 30, "partition": "small"}},
    }
    study = StudyFolder(tmp_path / "a", methods=methods, protocol={"splits": 1})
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
    assert sorted(fit["granted_mb"] for fit in study.fits()) == [1400, 1500, 2800]
    (capped,) = [line for line in requests.read_text().splitlines() if "batch=cramped/" in line]
    assert "-t 4 " in capped and "cramped on iris may need 5,000 MB" in done.stderr
    (failed,) = study.scores().query("status != 'ok'").itertuples()
    assert failed.method == "cramped" and "partition's 1500 MB" in failed.reason


def test_slurms_limits_are_read_as_it_prints_them(monkeypatch):
    replies = {
        "sinfo": ["short 64000", "short 128000", "long 256000"],
        "scontrol": [
            "PartitionName=short Default=YES MaxTime=01:30:00 MaxMemPerNode=UNLIMITED",
            "PartitionName=long Default=NO MaxTime=2-00:00:00 MaxMemPerNode=100000",
            "PartitionName=open Default=NO MaxTime=UNLIMITED MaxMemPerCPU=4000",
        ],
    }
    monkeypatch.setattr(partitions, "_lines", lambda program, *_: replies[program])
    for default, expected in ((None, (128000, 90)), ("long", (100000, 2880))):
        with mock.patch.dict(os.environ):
            partitions.ask_slurm(default)
            assert partitions.ceiling_of(None) == expected
            assert partitions.ceiling_of("short,long") == (100000, 90)
            assert partitions.ceiling_of("open") == (math.inf, math.inf)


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
