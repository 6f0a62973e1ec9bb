"""Supervised UMAP, by umap-learn."""

from typing import Any, Self

import numpy as np
import umap
from numpy.typing import ArrayLike


class UMAP(umap.UMAP):
    """umap-learn's UMAP, which refuses classes named by words and takes -1 to mean no class."""

    def fit(self, X: ArrayLike, y: ArrayLike, *args: Any, **kwargs: Any) -> Self:
        """Embed rows X, given their classes y under any names."""
        return super().fit(X, np.unique(y, return_inverse=True)[1], *args, **kwargs)
