"""From the stored cells to scores.csv and the files beside it."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from optifeat.files import atomic_path, write_text
from optifeat.study.cell import AUTO, FULL, OK, PICTURED_SPLIT, Cell, dimension_order
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import PICTURE_COLUMNS
from optifeat.study.store.scoring import ScoreTables
from optifeat.study.task import CellKey, Job

_PICTURED_DIMENSIONS = ("2", AUTO, FULL)  # by preference
_MOST_PICTURED_ROWS = 500


class Collection:
    """The scores of those planned cells that are stored, read one task at a time."""

    def __init__(self, jobs: Iterable[Job], record: Record, layout: Layout):
        self._record, self._layout = record, layout
        self._tables = ScoreTables(record)
        self._pictures: list[pd.DataFrame] = []
        self._machines: set[str] = set()
        self.cells_left = 0
        self.unfinished: set[str] = set()  # task folders
        for _, own_jobs in itertools.groupby(jobs, key=lambda job: job.folder):
            self._add_task(list(own_jobs))

    @property
    def is_empty(self) -> bool:
        return not self._tables.scores

    def write(self, exhibits: Path | None) -> None:
        layout = self._layout
        for path in layout.summaries:
            path.unlink(missing_ok=True)
        if self._pictures:
            with atomic_path(layout.pictures) as scratch:
                pd.concat(self._pictures)[PICTURE_COLUMNS].to_parquet(scratch, index=False)
        if exhibits is not None and exhibits.exists():
            write_text(layout.exhibits, exhibits.read_text(encoding="utf-8"))
        self._tables.write(layout, machines=sorted(self._machines), cells_left=self.cells_left)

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
        for names, keys in itertools.groupby(cells, lambda key: (key.classifier, key.dimension)):
            self._tables.add((task.dataset, task.method, *names), [cells[key] for key in keys])
        self._add_picture(job, cells)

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
