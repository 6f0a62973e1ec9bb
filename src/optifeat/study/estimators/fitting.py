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
) -> tuple[np.ndarray, np.ndarray, float, bool]:
    """Return the training and test rows' outputs, the seconds, and whether it cross-fitted."""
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
    is_cross_fitted = bool(getattr(method, "_holds_every_row_out", False))
    return (
        _checked(outputs, len(train)),
        _checked(test_outputs, len(test)),
        seconds,
        is_cross_fitted,
    )


def fit_and_predict(
    spec: EstimatorSpec,
    choices: dict[str, Any],
    defaults: dict[str, Any],
    train: np.ndarray,
    labels: np.ndarray,
    holding: Holding,
    test: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int | None, float]:
    """Return each test row's prediction and class scores, the neighbours used, and the seconds."""
    predictor = _seeded(spec, choices, defaults)
    arguments = fit_arguments(predictor, labels, holding)
    scale = overall_scale(train) if spec.at_unit_scale else 1.0
    start = time.perf_counter()
    predictor.fit(train / scale, labels.copy(), **arguments)  # Copies, as above.
    seconds = time.perf_counter() - start
    predicted = np.asarray(predictor.predict(test / scale)).ravel()
    if labels.dtype.kind == "f":
        scores = np.zeros((len(test), 0))
        if len(predicted) != len(test) or not np.isfinite(predicted).all():
            raise ValueError("predict did not return a finite number for each row")
    elif len(predicted) == len(test) and np.isin(predicted, np.arange(labels.max() + 1)).all():
        scores = class_scores(predictor, test / scale, labels.max() + 1)
    else:
        raise ValueError("predict did not return one of the training classes for each row")
    k = getattr(predictor, "n_neighbors_", getattr(predictor, "n_neighbors", None))
    return predicted.astype(labels.dtype), scores, None if k is None else int(k), seconds


def overall_scale(rows: np.ndarray) -> float:
    """Return the columns' root mean square spread, which is 1 once they are standardised.

    Columns of two values count only where there are no others: a rare category has little spread.
    """
    spreads = (rows - rows[0]).std(axis=0)
    has_more = ((rows != rows.min(axis=0)) & (rows != rows.max(axis=0))).any(axis=0)
    scale = np.sqrt(np.mean(spreads[has_more] ** 2)) if has_more.any() else spreads.max()
    return float(f"{scale:.12g}") or 1.0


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


def class_scores(classifier: Any, rows: np.ndarray, n_classes: int) -> np.ndarray:
    """Return probabilities, or else margins, or else NaN, shaped (rows, classes)."""
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(rows), dtype=float)
    one_per_pair = n_classes > 2 and getattr(classifier, "decision_function_shape", "") == "ovo"
    if one_per_pair or not hasattr(classifier, "decision_function"):
        return np.full((len(rows), n_classes), np.nan)
    margins = np.asarray(classifier.decision_function(rows), dtype=float)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
