"""CatBoost, with no files, no output and no more threads than were granted."""

from typing import Any, Self

import numpy as np
from catboost import CatBoostClassifier
from joblib import cpu_count
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin


class CatBoost(ClassifierMixin, BaseEstimator):
    """`CatBoostClassifier`, which hides its unset parameters and so cannot be seeded or tuned.

    Parameters
    ----------
    iterations, learning_rate, depth, l2_leaf_reg : optional
        By default, CatBoost's own choices.
    options : dict, optional
        Any other arguments of `CatBoostClassifier`.
    random_state : int, optional

    Attributes
    ----------
    model_ : CatBoostClassifier
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(
        self,
        *,
        iterations: int | None = None,
        learning_rate: float | None = None,
        depth: int | None = None,
        l2_leaf_reg: float | None = None,
        options: dict[str, Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.iterations = iterations
        self.learning_rate = learning_rate
        self.depth = depth
        self.l2_leaf_reg = l2_leaf_reg
        self.options = options
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit `model_` to rows X and their classes y."""
        self.classes_, labels = np.unique(y, return_inverse=True)
        params = self.get_params()
        options = params.pop("options") or {}
        # CatBoost heeds no variable that limits threads, but joblib's count does.
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": cpu_count()}
        self.model_ = CatBoostClassifier(**quiet | params | options).fit(X, labels)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class."""
        return self.model_.predict_proba(X, thread_count=cpu_count())

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
