"""From a study's entries to experiments, once its estimators are known to work."""

import importlib.util
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optifeat.errors import InputError, about, suggest
from optifeat.study.cell import FULL, picture_order
from optifeat.study.config.model import PREDICTORS, EstimatorConfig, Method, Study
from optifeat.study.config.presets import LIBRARIES
from optifeat.study.estimators.groups import ignoring_groups, ignoring_order, under_any_tuning
from optifeat.study.estimators.other_python import call_under
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec, checked_parameters
from optifeat.study.experiment import Experiment
from optifeat.study.metrics import metric_named
from optifeat.study.metrics.base import CLASSIFICATION
from optifeat.study.metrics.users import UserMetric
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.targets import Classes, NumericTarget, Target


def make_experiment(
    study: Study, dataset: str, method: str, param: str | None, target: Target
) -> Experiment:
    entry, protocol = study.methods[method], study.protocol_of(dataset)
    with about(f"datasets.{dataset}"):
        metrics = list(map(target.metric, study.user_metrics))
    dimensions = sorted(study.dimensions_of(dataset, method), key=picture_order)
    losses = getattr(target, "loss_matrix", None)
    return Experiment(
        dataset=dataset,
        method=method,
        # Without the swept values, so that a new one changes no other's fingerprint.
        spec=entry.unswept_spec(method),
        dimension_param=param,
        nested=entry.is_nested(method),
        scaling=study.scaling_of(dataset, method),
        metric=study.metric_of(target),
        needs_rule=target.needs_rule(target.metric(study.metric_of(target))),
        embedding_metrics=[one.name for one in metrics if not one.is_of_predictions],
        loss_matrix=None if losses is None else losses.tolist(),
        inner_folds=protocol.inner_folds,
        inner_rows=protocol.inner_rows,
        max_rows=study.caps_of(method, "max_rows"),
        seed=protocol.seed,
        # The second is for when a width of two does not apply, where that costs no more fits.
        pictured=dimensions[: 1 + entry.is_nested(method)] if param else [FULL],
    )


def summarised_target(
    dataset: str, data: DataSummary, losses: dict[str, dict[str, float]] | None
) -> Target:
    """Return a data set's target, without reading its table."""
    if not data.classes and not losses:
        return NumericTarget(is_grouped=data.groups > 0)
    matrix = loss_matrix(dataset, losses, data.classes)
    return Classes(data.classes, np.array(data.class_sizes), matrix, is_grouped=data.groups > 0)


def loss_matrix(
    dataset: str, losses: dict[str, dict[str, float]] | None, classes: list[str]
) -> NDArray | None:
    if losses is None:
        return None
    if not classes:
        raise InputError(f"datasets.{dataset}.loss_matrix: the target is a number, not classes.")
    for name in sorted(set(losses).union(*losses.values()) - set(classes)):
        raise InputError(
            f"datasets.{dataset}.loss_matrix: there is no class {name!r}. {suggest(name, classes)}"
        )
    return np.array(
        [
            [losses.get(decided, {}).get(true, float(decided != true)) for true in classes]
            for decided in classes
        ]
    )


def dimension_param(name: str, method: Method) -> str | None:
    """Return the parameter that the study varies, or None if the method sets its own width."""
    spec, param = method.unswept_spec(name), method.width_param(name)
    _check_extra(f"methods.{name}", name, method)
    if spec.awaits_environment:
        known = [param, *method.sweep]  # It cannot be asked yet.
    else:
        known = _parameters(f"methods.{name}", spec, "transform")
    for swept in method.sweep:
        if swept not in known:
            hint = suggest(swept, known) if known else "Only a transform can be swept."
            raise InputError(f"methods.{name}.sweep: there is no parameter {swept!r}. {hint}")
        if swept == param:
            raise InputError(f"methods.{name}.sweep: list the values of {param} as `dimensions`.")
    # A width among a preset's params is only that of `full`.
    if spec.estimator == PASSTHROUGH or param in method.params or param in spec.tune:
        return None
    if param not in known and method.dimension_param:
        hint = suggest(param, known)
        raise InputError(f"methods.{name}.dimension_param: there is no {param!r}. {hint}")
    return param if param in known else None


