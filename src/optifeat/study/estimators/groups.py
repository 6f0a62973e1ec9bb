"""Handing groups and order to an estimator, so that the choices within its fit respect them."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from optifeat.study.estimators.spec import EstimatorSpec

_DEFAULT_FOLDS = 5  # scikit-learn's
# Their folds must hold every row out once, which folds that look forward do not.
_PREDICTING_EVERY_ROW = {"StackingClassifier", "TargetEncoder"}


class Holding(NamedTuple):
    """How an estimator may hold its training rows out."""

    groups: np.ndarray | None = None
    forward_folds: Sequence[tuple[np.ndarray, np.ndarray]] = ()


def fit_arguments(estimator: Any, labels: np.ndarray, holding: Holding) -> dict[str, Any]:
    """Return the keywords that give `fit` the groups, and set any `cv` to suitable folds."""
    arguments: dict[str, Any] = {}
    groups = holding.groups
    for prefix, part in _pipeline_steps(estimator):
        if holding.forward_folds and _takes_forward_folds(part):
            part.set_params(cv=list(holding.forward_folds))
        elif groups is None:
            continue
        elif _takes_groups(part):
            arguments[f"{prefix}groups"] = groups.copy()
        elif _takes_folds(part):
            part.set_params(cv=_grouped_folds(part.cv, labels, groups))
    return arguments


def ignoring_groups(estimator: Any) -> set[str]:
    """Name the parts that may hold rows out, and that `fit_arguments` cannot give groups."""
    return _unreached(estimator, lambda part: _takes_groups(part) or _takes_folds(part))


def ignoring_order(estimator: Any) -> set[str]:
    """Name the parts that may hold rows out, and learn from later ones when they do."""
    return _unreached(estimator, _takes_forward_folds)


def _unreached(estimator: Any, is_reached: Callable[[Any], bool]) -> set[str]:
    steps = [part for _, part in _pipeline_steps(estimator)]
    within = [value for part in steps for value in part.get_params().values()]
    unreached = [part for part in steps if not is_reached(part)]
    unreached += [part for part in within if hasattr(part, "fit") and hasattr(part, "get_params")]
    return {type(part).__name__ for part in unreached if _may_hold_rows_out(part)}


def under_any_tuning(ignoring: Callable[[Any], set[str]], spec: EstimatorSpec) -> list[str]:
    """Try one tuned value at a time, since any of them may be what holds rows out."""
    tuned = [{key: value} for key, values in spec.listed_values.items() for value in values] or [{}]
    return sorted({name for one in tuned for name in ignoring(spec.build(one, {}))})


def _pipeline_steps(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if _package(estimator) == "sklearn" and hasattr(estimator, "steps"):
        for name, step in estimator.steps:
            if hasattr(step, "fit"):
                yield from _pipeline_steps(step, f"{prefix}{name}__")
    else:
        yield prefix, estimator


def _package(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def _takes_groups(estimator: Any) -> bool:
    return "groups" in inspect.signature(estimator.fit).parameters


def _takes_folds(estimator: Any) -> bool:
    """A splitter that the user chose is replaced only if it is one that asks for groups."""
    cv = getattr(estimator, "cv", "")
    is_open = cv is None or isinstance(cv, int) or "Group" in type(cv).__name__
    return _package(estimator) in ("sklearn", "optifeat") and is_open


def _takes_forward_folds(estimator: Any) -> bool:
    return (
        _takes_folds(estimator)
        and type(estimator).__name__ not in _PREDICTING_EVERY_ROW
        and getattr(estimator, "ensemble", True) is not False  # of CalibratedClassifierCV
    )


def _grouped_folds(cv: Any, labels: np.ndarray, groups: np.ndarray) -> list[Any]:
    from optifeat.study.splits.folds import strata_of, stratified_folds

    labels = strata_of(labels)
    if not hasattr(cv, "split"):
        folds = stratified_folds(labels, groups, cv or _DEFAULT_FOLDS, seed=0)
        return [(np.delete(np.arange(len(labels)), test), test) for test in folds]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [fold for fold in cv.split(labels, labels, groups) if len(fold[1])]


def _may_hold_rows_out(estimator: Any) -> bool:
    name = type(estimator).__name__
    if _package(estimator) != "sklearn":
        unless_told = _package(estimator) != "optifeat" or _takes_groups(estimator)
        return getattr(estimator, "holds_rows_out", unless_told)
    params = estimator.get_params(deep=False)
    stops_early = params.get("early_stopping", params.get("n_iter_no_change"))
    return (
        name == "NeighborhoodComponentsAnalysis"
        or params.get("cv", "prefit") != "prefit"
        or params.get("probability") is True
        or bool("validation_fraction" in params and stops_early)
    )
