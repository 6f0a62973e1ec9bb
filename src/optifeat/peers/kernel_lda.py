"""Kernel Fisher discriminant analysis."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer

from optifeat.estimators.base import SupervisedTransform, training_sample
from optifeat.numerics.checks import check_number, check_width
from optifeat.numerics.columns import check_varies, descending_eigh

_NEGLIGIBLE_SHARE = 1e-10


class KernelLDA(SupervisedTransform):
    """Regularised LDA in the feature space of an RBF kernel. Outputs are nested.

    Parameters
    ----------
    n_components : int, optional
        By default the most there are: one fewer than the classes.
    relative_gamma : float, default=1
        The kernel's gamma, times the sum of the columns' variances.
    alpha : float, default=0.1
        The ridge that is added to the within-class scatter.

    Attributes
    ----------
    dual_coef_ : ndarray of shape (n_samples, n_components)
    X_fit_ : ndarray of shape (n_samples, n_features)
    gamma_ : float
    classes_ : ndarray of shape (n_classes,)

    References
    ----------
    G. Baudat and F. Anouar, Generalized discriminant analysis using a kernel approach, Neural
    Computation 12, 2000.
    """

    holds_rows_out = False

    def __init__(
        self, n_components: int | None = None, *, relative_gamma: float = 1.0, alpha: float = 0.1
    ) -> None:
        self.n_components = n_components
        self.relative_gamma = relative_gamma
        self.alpha = alpha

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn `dual_coef_` from rows X and their classes y."""
        relative_gamma = check_number("relative_gamma", self.relative_gamma, zero=False)
        alpha = check_number("alpha", self.alpha, zero=False)
        self.X_fit_, labels, *_ = training_sample(self, X, y)[1]
        check_varies(self.X_fit_)
        self.gamma_ = relative_gamma / self.X_fit_.var(axis=0).sum()
        kernel = rbf_kernel(self.X_fit_, gamma=self.gamma_)
        self.centerer_ = KernelCenterer().fit(kernel)
        kernel = self.centerer_.transform(kernel, copy=False)

        # The discriminants are mixtures of ridge regressions on the classes' indicators, which
        # leaves an eigenproblem only as large as the number of classes.
        targets = np.eye(len(self.classes_))[labels] / np.sqrt(np.bincount(labels))
        targets -= targets.mean(axis=0)
        ridges = solve(kernel + alpha * np.eye(len(kernel)), targets, assume_a="pos")
        # Each eigenvalue is the share of an output's scatter that lies between the classes.
        shares, mixtures = descending_eigh(targets.T @ kernel @ ridges)
        widest = np.count_nonzero(shares[:-1] > _NEGLIGIBLE_SHARE)
        reason = f"these {len(shares)} classes have no more discriminants"
        width = check_width(self.n_components, int(widest), reason)
        within = (shares * np.maximum(1 - shares, _NEGLIGIBLE_SHARE))[:width] / len(labels)
        self.dual_coef_ = ridges @ mixtures[:, :width] / np.sqrt(within)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the discriminants. Each has unit regularised variance within the classes."""
        return self._map_rows(X, self._discriminants)

    def _discriminants(self, rows: np.ndarray) -> np.ndarray:
        kernel = rbf_kernel(rows, self.X_fit_, gamma=self.gamma_)
        return self.centerer_.transform(kernel, copy=False) @ self.dual_coef_

    @property
    def _n_features_out(self) -> int:
        return self.dual_coef_.shape[1]
