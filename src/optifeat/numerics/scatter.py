"""Class means, the shrunk within-class scatter, and the discriminant directions they give."""

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage

from optifeat.numerics.columns import descending_eigh

_LEAST_VARIANCE = 1e-10  # as a share of the mean variance; for directions in which no class varies


def class_means(z: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([z[labels == k].mean(axis=0) for k in range(labels.max() + 1)])


def within_class_whitener(
    z: np.ndarray, labels: np.ndarray, shrinkage: float | None = None, design_effect: float = 1.0
) -> np.ndarray:
    """Return W such that the within-class covariance of `z @ W`, once shrunk, is the identity.

    The covariance is shrunk toward a sphere, by Ledoit and Wolf's amount unless one is given.
    Theirs falls with the number of independent rows, of which `design_effect` rows make one.
    """
    residuals = z - class_means(z, labels)[labels]
    if shrinkage is None:
        if_independent = ledoit_wolf_shrinkage(residuals, assume_centered=True)
        shrinkage = float(np.clip(if_independent * design_effect, 0, 1))
    variances, axes = descending_eigh(residuals.T @ residuals / len(z))
    shrunk = (1 - shrinkage) * variances + shrinkage * variances.mean()
    return axes / np.sqrt(np.maximum(shrunk, _LEAST_VARIANCE * z.var(axis=0).mean()))


def discriminant_basis(
    z: np.ndarray, labels: np.ndarray, shrinkage: float | None = None, design_effect: float = 1.0
) -> np.ndarray:
    """Return a square basis for centred rows of full rank: LDA's directions, then the rest.

    The rest are the principal axes of the subspace in which the class means coincide. Every
    column has unit variance under the shrunk within-class covariance.
    """
    whitener = within_class_whitener(z, labels, shrinkage, design_effect)
    shares = np.bincount(labels) / len(labels)
    means = np.sqrt(shares)[:, None] * class_means(z, labels) @ whitener
    basis = whitener @ np.linalg.svd(means)[2].T
    n_informative = len(shares) - 1
    if n_informative < z.shape[1]:
        rest = np.linalg.qr(basis[:, n_informative:])[0]
        projected = z @ rest
        rest = rest @ descending_eigh(projected.T @ projected)[1]
        basis[:, n_informative:] = rest / np.linalg.norm(np.linalg.solve(whitener, rest), axis=0)
    return basis
