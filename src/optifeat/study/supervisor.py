"""Running a fit job: the fits in a child process, and the storing of their cells in this one.

A method that takes its process down then costs one cell, not the job.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Generator
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

from optifeat.study.cell import FAILED, Cell
from optifeat.study.layout import Layout
from optifeat.study.task import CellKey, Job

_SECONDS_BETWEEN_WRITES = 30
_THREAD_VARIABLES = [
    f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
] + ["VECLIB_MAXIMUM_THREADS"]
_STOPPED_FROM_OUTSIDE = {-signal.SIGINT, -signal.SIGTERM}


def run_job(job: Job, layout: Layout, study_folder: Path, threads: int) -> None:
    """Compute and store those of the job's cells that are not stored yet."""
    from optifeat.study.results import store_cells, stored_keys  # Not needed in the child.

    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    folder = layout.cells(job.folder)
    stored = stored_keys(folder)
    missing = [key for key in job.cells() if job.stored_as(key) not in stored]
    unsaved: list[Cell] = []
    last_write = time.monotonic()
    try:
        while missing:
            with closing(_cells_from_child(job, layout, study_folder, list(missing))) as cells:
                for cell in cells:
                    missing.pop(0)
                    unsaved.append(cell)
                    if time.monotonic() - last_write > _SECONDS_BETWEEN_WRITES:
                        store_cells(folder, unsaved)
                        unsaved, last_write = [], time.monotonic()
    finally:
        store_cells(folder, unsaved)


def _cells_from_child(
    job: Job, layout: Layout, study_folder: Path, keys: list[CellKey]
) -> Generator[Cell, None, None]:
    """Yield the cells in order. If the child dies, the last one yielded is the one it died in."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(job, layout, study_folder, keys, sender))
    child.start()
    sender.close()
    current = None
    try:
        receiver.recv()  # The data is loaded: from here on, a death is the estimator's doing.
        for current in keys:  # noqa: B007
            yield receiver.recv()
        child.join(timeout=5)
    except EOFError:
        child.join()
        if current is None or child.exitcode in _STOPPED_FROM_OUTSIDE:
            raise RuntimeError(f"The fitting process {_ending(child.exitcode)}.") from None
        yield Cell(*job.stored_as(current), FAILED, f"the process {_ending(child.exitcode)}")
    finally:
        child.kill()
        child.join()
        receiver.close()


def _ending(exit_code: int | None) -> str:
    if exit_code is not None and exit_code < 0:
        return f"was ended by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    return f"exited with code {exit_code}"


def _work(
    job: Job, layout: Layout, study_folder: Path, keys: list[CellKey], sender: Connection
) -> None:
    # Imported here, so that the supervising process never loads scikit-learn.
    from optifeat.data.table import read_table
    from optifeat.study.building import allow_imports_from
    from optifeat.study.evaluation import evaluate
    from optifeat.study.split_file import read_splits

    allow_imports_from(study_folder)
    table = read_table(layout.table(job.table_key))
    splits = read_splits(layout.splits(job.splits_key))
    os.dup2(1, 2)  # Whatever estimators print belongs in the job's log.
    sender.send(None)
    for cell in evaluate(job, table, splits, keys):
        sender.send(cell)
