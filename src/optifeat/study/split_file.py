"""A data set's stored splits, which every method shares."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from optifeat.files import atomic_path

UNUSED, TRAIN, TEST = 0, 1, 2


class DataSummary(BaseModel):
    """What planning and reporting need to know of a data set, without its rows."""

    digest: str
    rows: int
    columns: int
    classes: list[str]
    origin: dict[str, str]
    notes: list[str]
    splitting: str
    splits: int
    test_fraction: float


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
    with np.load(path) as stored:
        return Splits(stored["roles"])


def read_summary(path: Path) -> DataSummary:
    with np.load(path) as stored:
        return DataSummary.model_validate_json(stored["summary"].item())
