"""A study's method, with its preprocessing, fitted on all the rows for use on new ones."""

import os
import shlex
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from optifeat.data.encoding import rows_of
from optifeat.data.fetch import fetch_table
from optifeat.data.preprocessor import TablePreprocessor
from optifeat.data.table import CLASSIFICATION, Table, read_table
from optifeat.errors import InputError, about, suggest
from optifeat.study.cell import AUTO, FULL, NEEDS_CLASSES
from optifeat.study.config.experiments import (
    check_classifier,
    dimension_param,
    loss_matrix,
    make_experiment,
)
from optifeat.study.config.loading import load_study, with_suites_expanded
from optifeat.study.config.model import Study, dimension_name
from optifeat.study.config.presets import CLASSIFIERS
from optifeat.study.decisions import Decider
from optifeat.study.digests import seed_from
from optifeat.study.estimators.groups import Holding, fit_arguments, ignoring_groups, ignoring_order
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec, allow_imports_from
from optifeat.study.evaluation.fold import NotApplicable, holding_for
from optifeat.study.evaluation.selection import InnerSearch
from optifeat.study.intervals import PredictionInterval
from optifeat.study.pipeline_steps import IntervalRegressor, RuledClassifier, UnitScale
from optifeat.study.splits.folds import inner_groups, sample_rows, strata_of
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout
from optifeat.study.targets import target_of

# A rule or an interval is learned on this many folds, or on the first that hold enough rows out.
_FOLDS, _ENOUGH_ROWS = 5, 5000


def fit_pipeline(
    study: str | os.PathLike[str],
    method: str,
    *,
    dataset: str | None = None,
    dimension: int | str | None = None,
    classifier: str | None = None,
    allow_shift: bool = False,
) -> Pipeline:
    """Fit one of a study's methods on all the rows of one of its data sets.

    Parameters
    ----------
    study : path
        The study file. It need not have been run.
    method : str
        A name under `methods:`.
    dataset : str, default=None
        A name under `datasets:`; needed only if there are several.
    dimension : int, "auto" or "full", default=None
        By default "auto" if the study runs the method at "auto", and otherwise "full".
    classifier : str, default=None
        One of the method's classifiers or regressors. With it, the pipeline predicts.
    allow_shift : bool, default=False
        Whether the pipeline only warns of new rows that mostly lie outside the training range.

    Returns
    -------
    Pipeline
        Its steps are "preprocess" and, where there are such, "method", "scale" and "classifier".
        The last decides by the study's metric or loss matrix, as the study's did. It takes
        a DataFrame with the data set's columns, and reads their cells as the study's were read.
        Tuned parameters and an "auto" dimension are chosen by inner folds of up to `max_rows`
        rows, as in the study. For a numeric target, `predict(X, return_interval=True)` also gives
        the bounds of a 90 % interval.
    """
    settings, name, table = open_dataset(Path(study), dataset)
    pipeline = fit_on_table(settings, name, table, method, dimension, classifier)
    return pipeline.set_params(preprocess__allow_shift=allow_shift)


def open_dataset(study_file: Path, dataset: str | None) -> tuple[Study, str, Table]:
    """Return the study, the data set's name, and its rows without those of a test file."""
    allow_imports_from(study_file.absolute().parent)
    study = with_suites_expanded(load_study(study_file))
    if dataset is None and len(study.datasets) > 1:
        raise InputError(f"The study has several data sets. {suggest('', study.datasets)}")
    name = known_name("data set", dataset or next(iter(study.datasets)), study.datasets)
    if (stored := Layout(study.output).table(FileKeys(study).tables[name])).exists():
        table = read_table(stored)
    else:
        with about(f"datasets.{name}"):
            table = fetch_table(study.datasets[name].data_spec(), study.mirrors, lambda text: None)
    return study, name, table.take(np.arange(table.n_training))


