"""Tanh units that share their weights across an image."""

from collections.abc import Sequence
from math import isqrt, prod

import numpy as np

from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.families.tanh import decay_without_bias, random_units
from optifeat.numerics.checks import check_count, check_number
from optifeat.numerics.columns import location_and_scale
from optifeat.numerics.convolution import Windows


class ConvolutionFeatures(Family):
    """The tanh of each kernel's response, plus its bias, at every position inside the image.

    A row of X is an image flattened in C order, and a row of z is an image with a channel for
    each kernel, flattened likewise. Row j of theta is kernel j, flattened, then its bias.

    Parameters
    ----------
    n_kernels : int, default=1
        The number of kernels.
    kernel_size : int, default=5
        The side of a kernel, in pixels.
    image_shape : (height, width) or (channels, height, width), default=None
        By default the image is taken to be square.
    penalty : float, default=0.5
        The weight of the kernels' sum of squares.

    References
    ----------
    S. Agarwal and D. Roth. *Minimum Risk Feature Transformations*, section 4.1.1.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from optifeat import ConvolutionFeatures, MinimumRiskClassifier
    >>> X, y = load_digits(n_class=2, return_X_y=True)
    >>> features = ConvolutionFeatures(kernel_size=3)
    >>> model = MinimumRiskClassifier(features, n_starts=1, random_state=0).fit(X, y)
    >>> model.transform(X).shape
    (360, 36)
    """

    def __init__(
        self,
        n_kernels: int = 1,
        *,
        kernel_size: int = 5,
        image_shape: Sequence[int] | None = None,
        penalty: float = 0.5,
    ) -> None:
        self.n_kernels = n_kernels
        self.kernel_size = kernel_size
        self.image_shape = image_shape
        self.penalty = penalty

    def kernels(self, theta: np.ndarray) -> np.ndarray:
        """Return the kernels, shaped (kernels, channels, kernel_size, kernel_size)."""
        return theta[:, :-1].reshape(len(theta), -1, self.kernel_size, self.kernel_size)

    def input_scaling(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # One scale for all pixels, or a kernel would mean something else at each position.
        location, scale = location_and_scale(X.reshape(-1, 1))
        return location.repeat(X.shape[1]), scale.repeat(X.shape[1])

    def prepare(self, X: np.ndarray) -> None:
        check_count("n_kernels", self.n_kernels)
        check_number("penalty", self.penalty)
        channels, height, width = self._checked_shape(X.shape[1])
        if check_count("kernel_size", self.kernel_size) > min(height, width):
            raise InputError(
                f"kernel_size={self.kernel_size} does not fit in an image of {height} x {width}."
            )
        self.windows_ = Windows((channels, height, width), self.kernel_size)

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        return random_units(self.n_kernels, len(self.windows_.taps), random)

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        sums = self.windows_.responses(X, theta[:, :-1])
        sums += theta[:, -1:]
        return np.tanh(sums, out=sums).reshape(len(X), -1)

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        by_sums = self._by_sums(z, by_z)
        return np.column_stack([self.windows_.by_kernels(X, by_sums), by_sums.sum(axis=(0, 2))])

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, by_z: np.ndarray
    ) -> np.ndarray:
        return self.windows_.by_images(theta[:, :-1], self._by_sums(z, by_z))

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return decay_without_bias(theta, self.penalty)

    def _by_sums(self, z: np.ndarray, by_z: np.ndarray) -> np.ndarray:
        return ((1 - z**2) * by_z).reshape(len(z), self.n_kernels, -1)

    def _checked_shape(self, n_columns: int) -> tuple[int, int, int]:
        if self.image_shape is None:
            side = isqrt(n_columns)
            if side**2 != n_columns:
                raise InputError(f"X's {n_columns} columns make no square image. Give image_shape.")
            return 1, side, side
        if np.shape(self.image_shape) not in ((2,), (3,)):
            raise InputError(
                "image_shape must be (height, width) or (channels, height, width), "
                f"not {self.image_shape!r}."
            )
        sides = [check_count("Each side in image_shape", side) for side in self.image_shape]
        if prod(sides) != n_columns:
            raise InputError(
                f"image_shape={tuple(sides)} holds {prod(sides)} values, "
                f"but X has {n_columns} columns."
            )
        return prod(sides[:-2]), sides[-2], sides[-1]
