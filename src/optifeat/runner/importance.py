"""The closer look that needs new fits: which columns matter and, on a wide table, the best linear
method's loadings and its scores on shuffled labels.

Each fit is one ordinary cell with a probe, and so has its limits and its environment.
"""

import json
import math
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from optifeat.data.table import stored_features
from optifeat.report.answer import Answer
from optifeat.report.ranking import Ranking
from optifeat.report.results import GUESSING
from optifeat.runner.child import WatchedChild
from optifeat.runner.plan import Plan
from optifeat.study.cell import CellKey, CellResult, variant_name
from optifeat.study.config.presets import METHODS
from optifeat.study.estimate import row_error
from optifeat.study.metrics import RANKING, Metric
from optifeat.study.predictions import Predictions
from optifeat.study.splits.split_file import read_splits
from optifeat.study.store.details import Importance, Loading, Loadings
from optifeat.study.store.layout import Layout
from optifeat.study.store.scoring import HeldOutRows

_MOST_SPLITS, _ENOUGH_ROWS = 5, 800
_WIDE_COLUMNS, _ROWS_A_COLUMN = 50, 10
_SPLITS_FOR_LOADINGS, _TOP_SHARE, _FEWEST_ON_TOP = 10, 0.05, 10
# Shuffles, and the splits of each. The first is for tables of up to _SMALL values.
_SHUFFLES, _SHUFFLES_IF_LARGE, _SMALL = (39, 2), (19, 1), 1_000_000


class _FitFailed(Exception):
    pass


def importances(layout: Layout, plan: Plan, study_folder: Path) -> Iterator[Importance]:
    for ranking in Answer(layout.root).looked_at_closely():
        with closing(WatchedChild(layout, study_folder, is_last_try=True)) as child:
            yield _Prober(ranking, plan, child).look()


