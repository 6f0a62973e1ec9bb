"""Choosing a dimension and tuned parameters by inner folds of the training rows."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import ParameterGrid

from optifeat.errors import is_full_disk
from optifeat.study.cell import CLASS_AVERAGES, widths_to_try
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.evaluation.fold import (
    CANNOT_FOLLOW_ORDER,
    Fold,
    NotApplicable,
    holding_for,
    losses_among,
)
from optifeat.study.evaluation.metrics import all_metrics
from optifeat.study.evaluation.pooling import pool_of, pseudo_values
from optifeat.study.evaluation.preprocessing import Rows
from optifeat.study.splits.folds import stratified_folds
from optifeat.study.splits.periods import RowPair, inner_forward_splits
from optifeat.study.task import Task


@dataclass(frozen=True)
class Candidate:
    dimension: str
    method: dict[str, Any]
    classifier: dict[str, Any]
    score: float | None = None  # on the inner folds, higher being better


def candidates(
    task: Task, dimension: str, classifier: EstimatorSpec, columns: int
) -> list[Candidate]:
    """List what a cell may choose from, the narrowest first."""
    dimensions = widths_to_try(dimension, columns)
    grids = ParameterGrid(task.spec.tune), ParameterGrid(classifier.tune)
    return [Candidate(*parts) for parts in itertools.product(dimensions, *grids)]


@dataclass
class InnerSearch:
    """Sees the training rows only, and refits everything from preprocessing on in each fold."""

    task: Task
    features: Rows
    labels: NDArray
    groups: NDArray | None
    n_classes: int
    split_seed: int
    fit_seed: int
    on_fit: Callable[[], None]
    times: NDArray | None = None
    _classifier_seconds: float = 0.0  # within the latest choice

    def fold(self, kept: NDArray | slice, test: Rows) -> Fold:
        """Return a fold that learns from the `kept` training rows."""
        train, labels = self.features.take(kept), self.labels[kept]
        groups, times = (None if own is None else own[kept] for own in (self.groups, self.times))
        holding = holding_for(labels, groups, times, self.split_seed)
        return Fold(
            self.task, train, labels, holding, test, self.n_classes, self.fit_seed, self.on_fit
        )

    def best(
        self, options: list[Candidate], classifier: EstimatorSpec, must_score: bool = False
    ) -> Candidate:
        """Return the first of the candidates with the best score."""
        self._classifier_seconds = 0.0
        if len(options) == 1 and not must_score:
            return options[0]
        scores: dict[int, float] = {}
        errors: list[Exception] = []
        for position, option in enumerate(options):
            try:
                scores[position] = self._score(option, classifier)
            except Exception as error:
                if is_full_disk(error):
                    raise
                errors.append(error)
        failures = [error for error in errors if not isinstance(error, NotApplicable)]
        if not scores:
            raise (failures or errors)[0]
        if failures:
            message = f"{len(failures)} of {len(options)} candidates failed: {failures[0]}"
            warnings.warn(message, stacklevel=1)
        position = max(scores, key=scores.__getitem__)
        return replace(options[position], score=float(scores[position]))

    def fit_seconds(self, options: list[Candidate]) -> float:
        """Return the time of the fits behind the latest choice, whichever cell made them."""
        asked = [(option.dimension, option.method) for option in options]
        transforms = sum(fold.seconds_spent_on(asked) for _, fold in self._folds)
        return transforms + self._classifier_seconds

    @cached_property
    def _folds(self) -> list[tuple[NDArray, Fold]]:
        pairs = self._row_pairs()
        return [(test, self.fold(kept, self.features.take(test))) for kept, test in pairs]

    def _row_pairs(self) -> list[RowPair]:
        if self.times is not None:
            count, seed = self.task.inner_folds, self.split_seed
            if pairs := inner_forward_splits(self.times, self.labels, self.groups, count, seed):
                return pairs
            warnings.warn(CANNOT_FOLLOW_ORDER, stacklevel=1)
        every = np.arange(len(self.labels))
        return [(np.delete(every, held_out), held_out) for held_out in self._held_out()]

    def _held_out(self) -> list[NDArray]:
        count, labels = self.task.inner_folds, self.labels
        if self.groups is not None:
            if len(set(self.groups)) > 1:
                folds = stratified_folds(labels, self.groups, count, self.split_seed)
                if all(len(set(np.delete(labels, held_out))) > 1 for held_out in folds):
                    return folds
            warnings.warn(
                "The inner folds cannot respect groups: too few of them hold each class. They "
                "divide the rows instead, and may overfit.",
                stacklevel=1,
            )
        return stratified_folds(labels, None, count, self.split_seed)

    def _score(self, option: Candidate, classifier: EstimatorSpec) -> float:
        """Score all held-out predictions together, since one fold may lack a small class."""
        # The choice is among the classes of these training rows, which may lack one of the table's.
        classes, truth, sizes = np.unique(self.labels, return_inverse=True, return_counts=True)
        splits = []
        for held_out, fold in self._folds:
            outputs = fold.transform(option.dimension, option.method)
            result = fold.classify(outputs, classifier, option.classifier)
            self._classifier_seconds += result.fit_seconds
            predicted = np.searchsorted(classes, result.predicted)
            splits.append((truth[held_out], predicted, result.class_scores[:, classes]))
        pool, metric = pool_of(splits, sizes, self.groups is not None), self.task.metric
        if metric in CLASS_AVERAGES and len(np.unique(pool.truth)) < len(classes):
            message = f"The inner periods lack a class, so accuracy chose in place of {metric}."
            warnings.warn(message, stacklevel=1)
            metric = "accuracy"
        if metric in CLASS_AVERAGES:
            # Rounded, so that a tie stays a tie and goes to the first candidate.
            score = pseudo_values(pool, metric).mean().round(12)
        else:
            losses = losses_among(self.task, classes)
            score = all_metrics(pool.truth, pool.predicted, pool.class_scores, losses)[metric]
        if np.isnan(score):
            raise ValueError(f"{self.task.metric} needs a classifier that gives class scores")
        return -score if self.task.metric == "loss" else score
