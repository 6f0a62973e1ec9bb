"""Column weights from tests of each column, and each pair of columns, against the targets.

A kernel fit to many useless columns is too blurred to show the few that matter, above all if they
only matter together. These tests look at one or two columns at a time.
"""

import numpy as np
from scipy.special import chdtri

from optifeat.numerics.groups import Design

_FALSE_COLUMNS, _FALSE_PAIRS = 1.0, 0.1  # the numbers expected by chance
_MOST_PAIRED, _MOST_PRODUCTS = 1000, 5e8  # Beyond, pairs are not tested.
_CLIP = 2.5


def screened_weights(
    z: np.ndarray, targets: np.ndarray, design: Design, design_effect: float
) -> np.ndarray:
    """Return weights that grow with each column's evidence beyond chance. All may be zero."""
    (n_rows, n_columns), n_targets = z.shape, targets.shape[1]
    straight = _standardised(np.clip(_standardised(z, design), -_CLIP, _CLIP), design)
    curved = straight**2 - straight * design.mean(straight**3)
    shapes = np.hstack([straight, _standardised(curved, design)]).astype(np.float32)
    goals = design.weighted(targets - design.mean(targets)).astype(np.float32)
    # Uneven classes count as fewer targets, by Satterthwaite's rule.
    covariance = goals.T.astype(float) @ goals
    freedom = covariance.trace() ** 2 / np.square(covariance).sum() if covariance.any() else 1
    # The variance that a sum of products has by chance.
    squares = np.square(shapes)
    spreads = np.square(goals).sum(axis=1) * np.float32(design_effect / freedom)

    alone = np.square(goals.T @ shapes).sum(axis=0) / (spreads @ squares + 1e-9)
    chance = chdtri(2 * freedom, min(_FALSE_COLUMNS / n_columns, 0.5))
    evidence = np.maximum(alone.reshape(2, -1).sum(axis=0) - chance, 0)
    if 1 < n_columns <= _MOST_PAIRED and n_rows * n_columns**2 * n_targets <= _MOST_PRODUCTS:
        paired = sum(np.square(shapes.T @ (shapes * one[:, None])) for one in goals.T)
        paired /= squares.T @ (squares * spreads[:, None]) + 1e-9
        paired = paired.reshape(2, n_columns, 2, n_columns).sum(axis=(0, 2))
        np.fill_diagonal(paired, 0)
        chance = chdtri(4 * freedom, 2 * _FALSE_PAIRS / n_columns**2)
        evidence += np.maximum(paired.max(axis=1) - chance, 0)
    return (evidence / (evidence.max() or 1)) ** 0.25


def _standardised(columns: np.ndarray, design: Design) -> np.ndarray:
    centred = columns - design.mean(columns)
    spread = np.sqrt(design.mean(np.square(centred)))
    return centred / np.where(spread > 1e-6, spread, np.inf)
