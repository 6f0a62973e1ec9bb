"""How the rows of a test file differ from the training rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from optifeat.data.table import Table
from optifeat.wording import listed, percent

# A shift is told if it is both this large, as a share of the rows, and this unlikely by chance.
_LARGE_SHIFT, _LARGE_CLASS_SHIFT, _CHANCE = 0.25, 0.1, 0.001


def shifts(table: Table, train: np.ndarray, test: np.ndarray) -> Iterator[str]:
    """The scores stay true of these test rows, so a shift is told and nothing is done about it."""
    before, after = table.labels[train], table.labels[test]
    if table.labels.dtype.kind != "f":
        yield from _in_classes(before, after)
    elif _is_shifted(pd.Series(before), pd.Series(after), _CHANCE):
        yield "The target's values are spread otherwise than in the training rows."
    yield from _in_columns(table.features.iloc[train], table.features.iloc[test])


def _in_classes(training: np.ndarray, test: np.ndarray) -> Iterator[str]:
    if absent := np.setdiff1d(training, test).tolist():
        yield f"No row has the class {listed(list(map(repr, absent)), 'or')}, so it goes untested."
        return
    classes, sizes = np.unique(training, return_counts=True)
    before, after = sizes / len(training), np.unique(test, return_counts=True)[1] / len(test)
    k = np.argmax(np.abs(after - before))
    gap = abs(after[k] - before[k])
    if gap > _LARGE_CLASS_SHIFT and _chance_of(gap, len(training), len(test)) < _CHANCE:
        yield (
            f"The class {str(classes[k])!r} makes up {percent(round(after[k], 2))} of the rows, "
            f"and {percent(round(before[k], 2))} of the training rows."
        )


def _in_columns(training: pd.DataFrame, test: pd.DataFrame) -> Iterator[str]:
    chance = _CHANCE / test.shape[1]
    shifted = [repr(name) for name in test if _is_shifted(training[name], test[name], chance)]
    if shifted:
        yield (
            f"The values of {listed(shifted)} are spread otherwise than in the training rows. "
            "Check that both files measure them alike."
        )


def _is_shifted(before: pd.Series, after: pd.Series, chance: float) -> bool:
    gap = _largest_gap(before, after)
    return gap > _LARGE_SHIFT and _chance_of(gap, len(before), len(after)) < chance


def _largest_gap(before: pd.Series, after: pd.Series) -> float:
    """Compare the shares of rows in a category, or below a value. A gap is above every value."""
    if before.dtype.kind != "f":
        shares = [one.value_counts(normalize=True, dropna=False) for one in (before, after)]
        return shares[0].sub(shares[1], fill_value=0).abs().max()
    rising = [np.sort(one.to_numpy()) for one in (before, after)]
    below = [np.searchsorted(one, np.concatenate(rising), "right") / len(one) for one in rising]
    return np.abs(below[0] - below[1]).max()


def _chance_of(gap: float, n_before: int, n_after: int) -> float:
    """Kolmogorov and Smirnov's p-value, which errs high for categories."""
    return float(special.kolmogorov(gap * np.sqrt(n_before * n_after / (n_before + n_after))))
