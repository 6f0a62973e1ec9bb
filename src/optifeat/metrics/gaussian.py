"""The information's Gaussian and negentropy terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from optifeat.criteria.gaussian import GaussianInformation
from optifeat.errors import InputError
from optifeat.metrics.inputs import features, labelled, standardised
from optifeat.numerics.columns import check_varies, principal_axes
from optifeat.numerics.negentropy import independent_components


class InformationSplit(NamedTuple):
    """In bits."""

    gaussian: float  # from the means and covariances alone
    negentropy: float  # of all the rows
    class_negentropy: float  # within the classes, weighted by their shares

    @property
    def information(self) -> float:
        return self.gaussian - (self.negentropy - self.class_negentropy)


def negentropy(X: ArrayLike, *, random_state: int = 0) -> float:
    """Return how much less entropy X has, in bits, than a Gaussian of its covariance.

    This is the sum over FastICA's components, so it falls short where they remain dependent.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    random_state : int, default=0
        Seeds FastICA.

    Returns
    -------
    float
        The negentropy in bits.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 12.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat.metrics import negentropy
    >>> random = np.random.default_rng(0)
    >>> negentropy(random.normal(size=(5000, 1))) < 0.02
    True
    >>> negentropy(random.uniform(size=(5000, 1))) > 0.1
    True
    """
    z = standardised(features(X))
    check_varies(z)
    found = independent_components(z, np.random.RandomState(random_state))
    return float(found.negentropies.sum() / np.log(2))


def information_split(X: ArrayLike, y: ArrayLike, *, random_state: int = 0) -> InformationSplit:
    """Split the information that X carries about y into Gaussian and negentropy terms.

    Every class must vary in all the directions that X does, or the Gaussian term is infinite.
    Each term has had its small-sample bias on Gaussian rows taken off, so it can fall below zero.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The rows.
    y : array of shape (n_samples,)
        Each row's class.
    random_state : int, default=0
        Seeds FastICA.

    Returns
    -------
    InformationSplit
        In bits: `gaussian`, `negentropy`, `class_negentropy`, and the `information` that they give.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, eq. 13.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat.metrics import information_split
    >>> X, y = load_wine(return_X_y=True)
    >>> information_split(X[:, :2], y).gaussian > 0.5
    True
    """
    rows, labels = labelled(X, y)
    z = standardised(rows)
    check_varies(z)
    z = z @ principal_axes(z)
    classes = [z[labels == k] for k in range(labels.max() + 1)]
    for name, members in zip(np.unique(np.asarray(y)).tolist(), classes, strict=True):
        if np.linalg.matrix_rank(members - members[0], tol=1e-6) < z.shape[1]:
            raise InputError(
                f"Class {name!r} varies in fewer than the {z.shape[1]} directions that X does, "
                "so the Gaussian term is infinite. Use fewer columns or more rows."
            )
    criterion = GaussianInformation(shrinkage=0.0)
    gaussian = -criterion.evaluate(z, labels, criterion.start(z, labels)).value
    shares = np.bincount(labels) / len(z)
    gaussian -= (_log_det_bias(z) - float(shares @ [_log_det_bias(own) for own in classes])) / 2
    random = np.random.RandomState(random_state)

    def beyond_chance(own: np.ndarray) -> float:
        chance = negentropy(random.standard_normal(own.shape), random_state=random_state)
        return negentropy(own, random_state=random_state) - chance

    within = shares @ [beyond_chance(own) for own in classes]
    return InformationSplit(float(gaussian / np.log(2)), beyond_chance(z), float(within))


def _log_det_bias(z: np.ndarray) -> float:
    """Return the mean error in the log determinant of the covariance of so many Gaussian rows."""
    rows, columns = z.shape
    return np.sum(digamma((rows - 1 - np.arange(columns)) / 2) - np.log(rows / 2))
