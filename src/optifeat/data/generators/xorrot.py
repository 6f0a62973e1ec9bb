"""The rotated exclusive-or problem."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from optifeat.data.generators.base import DECIMALS, Generator, random_rotation

if TYPE_CHECKING:
    import numpy as np


class XorRot(Generator):
    """Uniform features, a class given by the sign of the first two's product, then a rotation."""

    features: int = Field(default=8, ge=2, le=10_000)

    def generate(self) -> tuple[np.ndarray, np.ndarray]:
        import numpy as np

        random = np.random.default_rng(self.seed)
        rotation = random_rotation(self.features, random)
        points = random.uniform(-1, 1, (self.rows, self.features))
        classes = (points[:, 0] * points[:, 1] > 0).astype(int)
        return (points @ rotation).round(DECIMALS), classes
