"""Fitting a method and a classifier on one set of training rows, and applying them to others."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from optifeat.study.building import build
from optifeat.study.config import FULL, Recipe
from optifeat.study.digests import digest
from optifeat.study.preprocessing import make_preprocessor
from optifeat.study.presets import PASSTHROUGH
from optifeat.study.task import Task


class NotApplicable(Exception):
    """The method cannot give the dimension asked for. That is no failure."""


@dataclass(frozen=True)
class Outputs:
    train: NDArray
    test: NDArray
    fit_seconds: float


@dataclass(frozen=True)
class Predictions:
    predicted: NDArray
    class_scores: NDArray  # (rows, classes); NaN if the classifier gives none
    k: int | None


class Fold:
    """Holds no test labels, and hands test rows only to `transform` and to prediction."""

    def __init__(
        self,
        task: Task,
        train: pd.DataFrame,
        labels: NDArray,
        test: pd.DataFrame,
        n_classes: int,
        seed: int,
    ):
        preprocessor = make_preprocessor(train, task.scaling)
        self._inputs = Outputs(preprocessor.fit_transform(train), preprocessor.transform(test), 0)
        self._task, self._n_classes, self._seed = task, n_classes, seed
        # Estimators see classes 0, 1, ... with no gaps, even if these rows lack a class.
        self._classes, self._labels = np.unique(labels, return_inverse=True)
        self._fitted: dict[str, Outputs] = {}

    @property
    def columns(self) -> int:
        return self._inputs.train.shape[1]

    def transform(self, dimension: str, choices: dict[str, Any]) -> Outputs:
        outputs = self._fit(self._width_to_fit(dimension), choices)
        if dimension == FULL:
            return outputs
        width = int(dimension)
        if (given := outputs.train.shape[1]) < width:
            raise NotApplicable(f"the method gives at most {given} here")
        if self._task.nested:
            return replace(outputs, train=outputs.train[:, :width], test=outputs.test[:, :width])
        return outputs

    def classify(self, outputs: Outputs, recipe: Recipe, choices: dict[str, Any]) -> Predictions:
        classifier = self._build(recipe, choices)
        classifier.fit(outputs.train.copy(), self._labels.copy())
        predicted = np.asarray(classifier.predict(outputs.test.copy())).ravel()
        known = np.isin(predicted, np.arange(len(self._classes)))
        if len(predicted) != len(outputs.test) or not known.all():
            raise ValueError("predict did not return one of the training classes for each row")
        class_scores = np.full((len(predicted), self._n_classes), -np.inf)
        class_scores[:, self._classes] = _class_scores(classifier, outputs.test.copy())
        k = getattr(classifier, "n_neighbors_", getattr(classifier, "n_neighbors", None))
        return Predictions(self._classes[predicted.astype(int)], class_scores, k)

    def seconds_spent_on(self, asked: list[tuple[str, dict[str, Any]]]) -> float:
        """Add up the fits made for these (dimension, choices), counting a shared one once."""
        keys = {digest(self._width_to_fit(dimension), choices) for dimension, choices in asked}
        return sum(self._fitted[key].fit_seconds for key in keys & self._fitted.keys())

    def _width_to_fit(self, dimension: str) -> int | None:
        return None if dimension == FULL or self._task.nested else int(dimension)

    def _fit(self, width: int | None, choices: dict[str, Any]) -> Outputs:
        if self._task.recipe.estimator == PASSTHROUGH:
            return self._inputs
        key = digest(width, choices)
        if key not in self._fitted:
            param = self._task.dimension_param
            if width is None or param is None:
                self._fitted[key] = self._fit_afresh(choices)
            else:
                self._fitted[key] = self._fit_at_width(param, width, choices)
        return self._fitted[key]

    def _fit_at_width(self, param: str, width: int, choices: dict[str, Any]) -> Outputs:
        try:
            return self._fit_afresh(choices | {param: width})
        except ValueError as error:
            # scikit-learn's way to refuse a width is a ValueError that names the parameter.
            named = re.search(rf"\b{re.escape(param.rpartition('__')[2])}\b", str(error))
            if named or width > self.columns:
                raise NotApplicable(str(error)) from error
            raise

    def _fit_afresh(self, choices: dict[str, Any]) -> Outputs:
        method = self._build(self._task.recipe, choices)
        # Copies, since an estimator may work in place.
        rows, labels = self._inputs.train.copy(), self._labels.copy()
        start = time.perf_counter()
        if hasattr(method, "fit_transform"):
            train = method.fit_transform(rows, labels)
        else:
            method.fit(rows, labels)
            train = method.transform(self._inputs.train.copy())
        seconds = time.perf_counter() - start
        test = method.transform(self._inputs.test.copy())
        return Outputs(_checked(train, len(rows)), _checked(test, len(self._inputs.test)), seconds)

    def _build(self, recipe: Recipe, choices: dict[str, Any]) -> Any:
        """Build an estimator, and give it the seed and the loss matrix wherever it has none."""
        estimator = build(recipe, choices)
        offered: dict[str, Any] = {"random_state": self._seed}
        if self._task.loss_matrix is not None:
            present = np.ix_(self._classes, self._classes)
            offered["loss_matrix"] = np.array(self._task.loss_matrix)[present]
        for key, value in estimator.get_params().items():
            name = key.rpartition("__")[2]
            if name in offered and value is None:
                estimator.set_params(**{key: offered[name]})
        np.random.seed(self._seed)  # for estimators that use NumPy's global generator
        return estimator


def _checked(output: Any, n_rows: int) -> NDArray:
    array = np.asarray(output.toarray() if sparse.issparse(output) else output, dtype=float)
    if array.ndim != 2 or len(array) != n_rows or not array.shape[1]:
        raise ValueError(f"transform returned the shape {array.shape} for {n_rows} rows")
    if not np.isfinite(array).all():
        raise ValueError("transform returned NaN or infinite values")
    return array


def _class_scores(classifier: Any, rows: NDArray) -> NDArray | float:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(rows)
    if not hasattr(classifier, "decision_function"):
        return np.nan
    margins = classifier.decision_function(rows)
    if margins.ndim == 1:
        return np.column_stack([-margins, margins])
    one_per_pair = getattr(classifier, "decision_function_shape", None) == "ovo"
    return np.nan if one_per_pair else margins
