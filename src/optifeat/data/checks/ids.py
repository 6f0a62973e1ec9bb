"""Columns that name rows or cases, where others describe them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from optifeat.data.checks.rows import (
    SAMPLE_ROWS,
    CheckedRows,
    Column,
    Pairs,
    closeness,
    combined,
    firsts,
    is_shared,
    sampled,
)

# fmt: off
_CASE_WORDS = {
    "account", "animal", "client", "customer", "donor", "household", "individual", "participant",
    "patient", "person", "respondent", "speaker", "student", "subj", "subject", "user", "writer",
}
# New rows come from known places, so the rows of one are alike without being one case.
_PLACE_WORDS = {
    "borough", "city", "country", "county", "district", "municipality", "neighborhood",
    "neighbourhood", "postal", "postcode", "province", "region", "state", "suburb", "town", "zip",
    "zipcode",
}
# fmt: on
_CASE_ENDINGS = {"id", "no", "nr", "num", "number", "code", "key", "name"}
_PERIOD_WORDS = {"age", "days", "hour", "month", "period", "step", "week", "year", "years"}
_ID_WORDS = {"id", "uuid", "guid", "identifier", "mrn", "pid", "uid"}
_ROW_WORDS = {"key", "no", "nr", "number", "ref", "row", "serial"}  # as a name's last word
_ENDING = r"^(.+)[-_. /#](\w*\d\w*|[A-Za-z])(\.[A-Za-z]{2,4})?$"  # the number of a repeat
_FEWEST_VALUES, _FEWEST_ADJACENT = 10, 14
_MOST_RESTARTS = 4
# A value that has more of the rows than this, where most have few, stands for "unknown".
_MOST_OF_A_CASE = 0.2
_LEAST_REPEATED, _LEAST_REPEATED_IF_NAMED, _LEAST_REPEATED_IF_MEASURED = 0.1, 0.02, 0.25
_LEAST_PURITY, _LEAST_CLOSENESS, _LEAST_CLOSENESS_IF_PURE = 0.8, 0.5, 0.15
_FEWEST_CHANGES = 15  # of label, that chance would bring within the cases
_MOST_CANDIDATES = 20


class Cases(NamedTuple):
    column: Column
    numbers: NDArray  # each row's case, from 0
    is_id: bool  # and not a fact about each case, such as a height
    purity: float  # 1 if the rows of a case share their label, and 0 if they do so by chance


class _Prefix(Column):
    """The start of another column's texts."""


def why_unfit(column: Column) -> str | None:
    """Say what a column is, if it has a value of its own for most rows and measures nothing."""
    if len(column.levels) < _FEWEST_VALUES:
        return None
    if column.is_text:
        share = len(column.texts) / np.count_nonzero(~np.isnan(column.values))
        if np.mean([len(text.split()) for text in column.texts[:100]]) > 3:
            return "free text" if share > 0.2 else None
        has_a_common_value = column.counts.max() > max(5, column.counts.sum() / 10)
        is_id = share > 0.7 and (_is_hinted(column) or not has_a_common_value)
        return "an id or a name" if is_id else None
    if not column.is_whole:
        return None
    is_named = _has_name_of_case(column) or bool(
        _ID_WORDS.intersection(column.words) or _ROW_WORDS.intersection(column.words[-1:])
    )
    steps = np.diff(column.values[:SAMPLE_ROWS])
    n_breaks = min(np.sum(steps != 1), np.sum(steps != -1))
    # It may start again where files were joined. An hour of the day does so far more often.
    if n_breaks <= min(len(steps) / 30, np.inf if is_named else _MOST_RESTARTS):
        return "a row number" if is_named or not column.is_time else None
    if len(column.levels) <= 0.8 * column.counts.sum():
        return None
    gaps = np.diff(np.sort(column.values[_around_the_middle(column)]))
    if is_named:
        return "an id" if np.mean(gaps == 0) < 0.2 else None
    # Measured numbers that lie this close would often coincide.
    least = 0.1 if (steps > 0).all() or (steps < 0).all() else 0.4
    n_adjacent = np.sum(gaps == 1) - 20 * np.sum(gaps == 0)
    return "an id" if n_adjacent >= max(_FEWEST_ADJACENT, least * len(gaps)) else None


