"""Dimension reduction for an SVM."""

from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from optifeat.criteria.svm_bounds import SVMBound, named_bound
from optifeat.estimators.base import training_sample
from optifeat.estimators.learned import FamilyTransform
from optifeat.families.linear import Linear
from optifeat.numerics.sampling import Seed
from optifeat.numerics.svm import PairwiseSVM, winners


class MTR(ClassifierMixin, FamilyTransform):
    """Minimum transformation risk: the linear map under which an SVM's error bound is least.

    This is Agarwal and Roth's section 3.2. Each output is a unit-length combination of the
    standardised columns. `predict` uses the SVM that the map was learned for.

    Parameters
    ----------
    n_components : int, default=None
        By default the number of columns, or of rows if that is less.
    kernel : "poly", "rbf" or "linear", default="poly"
        `(1 + gamma a.b) ^ degree`, `exp(-gamma |a - b|^2)` or `gamma a.b`.
    degree : int, default=2
        The degree of the polynomial kernel.
    gamma : float, default=None
        By default it is learned with the map. A fixed one can draw the map toward directions of
        low variance, which are then its only way to shrink the radius.
    C : float, default=1.0
        The SVM minimises `|w|^2 + C * sum of squared slacks`.
    bound : "radius-margin" or "span", default="radius-margin"
        The error bound to minimise. The span bound is tighter, and costs more.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    init : "lda", "pca" or "random", default="lda"
        The first start. The others are random.
    n_starts : int, default=3
        The lowest bound wins.
    solver : "lbfgs" or "gradient-descent", default="lbfgs"
        The paper's experiments use the second, which needs many more steps.
    max_iter : int, default=500
        Steps allowed to each start.
    tol : float, default=0.0001
        A start ends once a step lowers the bound by less than about this share.
    max_rows : int or None, default=2000
        A longer table is learned from a stratified sample of this size. None uses every row,
        at a cost in memory of about 32 bytes for each pair of rows.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Seeds the sample and the random starts.

    Attributes
    ----------
    components_ : array of shape (n_components, n_features)
        In the units of the raw columns.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    gamma_ : float
        The kernel's scale, as given or learned.
    bound_ : float
        The bound on the error rate. The radius-margin one is loose, and often above 1.
    history_ : array of shape (n_steps,)
        The logarithm of the kept start's bound, step by step.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 3.2.

    O. Chapelle, V. Vapnik, O. Bousquet and S. Mukherjee (2002). Choosing multiple parameters for
    support vector machines. *Machine Learning* 46.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MTR
    >>> X, y = load_wine(return_X_y=True)
    >>> model = MTR(n_components=2, random_state=0).fit(X[::2], y[::2])
    >>> model.transform(X).shape
    (178, 2)
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    # Its bound is on the error of leaving out one row. So routed groups are an error too.
    __metadata_request__fit = {"groups": None}

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "poly",
        degree: int = 2,
        gamma: float | None = None,
        C: float = 1.0,
        bound: str = "radius-margin",
        standardize: bool = True,
        init: str = "lda",
        n_starts: int = 3,
        solver: str = "lbfgs",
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
        self.standardize = standardize
        self.init = init
        self.n_starts = n_starts
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the map and its SVM from rows X and their classes y."""
        _, sample = training_sample(self, X, y, None, None, self.max_rows, self.random_state)
        solution = self._learn(
            Linear(self.n_components, unit_rows=True, init=self.init),
            named_bound(self.bound)(self.kernel, degree=self.degree, gamma=self.gamma, C=self.C),
            sample,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            solver=self.solver,
            random_state=self.random_state,
        )
        kernel = cast(SVMBound, solution.criterion).kernel_
        self.gamma_ = kernel.gamma
        self.bound_ = float(np.exp(solution.value))
        z = self.family_.apply(self.theta_, (sample.rows - self.mean_) / self.scale_)
        self._svm = PairwiseSVM(kernel, self.C, z, sample.labels)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the SVM's output, positive for the second of two classes; for more, the votes."""
        z = np.asarray(self.transform(X))
        return self._svm.scores(z)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's class according to the SVM."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores)]
