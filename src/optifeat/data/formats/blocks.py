"""Rows of text in blocks, and turning those into columns.

Text takes several times the memory of the numbers it spells, and far more time in Python. So a
column whose text tells nothing that its numbers do not is converted block by block. Any other
stays text, and `data.columns` decides what it means.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optifeat.data.raw import BLANKS, NA_WORDS, RawColumn

_FIELDS_A_BLOCK = 100_000
_PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_MAY_BE_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}([eE].*)?$"
# The least whole number that needs so many digits. Floats may run longer ids together.
_LEAST_WITH_DIGITS = np.array([0, 0, *(10.0 ** np.arange(1, 15)), np.inf])


class Row(NamedTuple):
    position: int  # the number that an editor shows for it
    fields: list[str]


class Block(NamedTuple):
    """Rows of any widths, with no spaces around their fields."""

    positions: np.ndarray
    starts: np.ndarray  # of each row in `texts`
    widths: np.ndarray
    filled: np.ndarray  # how many fields of each row are not empty
    # Row after row: a field, what lay between it and the next, a field, and so on. A file's bytes
    # can be cut up like this where they lie.
    texts: pa.StringArray

    @classmethod
    def of_texts(cls, positions: np.ndarray, widths: np.ndarray, texts: pa.StringArray) -> Self:
        ends, offsets = np.cumsum(widths), _offsets(texts)
        n_empty = np.searchsorted(np.flatnonzero(offsets[:-1:2] == offsets[1::2]), ends)
        filled = widths - np.diff(n_empty, prepend=0)
        return cls(positions, 2 * (ends - widths), widths, filled, texts)

    @classmethod
    def of_rows(cls, rows: Iterable[Row]) -> Iterator[Self]:
        rest = iter(rows)
        for first in rest:
            some = [first, *islice(rest, _FIELDS_A_BLOCK // (1 + len(first.fields)))]
            positions, widths = np.array([(row.position, len(row.fields)) for row in some]).T
            texts = [one for row in some for text in row.fields for one in (text.strip(), "")]
            yield cls.of_texts(positions, widths, pa.array(texts, pa.string()))

    def only(self, kept: np.ndarray | list[int]) -> "Block":
        positions, starts, widths, filled, texts = self
        return Block(positions[kept], starts[kept], widths[kept], filled[kept], texts)

    def grid(self, columns: np.ndarray) -> pa.StringArray:
        """Return these columns' fields, one column after another. A short row gives nulls."""
        places, beyond = (self.starts + 2 * columns[:, None]).ravel(), None
        if len(places) and columns[-1] >= self.widths.min():
            beyond = (columns[:, None] >= self.widths).ravel()
        return pc.take(self.texts, pa.array(places, mask=beyond), boundscheck=False)

    def rows(self) -> Iterator[Row]:
        for position, start, width in zip(self.positions, self.starts, self.widths, strict=True):
            own = self.texts.take(np.arange(start, start + 2 * width, 2))
            yield Row(int(position), own.to_pylist())


def lengths_of(fields: pa.StringArray) -> np.ndarray:
    """Return the number of bytes in each field, and 0 for a null."""
    return np.diff(_offsets(fields))


def _offsets(texts: pa.StringArray) -> np.ndarray:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def read_columns(
    blocks: Callable[[], Iterator[Block]],
    names: list[str],
    as_text: np.ndarray,
    max_rows: int,
    missing: Collection[str],
) -> tuple[np.ndarray, list[RawColumn]]:
    """Return the rows' positions and the columns. The mask `as_text` has those that stay text."""
    numbers, texts = _PlainNumbers(~as_text, max_rows, missing), []
    positions: list[np.ndarray] = []
    for block in blocks():
        numbers.add(block)
        if not positions:
            as_text = ~numbers.suffice
        positions.append(block.positions)
        texts.append(_objects(block, as_text))
    if not positions:
        return np.array([], int), []
    values = dict(zip(np.flatnonzero(as_text), np.hstack(texts), strict=True))
    if (found_late := ~numbers.suffice & ~as_text).any():
        texts = [_objects(block, found_late) for block in blocks()]
        values.update(zip(np.flatnonzero(found_late), np.hstack(texts), strict=True))
    return np.concatenate(positions), [
        RawColumn(name, values[index])
        if index in values
        else RawColumn(name, numbers.column(index), shows_point=bool(numbers.shows_point[index]))
        for index, name in enumerate(names)
    ]


