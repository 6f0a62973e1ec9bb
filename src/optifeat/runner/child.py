"""The process that fits. It reports each fit's start and each cell to its supervisor."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from optifeat.errors import InputError, is_full_disk
from optifeat.study.estimators.building import allow_imports_from, checked_parameters
from optifeat.study.estimators.other_python import call_under
from optifeat.study.store.layout import Layout
from optifeat.study.task import Job
from optifeat.study.terms import PASSTHROUGH

# The messages other than a cell. An exception means that the job, not a method, has failed.
FIT_STARTS = None
_SET_PARENT_DEATH_SIGNAL = 1


def work(layout: Layout, study_folder: Path, supervisor: Connection) -> None:
    _end_with_parent()
    os.dup2(1, 2)  # Whatever estimators print belongs in the job's log.
    # Imported here, so that the supervisor never loads scikit-learn.
    from optifeat.data.table import read_table
    from optifeat.study.evaluation.evaluate import evaluate
    from optifeat.study.splits.split_file import read_splits

    allow_imports_from(study_folder)
    try:
        while True:
            job, keys = supervisor.recv()
            _load_estimators(job)
            table = read_table(layout.table(job.table_key))
            splits = read_splits(layout.splits(job.splits_key))
            supervisor.send(FIT_STARTS)
            for cell in evaluate(job, table, splits, keys, lambda: supervisor.send(FIT_STARTS)):
                supervisor.send(cell)
    except EOFError:
        return  # The supervisor is gone.
    except (InputError, OSError) as error:
        if not (isinstance(error, InputError) or is_full_disk(error)):
            raise
        supervisor.send(error)


def _load_estimators(job: Job) -> None:
    """Import before the clock starts. What imported on the submitting host must import here."""
    from optifeat.study.recipes import code_behind

    for recipe in job.recipes():
        if recipe.estimator != PASSTHROUGH:
            arguments = recipe.estimator, recipe.params, recipe.tune, "fit"
            call_under(recipe.python, checked_parameters, *arguments)
    if code_behind(job.recipes()) != job.code:
        raise InputError(
            f"The code behind {job.task.method} has changed since the run began, or differs on "
            "this host. Run the same command again."
        )


def _end_with_parent() -> None:
    """Keep a hanging fit from outliving a supervisor that was killed."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
