"""Running the checks on a table, and wording their warnings."""

import re

import numpy as np
import pandas as pd

from optifeat.data.checks.autocorrelation import is_autocorrelated
from optifeat.data.checks.column import SAMPLE_ROWS, Column
from optifeat.data.checks.leakage import leaks_class
from optifeat.data.checks.repeated_ids import is_nested, repeated_ids
from optifeat.data.checks.similarity import sample_columns
from optifeat.data.spelling import near_duplicates
from optifeat.data.table import NEIGHBOURS_ALIKE, Caveat
from optifeat.wording import counted

# With fewer rows than this, any column can look like an id by chance.
_MIN_ROWS = 10
_MAX_REPEATED_ROWS = 0.1
_ID_NAME = re.compile(r"(?i:(?<![a-z])(id|index|key|nr|number|row)(?![a-z]))|[a-z]I[dD]$")
_IF_CASES = "If rows with one value are one patient or other case, name the column as `groups`"
_SENTINELS = (-99999, -9999, -999, -99, 999, 9999, 99999)


def diagnose(
    features: pd.DataFrame,
    left_out: pd.DataFrame,
    classes: np.ndarray,
    class_names: np.ndarray,
    groups: np.ndarray | None,
    folds: np.ndarray | None,
    has_order: bool = False,
) -> list[str]:
    """Return the warnings.

    `left_out` are the source's columns that have no role, and `classes` index `class_names`.
    """
    groupings = [pd.factorize(values)[0] for values in (groups, folds) if values is not None]
    columns = [Column(str(name), series) for name, series in features.items()]
    all_columns = columns + [Column(str(name), series) for name, series in left_out.items()]
    compared = sample_columns(columns)
    hashes = _hash_rows([classes, *(column.numbers for column in columns)])
    duplicates = pd.Index(hashes).duplicated()
    ids = repeated_ids(all_columns, set(left_out), compared, classes, duplicates, groupings)
    id_codes = [column.codes.astype(int) for column in ids]
    # The rows of one case count as one piece of evidence.
    cases = groupings[0] if groups is not None else next(iter(id_codes), None)

    warnings: list[str] = []
    if pair := near_duplicates(class_names):
        warnings.append(
            Caveat(
                f"Warning: The labels {pair[0]!r} and {pair[1]!r} were taken as two classes. If "
                "they are one, spell them alike in the file."
            )
        )
    for column, codes in zip(ids, id_codes, strict=True):
        if not any(is_nested(codes, grouping) for grouping in groupings):
            warnings.append(_id_warning(column, is_feature=column in columns))
        # Ids that stay together can still leak, if they were numbered class by class.
        elif column in columns and (leak := _describe_leak(column, classes, codes)):
            warnings.append(Caveat(f"Warning: Column {column.name!r} {leak}"))
    for column in columns:
        if column not in ids:
            warnings.extend(_column_warnings(column, classes, cases))
    warnings.extend(_duplicate_warnings(hashes, duplicates, groupings))
    # Where ids explain the similarity, their own warning has the better advice.
    if not has_order and is_autocorrelated(all_columns, compared, classes, [*groupings, *id_codes]):
        warnings.append(
            Caveat(
                f"{NEIGHBOURS_ALIKE} beyond what their class explains, as in a time series or in "
                "repeated measurements. A random split then tests on rows whose neighbours it "
                "trained on, which flatters every score. Keep neighbours together with a column "
                "of cases or periods as `groups` or `folds`, or test on the last rows with "
                "`order` or `first_rows`."
            )
        )
    return warnings


