"""Sliding kernels over images that are stored as flat rows.

In a flat image, each kernel weight meets one unbroken run of pixels. The run includes windows
that wrap round the edge; computing those and dropping them is faster than skipping them.
"""

import numpy as np
from numba import njit


class Windows:
    """Every position of a square kernel, as deep as the image, that fits inside the image."""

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

    def by_kernels(self, images: np.ndarray, by_responses: np.ndarray) -> np.ndarray:
        out = np.zeros((by_responses.shape[1], len(self.taps)))
        _gather(_packed(images), _packed(by_responses), self.taps, self.corners, out)
        return out

    def by_images(self, kernels: np.ndarray, by_responses: np.ndarray) -> np.ndarray:
        out = np.zeros((len(by_responses), self.taps[-1] + self.corners[-1] + 1))
        for tap, weights in zip(self.taps, kernels.T, strict=True):
            out[:, tap + self.corners] += weights @ by_responses
        return out


def _packed(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, dtype=np.float64)


@njit(cache=True, nogil=True, fastmath={"contract"})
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


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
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
