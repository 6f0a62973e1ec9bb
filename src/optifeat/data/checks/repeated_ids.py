"""Finding the column that says which rows belong to one patient, speaker or other case."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from optifeat.data.checks.column import Column, crosstab, has_one_value, sampling_step
from optifeat.data.checks.similarity import are_similar, is_shared, pairs_at, shuffled_within
from optifeat.data.spelling import words_of

# fmt: off
_CASES = {
    "account", "animal", "client", "customer", "donor", "household", "individual", "participant",
    "patient", "person", "respondent", "speaker", "student", "subj", "subject", "user", "writer",
}
# fmt: on
_ID_WORDS = {"id", "uuid", "guid", "identifier", "mrn", "pid", "uid"}
_ID_ENDINGS = {"id", "no", "nr", "num", "number", "code", "key", "name"}
_MIN_REPEATED = 0.1
_MIN_NAMED = 4
_MIN_CASES = 10
# In counts and amounts, a few values have most of the rows.
_MAX_CASE_SHARE = 0.2
_MAX_IMPURITY = 0.05
# Comparing rows is the costly test, and a wide table of counts has thousands of candidates.
_MAX_COMPARED = 30
_MAX_PAIRS = 2_000
_RUN_OF_VALUES = 10


def repeated_ids(
    columns: list[Column],
    left_out: Collection[str],
    compared: list[Column],
    classes: np.ndarray,
    duplicates: np.ndarray,
    groupings: list[np.ndarray],
) -> list[Column]:
    """Return the columns of repeated ids.

    `left_out` names those that are no features, rows are compared in `compared`, `duplicates` marks
    the rows that repeat an earlier one, and `groupings` are the study's groups and folds.
    """

    def rows_are_similar(column: Column, allow_partial: bool) -> bool:
        others = [other for other in compared if other is not column]
        cases = np.where(duplicates, -1, _sorted_codes(column))
        return _rows_are_similar(cases, others, classes, allow_partial)

    def has_few_large_cases(column: Column) -> bool:
        """By their sizes alone, a few cases look like ordinary categories."""
        is_hinted = not (_ID_WORDS | _CASES).isdisjoint(words_of(column.name)[-1:])
        if not is_hinted and column.name not in left_out:
            return False
        has_several_per_class = len(column.counts) >= 2 * (classes.max() + 1)
        is_pure = has_several_per_class and _impurity(column, classes) <= _MAX_IMPURITY
        signs = is_hinted + is_pure
        return signs == 2 or (signs == 1 and rows_are_similar(column, allow_partial=is_pure))

    ids, candidates = [], []
    for column in columns:
        if not column.is_discrete:
            continue
        sizes = column.counts
        if len(sizes) < _MIN_NAMED or 1 - len(sizes) / sizes.sum() < _MIN_REPEATED:
            continue
        if _has_name_of_id(column.name, sizes) or has_few_large_cases(column):
            ids.append(column)
        elif len(sizes) >= _MIN_CASES and sizes.max() <= _MAX_CASE_SHARE * sizes.sum():
            candidates.append(column)
    # A patient's age or income behaves much as the id does. The id is the finest such column,
    # and has the fewest gaps between its numbers.
    known = [*groupings, *(column.codes for column in ids)]
    candidates.sort(key=lambda column: (-len(column.counts), _span(column)))
    for place, column in enumerate(candidates):
        if any(is_nested(grouping, column.codes) for grouping in known):
            continue
        impurity = _impurity(column, classes)
        if impurity <= _MAX_IMPURITY and _is_distributed_like_id(column, classes):
            return [*ids, column]
        sizes = np.bincount(np.where(duplicates, 0, column.codes + 1))
        if place >= _MAX_COMPARED or not _are_many_and_small(sizes[sizes > 0]):
            continue
        # A town fixes a few columns, such as its latitude, without being a case.
        if rows_are_similar(column, allow_partial=impurity < 0.5):
            return [*ids, column]
    return ids


def is_nested(cases: np.ndarray, grouping: np.ndarray) -> bool:
    """Tell whether the rows of each case have one value of `grouping`."""
    known = cases >= 0
    return bool(has_one_value(grouping[known], by=cases[known]).all())


def _has_name_of_id(name: str, sizes: np.ndarray) -> bool:
    words = words_of(name)
    endings = {"".join(words).removeprefix(case) for case in _CASES if words and case in words[0]}
    # Alone, "subject" or "animal" may be one of a few kinds, and so may a "category_id".
    return bool(
        endings & _ID_ENDINGS
        or ("" in endings and len(sizes) >= _MIN_CASES)
        or (_ID_WORDS.intersection(words) and _are_many_and_small(sizes))
    )


def _are_many_and_small(sizes: np.ndarray) -> bool:
    """Tell ids from ordinary categories, which have more rows a value than they have values."""
    return bool(len(sizes) >= max(_MIN_CASES, np.median(sizes)))


def _span(column: Column) -> float:
    return float(np.ptp(column.categories)) if column.is_numeric else 0.0


def _sorted_codes(column: Column) -> np.ndarray:
    if column.is_numeric:
        return column.codes
    return np.append(pd.factorize(column.categories, sort=True)[0], -1)[column.codes]


def _impurity(column: Column, classes: np.ndarray) -> float:
    """Return how often two rows of one value differ in label, as a share of what chance gives."""
    sizes = column.counts
    n_pairs = sizes.sum() - len(sizes)
    by_chance = n_pairs * (1 - np.sum((np.bincount(classes) / len(classes)) ** 2))
    if by_chance < _MIN_CASES:  # too few to tell
        return 1.0
    cases, _, counts = crosstab(column.codes, classes)
    cases, counts = cases[cases >= 0], counts[cases >= 0]
    # Gini's impurity times a value's rows: the changes of label along them, in a random order.
    return float((sizes.sum() - np.sum(counts**2 / sizes[cases])) / by_chance)


def _is_distributed_like_id(column: Column, classes: np.ndarray) -> bool:
    """Tell an id from a count or a category, given that each value has one label."""
    classes, cases, sizes = (
        classes[column.codes >= 0],
        column.codes[column.codes >= 0],
        column.counts,
    )
    if sizes.min() == sizes.max():
        return True
    labels = pd.Series(classes).groupby(cases).median().to_numpy()
    changes = np.count_nonzero(np.diff(labels))
    if column.is_numeric and changes <= max(len(set(labels)), len(labels) / 10):
        return False  # a count decides the class by ranges
    is_contiguous = np.count_nonzero(np.diff(cases)) + 1 == len(sizes)
    return bool(is_contiguous or _are_many_and_small(sizes))


def _rows_are_similar(
    cases: np.ndarray, compared: list[Column], classes: np.ndarray, allow_partial: bool
) -> bool:
    """Compare rows of one value with rows of the next values, all within a class.

    Rows of one age are alike too, but hardly more so than rows a year apart.
    """
    rows, strata = np.arange(len(cases)), classes
    if (step := sampling_step(len(cases))) > 1:
        # Take whole runs of adjacent values, and pair no rows across the gaps between the runs.
        is_sampled = np.arange(cases.max() + 1) // _RUN_OF_VALUES % step == 0
        rows = np.flatnonzero(np.append(is_sampled, False)[cases])
        cases = cases[rows]
        strata = classes[rows] * (len(is_sampled) + 1) + cases // _RUN_OF_VALUES
    order = shuffled_within(strata, cases)
    order = order[cases[order] >= 0]
    pairs = pairs_at(1, order, strata)
    same = is_shared(cases, pairs)
    lag = round(len(pairs) / max(1, np.sum(~same)))
    others = pairs_at(max(1, lag), order, strata)
    pairs, others = _sample(pairs[same]), _sample(others[~is_shared(cases, others)])
    # Only the rows in these pairs need ranks.
    positions, used = pd.factorize(np.vstack([pairs, others]).ravel())
    pairs, others = np.split(positions.reshape(-1, 2), [len(pairs)])
    ranks = (column.ranks(rows[used]) for column in compared)
    return are_similar(ranks, pairs, others, allow_partial)


def _sample(pairs: np.ndarray) -> np.ndarray:
    return pairs[np.random.default_rng(0).permutation(len(pairs))[:_MAX_PAIRS]]