def candidates(rows: CheckedRows) -> Iterator[Column]:
    """Yield the columns that may name cases, the likeliest first."""
    columns = [*rows.left_out, *rows.features]
    yield from filter(_has_name_of_case, columns)
    others = [
        column
        for column in columns
        if not _has_name_of_case(column)
        and len(column.levels) >= (4 if _is_hinted(column) else _FEWEST_VALUES)
        and (len(rows) > SAMPLE_ROWS or len(column.levels) <= 0.98 * column.counts.sum())
    ]

    def rank(column: Column) -> tuple[bool, bool, bool, float]:
        """A patient's age behaves much as the id does, which has more values or no gaps in them."""
        is_plain = not (column.is_text or _fills_its_range(column) or column in rows.left_out)
        is_fraction = is_plain and not column.is_whole
        return not _is_hinted(column), is_plain, is_fraction, -len(column.levels)

    yield from sorted(others, key=rank)[:_MOST_CANDIDATES]
    yield from filter(None, map(_prefix_of, rows.left_out))


def _prefix_of(column: Column) -> _Prefix | None:
    """Return the M3 of M3_rep2: the names of samples often start with that of their case."""
    if not column.is_text or len(column.levels) < _FEWEST_VALUES:
        return None
    stems = pd.Series(column.texts, dtype="string[pyarrow]").str.replace(_ENDING, r"\1", regex=True)
    if not _FEWEST_VALUES <= stems.nunique() < len(stems):
        return None
    by_row = np.append(stems.to_numpy(object), np.nan)[_codes(column)]
    found = _Prefix("", pd.Series(by_row, dtype=object), sampled(np.arange(len(by_row))), False)
    found.title = f"prefix of {column.title}, such as {stems[0][:60]!r}"
    return found


def _codes(column: Column) -> NDArray:
    """Return each row's position among the column's texts, or -1."""
    return np.nan_to_num(column.values, nan=-1).astype(int)


def cases_in(column: Column, rows: CheckedRows, groups: NDArray) -> Cases | None:
    """Return the cases that a column names, if it does. Rows of one of `groups` count as one."""
    values = _one_spelling(column)
    if len(column.levels) >= _FEWEST_VALUES and not _has_name_of_case(column):
        is_common = column.counts > max(_MOST_OF_A_CASE * len(column.sample), 10 * _size(column))
        values = np.where(np.isin(column.values, column.levels[is_common]), np.nan, values)
    seen = _around_the_middle(column, values)
    seen = seen[seen < rows.n_training]  # A test file may number its rows afresh.
    n_values = len(firsts(values[seen]))
    repeated = 1 - n_values / max(len(seen), 1)
    if n_values < 2 or repeated < _LEAST_REPEATED_IF_NAMED:
        return None
    # Ordinary categories have more rows a value than they have values.
    n_all = n_values * (len(column.sample) / len(seen) if len(rows) <= SAMPLE_ROWS else 1)
    n_all = max(n_all, len(column.levels))
    are_many = n_all >= max(_FEWEST_VALUES, np.sqrt(len(rows)) * 0.7)
    seen = seen[firsts(rows.hashes[seen])]
    seen = seen[firsts(combined(pd.factorize(values[seen])[0], groups[seen]))]
    purity = _purity(values, seen, rows, column.is_text or _is_hinted(column))
    is_pure = purity >= _LEAST_PURITY and n_all >= 2 * (rows.classes.max() + 1)
    is_id = _is_hinted(column) or column.is_text or _fills_its_range(column)

    if _has_name_of_case(column):
        is_found = True
    elif isinstance(column, _Prefix):  # It may hold the class, so a shared label proves less.
        least = _LEAST_CLOSENESS_IF_PURE if is_pure else _LEAST_CLOSENESS
        is_found = _closeness(values, seen, rows, column) >= least
    elif _is_hinted(column) or _numbers_blocks(column):
        is_found = are_many or is_pure
    elif repeated < (_LEAST_REPEATED if is_id or column.is_whole else _LEAST_REPEATED_IF_MEASURED):
        is_found = False
    elif _PLACE_WORDS.intersection(column.words):
        is_found = is_pure and are_many
    elif are_many:
        is_found = is_pure or _closeness(values, seen, rows, column) >= _LEAST_CLOSENESS
    else:
        is_found = is_pure and _closeness(values, seen, rows, column) >= _LEAST_CLOSENESS
    if not is_found:
        return None
    numbers = pd.factorize(values)[0]
    numbers[numbers < 0] = numbers.max() + 1 + np.arange(np.sum(numbers < 0))
    return Cases(column, numbers, is_id, purity)


