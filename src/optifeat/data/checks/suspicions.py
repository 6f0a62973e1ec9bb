"""Warnings about tables that can be classified, but whose scores would mean little."""

import re

import numpy as np
import pandas as pd

from optifeat.data.checks.likeness import ranks_of
from optifeat.data.checks.neighbours import neighbours_are_alike
from optifeat.data.checks.repeated_ids import is_nested, repeated_ids
from optifeat.data.spelling import near_twins
from optifeat.data.table import NEIGHBOURS_ALIKE, Caveat
from optifeat.wording import counted

# With fewer rows than this, any column can look like an id or a copy of the class by chance.
_FEWEST_ROWS = 10
_MOST_REPEATED_ROWS = 0.1
# A column gives the class away if it leaves at most this share of the errors of always guessing
# the largest class.
_MOST_ERRORS_LEFT = 0.02
_ID_NAME = re.compile(r"(?i:(?<![a-z])(id|index|key|nr|number|row)(?![a-z]))|[a-z]I[dD]$")
_IF_CASES = "If rows with one value are one patient or other case, name the column as `groups`"
_USUAL_MARKS = (-99999, -9999, -999, -99, 999, 9999, 99999)


def about(
    features: pd.DataFrame,
    left_out: pd.DataFrame,
    labels: np.ndarray,
    groups: np.ndarray | None,
    folds: np.ndarray | None,
) -> list[str]:
    """Return the warnings. `left_out` are the source's columns that have no role."""
    classes, names = pd.factorize(labels)
    groupings = [pd.factorize(values)[0] for values in (groups, folds) if values is not None]
    rows = pd.util.hash_pandas_object(features, index=False).to_numpy()
    keys = pd.DataFrame({"row": rows, "class": classes})
    columns, ranks = pd.concat([features, left_out], axis=1), ranks_of(features)
    copies = keys.duplicated().to_numpy()
    ids = repeated_ids(columns, set(left_out), ranks, classes, copies, groupings)
    # The rows of one case count as one piece of evidence.
    cases = groupings[0] if groups is not None else next(iter(ids.values()), None)

    doubts: list[str] = []
    if twins := near_twins(names):
        doubts.append(
            Caveat(
                f"Warning: The labels {twins[0]!r} and {twins[1]!r} were taken as two classes. If "
                "they are one, spell them alike in the file."
            )
        )
    for name, values in ids.items():
        if not any(is_nested(values, grouping) for grouping in groupings):
            doubts.append(_about_ids(name, values, is_feature=name in features))
        # Ids that stay together can still leak, if they were numbered class by class.
        elif name in features and (leak := _as_leak(features[name], classes, values)):
            doubts.append(Caveat(f"Warning: Column {name!r} {leak}"))
    for name, column in features.items():
        if name not in ids:
            doubts.extend(_about_column(str(name), column, classes, cases))
    doubts.extend(_about_copies(keys, groupings))
    # Where ids explain the likeness, their own warning has the better advice.
    if neighbours_are_alike(columns, ranks, classes, [*groupings, *ids.values()]):
        doubts.append(
            Caveat(
                f"{NEIGHBOURS_ALIKE} beyond what their class explains, as in a time series or in "
                "repeated measurements. A random split then tests on rows whose neighbours it "
                "trained on, which flatters every score. Keep neighbours together with a column "
                "of cases or periods as `groups` or `folds`, or test on the last rows with "
                "`first_rows`."
            )
        )
    return doubts


def _about_ids(name: str, cases: np.ndarray, is_feature: bool) -> Caveat:
    state = "is a feature" if is_feature else "is left out, but that does not keep them together"
    return Caveat(
        f"Warning: Column {name!r} looks like repeated ids: {cases.max() + 1:,} values in "
        f"{counted(int(np.sum(cases >= 0)), 'row')}. It {state}. Rows of one id on both sides of "
        f"a split flatter every score. {_IF_CASES}."
    )


def _about_copies(keys: pd.DataFrame, groupings: list[np.ndarray]) -> list[str]:
    repeated = keys.duplicated()
    for grouping in groupings:  # copies within a group or a fold stay on one side of a split
        repeated &= ~keys.assign(group=grouping).duplicated()
    if repeated.mean() <= _MOST_REPEATED_ROWS:
        return []
    return [
        Caveat(
            f"Warning: Repeats of an earlier row make up {counted(int(repeated.sum()), 'row')} of "
            f"{len(keys):,}. A copy among the training rows flatters a test row's score. If they "
            "are one case, remove the copies or keep them together with `groups`."
        )
    ]


