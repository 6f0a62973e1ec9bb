"""Class means, the shrunk within-class scatter, and the discriminant directions they give."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.sparse_span import SparseSpan

_LEAST_VARIANCE = 1e-10  # as a share of the mean variance; for directions in which no class varies
_VALUES_PER_BLOCK = 2**22


def class_means(z: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([z[labels == k].mean(axis=0) for k in range(labels.max() + 1)])


class Scatter(NamedTuple):
    """All that LDA needs to know of the rows."""

    shares: np.ndarray
    means: np.ndarray  # of each class, about that of all
    within: np.ndarray  # covariance
    sampling_error: float  # the expected squared error of `within`, were the rows independent

    @classmethod
    def of(
        cls, z: np.ndarray | SparseSpan, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> Self:
        """A weight counts as that many rows, unless the weights average less than 1."""
        n_rows = len(z) if weights is None else max(weights.sum(), len(z))
        mass = np.full(len(z), 1 / len(z)) if weights is None else weights / weights.sum()
        step = max(_VALUES_PER_BLOCK // z.shape[1], 1)
        blocks = [slice(first, first + step) for first in range(0, len(z), step)]
        shares = np.bincount(labels, mass)
        averaging = csr_array((mass / shares[labels], (np.arange(len(z)), labels)))
        means = np.asarray(sum(averaging[block].T @ z[block] for block in blocks))
        within, fourth_moment = np.zeros((z.shape[1], z.shape[1])), 0.0
        for block in blocks:
            residuals = z[block] - means[labels[block]]
            fourth_moment += mass[block] @ np.einsum("ij,ij->i", residuals, residuals) ** 2
            residuals *= np.sqrt(mass[block])[:, None]
            within += residuals.T @ residuals
        error = (fourth_moment - np.square(within).sum()) / n_rows
        return cls(shares, means - shares @ means, within, error)

    @property
    def total(self) -> np.ndarray:
        return self.within + self.means.T @ (self.shares[:, None] * self.means)

    def whitener(self, shrinkage: float | None = None, design_effect: float = 1.0) -> np.ndarray:
        """Return W such that the within-class covariance of `z @ W`, once shrunk, is the identity.

        The covariance is shrunk toward a sphere, by Ledoit and Wolf's amount unless one is given.
        Theirs falls with the number of independent rows, of which `design_effect` rows make one.
        """
        variances, axes = descending_eigh(self.within)
        if shrinkage is None:
            from_sphere = len(variances) * variances.var()
            error = self.sampling_error * design_effect
            shrinkage = float(np.clip(error / from_sphere, 0, 1)) if from_sphere else 0.0
        shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean()
        return axes / np.sqrt(np.maximum(shrunk, _LEAST_VARIANCE * self.total.diagonal().mean()))

    def discriminants(
        self, shrinkage: float | None = None, design_effect: float = 1.0
    ) -> np.ndarray:
        """Return a square basis for rows of full rank: LDA's directions, then the rest.

        The rest are the principal axes of the subspace in which the class means coincide. Every
        column has unit variance under the shrunk within-class covariance.
        """
        whitener = self.whitener(shrinkage, design_effect)
        means = np.sqrt(self.shares)[:, None] * self.means @ whitener
        basis = whitener @ np.linalg.svd(means)[2].T
        n_informative = len(self.shares) - 1
        if n_informative < len(basis):
            rest = np.linalg.qr(basis[:, n_informative:])[0]
            rest = rest @ descending_eigh(rest.T @ self.total @ rest)[1]
            lengths = np.linalg.norm(np.linalg.solve(whitener, rest), axis=0)
            basis[:, n_informative:] = rest / lengths
        return basis
