"""The paper's classifier: the SVM whose bound MTR minimises, to follow any method in a study."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from optifeat.numerics.checks import check_number, encode_labels
from optifeat.numerics.svm import Kernel, PairwiseSVM


class QuadraticSVM(ClassifierMixin, BaseEstimator):
    """The hard margin of eq. 18, on the Gram matrix of `(1 + a . b)^2` plus `I / C`."""

    holds_rows_out = False

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, labels = encode_labels(y)
        C = check_number("C", self.C, zero=False)
        self._svm = PairwiseSVM(Kernel("poly", gamma=1, degree=2), C, X, labels)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self._svm.scores(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[
            (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        ]
