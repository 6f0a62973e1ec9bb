"""Checking the features and labels that a metric is given."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_X_y

from optifeat.numerics.checks import encode_labels
from optifeat.numerics.columns import location_and_scale


def features(X: ArrayLike) -> np.ndarray:
    """Return a float matrix; a flat array is one feature."""
    rows = check_array(X, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="X")
    return rows.reshape(len(rows), -1)


def labelled(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the features, and the labels as 0 to K - 1."""
    rows, targets = check_X_y(features(X), y)
    return rows, encode_labels(targets)[1]


def standardised(rows: np.ndarray) -> np.ndarray:
    location, scale = location_and_scale(rows)
    return (rows - location) / scale
