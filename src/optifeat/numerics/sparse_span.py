"""The standardised rows of a sparse table along their principal axes, without making it dense."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.utils.sparsefuncs import mean_variance_axis

from optifeat.errors import InputError
from optifeat.numerics.columns import ALL_CONSTANT, descending_eigh

_MOST_AXES = 10_000
_NEGLIGIBLE_VARIANCE = 1e-10  # as a share of the largest; centring a product costs digits


class SparseSpan:
    """Slices of it are dense rows. Its one square matrix has the table's shorter side."""

    def __init__(self, rows: csr_array, weights: np.ndarray | None, standardize: bool) -> None:
        if min(rows.shape) > _MOST_AXES:
            raise InputError(
                f"X has {rows.shape[0]:,} rows and {rows.shape[1]:,} columns. One of the two must "
                f"be at most {_MOST_AXES:,}: sample the rows, or keep the commonest columns."
            )
        self.mean, variance = mean_variance_axis(rows, axis=0, weights=weights)
        varies = variance > np.square(1e-14 * self.mean)
        if not varies.any():
            raise InputError(ALL_CONSTANT)
        self.scale = np.where(varies & standardize, np.sqrt(variance), 1.0)
        self._rows = scaled = rows @ diags_array(varies / self.scale)
        self._centre = centre = varies * self.mean / self.scale
        self._is_wide = rows.shape[1] > rows.shape[0]
        if self._is_wide:
            along = scaled @ centre
            square = (scaled @ scaled.T).toarray() - along - along[:, None] + centre @ centre
        else:
            cross = np.outer(scaled.sum(axis=0) - rows.shape[0] * centre / 2, centre)
            square = (scaled.T @ scaled).toarray() - cross - cross.T
        values, vectors = descending_eigh(square)
        kept = values > _NEGLIGIBLE_VARIANCE * values[0]
        self._lengths, self._vectors = np.sqrt(values[kept]), vectors[:, kept]
        self.shape = rows.shape[0], len(self._lengths)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        if self._is_wide:
            return self._vectors[rows] * self._lengths
        return self._rows[rows] @ self._vectors - self._centre @ self._vectors

    def in_columns(self, directions: np.ndarray) -> np.ndarray:
        """Turn directions among the axes into directions among the standardised columns."""
        if not self._is_wide:
            return self._vectors @ directions
        of_rows = self._vectors @ (directions / self._lengths[:, None])
        return self._rows.T @ of_rows - np.outer(self._centre, of_rows.sum(axis=0))
