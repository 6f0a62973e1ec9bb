"""Computing cells: fitting a method and a classifier on a split, and predicting its test rows."""

import itertools
import json
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from optifeat.data.encoding import Encoding, Rows, rows_of
from optifeat.data.table import Table
from optifeat.errors import is_full_disk
from optifeat.study.cell import (
    COLLAPSED,
    FAILED,
    MOST_PICTURED_ROWS,
    NOT_APPLICABLE,
    OK,
    PICTURED_SPLIT,
    CellKey,
    CellResult,
)
from optifeat.study.digests import seed_from
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.evaluation.fold import Fold, NotApplicable, Outputs
from optifeat.study.evaluation.pictures import held_out_places, in_two_columns
from optifeat.study.evaluation.probes import ShuffledRows, loadings, shuffled_labels
from optifeat.study.evaluation.selection import Configuration, InnerSearch
from optifeat.study.experiment import Experiment
from optifeat.study.metrics.users import EmbeddingMetric
from optifeat.study.splits.folds import by_first_appearance, inner_groups, proportional_order
from optifeat.study.splits.protocol import n_rows_at
from optifeat.study.splits.split_file import TEST, Splits
from optifeat.study.targets import Target, target_of

_BLOWN_UP, _ROWS_TO_JUDGE = 1e7, 200