def fit_on_table(
    study: Study,
    dataset: str,
    table: Table,
    method: str,
    dimension: int | str | None,
    classifier: str | None,
) -> Pipeline:
    study = study.for_task(table.task)
    judge, spec = _checked_predictor(study, table, method, classifier)
    param = dimension_param(method, study.methods[method])
    if dimension is None:
        dimension = AUTO if param and AUTO in study.dimensions_of(dataset, method) else FULL
    dimension = dimension_name(dimension)
    if param is None and dimension not in (AUTO, FULL):
        raise InputError(f"{method} sets its own width, so it takes no dimension.")
    seed = seed_from(study.protocol_of(dataset).seed, dataset, "all rows")
    table = table.take(
        sample_rows(strata_of(table.labels), training_rows(study, method, judge), seed)
    )

    # Classes go in the order of the labels' own type, which is that of the pipeline's `classes_`.
    typed, groups = table.typed(table.labels), inner_groups(table)
    classes, firsts = np.unique(typed, return_index=True)
    names = table.labels[firsts].tolist() if table.task == CLASSIFICATION else []
    losses = loss_matrix(dataset, study.datasets[dataset].loss_matrix, names)
    target = target_of(table.labels, losses, groups is not None).in_order_of(typed)
    experiment, labels = (
        make_experiment(study, dataset, method, param, target),
        target.encode(typed),
    )
    experiment = experiment.model_copy(
        update={"spec": study.methods[method].spec(method)}
    )  # tunes any sweep
    head = TablePreprocessor.of(table, study.datasets[dataset], experiment.scaling)
    search = InnerSearch(
        experiment,
        target,
        target.metric(experiment.metric),
        rows_of(table),
        labels,
        groups,
        seed,
        seed,
    )
    search.times = table.times
    options = search.options(dimension if param else FULL, spec, head.encoding_.width)
    try:
        most = min(
            filter(None, [study.datasets[dataset].max_rows, experiment.inner_rows, len(labels)])
        )
        chosen = search.on_a_sample(most).best(options, spec)
        # What is said of its errors must hold for a fit to all the rows.
        has_wrapper = classifier is not None and (experiment.needs_rule or not target.n_classes)
        held_out = search.held_out(chosen, spec, _FOLDS, _ENOUGH_ROWS) if has_wrapper else None
    except NotApplicable as error:
        raise InputError(f"{method} cannot give {dimension} dimensions: {error}") from None
    defaults = {"random_state": seed} | target.parameters(search.metric)
    del search

    # Classifiers refuse fractions as classes.
    is_fractional = bool(target.n_classes and typed.dtype.kind == "f" and (typed % 1).any())
    y = labels if is_fractional else typed
    if isinstance(weights := defaults.get("class_weight"), dict):
        defaults["class_weight"] = dict(zip(np.unique(y), weights.values(), strict=True))
    width = {param: int(chosen.dimension)} if param and chosen.dimension != FULL else {}
    steps = [("preprocess", head)]
    if experiment.spec.estimator != PASSTHROUGH:
        steps.append(("method", experiment.spec.build(chosen.method | width, defaults)))
    if classifier is not None:
        last = spec.build(chosen.classifier, defaults)
        is_knn = spec.estimator == CLASSIFIERS["knn"].estimator
        if is_knn and not experiment.needs_rule and "calibrate" not in spec.params:
            last.set_params(calibrate=True)  # A few votes alone would often claim certainty.
        steps += [("scale", UnitScale())] * spec.at_unit_scale + [("classifier", last)]
    holding = holding_for(target.strata(labels), groups, table.times, seed)
    pipeline = _fitted(Pipeline(steps), table, y, labels, holding)
    if held_out and not target.n_classes:
        last = IntervalRegressor(last, PredictionInterval.fit(held_out)).around(last)
    elif held_out or (classifier and is_fractional):
        decider = Decider.fit(target.metric(experiment.metric), held_out) if held_out else None
        last = RuledClassifier(last, decider).around(last, classes)
    return pipeline.set_params(classifier=last) if classifier else pipeline


def training_rows(study: Study, method: str, classifier: str) -> int | None:
    """Return the most rows that a pipeline learns from, as in the study."""
    return study.caps_of(method, "max_rows").get(classifier)


def _checked_predictor(
    study: Study, table: Table, method: str, classifier: str | None
) -> tuple[str, EstimatorSpec]:
    """With none asked for, the method's first judges the inner choices."""
    entry = study.methods[known_name("method", method, study.methods)]
    if table.task != CLASSIFICATION and not entry.takes_a_number(method):
        raise InputError(f"{method}: {NEEDS_CLASSES}.")
    _check_runs_here(method, entry.spec(method))
    specs = study.classifier_specs(method)
    name = known_name("classifier", classifier or next(iter(specs)), specs)
    if classifier is not None:
        _check_runs_here(name, specs[name])
    elif specs[name].awaits_environment:
        raise InputError(f"The classifier {name} needs its environment. Run the study first.")
    check_classifier(f"classifiers.{name}", name, study.classifiers_of(method)[name])
    return name, specs[name]


def _fitted(
    pipeline: Pipeline, table: Table, targets: np.ndarray, labels: np.ndarray, holding: Holding
) -> Pipeline:
    is_grouped = holding.groups is not None and inner_groups(table) is not None
    if is_grouped and (names := ignoring_groups(pipeline)):
        warnings.warn(f"These cannot take groups: {', '.join(sorted(names))}.", stacklevel=4)
    if holding.forward_folds and (names := ignoring_order(pipeline)):
        warnings.warn(f"These cannot follow `order`: {', '.join(sorted(names))}.", stacklevel=4)
    # The folds that replace these hold positions in this table, and would not suit a later fit.
    cvs = {key: value for key, value in pipeline.get_params().items() if key.endswith("__cv")}
    # The first step is fitted, and the table's own cells have been read already.
    head, arguments = pipeline[0], fit_arguments(pipeline, labels, holding)
    pipeline.set_params(preprocess="passthrough")
    pipeline.fit(head.encode(table.features), targets, **arguments)
    return pipeline.set_params(preprocess=head, **cvs)


def known_name(what: str, name: str, known: dict[str, Any]) -> str:
    if name not in known:
        raise InputError(f"The study has no {what} {name!r}. {suggest(name, known)}")
    return name


def _check_runs_here(name: str, spec: EstimatorSpec) -> None:
    if spec.python and spec.requirements:
        raise InputError(
            f"{name} runs in an environment of its own, and a pipeline runs in this one. Install "
            f"its requirements beside optifeat first: pip install {shlex.join(spec.requirements)}"
        )
    if spec.python:
        raise InputError(f"{spec.estimator} runs under its own python, so fit it there.")
