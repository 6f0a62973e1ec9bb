"""Feature selection for an SVM."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from optifeat.criteria.svm_bounds import named_bound
from optifeat.estimators.base import SupervisedTransform, training_sample
from optifeat.estimators.optimiser import optimise
from optifeat.families.stretch import Scaling
from optifeat.numerics.checks import check_order, check_width
from optifeat.numerics.columns import check_varies, location_and_scale
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import Seed

_PENALTY = 10.0  # keeps the factors from all shrinking to nothing


class SVMFeatureSelector(SelectorMixin, SupervisedTransform):
    """The columns on which an SVM's error bound is least (Agarwal and Roth's section 5.2).

    Each round learns a factor for every remaining standardised column, then drops the half of
    the surplus that has the smallest factors. `transform` returns the kept columns unchanged.

    Parameters
    ----------
    n_components : int, default=None
        The number of columns to keep; by default half, rounded up.
    kernel : "rbf", "poly" or "linear", default="rbf"
        With "poly", outlying rows set the radius, and weak columns are found less reliably.
    degree : int, default=2
        The degree of the polynomial kernel.
    gamma : float, default=None
        By default 1 / the number of columns left in the round.
    C : float, default=1.0
        The SVM minimises `|w|^2 + C * sum of squared slacks`.
    bound : "radius-margin" or "span", default="radius-margin"
        The error bound to minimise. The span bound is tighter, and costs more.
    max_iter : int, default=500
        Steps allowed to each round.
    tol : float, default=0.0001
        A round ends once a step lowers the bound by less than about this share.
    max_rows : int or None, default=2000
        A longer table is learned from a stratified sample of this size. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        It matters only above `max_rows`.

    Attributes
    ----------
    support_ : bool array of shape (n_features,)
        True for each kept column.
    ranking_ : array of shape (n_features,)
        1 for each kept column, then 2, 3, ... from the last dropped to the first.
    n_iter_ : int
        The steps of the longest round.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 5.2.

    Examples
    --------
    >>> import numpy as np
    >>> from optifeat import SVMFeatureSelector
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = X[:, 1] * X[:, 4] > 0
    >>> SVMFeatureSelector(n_components=2).fit(X, y).get_support(indices=True).tolist()
    [1, 4]
    """

    # Its bound is on the error of leaving out one row. So routed groups are an error too.
    __metadata_request__fit = {"groups": None}

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
        degree: int = 2,
        gamma: float | None = None,
        C: float = 1.0,
        bound: str = "radius-margin",
        max_iter: int = 500,
        tol: float = 1e-4,
        max_rows: int | None = 2000,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.C = C
        self.bound = bound
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose columns from rows X and their classes y."""
        _, sample = training_sample(self, X, y, None, None, self.max_rows, self.random_state)
        rows, labels = sample.rows, sample.labels
        n_columns = rows.shape[1]
        asked = (n_columns + 1) // 2 if self.n_components is None else self.n_components
        width = check_width(asked, n_columns, "X has no more columns than that")
        location, scale = location_and_scale(rows)
        with showing_progress(type(self).__name__, self.verbose):
            order = self._best_first((rows - location) / scale, labels, width)
        self.ranking_ = np.maximum(np.argsort(order) - width + 2, 1)
        self.support_ = self.ranking_ == 1
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the kept columns."""
        check_order(X, getattr(self, "_numbered_columns", []))
        return super().transform(X)

    def _best_first(self, X: np.ndarray, labels: np.ndarray, width: int) -> np.ndarray:
        check_varies(X)
        # A constant column's factor would never move, and so outrank those that shrink.
        is_constant = X.std(axis=0) < 0.5
        order, left = np.argsort(is_constant, kind="stable"), np.count_nonzero(~is_constant)
        self.n_iter_ = 0
        while True:
            rivals = X[:, order[:left]]
            gamma = 1 / left if self.gamma is None else self.gamma
            bound = named_bound(self.bound)(self.kernel, degree=self.degree, gamma=gamma, C=self.C)
            found = optimise(
                Scaling(_PENALTY), bound, rivals, labels, max_iter=self.max_iter, tol=self.tol
            )
            self.n_iter_ = max(self.n_iter_, found.n_iter)
            order[:left] = order[np.argsort(-found.theta, kind="stable")]
            left = (left + width) // 2
            if left <= width:
                return order

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_
