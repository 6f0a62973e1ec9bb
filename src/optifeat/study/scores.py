"""scores.csv: one row for each planned cell, scored from the stored predictions."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.cell import Cell
from optifeat.study.config import Metric, dimension_order
from optifeat.study.layout import Layout
from optifeat.study.metrics import all_metrics
from optifeat.study.results import stored_cells
from optifeat.study.task import CellKey, Job

_NAMES = ["dataset", "method", "classifier", "dimension"]
_NUMBERS = [*get_args(Metric), "width", "k", "fit_seconds"]
_COLUMNS = [*_NAMES, "split", "status", *_NUMBERS, "tuned", "reason", "warning"]


def collect_scores(jobs: Iterable[Job], layout: Layout) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for folder, own_jobs in itertools.groupby(jobs, key=lambda job: job.folder):
        rows += _task_rows(list(own_jobs), layout.cells(folder))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"width": "Int64", "k": "Int64"})


def write_scores(scores: pd.DataFrame, path: Path) -> None:
    rounded = scores.assign(fit_seconds=scores["fit_seconds"].astype(float).round(5))
    write_text(path, rounded.to_csv(index=False, lineterminator="\n"))


def read_scores(path: Path) -> pd.DataFrame:
    text = {column: str for column in _COLUMNS if column not in [*_NUMBERS, "split"]}
    try:
        # A data set may be called NA or 1510, so only the numeric columns are parsed.
        return pd.read_csv(
            path,
            usecols=_COLUMNS,
            dtype=text | dict.fromkeys(_NUMBERS, float),
            keep_default_na=False,
            na_values={column: [""] for column in _NUMBERS},
            float_precision="round_trip",
        )
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None


def _task_rows(jobs: list[Job], folder: Path) -> Iterator[dict[str, Any]]:
    job, task = jobs[0], jobs[0].task
    order = list(job.classifiers)
    planned = sorted(
        (key for block in jobs for key in block.cells()),
        key=lambda key: (order.index(key.classifier), dimension_order(key.dimension), key.split),
    )
    wanted = {job.stored_as(key) for key in planned}
    losses = None if task.loss_matrix is None else np.array(task.loss_matrix)
    found = {
        key: _scored(cell, losses)
        for cell in stored_cells(folder)
        if (key := CellKey(cell.split, cell.dimension, cell.classifier)) in wanted
    }
    if missing := wanted - found.keys():
        for mark in folder.glob("*.done"):
            mark.unlink()
        raise InputError(
            f"{len(missing)} stored cells of {task.method} on {task.dataset} are missing or "
            "damaged. Run the same command again to compute them."
        )
    for key in planned:
        names = {"dataset": task.dataset, "method": task.method, **key._asdict()}
        yield names | found[job.stored_as(key)]


def _scored(cell: Cell, losses: np.ndarray | None) -> dict[str, Any]:
    kept = ("status", "width", "k", "fit_seconds", "tuned", "reason", "warning")
    row = {name: getattr(cell, name) for name in kept}
    if cell.truth is None or cell.predicted is None or cell.class_scores is None:
        return row
    class_scores = cell.class_scores.reshape(len(cell.truth), -1)
    return row | all_metrics(cell.truth, cell.predicted, class_scores, losses)
