"""Finding the column that says which rows belong to one patient, speaker or other case."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from optifeat.data.checks.likeness import are_alike, is_shared, pairs_at, shuffled_within
from optifeat.data.spelling import words_of

# fmt: off
_CASES = {
    "account", "animal", "client", "customer", "donor", "household", "individual", "participant",
    "patient", "person", "respondent", "speaker", "student", "subj", "subject", "user", "writer",
}
# fmt: on
_ID_WORDS = {"id", "uuid", "guid", "identifier", "mrn", "pid", "uid"}
_ID_ENDINGS = {"id", "no", "nr", "num", "number", "code", "key", "name"}
_LEAST_REPEATED = 0.1
_FEWEST_NAMED = 4
_FEWEST_CASES = 10
# In counts and amounts, a few values have most of the rows.
_LARGEST_CASE = 0.2
_MOST_MIXING = 0.05
# Comparing rows is the costly test, and a wide table of counts has thousands of suspects.
_MOST_COMPARED = 30
_MOST_PAIRS = 2_000


def repeated_ids(
    columns: pd.DataFrame,
    left_out: Collection[str],
    ranks: dict[str, np.ndarray],
    classes: np.ndarray,
    copies: np.ndarray,
    groupings: list[np.ndarray],
) -> dict[str, np.ndarray]:
    """Number each row's case, or -1, in each column of repeated ids.

    `left_out` names the columns that are no features, `ranks` are those of the features, `copies`
    marks the rows that repeat an earlier one, and `groupings` are the study's groups and folds.
    """

    def rows_are_alike(name: str, cases: np.ndarray, in_part: bool) -> bool:
        others = [values for other, values in ranks.items() if other != name]
        return _rows_are_alike(np.where(copies, -1, cases), others, classes, in_part)

    def are_few_large_cases(name: str, cases: np.ndarray) -> bool:
        """By their sizes alone, a few cases look like ordinary categories."""
        words = words_of(name)
        is_hinted = not (_ID_WORDS | _CASES).isdisjoint(words[-1:])
        if not is_hinted and name not in left_out:
            return False
        several_a_class = cases.max() + 1 >= 2 * (classes.max() + 1)
        is_pure = several_a_class and _mixing_of_labels(cases, classes) <= _MOST_MIXING
        signs = is_hinted + is_pure
        return signs == 2 or (signs == 1 and rows_are_alike(name, cases, in_part=is_pure))

    ids, suspects = {}, {}
    for name, column in columns.items():
        if column.dtype.kind == "f" and (column.dropna() % 1).any():
            continue
        cases = pd.factorize(column, sort=True)[0]
        sizes = np.bincount(cases[cases >= 0])
        if len(sizes) < _FEWEST_NAMED or 1 - len(sizes) / sizes.sum() < _LEAST_REPEATED:
            continue
        if _has_name_of_id(str(name), sizes) or are_few_large_cases(str(name), cases):
            ids[str(name)] = cases
        elif len(sizes) >= _FEWEST_CASES and sizes.max() <= _LARGEST_CASE * sizes.sum():
            suspects[str(name)] = cases
    # A patient's age or income behaves much as the id does. The id is the finest such column,
    # and has the fewest gaps between its numbers.
    known = [*groupings, *ids.values()]
    finest = sorted(suspects, key=lambda name: (-suspects[name].max(), _span(columns[name])))
    for place, name in enumerate(finest):
        cases = suspects[name]
        if any(is_nested(grouping, cases) for grouping in known):
            continue
        mixing = _mixing_of_labels(cases, classes)
        if mixing <= _MOST_MIXING and _is_dealt_as_id(columns[name], cases, classes):
            return ids | {name: cases}
        sizes = np.unique(np.where(copies, -1, cases), return_counts=True)[1]
        if place >= _MOST_COMPARED or not _are_many_and_small(sizes):
            continue
        # A town fixes a few columns, such as its latitude, without being a case.
        if rows_are_alike(name, cases, in_part=mixing < 0.5):
            return ids | {name: cases}
    return ids


def is_nested(cases: np.ndarray, grouping: np.ndarray) -> bool:
    """Tell whether the rows of each case have one value of `grouping`."""
    known = cases >= 0
    return bool(pd.Series(grouping[known]).groupby(cases[known]).nunique().max() <= 1)


def _has_name_of_id(name: str, sizes: np.ndarray) -> bool:
    words = words_of(name)
    endings = {"".join(words).removeprefix(case) for case in _CASES if words and case in words[0]}
    # Alone, "subject" or "animal" may be one of a few kinds, and so may a "category_id".
    return bool(
        endings & _ID_ENDINGS
        or ("" in endings and len(sizes) >= _FEWEST_CASES)
        or (_ID_WORDS.intersection(words) and _are_many_and_small(sizes))
    )


def _are_many_and_small(sizes: np.ndarray) -> bool:
    """Tell ids from ordinary categories, which have more rows a value than they have values."""
    return bool(len(sizes) >= max(_FEWEST_CASES, np.median(sizes)))


def _span(column: pd.Series) -> float:
    return float(column.max() - column.min()) if column.dtype.kind == "f" else 0.0


def _mixing_of_labels(cases: np.ndarray, classes: np.ndarray) -> float:
    """Return how often two rows of one value differ in label, as a share of what chance gives."""
    order = shuffled_within(cases)
    pairs = pairs_at(1, order[cases[order] >= 0], cases)
    by_chance = len(pairs) * (1 - np.sum((np.bincount(classes) / len(classes)) ** 2))
    if by_chance < _FEWEST_CASES:  # too few to tell
        return 1.0
    return float(np.sum(~is_shared(classes, pairs)) / by_chance)


def _is_dealt_as_id(column: pd.Series, cases: np.ndarray, classes: np.ndarray) -> bool:
    """Tell an id from a count or a category, given that each value has one label."""
    classes, cases = classes[cases >= 0], cases[cases >= 0]
    sizes = np.bincount(cases)
    if sizes.min() == sizes.max():
        return True
    labels = pd.Series(classes).groupby(cases).median().to_numpy()
    changes = np.count_nonzero(np.diff(labels))
    if column.dtype.kind == "f" and changes <= max(len(set(labels)), len(labels) / 10):
        return False  # a count decides the class by ranges
    in_blocks = np.count_nonzero(np.diff(cases)) + 1 == len(sizes)
    return bool(in_blocks or _are_many_and_small(sizes))


def _rows_are_alike(
    cases: np.ndarray, ranks: list[np.ndarray], classes: np.ndarray, in_part: bool
) -> bool:
    """Compare rows of one value with rows of the next values, all within a class.

    Rows of one age are alike too, but hardly more so than rows a year apart.
    """
    order = shuffled_within(classes, cases)
    order = order[cases[order] >= 0]
    pairs = pairs_at(1, order, classes)
    same = is_shared(cases, pairs)
    lag = round(len(pairs) / max(1, np.sum(~same)))
    others = pairs_at(max(1, lag), order, classes)
    others = others[~is_shared(cases, others)]
    return are_alike(ranks, _sample(pairs[same]), _sample(others), in_part)


def _sample(pairs: np.ndarray) -> np.ndarray:
    return pairs[np.random.default_rng(0).permutation(len(pairs))[:_MOST_PAIRS]]
