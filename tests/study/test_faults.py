"""Whatever goes wrong, the sound cells end up equal to an undisturbed run's."""

import errno
import fcntl
import os
import random
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from optifeat import run_study
from optifeat.errors import InputError
from optifeat.runner import steps, supervisor
from optifeat.runner.environment import private_numba_cache
from optifeat.runner.folder import run_lock
from optifeat.runner.messages import complain
from optifeat.runner.plan import read_plan
from optifeat.runner.status import status_text
from optifeat.study.cell import TIMEOUT, CellResult
from tests.study import harness
from tests.study.harness import LEADING, StudyFolder, comparable, optifeat, wait_for

WINE = {"wine": {"builtin": "wine"}}


@pytest.mark.slow
def test_a_faulty_method_costs_only_its_own_cells(tmp_path):
    settings = {
        "datasets": WINE,
        "protocol": {"splits": 1},
        "dimensions": list(range(1, 10)),
        "methods": {
            "faulty": {"estimator": "planted.Faulty", "limits": {"seconds": 10, "mem_mb": 700}}
        },
        "classifiers": {"logistic": {}},
    }
    undisturbed, study = (
        StudyFolder(tmp_path / "a", **settings),
        StudyFolder(tmp_path / "b", **settings),
    )
    (undisturbed.folder / "mended").touch()
    expected = comparable(undisturbed.compute())

    output = study.run()
    scores = comparable(study.scores())
    unsound = scores.query("status != 'ok'").reset_index().set_index("dimension")
    assert (unsound["status"] + ": " + unsound["reason"]).to_dict() == {
        "2": "failed: ZeroDivisionError: planted",
        "3": "failed: ValueError: transform returned NaN or infinite values",
        "4": "timeout: the fit passed the time limit of 10 s",
        "5": "failed: the process was ended by signal 11 (Segmentation fault)",
        "6": "failed: the fit passed the memory limit of 700 MB",
        "7": "failed: the process exited with code 3",
    }
    sound = scores.query("status == 'ok'")
    pd.testing.assert_frame_equal(sound, expected.loc[sound.index])
    assert "6 fits of" in output and "failed or timed out" in output
    assert "ZeroDivisionError: planted" in study.layout.page.read_text()
    # The job killed from outside was tried again, and kept the cells that it had.
    assert [fit["width"] for fit in study.fits()] == [1, 2, 3, 4, 5, 6, 7, 8, 8, 9]

    (study.folder / "mended").touch()
    study.run("--retry-failed", "--until", "score")
    assert [fit["width"] for fit in study.fits()] == [2, 3, 4, 5, 6, 7]
    pd.testing.assert_frame_equal(comparable(study.scores()), expected)


