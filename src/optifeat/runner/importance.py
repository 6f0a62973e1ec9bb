"""Permutation importance: refitting the recommended pipeline, and shuffling one column at a time.

The shuffled rows join a split's test rows in a table of their own. So each split takes one ordinary
cell, with its limits and its environment.
"""

import json
import math
import uuid
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.table import Table, read_table, write_table
from optifeat.report.answer import Answer
from optifeat.report.results import Results
from optifeat.runner.child import WatchedChild
from optifeat.runner.plan import Job, Plan
from optifeat.study.cell import CLASS_AVERAGES, CellKey, CellResult, variant_name
from optifeat.study.digests import seed_from
from optifeat.study.evaluation.influence import row_weights
from optifeat.study.evaluation.pooling import Pool, pool_of, pseudo_values
from optifeat.study.splits.folds import by_first_appearance, proportional_order
from optifeat.study.splits.split_file import TEST, TRAIN, Splits, read_splits, write_splits
from optifeat.study.store.details import Importance
from optifeat.study.store.layout import Layout
from optifeat.study.store.row_errors import RowErrors

MOST_COLUMNS = 500
_MOST_SPLITS, _REPEATS, _ENOUGH_ROWS = 5, 5, 800
# What one split may have to predict, unless that would leave it too few rows of its own.
_MOST_PREDICTIONS, _MOST_VALUES, _FEWEST_ROWS = 10_000, 5_000_000, 20


def importances(layout: Layout, plan: Plan, study_folder: Path) -> Iterator[Importance]:
    answer = Answer(layout.root)
    results = answer.results
    for dataset in filter(results.record.has_details, results.record.datasets):
        if series := answer.recommended(dataset):
            with closing(WatchedChild(layout, study_folder, is_last_try=True)) as child:
                yield _Shuffler(results, plan, series, child).importance()


