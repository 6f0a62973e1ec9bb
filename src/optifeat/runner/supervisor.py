"""Running fit jobs: the fits in a child process, and the storing of their results in this one.

A method that hangs or takes its process down then costs its own cells, not the job.
"""

import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from optifeat.runner.batches import GIVE_UP_SECONDS, GIVE_UP_TIMEOUTS, Batch
from optifeat.runner.child import WatchedChild
from optifeat.runner.environment import cpu_name, granted_threads, private_numba_cache
from optifeat.runner.frozen import FrozenStudy
from optifeat.runner.plan import Job
from optifeat.study.cell import TIMEOUT, CellKey, CellResult
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import versions
from optifeat.study.store.result_files import result_files, write_results

# The wait doubles from the first to the second, so that a short run has a standing to show.
_SECONDS_TO_FIRST_WRITE, SECONDS_BETWEEN_WRITES = 2, 20


def run_batch(batch: Batch, frozen: FrozenStudy, is_last_try: bool) -> list[Path]:
    """Compute and store the cells that are not stored yet. Return the files that hold them all."""
    layout = frozen.layout
    child = WatchedChild(layout, frozen.folder, is_last_try, frozen.ceiling)
    with private_numba_cache(layout), closing(child):
        supervisors = (_Supervisor(*named, layout, child) for named in batch.items())
        return [file for supervisor in supervisors for file in supervisor.run()]


class _Supervisor:
    def __init__(self, name: str, job: Job, layout: Layout, child: WatchedChild):
        self._job, self._child = job, child
        self._folder = layout.cells(job.folder)
        self._heartbeat = layout.heartbeat(name)
        self._provenance = _provenance(job)
        self._files: list[Path] = []
        self._unsaved: dict[CellKey, CellResult] = {}
        self._saved_at, self._wait = time.monotonic(), _SECONDS_TO_FIRST_WRITE
        self._timeouts_in_a_row: Counter[CellKey] = Counter()  # by series

    def run(self) -> list[Path]:
        keys = self._missing_cells()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._heartbeat.touch()
        try:
            while keys := self._skip_after_timeouts(keys):
                keys = self._compute_until_the_child_ends(keys)
        finally:
            self._heartbeat.unlink(missing_ok=True)
            self._save()
        return self._files

    def _missing_cells(self) -> list[CellKey]:
        # Two names for one classifier share their cells.
        wanted = {self._job.stored_as(key): key for key in self._job.cells_to_fit()}
        stored: set[CellKey] = set()
        for file in result_files(self._folder, self._job.budget.limits_key):
            if own := file.statuses().keys() & wanted:
                stored |= own
                self._files.append(file.path)
        return [key for stored_as, key in wanted.items() if stored_as not in stored]

    def _compute_until_the_child_ends(self, keys: list[CellKey]) -> list[CellKey]:
        """Return the keys that are left."""
        self._child.begin(self._job, keys)
        for position, key in enumerate(keys):
            result = self._child.next_result(self._save_if_due)
            self._unsaved[self._job.stored_as(key)] = result
            self._timeouts_in_a_row[key.series] += 1
            if result.status != TIMEOUT:
                self._timeouts_in_a_row[key.series] = 0
            if not self._child.is_alive:
                self._save()
                return keys[position + 1 :]
        return []

    def _skip_after_timeouts(self, keys: list[CellKey]) -> list[CellKey]:
        """Stop waiting for a fit that never ends, once that has cost long enough."""
        left = []
        for key in keys:
            count = self._timeouts_in_a_row[key.series]
            lost = count * self._job.budget.fit_seconds_limit
            if count >= GIVE_UP_TIMEOUTS and lost >= GIVE_UP_SECONDS:
                reason = f"not tried, after {count} splits in a row passed the time limit"
                self._unsaved[self._job.stored_as(key)] = CellResult(TIMEOUT, reason)
            else:
                left.append(key)
        return left

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > self._wait:
            self._wait = min(2 * self._wait, SECONDS_BETWEEN_WRITES)
            self._save()
            self._heartbeat.touch()

    def _save(self) -> None:
        limits_key = self._job.budget.limits_key
        self._files += write_results(self._folder, limits_key, self._unsaved, self._provenance)
        self._unsaved, self._saved_at = {}, time.monotonic()


def _provenance(job: Job) -> dict[str, Any]:
    """What is stored with each result, to say how it came about."""

    def behind(spec: EstimatorSpec, libraries: dict[str, str]) -> dict[str, str]:
        return libraries if spec.python else versions() | libraries

    return {
        "dataset": job.experiment.dataset,
        "method": job.experiment.method,
        "estimator": job.experiment.spec.settings,
        "data_sha256": job.data_digest,
        "seed": job.experiment.seed,
        "threads": granted_threads(),
        "cpu": cpu_name(),
        "versions": behind(job.experiment.spec, job.libraries),
        "classifier_versions": {
            name: behind(job.classifiers[name], libraries)
            for name, libraries in job.classifier_libraries.items()
        },
        "fingerprint": job.fingerprint,
    }