class _Prober:
    def __init__(self, ranking: Ranking, plan: Plan, child: WatchedChild):
        self._ranking, self._results, self._child = ranking, ranking.results, child
        record, dataset = self._results.record, ranking.scope
        self._data, self._target = record.datasets[dataset], record.target(dataset)
        self._metric = self._target.metric(self._results.metric.name)
        if not self._metric.is_of_predictions:
            self._metric = self._target.metric(record.metric_of(dataset))
        self._series = [self._results.estimates[one][dataset].key for one in ranking.order]
        self._jobs = {
            one.experiment.method: one
            for one in plan.jobs.values()
            if one.experiment.dataset == dataset
        }

    def look(self) -> Importance:
        data, found = self._data, Importance(series=self._series[0], metric=self._metric.name)
        try:
            self._measure(found)
        except _FitFailed as error:
            found.reason = f"a fit failed: {error}"
        linear = next(filter(self._is_linear, self._series), None)
        if linear and max(_WIDE_COLUMNS, data.rows / _ROWS_A_COLUMN) <= data.columns:
            with suppress(_FitFailed):
                found.loadings = self._loadings(linear)
                found.loadings.shuffled = [] if data.is_in_periods else self._shuffled(linear)
        return found

    def _measure(self, found: Importance) -> None:
        count = _MOST_SPLITS
        if not (self._data.groups or self._data.is_in_periods):  # Many test rows need few fits.
            count = min(
                count, math.ceil(_ENOUGH_ROWS / (self._data.rows * self._data.test_fraction))
            )
        cells = self._cells(found.series, self._some_splits(count), probe="columns")
        is_by_halves = cells[0].insight is not None
        n_parts = 1 if is_by_halves else self._data.columns + 1
        rows = np.concatenate(
            [
                np.asarray(one.rows)[: len(np.asarray(one.insight))]
                if is_by_halves
                else np.split(np.asarray(one.rows), n_parts)[0]
                for one in cells
            ]
        )
        job = self._jobs[found.series.method]
        held_out = HeldOutRows(rows, read_splits(self._results.layout.splits(job.splits_key)).units)
        found.n_splits, found.n_rows = len(cells), len(np.unique(rows))
        if is_by_halves:
            self._by_halves(
                found, np.vstack([np.asarray(one.insight) for one in cells]), held_out.units
            )
        else:
            self._one_by_one(
                found, [self._part(cells, k, n_parts) for k in range(n_parts)], held_out
            )

    def _one_by_one(self, found: Importance, parts: list[Predictions], rows: HeldOutRows) -> None:
        whole, *others = parts
        metric = self._keen_metric(whole)
        if np.isnan(score := metric.pooled(whole)):
            found.reason = "the rows that were tested lack a class"
            return
        pulls = metric.pulls(whole, rows.units)
        found.metric, (found.df, least) = metric.name, rows.sampling(metric, whole, len(pulls))
        for name, one in zip(self._names, others, strict=True):
            spread = float(np.linalg.norm(metric.pulls(one, rows.units) - pulls))
            lost = metric.sign * (score - metric.pooled(one))
            found.losses[name] = lost, row_error(spread, found.df, least)

    def _keen_metric(self, whole: Predictions) -> Metric:
        """Decisions that are little better than a guess hardly change, whatever is shuffled."""
        metric, ranking = self._metric, self._ranking
        if not (metric.is_bounded and whole.n_classes) or np.isnan(RANKING.pooled(whole)):
            return metric
        own, guess = ranking.compare(ranking.first, GUESSING).means
        return RANKING if own - guess < (metric.highest - guess) / 2 else metric

    def _by_halves(self, found: Importance, effects: NDArray, units: NDArray) -> None:
        means, pulls = effects.mean(axis=0), np.zeros((units.max() + 1, effects.shape[1]))
        np.add.at(pulls, units, (effects - means) / len(effects))
        found.is_by_halves, found.df = True, len(pulls) - 1
        for name, mean, spread in zip(
            self._names, means, np.linalg.norm(pulls, axis=0), strict=True
        ):
            found.losses[name] = float(mean), row_error(spread, found.df, 0)

    def _loadings(self, series: CellKey) -> Loadings:
        cells = self._cells(series, self._some_splits(_SPLITS_FOR_LOADINGS), probe="loadings")
        found = [np.asarray(one.insight) for one in cells]
        width = min(one.shape[1] for one in found)
        each = np.array([one[:, :width] for one in found])  # (splits, columns, outputs)
        each *= np.where(
            np.sum(each * each[0], axis=1, keepdims=True) < 0, -1, 1
        )  # A sign is free.
        n_top = max(round(_TOP_SHARE * each.shape[1]), _FEWEST_ON_TOP)
        on_top = (np.argsort(np.argsort(-np.abs(each), axis=1), axis=1) < n_top).mean(axis=0)
        facts = np.stack([each.mean(axis=0), each.min(axis=0), each.max(axis=0), on_top], axis=-1)
        by_column = {
            name: [Loading(*one) for one in own]
            for name, own in zip(self._names, facts.round(4).tolist(), strict=False)
        }
        return Loadings(
            series=series,
            by_column=by_column,
            metric=self._metric.name,
            n_splits=len(cells),
            n_top=n_top,
        )

    def _shuffled(self, series: CellKey) -> list[float]:
        is_small = self._data.rows * self._data.columns <= _SMALL
        n_shuffles, n_splits = _SHUFFLES if is_small else _SHUFFLES_IF_LARGE
        shuffles = (
            self._cells(series, self._some_splits(n_splits), label_shuffle=number + 1)
            for number in range(n_shuffles)
        )
        scores = (self._metric.pooled(self._part(cells, 0, 1)) for cells in shuffles)
        return [float(score) for score in scores if not math.isnan(score)]

    @cached_property
    def _names(self) -> list[str]:
        """Those of the numeric columns, and then of the nominal."""
        job = next(iter(self._jobs.values()))
        is_nominal = stored_features(self._results.layout.table(job.table_key))
        return sorted(is_nominal, key=is_nominal.__getitem__)

    def _is_linear(self, series: CellKey) -> bool:
        estimator = self._jobs[series.method].experiment.spec.estimator
        return any(one.is_linear and one.estimator == estimator for one in METHODS.values())

    def _some_splits(self, count: int) -> list[int]:
        return np.unique(np.linspace(0, self._data.splits - 1, count).round().astype(int)).tolist()

    def _cells(self, series: CellKey, splits: list[int], **probe: object) -> list[CellResult]:
        job = self._jobs[series.method]
        keys = [self._as_chosen(series._replace(split=split)) for split in splits]
        self._child.begin(
            job.model_copy(update={"experiment": job.experiment.model_copy(update=probe)}), keys
        )
        cells = []
        for _ in keys:
            cells.append(self._child.next_result(lambda: None))
            if not cells[-1].has_predictions:
                self._child.close()
                raise _FitFailed(cells[-1].reason)
        return cells

    def _as_chosen(self, key: CellKey) -> CellKey:
        """Name the value that a swept method took in this split."""
        settings = self._results.record.settings.get("methods", {}).get(key.method, {})
        if (param := next(iter(settings.get("sweep", {})), None)) is None:
            return key
        cells = self._results.cells
        is_own = [cells[name] == value for name, value in key._asdict().items() if name in cells]
        tuned = json.loads(cells["tuned"][np.all(is_own, axis=0)].iloc[0])
        return key._replace(variant=variant_name(param, tuned[param]))

    def _part(self, cells: list[CellResult], part: int, n_parts: int) -> Predictions:
        own = [[np.split(array, n_parts)[part] for array in cell.predictions] for cell in cells]
        return Predictions.join([self._target.predictions(*one) for one in own])
