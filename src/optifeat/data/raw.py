"""What a source hands over, before the study's choice of columns is applied."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from optifeat.data.spec import DataSpec

UNUSED, TRAIN, TEST = 0, 1, 2  # a row's role in a split
BLANKS = frozenset({"", "?"})
# These could be the name of a category, so taking them as missing is always announced.
NA_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})


@dataclass
class RawTable:
    """Named columns: floats with NaN for missing, or objects that are str or None."""

    columns: dict[str, np.ndarray]
    # Columns whose text may hold numbers or missing marks, because the format has no types.
    untyped: set[str] = field(default_factory=set)
    # For those of them that the reader has made floats, a text that shows how they were written.
    examples: dict[str, str] = field(default_factory=dict)
    # False where 1.234 could well mean a thousand and more.
    expects_decimal_point: bool = True
    # Between commas, nobody writes 1.234 for a thousand and more.
    comma_separated: bool = False
    # For text columns whose mark is certain, because the reader wrote their numbers itself.
    decimal_marks: dict[str, str] = field(default_factory=dict)
    # The % or currency sign that a workbook shows beside a column's stored numbers.
    shown_units: dict[str, str] = field(default_factory=dict)
    # True where the source's description lists the columns of codes, so that no other is one.
    codes_declared: bool = False
    # Where each row stands in the file, and what the file's own editor calls such a place.
    positions: np.ndarray | None = None
    position_name: str = "data row"
    # True where the file has no names, so that the columns are called by their positions.
    headerless: bool = False
    # Columns whose field in the header is empty.
    unnamed: set[str] = field(default_factory=set)
    # Columns that the format itself marks as the names of the rows.
    row_names: set[str] = field(default_factory=set)
    default_target: str | None = None
    # Ids and columns that give the class away: never features, though they may be given a role.
    ignored: list[str] = field(default_factory=list)
    # The source's own splits: each row's role, shaped (splits, rows).
    given_splits: np.ndarray | None = None
    origin: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"{self.position_name} {row + 1 if self.positions is None else self.positions[row]}"

    def locate(self, name: str, text: str) -> str:
        """Quote a text of a column, and say where it first occurs."""
        return f"{text[:60]!r} in {self.place(self.columns[name].tolist().index(text))}"

    def renamed(self, names: dict[str, str]) -> RawTable:
        def keyed(by_name: dict[str, Any]) -> dict[str, Any]:
            return {names.get(name, name): value for name, value in by_name.items()}

        return replace(
            self,
            columns=keyed(self.columns),
            untyped={names.get(name, name) for name in self.untyped},
            examples=keyed(self.examples),
            decimal_marks=keyed(self.decimal_marks),
            shown_units=keyed(self.shown_units),
        )

    def only(self, kept: np.ndarray) -> RawTable:
        """Return the rows that a mask keeps, which still know their places in the file."""
        positions = np.arange(1, len(kept) + 1) if self.positions is None else self.positions
        columns = {name: values[kept] for name, values in self.columns.items()}
        splits = None if self.given_splits is None else self.given_splits[:, kept]
        return replace(self, columns=columns, positions=positions[kept], given_splits=splits)


def transpose_advice(spec: DataSpec) -> str:
    if spec.transpose:
        return "If the samples are in rows, remove `transpose`."
    return "If the samples are in columns, as in a table of genes, set `transpose: true`."


def numbered_columns(matrix: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{number}": column for number, column in enumerate(matrix.T, start=1)}


def number_text(number: float) -> str:
    """Write a number exactly, and a whole one without a decimal point."""
    return repr(number + 0.0).removesuffix(".0")


def as_text(values: np.ndarray) -> np.ndarray:
    """Return a column as str or None."""
    if values.dtype == object:
        return values
    texts = [None if np.isnan(one) else number_text(one) for one in values.astype(float).tolist()]
    return np.array(texts, dtype=object)
