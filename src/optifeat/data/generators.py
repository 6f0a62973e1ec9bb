"""Artificial data sets. NumPy is imported on use, because checking a study file comes here."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    import numpy as np


class Generator(BaseModel):
    """A generator's fields are the settings that a study gives under `params`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rows: int = Field(default=500, ge=4, le=10_000_000)
    seed: int = Field(default=0, ge=0)

    @abstractmethod
    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the feature matrix and each row's class."""


class XorRot(Generator):
    """Uniform features, a class given by the sign of the first two's product, then a rotation."""

    features: int = Field(default=8, ge=2, le=10_000)

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        import numpy as np

        random = np.random.default_rng(self.seed)
        q, r = np.linalg.qr(random.standard_normal((self.features, self.features)))
        rotation = q * np.sign(np.diag(r))  # QR alone is not uniform over the rotations
        points = random.uniform(-1, 1, (self.rows, self.features))
        classes = (points[:, 0] * points[:, 1] > 0).astype(int)
        # The last bits of a matrix product vary with the CPU, and would change the digest.
        return (points @ rotation).round(8), classes


GENERATORS: dict[str, type[Generator]] = {"xorrot": XorRot}
