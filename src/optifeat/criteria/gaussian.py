"""The information that the class means and covariances carry."""

import numpy as np
from numpy.typing import ArrayLike

from optifeat.criteria.base import NO_WEIGHTS, Criterion, Evaluation
from optifeat.errors import InputError
from optifeat.numerics.checks import check_number
from optifeat.numerics.columns import whitener
from optifeat.numerics.scatter import class_means

_LEAST_VARIANCE = 1e-9  # as a share of the total; for a class with no spread


class GaussianInformation(Criterion):
    """Minus the information that z would hold if it and each class were Gaussian.

    That information is `(log|S| - sum_k p_k log|S_k|) / 2`, in nats.

    Parameters
    ----------
    shrinkage : float from 0 to 1, default=0.1
        How far each class covariance S_k moves toward the pooled one. 1 gives LDA's criterion.
    priors : array of shape (n_classes,), default=None
        Positive weights for p_k. By default the classes' shares of the rows.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 13.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Linear(1), criteria.GaussianInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 1)
    """

    affine_invariant = True
    # Squeezing one class toward a point raises the term without end, past the class entropy.
    needs_linear_family = True
    respects_groups = True

    def __init__(self, shrinkage: float = 0.1, priors: ArrayLike | None = None) -> None:
        self.shrinkage = shrinkage
        self.priors = priors

    def start(self, z: np.ndarray, labels: np.ndarray) -> np.ndarray:
        check_number("shrinkage", self.shrinkage, 1)
        counts = np.bincount(labels)
        priors = counts if self.priors is None else np.asarray(self.priors, dtype=float)
        if priors.shape != counts.shape or not (np.isfinite(priors) & (priors > 0)).all():
            raise InputError(f"priors must be {len(counts)} positive numbers, not {self.priors!r}.")
        self._shares = priors / priors.sum()
        return NO_WEIGHTS

    def evaluate(self, z: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Evaluation:
        shares, pull = self._shares, self.shrinkage
        row_shares = (shares / np.bincount(labels))[labels, None]
        centred = z - (row_shares * z).sum(axis=0)
        # After this S is the identity, and directions in which z is constant are gone.
        to_white = whitener(centred * np.sqrt(row_shares))
        white = centred @ to_white
        residuals = white - class_means(white, labels)[labels]
        members = [labels == k for k in range(len(shares))]
        own = np.array([residuals[rows].T @ residuals[rows] / rows.sum() for rows in members])
        floor = _LEAST_VARIANCE * np.eye(white.shape[1])
        covariances = (1 - pull) * own + pull * np.tensordot(shares, own, 1) + floor
        precisions = np.linalg.inv(covariances)
        mean_precision = np.tensordot(shares, precisions, 1)

        grad_white = white @ (floor @ mean_precision) - white
        for rows, precision in zip(members, precisions, strict=True):
            grad_white[rows] += residuals[rows] @ ((1 - pull) * precision + pull * mean_precision)
        value = shares @ np.linalg.slogdet(covariances)[1] / 2
        return Evaluation(value, row_shares * grad_white @ to_white.T)
