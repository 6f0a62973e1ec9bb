"""Sliced inverse regression."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from optifeat.estimators.base import LinearMap, SupervisedTransform, training_sample
from optifeat.numerics.checks import check_count, check_shrinkage, check_width
from optifeat.numerics.scatter import Scatter
from optifeat.numerics.targets import slices


class SIR(SupervisedTransform, LinearMap):
    """The directions in which the means of slices of the target differ most. Outputs are nested.

    They have unit variance. No direction is found along which the target is symmetric.

    Parameters
    ----------
    n_components : int, optional
        By default the most there are: one fewer than the slices.
    n_slices : int, default=10
        Slices hold about as many rows each. Of classes, each is a slice.
    shrinkage : "auto" or float from 0 to 1, default=0
        How far the covariance within slices moves toward a sphere. 0 is the paper's method, which
        needs far more rows than columns.
    task : "auto", "classification" or "regression", default="auto"

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    mean_ : ndarray of shape (n_features,)

    References
    ----------
    K.-C. Li, Sliced inverse regression for dimension reduction, JASA 86, 1991.
    """

    holds_rows_out = False

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_slices: int = 10,
        shrinkage: float | str = 0.0,
        task: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_slices = n_slices
        self.shrinkage = shrinkage
        self.task = task

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `components_` from rows X and their targets y."""
        n_slices = check_count("n_slices", self.n_slices, least=2)
        shrinkage = check_shrinkage("shrinkage", self.shrinkage)
        rows, labels, _, values = training_sample(self, X, y)[1]
        if values is not None:
            labels = slices(values, n_slices)

        def directions(z: np.ndarray) -> np.ndarray:
            reason = "the slices' means span no more directions than that"
            width = check_width(self.n_components, min(labels.max(), z.shape[1]), reason)
            # Against the scatter within slices or against the whole, the directions are the same.
            basis = Scatter.of(z, labels).discriminants(shrinkage)[:, :width]
            return basis / (z @ basis).std(axis=0)

        self._learn_map(rows, directions)
        return self
