"""Scoring cells: scores.csv, and the tables beside it that the report's tests need."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.files import atomic_path, sha256_of, write_text
from optifeat.study.cell import AUTO, CLASS_AVERAGES, FULL, OK, PICTURED_SPLIT, CellKey, CellResult
from optifeat.study.evaluation.metrics import all_metrics
from optifeat.study.evaluation.pooling import Pool, is_ranked_within_splits, pool_of, pseudo_values
from optifeat.study.splits.split_file import half_split_place
from optifeat.study.store.details import Details, details_of, write_entries
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.record import Pooling, Record
from optifeat.study.store.row_errors import RowErrors
from optifeat.study.store.scores import (
    COLUMNS,
    GUESS_COLUMNS,
    HALF_COLUMNS,
    HIT_COLUMNS,
    PICTURE_COLUMNS,
    POOLED_COLUMNS,
    ROW_ERROR_COLUMNS,
    write_scores,
)

MOST_CLASSES = 100
_KEPT = ("status", "width", "k", "fit_seconds", "peak_mb", "tuned", "reason", "warning")
_PICTURED_DIMENSIONS = ("2", AUTO, FULL)  # by preference
_MOST_PICTURED_ROWS = 500

Row = dict[str, Any]
Predictions = tuple[NDArray, NDArray, NDArray]  # truth, predicted classes and class scores


class ScoreTables:
    """Takes the series of one data set after another. `units` are those of its stored splits."""

    def __init__(self, record: Record, units: Callable[[str], NDArray | None] = lambda _: None):
        self._record, self._units = record, units
        self._details: list[Details] = []
        self._row_errors: list[Row] = []
        self._gathering: dict[str, RowErrors] = {}  # of the latest data set alone, to save memory
        self.scores: list[Row] = []
        self._pooled: list[Row] = []
        self._halves: list[Row] = []
        self._hits: list[Row] = []
        self._pictures: list[pd.DataFrame] = []
        self._truths: dict[str, dict[int, NDArray]] = defaultdict(dict)  # by data set and split

    def add_task(self, results: dict[CellKey, CellResult]) -> None:
        """Score the cells of one method on one data set."""
        by_series: dict[CellKey, dict[int, CellResult]] = defaultdict(dict)
        for key, result in results.items():
            by_series[key.series][key.split] = result
        for series, by_split in by_series.items():
            self.add_series(series, by_split)
        self._add_picture(results)

    def add_series(self, series: CellKey, by_split: dict[int, CellResult]) -> None:
        dataset = series.dataset
        predictions = {s: _shaped(one) for s, one in by_split.items() if one.status == OK}
        self._truths[dataset] |= {s: one[0] for s, one in predictions.items() if s >= 0}
        losses = self._record.loss_matrix(dataset)
        pooled = self._pseudo_values(dataset, predictions)
        for split in sorted(by_split):
            row = series._replace(split=split)._asdict()
            row |= {name: getattr(by_split[split], name) for name in _KEPT}
            if found := predictions.get(split):
                row |= all_metrics(*found, losses)
                if self._record.datasets[dataset].splits == 1:
                    self._hits.append(row | {"hits": _hits(found)})
            if split < 0:
                place = zip(("halving", "half", "split"), half_split_place(split), strict=True)
                self._halves.append(row | pooled.get(split, {}) | dict(place))
                continue
            self.scores.append(row)
            if split in pooled:
                self._pooled.append(row | pooled[split])
        splits = range(self._record.datasets[dataset].splits)
        if series.is_main and all(split in predictions for split in splits):
            self._add_rows(series, [by_split[split] for split in splits])

    def _add_rows(self, series: CellKey, cells: list[CellResult]) -> None:
        """Keep what the report needs of a whole series' held-out rows."""
        record, dataset = self._record, series.dataset
        data = record.datasets[dataset]
        has_details = record.has_details(dataset) and len(data.classes) <= MOST_CLASSES
        has_errors = data.splits == 1 or record.report.test == "calibrated"
        if not (has_details or has_errors):
            return
        pool = self._pool(dataset, [_shaped(cell) for cell in cells])
        if has_details:
            self._details.append(details_of(series, pool))  # type: ignore[arg-type]
        if has_errors and dataset not in self._gathering:
            self._finish_row_errors()
            # Splits that were stored without their groups cannot give these errors.
            if (units := self._units(dataset)) is not None or not data.groups:
                rows = np.concatenate([np.asarray(cell.rows) for cell in cells])
                self._gathering[dataset] = RowErrors(rows, units, record.loss_matrix(dataset))
        if dataset in self._gathering:
            self._gathering[dataset].add(series, pool)

    def _finish_row_errors(self) -> None:
        for dataset, errors in self._gathering.items():
            for guess in self._guesses_worth_scoring(dataset):
                pool = self._pool(dataset, list(self._guessing(dataset, guess).values()))
                errors.add(CellKey(dataset, str(guess), "", ""), pool)
            self._row_errors += errors.table_rows()
        self._gathering = {}

    def _pool(self, dataset: str, predictions: list[Predictions]) -> Pool:
        entry = self._record.entry(dataset)
        sizes = np.array(self._record.datasets[dataset].class_sizes)
        return pool_of(predictions, sizes, bool(entry.get("groups") or entry.get("folds")))

    def write(self, layout: Layout, **outcome: object) -> None:
        """Write the tables, and last the record with its `outcome`, which vouches for them."""
        if self._pictures:
            with atomic_path(layout.pictures) as scratch:
                pd.concat(self._pictures)[PICTURE_COLUMNS].to_parquet(scratch, index=False)
        if self._details:
            write_entries(layout.details, Details, self._details)
        self._finish_row_errors()
        for rows, columns, path in (
            (self._row_errors, ROW_ERROR_COLUMNS, layout.row_errors),
            (self._halves, HALF_COLUMNS, layout.halves),
            (self._hits, HIT_COLUMNS, layout.hits),
            (self._pooled, POOLED_COLUMNS, layout.pooled),
            (list(self._guesses()), GUESS_COLUMNS, layout.guesses),
            (self.scores, COLUMNS, layout.scores),
        ):
            if rows:
                write_scores(pd.DataFrame(rows, columns=columns), path)
        pooling = {name: found for name in self._truths if (found := self._pooling(name))}
        record = self._record.model_copy(
            update=outcome
            | {
                "format_version": FORMAT_VERSION,
                "pooling": pooling,
                "scores_sha256": sha256_of(layout.scores),
            }
        )
        write_text(layout.record, record.model_dump_json(indent=1) + "\n")

    def _add_picture(self, results: dict[CellKey, CellResult]) -> None:
        """Keep the test rows of one dimension, under the first classifier that has them."""
        pictured = {
            key.dimension: key
            for key, result in reversed(results.items())
            if key.split == PICTURED_SPLIT and key.is_main and result.status == OK
        }
        preferred = (pictured[d] for d in (*_PICTURED_DIMENSIONS, *pictured) if d in pictured)
        if (key := next(preferred, None)) is None:
            return
        result, classes = results[key], np.array(self._record.datasets[key.dataset].classes)
        assert result.embedding is not None
        x, y = result.embedding.reshape(-1, 2).T
        picture = pd.DataFrame(key._asdict() | {"x": x, "y": y, "label": classes[result.truth]})
        self._pictures.append(picture.sample(min(len(x), _MOST_PICTURED_ROWS), random_state=0))

    def _repeats(
        self, dataset: str, predictions: dict[int, Predictions]
    ) -> Iterator[tuple[list[int], Pool]]:
        """Yield each repeat's splits with their pool. A half of the rows counts as a repeat."""
        data = self._record.datasets[dataset]

        def repeat(split: int) -> tuple[int, ...]:
            if split < 0:
                return half_split_place(split)[:2]
            return (split * data.repeats // data.splits,)

        for _, own in itertools.groupby(sorted(predictions, key=repeat), repeat):
            splits = list(own)
            yield splits, self._pool(dataset, [predictions[split] for split in splits])

    def _pseudo_values(self, dataset: str, predictions: dict[int, Predictions]) -> dict[int, Row]:
        """Return the pooled metrics by split, if any split lacks a class."""
        lacking = [split for split, one in predictions.items() if _lacks_a_class(one)]
        if not lacking:
            return {}
        # The halves alone may lack one, and asking for them must not change the other scores.
        wanted = {s: one for s, one in predictions.items() if s < 0 or max(lacking) >= 0}
        values: dict[int, Row] = defaultdict(dict)
        for splits, pool in self._repeats(dataset, wanted):
            for metric in CLASS_AVERAGES:
                for split, value in zip(splits, pseudo_values(pool, metric), strict=True):
                    values[split][metric] = value
        return dict(values)

    def _guessing(self, dataset: str, guess: int) -> dict[int, Predictions]:
        n_classes = len(self._record.datasets[dataset].classes)
        return {
            split: (truth, np.full(len(truth), guess), np.zeros((len(truth), n_classes)))
            for split, truth in sorted(self._truths[dataset].items())
        }

    def _guesses(self) -> Iterator[Row]:
        """Score the constant guesses on the very test rows, and in the very way, of the methods."""
        for dataset in self._truths:
            losses = self._record.loss_matrix(dataset)
            for guess in self._guesses_worth_scoring(dataset):
                predictions = self._guessing(dataset, guess)
                pooled = self._pseudo_values(dataset, predictions)
                for split, found in predictions.items():
                    hits = _hits(found) if self._record.datasets[dataset].splits == 1 else ""
                    names = {"dataset": dataset, "guess": guess, "split": split, "hits": hits}
                    yield names | all_metrics(*found, losses) | pooled.get(split, {})

    def _guesses_worth_scoring(self, dataset: str) -> list[int]:
        """The table's largest class, and the best on the test rows in accuracy and in loss."""
        sizes, losses = (
            self._record.datasets[dataset].class_sizes,
            self._record.loss_matrix(dataset),
        )
        shares = np.zeros(len(sizes))
        for truth in self._truths[dataset].values():
            shares += np.bincount(truth, minlength=len(sizes)) / len(truth)
        cheapest = np.argmax(shares) if losses is None else np.argmin(losses @ shares)
        return sorted({int(np.argmax(sizes)), int(np.argmax(shares)), int(cheapest)})

    def _pooling(self, dataset: str) -> Pooling | None:
        predictions = self._guessing(dataset, 0)
        if not (lacking := sum(map(_lacks_a_class, predictions.values()))):
            return None
        pools = [pool for _, pool in self._repeats(dataset, predictions)]
        counts = np.vstack([pool.class_counts(pool.truth) for pool in pools])
        tested = zip(self._record.datasets[dataset].classes, counts.T, strict=True)
        return Pooling(
            splits_lacking_a_class=lacking,
            splits_of_one_class=int(np.sum(np.count_nonzero(counts, axis=1) == 1)),
            untested_classes=[name for name, own in tested if not own.any()],
            auc_across_splits=not all(is_ranked_within_splits(pool).all() for pool in pools),
        )


def _lacks_a_class(predictions: Predictions) -> bool:
    truth, _, class_scores = predictions
    return not np.bincount(truth, minlength=class_scores.shape[1]).all()


def _shaped(cell: CellResult) -> Predictions:
    truth, predicted, scores = cell.predictions
    return truth, predicted, scores.reshape(len(truth), -1)


def _hits(predictions: Predictions) -> str:
    truth, predicted, _ = predictions
    return "".join(np.where(truth == predicted, "1", "0"))
