"""Partial least squares, by scikit-learn."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.cross_decomposition import PLSRegression

from optifeat.estimators.base import RANK_LIMIT, SupervisedTransform, training_sample
from optifeat.numerics.checks import check_width
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes


class PLS(SupervisedTransform):
    """The scores of `PLSRegression` on a number, or an indicator of each class. Outputs are nested.

    Parameters
    ----------
    n_components : int, optional
        By default all that there are: the rank of X, or fewer if those fit the target exactly.
    scale : bool, default=True
        Standardise the columns and the target.
    task : "auto", "classification" or "regression", default="auto"

    Attributes
    ----------
    model_ : PLSRegression
    classes_ : ndarray of shape (n_classes,)
    """

    holds_rows_out = False

    def __init__(
        self, n_components: int | None = None, *, scale: bool = True, task: str = "auto"
    ) -> None:
        self.n_components = n_components
        self.scale = scale
        self.task = task

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit `model_` to rows X and their targets y."""
        rows, labels, _, targets = training_sample(self, X, y)[1]
        mean, scale = location_and_scale(rows)
        check_varies(standardised := (rows - mean) / scale)
        # Beyond the rank, scikit-learn makes components of rounding errors.
        width = check_width(self.n_components, principal_axes(standardised).shape[1], RANK_LIMIT)
        if targets is None:
            indicators = np.eye(len(self.classes_))[labels]
            targets = indicators[:, 1] if len(self.classes_) == 2 else indicators
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "[yY] residual is constant")  # It then stops early.
            self.model_ = PLSRegression(width, scale=self.scale).fit(rows, targets)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the rows' scores."""
        return self._map_rows(
            X, lambda rows: self.model_.transform(rows)[:, : self._n_features_out]
        )

    @property
    def _n_features_out(self) -> int:
        return len(self.model_.n_iter_)