@pytest.mark.slow
def test_the_same_command_carries_on_after_kills_and_damage(tmp_path):
    slow = LEADING | {"params": {"pause": 0.25}}
    settings = {"protocol": {"splits": 4}, "methods": {"a": slow, "b": slow}}
    expected = comparable(StudyFolder(tmp_path / "a", **settings).compute())
    study = StudyFolder(tmp_path / "b", **settings)
    log, moments = study.folder / "fits.jsonl", random.Random(0)

    stops = [
        (signal.SIGKILL, lambda: any(study.layout.work.glob("data/*.parquet"))),
        (signal.SIGKILL, log.exists),
        (signal.SIGINT, log.exists),
        (signal.SIGKILL, lambda: len(list(study.layout.batches.glob("*/*.done"))) == 3),
    ]
    for number, (stop, has_come) in enumerate(stops):
        study.fits()
        run = study.start("--cores=1")
        try:
            wait_for(has_come, run)
            time.sleep(moments.uniform(0, 0.8))
            if number == 1:
                os.killpg(run.pid, signal.SIGSTOP)  # alive, for as long as the second run takes
                assert "Another run is working in" in study.run(expect=2)
                assert "8 running" in optifeat("status", study.layout.root)
            family = psutil.Process(run.pid).children(recursive=True)
            os.killpg(run.pid, stop)
            assert run.wait(120) != 0
            deadline = time.monotonic() + 30
            while not all(map(is_gone, family)):
                assert time.monotonic() < deadline, "a process outlived its run"
                time.sleep(0.05)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    study.run("--until", "score")
    pd.testing.assert_frame_equal(comparable(study.scores()), expected)

    study.fits()
    for damaged in (
        *study.layout.root.glob("results/iris/a/*/cells-*"),
        *study.layout.work.glob("data/*"),
    ):
        content = bytearray(damaged.read_bytes())
        content[len(content) // 3] ^= 1
        damaged.write_bytes(content)
    assert "is damaged" in study.run("--until", "score")
    assert len(study.fits()) == 8
    pd.testing.assert_frame_equal(comparable(study.scores()), expected)


@pytest.mark.slow
def test_ctrl_c_keeps_the_finished_cells_and_releases_the_folder(study):
    slow = LEADING | {"params": {"pause": 0.3}, "dimensions": [1]}
    study.edit(methods={"mine": slow}, protocol={"splits": 200}, classifiers={"majority": {}})
    log, run = study.folder / "fits.jsonl", study.start("--cores=1")
    try:
        wait_for(lambda: log.exists() and len(log.read_text().splitlines()) >= 4, run)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(120) == 128 + signal.SIGINT
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    (done,) = re.findall(r"^mine +(\d+)", status_text(study.layout.root), re.M)
    assert int(done) >= len(study.fits()) - 2 and not study.layout.lock_owner.exists()
    assert "Traceback" not in study.layout.log("snakemake").read_text()


def test_the_next_run_no_longer_counts_a_killed_job_as_running(study):
    study.compute(only_batches=0)
    for name in read_plan(study.layout.latest_plan()).jobs:
        study.layout.heartbeat(name).parent.mkdir(parents=True, exist_ok=True)
        study.layout.heartbeat(name).touch()
    assert "9 running" in status_text(study.layout.root)
    study.prepare()
    assert "0 running, 0 failed, 9 left" in status_text(study.layout.root)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_full_disk_is_named_and_leaves_no_half_file(study, monkeypatch, capsys):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = study.compute()
    study.prepare().write(frozen := study.folder / "frozen.json")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        patch.setattr(steps, "use_threads", lambda threads: None)
        assert steps.main([f"--frozen={frozen}", "score"]) == 2
    assert "The disk is full" in capsys.readouterr().err
    assert not study.layout.scores.exists() and not list(study.layout.root.rglob("*.partial"))
    pd.testing.assert_frame_equal(study.compute(), expected)


def test_a_job_gives_up_on_a_fit_that_never_ends_and_new_limits_try_again(study, monkeypatch):
    class Hanging(harness._ChildInProcess):
        is_alive = False

        def begin(self, job, keys):
            pass

        def next_result(self, meanwhile):
            return CellResult(TIMEOUT, "waited")

    study.edit(methods={"raw": {}}, protocol={"splits": 8})
    with monkeypatch.context() as patch:
        patch.setattr(harness, "_ChildInProcess", Hanging)
        assert (study.compute()["reason"] == "waited").tolist() == [True] * 3 + [False] * 5
    assert set(study.compute()["status"]) == {"timeout"}
    assert set(study.edit(limits={"seconds": 7200}).compute()["status"]) == {"ok"}


def test_a_run_on_another_host_is_not_taken_for_dead(study):
    study.layout.work.mkdir(parents=True)
    study.layout.lock_owner.write_text("another-host 123")
    message = r"A run on another-host .* delete .*work/run.owner and"
    with pytest.raises(InputError, match=message), run_lock(study.layout):
        pass


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_without_locks_a_second_run_is_still_kept_out(study, monkeypatch, capsys, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with run_lock(study.layout):
        assert "has no locks" in capsys.readouterr().err
        with pytest.raises(InputError, match="has not released"), run_lock(study.layout):
            pass
        left_by_a_kill = study.layout.lock_owner.read_text()
    with run_lock(study.layout):
        pass
    study.layout.lock_owner.write_text(left_by_a_kill)
    with pytest.raises(InputError, match=r"delete .*work/run.owner and"), run_lock(study.layout):
        pass
    monkeypatch.undo()
    with run_lock(study.layout):  # A lock shows that the owner is dead.
        pass


def test_a_folder_that_cannot_be_written_is_named(study, capsys):
    """Not even root can write under /proc."""
    with pytest.raises(ValueError, match="cannot write in /proc/none: "):
        run_study(study.edit(output="/proc/none").file)
    complain(PermissionError(errno.EACCES, "Permission denied", "/shared/.1f.partial"))
    assert "Cannot write in /shared: Permission denied." in capsys.readouterr().err


def test_parallel_jobs_keep_each_others_compiled_code(study, monkeypatch, tmp_path):
    monkeypatch.setenv("OPTIFEAT_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")  # restored afterwards
    monkeypatch.delitem(sys.modules, "numba", raising=False)

    def compiled(**added):
        folder = Path(os.environ["NUMBA_CACHE_DIR"])
        for name, text in added.items():
            (folder / f"{name}.nbi").write_text(text)
            (folder / f"{name}.1.nbc").write_text(text)
        return {file.name: file.read_text() for file in folder.iterdir()}

    with private_numba_cache(study.layout):
        compiled(first="slow job", both="slow job")
        with private_numba_cache(study.layout):
            compiled(second="quick job", both="quick job")
    with private_numba_cache(study.layout):
        found = compiled()
    assert len(found) == 6 and found["second.nbi"] == "quick job"
    assert found["both.nbi"] == found["both.1.nbc"] == found["first.nbi"] == "slow job"


JOB_THAT_COMPILES = """
import pathlib, sys, numba
from optifeat.runner.environment import Layout, private_numba_cache

with private_numba_cache(Layout(pathlib.Path(sys.argv[1]))):
    (one := numba.njit(cache=True)(lambda: 1))()
    print(sum(one.stats.cache_hits.values()))
"""


@pytest.mark.slow
def test_a_job_finds_what_an_earlier_one_compiled(study, tmp_path):
    """It rests on the names of numba's files, and on moving its cache once it is imported."""
    (tmp_path / "job.py").write_text(JOB_THAT_COMPILES)
    command = [sys.executable, tmp_path / "job.py", study.layout.root]
    variables = os.environ | {"OPTIFEAT_CACHE": str(tmp_path / "cache")}
    hits = [int(subprocess.check_output(command, env=variables)) for _ in range(2)]
    assert hits == [0, 1] and not list(tmp_path.rglob("*.nbi"))


def test_a_job_refuses_code_that_changed_after_planning(study):
    study.compute(only_batches=0)
    frozen = study.prepare()
    name, job = list(frozen.plan.jobs.items())[-1]
    with (study.folder / "planted.py").open("a") as module:
        module.write("EDITED = True\n")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="has changed"):
        patch.setenv("NUMBA_CACHE_DIR", "")  # restored afterwards
        patch.setattr("sys.path", [str(study.folder), *sys.path])
        supervisor.run_batch({name: job}, frozen, False)
    assert not study.fits()