class _Shuffler:
    def __init__(self, results: Results, plan: Plan, series: CellKey, child: WatchedChild):
        self._results, self._series, self._child = results, series, child
        self._layout, self._data = results.layout, results.record.datasets[series.dataset]
        tasks = {(job.task.dataset, job.task.method): job for job in plan.jobs.values()}
        self._job: Job = tasks[series.dataset, series.method]
        self._random = np.random.default_rng(seed_from(self._job.task.seed, series.dataset, "mix"))

    def importance(self) -> Importance:
        found = Importance(series=self._series, metric=self._results.metric.name)
        if self._data.columns > MOST_COLUMNS:
            return found.model_copy(update={"reason": f"there are over {MOST_COLUMNS} columns"})
        table = read_table(self._layout.table(self._job.table_key))
        splits = read_splits(self._layout.splits(self._job.splits_key))
        held_out = np.flatnonzero((splits.roles[: self._data.splits] == TEST).any(axis=0))
        tested, cells = [], []
        for split in self._split_numbers():
            train, test = splits.rows(split)
            donors = test if self._data.is_in_periods else held_out  # A column may drift.
            tested.append(self._sample(test, table.labels))
            cells.append(self._cell(split, *self._shuffled(table, train, tested[-1], donors)))
            if not cells[-1].has_predictions:
                return found.model_copy(update={"reason": f"a fit failed: {cells[-1].reason}"})

        rows, metric = np.concatenate(tested), found.metric
        errors = RowErrors(
            rows, splits.units, self._results.record.loss_matrix(self._series.dataset)
        )
        whole, *others = (self._pool(cells, part) for part in range(self._data.columns + 1))
        score, pulls = self._score(whole), errors.pulls(whole, metric)
        if np.isnan(score):
            return found.model_copy(update={"reason": "the rows that were tested lack a class"})
        design = errors.designs[metric]
        for name, pool in zip(table.features, others, strict=True):
            error = design.error(float(np.linalg.norm(errors.pulls(pool, metric) - pulls)))
            found.losses[str(name)] = score - self._score(pool), float(error)
        found.df, found.n_splits, found.n_rows = design.df, len(cells), len(np.unique(rows))
        return found

    def _split_numbers(self) -> list[int]:
        """Each costs a fit. Many test rows need few, unless they come in groups or periods."""
        data, count = self._data, _MOST_SPLITS
        if not (data.groups or data.is_in_periods):
            count = min(count, math.ceil(_ENOUGH_ROWS / (data.rows * data.test_fraction)))
        return np.unique(np.linspace(0, data.splits - 1, count).round().astype(int)).tolist()

    def _sample(self, test: NDArray, labels: NDArray) -> NDArray:
        """Thin many test rows, and repeat few, each time with other values."""
        predictions = min(_MOST_PREDICTIONS, _MOST_VALUES // self._data.encoded_columns)
        most = max(predictions // (self._data.columns + 1), _FEWEST_ROWS, len(self._data.classes))
        kept = proportional_order(by_first_appearance(labels[test]), self._random, 1)[:most]
        return np.tile(test[kept], min(most // len(kept), _REPEATS))

    def _shuffled(
        self, table: Table, train: NDArray, test: NDArray, donors: NDArray
    ) -> tuple[Table, Splits]:
        """After the test rows comes a copy for each column, with other held-out rows' values."""
        # A row of each class keeps the classes' numbers.
        unused = np.unique(table.labels, return_index=True)[1]
        rows = np.concatenate([unused, train, np.tile(test, self._data.columns + 1)])
        start, columns = len(unused) + len(train), {}
        for number, (name, column) in enumerate(table.features.items(), start=1):
            own, first = rows.copy(), start + number * len(test)
            drawn = np.resize(self._random.permutation(donors), len(test))
            own[first : first + len(test)] = self._random.permutation(drawn)  # Each repeat anew.
            columns[name] = column.iloc[own].reset_index(drop=True)
        roles = np.zeros((self._data.splits, len(rows)), np.int8)
        roles[:, len(unused) : start], roles[:, start:] = TRAIN, TEST
        groups, folds, order = (
            None if own is None else own[rows] for own in (table.groups, table.folds, table.order)
        )
        shuffled = Table(pd.DataFrame(columns), table.labels[rows], groups, folds, order=order)
        return shuffled, Splits(roles)

    def _cell(self, split: int, table: Table, splits: Splits) -> CellResult:
        key = f"shuffled-{uuid.uuid4().hex}"
        files = self._layout.table(key), self._layout.splits(key)
        try:
            write_table(table, files[0])
            write_splits(files[1], splits, self._data)
            job = self._job.model_copy(update={"table_key": key, "splits_key": key})
            self._child.begin(
                job, [self._series._replace(split=split, variant=self._variant(split))]
            )
            return self._child.next_result(lambda: None)
        finally:
            for file in files:
                file.unlink(missing_ok=True)

    def _variant(self, split: int) -> str:
        """Return the value that a swept method took in this split."""
        settings = self._results.record.settings.get("methods", {}).get(self._series.method, {})
        param = next(iter(settings.get("sweep", {})), None)
        if param is None:
            return ""
        cells, cell = self._results.cells, self._series._replace(split=split)._asdict()
        is_it = np.all([cells[axis] == cell[axis] for axis in cell if axis in cells], axis=0)
        return variant_name(param, json.loads(cells["tuned"][is_it].item())[param])

    def _pool(self, cells: list[CellResult], part: int) -> Pool:
        n_parts = self._data.columns + 1
        own = [[np.split(array, n_parts)[part] for array in cell.predictions] for cell in cells]
        by_split = [(truth, predicted, scores) for truth, predicted, scores in own]
        return pool_of(by_split, np.array(self._data.class_sizes), bool(self._data.groups))

    def _score(self, pool: Pool) -> float:
        """Higher is better."""
        if (metric := self._results.metric.name) in CLASS_AVERAGES:
            return float(pseudo_values(pool, metric).mean())
        losses = self._results.record.loss_matrix(self._series.dataset)
        errors = pool.truth != pool.predicted
        if metric == "loss" and losses is not None:
            errors = losses[pool.predicted, pool.truth]
        return -float(row_weights(pool, metric) @ errors)
