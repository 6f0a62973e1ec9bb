"""The outcome of one split x dimension x classifier."""

from dataclasses import dataclass

from numpy.typing import NDArray

OK, NOT_APPLICABLE, FAILED = "ok", "not_applicable", "failed"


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
    # One entry a test row: its position in the table, its class number, and the predicted one.
    rows: NDArray | None = None
    truth: NDArray | None = None
    predicted: NDArray | None = None
    # (test rows, classes) and (test rows, 2), flattened row by row.
    class_scores: NDArray | None = None
    embedding: NDArray | None = None
