"""One fit of one estimator, arrays in and arrays out.

This module also runs under a method's own `python:`, so it needs NumPy alone.
"""

import inspect
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from optifeat.study.estimators.building import build
from optifeat.study.estimators.groups import fit_arguments, ignoring_groups


class Blueprint(NamedTuple):
    path: str
    params: dict[str, Any]
    choices: dict[str, Any]
    # Given to any parameter of that name, at any depth, that would otherwise be None.
    offered: dict[str, Any]

    def build(self) -> Any:
        estimator = build(self.path, self.params, self.choices)
        for key, value in estimator.get_params().items():
            name = key.rpartition("__")[2]
            if name in self.offered and value is None:
                estimator.set_params(**{key: self.offered[name]})
        return _for_classes(estimator)


def parts_ignoring_groups(blueprints: list[Blueprint]) -> list[str]:
    estimators = (build(one.path, one.params, one.choices) for one in blueprints)
    return sorted({name for estimator in estimators for name in ignoring_groups(estimator)})


def fit_and_transform(
    blueprint: Blueprint,
    train: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray | None,
    test: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the transformed training rows and test rows, and the seconds that the fit took."""
    method = _seeded(blueprint)
    # Copies, since an estimator may work in place.
    rows, classes = train.copy(), labels.copy()
    arguments = fit_arguments(method, labels, groups)
    start = time.perf_counter()
    # A fit_transform of its own may not pass on the groups that its fit takes.
    if hasattr(method, "fit_transform") and _accepts(method.fit_transform, arguments):
        outputs = method.fit_transform(rows, classes, **arguments)
    else:
        method.fit(rows, classes, **arguments)
        outputs = method.transform(train.copy())
    seconds = time.perf_counter() - start
    test_outputs = method.transform(test.copy())
    return _checked(outputs, len(train)), _checked(test_outputs, len(test)), seconds


def fit_and_predict(
    blueprint: Blueprint,
    train: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray | None,
    test: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int | None, float]:
    """Return each test row's class and class scores, the neighbours used, and the fit's seconds."""
    classifier = _seeded(blueprint)
    arguments = fit_arguments(classifier, labels, groups)
    start = time.perf_counter()
    classifier.fit(train.copy(), labels.copy(), **arguments)
    seconds = time.perf_counter() - start
    predicted = np.asarray(classifier.predict(test.copy())).ravel()
    if len(predicted) != len(test) or not np.isin(predicted, np.arange(labels.max() + 1)).all():
        raise ValueError("predict did not return one of the training classes for each row")
    scores = np.asarray(_class_scores(classifier, test.copy()), dtype=float)
    k = getattr(classifier, "n_neighbors_", getattr(classifier, "n_neighbors", None))
    return predicted.astype(int), scores, None if k is None else int(k), seconds


def _for_classes(estimator: Any) -> Any:
    """Give PLS and CCA, alone or in a Pipeline, the target that they need."""
    modules = [kind.__module__ for kind in type(estimator).__mro__]
    if "sklearn.pipeline" in modules and hasattr(estimator, "steps"):
        estimator.steps = [(name, _for_classes(step)) for name, step in estimator.steps]
    if not any(module.startswith("sklearn.cross_decomposition") for module in modules):
        return estimator
    from optifeat.study.estimators.one_hot_target import OneHotTarget

    return OneHotTarget(estimator)


def _accepts(function: Callable[..., Any], keywords: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind_partial(**keywords)
    except TypeError:
        return False
    return True


def _seeded(blueprint: Blueprint) -> Any:
    estimator = blueprint.build()
    np.random.seed(blueprint.offered["random_state"])  # for those that use the global generator
    return estimator


def _checked(output: Any, n_rows: int) -> np.ndarray:
    if isinstance(output, tuple):  # the rows' outputs, and then the target's
        output = output[0]
    array = np.asarray(output.toarray() if hasattr(output, "toarray") else output, dtype=float)
    if array.ndim != 2 or len(array) != n_rows or not array.shape[1]:
        raise ValueError(f"transform returned the shape {array.shape} for {n_rows} rows")
    if not np.isfinite(array).all():
        raise ValueError("transform returned NaN or infinite values")
    return array


def _class_scores(classifier: Any, rows: np.ndarray) -> np.ndarray | float:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)
    if not hasattr(classifier, "decision_function"):
        return np.nan
    margins = classifier.decision_function(rows)
    if margins.ndim == 1:
        return np.column_stack([-margins, margins])
    one_per_pair = getattr(classifier, "decision_function_shape", None) == "ovo"
    return np.nan if one_per_pair else margins
