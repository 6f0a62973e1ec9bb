"""Rows that are not independent, such as one patient's visits, and so are held out together.

Inside the library `groups` is a code from 0 for each row, or None if every row stands alone.
"""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from optifeat.errors import InputError
from optifeat.numerics.scatter import class_means

_MOST_NAMED = 3


def encode_groups(groups: ArrayLike | None, n_samples: int) -> np.ndarray | None:
    """Number groups of any type in order of appearance, so that their names change nothing."""
    if groups is None:
        return None
    # As objects, since NumPy would turn a list's NaN into the text "nan".
    names = pd.Series(groups, dtype=object) if isinstance(groups, list | tuple) else groups
    if np.shape(names) != (n_samples,):
        raise InputError(
            f"groups must name a group for each of the {n_samples} rows; "
            f"its shape is {np.shape(names)}."
        )
    try:
        codes = pd.factorize(np.asarray(names))[0]
    except TypeError:
        raise InputError("groups must hold one label a row, such as a number or text.") from None
    if (codes < 0).any():
        raise InputError(
            f"groups is missing (NaN or None) in {np.count_nonzero(codes < 0)} of the {n_samples} "
            "rows. Give each such row a group of its own."
        )
    return codes


def usable_groups(
    groups: np.ndarray | None, labels: np.ndarray, classes: np.ndarray, owner: str
) -> np.ndarray | None:
    """Return the groups, or None if they are single rows or none can be held out.

    A class in one group has no rows left once that is held out. The warnings name `owner`.
    """
    if groups is None or np.bincount(groups).max() == 1:
        return None
    pairs = np.unique(groups * len(classes) + labels)
    confined = classes[np.bincount(pairs % len(classes), minlength=len(classes)) == 1].tolist()
    if len(confined) == len(classes):
        reason = "each class lies in one group" if np.ptp(groups) else "there is only one group"
        warn_groups_ignored(owner, reason)
        return None
    if confined:
        names = ", ".join(map(repr, confined[:_MOST_NAMED]))
        more = f" and {len(confined) - _MOST_NAMED} more" if len(confined) > _MOST_NAMED else ""
        warnings.warn(
            f"{owner} cannot test a class on new groups if all its rows lie in one: {names}{more}. "
            "Held out, those rows always count as errors.",
            stacklevel=2,
        )
    return groups


def warn_groups_ignored(owner: str, reason: str) -> None:
    warnings.warn(
        f"{owner} cannot respect groups: {reason}. It treats the rows as independent, "
        "and may overfit.",
        stacklevel=2,
    )


def take_groups(groups: np.ndarray | None, rows: np.ndarray | slice) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def design_effect(z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> float:
    """Return how many rows are worth one independent row, in telling the class means apart.

    It is 3 if each group holds three copies of a row, and about 1 if a group's rows are no more
    alike than others. Whatever fades as rows are added should count rows divided by this.
    """
    if groups is None:
        return 1.0
    residuals = z - class_means(z, labels)[labels]
    squares = np.einsum("ij,ij->i", residuals, residuals)
    together = apart = 0.0
    for k, share in enumerate(np.bincount(labels) / len(labels)):
        contrast = (labels == k) - share
        by_group = csr_array((contrast, (groups, np.arange(len(z))))) @ residuals
        together += np.square(by_group).sum()
        apart += np.square(contrast) @ squares
    return max(together / apart, 1.0) if apart else 1.0
