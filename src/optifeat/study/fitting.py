"""One fit of one estimator, arrays in and arrays out.

This module also runs under a method's own `python:`, so it needs NumPy alone.
"""

import time
from typing import Any, NamedTuple

import numpy as np

from optifeat.study.building import build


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
        return estimator


def fit_and_transform(
    blueprint: Blueprint, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the transformed training rows and test rows, and the seconds that the fit took."""
    method = _seeded(blueprint)
    # Copies, since an estimator may work in place.
    rows, classes = train.copy(), labels.copy()
    start = time.perf_counter()
    if hasattr(method, "fit_transform"):
        outputs = method.fit_transform(rows, classes)
    else:
        method.fit(rows, classes)
        outputs = method.transform(train.copy())
    seconds = time.perf_counter() - start
    test_outputs = method.transform(test.copy())
    return _checked(outputs, len(train)), _checked(test_outputs, len(test)), seconds


def fit_and_predict(
    blueprint: Blueprint, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int | None]:
    """Return each test row's class and class scores, and the number of neighbours if any."""
    classifier = _seeded(blueprint)
    classifier.fit(train.copy(), labels.copy())
    predicted = np.asarray(classifier.predict(test.copy())).ravel()
    if len(predicted) != len(test) or not np.isin(predicted, np.arange(labels.max() + 1)).all():
        raise ValueError("predict did not return one of the training classes for each row")
    scores = np.asarray(_class_scores(classifier, test.copy()), dtype=float)
    k = getattr(classifier, "n_neighbors_", getattr(classifier, "n_neighbors", None))
    return predicted.astype(int), scores, None if k is None else int(k)


def _seeded(blueprint: Blueprint) -> Any:
    estimator = blueprint.build()
    np.random.seed(blueprint.offered["random_state"])  # for those that use the global generator
    return estimator


def _checked(output: Any, n_rows: int) -> np.ndarray:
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
