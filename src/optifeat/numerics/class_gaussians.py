"""A regularised Gaussian for each class."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import helmert

from optifeat.numerics.columns import descending_eigh
from optifeat.numerics.scatter import Scatter, class_means

_LEAST_VARIANCE = 1e-9  # as a share of the pooled variance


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
    return axes * np.log(np.maximum(variances, _LEAST_VARIANCE)) @ axes.T
