"""A study in a folder, run by the real command or, far faster, step by step in this process."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import yaml

from optifeat.data.table import read_table
from optifeat.runner import importance, steps, supervisor
from optifeat.runner.folder import tidy_up
from optifeat.runner.frozen import FrozenStudy, build_environments
from optifeat.study.cell import CellKey
from optifeat.study.config.loading import load_study
from optifeat.study.evaluation.evaluate import evaluate
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store import code_digest
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores

OPTIFEAT = [sys.executable, "-c", "from optifeat.cli import app; app(prog_name='optifeat')"]
LEADING = {"estimator": "planted.Leading"}


def optifeat(*arguments, cwd=None, env=None, expect=0):
    done = subprocess.run(
        [*OPTIFEAT, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=900,
    )
    output = done.stdout + done.stderr
    assert done.returncode == expect, output
    assert "Traceback" not in output
    return output


def comparable(scores):
    """Leave out what is measured, and so differs between runs."""
    key = [name for name in CellKey._fields if name in scores]
    return scores.drop(columns=["fit_seconds", "peak_mb"]).set_index(key).sort_index()


class _ChildInProcess:
    is_alive = True

    def __init__(self, layout, study_folder, is_last_try, ceiling=None):
        self._layout = layout

    def begin(self, job, keys):
        table = read_table(self._layout.table(job.table_key))
        splits = read_splits(self._layout.splits(job.splits_key))
        self._cells = evaluate(job.experiment, job.classifiers, table, splits, keys, lambda: None)

    def next_result(self, meanwhile):
        return next(self._cells)

    def close(self):
        pass


class StudyFolder:
    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(__file__).with_name("planted.py"), self.folder)
        self.settings = {
            "output": "out",
            "protocol": {"splits": 3},
            "dimensions": [1, 2],
            "datasets": {"iris": {"builtin": "iris"}},
            "methods": {"mine": LEADING},
        }
        self.edit(**settings)

    @property
    def file(self):
        return self.folder / "study.yaml"

    @property
    def layout(self):
        return Layout(self.folder / self.settings["output"])

    def edit(self, **settings):
        self.settings |= settings
        self.file.write_text(yaml.safe_dump(self.settings, sort_keys=False))
        return self

    def scores(self):
        return read_scores(self.layout.scores)

    def fits(self):
        """Return the planted methods' fits since the last call."""
        log = self.folder / "fits.jsonl"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    def run(self, *options, **how):
        return optifeat("run", self.file, *options, **how)

    def start(self, *options):
        """Start a run in a process group of its own."""
        command = [*OPTIFEAT, "run", str(self.file), *options]
        with (self.folder / "started.log").open("a") as log:
            return subprocess.Popen(
                command, stdout=log, stderr=log, start_new_session=True, preexec_fn=_hear_interrupts
            )

    def forget_code(self):
        """Each real step starts in a new process, with none of the study's modules loaded."""
        own = {file.stem for file in self.folder.glob("*.py")}
        own |= {file.parent.name for file in self.folder.glob("*/__init__.py")}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]
        for cached in (code_digest._reach, code_digest._read, code_digest._source_root):
            cached.cache_clear()

    def prepare(self):
        """Check and tidy up, as Snakemake does on reading the Snakefile."""
        build_environments(study := load_study(self.file))
        frozen = FrozenStudy.of(study, self.folder)
        frozen.layout.check_is_ours()
        if not frozen.plan_file.exists():
            steps.check(frozen, self.file.name)
        tidy_up(frozen.layout, frozen.plan_file, map(self.layout.table, frozen.table_keys.values()))
        return frozen

    def compute(self, only_batches=None):
        """Do every step but the report, in the order of the rules."""
        self.forget_code()
        with (
            mock.patch.object(sys, "path", [str(self.folder), *sys.path]),
            mock.patch.object(sys, "dont_write_bytecode", sys.dont_write_bytecode),
            mock.patch.dict(os.environ),
            mock.patch("signal.signal"),
            mock.patch.object(supervisor, "WatchedChild", _ChildInProcess),
            mock.patch.object(supervisor, "private_numba_cache"),
        ):
            frozen = self.prepare()
            for key in dict.fromkeys(frozen.table_keys.values()):
                steps.fetch(frozen, key)
            steps.plan(frozen)
            for name in list(frozen.plan.batches)[:only_batches]:
                steps.fit(frozen, name)
            if only_batches is None:
                steps.score(frozen)
                if self.settings.get("report", {}).get("importance"):
                    with (
                        mock.patch.object(importance, "WatchedChild", _ChildInProcess),
                        mock.patch.object(steps, "private_numba_cache"),
                    ):
                        steps.importance(frozen)
                if self.settings.get("report", {}).get("picture"):
                    with mock.patch.object(steps, "private_numba_cache"):
                        steps.picture(frozen)
                return self.scores()


def _hear_interrupts():
    """The tests may be a shell's background job, which ignores them."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition, process, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, "the run ended first"
        assert time.monotonic() < deadline
        time.sleep(0.02)
