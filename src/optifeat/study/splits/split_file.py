"""A data set's stored splits, which every method shares."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from optifeat.data import raw
from optifeat.errors import InputError
from optifeat.files import atomic_path

UNUSED, TRAIN, TEST = raw.UNUSED, raw.TRAIN, raw.TEST

# For the conservative Z test, whose splits are numbered from -1 downward.
HALVINGS = 10
SPLITS_PER_HALF = 5


def half_split_place(split: int) -> tuple[int, int, int]:
    """Return the halving, the half and the split within it, for a split numbered below zero."""
    repeat, half = divmod(-split - 1, 2 * HALVINGS)
    return half // 2, half % 2, repeat


class DataSummary(BaseModel):
    """What planning and reporting need to know of a data set, without its rows."""

    digest: str
    rows: int
    columns: int
    encoded_columns: int = 0
    classes: list[str]  # none, if the target is a number
    origin: dict[str, str]
    notes: list[str]
    splitting: str
    splits: int
    test_fraction: float
    half_splits: int = 0
    class_sizes: list[int] = []
    caveats: list[str] = []  # the notes that undermine a verdict
    actions: list[str] = []  # what was done about each doubt
    repeats: int = 1  # of k-fold; random splits all belong to one
    groups: int = 0  # the given folds or else the groups, where rows stay together
    rows_left_out: int = 0  # by max_rows
    training_rows: int = 0  # the most that any split has
    is_in_periods: bool = False
    has_pooled_column: bool = False  # one with so many values that the rare ones share a column


@dataclass(frozen=True)
class Splits:
    roles: NDArray[np.int8]  # (splits, rows) of UNUSED, TRAIN or TEST
    units: NDArray | None = None  # each row's group or given fold, by number, if there are such
    centres: NDArray | None = None  # of a numeric target in each split's training rows
    # The column that predicts best alone, and its predictions of each split's test rows in turn.
    best_column: str = ""
    column_scores: NDArray | None = None

    def rows(self, split: int) -> tuple[NDArray, NDArray]:
        """Return the table positions of one split's training rows and test rows."""
        return np.flatnonzero(self.roles[split] == TRAIN), np.flatnonzero(self.roles[split] == TEST)


def write_splits(path: Path, splits: Splits, summary: DataSummary) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        arrays: dict[str, Any] = {k: v for k, v in vars(splits).items() if v is not None}
        np.savez_compressed(file, **arrays, summary=summary.model_dump_json())


def read_splits(path: Path) -> Splits:
    with _opened(path) as stored:
        return Splits(
            stored["roles"],
            stored.get("units"),
            stored.get("centres"),
            str(stored.get("best_column", "")),
            stored.get("column_scores"),
        )


def read_summary(path: Path) -> DataSummary:
    with _opened(path) as stored:
        return DataSummary.model_validate_json(stored["summary"].item())


@contextmanager
def _opened(path: Path) -> Iterator[Mapping[str, NDArray]]:
    try:
        with np.load(path) as stored:
            yield stored
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged. Delete it and run the study again.") from None