def _has_name_of_case(column: Column) -> bool:
    """Alone, "subject" or "animal" may be one of a few kinds, unless its values are numbered."""
    words = column.words
    endings = {
        "".join(words).removeprefix(case) for case in _CASE_WORDS if case in "".join(words[:1])
    }
    if "" in endings and len(column.levels) > 4:
        return column.is_whole or any(map(str.isdigit, "".join(column.texts[:1])))
    return bool(endings & _CASE_ENDINGS) and len(column.levels) > 2


def _is_hinted(column: Column) -> bool:
    words = column.words
    is_hinted = _ID_WORDS.intersection(words) or _CASE_WORDS.intersection(words[: len(words) == 1])
    return _has_name_of_case(column) or bool(is_hinted and (column.is_text or column.is_whole))


def _numbers_blocks(column: Column) -> bool:
    """Tell a count of blocks of about one size. Rows sorted by age make blocks of all sizes."""
    if not column.is_whole or column.is_time or _PERIOD_WORDS.intersection(column.words):
        return False
    steps = np.diff(column.values[:SAMPLE_ROWS])
    sizes = np.diff(np.flatnonzero(steps))
    counts_up = column.values[0] in (0, 1) and np.isin(steps, (0, 1)).all()
    return bool(counts_up and len(sizes) >= _FEWEST_VALUES and sizes.std() < sizes.mean() / 4)


def _fills_its_range(column: Column) -> bool:
    return column.is_whole and len(column.levels) > 0.8 * np.ptp(column.levels)


def _size(column: Column) -> float:
    return float(np.median(column.counts))


def _one_spelling(column: Column) -> NDArray:
    """Return the values, with one number for P-07, p07 and P7."""
    if not column.is_text:
        return column.values
    texts = pd.Series(column.texts, dtype="string[pyarrow]").str.lower()
    texts = texts.str.replace(r"(^|\D)0+(\d)", r"\1\2", regex=True)
    texts = texts.str.replace(r"[ _./-]*([^\d _./-])[ _./-]*", r"\1", regex=True)
    numbers = np.append(pd.factorize(texts)[0], np.nan)
    return numbers[_codes(column)]


def _around_the_middle(column: Column, values: NDArray | None = None) -> NDArray:
    """Return a sample of the rows with a value, in which values that repeat in the table do too."""
    values = column.values if values is None else values
    known = np.flatnonzero(~np.isnan(values))
    sample = sampled(known)
    ordered = np.sort(values[sample])
    if len(sample) == len(known) or np.mean(np.diff(ordered) == 0) > _LEAST_REPEATED:
        return sample
    half = max(1, len(sample) ** 2 // len(known) // 2)
    low, high = ordered[len(sample) // 2 - half], ordered[len(sample) // 2 + half - 1]
    return sampled(np.flatnonzero((low <= values) & (values <= high)), 2 * SAMPLE_ROWS)


def _pairs(values: NDArray, seen: NDArray, strata: NDArray) -> tuple[Pairs, Pairs]:
    """Pair rows of one value, and rows of adjacent values, all within a stratum.

    Rows of one age are alike too, but hardly more so than rows a year apart.
    """
    seen = np.random.default_rng(0).permutation(seen)
    order = seen[np.lexsort((values[seen], strata[seen]))]
    next_rows = np.column_stack([order[:-1], order[1:]])
    same = next_rows[is_shared(values, next_rows) & is_shared(strata, next_rows)]
    lag = max(1, round(len(order) / max(1, len(order) - len(same))))
    others = np.column_stack([order[:-lag], order[lag:]])
    return same, others[~is_shared(values, others) & is_shared(strata, others)]


def _purity(values: NDArray, seen: NDArray, rows: CheckedRows, has_no_order: bool) -> float:
    same, adjacent = _pairs(values, seen, np.zeros(len(rows), bool))
    chance = rows.chance_of_change
    if not has_no_order and len(adjacent):
        # A number may decide the class by ranges, and then adjacent values share their label too.
        chance = min(chance, float(np.mean(~is_shared(rows.classes, adjacent))))
    if chance * len(same) < _FEWEST_CHANGES or chance < 0.4 * rows.chance_of_change:
        return 0.0
    return float(1 - np.mean(~is_shared(rows.classes, same)) / chance)


def _closeness(values: NDArray, seen: NDArray, rows: CheckedRows, column: Column) -> float:
    others = [other is not column for other in rows.compared]
    near, far = (
        rows.steps(sampled(own, 500))[:, others] for own in _pairs(values, seen, rows.classes)
    )
    return closeness(near, far)
