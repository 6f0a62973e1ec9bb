"""Scoring cells: from stored predictions to scores.csv, the estimates and the closer look."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.linalg import norm
from numpy.typing import NDArray

from optifeat.files import atomic_path, sha256_of, write_text
from optifeat.study.cell import (
    COLLAPSED,
    MOST_CLASSES,
    MOST_PICTURED_ROWS,
    OK,
    PICTURED_SPLIT,
    PROBLEMS,
    CellKey,
    CellResult,
    picture_order,
)
from optifeat.study.estimate import BEST_COLUMN, GUESS, Estimate, yardstick_key
from optifeat.study.metrics import Metric
from optifeat.study.metrics.roc_auc import is_ranked_within_splits
from optifeat.study.metrics.users import UserMetric
from optifeat.study.predictions import Predictions
from optifeat.study.splits.split_file import HALVINGS, Splits, half_split_place
from optifeat.study.store.details import Details, details_of, numbers_of, write_entries
from optifeat.study.store.estimates import write_estimates
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import Pooling, Record
from optifeat.study.store.scores import AFTER_THE_METRICS, PICTURE_COLUMNS, write_scores
from optifeat.study.targets import BySplit

Row = dict[str, Any]


class ScoreTables:
    """Takes the cells of one data set after another. `splits` gives its stored ones, if any."""

    def __init__(self, record: Record, splits: Callable[[str], Splits | None] = lambda _: None):
        self._record, self._splits = record, splits
        self.scores: list[Row] = []
        self._datasets: dict[str, DatasetScores] = {}
        self._details: list[Details] = []
        self._pictures: list[pd.DataFrame] = []
        self._numbers: list[pd.DataFrame] = []

    def add_experiment(self, results: dict[CellKey, CellResult]) -> None:
        """Score the cells of one method on one data set."""
        by_series: dict[CellKey, dict[int, CellResult]] = defaultdict(dict)
        for key, result in results.items():
            by_series[key.series][key.split] = result
        for series, by_split in by_series.items():
            self.add_series(series, by_split)
        self._add_picture(results)

    def add_series(self, series: CellKey, cells: dict[int, CellResult]) -> None:
        own = self._dataset(series.dataset)
        scores, whole = own.add(series, cells)
        for split in sorted(split for split in cells if split >= 0):
            row = series._replace(split=split)._asdict() | {"status": cells[split].status}
            row |= {name: found.get(split, math.nan) for name, found in scores.items()}
            self.scores.append(row | {k: getattr(cells[split], k) for k in AFTER_THE_METRICS})
        if whole and self._record.has_details(series.dataset) and whole.n_classes <= MOST_CLASSES:
            if whole.n_classes:
                self._details.append(details_of(series, whole))
            else:
                self._numbers.append(numbers_of(series, whole, cells))

    def write(self, layout: Layout, **outcome: object) -> None:
        """Write the tables, and last the record with its `outcome`, which vouches for them."""
        datasets = self._datasets
        estimates = [one for own in datasets.values() for one in own.finish()]
        write_estimates(layout.estimates, estimates)
        for frames, path in (self._pictures, layout.pictures), (self._numbers, layout.numbers):
            if frames:
                with atomic_path(path) as scratch:
                    pd.concat(frames).to_parquet(scratch, index=False)
        if self._details:
            write_entries(layout.details, Details, self._details)
        metrics = {metric.name: metric for own in datasets.values() for metric in own.metrics}
        columns = [*CellKey._fields, "status", *metrics, *AFTER_THE_METRICS]
        write_scores(pd.DataFrame(self.scores, columns=columns), layout.scores)
        record = self._record.model_copy(
            update=outcome
            | {
                "format_version": FORMAT_VERSION,
                "signs": {name: one.sign for name, one in metrics.items()},
                "traits": {
                    n: one.traits for n, one in metrics.items() if isinstance(one, UserMetric)
                },
                "pooling": {name: own.pooling for name, own in datasets.items() if own.pooling},
                "scores_sha256": sha256_of(layout.scores),
            }
        )
        write_text(layout.record, record.model_dump_json(indent=1) + "\n")

    def _add_picture(self, results: dict[CellKey, CellResult]) -> None:
        """Keep the rows of one dimension, from the first classifier that has most of them."""
        pictured = {
            key: cell
            for key, cell in results.items()
            if key.split == PICTURED_SPLIT and key.is_main and cell.embedding is not None
        }
        if not pictured:
            return
        key = min(
            pictured,
            key=lambda key: (
                pictured[key].training_embedding is None,
                picture_order(key.dimension),
            ),
        )
        cell, classes = pictured[key], self._record.datasets[key.dataset].classes
        rows = np.column_stack([np.asarray(cell.embedding).reshape(-1, 2), cell.predictions[0]])
        if cell.training_embedding is not None:
            rows = np.vstack([rows, cell.training_embedding.reshape(-1, 3)])
        x, y, target = np.random.default_rng(0).permutation(rows)[:MOST_PICTURED_ROWS].T
        labels = np.array(classes)[target.astype(int)] if classes else target.astype(str)
        picture = pd.DataFrame(key._asdict() | {"x": x, "y": y, "label": labels})
        self._pictures.append(picture[PICTURE_COLUMNS])

    def _dataset(self, name: str) -> "DatasetScores":
        if name not in self._datasets:
            for earlier in list(self._datasets.values())[-1:]:
                earlier.finish()  # which frees the memory of its rows
            self._datasets[name] = DatasetScores(self._record, name, self._splits(name))
        return self._datasets[name]


class DatasetScores:
    """The estimates of one data set. Its series have the same test rows, and so can be paired."""

    def __init__(self, record: Record, name: str, splits: Splits | None):
        self._name, self._data, self._splits = name, record.datasets[name], splits
        self._target, self._deciding = record.target(name), record.metric_of(name)
        self.metrics = self._target.metrics + list(map(self._target.metric, record.user_metrics))
        self.pooling: Pooling | None = None
        self._estimates: list[Estimate] = []
        self._truths: dict[int, NDArray] = {}
        self._held_out: HeldOutRows | None = None
        self._pulls: dict[str, list[tuple[NDArray, float]]] = defaultdict(list)  # by metric

    def add(
        self, series: CellKey, cells: dict[int, CellResult]
    ) -> tuple[dict[str, dict[int, float]], Predictions | None]:
        """Return each metric's scores by split and, of a whole ranked series, its predictions."""
        scored = {split: cell for split, cell in sorted(cells.items()) if cell.has_predictions}
        predictions = {s: self._target.predictions(*cell.predictions) for s, cell in scored.items()}
        self._truths |= {split: one.truth for split, one in predictions.items()}
        whole = self._whole(predictions) if series.is_main else None
        # Splits that were stored without their groups cannot give errors over the rows.
        units = self._splits.units if self._splits else None
        if whole and self._held_out is None and (units is not None or not whole.is_grouped):
            rows = [np.asarray(cells[split].rows) for split in range(self._data.splits)]
            self._held_out = HeldOutRows(np.concatenate(rows), units)
        facts, scores = _facts([cell for split, cell in cells.items() if split >= 0]), {}
        for metric in self.metrics:
            if metric.is_of_predictions:
                own = {split: metric.alone(one) for split, one in predictions.items()}
            else:
                own = {s: cell.measured.get(metric.name, math.nan) for s, cell in scored.items()}
            scores[metric.name] = own
            self._keep(self._estimate(series, metric, predictions, own, **facts), whole)
        return scores, whole

    def finish(self) -> list[Estimate]:
        """Add the guess and the best column, scored on the same rows and in the same way."""
        if any(split >= 0 for split in self._truths):
            self._truths = dict(sorted(self._truths.items()))
            for metric in self.metrics:
                if metric.is_of_predictions:
                    self._add_guess(metric)
            self._add_best_column()
            self.pooling = self._pooling()
        self._truths, self._pulls, self._held_out, self._splits = {}, defaultdict(list), None, None
        return self._estimates

    def _guesses(self, metric: Metric) -> dict[str, BySplit]:
        return self._target.guesses(
            self._truths, metric, self._splits.centres if self._splits else None
        )

    def _add_guess(self, metric: Metric) -> None:
        if not (guesses := self._guesses(metric)):
            return
        key = yardstick_key(self._name, GUESS)
        options = [self._estimate(key, metric, own, subject=name) for name, own in guesses.items()]
        if chance := metric.chance(len(self._data.classes)):
            constant = np.where(np.isnan(options[0].scores), np.nan, chance)
            options.append(Estimate(key, metric, self._data, constant, is_pooled=True))
        best = max(options, key=lambda one: round(metric.sign * one.mean, 12))
        predictions = guesses.get(best.subject) or next(iter(guesses.values()))
        self._keep(best, self._whole(predictions), is_constant=best.subject not in guesses)

    def _add_best_column(self) -> None:
        splits, numbers = self._splits, range(self._data.splits)
        if splits is None or splits.column_scores is None or {*numbers} - {*self._truths}:
            return
        ends = np.cumsum([len(self._truths[split]) for split in numbers])
        if len(splits.column_scores) < ends[-1]:  # A merge has added splits.
            return
        parts = dict(zip(numbers, np.split(splits.column_scores, ends), strict=False))
        key, deciding = yardstick_key(self._name, BEST_COLUMN), self._target.metric(self._deciding)
        own = {s: self._target.from_means(self._truths[s], parts[s], deciding) for s in numbers}
        for metric in self.metrics:
            if metric.is_of_predictions:
                self._keep(
                    self._estimate(key, metric, own, subject=splits.best_column), self._whole(own)
                )

    def _whole(self, predictions: BySplit) -> Predictions | None:
        own = [one for split, one in predictions.items() if split >= 0]
        return Predictions.join(own) if len(own) == self._data.splits else None

    def _estimate(
        self,
        key: CellKey,
        metric: Metric,
        predictions: BySplit,
        scores: Mapping[int, float] | None = None,
        **facts: Any,
    ) -> Estimate:
        values = dict(scores or {split: metric.alone(one) for split, one in predictions.items()})
        lacking = [split for split, one in predictions.items() if not metric.can_score(one)]
        # The halves alone may lack a class, and asking for them must not change the other scores.
        is_pooled = max(lacking, default=-1) >= 0
        pooled = {s: one for s, one in predictions.items() if lacking and (is_pooled or s < 0)}
        for splits, pool in self._repeats(pooled):
            can_score = metric.can_score(pool)
            found = metric.pseudo_values(pool) if can_score else np.full(len(splits), np.nan)
            values |= dict(zip(splits, found, strict=True))
        by_split = np.array([values.get(split, np.nan) for split in range(self._data.splits)])
        halves = None
        if count := self._data.half_splits:
            in_halves = [values.get(split, np.nan) for split in range(-1, -count - 1, -1)]
            halves = np.reshape(in_halves, (-1, HALVINGS, 2)).mean(axis=0)
        return Estimate(
            key, metric, self._data, by_split, is_pooled=is_pooled, halves=halves, **facts
        )

    def _keep(
        self, estimate: Estimate, whole: Predictions | None, is_constant: bool = False
    ) -> None:
        self._estimates.append(estimate)
        metric, rows = estimate.metric, self._held_out
        if not (whole and rows and metric.is_of_predictions) or estimate.is_incomplete:
            return
        pulls, earlier = (
            metric.pulls(whole, rows.units) * (not is_constant),
            self._pulls[metric.name],
        )
        own, divisor = metric.pulls_on_gaps(whole, rows.units, pulls)
        gaps = [norm(own - other) / ((divisor + theirs) / 2 or 1) for other, theirs in earlier]
        estimate.spreads = np.array([*gaps, norm(pulls)])
        estimate.row_df, estimate.least_error = rows.sampling(metric, whole, len(pulls))
        earlier.append((own, divisor))

    def _repeats(self, predictions: BySplit) -> Iterator[tuple[list[int], Predictions]]:
        """Yield each repeat's splits with their predictions. A half of the rows is a repeat too."""

        def repeat(split: int) -> tuple[int, ...]:
            if split < 0:
                return half_split_place(split)[:2]
            return (split * self._data.repeats // self._data.splits,)

        for _, own in itertools.groupby(sorted(predictions, key=repeat), repeat):
            splits = list(own)
            yield splits, Predictions.join([predictions[split] for split in splits])

    def _pooling(self) -> Pooling | None:
        predictions = next(iter(self._guesses(self.metrics[0]).values()), {})
        predictions = {split: one for split, one in predictions.items() if split >= 0}
        if not (lacking := sum(one.lacks_a_class for one in predictions.values())):
            return None
        pools = [pool for _, pool in self._repeats(predictions)]
        counts = np.vstack([pool.class_counts(pool.truth) for pool in pools])
        tested = zip(self._data.classes, counts.T, strict=True)
        return Pooling(
            splits_lacking_a_class=lacking,
            splits_of_one_class=int(np.sum(np.count_nonzero(counts, axis=1) == 1)),
            untested_classes=[name for name, own in tested if not own.any()],
            auc_across_splits=not all(is_ranked_within_splits(pool).all() for pool in pools),
        )


class HeldOutRows:
    """Which of a series' predictions are of one row, and which of one group."""

    def __init__(self, rows: NDArray, units: NDArray | None):
        """`rows` are the predictions' positions in the table, and `units` each row's group."""
        self._rows = np.unique(rows, return_inverse=True)[1]
        self.units = self._rows if units is None else np.unique(units[rows], return_inverse=True)[1]

    def sampling(
        self, metric: Metric, predictions: Predictions, n_pulls: int
    ) -> tuple[float, float]:
        """Return the degrees of freedom, and what one row is worth."""
        weights = metric.row_weights(predictions)
        by_unit, by_row = (np.bincount(own, weights) ** 2 for own in (self.units, self._rows))
        # Satterthwaite's count: a few large groups, or a rare class's few rows, set the variance.
        n_effective = min(by_unit.sum() ** 2 / np.sum(by_unit**2), n_pulls)
        one_row = metric.row_range(predictions) * np.sqrt(np.sum(by_row**2) / by_row.sum())
        return float(n_effective - 1), float(one_row)


def _facts(cells: list[CellResult]) -> dict[str, Any]:
    """Return what a series' estimates share, whatever the metric."""
    statuses = [cell.status for cell in cells]
    facts: dict[str, Any] = {
        "status": next((status for status in PROBLEMS if status in statuses), OK),
        "n_collapsed": statuses.count(COLLAPSED),
    }
    for name in ("width", "fit_seconds", "n_train", "class_weights"):
        if known := [value for cell in cells if (value := getattr(cell, name)) is not None]:
            facts[name] = np.median(known, axis=0)
    return facts
