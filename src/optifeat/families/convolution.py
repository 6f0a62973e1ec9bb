"""Tanh units that share their weights across an image."""

from collections.abc import Sequence
from math import isqrt, prod

import numpy as np

from optifeat.errors import InputError
from optifeat.families.base import Family
from optifeat.families.tanh import decay_without_bias, random_units
from optifeat.numerics.checks import check_count, check_number
from optifeat.numerics.columns import location_and_scale
from optifeat.numerics.jit import jit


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
        self.windows_ = Patches((channels, height, width), self.kernel_size)

    def start(
        self, X: np.ndarray, labels: np.ndarray, random: np.random.RandomState, attempt: int
    ) -> np.ndarray:
        return random_units(self.n_kernels, len(self.windows_.taps), random)

    def apply(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        sums = self.windows_.responses(X, theta[:, :-1])
        sums += theta[:, -1:]
        return np.tanh(sums, out=sums).reshape(len(X), -1)

    def pull_back(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        grad_sums = self._grad_sums(z, grad_z)
        return np.column_stack(
            [self.windows_.grad_kernels(X, grad_sums), grad_sums.sum(axis=(0, 2))]
        )

    def pull_back_to_input(
        self, theta: np.ndarray, X: np.ndarray, z: np.ndarray, grad_z: np.ndarray
    ) -> np.ndarray:
        return self.windows_.grad_images(theta[:, :-1], self._grad_sums(z, grad_z))

    def regulariser(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        return decay_without_bias(theta, self.penalty)

    def _grad_sums(self, z: np.ndarray, grad_z: np.ndarray) -> np.ndarray:
        return ((1 - z**2) * grad_z).reshape(len(z), self.n_kernels, -1)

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


class Patches:
    """Every position of a square kernel, as deep as the image, that fits inside the image.

    In a flat image, each kernel weight meets one unbroken run of pixels. The run includes windows
    that wrap round the edge; computing those and dropping them is faster than skipping them.
    """

    def __init__(self, image_shape: tuple[int, int, int], kernel_size: int) -> None:
        pixels = np.arange(np.prod(image_shape)).reshape(image_shape)
        _, height, width = image_shape
        self.taps = pixels[:, :kernel_size, :kernel_size].flatten()
        self.corners = pixels[0, : height - kernel_size + 1, : width - kernel_size + 1].flatten()

    def responses(self, images: np.ndarray, kernels: np.ndarray) -> np.ndarray:
        """Return each window's dot product with each kernel, shaped (rows, kernels, windows)."""
        out = np.empty((len(images), len(kernels), len(self.corners)))
        _slide(_packed(images), _packed(kernels), self.taps, self.corners, out)
        return out

    def grad_kernels(self, images: np.ndarray, grad_responses: np.ndarray) -> np.ndarray:
        out = np.zeros((grad_responses.shape[1], len(self.taps)))
        _gather(_packed(images), _packed(grad_responses), self.taps, self.corners, out)
        return out

    def grad_images(self, kernels: np.ndarray, grad_responses: np.ndarray) -> np.ndarray:
        out = np.zeros((len(grad_responses), self.taps[-1] + self.corners[-1] + 1))
        for tap, weights in zip(self.taps, kernels.T, strict=True):
            out[:, tap + self.corners] += weights @ grad_responses
        return out


def _packed(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, dtype=np.float64)


@jit(fastmath={"contract"})
def _slide(
    images: np.ndarray, kernels: np.ndarray, taps: np.ndarray, corners: np.ndarray, out: np.ndarray
) -> None:
    length = corners[-1] + 1
    sums = np.empty(length)
    for row in range(len(images)):
        for kernel in range(len(kernels)):
            sums.fill(0)
            for tap in range(len(taps)):
                weight, run = kernels[kernel, tap], images[row, taps[tap] :]
                for pixel in range(length):
                    sums[pixel] += weight * run[pixel]
            for window in range(len(corners)):
                out[row, kernel, window] = sums[corners[window]]


@jit(fastmath={"contract", "reassoc"})
def _gather(
    images: np.ndarray, slopes: np.ndarray, taps: np.ndarray, corners: np.ndarray, out: np.ndarray
) -> None:
    length = corners[-1] + 1
    spread = np.zeros(length)
    for row in range(len(images)):
        for kernel in range(len(out)):
            for window in range(len(corners)):
                spread[corners[window]] = slopes[row, kernel, window]
            for tap in range(len(taps)):
                total, run = 0.0, images[row, taps[tap] :]
                for pixel in range(length):
                    total += spread[pixel] * run[pixel]
                out[kernel, tap] += total
