"""details.json, importance.json and dots.json: what a reader looks at once the ranking is known.

The first two hold counts and curves, by class number, and no rows.
"""

from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, TypeAdapter

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.study.cell import MOST_PICTURED_ROWS, CellKey, CellResult
from optifeat.study.predictions import Predictions

MOST_CURVES = 6
GRID = np.linspace(0, 1, 101)
_BINS = 10


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    series: CellKey


class Curves(BaseModel):
    """One class against the rest."""

    roc: list[float]  # the recall at each false positive rate of GRID
    precision: list[float]  # at each recall of GRID
    # In each bin of probability: their mean, the class's share, and the number of predictions.
    calibration: list[tuple[float, float, int]]


class Details(_Stored):
    """From all of a series' held-out predictions together."""

    confusion: list[list[int]]  # true classes by predicted ones
    areas: dict[int, tuple[float, float]] = {}  # by class: ROC AUC and average precision
    curves: dict[int, Curves] = {}


class Loading(NamedTuple):
    """A column's correlation with one output, over the splits."""

    mean: float
    low: float
    high: float
    on_top: float  # the share of splits in which it is among the `n_top` largest


class Loadings(_Stored):
    by_column: dict[str, list[Loading]]
    n_splits: int
    n_top: int
    metric: str
    shuffled: list[float] = []  # its pipeline's scores on shuffled labels


class Importance(_Stored):
    """By column, the score lost when it is shuffled, and the standard error of that."""

    metric: str
    losses: dict[str, tuple[float, float]] = {}
    df: float = 0
    n_splits: int = 0
    n_rows: int = 0
    reason: str = ""  # why there are no losses
    # Among random halves of the columns, in the true class's probability or the absolute error.
    is_by_halves: bool = False
    loadings: Loadings | None = None  # of the best linear method, on a wide table


class Dots(_Stored):
    """The picture of a table. Each list has a value for each dot."""

    rows: list[int] = []  # positions in the table
    places: list[tuple[float, float]] = []
    truth: list[str] | list[float] = []
    predicted: list[str] | list[float] = []  # by the series, in a split that held the row out
    groups: list[str] = []
    columns: dict[str, list[str]] = {}  # the table's first, as they are to be shown
    reason: str = ""  # why there are no dots


Stored = TypeVar("Stored", Details, Importance, Dots)


def write_entries(path: Path, kind: type[Stored], entries: list[Stored]) -> None:
    write_text(path, _adapter(kind).dump_json(entries).decode() + "\n")


def read_entries(path: Path, kind: type[Stored]) -> list[Stored]:
    try:
        return _adapter(kind).validate_json(path.read_bytes()) if path.exists() else []
    except ValueError:
        raise InputError(
            f"{path} is damaged. Delete it and scores.csv, and run the study again."
        ) from None


def _adapter(kind: type[Stored]) -> TypeAdapter[list[Stored]]:
    return TypeAdapter(list[kind])  # type: ignore[valid-type]


def numbers_of(series: CellKey, whole: Predictions, cells: dict[int, CellResult]) -> pd.DataFrame:
    """Return each held-out row's true number, and its first prediction."""
    rows = np.concatenate([np.asarray(cells[split].rows) for split in range(whole.n_splits)])
    first = np.unique(rows, return_index=True)[1]
    first = np.random.default_rng(0).permutation(first)[:MOST_PICTURED_ROWS]
    names = {name: getattr(series, name) for name in CellKey._fields[:4]}
    return pd.DataFrame(names | {"truth": whole.truth[first], "predicted": whole.predicted[first]})


def details_of(series: CellKey, pool: Predictions) -> Details:
    confusion = pool.confusion.T
    details = Details(series=series, confusion=confusion.tolist())
    sizes = confusion.sum(axis=1)
    if np.isnan(pool.class_scores).any() or np.count_nonzero(sizes) < 2:
        return details
    shares = pool.probabilities
    largest_first = [k for k in np.argsort(-sizes, kind="stable").tolist() if sizes[k]]
    # Of two classes, the rarer is the one that people look for.
    drawn = largest_first[1:] if pool.n_classes == 2 else largest_first[:MOST_CURVES]
    for k in largest_first:
        is_own = pool.truth == k
        alarms, recall, precision = _at_each_threshold(is_own, pool.class_scores[:, k])
        details.areas[k] = float(np.trapezoid(recall, alarms)), float(np.diff(recall) @ precision)
        if k in drawn:
            reached = np.searchsorted(recall[1:], GRID - 1e-12)
            details.curves[k] = Curves(
                roc=np.interp(GRID, alarms, recall).round(4).tolist(),
                precision=precision[reached].round(4).tolist(),
                calibration=[] if shares is None else _calibration(is_own, shares[:, k]),
            )
    return details


def _at_each_threshold(is_own: NDArray, scores: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the false positive rates and the recalls, both from 0, and the precisions."""
    levels = np.unique(-scores, return_inverse=True)[1]
    found, flagged = np.cumsum(np.bincount(levels, is_own)), np.cumsum(np.bincount(levels))
    alarms = (flagged - found) / np.sum(~is_own)
    return np.append(0, alarms), np.append(0, found / found[-1]), found / flagged


def _calibration(is_own: NDArray, probabilities: NDArray) -> list[tuple[float, float, int]]:
    bins = np.minimum(probabilities * _BINS, _BINS - 1).astype(int)
    counts = np.bincount(bins)
    claimed, real = (np.bincount(bins, values) for values in (probabilities, is_own))
    return [
        (round(claimed[b] / counts[b], 4), round(real[b] / counts[b], 4), int(counts[b]))
        for b in np.flatnonzero(counts)
    ]