def _hash_rows(columns: list[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes = pd.util.hash_array(hashes ^ values.view(f"u{values.itemsize}"))
    return hashes


def _id_warning(column: Column, is_feature: bool) -> Caveat:
    state = "is a feature" if is_feature else "is left out, but that does not keep them together"
    return Caveat(
        f"Warning: Column {column.name!r} looks like repeated ids: {len(column.counts):,} values "
        f"in {counted(int(column.counts.sum()), 'row')}. It {state}. Rows of one id on both sides "
        f"of a split flatter every score. {_IF_CASES}."
    )


def _duplicate_warnings(
    hashes: np.ndarray, duplicates: np.ndarray, groupings: list[np.ndarray]
) -> list[str]:
    for grouping in groupings:  # copies within a group or a fold stay on one side of a split
        duplicates = duplicates & ~pd.Index(_hash_rows([hashes, grouping])).duplicated()
    if duplicates.mean() <= _MAX_REPEATED_ROWS:
        return []
    return [
        Caveat(
            f"Warning: Repeats of an earlier row make up {counted(int(duplicates.sum()), 'row')} "
            f"of {len(hashes):,}. A copy among the training rows flatters a test row's score. If "
            "they are one case, remove the copies or keep them together with `groups`."
        )
    ]


def _column_warnings(column: Column, classes: np.ndarray, cases: np.ndarray | None) -> list[str]:
    start = f"Warning: Column {column.name!r}"
    if problem := _describe_id(column, cases is None) or _describe_leak(column, classes, cases):
        return [Caveat(f"{start} {problem}")]
    if column.is_numeric:
        if (sentinel := _find_sentinel(column.values)) is not None:
            return [
                f"{start} holds {sentinel}, far from its other values. If that marks a missing "
                "value, list it under `missing`."
            ]
    elif pair := near_duplicates(column.categories):
        return [f"{start} has both {pair[0]!r} and {pair[1]!r}, which were kept as two categories."]
    return []


def _describe_id(column: Column, may_name_cases: bool) -> str | None:
    if not column.is_discrete or (n_present := column.counts.sum()) < _MIN_ROWS:
        return None
    values = column.categories
    # Dropping an id that repeats would hide the leak, not stop it.
    repeats = may_name_cases and len(values) < n_present
    if column.is_numeric:
        numbers = column.values[column.codes >= 0]
        if not _is_numeric_id(column.name, numbers, len(values)):
            if np.count_nonzero(np.diff(numbers) == 1) / (n_present - 1) < 0.95:
                return None
            return "looks like a row number that restarts. If it is, list it under `drop`."
        if repeats:
            return f"looks like an id, and some of its values repeat. {_IF_CASES}."
        return "looks like an id or a row number. If it is, list it under `drop`."
    if len(values) <= max(_MIN_ROWS - 1, n_present / 2):
        return None
    is_prose = np.mean([len(value.split()) for value in values[:SAMPLE_ROWS]]) >= 3
    advice = f"{_IF_CASES}. If not, list" if repeats and not is_prose else "List"
    return (
        f"looks like {'free text' if is_prose else 'an id, a name or a date'}: it has "
        f"{len(values):,} different values, such as {values[0][:60]!r}, and is used as a "
        f"feature. {advice} it under `drop`."
    )


def _is_numeric_id(name: str, values: np.ndarray, n_unique: int) -> bool:
    if _ID_NAME.search(name) and n_unique > 0.8 * len(values):
        return True
    # Row numbers, perhaps shuffled or with some rows deleted.
    return n_unique == len(values) and bool(
        (np.diff(values) > 0).all() or np.ptp(values) < 1.2 * len(values)
    )


def _describe_leak(column: Column, classes: np.ndarray, cases: np.ndarray | None) -> str | None:
    if not leaks_class(column, classes, cases):
        return None
    # Any fact about a patient decides the label, if each patient has one label and several rows.
    fewest = min(_MIN_ROWS, 2 * (classes.max() + 1))
    n_unique = pd.Series(column.values).nunique()
    may_name_cases = cases is None and fewest <= n_unique <= len(classes) / 2
    advice = f"{_IF_CASES}. Otherwise, if" if may_name_cases else "If"
    return (
        f"gives the class away: it alone decides nearly every label. {advice} it is not known "
        "before the label is, list it under `drop`."
    )


def _find_sentinel(values: np.ndarray) -> int | None:
    """Return a number such as -999 that lies further from the others than they spread."""
    extremes = [np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)]
    for sentinel in set(_SENTINELS).intersection(extremes):
        others = values[(values != sentinel) & ~np.isnan(values)]
        if len(others) >= _MIN_ROWS and np.abs(others - sentinel).min() > np.ptp(others) > 0:
            return int(sentinel)
    return None
