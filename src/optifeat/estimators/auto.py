"""One transform that needs no tuning."""

from collections.abc import Collection
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from optifeat.criteria.parzen import ParzenInformation
from optifeat.errors import InputError
from optifeat.estimators.auto_views import TOLERANCE, Views
from optifeat.estimators.base import RANK_LIMIT, SupervisedTransform
from optifeat.estimators.optimiser import optimise
from optifeat.families.linear import Linear
from optifeat.numerics.checks import check_choice, check_count, check_width
from optifeat.numerics.class_scores import ClassScores
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import Seed
from optifeat.numerics.threads import borrowed_threads

PARTS = ("indicators", "sensitivity", "stretch", "whitening", "scores", "evidence", "polish")
_SCORE_SPREAD = 2.0  # of faultless scores, where the geometry's is 1
_POLISH_START = 3.0
_POLISH_PENALTY = 0.3


class AutoTransform(SupervisedTransform):
    """The principal components of a learned metric, joined with smooth non-linear class scores.

    Parameters
    ----------
    n_components : int, default=None
        By default, and at most, the rank of X; with scores, the classes less one if that is more.
    linear : bool, default=False
        Learn a linear map only, and set `components_`.
    omit : collection of str, default=()
        Parts of the recipe to leave out: "indicators", "sensitivity", "stretch", "whitening",
        "scores", "evidence" or "polish".
    max_iter : int, default=100
        Steps allowed to the stretch, and again to the polish.
    max_rows : int or None, default=3000
        A longer table is sampled by class. Memory grows with rows squared, and time up to cubed.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Only used to sample tables of more than 1,000 rows.

    Attributes
    ----------
    feature_importances_ : array of shape (n_features,)
        Each column's share of a kernel fit's squared gradient, per standard deviation.
    components_ : array of shape (n_components, n_features)
        If `linear`, the outputs are `(X - mean_) @ components_.T`.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    n_components_ : int
        The number of outputs.
    n_iter_ : int
        The steps of the longest search.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    A. Radhakrishnan, D. Beaglehole, P. Pandit and M. Belkin (2024). Mechanism for feature learning
    in neural networks and backpropagation-free machine learning models. *Science* 383.

    S. Petridis. *Classification-Optimal Feature Transforms*, sections 2.4 and 3.3.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from optifeat import AutoTransform
    >>> X, y = load_wine(return_X_y=True)
    >>> pipeline = make_pipeline(AutoTransform(), KNeighborsClassifier())
    >>> pipeline.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        n_components: int | None = None,
        *,
        linear: bool = False,
        omit: Collection[str] = (),
        max_iter: int = 100,
        max_rows: int | None = 3000,
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.linear = linear
        self.omit = omit
        self.max_iter = max_iter
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the transform from rows X and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        """
        parts = self._parts()
        check_count("max_iter", self.max_iter)
        random = check_random_state(self.random_state)
        rows, labels, codes = self._grouped_rows(X, y, groups, self.max_rows, random)
        self.mean_, self._scale = location_and_scale(rows)
        standardised = (rows - self.mean_) / self._scale
        check_varies(standardised)
        with borrowed_threads, showing_progress(type(self).__name__, self.verbose):
            self._views = views = Views(standardised, labels, codes, parts, self.max_iter)
            self.feature_importances_ = views.sensitivities / views.sensitivities.sum()
            self.n_iter_ = views.n_iter
            self.n_components_ = self._width(views.rank, parts)
            seen = views(standardised)
            self._scores = None
            if "scores" in parts:
                self._scores = ClassScores(seen, labels, views.optimism, random, codes)
            self._map = self._output_map(views.geometry(seen), labels, codes, parts)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the learned features of rows X."""
        return self._map_rows(X, lambda rows: self._features(rows) @ self._map)

    @property
    def components_(self) -> np.ndarray:
        """The linear form's matrix, in the units of the raw columns."""
        view, *others = self._views.named.values()
        if others or self._scores is not None:
            raise AttributeError("Only AutoTransform(linear=True) has components_.")
        return (view.matrix @ self._map).T / self._scale

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @property
    def _is_crowded(self) -> bool:
        """Whether the outputs are too few to give each class contrast its own."""
        return self.n_components_ < len(self.classes_) - 1

    def _parts(self) -> set[str]:
        if self.linear not in (True, False):
            raise InputError(f"linear must be True or False, not {self.linear!r}.")
        omitted = [self.omit] if isinstance(self.omit, str) else self.omit
        if not isinstance(omitted, Collection):
            raise InputError(f"omit must be a list of names among {PARTS}, not {self.omit!r}.")
        for part in omitted:
            check_choice("part to omit", part, PARTS)
        return set(PARTS).difference(omitted, ("stretch", "scores") if self.linear else ())

    def _width(self, rank: int, parts: set[str]) -> int:
        n_scores = len(self.classes_) - 1
        if "scores" in parts and n_scores > rank:
            reason = "there are no more class scores than that, and X has fewer directions"
            return check_width(self.n_components, n_scores, reason)
        return check_width(self.n_components, rank, RANK_LIMIT)

    def _features(self, rows: np.ndarray) -> np.ndarray:
        """Return the columns of which the outputs are a linear map."""
        seen = self._views((rows - self.mean_) / self._scale)
        if self._scores is None:
            return self._views.geometry(seen)
        if self._is_crowded:
            return self._scores.posteriors(self._scores(seen))
        return np.hstack([self._scores(seen), self._views.geometry(seen)])

    def _output_map(
        self, geometry: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, parts: set[str]
    ) -> np.ndarray:
        scores, width = self._scores, self.n_components_
        if scores is None:
            if "polish" in parts and width < self._views.rank:
                return self._polished(geometry, labels, groups)
            return _leading(geometry, width)
        if self._is_crowded:
            posteriors = scores.posteriors(scores.left_out)
            if "polish" in parts:
                return self._polished(posteriors, labels, groups)
            return _leading(posteriors, width)
        evidence = max(scores.explained, 0) if "evidence" in parts else 1
        weight = _SCORE_SPREAD * evidence / _spread(scores.fitted)
        axes = _leading(np.hstack([weight * scores.fitted, geometry]), width)
        axes[: scores.fitted.shape[1]] *= weight
        return axes

    def _polished(self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Return MMI's map of z, searched from the principal axes."""
        start = _POLISH_START * _leading(z, self.n_components_).T
        solution = optimise(
            Linear(self.n_components_, init=start, penalty=_POLISH_PENALTY),
            ParzenInformation(focus=1.0),
            z / _spread(z),
            labels,
            groups=groups,
            max_iter=self.max_iter,
            tol=TOLERANCE,
        )
        self.n_iter_ = max(self.n_iter_, solution.n_iter)
        return solution.theta.T / _spread(z)


def _spread(z: np.ndarray) -> float:
    return float(np.sqrt(z.var(axis=0).sum())) or 1.0


def _leading(z: np.ndarray, width: int) -> np.ndarray:
    """Return the first principal axes of z, and zeros if it has too few."""
    axes = principal_axes(z - z.mean(axis=0))[:, :width]
    return np.pad(axes, [(0, 0), (0, width - axes.shape[1])])
