"""One transform that needs no tuning."""

import warnings
from collections.abc import Collection
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import check_random_state

from optifeat.as_new import TrainingRows, find_rows, fingerprints
from optifeat.criteria.parzen import ParzenInformation
from optifeat.errors import InputError
from optifeat.estimators.base import RANK_LIMIT, WeightedTransform, training_sample
from optifeat.estimators.frames import FrameReader, FrameTransform
from optifeat.estimators.optimiser import optimise
from optifeat.families.linear import Linear
from optifeat.numerics.blend import Blend, Margin, Posteriors
from optifeat.numerics.checks import check_choice, check_count, check_width
from optifeat.numerics.columns import (
    Bend,
    check_varies,
    location_and_scale,
    principal_axes,
    total_spread,
)
from optifeat.numerics.groups import Design
from optifeat.numerics.kernel_members import held_out_error
from optifeat.numerics.predictors import Predictor
from optifeat.numerics.progress import showing_progress
from optifeat.numerics.recipe import LIGHT_SMOOTHERS, blended
from optifeat.numerics.sampling import ClassWeight, Sample, Seed, at_most, stratified_folds
from optifeat.numerics.threads import borrowed_threads
from optifeat.numerics.views import N_FOLDS, View, ViewLearner, can_learn_from

PARTS = (
    "indicators",
    "weights",
    "sensitivity",
    "whitening",
    "bending",
    "forest",
    "linear",
    "boosting",
    "network",
    "bins",
    "nearby",
    "scores",
    "evidence",
    "margin",
    "cross-fitting",
    "polish",
)
_LEAST_AUTO_ROWS, _AUTO_VALUES = 3000, 60_000_000
_MOST_DENSE_VALUES = 20_000_000
_TRIAL_ROWS = 1500
_SCORE_SPREAD = 4.0  # of faultless scores, where the geometry's is 1
_SPREAD_BESIDE_A_MARGIN, _MARGIN = 1.0, 4.0  # The gap is so many times the scores' range.
_SPREAD_PER_ERROR = 2.0  # A number's scores are instead scaled by their held-out error.
_BENDING_ROWS = 450
_AXES_ROWS = 100_000
_POLISH_ROWS = 3000
_POLISH_START = 3.0
_POLISH_PENALTY = 0.3
_POLISH_TOLERANCE = 1e-3


