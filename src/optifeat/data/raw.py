"""What a source hands over, before the study's choice of columns is applied."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class RawTable:
    """Named columns: floats with NaN for missing, or objects that are str or None."""

    columns: dict[str, np.ndarray]
    # Text columns that may hold numbers or missing marks, because the format has no types.
    untyped: set[str] = field(default_factory=set)
    # False where 1.234 could well mean a thousand and more.
    expects_decimal_point: bool = True
    default_target: str | None = None
    # Ids and columns that give the class away: never features, though they may be given a role.
    ignored: list[str] = field(default_factory=list)
    origin: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def numbered_columns(matrix: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{number}": column for number, column in enumerate(matrix.T, start=1)}


def as_text(values: np.ndarray) -> np.ndarray:
    """Return a column as str or None, with whole numbers written without a decimal point."""
    if values.dtype == object:
        return values
    texts = [
        None if np.isnan(value) else repr(value + 0.0).removesuffix(".0")
        for value in values.astype(float).tolist()
    ]
    return np.array(texts, dtype=object)