def check_estimators(study: Study) -> None:
    """Import and build every estimator, so that a mistake shows before any job starts."""
    for name in study.user_metrics:
        with about("metric"):
            if not metric_named(name).is_of_predictions and name == study.metric:
                raise InputError(
                    f"{name} scores a transform's outputs, and so cannot guide a classifier. "
                    "Give it as `report.metric`, or under `metrics`."
                )
    owners: dict[str, Study | Method] = {"": study}
    for name, method in study.methods.items():
        dimension_param(name, method)
        owners[f"methods.{name}."] = method
    for (place, owner), kind in itertools.product(owners.items(), PREDICTORS):
        if kind in owner.model_fields_set:
            for name, entry in (getattr(owner, kind) or {}).items():
                check_classifier(f"{place}{kind}.{name}", name, entry)


def check_classifier(place: str, name: str, classifier: EstimatorConfig) -> None:
    _check_extra(place, name, classifier)
    if not (spec := classifier.spec(name)).awaits_environment:
        _parameters(place, spec, "predict")


def study_warnings(study: Study, summaries: dict[str, DataSummary], task: str) -> list[str]:
    """Return what a reader of the verdict must know of how the methods were set up."""
    study = study.for_task(task)
    found = [
        f"The classifier {name!r} has other settings under some methods, so its ranking mixes "
        "their effect with the transforms'. Give each setting a name of its own."
        for name in study.mixed_classifiers()
    ]
    for dataset, data in summaries.items():
        if len(data.classes) == 2:
            target = summarised_target(dataset, data, None)
            found += [
                f"For {one.title}, the positive class is {data.classes[one.codes.argmax()]!r}."
                for one in map(target.metric, study.user_metrics)
                if isinstance(one, UserMetric) and one.has_positive_class and one.codes is not None
            ]
    grouped = any(data.groups for data in summaries.values())
    if grouped and (names := _holding_rows_out(study, ignoring_groups)):
        found.append(
            f"These cannot take groups: {', '.join(names)}. Any choice that they make by holding "
            "rows out divides groups and given folds, and may overfit. The outer splits keep "
            "them whole."
        )
    ordered = any(dataset.order for dataset in study.datasets.values())
    if ordered and (names := _holding_rows_out(study, ignoring_order)):
        found.append(
            f"These cannot follow `order` within their own fit: {', '.join(names)}. A choice that "
            "they make by holding rows out learns from later training rows too. No fit sees a "
            "test row."
        )
    return found


def _holding_rows_out(study: Study, ignoring: Callable[[Any], set[str]]) -> list[str]:
    """Name each entry that has such parts, with their classes."""
    names = [
        f"{name} ({', '.join(parts)})"
        for name, spec in study.named_specs([CLASSIFICATION])
        if spec.estimator != PASSTHROUGH
        and (parts := call_under(spec.python, under_any_tuning, ignoring, spec))
    ]
    return list(dict.fromkeys(names))


def _check_extra(place: str, name: str, entry: EstimatorConfig) -> None:
    extra = entry.preset(name).extra
    if extra and not entry.python and importlib.util.find_spec(LIBRARIES[extra]) is None:
        raise InputError(
            f"{place}: {LIBRARIES[extra]} is not installed. In optifeat's source folder, run: "
            f'pip install ".[{extra}]"'
        )


def _parameters(place: str, spec: EstimatorSpec, verb: str) -> list[str]:
    if spec.estimator == PASSTHROUGH:
        if spec.params or spec.tune or spec.python:
            raise InputError(
                f"{place}: passthrough takes no params, tune or python. "
                "Remove them, or move them to its classifier."
            )
        return []
    try:
        return call_under(spec.python, checked_parameters, spec, verb)
    except (InputError, ChildProcessError) as error:
        raise InputError(f"{place}: {error}") from None
