"""A data set's stored splits, which every method shares."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from optifeat.errors import InputError
from optifeat.files import atomic_path

UNUSED, TRAIN, TEST = 0, 1, 2

# The conservative Z test repeats the study within each of several pairs of disjoint halves.
# Those splits are numbered from -1 downward, so that asking for more ordinary ones moves none.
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
    classes: list[str]
    origin: dict[str, str]
    notes: list[str]
    splitting: str
    splits: int
    test_fraction: float
    half_splits: int = 0


@dataclass(frozen=True)
class Splits:
    roles: NDArray[np.int8]  # (splits, rows) of UNUSED, TRAIN or TEST

    def rows(self, split: int) -> tuple[NDArray, NDArray]:
        """Return the table positions of one split's training rows and test rows."""
        return np.flatnonzero(self.roles[split] == TRAIN), np.flatnonzero(self.roles[split] == TEST)


def write_splits(path: Path, splits: Splits, summary: DataSummary) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, roles=splits.roles, summary=summary.model_dump_json())


def read_splits(path: Path) -> Splits:
    return Splits(_read(path, "roles"))


def read_summary(path: Path) -> DataSummary:
    return DataSummary.model_validate_json(_read(path, "summary").item())


def _read(path: Path, name: str) -> NDArray:
    try:
        with np.load(path) as stored:
            return stored[name]
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error):
        raise InputError(f"{path} is damaged. Delete it and run the study again.") from None
