"""Watching the fitting process from outside, where a limit can stop compiled code too."""

import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from optifeat.runner.child import FIT_STARTS, work
from optifeat.study.cell import FAILED, TIMEOUT, Cell
from optifeat.study.store.layout import Layout
from optifeat.study.task import CellKey, Job

_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_BETWEEN_FAMILY_COUNTS = 1


class JobKilled(Exception):
    """The fitting process was ended from outside, or before its first fit: no method's fault."""


class WatchedChild:
    """Computes one job after another. If it dies or is stopped, `begin` starts another."""

    def __init__(self, layout: Layout, study_folder: Path, is_last_try: bool):
        self._layout, self._study_folder, self._is_last_try = layout, study_folder, is_last_try
        self.is_alive = False

    def begin(self, job: Job, keys: list[CellKey]) -> None:
        """Ask for cells, which `next_cell` then gives in order for as long as `is_alive`."""
        if not self.is_alive:
            self._start()
        self._job = job
        self._counted = self._cell_start = time.monotonic()
        self._fit_start: float | None = None  # None while it loads
        with suppress(OSError):  # Its death shows on receiving.
            self._pipe.send((job, keys))

    def next_cell(self, key: CellKey, meanwhile: Callable[[], None]) -> Cell:
        budget, peak_mb = self._job.budget, 0.0
        cell = None
        while cell is None:
            meanwhile()
            cell = self._receive(key)
            peak_mb = max(peak_mb, self._memory_mb())
            if cell is not None or self._fit_start is None:
                continue
            if peak_mb > budget.fit_mem_mb_limit:
                reason = f"the fit passed the memory limit of {budget.fit_mem_mb_limit} MB"
                cell = self._stopped(key, FAILED, reason)
            elif time.monotonic() - self._fit_start > budget.fit_seconds_limit:
                reason = f"the fit passed the time limit of {budget.fit_seconds_limit:g} s"
                cell = self._stopped(key, TIMEOUT, reason)
        now = time.monotonic()
        cell.wall_seconds, cell.peak_mb, self._cell_start = now - self._cell_start, peak_mb, now
        return cell

    def close(self) -> None:
        if not self.is_alive:
            return
        self.is_alive = False
        self._count_family()
        for process in self._family:
            with suppress(psutil.Error):
                process.kill()
        self._child.join()
        self._pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._child = context.Process(target=work, args=(self._layout, self._study_folder, far_end))
        self._child.start()
        far_end.close()
        self._family = [psutil.Process(self._child.pid)]
        self.is_alive = True

    def _receive(self, key: CellKey) -> Cell | None:
        try:
            if not self._pipe.poll(_SECONDS_BETWEEN_LOOKS):
                # A process that it started may hold the pipe open after its death.
                return None if self._child.is_alive() or self._pipe.poll() else self._died(key)
            message = self._pipe.recv()
        except (EOFError, OSError):
            return self._died(key)
        if isinstance(message, Exception):
            raise message
        if self._fit_start is None:
            self._cell_start = time.monotonic()
        self._fit_start = time.monotonic()
        return None if message is FIT_STARTS else message

    def _died(self, key: CellKey) -> Cell:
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
        return self._stopped(key, FAILED, f"the process {ending}")

    def _stopped(self, key: CellKey, status: str, reason: str) -> Cell:
        self.close()
        return Cell(*self._job.stored_as(key), status, reason)

    def _memory_mb(self) -> float:
        if time.monotonic() - self._counted > _SECONDS_BETWEEN_FAMILY_COUNTS:
            self._count_family()
        total = 0
        for process in self._family:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total / 1e6

    def _count_family(self) -> None:
        self._counted = time.monotonic()
        with suppress(psutil.Error):
            if self._child.is_alive():
                self._family[1:] = self._family[0].children(recursive=True)
