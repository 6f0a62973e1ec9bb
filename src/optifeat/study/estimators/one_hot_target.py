"""PLS and CCA as transforms for classes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cross_decomposition import PLSRegression


class OneHotTarget(TransformerMixin, BaseEstimator):
    """Fits a regression's transform to an indicator of each class.

    Given class numbers, it would take the second class to lie between the first and the third.
    """

    def __init__(self, estimator: Any):
        self.estimator = estimator

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        classes, labels = np.unique(y, return_inverse=True)
        indicators = np.eye(len(classes))[labels]
        targets = indicators[:, 1:] if len(classes) == 2 else indicators
        self.estimator_ = clone(self.estimator)
        if not isinstance(self.estimator_, PLSRegression):
            # The others pair each output with a direction of the targets, which have no more.
            width = min(self.estimator_.n_components, len(classes) - 1)
            self.estimator_.set_params(n_components=width)
        self.estimator_.fit(X, targets)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return self.estimator_.transform(X)
