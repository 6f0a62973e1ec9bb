"""One fit of one estimator, arrays in and arrays out."""

import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from optifeat.study.estimators.groups import Holding, fit_arguments
from optifeat.study.estimators.spec import EstimatorSpec


def fit_and_transform(
    spec: EstimatorSpec,
    choices: dict[str, Any],
    defaults: dict[str, Any],
    train: np.ndarray,
    labels: np.ndarray,
    holding: Holding,
    test: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the transformed training rows and test rows, and the seconds that the fit took."""
    method = _seeded(spec, choices, defaults)
    # Copies, since an estimator may work in place.
    rows, classes = train.copy(), labels.copy()
    arguments = fit_arguments(method, labels, holding)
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
    spec: EstimatorSpec,
    choices: dict[str, Any],
    defaults: dict[str, Any],
    train: np.ndarray,
    labels: np.ndarray,
    holding: Holding,
    test: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int | None, float]:
    """Return each test row's class and class scores, the neighbours used, and the fit's seconds."""
    classifier = _seeded(spec, choices, defaults)
    arguments = fit_arguments(classifier, labels, holding)
    start = time.perf_counter()
    classifier.fit(train.copy(), labels.copy(), **arguments)
    seconds = time.perf_counter() - start
    predicted = np.asarray(classifier.predict(test.copy())).ravel()
    if len(predicted) != len(test) or not np.isin(predicted, np.arange(labels.max() + 1)).all():
        raise ValueError("predict did not return one of the training classes for each row")
    scores = np.asarray(_class_scores(classifier, test.copy()), dtype=float)
    k = getattr(classifier, "n_neighbors_", getattr(classifier, "n_neighbors", None))
    return predicted.astype(int), scores, None if k is None else int(k), seconds


def _accepts(function: Callable[..., Any], keywords: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind_partial(**keywords)
    except TypeError:
        return False
    return True


def _seeded(spec: EstimatorSpec, choices: dict[str, Any], defaults: dict[str, Any]) -> Any:
    estimator = spec.build(choices, defaults)
    np.random.seed(defaults["random_state"])  # for those that use the global generator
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
