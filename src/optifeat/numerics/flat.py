"""Several arrays held in one vector."""

from collections.abc import Iterable
from math import prod

import numpy as np


def split_flat(flat: np.ndarray, shapes: Iterable[tuple[int, ...]]) -> list[np.ndarray]:
    """Undo `np.concatenate(arrays, axis=None)`, given the arrays' shapes."""
    arrays, end = [], 0
    for shape in shapes:
        first, end = end, end + prod(shape)
        arrays.append(flat[first:end].reshape(shape))
    return arrays
