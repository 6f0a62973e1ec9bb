"""One transform that needs no tuning."""

import warnings
from collections.abc import Collection
from hashlib import blake2b
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from optifeat.criteria.parzen import ParzenInformation
from optifeat.errors import InputError
from optifeat.estimators.auto_views import ViewLearner, Views
from optifeat.estimators.base import RANK_LIMIT
from optifeat.estimators.optimiser import optimise
from optifeat.estimators.weighted import Sample, WeightedTransform
from optifeat.families.linear import Linear
from optifeat.numerics.checks import check_choice, check_count, check_width
from optifeat.numerics.class_scores import ClassScores, Trial
from optifeat.numerics.columns import check_varies, location_and_scale, principal_axes, total_spread
from optifeat.numerics.forest import Forest
from optifeat.numerics.groups import encode_groups, take_groups
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.sampling import Seed, stratified_rows
from optifeat.numerics.threads import borrowed_threads
from optifeat.numerics.weights import ClassWeight

PARTS = (
    "indicators",
    "weights",
    "sensitivity",
    "whitening",
    "forest",
    "scores",
    "evidence",
    "cross-fitting",
    "polish",
)
_RETIRED_PARTS = ("stretch",)
_AUTO_ROWS, _AUTO_VALUES = (3000, 30_000), 3_000_000
_MOST_DENSE_VALUES = 20_000_000
_TRIAL_ROWS = 1500
_SCORE_SPREAD = 4.0  # of faultless scores, where the geometry's is 1
_POLISH_ROWS = 3000
_POLISH_START = 3.0
_POLISH_PENALTY = 0.3
_POLISH_TOLERANCE = 1e-3