def _about_column(
    name: str, column: pd.Series, classes: np.ndarray, cases: np.ndarray | None
) -> list[str]:
    start = f"Warning: Column {name!r}"
    if leak := _as_id(name, column, cases is None) or _as_leak(column, classes, cases):
        return [Caveat(f"{start} {leak}")]
    if column.dtype.kind == "f":
        if (mark := _stray_mark(column.dropna().to_numpy())) is not None:
            return [
                f"{start} holds {mark}, far from its other values. If that marks a missing value, "
                "list it under `missing`."
            ]
    elif twins := near_twins(column.dropna().unique()):
        return [
            f"{start} has both {twins[0]!r} and {twins[1]!r}, which were kept as two categories."
        ]
    return []


def _as_id(name: str, column: pd.Series, may_name_cases: bool) -> str | None:
    present = column.dropna()
    if len(present) < _FEWEST_ROWS:
        return None
    values = present.unique()
    # Dropping an id that repeats would hide the leak, not stop it.
    repeats = may_name_cases and len(values) < len(present)
    if column.dtype.kind == "f":
        numbers = present.to_numpy()
        if (numbers % 1).any():
            return None
        if not _is_numeric_id(name, numbers, len(values)):
            if np.mean(np.diff(numbers) == 1) < 0.95:
                return None
            return "looks like a row number that restarts. If it is, list it under `drop`."
        if repeats:
            return f"looks like an id, and some of its values repeat. {_IF_CASES}."
        return "looks like an id or a row number. If it is, list it under `drop`."
    if len(values) <= max(_FEWEST_ROWS - 1, len(present) / 2):
        return None
    wordy = np.mean([len(value.split()) for value in values]) >= 3
    advice = f"{_IF_CASES}. If not, list" if repeats and not wordy else "List"
    return (
        f"looks like {'free text' if wordy else 'an id, a name or a date'}: it has "
        f"{len(values):,} different values, such as {values[0][:60]!r}, and each becomes a "
        f"feature. {advice} it under `drop`."
    )


def _is_numeric_id(name: str, values: np.ndarray, different: int) -> bool:
    if _ID_NAME.search(name) and different > 0.8 * len(values):
        return True
    # Row numbers, perhaps shuffled or with some rows deleted.
    ascending = bool((np.diff(values) > 0).all())
    return different == len(values) and (ascending or np.ptp(values) < 1.2 * len(values))


def _as_leak(column: pd.Series, classes: np.ndarray, cases: np.ndarray | None) -> str | None:
    if not _gives_class_away(column, classes, cases):
        return None
    # Any fact about a patient decides the label, if each patient has one label and several rows.
    fewest = min(_FEWEST_ROWS, 2 * (classes.max() + 1))
    may_name_cases = cases is None and fewest <= column.nunique() <= len(column) / 2
    advice = f"{_IF_CASES}. Otherwise, if" if may_name_cases else "If"
    return (
        f"gives the class away: it alone decides nearly every label. {advice} it is not known "
        "before the label is, list it under `drop`."
    )


def _gives_class_away(column: pd.Series, classes: np.ndarray, cases: np.ndarray | None) -> bool:
    errors_of_guessing = len(classes) - np.bincount(classes).max()
    if errors_of_guessing < _FEWEST_ROWS:
        return False
    n_classes = classes.max() + 1
    values = pd.factorize(column, sort=True)[0] + 1  # 0 is missing
    pairs, counts = np.unique(values * n_classes + classes, return_counts=True)
    order = np.lexsort((-counts, pairs // n_classes))
    largest = order[np.unique(pairs[order] // n_classes, return_index=True)[1]]
    # Give each value its most frequent class. A value seen in one case would always be right, so
    # it counts as an error, unless the values are numbers and the classes lie in ranges of them.
    alone, rows_a_case = counts[largest] == 1, 1.0
    if cases is not None:
        alone |= pd.Series(cases).groupby(values).nunique().to_numpy() == 1
        rows_a_case = len(cases) / (cases.max() + 1)
    unproven = counts[largest][alone].sum()
    if column.dtype.kind == "f":
        decided = pairs[largest] % n_classes
        spare_ranges = np.count_nonzero(np.diff(decided)) + 1 - len(set(decided))
        unproven = min(unproven, spare_ranges * rows_a_case)
    errors = len(classes) - counts[largest].sum() + unproven
    return bool(errors <= _MOST_ERRORS_LEFT * errors_of_guessing)


def _stray_mark(values: np.ndarray) -> int | None:
    """Return a number such as -999 that lies further from the others than they spread."""
    for mark in set(_USUAL_MARKS).intersection([values.min(initial=0), values.max(initial=0)]):
        others = values[values != mark]
        if len(others) >= _FEWEST_ROWS and np.abs(others - mark).min() > np.ptp(others) > 0:
            return int(mark)
    return None