def evaluate(
    experiment: Experiment,
    classifiers: dict[str, EstimatorSpec],
    table: Table,
    splits: Splits,
    keys: list[CellKey],
    on_fit: Callable[[], None],
) -> Iterator[CellResult]:
    """Yield one result a key, in order. An estimator's error costs only the cell it occurs in."""
    plain = rows_of(table)
    groups = inner_groups(table)
    target = target_of(table.labels, experiment.loss_matrix, groups is not None)
    labels, metric = target.encode(table.labels), target.metric(experiment.metric)
    if experiment.label_shuffle:
        labels = shuffled_labels(
            labels, groups, seed_from(experiment.seed, experiment.label_shuffle)
        )
    strata = target.strata(labels)

    @lru_cache(maxsize=1)
    def with_noise(n_columns: int) -> Rows:
        # Drawn column by column, so that each table holds those with less noise.
        random = np.random.default_rng(seed_from(experiment.seed, experiment.dataset, "noise"))
        noise = random.standard_normal((n_columns, len(labels))).T
        return plain._replace(numeric=np.hstack([plain.numeric, noise]))

    def outer_fold(shared: CellKey, most_rows: int | None) -> _OuterFold:
        rows = with_noise(shared.noise_columns) if shared.noise_columns else plain
        train, test = splits.rows(shared.split)
        wanted = n_rows_at(shared.train_size, len(train))
        seed = seed_from(experiment.seed, experiment.dataset, shared.split, "train size")
        train = _nested_subset(train, strata, min(wanted, most_rows or wanted), seed)
        seen, training_labels = target.among(labels[train])
        search = InnerSearch(
            experiment.at_variant(shared.variant),
            seen,
            metric,
            rows.take(train),
            training_labels,
            None if groups is None else groups[train],
            # Every method gets the same inner folds, as it gets the same splits.
            split_seed=seed_from(experiment.seed, experiment.dataset, shared.split, "inner"),
            fit_seed=seed_from(
                experiment.seed, experiment.dataset, shared.split, "fit", experiment.method
            ),
            on_fit=on_fit,
            times=None if table.times is None else table.times[train],
        )
        shuffled = None
        if experiment.probe == "columns":
            # In time a column may drift, so its other values come from the same period.
            is_held_out = (splits.roles == TEST).any(axis=0)
            donors = np.flatnonzero(is_held_out) if table.times is None else test
            width = Encoding(
                search.features.take(slice(None, None, 1 + len(train) // 5000)), "none"
            ).width
            shuffled = ShuffledRows.of(rows, test, donors, strata, width, seed)
            test = shuffled.positions
        features = shuffled.taken_from(rows) if shuffled else rows.take(test)
        return _OuterFold(
            search, target, features, test, labels[test], len(train) < wanted, shuffled
        )

    # Cells with the same rows come together, and share their fits.
    fold_for = lru_cache(maxsize=len({None, *experiment.max_rows.values()}))(outer_fold)
    for shared, own_keys in itertools.groupby(keys, _shared_part):
        for key in own_keys:
            outer = fold_for(shared, experiment.max_rows.get(key.classifier))
            yield _guarded(outer, key, classifiers[key.classifier])
        del outer
        fold_for.cache_clear()


def _shared_part(key: CellKey) -> CellKey:
    """Cells that agree in this have the same rows, and share their fits."""
    return key._replace(classifier="", dimension="")


def _nested_subset(train: NDArray, strata: NDArray, n_rows: int, seed: int) -> NDArray:
    """Take the start of one stratified shuffle, so that each size holds the smaller ones."""
    if n_rows == len(train):
        return train
    order = proportional_order(by_first_appearance(strata[train]), np.random.default_rng(seed), 2)
    return train[np.sort(order[:n_rows])]


@dataclass
class _OuterFold:
    search: InnerSearch
    target: Target  # the whole table's
    test_features: Rows
    test: NDArray
    truth: NDArray
    is_thinned: bool  # by a pipeline's own `max_rows`
    shuffled: ShuffledRows | None

    @cached_property
    def _fold(self) -> Fold:
        return self.search.fold(slice(None), self.test_features)

    def result(self, key: CellKey, classifier: EstimatorSpec) -> CellResult:
        options = self.search.options(key.dimension, classifier, self._fold.columns)
        if len(options) == 1:  # Before any inner fit, in case the width does not apply.
            self._fold.transform(options[0].dimension, options[0].method)
        must_score = bool(key.variant) or self.search.experiment.needs_rule
        chosen = self.search.best(options, classifier, must_score)
        outputs = self._fold.transform(chosen.dimension, chosen.method)
        answers = self._fold.predict(outputs, classifier, chosen.classifier)
        predicted, scores, weights = answers.predicted, answers.class_scores, None
        if chosen.decider is not None:
            predicted, scores = chosen.decider.decide(predicted, scores)
            # A rule for fewer classes than the table has is no example of the others.
            if len(chosen.decider.rule.weights) == self.target.n_classes:
                weights = chosen.decider.rule.weights
        seen = self.search.target
        predicted, scores = self.target.translated(seen, predicted, scores)
        measures = {
            name: EmbeddingMetric(name).measure(self._fold.inputs.test, outputs.test)
            for name in self.search.experiment.embedding_metrics
        }
        tuned = chosen.method | {f"classifier.{k}": v for k, v in chosen.classifier.items()}
        own_seconds = outputs.fit_seconds + answers.fit_seconds
        inner_seconds = 0.0 if chosen.score is None else self.search.fit_seconds(options)
        collapse = _collapse(self._fold.inputs.train, outputs.train)
        result = CellResult(
            COLLAPSED if collapse else OK,
            collapse,
            n_train=len(outputs.train) if self.is_thinned else None,
            width=outputs.train.shape[1],
            k=answers.k,
            tuned=json.dumps(tuned) if tuned else "",
            fit_seconds=own_seconds + inner_seconds,
            inner_score=chosen.score if key.variant else None,
            inner_seconds=inner_seconds if key.variant else None,
            rows=self.test,
            truth=self.truth,
            predicted=predicted,
            class_scores=scores.ravel(),
            class_weights=weights,
            measures=json.dumps(measures) if measures else None,
        )
        if self.search.experiment.probe:
            numeric = self._fold.inputs.train[:, : self.test_features.numeric.shape[1]]
            result.insight = (
                self.shuffled.effects(self.target.predictions(*result.predictions))
                if self.shuffled
                else loadings(numeric, outputs.train)
            )
        elif key.split == PICTURED_SPLIT and not self.search.experiment.label_shuffle:
            self._add_picture(result, key, chosen, outputs)
        return result

    def _add_picture(
        self, result: CellResult, key: CellKey, chosen: Configuration, outputs: Outputs
    ) -> None:
        search, (train, test) = self.search, in_two_columns(outputs)
        result.embedding = test.ravel()
        is_wanted = key.dimension in search.experiment.pictured and key._replace(variant="").is_main
        if is_wanted and len(train) <= MOST_PICTURED_ROWS:
            no_scores = np.zeros((len(train), 1))
            y = self.target.translated(search.target, search.labels, no_scores)[0]
            rows = np.column_stack([held_out_places(search, chosen, outputs, train), y])
            result.training_embedding = rows[np.isfinite(rows).all(axis=1)].ravel()


def _guarded(outer: _OuterFold, key: CellKey, classifier: EstimatorSpec) -> CellResult:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = outer.result(key, classifier)
        except NotApplicable as error:
            result = CellResult(NOT_APPLICABLE, _brief(error))
        except Exception as error:
            if is_full_disk(error):
                raise
            traceback.print_exc()
            reason = f"{type(error).__name__}: {_brief(error)}"
            if "Negative values" in reason and outer.search.experiment.scaling != "none":
                reason += " Scaling makes them: give the method `scaling: none`."
            result = CellResult(FAILED, reason)
    result.warning = "; ".join(sorted({_brief(item.message) for item in caught})[:3])
    return result


def _collapse(inputs: NDArray, outputs: NDArray) -> str:
    """Say how a fit has broken down, if its outputs show that it has."""
    step = 1 + len(outputs) // _ROWS_TO_JUDGE
    before, after = (np.ptp(rows, axis=0).max() for rows in (inputs, outputs))
    if before and after <= 1e-14 * np.abs(outputs[0]).max():
        return "its outputs are the same for every row"
    if after > _BLOWN_UP * before > 0 and outputs.shape[1] > 1:
        first, second, *_ = np.linalg.svdvals(outputs[::step] - outputs[::step].mean(axis=0))
        if first > _BLOWN_UP * second:
            return f"one direction of its outputs has a spread of {after:.0e}, and drowns the rest"
    return ""


def _brief(message: object) -> str:
    return " ".join(str(message).split())[:300]
