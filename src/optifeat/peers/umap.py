"""Supervised UMAP, by umap-learn."""

from typing import Any, Self

import numpy as np
import umap
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from optifeat.errors import InputError
from optifeat.numerics.checks import encode_labels, new_table, remember_columns


class UMAP(umap.UMAP):
    """umap-learn's UMAP, which refuses classes named by words and takes -1 to mean no class."""

    holds_rows_out = False

    def fit(self, X: ArrayLike, y: ArrayLike, *args: Any, **kwargs: Any) -> Self:
        """Embed rows X, given their classes y under any names."""
        if "groups" in kwargs:  # umap-learn lets any keyword pass.
            raise InputError("UMAP takes no groups.")
        remember_columns(self, X)
        validate_data(self, X, skip_check_array=True)
        return super().fit(X, encode_labels(y)[1], *args, **kwargs)

    def transform(self, X: ArrayLike, *args: Any, **kwargs: Any) -> np.ndarray:
        """Place rows X in the embedding."""
        return super().transform(new_table(self, X, skip_check_array=True), *args, **kwargs)
