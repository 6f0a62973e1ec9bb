"""The general form: any family of transforms, trained under any criterion."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted

from optifeat.criteria.base import Criterion
from optifeat.errors import InputError
from optifeat.estimators.base import SupervisedTransform, training_sample
from optifeat.estimators.optimiser import Solution, optimise
from optifeat.families.base import Family
from optifeat.numerics.checks import check_flag, check_order
from optifeat.numerics.columns import check_varies
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import MAX_ROWS, Sample, Seed


class FamilyTransform(SupervisedTransform):
    """A transform that is one member of a family. A subclass's `fit` calls `_learn`."""

    verbose = False

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the learned features of rows X."""
        return self._map_rows(
            X, lambda rows: self.family_.apply(self.theta_, (rows - self.mean_) / self.scale_)
        )

    @property
    def components_(self) -> np.ndarray:
        """A linear family's matrix, shaped (outputs, columns), in the units of the raw columns."""
        if not self.family_.linear:
            raise AttributeError(f"{type(self.family_).__name__} is not linear.")
        outputs = np.eye(self._n_features_out)
        rows = np.zeros((len(outputs), self.n_features_in_))
        grad_input = self.family_.pull_back_to_input(self.theta_, rows, 0 * outputs, outputs)
        return grad_input / self.scale_

    def _learn(
        self,
        family: Family,
        criterion: Criterion,
        sample: Sample,
        *,
        max_iter: int,
        tol: float,
        n_starts: int = 1,
        solver: str = "lbfgs",
        random_state: Seed = None,
    ) -> Solution:
        """Train a clone of the family on raw rows, and set the fitted attributes."""
        self.family_, rows = clone(family), sample.rows
        self.mean_, self.scale_ = self.family_.input_scaling(rows)
        if not check_flag("standardize", self.standardize):
            self.mean_, self.scale_ = np.zeros_like(self.mean_), np.ones_like(self.scale_)
        scaled = (rows - self.mean_) / self.scale_
        check_varies(scaled)
        with showing_progress(type(self).__name__, self.verbose):
            solution = optimise(
                self.family_,
                criterion,
                scaled,
                sample.labels,
                design=sample.design,
                n_starts=n_starts,
                max_iter=max_iter,
                tol=tol,
                solver=solver,
                random_state=random_state,
            )
        self.theta_, self.n_iter_ = solution.theta, solution.n_iter
        self.history_ = np.array(solution.history)
        self._n_features_out = self.family_.apply(self.theta_, scaled[:1]).shape[1]
        return solution

    def _invert(self, Z: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        check_order(Z, self.get_feature_names_out())
        z = check_array(Z, dtype=np.float64)
        if z.shape[1] != self._n_features_out:
            raise InputError(
                f"Z has {z.shape[1]} columns, but the transform gives {self._n_features_out}."
            )
        return self.family_.invert(self.theta_, z) * self.scale_ + self.mean_


class LearnedTransform(FamilyTransform):
    """The member of a family of transforms that does best under a criterion.

    Parameters
    ----------
    family : Family
        One from `optifeat.families`, or your own.
    criterion : Criterion
        One from `optifeat.criteria`, or your own.
    n_starts : int, default=1
        The start that ends with the lowest cost is kept.
    max_iter : int, default=200
        Steps allowed to each start.
    tol : float, default=0.0001
        A start ends once a step gains less than this, relative to the cost if that is above 1.
    max_rows : int or None, default=10000
        A longer table is learned from a stratified sample of this size. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Seeds the sample and the random starts.

    Attributes
    ----------
    family_ : Family
        The prepared family.
    theta_ : array
        Its parameters, which act on the standardised columns.
    components_ : array of shape (n_components, n_features)
        For a linear family, in the units of the raw columns.
    history_ : array of shape (n_steps,)
        The kept start's penalised cost, step by step.
    n_iter_ : int
        The steps that the search took.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 2.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> model = LearnedTransform(families.Linear(2), criteria.GaussianInformation())
    >>> model.fit(X, y).components_.shape
    (2, 13)
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        family: Family,
        criterion: Criterion,
        *,
        n_starts: int = 1,
        max_iter: int = 200,
        tol: float = 1e-4,
        max_rows: int | None = MAX_ROWS,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.family = family
        self.criterion = criterion
        self.n_starts = n_starts
        self.max_iter = max_iter
        self.tol = tol
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the transform from rows X and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        A criterion that cannot do so refuses them.
        """
        for name, part, base in (
            ("family", self.family, Family),
            ("criterion", self.criterion, Criterion),
        ):
            if not isinstance(part, base):
                raise InputError(f"{name} must be an instance of {base.__name__}, not {part!r}.")
        _, sample = training_sample(self, X, y, groups, None, self.max_rows, self.random_state)
        if sample.design.groups is not None and not self.criterion.respects_groups:
            raise InputError(
                f"LearnedTransform cannot respect groups: {type(self.criterion).__name__} does not "
                "declare respects_groups. Choose another criterion, or keep one row of each group."
            )
        self._learn(
            self.family,
            self.criterion,
            sample,
            n_starts=self.n_starts,
            max_iter=self.max_iter,
            tol=self.tol,
            random_state=self.random_state,
        )
        return self

    @available_if(lambda self: self.family.invertible)
    def inverse_transform(self, Z: ArrayLike) -> np.ndarray:
        """Return the raw rows that give the features Z."""
        return self._invert(Z)
