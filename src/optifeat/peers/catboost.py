"""CatBoost, with no files, no output and no more threads than were granted."""

from typing import Any, Self

import catboost
import numpy as np
from joblib import cpu_count
from numpy.typing import ArrayLike
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from optifeat.numerics.checks import encode_labels, new_table, training_table
from optifeat.numerics.targets import as_numbers, check_target_varies

_AS_GIVEN = {
    "accept_sparse": "csr",
    "accept_large_sparse": False,
    "dtype": None,
    "ensure_all_finite": False,
}


class _CatBoost(BaseEstimator):
    """CatBoost's own classes hide their unset parameters, and so cannot be seeded or tuned.

    Parameters
    ----------
    iterations, learning_rate, depth, l2_leaf_reg : optional
        By default, CatBoost's own choices.
    options : dict, optional
        Any other arguments of CatBoost's class.
    random_state : int, optional

    Attributes
    ----------
    model_ : catboost.CatBoostClassifier or catboost.CatBoostRegressor
    """

    holds_rows_out = False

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

    def _settings(self) -> dict[str, Any]:
        params = self.get_params()
        options = params.pop("options") or {}
        # CatBoost heeds no variable that limits threads, but joblib's count does.
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": cpu_count()}
        return quiet | params | options

    def _checked(self, X: ArrayLike) -> ArrayLike:
        return _for_catboost(X, new_table(self, X, **_AS_GIVEN))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


class CatBoost(ClassifierMixin, _CatBoost):
    """`catboost.CatBoostClassifier`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit `model_` to rows X and their classes y."""
        rows, targets = training_table(self, X, y, **_AS_GIVEN)
        self.classes_, labels = encode_labels(targets)
        self.model_ = catboost.CatBoostClassifier(**self._settings()).fit(
            _for_catboost(X, rows), labels
        )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class."""
        rows = self._checked(X)
        return self.model_.predict_proba(rows, thread_count=cpu_count())

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class CatBoostRegressor(RegressorMixin, _CatBoost):
    """`catboost.CatBoostRegressor`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit `model_` to rows X and their numbers y."""
        rows, targets = training_table(self, X, y, **_AS_GIVEN)
        check_target_varies(values := as_numbers(targets))
        self.model_ = catboost.CatBoostRegressor(**self._settings()).fit(
            _for_catboost(X, rows), values
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's number."""
        rows = self._checked(X)
        return self.model_.predict(rows, thread_count=cpu_count())


def _for_catboost(X: Any, checked: Any) -> Any:
    """A frame goes on as it is, since CatBoost reads its categories itself."""
    if hasattr(X, "columns"):
        return X
    return csr_matrix(checked) if issparse(checked) else checked
