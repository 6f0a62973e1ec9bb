"""Parzen windows whose focus r(x) and angle Q(x) follow the rows around each point x.

Blurring by a window of covariance S loses about `trace(S F) / 2` of the information at x, where
`F = sum_k grad p_k grad p_k' / p_k`. At a given volume that is least where `Q Q'` is a multiple of
F. Under a Parzen window, F is a multiple of the scatter of the classes' local means.
"""

from math import ceil, sqrt

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from optifeat.numerics.sensitivity import WINDOW_WIDENING

_LEAST_REACH = 1e-12  # a squared distance; where many rows coincide, the window holds just those
_TINY = np.finfo(float).tiny
_ROUNDING = 1e-10


class LocalWindows:
    """The windows at some `points`, over standardised `rows` with labels 0 to K - 1.

    `hidden` marks, for each point, the rows that it must not see. At sharpness c, a row as far as
    the point's sqrt(n)-th neighbour weighs exp(-c).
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
