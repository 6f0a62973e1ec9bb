"""From a classifier's scores to its decisions."""

import numpy as np


def linear_scores(z: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """Return a score for each row and class, or one a row if there is a single classifier."""
    scores = z @ coef.T + intercept
    return scores[:, 0] if len(coef) == 1 else scores


def winners(scores: np.ndarray) -> np.ndarray:
    """Return each row's best class. A lone score is positive for the second of two."""
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
