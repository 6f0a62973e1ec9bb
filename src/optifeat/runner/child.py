"""The child process that fits, watched from outside, where a limit can stop compiled code too."""

import ctypes
import logging
import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from optifeat.errors import InputError, is_full_disk
from optifeat.runner.costs import IDLE_MB, IDLE_SECONDS
from optifeat.runner.frozen import Ceiling
from optifeat.runner.messages import NOTICE_PREFIX
from optifeat.runner.plan import Job
from optifeat.study.cell import FAILED, TIMEOUT, CellKey, CellResult
from optifeat.study.estimators.other_python import call_under
from optifeat.study.estimators.spec import PASSTHROUGH, allow_imports_from, checked_parameters
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.fingerprints import code_behind
from optifeat.study.store.layout import Layout

START_METHOD = "spawn"  # A step of `fork_server` has the libraries loaded already, and forks.
_POLL_SECONDS = 0.1
_SECONDS_BETWEEN_SEARCHES = 1  # for the processes that a fit has started
# The child sends this, a result, or an exception, which means that the job has failed.
_FIT_STARTS = None
_SET_PARENT_DEATH_SIGNAL = 1


class JobKilled(Exception):
    """The fitting process was ended from outside, or before its first fit: no method's fault."""


class WatchedChild:
    """Computes one job after another. If it dies or is stopped, `begin` starts another."""

    def __init__(
        self, layout: Layout, study_folder: Path, is_last_try: bool, ceiling: Ceiling | None = None
    ):
        self._layout, self._study_folder, self._is_last_try = layout, study_folder, is_last_try
        self.is_alive = False
        # Stopping short of the scheduler gives a cell its reason, and spares the rest of the job.
        self._ceiling = ceiling or Ceiling()
        self._most_mb = (self._ceiling.mem_mb or math.inf) - IDLE_MB
        self._most_seconds = 60 * (self._ceiling.runtime or math.inf) - IDLE_SECONDS

    def begin(self, job: Job, keys: list[CellKey]) -> None:
        """Ask for cells, which `next_result` then gives in order for as long as `is_alive`."""
        if not self.is_alive:
            self._start()
        self._job = job
        self._searched_at = self._cell_start = time.monotonic()
        self._fit_start: float | None = None  # None while it loads
        with suppress(OSError):  # Its death shows on receiving.
            self._pipe.send((job, keys))

    def next_result(self, meanwhile: Callable[[], None]) -> CellResult:
        budget, ceiling, peak_mb = self._job.budget, self._ceiling, 0.0
        result = None
        while result is None:
            meanwhile()
            result = self._receive()
            peak_mb = max(peak_mb, self._memory_mb())
            if result is not None or self._fit_start is None:
                continue
            if peak_mb > self._most_mb:
                reason = (
                    f"the fit needs more memory than the {ceiling.mem_mb} MB that a job may have"
                )
                result = self._stopped(FAILED, reason)
            elif time.monotonic() - self._cell_start > self._most_seconds:
                reason = (
                    f"the cell needs more time than the {ceiling.runtime} min that a job may have"
                )
                result = self._stopped(TIMEOUT, reason)
            elif peak_mb > budget.fit_mem_mb_limit:
                reason = f"the fit passed the memory limit of {budget.fit_mem_mb_limit} MB"
                result = self._stopped(FAILED, reason)
            elif time.monotonic() - self._fit_start > budget.fit_seconds_limit:
                reason = f"the fit passed the time limit of {budget.fit_seconds_limit:g} s"
                result = self._stopped(TIMEOUT, reason)
        now = time.monotonic()
        result.wall_seconds, result.peak_mb = now - self._cell_start, peak_mb
        self._cell_start = now
        return result

    def close(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        self._find_descendants()
        for process in self._processes:
            with suppress(psutil.Error):
                process.kill()
        self._child.join()
        self._pipe.close()

    def _start(self) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(
            target=_serve, args=(self._layout, self._study_folder, far_end)
        )
        self._child.start()
        far_end.close()
        self._processes = [psutil.Process(self._child.pid)]
        self.is_alive = True

    def _receive(self) -> CellResult | None:
        try:
            if not self._pipe.poll(_POLL_SECONDS):
                # A process that it started may hold the pipe open after its death.
                return None if self._child.is_alive() or self._pipe.poll() else self._died()
            message = self._pipe.recv()
        except (EOFError, OSError):
            return self._died()
        if isinstance(message, Exception):
            raise message
        if self._fit_start is None:
            self._cell_start = time.monotonic()
        self._fit_start = time.monotonic()
        return None if message is _FIT_STARTS else message

    def _died(self) -> CellResult:
        self._child.join(timeout=5)
        code = self._child.exitcode or 0
        ending = f"exited with code {code}"
        if code < 0:
            ending = f"was ended by signal {-code} ({signal.strsignal(-code)})"
        # SIGKILL is how a scheduler ends a job that outgrows its memory, and the last try is
        # granted more than a fit may use.
        outside = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
        if not self._is_last_try:
            outside.add(signal.SIGKILL)
        if self._fit_start is None or -code in outside:
            raise JobKilled(f"The fitting process {ending}.")
        return self._stopped(FAILED, f"the process {ending}")

    def _stopped(self, status: str, reason: str) -> CellResult:
        self.close()
        return CellResult(status, reason)

    def _memory_mb(self) -> float:
        if time.monotonic() - self._searched_at > _SECONDS_BETWEEN_SEARCHES:
            self._find_descendants()
        total = 0
        for process in self._processes:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 1e6

    def _find_descendants(self) -> None:
        self._searched_at = time.monotonic()
        with suppress(psutil.Error):
            if self._child.is_alive():
                self._processes[1:] = self._processes[0].children(recursive=True)


def _serve(layout: Layout, study_folder: Path, parent: Connection) -> None:
    """All that the child does."""
    _end_with_parent()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    # The library logs what a waiting user should know, such as that it has to compile.
    notices = logging.StreamHandler(os.fdopen(os.dup(2), "w"))
    notices.setFormatter(logging.Formatter(f"{NOTICE_PREFIX}%(message)s"))
    logging.getLogger("optifeat").addHandler(notices)
    os.dup2(1, 2)  # Whatever estimators print belongs in the job's log.
    # Imported here, so that the parent need not load scikit-learn.
    from optifeat.data.table import read_table
    from optifeat.study.evaluation.evaluate import evaluate

    def on_fit() -> None:
        parent.send(_FIT_STARTS)

    allow_imports_from(study_folder)
    try:
        while True:
            job, keys = parent.recv()
            _load_estimators(job)
            table = read_table(layout.table(job.table_key))
            splits = read_splits(layout.splits(job.splits_key))
            on_fit()
            for result in evaluate(job.experiment, job.classifiers, table, splits, keys, on_fit):
                parent.send(result)
    except EOFError:
        return  # The parent is gone.
    except (InputError, OSError) as error:
        if not (isinstance(error, InputError) or is_full_disk(error)):
            raise
        parent.send(error)


def _load_estimators(job: Job) -> None:
    """Import before the clock starts. What imported on the submitting host must import here."""
    for spec in job.specs():
        if spec.estimator != PASSTHROUGH:
            call_under(spec.python, checked_parameters, spec, "fit")
    if code_behind(job.specs()) != job.code:
        raise InputError(
            f"The code behind {job.experiment.method} has changed since the run began, or differs "
            "on this host. Run the same command again."
        )


def _end_with_parent() -> None:
    """Keep a hanging fit from outliving a parent that was killed."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
