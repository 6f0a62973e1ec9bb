"""A kernel classifier whose window adapts to each point."""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches

from optifeat.estimators.base import training_sample
from optifeat.numerics.checks import as_loss_matrix, check_number, new_table
from optifeat.numerics.columns import check_varies, location_and_scale
from optifeat.numerics.parzen import log_mixed
from optifeat.numerics.sampling import MAX_ROWS, Seed, stratified_rows
from optifeat.numerics.sensitivity import WINDOW_WIDENING

_STRETCHES = (0, 0.25, 1, 4, 16)
_SHARPNESSES = 2.0 ** np.arange(-1, 10)
_MOST_SCORED = 1000
_VALUES_PER_BATCH = 2**21

_LEAST_REACH = 1e-12  # a squared distance; where many rows coincide, the window holds just those
_TINY = np.finfo(float).tiny
_ROUNDING = 1e-10


class LocalWindows:
    """The windows at some `points`, over standardised `rows` with labels 0 to K - 1.

    `hidden` marks, for each point, the rows that it must not see. At sharpness c, a row as far as
    the point's sqrt(n)-th neighbour weighs exp(-c).

    Blurring by a window of covariance S loses about `trace(S F) / 2` of the information at x, where
    `F = sum_k grad p_k grad p_k' / p_k`. At a given volume that is least where `Q Q'` is a multiple
    of F. Under a Parzen window, F is a multiple of the scatter of the classes' local means.
    """

    def __init__(
        self,
        rows: np.ndarray,
        labels: np.ndarray,
        points: np.ndarray,
        hidden: np.ndarray | None = None,
    ) -> None:
        self._rows, self._points = rows, points
        self._members = np.eye(labels.max() + 1)[labels]
        self._plain = cdist(points, rows, "sqeuclidean")
        n_seen = np.full(len(points), len(rows))
        if hidden is not None:
            self._plain[hidden], n_seen = np.inf, n_seen - hidden.sum(axis=1)
        self._rank = min(ceil(sqrt(len(rows))), n_seen.min()) - 1
        self._across = np.zeros((len(points), 1, rows.shape[1]))
        self._crossing = np.zeros((len(points), 1))

    def find_borders(self, sharpness: float) -> None:
        """Estimate F at each point, in a wider round window, and scale it to a trace of 1."""
        exponents = sharpness / WINDOW_WIDENING**2 * self._plain / self._reach(self._plain)
        weights = softmax(-exponents, axis=1)
        shares = (weights @ self._members)[:, :, None]
        moments = np.stack([weights[:, k > 0] @ self._rows[k > 0] for k in self._members.T], axis=1)
        offsets = moments - shares * moments.sum(axis=1, keepdims=True)
        across = offsets / np.sqrt(shares + _TINY)
        size = np.linalg.norm(across, axis=(1, 2), keepdims=True)
        self._across = across / np.where(size > _ROUNDING, size, np.inf)  # F = across' across
        steps = self._across @ self._rows.T - self._across @ self._points[:, :, None]
        self._crossing = np.square(steps).sum(axis=1)

    def posteriors(self, stretch: float, sharpnesses: np.ndarray) -> np.ndarray:
        """Return p(k | x), shaped (sharpnesses, points, classes)."""
        distances = self._distances(stretch)
        distances = (distances - distances.min(axis=1, keepdims=True)) / self._reach(distances)
        sums = np.array([np.exp(-one * distances) @ self._members for one in sharpnesses])
        return sums / sums.sum(axis=2, keepdims=True)

    def focuses(self, stretch: float, sharpness: float) -> np.ndarray:
        squares = np.linalg.svd(self._across, compute_uv=False) ** 2
        n_columns = self._rows.shape[1]
        volume = np.exp(np.log1p(stretch * n_columns * squares).sum(axis=1) / n_columns)
        return sharpness * volume / self._reach(self._distances(stretch))[:, 0]

    def angles(self, stretch: float) -> np.ndarray:
        """Return the symmetric roots of `I + stretch * columns * F`, at a determinant of 1."""
        _, sizes, axes = np.linalg.svd(self._across, full_matrices=False)
        n_columns = self._rows.shape[1]
        roots = np.sqrt(1 + stretch * n_columns * sizes**2)
        angles = np.eye(n_columns) + axes.transpose(0, 2, 1) @ ((roots - 1)[:, :, None] * axes)
        return angles / np.exp(np.log(roots).sum(axis=1) / n_columns)[:, None, None]

    def _distances(self, stretch: float) -> np.ndarray:
        return self._plain + stretch * self._rows.shape[1] * self._crossing

    def _reach(self, distances: np.ndarray) -> np.ndarray:
        nearest = np.partition(distances, self._rank, axis=1)[:, self._rank, None]
        return np.maximum(nearest, _LEAST_REACH)


