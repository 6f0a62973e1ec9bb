"""Choosing a dimension, parameters and a decision rule by inner folds of the training rows."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optifeat.data.encoding import Rows
from optifeat.errors import is_full_disk
from optifeat.study.cell import widths_to_try
from optifeat.study.decisions import Decider
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.evaluation.fold import CANNOT_FOLLOW_ORDER, Fold, NotApplicable, holding_for
from optifeat.study.experiment import Experiment
from optifeat.study.metrics import Metric
from optifeat.study.predictions import Predictions
from optifeat.study.splits.folds import sample_rows, stratified_folds
from optifeat.study.splits.periods import RowPair, inner_forward_splits
from optifeat.study.targets import Target

InnerFold = tuple[NDArray, NDArray, Fold]  # with the rows that it learns from, and those held out


@dataclass(frozen=True)
class Configuration:
    """All that inner folds may choose for a cell."""

    dimension: str
    method: dict[str, Any]
    classifier: dict[str, Any]
    score: float | None = None  # on the inner folds, higher being better
    decider: Decider | None = None


@dataclass
class InnerSearch:
    """Sees the training rows only, and refits everything from preprocessing on in each fold.

    `target` and `labels` are as those rows show them.
    """

    experiment: Experiment
    target: Target
    metric: Metric
    features: Rows
    labels: NDArray
    groups: NDArray | None
    split_seed: int
    fit_seed: int
    on_fit: Callable[[], None] = lambda: None
    times: NDArray | None = None
    _classifier_seconds: float = 0.0  # within the latest choice

    def fold(self, kept: NDArray | slice, test: Rows) -> Fold:
        """Return a fold that learns from the `kept` training rows."""
        train, labels = self.features.take(kept), self.labels[kept]
        groups, times = (None if own is None else own[kept] for own in (self.groups, self.times))
        holding = holding_for(self._strata[kept], groups, times, self.split_seed)
        parts = self.target, self.metric, self.fit_seed, self.on_fit
        return Fold(self.experiment, train, labels, holding, test, *parts)

    def options(
        self, dimension: str, classifier: EstimatorSpec, n_columns: int
    ) -> list[Configuration]:
        """List what a cell may choose from, the narrowest first."""
        specs = self.experiment.spec, classifier
        own = [spec.choices(self.split_seed + place) for place, spec in enumerate(specs)]
        pairs = list(itertools.product(*own))
        if any(spec.is_searched_at_random for spec in specs):  # One budget serves both.
            both = zip(*map(itertools.cycle, own), strict=True)
            pairs = list(itertools.islice(both, max(map(len, own))))
        widths = widths_to_try(dimension, n_columns)
        return [Configuration(width, first, second) for width in widths for first, second in pairs]

    def best(
        self, options: list[Configuration], classifier: EstimatorSpec, must_score: bool = False
    ) -> Configuration:
        """Return the first of those with the best score."""
        self._classifier_seconds = 0.0
        if len(options) == 1 and not must_score:
            return options[0]
        is_width_given = len({option.dimension for option in options}) == 1
        scored: list[Configuration] = []
        errors: list[Exception] = []
        for option in options:
            try:
                scored.append(self._scored(option, classifier, is_width_given))
            except Exception as error:
                if is_full_disk(error):
                    raise
                errors.append(error)
        failures = [error for error in errors if not isinstance(error, NotApplicable)]
        if not scored:
            raise (failures or errors)[0]
        if failures:
            message = f"{len(failures)} of {len(options)} candidates failed: {failures[0]}"
            warnings.warn(message, stacklevel=1)
        return max(scored, key=lambda one: one.score or 0)

    def fit_seconds(self, options: list[Configuration]) -> float:
        """Return the time of the fits behind the latest choice, whichever cell made them."""
        asked = [(option.dimension, option.method) for option in options]
        transforms = sum(fold.seconds_spent_on(asked) for _, _, fold in self.folds)
        return transforms + self._classifier_seconds

    @cached_property
    def folds(self) -> list[InnerFold]:
        is_used = np.zeros(len(self.labels), bool)
        is_used[sample_rows(self._strata, self.experiment.inner_rows, self.split_seed)] = True
        pairs = [(kept[is_used[kept]], test[is_used[test]]) for kept, test in self._row_pairs()]
        return list(self._folds_of(self._usable(pairs)))

    @cached_property
    def _strata(self) -> NDArray:
        return self.target.strata(self.labels)

    def _row_pairs(self) -> list[RowPair]:
        if self.times is not None:
            count, seed = self.experiment.inner_folds, self.split_seed
            if pairs := inner_forward_splits(self.times, self._strata, self.groups, count, seed):
                return pairs
            warnings.warn(CANNOT_FOLLOW_ORDER, stacklevel=1)
        every = np.arange(len(self.labels))
        return [(np.delete(every, held_out), held_out) for held_out in self._held_out()]

    def _held_out(self) -> list[NDArray]:
        count, labels = self.experiment.inner_folds, self._strata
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

    def on_a_sample(self, n_rows: int) -> "InnerSearch":
        return replace(self, experiment=self.experiment.model_copy(update={"inner_rows": n_rows}))

    def held_out(
        self, option: Configuration, classifier: EstimatorSpec, n_folds: int, enough: int
    ) -> Predictions:
        """Predict by folds of all the rows, made one at a time, until `enough` are held out."""
        search = replace(
            self, experiment=self.experiment.model_copy(update={"inner_folds": n_folds})
        )
        pairs = search._usable(search._row_pairs())[::-1]  # The latest period comes first.
        n_needed = 1 + np.searchsorted(np.cumsum([len(test) for _, test in pairs]), enough)
        pairs = [(kept, test[:: 1 + len(test) // (4 * enough)]) for kept, test in pairs[:n_needed]]
        return self._predictions(self._folds_of(pairs), option, classifier, is_width_given=True)

    def _usable(self, pairs: list[RowPair]) -> list[RowPair]:
        return [
            (kept, test) for kept, test in pairs if len(test) and len(set(self._strata[kept])) > 1
        ]

    def _folds_of(self, pairs: list[RowPair]) -> Iterator[InnerFold]:
        return ((kept, test, self.fold(kept, self.features.take(test))) for kept, test in pairs)

    def _predictions(
        self,
        folds: Iterable[InnerFold],
        option: Configuration,
        classifier: EstimatorSpec,
        is_width_given: bool,
    ) -> Predictions:
        splits = []
        for _, test, fold in folds:
            transform = fold.nearest_transform if is_width_given else fold.transform
            own = fold.predict(
                transform(option.dimension, option.method), classifier, option.classifier
            )
            self._classifier_seconds += own.fit_seconds
            splits.append(
                self.target.predictions(self.labels[test], own.predicted, own.class_scores)
            )
        return Predictions.join(splits)

    def _scored(
        self, option: Configuration, classifier: EstimatorSpec, is_width_given: bool
    ) -> Configuration:
        """Score all held-out predictions together, since one fold may lack a small class."""
        metric, decider = self.metric, None
        held_out = self._predictions(self.folds, option, classifier, is_width_given)
        if self.experiment.needs_rule:
            decider = Decider.fit(metric, held_out)
            decided, probabilities = decider.decide(held_out.predicted, held_out.class_scores)
            held_out = replace(held_out, predicted=decided, class_scores=probabilities)
        if not metric.can_score(held_out):
            metric = self.target.metric(self.target.default_metric)
            message = (
                f"The inner periods lack a class, so {metric} chose in place of {self.metric}."
            )
            warnings.warn(message, stacklevel=1)
        if np.isnan(score := metric.pooled(held_out)):
            raise ValueError(f"{metric} needs a classifier that gives class scores")
        # Rounded, so that a tie stays a tie and goes to the first option.
        return replace(option, score=float(f"{metric.sign * score:.12g}"), decider=decider)
