"""What a file, a frame or a source hands over: columns of numbers or text, not yet understood."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from optifeat.wording import listed

UNUSED, TRAIN, TEST = 0, 1, 2  # a row's role in a split
# These mean no value wherever they stand. The last are what a spreadsheet's formula gives for none.
BLANKS = frozenset({"", "?", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"})
# These could be the name of a category, so taking them as missing is always announced.
NA_WORDS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"})


class Remarks:
    """Lines for the user. What is said of many columns makes one line."""

    def __init__(self) -> None:
        self._said: dict[str, tuple[list[str], list[str]]] = {}

    def add(self, line: str, column: str | None = None, examples: Iterable[str] = ()) -> None:
        """With a column, `line` has fields called {columns} and perhaps {examples}."""
        columns, all_examples = self._said.setdefault(line, ([], []))
        if column is not None:
            columns.append(repr(column))
            all_examples.extend(examples)

    def lines(self) -> list[str]:
        def few(texts: list[str], most: int) -> str:
            return listed(list(dict.fromkeys(texts)), most=most)

        return [
            line.format(columns=few(columns, 8), examples=few(examples, 3)) if columns else line
            for line, (columns, examples) in self._said.items()
        ]


@dataclass(eq=False)
class RawColumn:
    """Floats with NaN for a gap, or objects that are str or None."""

    name: str
    values: np.ndarray
    # "bool", "int", "float" or "str", where the source stores types.
    stored_type: str = ""
    # Whether the source calls it categories, if it says; and whether it lists them, NA included.
    is_nominal: bool | None = None
    is_declared: bool = False
    # Whether the text of these floats showed that the file's decimal mark is a point.
    shows_point: bool = False
    # The decimal mark with which a workbook's stored numbers were made text, and the % or
    # currency sign that it shows beside them.
    decimal: str = ""
    unit: str = ""
    is_unnamed: bool = False
    # Why the source rules it out as a feature, to follow "Left out". It may still have a role.
    unfit: str = ""

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    @property
    def is_empty(self) -> bool:
        if self.is_text:
            return NA_WORDS.issuperset(self.texts)
        return bool(np.isnan(self.values[:1]).all() and np.isnan(self.values).all())

    @cached_property
    def _encoded(self) -> tuple[np.ndarray, list[str]]:
        codes, distinct = pd.factorize(self.values)
        texts = distinct.tolist()
        return codes, texts if self.is_text else list(map(number_text, texts))

    @property
    def texts(self) -> list[str]:
        """The different values, as text, in order of first appearance."""
        return self._encoded[1]

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self._encoded[0] + 1)[1:]
        return dict(zip(self.texts, counts.tolist(), strict=True))

    def mapped(self, by_text: Mapping[str, Any], dtype: type = object) -> np.ndarray:
        """Return each row's entry in `by_text`. Where there is none, the row has a gap."""
        return np.array([*map(by_text.get, self.texts), None], dtype)[self._encoded[0]]

    def as_text(self) -> np.ndarray:
        return self.values if self.is_text else self.mapped({text: text for text in self.texts})

    def first_row(self, text: str) -> int:
        return int(np.argmax(self._encoded[0] == self.texts.index(text)))

    def without(self, marks: Collection[str]) -> RawColumn:
        """Return the column with gaps in place of these texts."""
        if not self.is_text or self.counts.keys().isdisjoint(marks):
            return self
        return replace(self, values=self.mapped({t: t for t in self.texts if t not in marks}))


@dataclass
class RawTable:
    columns: dict[str, RawColumn]
    # Where each row stands in the file, and what the file's own editor calls such a place.
    positions: np.ndarray | None = None
    position_name: str = "row"
    # False where 1.234 could well mean a thousand and more.
    expects_decimal_point: bool = True
    # True where the file has no names, so that the columns are called by their positions.
    is_headerless: bool = False
    # True where pandas or its like has read the text before us.
    is_frame: bool = False
    default_target: str | None = None
    task: str | None = None  # where the source says
    weights: np.ndarray | None = None
    # The source's own splits: each row's role, shaped (splits, rows).
    given_splits: np.ndarray | None = None
    origin: dict[str, str] = field(default_factory=dict)
    # What was read; what was done about a doubt; and, of new rows, why not to go on.
    notes: Remarks = field(default_factory=Remarks)
    actions: Remarks = field(default_factory=Remarks)
    objections: Remarks = field(default_factory=Remarks)

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray], **about: Any) -> RawTable:
        return cls({name: RawColumn(name, values) for name, values in arrays.items()}, **about)

    def __len__(self) -> int:
        return next((len(column.values) for column in self.columns.values()), 0)

    def place(self, row: int) -> str:
        return f"{self.position_name} {row + 1 if self.positions is None else self.positions[row]}"

    def locate(self, column: RawColumn, text: str) -> str:
        """Quote a text of a column, and say where it first occurs."""
        return f"{text[:60]!r} in {self.place(column.first_row(text))}"

    def rule_out(self, names: Iterable[str], why: str) -> None:
        for name in self.columns.keys() & names:
            self.columns[name].unfit = why

    def renamed(self, names: Mapping[str, str]) -> RawTable:
        columns = (replace(one, name=names.get(old, old)) for old, one in self.columns.items())
        target = names.get(self.default_target or "", self.default_target)
        return replace(self, columns={one.name: one for one in columns}, default_target=target)

    def only(self, kept: np.ndarray) -> RawTable:
        """Return the rows that a mask keeps, which still know their places in the file."""
        if kept.all():
            return self
        positions = np.arange(1, len(kept) + 1) if self.positions is None else self.positions
        return replace(
            self,
            columns={n: replace(one, values=one.values[kept]) for n, one in self.columns.items()},
            positions=positions[kept],
            weights=None if self.weights is None else self.weights[kept],
            given_splits=None if self.given_splits is None else self.given_splits[:, kept],
        )


def transpose_advice(is_transposed: bool) -> str:
    if is_transposed:
        return "If the samples are in rows, remove `transpose`."
    return "If the samples are in columns, as in a table of genes, set `transpose: true`."


def numbered_columns(matrix: np.ndarray) -> dict[str, np.ndarray]:
    return {f"x{number}": column for number, column in enumerate(matrix.T, start=1)}


def labelled_matrix(matrix: np.ndarray, classes: np.ndarray, **about: Any) -> RawTable:
    """Make the table of a published set that comes as numbers alone."""
    raw = RawTable.of(numbered_columns(matrix), default_target="class", **about)
    raw.columns["class"] = RawColumn("class", classes.astype(float), is_nominal=True)
    return raw


def number_text(number: float) -> str:
    """Write a number exactly, and a whole one without a decimal point."""
    return repr(number + 0.0).removesuffix(".0")