class LocalKernelClassifier(ClassifierMixin, BaseEstimator):
    """Parzen posteriors under a window that is fitted to the rows around each point.

    The window at x is `exp(-r(x) |Q(x)'s|^2)`, where s is a step in standardised columns: the
    focus of Petridis's section 3.2. It is sharper where rows are dense, and narrower across the
    border between classes than along it. The paper gives no algorithm, so this is a reconstruction.

    Parameters
    ----------
    stretch : "auto" or float, default="auto"
        How far the window narrows across a border. At 0 it is round, and only r(x) adapts. "auto"
        takes that of 0, 0.25, 1, 4 and 16 with the best leave-one-out likelihood.
    loss_matrix : array of shape (n_classes, n_classes), default=None
        Entry [k, j] is the loss of deciding class k when the truth is j, in the order of
        `classes_`. `predict` then takes the decision of least expected loss.
    max_rows : int or None, default=10000
        Of a longer table, a stratified sample of this size is kept. None keeps every row.
    random_state : int or RandomState, default=None
        Used for the sample.

    Attributes
    ----------
    stretch_ : float
        The stretch, as given or chosen.
    sharpness_ : float
        A row as far as a point's sqrt(n)-th neighbour weighs `exp(-sharpness_)`.
    mean_ : array of shape (n_features,)
        The mean of the training rows.
    scale_ : array of shape (n_features,)
        Each column's standard deviation, or 1 if it is constant.
    classes_ : array of shape (n_classes,)
        The class labels, sorted.

    References
    ----------
    S. Petridis. *Classification-Optimal Feature Transforms*, section 3.2.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LocalKernelClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = LocalKernelClassifier().fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.angle(X[:5]).shape
    (5, 13, 13)
    """

    holds_rows_out = True
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        stretch: float | str = "auto",
        *,
        loss_matrix: ArrayLike | None = None,
        max_rows: int | None = MAX_ROWS,
        random_state: Seed = None,
    ) -> None:
        self.stretch = stretch
        self.loss_matrix = loss_matrix
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Keep rows X and their classes y. Rows that share one of `groups` are held out as one."""
        stretches: tuple[float, ...] = _STRETCHES
        if not (isinstance(self.stretch, str) and self.stretch == "auto"):
            stretches = (check_number("stretch, unless 'auto',", self.stretch),)
        _, sample = training_sample(self, X, y, groups, None, self.max_rows, self.random_state)
        self._loss = as_loss_matrix(self.loss_matrix, len(self.classes_))
        self.mean_, self.scale_ = location_and_scale(sample.rows)
        self._rows, self._labels = (sample.rows - self.mean_) / self.scale_, sample.labels
        check_varies(self._rows)
        codes = sample.design.groups

        self._round_sharpness = None
        self._round_sharpness = self._likeliest((0,), codes)[1]
        self.stretch_, self.sharpness_ = self._likeliest(stretches, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each class's share of the weight in the window at each row of X."""
        windows = self._windows_at(X)
        sharpness = np.array([self.sharpness_])
        return np.concatenate([one.posteriors(self.stretch_, sharpness)[0] for one in windows])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's likeliest class, or that of least expected loss."""
        posteriors = self.predict_proba(X)
        risks = -posteriors if self.loss_matrix is None else posteriors @ self._loss.T
        return self.classes_[risks.argmin(axis=1)]

    def focus(self, X: ArrayLike) -> np.ndarray:
        """Return r(x) at each row of X."""
        windows = self._windows_at(X)
        return np.concatenate([one.focuses(self.stretch_, self.sharpness_) for one in windows])

    def angle(self, X: ArrayLike) -> np.ndarray:
        """Return Q(x), of determinant 1, at each row of X: shape (rows, columns, columns)."""
        return np.concatenate([one.angles(self.stretch_) for one in self._windows_at(X)])

    def _likeliest(
        self, stretches: tuple[float, ...], groups: np.ndarray | None
    ) -> tuple[float, float]:
        """Return the stretch and the sharpness under which held-out labels are likeliest."""
        labels, n_rows = self._labels, len(self._labels)
        units = np.arange(n_rows) if groups is None else groups
        n_scored = max(_MOST_SCORED, len(self.classes_))
        scored = np.arange(n_rows)[stratified_rows(labels, n_scored, np.random.RandomState(0))]
        shares, totals = np.bincount(labels) / n_rows, np.zeros((len(stretches), len(_SHARPNESSES)))
        for batch in self._batches(len(scored)):
            held = scored[batch]
            windows = self._windows(self._rows[held], units[held, None] == units)
            for total, stretch in zip(totals, stretches, strict=True):
                own = windows.posteriors(stretch, _SHARPNESSES)[:, range(len(held)), labels[held]]
                total += log_mixed(own, shares[labels[held]], n_rows).sum(axis=1)
        best_stretch, best_sharpness = np.unravel_index(totals.argmax(), totals.shape)
        return float(stretches[best_stretch]), float(_SHARPNESSES[best_sharpness])

    def _windows_at(self, X: ArrayLike) -> Iterator[LocalWindows]:
        points = (new_table(self, X, dtype=np.float64) - self.mean_) / self.scale_
        return (self._windows(points[batch]) for batch in self._batches(len(points)))

    def _windows(self, points: np.ndarray, hidden: np.ndarray | None = None) -> LocalWindows:
        windows = LocalWindows(self._rows, self._labels, points, hidden)
        if self._round_sharpness is not None:
            windows.find_borders(self._round_sharpness)
        return windows

    def _batches(self, n_points: int) -> Iterator[slice]:
        per_point = len(self.classes_) * max(self._rows.shape)
        return gen_batches(n_points, max(_VALUES_PER_BATCH // per_point, 1))
