"""Neighbourhood components analysis, by scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis

from optifeat.numerics.checks import new_table, training_table

_WIDEST_START = 1e3  # in standard deviations within the classes


class NCA(NeighborhoodComponentsAnalysis):
    """scikit-learn's NCA, which starts from PCA's directions where LDA's are degenerate.

    By default it starts from LDA wherever the classes allow. If a column varies between classes and
    not within them, as when one row is a whole class, LDA divides it by a rounding error and drops
    every other direction. NCA has no gradient at such a scale, and returns that start.
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": None}  # It leaves out single rows, so groups are an error.

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `components_` from rows X and their classes y."""
        rows, labels = training_table(self, X, y)
        asked: Any = self.init  # type: ignore[has-type]
        try:
            self.init = "pca" if self._starts_badly(rows, labels) else asked
            return super().fit(X, labels)
        finally:
            self.init = asked

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return `X @ components_.T`."""
        return new_table(self, X) @ self.components_.T

    def _starts_badly(self, rows: np.ndarray, labels: np.ndarray) -> bool:
        width, n_classes = self.n_components or rows.shape[1], len(np.unique(labels))
        is_auto = isinstance(self.init, str) and self.init == "auto"
        if not is_auto or width > min(rows.shape[1], n_classes - 1):
            return False
        outputs = LinearDiscriminantAnalysis().fit_transform(rows, labels)
        return not outputs.size or outputs.std(axis=0).max() > _WIDEST_START
