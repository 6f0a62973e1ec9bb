"""Warnings about tables that can be classified, but whose scores would mean little."""

import re

import numpy as np
import pandas as pd

from optifeat.data.cells import near_twins
from optifeat.data.phrases import counted

# With fewer rows than this, any column can look like an id or a copy of the class by chance.
_FEWEST_ROWS = 10
_MOST_REPEATED_ROWS = 0.1
# A column gives the class away if it leaves at most this share of the errors of always guessing
# the largest class.
_MOST_ERRORS_LEFT = 0.02
_ID_NAME = re.compile(r"(?i:(?<![a-z])(id|index|key|nr|number|row)(?![a-z]))|[a-z]I[dD]$")


def about(features: pd.DataFrame, labels: np.ndarray, groups: np.ndarray | None) -> list[str]:
    classes, names = pd.factorize(labels)
    doubts = []
    if twins := near_twins(names):
        doubts.append(
            f"The labels {twins[0]!r} and {twins[1]!r} were taken as two classes. If they are "
            "one, spell them alike in the file."
        )
    for name, column in features.items():
        if doubt := _about_column(str(name), column, classes):
            doubts.append(f"Column {name!r} {doubt}")
    rows = pd.util.hash_pandas_object(features, index=False).to_numpy()
    keys = pd.DataFrame({"row": rows, "class": classes})
    repeated = keys.duplicated()
    if groups is not None:  # copies within a group stay on one side of a split
        repeated &= ~keys.assign(group=groups).duplicated()
    if repeated.mean() > _MOST_REPEATED_ROWS:
        doubts.append(
            f"Repeats of an earlier row make up {counted(int(repeated.sum()), 'row')} of "
            f"{len(rows):,}. A copy among the training rows flatters a test row's score. If they "
            "are one case, remove the copies or keep them together with `groups`."
        )
    return [f"Warning: {doubt}" for doubt in doubts]


def _about_column(name: str, column: pd.Series, classes: np.ndarray) -> str | None:
    is_numeric = column.dtype.kind == "f"
    present = column.dropna()
    values = present.unique()
    if len(present) >= _FEWEST_ROWS:
        if is_numeric and _is_numeric_id(name, present.to_numpy(), len(values)):
            return "looks like an id or a row number. If it is, list it under `drop`."
        if not is_numeric and len(values) > max(_FEWEST_ROWS - 1, len(present) / 2):
            wordy = np.mean([len(value.split()) for value in values]) >= 3
            return (
                f"looks like {'free text' if wordy else 'an id, a name or a date'}: it has "
                f"{len(values):,} different values, such as {values[0][:60]!r}, and each becomes "
                "a feature. List it under `drop`."
            )
    if _gives_class_away(column, classes):
        return (
            "gives the class away: it alone decides nearly every label. If it is not known "
            "before the label is, list it under `drop`."
        )
    if not is_numeric and (twins := near_twins(values)):
        return f"has both {twins[0]!r} and {twins[1]!r}, which were kept as two categories."
    return None


def _is_numeric_id(name: str, values: np.ndarray, different: int) -> bool:
    if (values % 1).any():
        return False
    if _ID_NAME.search(name) and different > 0.8 * len(values):
        return True
    # Row numbers, perhaps shuffled or with some rows deleted.
    ascending = bool((np.diff(values) > 0).all())
    return different == len(values) and (ascending or np.ptp(values) < 1.2 * len(values))


def _gives_class_away(column: pd.Series, classes: np.ndarray) -> bool:
    errors_of_guessing = len(classes) - np.bincount(classes).max()
    if errors_of_guessing < _FEWEST_ROWS:
        return False
    n_classes = classes.max() + 1
    values = pd.factorize(column, sort=True)[0] + 1  # 0 is missing
    pairs, counts = np.unique(values * n_classes + classes, return_counts=True)
    order = np.lexsort((-counts, pairs // n_classes))
    largest = order[np.unique(pairs[order] // n_classes, return_index=True)[1]]
    # Give each value its most frequent class. A value seen once would always be right, so it
    # counts as an error, unless the values are numbers and the classes lie in ranges of them.
    unproven = np.sum(counts[largest] == 1)
    if column.dtype.kind == "f":
        decided = pairs[largest] % n_classes
        unproven = min(unproven, np.count_nonzero(np.diff(decided)) + 1 - len(set(decided)))
    errors = len(classes) - counts[largest].sum() + unproven
    return bool(errors <= _MOST_ERRORS_LEFT * errors_of_guessing)
