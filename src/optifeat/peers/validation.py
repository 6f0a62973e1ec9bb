"""The rows on which a peer chooses when to stop."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from optifeat.errors import InputError

_FOLDS = 5  # One is held out.


def validation_split(
    strata: np.ndarray, groups: ArrayLike | None, seed: int | None, owner: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows to fit, and about a fifth to hold out. No group is in both."""
    n_folds = min(_FOLDS, np.bincount(strata).max())
    splitter = StratifiedKFold
    if groups is not None:
        splitter, n_folds = StratifiedGroupKFold, min(n_folds, len(np.unique(groups)))
        if n_folds < 2:
            raise InputError(
                f"{owner} cannot respect groups: there is only one, and none to validate on."
            )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        folds = splitter(n_folds, shuffle=True, random_state=seed).split(strata, strata, groups)
        return next(fold for fold in folds if len(fold[1]))
