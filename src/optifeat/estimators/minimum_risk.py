"""Features and a linear classifier or regression, learned together."""

from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin

from optifeat.criteria.linear_risk import LinearRisk, NumericRisk
from optifeat.errors import InputError
from optifeat.estimators.base import training_sample
from optifeat.estimators.learned import FamilyTransform
from optifeat.families.base import Family
from optifeat.families.tanh import TanhFeatures
from optifeat.numerics.sampling import Sample, Seed
from optifeat.numerics.svm import linear_scores, winners


class _MinimumRisk(FamilyTransform):
    holds_rows_out = False

    def __init__(
        self,
        features: Family | None = None,
        *,
        loss: str = "logistic",
        penalty: float = 0.5,
        standardize: bool = True,
        n_starts: int = 3,
        solver: str = "lbfgs",
        max_iter: int = 1000,
        tol: float = 1e-6,
        max_rows: int | None = 50_000,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.features = features
        self.loss = loss
        self.penalty = penalty
        self.standardize = standardize
        self.n_starts = n_starts
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def _sample(self, X: ArrayLike, y: ArrayLike) -> Sample:
        return training_sample(self, X, y, None, None, self.max_rows, self.random_state)[1]

    def _least_risk(self, risk: LinearRisk, sample: Sample) -> np.ndarray:
        """Learn the features, and return the linear model's weights, with its intercepts last."""
        return self._learn(
            features_or_default(self.features),
            risk,
            sample,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            solver=self.solver,
            random_state=self.random_state,
        ).weights


class MinimumRiskClassifier(ClassifierMixin, _MinimumRisk):
    """The features and the linear classifier that together have the least training risk.

    This is Agarwal and Roth's section 3.1. `transform` gives the features alone.

    Parameters
    ----------
    features : Family, default=None
        By default `TanhFeatures()`.
    loss : "logistic" or "squared", default="logistic"
        The loss of the linear classifier.
    penalty : float, default=0.5
        The weight of the classifier's `|w|^2`, against the loss summed over the rows.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    n_starts : int, default=3
        The start that ends with the lowest penalised training risk is kept.
    solver : "lbfgs" or "gradient-descent", default="lbfgs"
        The paper's experiments use the second, which needs many more steps.
    max_iter : int, default=1000
        Steps allowed to each start.
    tol : float, default=1e-06
        A start ends once a step lowers the risk by less than this.
    max_rows : int or None, default=50000
        A longer table is learned from a stratified sample of this size. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Seeds the sample and the starts.

    Attributes
    ----------
    family_ : Family
        The prepared family.
    theta_ : array
        Its parameters, which act on the standardised columns.
    coef_ : array of shape (n_classes, n_components), or (1, n_components) for two classes
        The linear classifier's weights.
    intercept_ : array of shape (n_classes,), or (1,)
        Its intercepts.
    history_ : array of shape (n_steps,)
        The kept start's penalised risk, step by step.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 3.1.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import MinimumRiskClassifier, TanhFeatures
    >>> X, y = load_wine(return_X_y=True)
    >>> model = MinimumRiskClassifier(TanhFeatures(2), random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.transform(X).shape
    (178, 2)
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the features and the classifier from rows X and their classes y."""
        weights = self._least_risk(LinearRisk(self.loss, penalty=self.penalty), self._sample(X, y))
        self.coef_, self.intercept_ = weights[:-1].T, weights[-1]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return a score for each class, or for two classes one that is positive for the second."""
        return linear_scores(np.asarray(self.transform(X)), self.coef_, self.intercept_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class."""
        scores = self.decision_function(X)
        return self.classes_[winners(scores)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each class's probability. A squared-loss score estimates twice that, less 1."""
        scores = self.decision_function(X)
        both_ways = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        if self.loss == "logistic":
            return expit(both_ways) if scores.ndim == 1 else softmax(scores, axis=1)
        shares = np.maximum(both_ways + 1, np.finfo(float).tiny)
        return shares / shares.sum(axis=1, keepdims=True)


class MinimumRiskRegressor(RegressorMixin, _MinimumRisk):
    """The features and the linear regression that together have the least training risk.

    `transform` gives the features alone.

    Parameters
    ----------
    features : Family, default=None
        By default `TanhFeatures()`.
    loss : "squared" or "huber", default="squared"
        Huber's grows only linearly beyond half a standard deviation of y.
    penalty : float, default=0.5
        The weight of the regression's `|w|^2`, against the loss of standardised y, summed.
    drop_wild : bool, default=True
        Leave out a few targets that lie far beyond all others, if X does not account for them.
    standardize : bool, default=True
        Whether to standardise the columns first, or take them in their own units.
    n_starts : int, default=3
        The start that ends with the lowest penalised training risk is kept.
    solver : "lbfgs" or "gradient-descent", default="lbfgs"
        The second needs many more steps.
    max_iter : int, default=1000
        Steps allowed to each start.
    tol : float, default=1e-06
        A start ends once a step lowers the risk by less than this.
    max_rows : int or None, default=50000
        A longer table is learned from a sample of this size. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Seeds the sample and the starts.

    Attributes
    ----------
    family_ : Family
        The prepared family.
    theta_ : array
        Its parameters, which act on the standardised columns.
    coef_ : array of shape (n_components,)
        The regression's weights, in the units of y.
    intercept_ : float
        Its intercept.
    history_ : array of shape (n_steps,)
        The kept start's penalised risk, step by step.
    n_iter_ : int
        The steps that the search took.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 3.1.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from optifeat import MinimumRiskRegressor
    >>> X, y = make_friedman1(600, random_state=0)
    >>> model = MinimumRiskRegressor(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.8
    True
    """

    _target_location: float
    _target_scale: float

    def __init__(
        self,
        features: Family | None = None,
        *,
        loss: str = "squared",
        penalty: float = 0.5,
        drop_wild: bool = True,
        standardize: bool = True,
        n_starts: int = 3,
        solver: str = "lbfgs",
        max_iter: int = 1000,
        tol: float = 1e-6,
        max_rows: int | None = 50_000,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            features,
            loss=loss,
            penalty=penalty,
            standardize=standardize,
            n_starts=n_starts,
            solver=solver,
            max_iter=max_iter,
            tol=tol,
            max_rows=max_rows,
            verbose=verbose,
            random_state=random_state,
        )
        self.drop_wild = drop_wild

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the features and the regression from rows X and their numbers y."""
        sample = self._sample(X, y)
        risk = NumericRisk(cast(np.ndarray, sample.values), self.loss, penalty=self.penalty)
        weights = self._target_scale * self._least_risk(risk, sample)[:, 0]
        self.coef_, self.intercept_ = weights[:-1], self._target_location + weights[-1]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's number."""
        return np.asarray(self.transform(X)) @ self.coef_ + self.intercept_


def features_or_default(features: Family | None) -> Family:
    if features is None:
        return TanhFeatures()
    if not isinstance(features, Family):
        raise InputError(f"features must be a family such as TanhFeatures(2), not {features!r}.")
    return features
