"""Unsupervised reduction by negentropy."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from optifeat.estimators.base import RANK_LIMIT, LinearMap
from optifeat.numerics.checks import check_count, check_number, check_width
from optifeat.numerics.negentropy import independent_components


class NegentropyReduction(LinearMap):
    """The least Gaussian directions, which hold all the class information if noise is Gaussian.

    It needs no labels. Outputs are uncorrelated, of unit variance, and nested.

    Parameters
    ----------
    n_components : int, default=None
        By default the rank of X.
    max_iter : int, default=200
        Steps allowed to FastICA.
    tol : float, default=0.0001
        The kept subspace has settled once a step turns it by less than this, as 1 - cosine.
    random_state : int or RandomState, default=None
        Seeds FastICA.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    negentropies_ : array of shape (n_components,)
        In bits, largest first.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    n_iter_ : int
        The steps that the search took.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.3.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat import NegentropyReduction
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(1000, 3))
    >>> X[:, 1] += random.choice([-4, 4], 1000)
    >>> model = NegentropyReduction(n_components=1, random_state=0).fit(X)
    >>> int(abs(model.components_).argmax())
    1
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn `components_` from rows X; y is ignored."""
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self._learn_map(rows, self._directions)
        return self

    def _directions(self, z: np.ndarray) -> np.ndarray:
        width = check_width(self.n_components, z.shape[1], RANK_LIMIT)
        max_iter, tol = check_count("max_iter", self.max_iter), check_number("tol", self.tol)
        random = check_random_state(self.random_state)
        found = independent_components(z, random, width, max_iter, tol)
        if not found.settled:
            warnings.warn(
                f"The kept directions were still turning after max_iter={max_iter} steps. "
                "Raise max_iter, or lower n_components: the last ones may be Gaussian.",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.negentropies_, self.n_iter_ = found.negentropies[:width] / np.log(2), found.n_iter
        return found.unmixing[:, :width]
