"""Fitting a method and a classifier on one set of training rows, and applying them to others."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from optifeat.data.encoding import Encoding, Rows
from optifeat.study.cell import FULL, NEEDS_CLASSES
from optifeat.study.digests import digest
from optifeat.study.estimators.fitting import fit_and_predict, fit_and_transform
from optifeat.study.estimators.groups import Holding
from optifeat.study.estimators.other_python import call_under
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec
from optifeat.study.experiment import Experiment
from optifeat.study.metrics import Metric
from optifeat.study.splits.periods import inner_forward_splits, stretches
from optifeat.study.targets import Target

_FORWARD_FOLDS, _STRETCHES = 5, 20
CANNOT_FOLLOW_ORDER = (
    "Inner choices cannot respect order: the training rows have no later period to test on with "
    "two classes before it. They divide the rows instead, and may overfit."
)


class NotApplicable(Exception):
    """The method cannot give the dimension asked for. That is no failure."""


@dataclass(frozen=True)
class Outputs:
    train: NDArray
    test: NDArray
    fit_seconds: float
    is_cross_fitted: bool = False  # Each training row's outputs come from a fit without it.


@dataclass(frozen=True)
class Answers:
    """A predictor's own, before any rule."""

    predicted: NDArray
    class_scores: NDArray  # (rows, classes); NaN if the classifier gives none
    k: int | None
    fit_seconds: float


class Fold:
    """Holds no test labels, and hands test rows only to `transform` and to prediction."""

    def __init__(
        self,
        experiment: Experiment,
        train: Rows,
        labels: NDArray,
        holding: Holding,
        test: Rows,
        target: Target,
        metric: Metric,
        seed: int,
        on_fit: Callable[[], None],
    ):
        encoding = Encoding(train, experiment.scaling, labels)
        self.inputs = Outputs(encoding.apply(train), encoding.apply(test), 0)
        self._experiment, self._target, self._on_fit = experiment, target, on_fit
        self._seen, self._labels = target.among(labels)
        self._defaults = {"random_state": seed} | self._seen.parameters(metric)
        self._holding = holding
        self._fitted: dict[str, Outputs] = {}

    @property
    def columns(self) -> int:
        return self.inputs.train.shape[1]

    def transform(self, dimension: str, choices: dict[str, Any]) -> Outputs:
        outputs = self._fit(self._width_to_fit(dimension), choices)
        if dimension == FULL:
            return outputs
        width = int(dimension)
        if (given := outputs.train.shape[1]) < width:
            raise NotApplicable(f"the method gives at most {given} here")
        if self._experiment.nested:
            return replace(outputs, train=outputs.train[:, :width], test=outputs.test[:, :width])
        return outputs

    def nearest_transform(self, dimension: str, choices: dict[str, Any]) -> Outputs:
        """An inner fold may have too few rows for a width that all the training rows allow."""
        try:
            return self.transform(dimension, choices)
        except NotApplicable:
            return self.transform(FULL, choices)

    def predict(self, outputs: Outputs, spec: EstimatorSpec, choices: dict[str, Any]) -> Answers:
        predicted, scores, k, seconds = self._run(
            fit_and_predict, spec, choices, outputs, self._labels
        )
        return Answers(*self._target.translated(self._seen, predicted, scores), k, seconds)

    def seconds_spent_on(self, asked: list[tuple[str, dict[str, Any]]]) -> float:
        """Add up the fits made for these (dimension, choices), counting a shared one once."""
        keys = {digest(self._width_to_fit(dimension), choices) for dimension, choices in asked}
        return sum(self._fitted[key].fit_seconds for key in keys & self._fitted.keys())

    def _width_to_fit(self, dimension: str) -> int | None:
        return None if dimension == FULL or self._experiment.nested else int(dimension)

    def _fit(self, width: int | None, choices: dict[str, Any]) -> Outputs:
        if self._experiment.spec.estimator == PASSTHROUGH:
            return self.inputs
        key = digest(width, choices)
        if key not in self._fitted:
            param = self._experiment.dimension_param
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
            blames_another = re.match(r"The '\w+' parameter of", str(error))
            if named or (width > self.columns and not blames_another):
                raise NotApplicable(str(error)) from error
            raise

    def _fit_afresh(self, choices: dict[str, Any]) -> Outputs:
        spec, y = self._experiment.spec, self._seen.for_a_transform(self._labels)
        try:
            return Outputs(*self._run(fit_and_transform, spec, choices, self.inputs, y))
        except ValueError as error:
            if "Unknown label type" in str(error):  # scikit-learn's way to ask for classes
                raise NotApplicable(NEEDS_CLASSES) from error
            raise

    def _run(
        self,
        fit: Callable[..., Any],
        spec: EstimatorSpec,
        choices: dict[str, Any],
        rows: Outputs,
        y: NDArray,
    ) -> Any:
        defaults = self._defaults
        if spec.python:  # Only plain values can go there.
            defaults = {name: one for name, one in defaults.items() if not callable(one)}
        self._on_fit()
        arguments = spec, choices, defaults, rows.train, y, self._holding, rows.test
        return call_under(spec.python, fit, *arguments)


def holding_for(
    labels: NDArray, groups: NDArray | None, times: NDArray | None, seed: int
) -> Holding:
    """Stretches of time stand in for groups, so that neighbours at least are held out together."""
    folds = []
    if times is not None:
        folds = inner_forward_splits(times, labels, groups, _FORWARD_FOLDS, seed)
        if not folds:
            warnings.warn(CANNOT_FOLLOW_ORDER, stacklevel=1)
        groups = stretches(times, _STRETCHES) if groups is None else groups
    if groups is None:
        return Holding()
    names, numbers = np.unique(groups, return_inverse=True)
    if len(names) == 1:
        return Holding(None, folds)
    if len(np.unique(labels * len(names) + numbers)) == len(np.unique(labels)):
        warnings.warn(
            "Inner choices cannot respect groups: each class lies in one group of the training "
            "rows. They treat the rows as independent, and may overfit.",
            stacklevel=1,
        )
        return Holding(None, folds)
    return Holding(numbers, folds)
