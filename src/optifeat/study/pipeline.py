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
from optifeat.data.table import Table, read_table
from optifeat.errors import InputError, about, suggest
from optifeat.study.cell import AUTO, FULL
from optifeat.study.config.loading import load_study, with_suites_expanded
from optifeat.study.config.model import Study, dimension_name
from optifeat.study.config.presets import CLASSIFIERS
from optifeat.study.config.tasks import check_classifier, dimension_param, loss_matrix, make_task
from optifeat.study.digests import seed_from
from optifeat.study.estimators.groups import Holding, fit_arguments, ignoring_groups, ignoring_order
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec, allow_imports_from
from optifeat.study.evaluation.fold import NotApplicable, holding_for
from optifeat.study.evaluation.selection import InnerSearch
from optifeat.study.pipeline_steps import RuledClassifier, UnitScale
from optifeat.study.splits.folds import inner_groups, sample_rows
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.layout import Layout
from optifeat.study.targets import target_of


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
        One of the method's classifiers. With it, the pipeline predicts instead of transforming.
    allow_shift : bool, default=False
        Whether the pipeline only warns of new rows that mostly lie outside the training range.

    Returns
    -------
    Pipeline
        Its steps are "preprocess" and, where there are such, "method", "scale" and "classifier".
        The last decides by the study's metric or loss matrix, as the study's did. It takes
        a DataFrame with the data set's columns, and reads their cells as the study's were read.
        Tuned parameters and an "auto" dimension are chosen by inner folds of up to `max_rows`
        rows, as in the study.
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
    _check_runs_here(
        method, study.methods[known_name("method", method, study.methods)].spec(method)
    )
    param = dimension_param(method, study.methods[method])
    classifiers = study.classifier_specs(method)
    # The first classifier judges inner choices when none is asked for.
    judge = known_name("classifier", classifier or next(iter(classifiers)), classifiers)
    spec = classifiers[judge]
    if classifier is not None:
        _check_runs_here(judge, spec)
    elif spec.awaits_environment:
        raise InputError(f"The classifier {judge} needs its environment. Run the study first.")
    check_classifier(f"classifiers.{judge}", judge, study.classifiers_of(method)[judge])
    targets = _typed_labels(table)
    # In the order of the labels' own type, which is that of the pipeline's `classes_`.
    names = table.labels[np.unique(targets, return_index=True)[1]].tolist()
    all_groups = inner_groups(table)
    losses = loss_matrix(dataset, study.datasets[dataset].loss_matrix, names)
    target = target_of(table.labels, losses, all_groups is not None)
    target = target.in_order_of(targets)
    task, labels = make_task(study, dataset, method, param, target), target.encode(targets)
    metric = target.metric(task.metric)
    task = task.model_copy(update={"spec": study.methods[method].spec(method)})  # tunes any sweep
    if dimension is None:
        dimension = AUTO if param and AUTO in study.dimensions_of(dataset, method) else FULL
    dimension = dimension_name(dimension)
    if param is None and dimension not in (AUTO, FULL):
        raise InputError(f"{method} sets its own width, so it takes no dimension.")

    seed = seed_from(task.seed, dataset, "all rows")
    rows = rows_of(table)
    head = TablePreprocessor.of(table, study.datasets[dataset], task.scaling)
    used = sample_rows(target.strata(labels), study.datasets[dataset].max_rows, seed)
    groups = None if all_groups is None else all_groups[used]
    times = None if table.times is None else table.times[used]
    sampled, sampled_labels = target.among(labels[used])
    search = InnerSearch(
        task, sampled, metric, rows.take(used), sampled_labels, groups, seed, seed, times=times
    )
    options = search.options(dimension if param else FULL, spec, head.encoding_.width)
    try:
        chosen = search.best(options, spec, must_score=task.needs_rule and classifier is not None)
    except NotApplicable as error:
        raise InputError(f"{method} cannot give {dimension} dimensions: {error}") from None
    width = {param: int(chosen.dimension)} if param and chosen.dimension != FULL else {}
    defaults = {"random_state": seed} | target.parameters(metric)
    if isinstance(weights := defaults.get("class_weight"), dict):
        defaults["class_weight"] = dict(zip(np.unique(targets), weights.values(), strict=True))
    steps = [("preprocess", head)]
    if task.spec.estimator != PASSTHROUGH:
        steps.append(("method", task.spec.build(chosen.method | width, defaults)))
    if classifier is not None:
        last = spec.build(chosen.classifier, defaults)
        is_knn = spec.estimator == CLASSIFIERS["knn"].estimator
        if is_knn and chosen.decider is None and "calibrate" not in spec.params:
            last.set_params(calibrate=True)  # A few votes alone would often claim certainty.
        steps += [("scale", UnitScale())] * spec.at_unit_scale + [("classifier", last)]
    holding = holding_for(target.strata(labels), all_groups, table.times, seed)
    pipeline = _fitted(Pipeline(steps), table, targets, holding)
    if classifier is not None and chosen.decider is not None:
        pipeline.set_params(classifier=RuledClassifier(last, chosen.decider).around(last))
    return pipeline


def _fitted(pipeline: Pipeline, table: Table, targets: np.ndarray, holding: Holding) -> Pipeline:
    is_grouped = holding.groups is not None and inner_groups(table) is not None
    if is_grouped and (names := ignoring_groups(pipeline)):
        warnings.warn(f"These cannot take groups: {', '.join(sorted(names))}.", stacklevel=4)
    if holding.forward_folds and (names := ignoring_order(pipeline)):
        warnings.warn(f"These cannot follow `order`: {', '.join(sorted(names))}.", stacklevel=4)
    # The folds that replace these hold positions in this table, and would not suit a later fit.
    cvs = {key: value for key, value in pipeline.get_params().items() if key.endswith("__cv")}
    labels = np.unique(targets, return_inverse=True)[1]
    # The first step is fitted, and the table's own cells have been read already.
    head, arguments = pipeline[0], fit_arguments(pipeline, labels, holding)
    pipeline.set_params(preprocess="passthrough")
    pipeline.fit(head.encode(table.features), targets, **arguments)
    return pipeline.set_params(preprocess=head, **cvs)


def _typed_labels(table: Table) -> np.ndarray:
    """Predictions must equal the user's labels, but classifiers refuse fractions as classes."""
    typed = table.typed(table.labels)
    return table.labels if typed.dtype.kind == "f" and (typed % 1).any() else typed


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
