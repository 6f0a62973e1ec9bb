"""The steps that let a user's pipeline do what the study did around its classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from optifeat.errors import InputError
from optifeat.study.decisions import Decider
from optifeat.study.estimators.fitting import class_scores, overall_scale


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
    """

    def __init__(self, estimator: Any, decider: Decider):
        self.estimator = estimator
        self.decider = decider

    def fit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> Self:
        return self.around(clone(self.estimator).fit(X, y, **params))

    def around(self, fitted: Any) -> Self:
        """Take a classifier that is fitted already."""
        if (n_classes := len(self.decider.rule.weights)) != len(fitted.classes_):
            raise InputError(
                f"The decision rule is for {n_classes} classes, and these rows have "
                f"{len(fitted.classes_)}. Fit on rows of every class."
            )
        self.estimator_, self.classes_ = fitted, np.asarray(fitted.classes_)
        self.threshold_ = self.decider.rule.threshold
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self.classes_[self.decider.rule.decide(self.predict_proba(X))]

    def predict_proba(self, X: Any) -> NDArray:
        check_is_fitted(self)
        scores = class_scores(self.estimator_, X, len(self.classes_))
        own = np.zeros(0, int)
        if np.isnan(scores).any():
            own = np.searchsorted(self.classes_, np.ravel(self.estimator_.predict(X)))
        return self.decider.decide(own, scores)[1]


def _dense(X: Any) -> Any:
    return X.toarray() if hasattr(X, "toarray") else X
