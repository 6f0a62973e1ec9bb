"""The steps that let a user's pipeline do what the study did around its classifier or regressor."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.errors import InputError
from optifeat.study.decisions import Decider
from optifeat.study.estimators.fitting import class_scores, overall_scale
from optifeat.study.intervals import PredictionInterval


class UnitScale(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Divides all columns by one number, their overall spread."""

    holds_rows_out = False

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.scale_ = overall_scale(validate_data(self, _dense(X)))
        return self

    def transform(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        return validate_data(self, _dense(X), reset=False) / self.scale_


class RuledClassifier(ClassifierMixin, BaseEstimator):
    """Calibrates a classifier's scores, and decides by a rule. A new fit keeps both as they are.

    With two classes, it predicts the second where that one's probability is above `threshold_`.
    With no rule, it only gives classes such as 0.5, which classifiers refuse, their own type back.
    """

    def __init__(self, estimator: Any, decider: Decider | None):
        self.estimator = estimator
        self.decider = decider

    def fit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        classes, codes = np.unique(y, return_inverse=True)
        is_fractional = classes.dtype.kind == "f" and (classes % 1).any()
        return self.around(
            clone(self.estimator).fit(X, codes if is_fractional else y, **params), classes
        )

    def around(self, fitted: Any, classes: NDArray) -> Self:
        """Take a classifier that is fitted already, and what its classes stand for."""
        if self.decider and (n_classes := len(self.decider.rule.weights)) != len(classes):
            raise InputError(
                f"The decision rule is for {n_classes} classes, and these rows have "
                f"{len(classes)}. Fit on rows of every class."
            )
        self.estimator_, self.classes_ = fitted, classes
        self.threshold_ = self.decider and self.decider.rule.threshold
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        check_is_fitted(self)
        decided = self.decider.rule.decide(self.predict_proba(X)) if self.decider else self._own(X)
        return self.classes_[decided]

    @available_if(lambda self: self.decider or hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> NDArray:
        check_is_fitted(self)
        scores = class_scores(self.estimator_, X, len(self.classes_))
        if self.decider is None:
            return scores
        own = self._own(X) if np.isnan(scores).any() else np.zeros(0, int)
        return self.decider.decide(own, scores)[1]

    def _own(self, X: ArrayLike) -> NDArray:
        return np.searchsorted(self.estimator_.classes_, np.ravel(self.estimator_.predict(X)))


class IntervalRegressor(RegressorMixin, BaseEstimator):
    """A regressor with a 90 % interval. A new fit keeps the interval's widths as they are."""

    def __init__(self, estimator: Any, interval: PredictionInterval):
        self.estimator = estimator
        self.interval = interval

    def fit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        return self.around(clone(self.estimator).fit(X, y, **params))

    def around(self, fitted: Any) -> Self:
        self.estimator_ = fitted
        return self

    def predict(self, X: ArrayLike, return_interval: bool = False) -> Any:
        """Return the predictions or, if asked, those with their lower and their upper bounds."""
        check_is_fitted(self)
        predicted = np.ravel(self.estimator_.predict(X))
        return (predicted, *self.interval.around(predicted)) if return_interval else predicted


def _dense(X: Any) -> Any:
    return X.toarray() if hasattr(X, "toarray") else X
