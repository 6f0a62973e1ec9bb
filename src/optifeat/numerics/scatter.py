"""Class means and covariances, shrunk where rows are few, and the directions that they give."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import helmert
from scipy.sparse import csr_array

from optifeat.numerics.columns import SparseSpan, descending_eigh

_LEAST_VARIANCE = 1e-10  # as a share of the mean variance; for directions in which no class varies
_VALUES_PER_BLOCK = 2**22

_LEAST_CLASS_VARIANCE = 1e-9  # as a share of the pooled variance


def class_means(z: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    members = (labels == k for k in range(labels.max() + 1))
    return np.array(
        [np.average(z[own], 0, None if weights is None else weights[own]) for own in members]
    )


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


class ClassGaussians(NamedTuple):
    shares: np.ndarray  # (classes,)
    means: np.ndarray  # (classes, columns), centred
    covariances: np.ndarray  # (classes, columns, columns)

    def seen_in(self, basis: np.ndarray) -> Self:
        return self._replace(
            means=self.means @ basis, covariances=basis.T @ self.covariances @ basis
        )

    def telling_axes(self) -> np.ndarray:
        """Return the eigenvectors of `log S - sum_k p_k log S_k`, the largest eigenvalue's first.

        That matrix's trace is twice the Gaussian information. With equal S_k, these are LDA's axes.
        """
        total = (
            np.tensordot(self.shares, self.covariances, 1) + self.means.T * self.shares @ self.means
        )
        within = np.tensordot(self.shares, [_logarithm(own) for own in self.covariances], 1)
        return descending_eigh(_logarithm(total) - within)[1]

    def stand_in_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the fewest rows, and their labels, with exactly these means and covariances.

        A criterion of the two moments gives the same value on them, however long the table was.
        """
        size = self.means.shape[1] + 1
        simplex = np.sqrt(size) * helmert(size).T
        rows = []
        for mean, covariance in zip(self.means, self.covariances, strict=True):
            variances, axes = descending_eigh(covariance)
            rows.append(mean + simplex @ (axes * np.sqrt(variances)).T)
        return np.vstack(rows), np.repeat(np.arange(len(rows)), size)


def fit_class_gaussians(
    z: np.ndarray,
    labels: np.ndarray,
    shrinkage: float | None,
    pooling: float | None,
    design_effect: float = 1.0,
) -> tuple[np.ndarray, ClassGaussians]:
    """Return the within-class whitener of centred rows, and the classes as seen after it."""
    whitener = Scatter.of(z, labels).whitener(shrinkage, design_effect)
    white = z @ whitener
    counts, means, rank = np.bincount(labels), class_means(white, labels), z.shape[1]
    residuals = [white[labels == k] - mean for k, mean in enumerate(means)]
    own = np.array([rows.T @ rows / len(rows) for rows in residuals])
    pooled = np.tensordot(counts / len(z), own, 1)
    # Shrinking left the sample's pooled covariance off the identity. This map keeps each class's
    # departure from it small enough for the sum to stay positive.
    variances, axes = descending_eigh(pooled)
    damping = axes / np.sqrt(np.maximum(variances, 1)) @ axes.T
    prior_rows = rank * design_effect
    kept = counts / (counts + prior_rows) if pooling is None else np.full(len(counts), 1 - pooling)
    covariances = np.eye(rank) + kept[:, None, None] * (damping @ (own - pooled) @ damping)
    return whitener, ClassGaussians(counts / len(z), means, covariances)


def _logarithm(covariance: np.ndarray) -> np.ndarray:
    variances, axes = descending_eigh(covariance)
    return axes * np.log(np.maximum(variances, _LEAST_CLASS_VARIANCE)) @ axes.T
