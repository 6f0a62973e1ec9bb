"""From the stored cells to scores.csv and the files beside it."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optifeat.files import atomic_path, sha256_of, write_text
from optifeat.study.cell import OK, PICTURED_SPLIT, Cell
from optifeat.study.extras import HALF_COLUMNS, HIT_COLUMNS, PICTURE_COLUMNS
from optifeat.study.layout import Layout
from optifeat.study.metrics import all_metrics
from optifeat.study.record import Record
from optifeat.study.results import result_files
from optifeat.study.scores import COLUMNS, write_csv, write_scores
from optifeat.study.split_file import half_split_place
from optifeat.study.task import CellKey, Job
from optifeat.study.terms import AUTO, FULL, dimension_order

_KEPT = ("status", "width", "k", "fit_seconds", "peak_mb", "tuned", "reason", "warning")
_PICTURED_DIMENSIONS = ("2", AUTO, FULL)  # by preference
_MOST_PICTURED_ROWS = 500


class Collection:
    """The scores of those planned cells that are stored, read one task at a time."""

    def __init__(self, jobs: Iterable[Job], record: Record, layout: Layout):
        self._record, self._layout = record, layout
        self._scores: list[dict[str, Any]] = []
        self._halves: list[dict[str, Any]] = []
        self._hits: list[dict[str, Any]] = []
        self._pictures: list[pd.DataFrame] = []
        self._machines: set[str] = set()
        self.cells_left = 0
        self.unfinished: set[str] = set()  # task folders
        for _, own_jobs in itertools.groupby(jobs, key=lambda job: job.folder):
            self._add_task(list(own_jobs))

    @property
    def is_empty(self) -> bool:
        return not self._scores

    def write(self, exhibits: Path | None) -> None:
        layout = self._layout
        for path in layout.summaries:
            path.unlink(missing_ok=True)
        if self._halves:
            write_scores(pd.DataFrame(self._halves, columns=HALF_COLUMNS), layout.halves)
        if self._hits:
            hits = pd.DataFrame(self._hits, columns=HIT_COLUMNS)
            write_csv(hits, layout.hits)
        if self._pictures:
            with atomic_path(layout.pictures) as scratch:
                pd.concat(self._pictures)[PICTURE_COLUMNS].to_parquet(scratch, index=False)
        if exhibits is not None and exhibits.exists():
            write_text(layout.exhibits, exhibits.read_text(encoding="utf-8"))
        write_scores(pd.DataFrame(self._scores, columns=COLUMNS), layout.scores)
        outcome = {
            "machines": sorted(self._machines),
            "cells_left": self.cells_left,
            "scores_sha256": sha256_of(layout.scores),
        }
        record = self._record.model_copy(update=outcome)
        write_text(layout.record, record.model_dump_json(indent=1) + "\n")

    def _add_task(self, jobs: list[Job]) -> None:
        job, task = jobs[0], jobs[0].task
        stored: dict[CellKey, Cell] = {}
        for file in result_files(self._layout.cells(job.folder), job.budget.limits_key):
            self._machines.add(file.provenance["cpu"])
            stored |= {CellKey(c.split, c.dimension, c.classifier): c for c in file.cells()}
        order = list(job.classifiers)
        planned = sorted(
            (key for block in jobs for key in block.cells()),
            key=lambda key: (
                order.index(key.classifier),
                dimension_order(key.dimension),
                key.split,
            ),
        )
        cells = {key: stored[mark] for key in planned if (mark := job.stored_as(key)) in stored}
        if len(cells) < len(planned):
            self.cells_left += len(planned) - len(cells)
            self.unfinished.add(job.folder)
        losses = None if task.loss_matrix is None else np.array(task.loss_matrix)
        for key, cell in cells.items():
            names = {"dataset": task.dataset, "method": task.method, **key._asdict()}
            self._add_cell(names, cell, losses)
        self._add_picture(job, cells)

    def _add_cell(self, names: dict[str, Any], cell: Cell, losses: np.ndarray | None) -> None:
        row = names | {name: getattr(cell, name) for name in _KEPT}
        if cell.truth is not None and cell.predicted is not None and cell.class_scores is not None:
            class_scores = cell.class_scores.reshape(len(cell.truth), -1)
            row |= all_metrics(cell.truth, cell.predicted, class_scores, losses)
            if self._record.datasets[names["dataset"]].splits == 1:
                hits = "".join(np.where(cell.truth == cell.predicted, "1", "0"))
                self._hits.append(names | {"hits": hits})
        if cell.split >= 0:
            self._scores.append(row)
        else:
            halving, half, split = half_split_place(cell.split)
            self._halves.append(row | {"halving": halving, "half": half, "split": split})

    def _add_picture(self, job: Job, cells: dict[CellKey, Cell]) -> None:
        pictured = {
            key.dimension: cell
            for key, cell in reversed(cells.items())
            if key.split == PICTURED_SPLIT and cell.status == OK
        }
        dimension = next(
            (name for name in (*_PICTURED_DIMENSIONS, *pictured) if name in pictured), None
        )
        if dimension is None:
            return
        cell = pictured[dimension]
        assert cell.embedding is not None
        classes = np.array(self._record.datasets[job.task.dataset].classes)
        x, y = cell.embedding.reshape(-1, 2).T
        names = {"dataset": job.task.dataset, "method": job.task.method, "dimension": dimension}
        picture = pd.DataFrame(names | {"x": x, "y": y, "label": classes[cell.truth]})
        self._pictures.append(picture.sample(min(len(x), _MOST_PICTURED_ROWS), random_state=0))
