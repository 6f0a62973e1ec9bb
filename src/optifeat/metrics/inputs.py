"""Checking the features and labels that a metric is given."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_X_y

from optifeat.numerics.checks import encode_labels
from optifeat.numerics.columns import location_and_scale
from optifeat.numerics.groups import encode_groups, usable_groups


def features(X: ArrayLike) -> np.ndarray:
    """Return a float matrix; a flat array is one feature."""
    rows = check_array(X, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="X")
    return rows.reshape(len(rows), -1)


def labelled(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the features, and the labels as 0 to K - 1."""
    return grouped(X, y, None, "")[:2]


def grouped(
    X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, metric: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the features, the labels, and the groups' codes if the named metric can use them."""
    rows, targets = check_X_y(features(X), y)
    classes, labels = encode_labels(targets)
    return rows, labels, usable_groups(encode_groups(groups, len(rows)), labels, classes, metric)


def standardised(rows: np.ndarray) -> np.ndarray:
    location, scale = location_and_scale(rows)
    return (rows - location) / scale