def _objects(block: Block, chosen: np.ndarray) -> np.ndarray:
    """Return the chosen columns with shape (n_columns, n_rows). Equal texts are one object."""
    encoded = block.grid(np.flatnonzero(chosen)).dictionary_encode(null_encoding="encode")
    distinct = np.array([text or None for text in encoded.dictionary.to_pylist()], dtype=object)
    return distinct[encoded.indices.to_numpy()].reshape(-1, len(block.positions))


class _PlainNumbers:
    """The columns that so far hold only numbers as programs write them, and gaps.

    Such a column needs no text if its numbers are whole and unpadded, or if one of them can only
    have a decimal point. That leaves codes such as 00501, and 5.415, which may be 5415.
    """

    def __init__(self, may_be: np.ndarray, max_rows: int, missing: Collection[str]) -> None:
        self._marks = pa.array([None, *BLANKS, *NA_WORDS, *missing], pa.string())
        self._is_plain, self._is_whole = may_be.copy(), may_be.copy()
        self.shows_point = np.zeros_like(may_be)
        self._has_gaps = False
        self._stored = np.empty((len(may_be), max_rows))  # takes memory only where it is filled
        self._n_rows = 0

    @property
    def suffice(self) -> np.ndarray:
        return self._is_plain & (self._is_whole | self.shows_point)

    def column(self, index: int) -> np.ndarray:
        return self._stored[index, : self._n_rows]

    def add(self, block: Block) -> None:
        start, self._n_rows = self._n_rows, self._n_rows + len(block.positions)
        if not len(plain := np.flatnonzero(self._is_plain)):
            return
        texts, shape = block.grid(plain), (len(plain), len(block.positions))
        values = self._stored[plain, start : self._n_rows] = self._floats(texts).reshape(shape)
        self._is_plain[plain] = ~np.isinf(values).any(axis=1)
        if self._is_whole[plain].any():
            # No text may be longer than its number needs, as 007 and 7.5 are.
            digits = lengths_of(texts).reshape(shape) - np.signbit(values)
            is_padded = np.abs(values) < _LEAST_WITH_DIGITS.take(digits, mode="clip")
            self._is_whole[plain] &= ~is_padded.any(axis=1)
        if len(open_ := np.flatnonzero(self._is_plain & ~self.suffice)):
            texts = block.grid(open_)
            may_group = pc.match_substring_regex(texts, _MAY_BE_THOUSANDS)
            is_sure = pc.and_not(pc.match_substring(texts, "."), may_group).fill_null(False)
            is_number = ~np.isnan(self._stored[open_, start : self._n_rows])
            is_sure = is_sure.to_numpy(zero_copy_only=False).reshape(is_number.shape)
            self.shows_point[open_] = (is_sure & is_number).any(axis=1)

    def _floats(self, texts: pa.StringArray) -> np.ndarray:
        """Return NaN for a mark of a missing value, and infinity for what is no plain number."""
        # Looking for marks takes nearly as long as converting, so it waits for the first one.
        values = None if self._has_gaps else _cast(texts, self._is_whole[self._is_plain].all())
        if values is not None and np.isfinite(values).all():
            return values
        is_mark = pc.is_in(texts, self._marks)
        gaps = is_mark.to_numpy(zero_copy_only=False)
        self._has_gaps = gaps.any()
        texts = pc.if_else(is_mark, "0", texts)
        if (values := _cast(texts)) is None:
            values = _cast(pc.if_else(pc.match_substring_regex(texts, _PLAIN_NUMBER), texts, "inf"))
        assert values is not None
        return np.where(gaps, np.nan, np.where(np.isnan(values), np.inf, values))


def _cast(texts: pa.StringArray, may_be_whole: object = False) -> np.ndarray | None:
    for kind in (pa.int32(), pa.float64())[not may_be_whole :]:  # the first is twice as quick
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind).to_numpy(zero_copy_only=False).astype(float, copy=False)
    return None
