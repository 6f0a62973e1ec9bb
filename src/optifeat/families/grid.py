"""Non-linear feature scaling."""

import numpy as np

from optifeat.families.stretch import Stretch
from optifeat.numerics.checks import check_count, check_flag
from optifeat.numerics.jit import jit

_NARROWEST_BIN = 1e-6  # in standard deviations; closer knots differ only by rounding


class Grid(Stretch):
    """A strictly increasing, piecewise-linear map of each column, with knots at its quantiles.

    At theta = 0 a column's bins have equal output widths and its output has unit variance. Row 0
    of theta is each column's log-stretch from there, and row 1 + b is what bin b adds to it. The
    outer bins run on beyond the training range.

    Parameters
    ----------
    n_bins : int, default=5
        A column with tied values may get fewer.
    penalty : float, default=10.0
        The weight of `|theta|^2`.
    equalize : bool, default=True
        If False, theta = 0 leaves the columns as they are.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from optifeat import LearnedTransform, criteria, families
    >>> X, y = load_wine(return_X_y=True)
    >>> family, criterion = families.Grid(n_bins=3), criteria.ParzenInformation()
    >>> LearnedTransform(family, criterion, random_state=0).fit_transform(X, y).shape
    (178, 13)
    """

    def __init__(self, n_bins: int = 5, penalty: float = 10.0, *, equalize: bool = True) -> None:
        self.n_bins = n_bins
        self.penalty = penalty
        self.equalize = equalize

    def prepare(self, X: np.ndarray) -> None:
        super().prepare(X)
        n_bins = check_count("n_bins", self.n_bins)
        quantiles = np.quantile(X, np.linspace(0, 1, n_bins + 1), axis=0)
        self.knots_ = [_distinct(column) for column in quantiles.T]
        # Bin b holds clip(x - left, least, most) of a value x. All three are (bins, columns), and
        # a bin that its column lacks holds nothing.
        self._left, self._least, self._most = np.zeros((3, n_bins, X.shape[1]))
        self._even_slopes = np.ones((n_bins, X.shape[1]))
        for column, knots in enumerate(self.knots_):
            widths = np.diff(knots)
            self._left[: len(widths), column] = knots[:-1]
            self._most[: len(widths), column] = np.append(widths[:-1], np.inf)
            self._even_slopes[: len(widths), column] = 1 / widths
        self._least[0] = -np.inf
        if not check_flag("equalize", self.equalize):
            self._even_slopes[:] = 1
            return
        spread = self.apply(np.zeros(self.theta_shape(X)), X).std(axis=0)
        self._even_slopes /= np.where(spread > _NARROWEST_BIN, spread, 1)

    def theta_shape(self, X: np.ndarray) -> tuple[int, ...]:
        return 1 + self.n_bins, X.shape[1]

    def slopes(self, theta: np.ndarray) -> np.ndarray:
        """Return dz/dx, shaped (bins, columns)."""
        return self._even_slopes * np.exp(theta[0] + theta[1:])

    def bins(self, X: np.ndarray) -> np.ndarray:
        """Return the bin in which each value lies."""
        inner = zip(self._left[1:], self._most[1:], strict=True)
        return sum(((left <= X) & (most > 0) for left, most in inner), np.zeros(X.shape, int))

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        return _sum_over_bins(_compact(X), self.slopes(theta), self._left, self._least, self._most)

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        grad_slope = _sum_over_rows(
            _compact(X), _compact(grad_z), self._left, self._least, self._most
        )
        grad_bins = self.slopes(theta) * grad_slope
        return np.vstack([grad_bins.sum(axis=0), grad_bins])

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return grad_z * np.take_along_axis(self.slopes(theta), self.bins(X), axis=0)

    def invert(self, theta: np.ndarray, z: np.ndarray) -> np.ndarray:
        X = np.tile(self._left[0], (len(z), 1))
        images = self.apply(theta, self._left)
        for image, slope, least, most in zip(
            images, self.slopes(theta), self._least, self._most, strict=True
        ):
            X += np.clip((z - image) / slope, least, most)
        return X


def _compact(values: np.ndarray) -> np.ndarray:
    """Return the one layout that the sums are compiled for."""
    return np.ascontiguousarray(values, dtype=float)


def _distinct(quantiles: np.ndarray) -> np.ndarray:
    """Return the knots that stand apart; a constant column gets one bin of width 1."""
    knots = quantiles[np.append(True, quantiles[1:] - quantiles[:-1] > _NARROWEST_BIN)]
    return knots if len(knots) > 1 else np.append(knots, knots + 1)


# NumPy would make several copies of the table for every bin. Unlike the Parzen loops these meet
# infinities, which fast math assumes away.
@jit()
def _sum_over_bins(
    X: np.ndarray, slopes: np.ndarray, left: np.ndarray, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Return each value's parts times their bins' slopes, shaped (rows, columns)."""
    z = np.zeros(X.shape)
    for i in range(len(X)):
        for b in range(len(left)):
            for c in range(X.shape[1]):
                z[i, c] += slopes[b, c] * min(max(X[i, c] - left[b, c], least[b, c]), most[b, c])
    return z


@jit()
def _sum_over_rows(
    X: np.ndarray, weights: np.ndarray, left: np.ndarray, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """Return each bin's parts times their values' weights, shaped (bins, columns)."""
    sums = np.zeros(left.shape)
    for i in range(len(X)):
        for b in range(len(left)):
            for c in range(X.shape[1]):
                part = min(max(X[i, c] - left[b, c], least[b, c]), most[b, c])
                sums[b, c] += weights[i, c] * part
    return sums
