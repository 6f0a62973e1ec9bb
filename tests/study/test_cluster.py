"""Runs under schedulers that the tests start, and the sizes of the jobs that they are sent."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

from optifeat.runner import steps
from optifeat.runner.batches import RETRIES, batch_seconds, fit_mem_mb, fit_runtime
from optifeat.runner.plan import read_plan
from tests.manual import ROOT, blocks, commands
from tests.study.harness import LEADING, OPTIFEAT, StudyFolder, comparable, optifeat
from tests.study.test_commands import invoke

# Starts the run, spoils the study file, and crashes the node on which the fate `crash` waits.
CRASH_A_NODE = """
"$@" & run=$!
until [ "$(cat crash.log 2>/dev/null | wc -l)" = 2 ]; do kill -0 $run || exit 1; sleep 0.2; done
echo "not: [yaml" > study.yaml
crash "$(tail -1 crash.log | cut -d' ' -f2)"
wait $run; status=$?
squeue --noheader --states=all --format='%i %T %P %l %m %k' --sort=i > jobs.txt
exit $status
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
    namespaces = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = Path(__file__).with_name("with_slurm.sh")
    return ["timeout", "--signal=KILL", "700", "unshare", *namespaces, "bash", str(script)]


def with_programs(folder, **scripts):
    """Return variables under which these shell scripts are found first."""
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@pytest.mark.slow
def test_the_manuals_steps_give_the_local_scores_whatever_ends_a_job(private_slurm, tmp_path):
    init, plan, dry_run, submit, status, report = [
        [word.replace("~", str(tmp_path)) for word in words[1:]]
        for words in commands("docs/cluster.md")
        if words[0] == "optifeat"
    ][:6]
    invoke(*init)
    # `crash` fills a node, and so takes no other job with it.
    resources = {
        "crash": {"partition": "long", "threads": 4, "runtime": 4},
        "time": {"runtime": 1},
        "memory": {"mem_mb": 1400, "runtime": 4},
    }
    methods = {
        fate: {"estimator": "planted.Unlucky", "params": {"fate": fate}, "resources": asked}
        for fate, asked in resources.items()
    }
    settings = {"methods": methods, "dimensions": [2], "classifiers": {"logistic": {}}}
    local = StudyFolder(tmp_path / "local", **settings)
    study = StudyFolder(tmp_path / "mine", **settings, output="results")
    optifeat(*plan)
    assert "12 of 12 cells to compute" in invoke(*dry_run)

    (limits,) = [block for block in blocks("docs/cluster.md", "yaml") if "partitions:" in block]
    partitions = yaml.safe_load(limits)
    partitions["partitions"]["short"]["max_runtime"] = 5
    (tmp_path / "partitions.yaml").write_text(yaml.safe_dump(partitions))
    # Compute nodes get a home folder that not even root can write in.
    sbatch = (
        f'echo "$@" >> {tmp_path}/requests\nunset OPTIFEAT_CACHE\n'
        f'HOME=/proc/none exec {shutil.which("sbatch")} "$@"'
    )
    run = [*OPTIFEAT, *submit, *QUICK_POLLING, "--resources", "mem_mb=2500", "runtime=12"]
    run.append(f"--slurm-partition-config={tmp_path}/partitions.yaml")
    done = subprocess.run(
        [*private_slurm, "bash", "-c", CRASH_A_NODE, "-", *run],
        cwd=study.folder,
        env=os.environ | with_programs(tmp_path, sbatch=sbatch, sacctmgr="echo my-project"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(comparable(study.scores()), comparable(local.compute()))

    jobs = [line.split() for line in (study.folder / "jobs.txt").read_text().splitlines()]

    def tries(name):
        return [tuple(job[1:5]) for job in jobs if name in job[5]]

    assert [one[:3] for one in tries("time")] == [
        ("TIMEOUT", "short", "1:00"),
        ("COMPLETED", "short", "2:00"),
    ]
    assert tries("memory") == [
        ("FAILED", "short", "4:00", "1400M"),
        ("COMPLETED", "long", "8:00", "2500M"),
    ]
    assert [one[:2] for one in tries("crash")] == [("NODE_FAIL", "long"), ("COMPLETED", "long")]
    fits = [line.split() for line in (study.folder / "crash.log").read_text().splitlines()]
    assert {node for _, node, _ in fits} == {"node1", "node2"}
    assert min(int(threads) for *_, threads in fits) >= 2  # Snakemake knows the real cores.
    # The split that was finished before the time ran out was kept.
    assert len((study.folder / "time.log").read_text().splitlines()) == 4
    requests = (tmp_path / "requests").read_text().splitlines()
    assert all(re.search(r"-A '?my-project", line) for line in requests)

    assert "12 done" in invoke(*status)
    study.layout.page.unlink()
    invoke(*report)
    assert study.layout.page.exists()


@pytest.mark.slow
def test_arrays_are_refused_before_any_job(private_slurm, study):
    run = [*OPTIFEAT, "run", study.file, "--profile=slurm", "--slurm-array-jobs=fit"]
    done = subprocess.run([*private_slurm, *run, *QUICK_POLLING], capture_output=True, text=True)
    assert done.returncode == 2 and "the first one's time and memory" in done.stderr
    assert not list(study.layout.work.glob("data/*"))


# Stands in for PBS. A job starts in another folder with no variables, and the first is lost.
QSUB = """
echo "$@" >> {folder}/requests
for script; do :; done
cd /
[ "$(wc -l < {folder}/requests)" = 1 ] && script=/bin/true
env -i {keep} "$script" >> {folder}/jobs.log 2>&1 &
echo $!.server
"""
QSTAT = 'grep -qs "State:.[RSD]" "/proc/${2%.server}/status" && echo "    job_state = R"'


@pytest.mark.slow
def test_jobs_that_start_in_an_empty_environment_follow_the_frozen_study(tmp_path):
    hungry = {"estimator": "planted.Faulty", "dimensions": [6], "resources": {"mem_mb": 5000}}
    settings = {"protocol": {"splits": 1}, "classifiers": {"logistic": {}}}
    local = StudyFolder(tmp_path / "local", **settings).compute()
    study = StudyFolder(tmp_path / "a b", **settings, methods={"mine": LEADING, "hungry": hungry})
    # Where optifeat is found by PYTHONPATH, it is not installed as a job would need.
    keep = f"PYTHONPATH={os.environ['PYTHONPATH']}" if "PYTHONPATH" in os.environ else ""
    qsub = f"echo 'not: [yaml' > '{study.file}'\n{QSUB.format(folder=tmp_path, keep=keep)}"
    variables = with_programs(tmp_path, qsub=qsub, qstat=QSTAT)
    output = study.run(
        *("--profile", "pbs", "--until", "score", "--resources", "mem_mb=1300"),
        *("--seconds-between-status-checks=1", "--max-status-checks-per-second=9"),
        "--latency-wait=1",
        env=variables | {"OPTIFEAT_SUBMIT_OPTIONS": "-A my-project"},
    )
    scores = study.scores().set_index("method", drop=False)
    pd.testing.assert_frame_equal(comparable(scores.drop(index="hungry")), comparable(local))
    assert "more memory than the 1300 MB" in scores.loc["hungry", "reason"]
    assert "hungry on iris may need 5,000 MB" in output
    requests = (tmp_path / "requests").read_text().splitlines()
    assert len(requests) == len(read_plan(study.layout.latest_plan()).batches) + 2
    assert all(line.startswith("-A my-project ") for line in requests)


@pytest.mark.parametrize(
    ("scheduler", "submit", "reply", "request_", "ask", "alive", "ended"),
    [
        (
            "pbs",
            "qsub",
            "7",
            ["-q long", "-l select=1:ncpus=2:mem=3000mb", "-l walltime=300"],
            "qstat",
            "echo '    job_state = Q'",
            ["echo '    job_state = F'", "exit 35"],
        ),
        (
            "sge",
            "qsub",
            "7",
            ["-terse", "-q long", "-pe smp 2", "-l mem_free=1500M", "-l h_rt=300"],
            "qstat",
            "echo job_number: 7",
            ["exit 1"],
        ),
        (
            "lsf",
            "bsub",
            "Job <7> is submitted to queue <long>.",
            ["-q long", "-n 2", "-W 5", "-M 3000MB", "rusage[mem=3000MB]"],
            "bjobs",
            "echo PEND",
            ["echo DONE", "echo EXIT", "exit 255"],
        ),
    ],
    ids=["pbs", "sge", "lsf"],
)
def test_a_schedulers_lines(tmp_path, scheduler, submit, reply, request_, ask, alive, ended):
    file = ROOT / f"workflow/profiles/cluster-generic/{scheduler}.yaml"
    lines = yaml.safe_load(file.read_text())

    def call(command, **scripts):
        variables = os.environ | with_programs(tmp_path, **scripts)
        return subprocess.check_output(command, shell=True, env=variables, text=True).strip()

    asked = SimpleNamespace(partition="long", mem_mb=3000, runtime=5)
    command = lines["cluster-generic-submit-cmd"].format(resources=asked, threads=2) + " job.sh"
    assert call(command, **{submit: f"echo \"$@\" > {tmp_path}/sent; echo '{reply}'"}) == "7"
    sent = (tmp_path / "sent").read_text()
    assert all(part in sent for part in request_) and sent.endswith(" job.sh\n")
    with pytest.raises(subprocess.CalledProcessError):
        call(command, **{submit: "exit 1"})
    status = f"{lines['cluster-generic-status-cmd']} 7"
    assert call(status, **{ask: alive}) == "running"
    assert {call(status, **{ask: script}) for script in ended} == {"success"}


@pytest.mark.slow
def test_steps_run_in_the_image_beside_the_study(study, tmp_path):
    """Apptainer is stood in for, by a script that runs the command with our own Python."""
    apptainer = f"""
    [ "$1" = --version ] && exec echo apptainer version 1.4.0
    echo "$@" >> {tmp_path}/calls
    for command; do :; done
    PATH={Path(sys.executable).parent}:$PATH exec bash -c "$command"
    """
    variables = with_programs(tmp_path, apptainer=apptainer, singularity=apptainer)
    options = "--sdm", "apptainer", "--until", "plan"
    image = study.folder / "optifeat.sif"
    assert f"no image {image}" in study.run(*options, env=variables, expect=2)
    image.touch()
    study.run(*options, env=variables)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(calls) == 2 and all(f"{image} bash -c" in call for call in calls)
    assert sys.executable not in "".join(calls) and study.layout.latest_plan()


def test_a_short_run_is_divided_among_its_cores(study):
    study.edit(methods={"raw": {}}, classifiers={"forest": {}}, protocol={"splits": 80})
    study.compute(only_batches=0)

    def batches(cores):
        steps.plan(frozen := replace(study.prepare(), cores=cores))
        return [batch_seconds(frozen.plan.batch(name)) for name in frozen.plan.batches]

    (whole,), parts = batches(1), batches(4)
    assert max(parts) < whole / 6 and sum(parts) == pytest.approx(whole, rel=0.05)


def test_requests_follow_the_data_and_grow_until_our_own_limits_act_first(study):
    sizes = {str(rows): {"builtin": "xorrot", "params": {"rows": rows}} for rows in (100, 6000)}
    study.edit(datasets=sizes, methods={"nca": {}}).compute(only_batches=0)
    planned = read_plan(study.layout.latest_plan()).jobs.values()
    jobs = [job for job in planned if job.experiment.method == "nca"]
    small, large = {"small": jobs[0]}, {"large": jobs[-1]}
    assert [job.experiment.dataset for job in jobs].count("100") == 1 < len(jobs) - 1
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
    together = [
        {job.experiment.method for job in plan.batch(name).values()} for name in plan.batches
    ]
    assert [methods for methods in together if len(methods) > 1] == [{"one", "two"}]
    assert sorted(name for names in plan.batches.values() for name in names) == sorted(plan.jobs)
