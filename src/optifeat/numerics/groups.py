"""Rows that are not independent, such as one patient's visits, or that count unequally.

Inside the library `groups` is a code from 0 for each row, or None if every row stands alone.
"""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from optifeat.errors import InputError
from optifeat.numerics.scatter import class_means

_MOST_NAMED = 3
_LIGHTEST = 1e-9  # of the heaviest row's weight; float32 sums would lose a lighter one


class Design(NamedTuple):
    """How rows were sampled: in groups, which are held out together, and with weights.

    A row of weight 3 stands for three copies in one group. Only the weights' ratios matter, so
    they are kept at a mean of 1.
    """

    groups: np.ndarray | None = None
    weights: np.ndarray | None = None

    @classmethod
    def of(cls, groups: np.ndarray | None, weights: np.ndarray | None) -> "Design":
        if weights is None or np.ptp(weights) <= 1e-12 * weights.max():
            return cls(groups)
        weights = np.maximum(weights, _LIGHTEST * weights.max())
        return cls(groups, weights / weights.mean())

    def take(self, rows: np.ndarray | slice) -> "Design":
        return self.of(*(None if part is None else part[rows] for part in self))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.average(values, axis=0, weights=self.weights)

    def shares(self, labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels, self.weights) / len(labels)

    def weighted(self, values: np.ndarray, power: float = 1) -> np.ndarray:
        """Return each row of the values times a power of its weight; 0.5 suits sums of squares."""
        return values if self.weights is None else (values.T * self.weights**power).T

    def effect(self, z: np.ndarray, labels: np.ndarray) -> float:
        return design_effect(z, labels, *self)


INDEPENDENT = Design()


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


def joined_groups(*groupings: np.ndarray) -> np.ndarray:
    """Return the smallest groups that keep together the rows of each of the given groups."""
    rows, ends = np.arange(len(groupings[0])), []
    for codes in groupings:
        _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
        ends.append(firsts[inverse])
    links = np.ones(len(rows) * len(ends)), (np.tile(rows, len(ends)), np.concatenate(ends))
    return connected_components(csr_array(links, (len(rows),) * 2), directed=False)[1]


def usable_groups(
    groups: np.ndarray | None, labels: np.ndarray, classes: np.ndarray | None, owner: str
) -> np.ndarray | None:
    """Return the groups, or None if they are single rows. Refuse them if none can be held out.

    A class in one group has no rows left once that is held out. A numeric target has no `classes`.
    The messages name `owner`.
    """
    if groups is None or np.bincount(groups).max() == 1:
        return None
    reason, confined = None if np.ptp(groups) else "there is only one group", []
    if classes is not None:
        pairs = np.unique(groups * len(classes) + labels)
        confined = classes[np.bincount(pairs % len(classes), minlength=len(classes)) == 1].tolist()
        if len(confined) == len(classes):
            reason = reason or "each class lies in one group"
    if reason:
        raise InputError(
            f"{owner} cannot respect groups: {reason}, so none can be held out. "
            "Add rows of other groups, or leave groups out if the rows are independent."
        )
    if confined:
        names = ", ".join(map(repr, confined[:_MOST_NAMED]))
        more = f" and {len(confined) - _MOST_NAMED} more" if len(confined) > _MOST_NAMED else ""
        warnings.warn(
            f"{owner} cannot test a class on new groups if all its rows lie in one: {names}{more}. "
            "Held out, those rows always count as errors.",
            stacklevel=2,
        )
    return groups


def design_effect(
    z: np.ndarray, labels: np.ndarray, groups: np.ndarray | None, weights: np.ndarray | None = None
) -> float:
    """Return how many rows are worth one independent row, in telling the class means apart.

    It is 3 if each group holds three copies of a row, and about 1 if a group's rows are no more
    alike than others. Uneven weights raise it too. Whatever fades as rows are added should count
    rows divided by this.
    """
    if groups is None and weights is None:
        return 1.0
    design, positions = Design(groups, weights), np.arange(len(z))
    units = positions if groups is None else groups
    residuals = z - class_means(z, labels, weights)[labels]
    squares = design.weighted(np.einsum("ij,ij->i", residuals, residuals))
    together = apart = 0.0
    for k, share in enumerate(design.shares(labels)):
        contrast = (labels == k) - share
        by_group = csr_array((design.weighted(contrast), (units, positions))) @ residuals
        together += np.square(by_group).sum()
        apart += np.square(contrast) @ squares
    return max(together / apart, 1.0) if apart else 1.0
