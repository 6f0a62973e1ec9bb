"""How the rows of a test file differ from the training rows, or fail to."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from optifeat.data.table import Table
from optifeat.wording import counted, listed, percent

# A shift is told if it is both this large, as a share of the rows, and this unlikely by chance.
_LARGE_SHIFT, _LARGE_CLASS_SHIFT, _CHANCE = 0.25, 0.1, 0.001
_MOST_COPIES = 0.1


def describe_shifts(
    training: Table, features: pd.DataFrame, labels: np.ndarray, said: str = ""
) -> list[str]:
    """Return warnings. Columns that `said` names already are passed over."""
    names = [name for name in features if f"olumn {name!r}" not in said]
    return [
        *_in_classes(training.labels, labels),
        *_in_columns(training.features[names], features[names]),
        *_copies(training.features, features),
    ]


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
    shifted = []
    for name, column in test.items():
        gap, sizes = _largest_gap(training[name], column)
        if gap > _LARGE_SHIFT and _chance_of(gap, *sizes) < _CHANCE / test.shape[1]:
            shifted.append(repr(name))
    if shifted:
        yield (
            f"The values of {listed(shifted)} are spread otherwise than in the training rows. "
            "Check that both files measure them alike."
        )


def _largest_gap(before: pd.Series, after: pd.Series) -> tuple[float, tuple[int, int]]:
    """Compare the shares of rows in a category, or below a value. A gap is above every value."""
    sizes = len(before), len(after)
    if before.dtype.kind != "f":
        shares = [one.value_counts(normalize=True, dropna=False) for one in (before, after)]
        return shares[0].sub(shares[1], fill_value=0).abs().max(), sizes
    rising = [np.sort(one.to_numpy()) for one in (before, after)]
    below = [np.searchsorted(one, np.concatenate(rising), "right") / len(one) for one in rising]
    return np.abs(below[0] - below[1]).max(), sizes


def _chance_of(gap: float, n_before: int, n_after: int) -> float:
    """Kolmogorov and Smirnov's p-value, which errs high for categories."""
    return float(special.kolmogorov(gap * np.sqrt(n_before * n_after / (n_before + n_after))))


def _copies(training: pd.DataFrame, test: pd.DataFrame) -> Iterator[str]:
    before, after = (pd.util.hash_pandas_object(rows, index=False) for rows in (training, test))
    n_copies = int(after.isin(before).sum())
    # With few columns, rows coincide by chance, as they then do among the training rows.
    if n_copies / len(test) > before.duplicated(keep=False).mean() + _MOST_COPIES:
        yield (
            f"The training rows hold copies of {counted(n_copies, 'row')} of {len(test):,}, "
            "which flatters every score."
        )
