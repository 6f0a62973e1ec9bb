"""Computing cells: one split x dimension x classifier of a method on a data set."""

import itertools
import json
import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from optifeat.data.table import Table
from optifeat.errors import is_full_disk
from optifeat.study.cell import FAILED, NOT_APPLICABLE, OK, PICTURED_SPLIT, Cell
from optifeat.study.digests import seed_from
from optifeat.study.evaluation.fold import Fold, NotApplicable, Outputs
from optifeat.study.evaluation.preprocessing import Rows, as_rows, categories_of
from optifeat.study.evaluation.selection import InnerSearch, candidates
from optifeat.study.splits.split_file import Splits
from optifeat.study.splits.splitting import inner_groups
from optifeat.study.task import CellKey, Job


def evaluate(
    job: Job, table: Table, splits: Splits, keys: list[CellKey], on_fit: Callable[[], None]
) -> Iterator[Cell]:
    """Yield one cell a key, in order. An estimator's error costs only the cell it occurs in."""
    labels = np.unique(table.labels, return_inverse=True)[1]
    rows = as_rows(table.features, categories_of(table.features))
    groups = inner_groups(table)
    for split, own_keys in itertools.groupby(keys, key=lambda key: key.split):
        run = _SplitRun(job, rows, groups, labels, split, *splits.rows(split), on_fit)
        for key in own_keys:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                try:
                    cell = run.cell(key)
                except NotApplicable as error:
                    cell = Cell(*job.stored_as(key), NOT_APPLICABLE, _brief(error))
                except Exception as error:
                    if is_full_disk(error):
                        raise
                    traceback.print_exc()
                    reason = f"{type(error).__name__}: {_brief(error)}"
                    if "Negative values" in reason and job.task.scaling != "none":
                        reason += " Scaling makes them: give the method `scaling: none`."
                    cell = Cell(*job.stored_as(key), FAILED, reason)
            cell.warning = "; ".join(sorted({_brief(item.message) for item in caught})[:3])
            yield cell


class _SplitRun:
    def __init__(
        self,
        job: Job,
        rows: Rows,
        groups: NDArray | None,
        labels: NDArray,
        split: int,
        train: NDArray,
        test: NDArray,
        on_fit: Callable[[], None],
    ):
        task = job.task
        self._job, self._test, self._truth = job, test, labels[test]
        self._test_features = rows.take(test)
        self._search = InnerSearch(
            task,
            rows.take(train),
            labels[train],
            None if groups is None else groups[train],
            n_classes=labels.max() + 1,
            # Every method gets the same inner folds, as it gets the same splits.
            split_seed=seed_from(task.seed, task.dataset, split, "inner"),
            fit_seed=seed_from(task.seed, task.dataset, split, "fit", task.method),
            on_fit=on_fit,
        )

    @cached_property
    def _fold(self) -> Fold:
        return self._search.fold(slice(None), self._test_features)

    def cell(self, key: CellKey) -> Cell:
        classifier = self._job.classifiers[key.classifier]
        options = candidates(self._job.task, key.dimension, classifier, self._fold.columns)
        chosen = self._search.best(options, classifier)
        outputs = self._fold.transform(chosen.dimension, chosen.method)
        result = self._fold.classify(outputs, classifier, chosen.classifier)
        tuned = chosen.method | {f"classifier.{k}": v for k, v in chosen.classifier.items()}
        return Cell(
            *self._job.stored_as(key),
            OK,
            width=outputs.train.shape[1],
            k=result.k,
            tuned=json.dumps(tuned) if tuned else "",
            fit_seconds=outputs.fit_seconds
            + result.fit_seconds
            + self._search.fit_seconds(options),
            rows=self._test,
            truth=self._truth,
            predicted=result.predicted,
            class_scores=result.class_scores.ravel(),
            embedding=_picture(outputs).ravel() if key.split == PICTURED_SPLIT else None,
        )


def _picture(outputs: Outputs) -> NDArray:
    """Return the test rows in two columns: a wider output along its first principal axes."""
    width = outputs.train.shape[1]
    if width <= 2:
        return np.pad(outputs.test, [(0, 0), (0, 2 - width)])
    with np.errstate(invalid="ignore"):  # Constant outputs have no variance to share out.
        return PCA(2, random_state=0).fit(outputs.train).transform(outputs.test)


def _brief(message: object) -> str:
    return " ".join(str(message).split())[:300]