class AutoTransform(WeightedTransform):
    """Class scores from kernel fits and a forest, joined with the columns that matter.

    `fit_transform` gives each training row the outputs of fits that did not see it, so that the
    next model, or a picture, is not misled. It therefore differs from `fit` and then `transform`.

    Parameters
    ----------
    n_components : int, default=None
        By default, and at most, the rank of X; with scores, the classes less one if that is more.
    linear : bool, default=False
        Learn a linear map only, and set `components_`.
    omit : collection of str, default=()
        Parts of the recipe to leave out: "indicators", "weights", "sensitivity", "whitening",
        "forest", "scores", "evidence", "cross-fitting" or "polish".
    class_weight : "balanced" or dict, default=None
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.
    max_iter : int, default=100
        Steps allowed to the polish.
    max_rows : "auto", int or None, default="auto"
        A longer table is sampled by class. "auto" is 30,000 rows of up to 100 columns, and fewer
        of more columns, down to 3,000, which the linear form takes. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Draws the folds, the forest's rows and any sample. Unset, they have a fixed seed.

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
        The steps of the polish, or 1 without it.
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
    _columns: np.ndarray | slice = slice(None)  # those that a very wide sparse table keeps
    _scores: ClassScores | None
    _held_out: tuple[np.ndarray, np.ndarray] | None = None  # the rows' fingerprints and outputs

    def __init__(
        self,
        n_components: int | None = None,
        *,
        linear: bool = False,
        omit: Collection[str] = (),
        class_weight: ClassWeight = None,
        max_iter: int = 100,
        max_rows: int | str | None = "auto",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.linear = linear
        self.omit = omit
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.max_rows = max_rows
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn the transform from rows X, dense or sparse, and their classes y.

        Rows with the same label in `groups` are held out together, and not taken as independent.
        A row of weight 3 counts as three copies in one group.
        """
        self._fit(X, y, groups, sample_weight)
        return self

    def fit_transform(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> np.ndarray:
        """Fit, and return each row's outputs under the fits that saw neither it nor its group."""
        positions = self._fit(X, y, groups, sample_weight)
        if self._held_out is None:
            return self._map_rows(X, self._outputs)
        rows = self._new_rows(X)
        if len(np.unique(positions)) < rows.shape[0]:
            outputs = self._transform_as_new(X)
            _warn_of_split_groups(groups, positions, len(outputs))
        else:
            outputs = np.empty((rows.shape[0], self.n_components_), rows.dtype)
        outputs[positions] = self._held_out[1]
        return outputs

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the learned features of new rows X."""
        return self._map_rows(X, self._outputs)

    @property
    def components_(self) -> np.ndarray:
        """The linear form's matrix, in the units of the raw columns."""
        if self._scores is not None or len(self._views.named) > 1:
            raise AttributeError("Only AutoTransform(linear=True) has components_.")
        (view,) = self._views.named.values()
        components = np.zeros((self.n_components_, self.n_features_in_))
        components[:, self._columns] = (view.matrix @ self._map).T / self._scale
        return components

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
            check_choice("part to omit", part, PARTS + _RETIRED_PARTS)
        return set(PARTS).difference(omitted, ["scores"] if self.linear else ())

    def _width(self, rank: int, parts: set[str]) -> int:
        n_scores = len(self.classes_) - 1
        if "scores" in parts and n_scores > rank:
            reason = "there are no more class scores than that, and X has fewer directions"
            return check_width(self.n_components, n_scores, reason)
        return check_width(self.n_components, rank, RANK_LIMIT)

    def _most_rows(self, n_features: int) -> int | None:
        if isinstance(self.max_rows, str):
            check_choice("max_rows", self.max_rows, ["auto"])
            wanted = _AUTO_VALUES // n_features if "scores" in self._parts() else 0
            return int(np.clip(wanted, *_AUTO_ROWS))
        return self.max_rows

    def _fit(
        self,
        X: ArrayLike,
        y: Any,
        groups: ArrayLike | None,
        sample_weight: ArrayLike | None,
    ) -> np.ndarray:
        """Return the positions of the rows that were used."""
        parts = self._parts()
        check_count("max_iter", self.max_iter)
        random = check_random_state(0 if self.random_state is None else self.random_state)
        generator = np.random.default_rng(random.randint(2**31))
        sample = self._sample(X, y, groups, sample_weight, self._most_rows, random)
        sample = sample._replace(rows=self._learn_scale(sample.rows))
        rows, labels, codes = sample.rows, sample.labels, sample.groups
        with borrowed_threads, showing_progress(type(self).__name__, self.verbose):
            rank = principal_axes(rows).shape[1]
            self.n_components_, self.n_iter_ = self._width(rank, parts), 1
            most = max(_TRIAL_ROWS, len(self.classes_)) if "scores" in parts else None
            tried = stratified_rows(labels, most, random)
            learner = ViewLearner(rows, labels, codes, tried, parts, generator)
            self.feature_importances_ = np.zeros(self.n_features_in_)
            self.feature_importances_[self._columns] = learner.importances
            # Equal rows share their held-out values, and with them their labels. A crowded picture
            # would magnify that on noise, so it then takes the plain view.
            may_mislead = self._is_crowded and not learner.sees_signal and _has_equal_rows(rows)
            if "scores" in parts and not may_mislead:
                features, scales = self._learn_scores(sample, learner, tried, parts, generator)
                is_narrow = self._is_crowded
            else:
                self._scores, self._views = None, Views({"linear": learner.linear()}, ["linear"])
                features = self._views.geometry(self._views(rows))
                scales, is_narrow = np.ones(features.shape[1]), self.n_components_ < rank
            if is_narrow and "polish" in parts and learner.sees_signal:
                used = stratified_rows(labels, max(_POLISH_ROWS, len(self.classes_)), random)
                self._map = self._polished(features[used], labels[used], take_groups(codes, used))
            else:
                self._map = scales[:, None] * _leading(features * scales, self.n_components_)
        self._held_out = None
        if {"scores", "cross-fitting"} <= parts:
            # Among equal rows, each one's held-out value would differ only by its own label.
            known = _fingerprints(rows)
            shared = pd.DataFrame(features @ self._map).groupby(known).transform("mean")
            self._held_out = known, shared.to_numpy()
        return sample.positions

    def _learn_scale(self, rows: np.ndarray) -> np.ndarray:
        """Return the standardised rows. Of a sparse table, only the commonest columns may fit."""
        self._columns, self.mean_ = slice(None), np.empty(rows.shape[1])
        if issparse(rows):
            self.mean_, counts = rows.mean(axis=0), (rows != 0).sum(axis=0)
            n_kept = max(_MOST_DENSE_VALUES // rows.shape[0], 1)
            if n_kept < np.count_nonzero(counts):
                warnings.warn(
                    f"AutoTransform uses the {n_kept:,} commonest of X's {len(counts):,} sparse "
                    "columns. To keep more of them, lower max_rows.",
                    stacklevel=4,
                )
            if n_kept < len(counts):
                commonest = np.argsort(-counts, kind="stable")[:n_kept]
                self._columns = np.sort(commonest[: max(np.count_nonzero(counts), 1)])
        kept = self._kept_columns(rows)
        self.mean_[self._columns], self._scale = location_and_scale(kept)
        standardised = (kept - self.mean_[self._columns]) / self._scale
        check_varies(standardised)
        return standardised

    def _kept_columns(self, rows: Any) -> np.ndarray:
        kept = rows[:, self._columns]
        return kept.toarray() if issparse(kept) else kept

    def _learn_scores(
        self,
        sample: Sample,
        learner: ViewLearner,
        tried: np.ndarray | slice,
        parts: set[str],
        generator: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the training rows' held-out features, and the scale at which each should count."""
        rows, labels, groups = sample.rows, sample.labels, sample.groups
        candidates, (view, *twins) = learner.for_scores(), learner.for_geometry()
        forest = Forest(rows, labels, groups, generator) if "forest" in parts else None
        trial = Trial(tried, learner.folds, learner.design_effect)
        self._scores = scores = ClassScores(rows, labels, groups, candidates, trial, forest)
        used = {name: candidates[name].view for name in scores.cells}
        self._views = Views(used | {"geometry": view}, ["geometry"])
        if self._is_crowded:
            return scores.posteriors(scores.left_out), np.ones(len(self.classes_))
        geometry = view(rows)
        # The plain view has no twins.
        for fold, twin in zip(trial.whole_folds(len(rows), groups), twins, strict=False):
            geometry[fold] = twin(rows[fold])
        evidence = np.sqrt(max(scores.explained, 0)) if "evidence" in parts else 1
        weight = _SCORE_SPREAD * evidence / total_spread(scores.left_out)
        scales = np.repeat([weight, 1], [scores.left_out.shape[1], geometry.shape[1]])
        return np.hstack([scores.left_out, geometry]), scales

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        return (self._kept_columns(rows) - self.mean_[self._columns]) / self._scale

    def _transform_as_new(self, X: ArrayLike) -> np.ndarray:
        """Like `transform`, but a training row gets the outputs that `fit_transform` gave it."""
        if self._held_out is None:
            return self._map_rows(X, self._outputs)
        known, held_out = self._held_out
        places = pd.Series(range(len(known)), known).groupby(level=0).first()

        def outputs_of(rows: np.ndarray) -> np.ndarray:
            found = places.reindex(
                _fingerprints(self._standardised(rows)), fill_value=-1
            ).to_numpy()
            return np.where(found[:, None] < 0, self._outputs(rows), held_out[found])

        return self._map_rows(X, outputs_of)

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        standardised = self._standardised(rows)
        seen = self._views(standardised)
        if self._scores is None:
            return self._views.geometry(seen) @ self._map
        scores = self._scores(standardised, seen)
        if self._is_crowded:
            return self._scores.posteriors(scores) @ self._map
        return np.hstack([scores, self._views.geometry(seen)]) @ self._map

    def _polished(self, z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Return MMI's map of z, searched from the principal axes."""
        start = _POLISH_START * _leading(z, self.n_components_).T
        solution = optimise(
            Linear(self.n_components_, init=start, penalty=_POLISH_PENALTY),
            ParzenInformation(focus=1.0),
            z / total_spread(z),
            labels,
            groups=groups,
            max_iter=self.max_iter,
            tol=_POLISH_TOLERANCE,
        )
        self.n_iter_ = solution.n_iter
        return solution.theta.T / total_spread(z)


def _warn_of_split_groups(groups: ArrayLike | None, used: np.ndarray, n_samples: int) -> None:
    codes = encode_groups(groups, n_samples)
    if codes is not None and np.isin(np.delete(codes, used), codes[used]).any():
        warnings.warn(
            "AutoTransform cannot respect groups for the rows that it did not learn from: their "
            "outputs look better than those of new groups will. Set max_rows=None, and remove any "
            "rows of weight zero.",
            stacklevel=4,
        )


def _fingerprints(standardised: np.ndarray) -> np.ndarray:
    rows = np.ascontiguousarray(standardised, np.float32)
    return np.array([blake2b(row, digest_size=8).digest() for row in rows]).view(np.int64)


def _has_equal_rows(standardised: np.ndarray) -> bool:
    return len(np.unique(_fingerprints(standardised))) < len(standardised)


def _leading(z: np.ndarray, width: int) -> np.ndarray:
    """Return the first principal axes of z, and zeros if it has too few."""
    axes = principal_axes(z - z.mean(axis=0))[:, :width]
    return np.pad(axes, [(0, 0), (0, width - axes.shape[1])])
