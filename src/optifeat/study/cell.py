"""The outcome of one split x dimension x classifier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import NDArray

OK, NOT_APPLICABLE, FAILED, TIMEOUT = "ok", "not_applicable", "failed", "timeout"
UNSOUND = (FAILED, TIMEOUT)
PICTURED_SPLIT = 0


@dataclass
class Cell:
    split: int
    dimension: str
    classifier: str  # its fingerprint
    status: str
    reason: str = ""
    warning: str = ""
    width: int | None = None
    k: int | None = None
    tuned: str = ""
    fit_seconds: float | None = None
    # Measured from outside the fitting process, over the whole cell.
    wall_seconds: float | None = None
    peak_mb: float | None = None
    # One entry a test row: its position in the table, its class number, and the predicted one.
    rows: NDArray | None = None
    truth: NDArray | None = None
    predicted: NDArray | None = None
    # (test rows, classes) and (test rows, 2), flattened row by row.
    class_scores: NDArray | None = None
    embedding: NDArray | None = None
