"""Rows of text in batches, and turning those into columns.

Text takes several times the memory of the numbers it spells, and far more time in Python. So a
column whose text tells nothing that its numbers do not is converted batch by batch. Any other
stays text, and `data.columns` decides what it means.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optifeat.data.raw import BLANKS, NA_WORDS

_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}([eE].*)?")
# The least whole number that needs so many digits. Floats may run longer ids together.
_LEAST_WITH_DIGITS = np.array([0, 0, *(10.0 ** np.arange(1, 15)), np.inf])


class Row(NamedTuple):
    position: int  # the number that an editor shows for it
    fields: list[str]


class Batch(NamedTuple):
    """Rows of one width, with no spaces around their fields."""

    positions: np.ndarray
    fields: pa.StringArray  # column after column
    lengths: np.ndarray  # of the fields, with shape (width, n_rows)

    @classmethod
    def of_fields(cls, positions: np.ndarray, fields: pa.StringArray) -> Self:
        lengths = pc.binary_length(fields).to_numpy()
        return cls(positions, fields, lengths.reshape(-1, len(positions)))

    @classmethod
    def of_rows(cls, rows: Sequence[Row], width: int) -> Self:
        padded = (row.fields[:width] + [""] * (width - len(row.fields)) for row in rows)
        fields = pa.array(list(chain.from_iterable(zip(*padded, strict=True))), pa.string())
        return cls.of_fields(np.array([row.position for row in rows]), fields)

    def column(self, index: int) -> pa.StringArray:
        return self.fields.slice(index * len(self.positions), len(self.positions))

    def columns(self, chosen: np.ndarray) -> pa.StringArray:
        """Return the fields of the columns that a mask chooses, column after column."""
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)) * len(self.positions)
        runs = [self.fields[start:stop] for start, stop in pairwise(edges)][::2]
        return runs[0] if len(runs) == 1 else pa.concat_arrays([self.fields[:0], *runs])

    def rows(self) -> list[Row]:
        fields, step = self.fields.to_pylist(), len(self.positions)
        return [Row(place, fields[row::step]) for row, place in enumerate(self.positions.tolist())]


class BodyColumns(NamedTuple):
    positions: np.ndarray
    values: list[np.ndarray]  # each holds floats, or objects that are str
    examples: dict[int, str]  # for each column of floats, a text that shows its notation
    is_filled: np.ndarray


def read_columns(
    batches: Callable[[], Iterator[Batch]],
    max_rows: int,
    as_text: np.ndarray,
    target: int | None,
    missing: Collection[str],
) -> BodyColumns:
    """Join the batches. The mask `as_text` has the columns that must stay text."""
    numbers = _Numbers(max_rows, as_text, target, missing)
    positions: list[np.ndarray] = []
    texts = []
    is_filled = np.zeros_like(as_text)
    for batch in batches():
        numbers.add(batch)
        if not positions:
            as_text = numbers.needs_text()
        positions.append(batch.positions)
        texts.append(_objects(batch, as_text))
        is_filled |= batch.lengths.any(axis=1)
    if not positions:
        return BodyColumns(np.array([], int), [], {}, is_filled)
    values = dict(zip(np.flatnonzero(as_text), np.hstack(texts), strict=True))
    if (found_late := numbers.needs_text() & ~as_text).any():
        texts = [_objects(batch, found_late) for batch in batches()]
        values.update(zip(np.flatnonzero(found_late), np.hstack(texts), strict=True))
    examples = {i: numbers.decimals.get(i, "0") for i in range(len(as_text)) if i not in values}
    values.update((index, numbers.column(index)) for index in examples)
    in_order = [values[index] for index in range(len(as_text))]
    return BodyColumns(np.concatenate(positions), in_order, examples, is_filled)


def _objects(batch: Batch, chosen: np.ndarray) -> np.ndarray:
    """Return the chosen columns with shape (n_columns, n_rows). Equal texts are one object."""
    encoded = batch.columns(chosen).dictionary_encode()
    distinct = np.array(encoded.dictionary.to_pylist(), dtype=object)
    return distinct[encoded.indices.to_numpy()].reshape(-1, len(batch.positions))


class _Numbers:
    """The columns that so far hold only numbers as programs write them, and gaps.

    Such a column needs no text if its numbers are whole and unpadded, or if one of them can only
    have a decimal point. That leaves codes such as 00501, and 5.415, which may be 5415.
    """

    def __init__(
        self, max_rows: int, as_text: np.ndarray, target: int | None, missing: Collection[str]
    ) -> None:
        self._target = target
        self._marks = {*BLANKS, *NA_WORDS, *missing}
        self._is_plain = ~as_text
        self._is_whole = ~as_text
        self._has_gaps = False
        self._stored = np.empty((len(as_text), max_rows))  # takes memory only where it is filled
        self._n_rows = 0
        self.decimals: dict[int, str] = {}

    def needs_text(self) -> np.ndarray:
        is_certain = self._is_whole.copy()
        is_certain[list(self.decimals)] = True
        return ~(self._is_plain & is_certain)

    def column(self, index: int) -> np.ndarray:
        return self._stored[index, : self._n_rows]

    def add(self, batch: Batch) -> None:
        plain = self._is_plain
        if not plain.any():
            return
        start, self._n_rows = self._n_rows, self._n_rows + len(batch.positions)
        values = self._stored[:, start : self._n_rows]
        floats = values[plain] = self._floats(batch.columns(plain)).reshape(-1, values.shape[1])
        plain[plain.copy()] = ~np.isinf(floats).any(axis=1)
        whole = self._is_whole & plain
        self._is_whole[whole] = _are_whole(values[whole], batch.lengths[whole])
        for index in np.flatnonzero(plain & self.needs_text()).tolist():
            self._find_decimal(batch, index)

    def _floats(self, texts: pa.StringArray) -> np.ndarray:
        """Return NaN for a mark of a missing value, and infinity for what is no plain number."""
        # Looking for marks takes nearly as long as converting, so it waits for the first one.
        values = None if self._has_gaps else _cast(texts)
        if values is not None and np.isfinite(values).all():
            return values
        is_mark = pc.is_in(texts, pa.array(self._marks))
        gaps = is_mark.to_numpy(zero_copy_only=False)
        self._has_gaps = gaps.any()
        texts = pc.if_else(is_mark, "0", texts)
        if (values := _cast(texts)) is None:
            values = _cast(pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, "inf"))
        assert values is not None
        return np.where(gaps, np.nan, np.where(np.isnan(values), np.inf, values))

    def _find_decimal(self, batch: Batch, index: int) -> None:
        for row, text in enumerate(batch.column(index).to_pylist()):
            if "." not in text or text in self._marks or _MAY_BE_THOUSANDS.fullmatch(text):
                continue
            # A row with no label, such as one of totals, is left out later and proves nothing.
            if self._target is None or batch.column(self._target)[row].as_py() not in self._marks:
                self.decimals[index] = text
                return


def _cast(texts: pa.StringArray) -> np.ndarray | None:
    try:
        return texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _are_whole(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Tell for each column whether no text is longer than its number needs, as 007 and 7.5 are."""
    least = _LEAST_WITH_DIGITS.take(lengths - np.signbit(values), mode="clip")
    return ~(np.abs(values) < least).any(axis=1)
