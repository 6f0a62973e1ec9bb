"""Agarwal and Roth's images of lines (their section 4.1.1)."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from optifeat.data.generators.base import DECIMALS, Generator

if TYPE_CHECKING:
    import numpy as np

_LINES = (3, 5)
_LENGTHS = (4, 10)


class LineImages(Generator):
    """Square images, row after row: 3 to 5 lines of value 1, 4 to 10 pixels long, over noise."""

    # The step (down, right) along a line of class 0, and of class 1.
    steps: ClassVar[tuple[tuple[int, int], tuple[int, int]]]

    rows: int = Field(default=3000, ge=4, le=1_000_000)
    size: int = Field(default=16, ge=_LENGTHS[1], le=100)
    noise: float = Field(default=0.1, ge=0)

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        import numpy as np

        random = np.random.default_rng(self.seed)
        classes = random.permutation(self.rows) % 2
        images = random.normal(0, self.noise, (self.rows, self.size, self.size))
        for image, label in zip(images, classes, strict=True):
            for _ in range(random.integers(*_LINES, endpoint=True)):
                length = random.integers(*_LENGTHS, endpoint=True)
                pixels = np.outer(self.steps[label], np.arange(length))
                pixels -= pixels.min(axis=1, keepdims=True)
                pixels += random.integers(self.size - pixels.max(axis=1, keepdims=True))
                image[tuple(pixels)] = 1
        return images.reshape(self.rows, -1).round(DECIMALS), classes


class StraightLines(LineImages):
    """Horizontal lines (class 1) against vertical ones."""

    steps = ((1, 0), (0, 1))


class DiagonalLines(LineImages):
    """Lines from north-west to south-east (class 1) against north-east to south-west."""

    steps = ((1, -1), (1, 1))
