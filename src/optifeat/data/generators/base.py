"""What the generators share."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    import numpy as np

# The last bits of a matrix product vary with the CPU, and would change the data's digest.
DECIMALS = 8


class Generator(BaseModel):
    """A generator's fields are the settings that a study gives under `params`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    rows: int = Field(default=500, ge=4, le=10_000_000)
    seed: int = Field(default=0, ge=0)

    @abstractmethod
    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the feature matrix and each row's class."""


def random_rotation(size: int, random: np.random.Generator) -> np.ndarray:
    import numpy as np

    q, r = np.linalg.qr(random.standard_normal((size, size)))
    return q * np.sign(np.diag(r))  # QR alone is not uniform over the rotations