class AutoTransform(FrameTransform, WeightedTransform):
    """Scores that estimate the target, joined with the columns that matter.

    `fit_transform` gives each training row the outputs of fits that did not see it, so that the
    next model, or a picture, is not misled. It therefore differs from `fit` and then `transform`.

    X may be a pandas or polars frame with text, categories, dates and gaps.

    Parameters
    ----------
    n_components : int, default=None
        By default, and at most, the rank of X; with scores, the classes less one if that is more.
    task : "auto", "classification" or "regression", default="auto"
        Whether y is classes or a number. "auto" takes floats that are not all whole as a number.
    linear : bool, default=False
        Learn a linear map only, and set `components_`.
    omit : collection of str, default=()
        Parts of the recipe to leave out: "indicators", "weights", "sensitivity", "whitening",
        "scores", "linear", "boosting", "forest", "network", "evidence", "cross-fitting" or
        "polish"; of classes, also "bins" or "margin"; of a number, also "bending" or "nearby".
    class_weight : "balanced" or dict, default=None
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.
    drop_wild : bool, default=True
        Leave out a few numbers of y that lie far beyond all others, if X does not account for them.
    max_iter : int, default=100
        Steps allowed to the polish.
    max_rows : "auto", int or None, default="auto"
        A longer table is sampled by class. "auto" is 60 million over the number of columns and
        classes, and 3,000 for the linear form. None uses every row.
    verbose : bool, default=False
        Print progress to standard error.
    random_state : int or RandomState, default=None
        Draws the folds, the trees, the networks and any sample. Unset, they have a fixed seed.

    Attributes
    ----------
    feature_importances_ : array of shape (n_features,)
        Each column's share of a kernel fit's squared gradient, per standard deviation. A column
        of categories or dates has the sum over its parts.
    preprocessor_ : TablePreprocessor or None
        What reads a frame that holds more than plain numbers. `components_` and `mean_` then
        belong to its outputs.
    components_ : array of shape (n_components, n_features)
        If `linear`, the outputs are `(X - mean_) @ components_.T`.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    n_components_ : int
        The number of outputs.
    n_iter_ : int
        The steps of the polish, or 1 without it.
    task_ : str
        The task, as given or recognised.
    classes_ : array of shape (n_classes,)
        The class labels, sorted, if y is classes.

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
    _training_rows: TrainingRows
    _columns: np.ndarray | slice  # those that a very wide sparse table keeps
    task_: str
    _bend: Bend | None
    _blend: Blend | None
    _posteriors: Posteriors | None  # if the outputs are too few for every class contrast
    _margin: Margin | None
    _geometry: View
    _held_out: tuple[np.ndarray, np.ndarray] | None  # the rows' fingerprints and outputs

    def __init__(
        self,
        n_components: int | None = None,
        *,
        task: str = "auto",
        linear: bool = False,
        omit: Collection[str] = (),
        class_weight: ClassWeight = None,
        drop_wild: bool = True,
        max_iter: int = 100,
        max_rows: int | str | None = "auto",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.task = task
        self.linear = linear
        self.omit = omit
        self.class_weight = class_weight
        self.drop_wild = drop_wild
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
        """Learn the transform from rows X, a frame or a dense or sparse array, and targets y.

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
        encoded, used, sample = self._fit(X, y, groups, sample_weight)
        rows = self._new_rows(X) if self.preprocessor_ is None else encoded
        if self._held_out is None:
            return self._map_batches(rows, self._outputs)
        if len(used) == rows.shape[0]:
            return self._held_out[1].astype(rows.dtype)
        outputs = self._map_batches(rows, self._outputs_as_new)
        if groups is not None:
            self._place_the_rest_of_the_groups(outputs, rows, used, sample)
        outputs[used] = self._held_out[1]
        return outputs

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the learned features of new rows X."""
        return self._map_rows(X, self._outputs)

    @property
    def components_(self) -> np.ndarray:
        """The linear form's matrix, in the units of the raw columns."""
        if self._blend is not None:
            raise AttributeError("Only AutoTransform(linear=True) has components_.")
        components = np.zeros((self.n_components_, len(self.mean_)))
        components[:, self._columns] = (self._geometry.matrix @ self._map).T / self._scale
        return components

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @property
    def _n_scores(self) -> int:
        return 1 if self.task_ == "regression" else len(self.classes_) - 1

    @property
    def _is_crowded(self) -> bool:
        """Whether the outputs are too few to give each class contrast its own."""
        return self.n_components_ < self._n_scores

    def _parts(self) -> set[str]:
        if self.linear not in (True, False):
            raise InputError(f"linear must be True or False, not {self.linear!r}.")
        omitted = [self.omit] if isinstance(self.omit, str) else self.omit
        if not isinstance(omitted, Collection):
            raise InputError(f"omit must be a list of names among {PARTS}, not {self.omit!r}.")
        for part in omitted:
            check_choice("part to omit", part, PARTS)
        return set(PARTS).difference(omitted, ["scores"] if self.linear else ())

    def _width(self, rank: int, parts: set[str]) -> int:
        if "scores" in parts and self._n_scores > rank:
            reason = "there are no more class scores than that, and X has fewer directions"
            return check_width(self.n_components, self._n_scores, reason)
        return check_width(self.n_components, rank, RANK_LIMIT)

    def _most_rows(self, is_sparse: bool, n_features: int) -> int | None:
        if isinstance(self.max_rows, str):
            check_choice("max_rows", self.max_rows, ["auto"])
            n_values = _MOST_DENSE_VALUES if is_sparse else _AUTO_VALUES
            width = n_features + len(getattr(self, "classes_", ()))
            return max(n_values // width if "scores" in self._parts() else 0, _LEAST_AUTO_ROWS)
        return self.max_rows

    def _fit(
        self, X: ArrayLike, y: Any, groups: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[Any, np.ndarray, Sample]:
        """Return X as numbers, the positions of the rows that were used, and those standardised."""
        parts = self._parts()
        check_count("max_iter", self.max_iter)
        sampling, random = self._generators()
        self._frames, X = FrameReader.fit_read(X, y)
        most_rows = partial(self._most_rows, issparse(X))
        used, sample = training_sample(self, X, y, groups, sample_weight, most_rows, sampling)
        self._name_the_frames_columns()
        sample = sample.seen_as(self._learn_scale(sample))
        with borrowed_threads, showing_progress(type(self).__name__, self.verbose):
            rank = principal_axes(sample.rows).shape[1]
            self.n_components_, self.n_iter_ = self._width(rank, parts), 1
            self._bend = None
            if self.task_ == "regression" and {"scores", "bending"} <= parts:
                self._bend, sample = _bent_if_better(sample, sampling)
            known = fingerprints(sample.rows)
            has_equal_rows = len(np.unique(known)) < len(known)
            learner = _view_learner(sample, parts, sampling, random)
            shares = np.zeros(len(self.mean_))
            shares[self._columns] = learner.importances
            self.feature_importances_ = self._frames.by_column(shares) if self._frames else shares
            # Equal rows share their held-out values, and with them their labels. A crowded picture
            # would magnify that on noise, so it then takes the plain view.
            may_mislead = self._is_crowded and not learner.sees_signal and has_equal_rows
            self._blend = self._posteriors = self._margin = self._held_out = None
            if "scores" in parts and not may_mislead:
                features, scales = self._learn_scores(sample, learner, parts, random)
                is_narrow = self._is_crowded
            else:
                self._geometry = learner.linear()
                features = self._geometry(sample.rows)
                scales, is_narrow = np.ones(features.shape[1]), self.n_components_ < rank
            if is_narrow and "polish" in parts and learner.sees_signal:
                most = max(_POLISH_ROWS, sample.labels.max() + 1)
                self._map = self._polished(sample.seen_as(features).thinned(most, sampling)[1])
            else:
                some = at_most(len(used), _AXES_ROWS)
                axes = _leading(
                    features[some] * scales, sample.design.take(some), self.n_components_
                )
                self._map = scales[:, None] * axes
        if {"scores", "cross-fitting"} <= parts:
            # Among equal rows, each one's held-out value would differ only by its own label.
            self._held_out = known, _shared(features @ self._map, known, sample.design)
        # If so, a picture of the training rows needs no refits.
        is_whole = groups is None or len(used) == len(self._training_rows.fingerprints)
        self._holds_every_row_out = bool(self._held_out) and is_whole and not has_equal_rows
        return X, used, sample

    def _generators(self) -> tuple[np.random.RandomState, np.random.Generator]:
        """Return one for samples of rows, and one for the folds and the members."""
        sampling = check_random_state(0 if self.random_state is None else self.random_state)
        return sampling, np.random.default_rng(sampling.randint(2**31))

    def _learn_scale(self, sample: Sample) -> np.ndarray:
        """Return the standardised rows. Of a sparse table, only the commonest columns may fit."""
        rows = sample.rows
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
        self.mean_[self._columns], self._scale = location_and_scale(kept, sample.design.weights)
        standardised = (kept - self.mean_[self._columns]) / self._scale
        check_varies(standardised)
        return standardised

    def _kept_columns(self, rows: Any) -> np.ndarray:
        kept = rows[:, self._columns]
        return kept.toarray() if issparse(kept) else kept

    def _learn_scores(
        self, sample: Sample, learner: ViewLearner, parts: set[str], random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the training rows' held-out features, and the scale at which each should count."""
        self._geometry, twins = learner.for_geometry()
        self._blend, scores = blended(sample, learner, parts, random)
        if self._is_crowded:
            self._posteriors = Posteriors.likeliest(scores, sample)
            return self._posteriors(scores), np.ones(len(self.classes_))
        geometry = self._geometry(sample.rows)
        for fold, twin in zip(learner.whole_folds, twins, strict=False):  # The plain view has none.
            geometry[fold] = twin(sample.rows[fold])
        explained = max(self._blend.explained, 0) if "evidence" in parts else 1
        spread = _SCORE_SPREAD * np.sqrt(explained)
        if self.task_ == "classification" and self.n_components is None and "margin" in parts:
            self._margin = Margin(sample.design.shares(sample.labels), _MARGIN)
            spread = _SPREAD_BESIDE_A_MARGIN * np.sqrt(explained)
        if self.task_ == "regression" and "evidence" in parts:
            spread = _SPREAD_PER_ERROR * np.sqrt(explained / max(1 - explained, 1e-4))
        weight = spread / total_spread(scores, sample.design.weights)
        scores = scores if self._margin is None else self._margin(scores)
        scales = np.repeat([weight, 1], [scores.shape[1], geometry.shape[1]])
        return np.hstack([scores, geometry]), scales

    def _place_the_rest_of_the_groups(
        self, outputs: np.ndarray, rows: np.ndarray, used: np.ndarray, sample: Sample
    ) -> None:
        """Rows outside the sample get the scores of a blend that did not see their groups."""
        groups, parts = self._training_rows.arguments["groups"], self._parts()
        is_left = ~np.isin(np.arange(len(groups)), used)
        sampling, random = self._generators()
        for fold in stratified_folds(sample.labels, groups[used], N_FOLDS, random):
            wanted = is_left & np.isin(groups, groups[used][fold])
            if self._blend is None or not wanted.any():
                continue
            rest, blend = sample.take(~fold), None
            if can_learn_from(rest):
                with borrowed_threads:
                    learner = _view_learner(rest, parts, sampling, random)
                    blend = blended(rest, learner, parts, random)[0]
            # The rest may lack a class, and has a mean of its own.
            theirs = rest.targets() if blend else np.empty((len(rest.rows), 0))
            to_ours = np.linalg.lstsq(_with_ones(theirs), sample.targets()[~fold])[0]

            def scores(z: np.ndarray, blend: Any = blend, to_ours: Any = to_ours) -> np.ndarray:
                return _with_ones(blend(z) if blend else z[:, :0]) @ to_ours

            outputs[wanted] = self._map_batches(rows[wanted], partial(self._outputs, blend=scores))

    def _standardised(self, rows: np.ndarray) -> np.ndarray:
        standardised = (self._kept_columns(rows) - self.mean_[self._columns]) / self._scale
        return standardised if self._bend is None else self._bend(standardised)

    def _transform_as_new(self, X: ArrayLike) -> np.ndarray:
        """Like `transform`, but a training row gets the outputs that `fit_transform` gave it."""
        return self._map_rows(X, self._outputs_as_new)

    def _outputs_as_new(self, rows: np.ndarray) -> np.ndarray:
        if self._held_out is None:
            return self._outputs(rows)
        known, held_out = self._held_out
        found = find_rows(fingerprints(self._standardised(rows)), known)
        return np.where(found[:, None] < 0, self._outputs(rows), held_out[found])

    def _outputs(self, rows: np.ndarray, blend: Predictor | None = None) -> np.ndarray:
        standardised, blend = self._standardised(rows), blend or self._blend
        if blend is None:
            return self._geometry(standardised) @ self._map
        if self._posteriors is not None:
            return self._posteriors(blend(standardised)) @ self._map
        scores = blend(standardised) if self._margin is None else self._margin(blend(standardised))
        return np.hstack([scores, self._geometry(standardised)]) @ self._map

    def _polished(self, sample: Sample) -> np.ndarray:
        """Return MMI's map of the rows, searched from the principal axes."""
        z, labels, design, _ = sample
        start = _POLISH_START * _leading(z, design, self.n_components_).T
        spread = total_spread(z, design.weights)
        solution = optimise(
            Linear(self.n_components_, init=start, penalty=_POLISH_PENALTY),
            ParzenInformation(focus=1.0),
            z / spread,
            labels,
            design=design,
            max_iter=self.max_iter,
            tol=_POLISH_TOLERANCE,
        )
        self.n_iter_ = solution.n_iter
        return solution.theta.T / spread


def _view_learner(
    sample: Sample, parts: set[str], sampling: np.random.RandomState, random: np.random.Generator
) -> ViewLearner:
    trial_rows = max(_TRIAL_ROWS, sample.labels.max() + 1) if "scores" in parts else None
    return ViewLearner(sample, trial_rows, parts, sampling, random)


def _bent_if_better(sample: Sample, sampling: np.random.RandomState) -> tuple[Bend | None, Sample]:
    """Draw in the columns' long tails, if a kernel fit to some of the rows then does better."""
    bend = Bend.toward_gaussian(sample.rows, sample.design.weights)
    some, smoother = sample.thinned(_BENDING_ROWS, sampling)[1], LIGHT_SMOOTHERS[0]
    if held_out_error(some.seen_as(bend(some.rows)), smoother) < held_out_error(some, smoother):
        return bend, sample.seen_as(bend(sample.rows))
    return None, sample


def _with_ones(columns: np.ndarray) -> np.ndarray:
    return np.column_stack([columns, np.ones(len(columns))])


def _shared(outputs: np.ndarray, keys: np.ndarray, design: Design) -> np.ndarray:
    """Give each row the mean of the outputs of the rows that have its key, in place."""
    _, units, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(sizes[units] > 1)
    units, weights = units[rows], design.weighted(np.ones(len(keys)))[rows]
    masses = np.bincount(units, weights)[units]
    for column in outputs.T if len(rows) else ():
        column[rows] = np.bincount(units, weights * column[rows])[units] / masses
    return outputs


def _leading(z: np.ndarray, design: Design, width: int) -> np.ndarray:
    """Return the first principal axes of z, and zeros if it has too few."""
    axes = principal_axes(design.weighted(z - design.mean(z), 0.5))[:, :width]
    return np.pad(axes, [(0, 0), (0, width - axes.shape[1])])
