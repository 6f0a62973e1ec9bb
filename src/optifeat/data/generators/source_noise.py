"""Petridis's source-plus-noise model (his eq. 9)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from optifeat.data.generators.base import DECIMALS, Generator, random_rotation

if TYPE_CHECKING:
    import numpy as np


class SourceNoise(Generator):
    """A source that holds all the class information, mixed with noise by an invertible matrix.

    There is one class more than there are sources. The classes are unit Gaussians whose means
    are all `separation` apart, so every direction of the source matters equally.
    """

    sources: int = Field(default=2, ge=1, le=100)
    noises: int = Field(default=6, ge=0, le=10_000)
    separation: float = Field(default=3.0, gt=0)

    def mixing(self) -> np.ndarray:
        """Return B, where a row of the data is [source, noise] @ B. It stretches by 1/2 to 2."""
        import numpy as np

        random = np.random.default_rng([self.seed, 1])
        size = self.sources + self.noises
        stretch = 2 ** random.uniform(-1, 1, size)
        return (random_rotation(size, random) * stretch) @ random_rotation(size, random)

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        import numpy as np
        from scipy.linalg import helmert

        random = np.random.default_rng(self.seed)
        classes = random.permutation(self.rows) % (self.sources + 1)
        means = helmert(self.sources + 1).T * self.separation / np.sqrt(2)
        latent = random.standard_normal((self.rows, self.sources + self.noises))
        latent[:, : self.sources] += means[classes]
        return (latent @ self.mixing()).round(DECIMALS), classes
