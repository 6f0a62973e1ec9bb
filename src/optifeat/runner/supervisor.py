"""Running fit jobs: the fits in a child process, and the storing of their cells in this one.

A method that hangs or takes its process down then costs its own cells, not the job.
"""

import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from optifeat.runner.marks import write_mark
from optifeat.runner.numba_cache import private_numba_cache
from optifeat.runner.resources import GIVE_UP_SECONDS, GIVE_UP_TIMEOUTS
from optifeat.runner.watch import WatchedChild
from optifeat.study.cell import TIMEOUT, Cell
from optifeat.study.provenance import provenance
from optifeat.study.store.layout import Layout
from optifeat.study.store.result_files import result_files, store_cells
from optifeat.study.task import CellKey, Job

SECONDS_BETWEEN_WRITES = 20


def run_jobs(
    jobs: dict[str, Job], layout: Layout, study_folder: Path, threads: int, is_last_try: bool
) -> None:
    """Compute and store the cells that are not stored yet, and mark each job done."""
    child = WatchedChild(layout, study_folder, is_last_try)
    with private_numba_cache(layout), closing(child):
        for name, job in jobs.items():
            _Supervisor(name, job, layout, child, threads).run()


class _Supervisor:
    def __init__(self, name: str, job: Job, layout: Layout, child: WatchedChild, threads: int):
        self._name, self._job, self._layout, self._child = name, job, layout, child
        self._folder = layout.cells(job.folder)
        self._heartbeat = layout.heartbeat(name)
        self._provenance = provenance(job, threads)
        self._unsaved: list[Cell] = []
        self._saved_at = time.monotonic()
        self._timeouts_in_a_row: dict[tuple[str, str], int] = defaultdict(int)

    def run(self) -> None:
        job, layout, limits_key = self._job, self._layout, self._job.budget.limits_key
        stored = {key for file in result_files(self._folder, limits_key) for key in file.statuses()}
        # Two names for one classifier share their cells.
        by_mark = {job.stored_as(key): key for key in job.cells()}
        self._compute([key for mark, key in by_mark.items() if mark not in stored])
        files = result_files(self._folder, limits_key)
        own = [file.path for file in files if file.statuses().keys() & by_mark]
        inputs = [layout.table(job.table_key), layout.splits(job.splits_key)]
        write_mark(layout, self._name, inputs + own)

    def _compute(self, keys: list[CellKey]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._heartbeat.touch()
        try:
            while keys := self._without_hopeless(keys):
                keys = self._until_the_child_ends(keys)
        finally:
            self._heartbeat.unlink(missing_ok=True)
            self._save()

    def _until_the_child_ends(self, keys: list[CellKey]) -> list[CellKey]:
        """Return the keys that are left."""
        self._child.begin(self._job, keys)
        for position, key in enumerate(keys):
            cell = self._child.next_cell(key, self._save_if_due)
            self._unsaved.append(cell)
            kind = key.dimension, key.classifier
            self._timeouts_in_a_row[kind] += 1
            if cell.status != TIMEOUT:
                self._timeouts_in_a_row[kind] = 0
            if not self._child.is_alive:
                self._save()
                return keys[position + 1 :]
        return []

    def _without_hopeless(self, keys: list[CellKey]) -> list[CellKey]:
        """Stop waiting for a fit that never ends, once that has cost long enough."""
        hopeful = []
        for key in keys:
            count = self._timeouts_in_a_row[key.dimension, key.classifier]
            lost = count * self._job.budget.fit_seconds_limit
            if count >= GIVE_UP_TIMEOUTS and lost >= GIVE_UP_SECONDS:
                reason = f"not tried, after {count} splits in a row passed the time limit"
                self._unsaved.append(Cell(*self._job.stored_as(key), TIMEOUT, reason))
            else:
                hopeful.append(key)
        return hopeful

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SECONDS_BETWEEN_WRITES:
            self._save()
            self._heartbeat.touch()

    def _save(self) -> None:
        store_cells(self._folder, self._job.budget.limits_key, self._unsaved, self._provenance)
        self._unsaved, self._saved_at = [], time.monotonic()
