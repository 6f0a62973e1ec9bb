"""The conservative Z test's splits, which repeat the study within disjoint halves of the rows.

They are numbered from -1 downward, so that asking for more ordinary splits moves none.
"""

import numpy as np
from numpy.typing import NDArray

from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.folds import (
    by_first_appearance,
    dealt_folds,
    proportional_order,
    stratified_folds,
    turns_of_groups,
)
from optifeat.study.splits.split_file import (
    HALVINGS,
    SPLITS_PER_HALF,
    TEST,
    TRAIN,
    half_split_place,
)

_FEWEST_UNITS_TO_HALVE = 4  # one to train on and one to test on, in each half
_DRAWS_OF_A_HALF = 100


def roles_in_halves(
    labels: NDArray, groups: NDArray | None, n_splits: int, n_test: int, seed: int
) -> list[NDArray]:
    """Return each row's role in each split, the last being split -1."""
    numbers = range(-2 * HALVINGS * min(n_splits, SPLITS_PER_HALF), 0)
    return [_roles_in_half(labels, groups, n_test, seed, split) for split in numbers]


def _roles_in_half(
    labels: NDArray, groups: NDArray | None, n_test: int, seed: int, split: int
) -> NDArray:
    """Split one half of the rows, testing on `n_test` of them or on whole groups of as many."""
    halving, half, repeat = half_split_place(split)
    rows = _halves(labels, groups, seed_from(seed, halving))[half]
    random = np.random.default_rng(seed_from(seed, halving, half, repeat))
    for _ in range(_DRAWS_OF_A_HALF):
        if groups is None:
            test = proportional_order(by_first_appearance(labels[rows]), random, 0)[:n_test]
        else:
            turns = turns_of_groups(labels[rows], groups[rows], random)
            test = np.flatnonzero(turns <= min(np.sort(turns)[:n_test][-1], turns.max() - 1))
        if len(set(np.delete(labels[rows], test))) > 1:
            roles = np.zeros(len(labels), dtype=np.int8)
            roles[rows] = TRAIN
            roles[rows[test]] = TEST
            return roles
    raise InputError(
        f"The conservative Z test needs test rows, and two classes to train on, within half of "
        f"the {len(labels)} rows. Hold out fewer rows, or choose another report.test."
    )


def _halves(labels: NDArray, groups: NDArray | None, seed: int) -> list[NDArray]:
    if groups is None:
        return stratified_folds(labels, None, 2, seed)
    if (count := len(set(groups))) < _FEWEST_UNITS_TO_HALVE:
        raise InputError(
            f"The conservative Z test keeps groups and given folds whole, and so needs "
            f"{_FEWEST_UNITS_TO_HALVE} of them, not {count}. Choose another report.test."
        )
    # Balancing the halves' sizes, as scikit-learn does, would give a few halvings again and again.
    return dealt_folds(labels, groups, 2, seed)
