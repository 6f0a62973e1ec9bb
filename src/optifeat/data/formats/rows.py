"""From the rows of a text file or a worksheet to named columns."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from optifeat.data import limits
from optifeat.data.formats.blocks import Block, Row, lengths_of, read_columns
from optifeat.data.formats.header import (
    SAMPLE_ROWS,
    Header,
    expected_names,
    find_first_row,
    find_header,
    is_remark,
    may_be_data,
)
from optifeat.data.numerals import is_number
from optifeat.data.raw import RawColumn, RawTable, transpose_advice
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.wording import counted


class RowWidthError(InputError):
    """A row has more or fewer fields than the table has columns."""


@dataclass
class RowSource:
    name: str
    # Each call starts again from the top.
    blocks: Callable[[], Iterable[Block]]
    max_fields: int
    position_name: str
    notes: list[str] = field(default_factory=list)
    # What to do about a row of the wrong length.
    remedy: str = "Correct or delete it."
    # What a workbook knows of a column of the finished table, by its number in the sheet.
    about: dict[int, dict[str, str]] = field(default_factory=dict)

    def place(self, row: Row) -> str:
        return f"{self.position_name} {row.position}"


def read_rows(
    source: RowSource, spec: DataSpec, features: Sequence[str], numeric: Collection[str]
) -> RawTable:
    """Find the table. What its text means is decided later, once the columns have roles."""
    if spec.transpose:
        source = _transposed(source)
    top = _top(source)
    header = find_header(top, spec, features, source.position_name)
    _check_header(source, header, top, spec, features)
    body = _Body(source, header, keep_blank=bool(features))
    names = [name or f"column{number}" for number, name in enumerate(header.names, start=1)]
    # In new rows with no header, and for UCI, it is known only later which columns are categories.
    is_unknown = (features and not header.rows) or spec.uci is not None
    keep_text = {*spec.roles.values(), *spec.nominal, *header.nominal}
    as_text = [is_unknown or (n not in numeric if features else n in keep_text) for n in names]
    max_rows = min(source.max_fields // body.needed + 1, limits.MAX_VALUES // len(names))
    positions, columns = read_columns(
        body.blocks, names, np.array(as_text, bool), max_rows, spec.missing or ()
    )
    if not body.last:
        raise InputError(f"{source.name} has column names but no rows. Check that it is complete.")
    if header.has_row_names and len(columns[0].texts) < len(positions):
        short = Row(header.first.position, header.first.fields[1:])
        raise _width_error(source, next(r for r in top if r.position > short.position), short)
    if header.has_row_names or (spec.transpose and _are_names(columns[0])):
        columns[0].unfit = "as the names of the rows"

    kept = []
    for number, (given, column) in enumerate(zip(header.names, columns, strict=True), start=1):
        # New rows with no header are lined up by position.
        if given or (features and not header.rows) or not column.is_empty:
            is_unnamed, is_nominal = (
                bool(header.rows) and not given,
                given in header.nominal or None,
            )
            about = source.about.get(number, {})
            kept.append(replace(column, is_unnamed=is_unnamed, is_nominal=is_nominal, **about))  # type: ignore[arg-type]
    _check_distinct(source, [column.name for column in kept], spec)
    raw = RawTable({column.name: column for column in kept}, positions, source.position_name)
    raw.is_headerless, raw.default_target = not header.rows, header.target
    raw.rule_out(header.ignored, "as the file's header asks")
    for note in (*source.notes, *header.notes):
        raw.notes.add(note)
    for note in body.skipped.values():  # With lines left out, outputs no longer line up with them.
        (raw.actions if features else raw.notes).add(note)
    return raw.only(positions <= body.last)


def _top(source: RowSource) -> list[Row]:
    """Return enough rows that are not blank for a title and a sample of what is below it."""

    def filled_rows() -> Iterator[Row]:
        for block in source.blocks():
            limits.check_shape(1, int(block.widths.max()), source.name)
            yield from block.only(block.filled > 0).rows()

    if not (top := list(islice(filled_rows(), 2 * SAMPLE_ROWS))):
        raise InputError(f"{source.name} is empty. Check that it was saved in full.")
    return top


class _Body:
    """The rows below the header, without blank ones, remarks at the end and repeated headers."""

    def __init__(self, source: RowSource, header: Header, keep_blank: bool) -> None:
        self._source, self._first, self._keep_blank = source, header.first, keep_blank
        self._width = len(header.names)
        self._start = header.rows[-1].position + 1 if header.rows else header.first.position
        # A row of data can equal names that are all numbers.
        self._header_rows = [
            row.fields for row in header.rows if not all(map(is_number, filter(None, row.fields)))
        ]
        # Empty fields beyond the last name are only trailing separators.
        given = header.names if header.rows else header.first.fields
        self.needed = max(number for number, text in enumerate(given, start=1) if text)
        self.skipped: dict[str, str] = {}  # by subject, so that each is said once
        self.last = 0  # the position of the last row with a value

    def blocks(self) -> Iterator[Block]:
        n_rows, remarks = 0, []
        widths: Counter[int] = Counter()
        short: dict[int, Row] = {}  # the first row of each width below the table's
        self.last = 0
        for whole in self._source.blocks():
            block = self._without_names(whole.only(whole.positions >= self._start))
            is_data = block.filled > 0
            if self.needed > 1 and len(lone := np.flatnonzero(is_data & (block.widths == 1))):
                found = [row for row in block.only(lone).rows() if is_remark(row, self._width)]
                is_data &= ~np.isin(block.positions, [row.position for row in found])
                remarks += found
            self.last = block.positions[is_data].max(initial=self.last)
            if remarks and remarks[0].position < self.last:  # then it is inside the table
                raise _width_error(self._source, remarks[0], self._first)
            self._check_widths(data := block.only(is_data))
            for width in np.flatnonzero(counts := np.bincount(data.widths)).tolist():
                widths[width] += counts[width]
                if width < self._width and width not in short:
                    short[width] = next(data.only(data.widths == width).rows())
            if self._keep_blank:  # a new row with every value missing is still a row
                data = block.only(is_data | ((block.filled == 0) & (block.widths >= self._width)))
            limits.check_shape(n_rows := n_rows + len(data.starts), self._width, self._source.name)
            if len(data.starts):
                yield data
        widths[len(self._first.fields)] += self._start > self._first.position
        if cut_off := [row for width, row in short.items() if width < widths.most_common(1)[0][0]]:
            raise _width_error(self._source, min(cut_off), self._first)
        if remarks:
            self.skipped["remarks"] = (
                f"Skipped {counted(len(remarks), 'remark')} below the table, from "
                f"{self._source.place(remarks[0])}: {remarks[0].fields[0][:60]!r}."
            )

    def _check_widths(self, data: Block) -> None:
        is_wrong = data.widths < self.needed
        if (is_long := data.widths > self._width).any():
            inside = lengths_of(data.only(is_long).grid(np.arange(self._width))) > 0
            is_wrong[is_long] = inside.reshape(self._width, -1).sum(axis=0) < data.filled[is_long]
        if is_wrong.any():
            raise _width_error(self._source, next(data.only(is_wrong).rows()), self._first)

    def _without_names(self, block: Block) -> Block:
        """Skip the header where it comes again, as in files that were joined."""
        for fields in self._header_rows:
            index = next(index for index, text in enumerate(fields) if text)
            is_like = pc.equal(block.grid(np.array([index])), fields[index]).fill_null(False)
            like = block.only(is_like.to_numpy(zero_copy_only=False))
            if repeats := [row for row in like.rows() if row.fields == fields]:
                where = f"where they come again, first in {self._source.place(repeats[0])}"
                self.skipped.setdefault("repeats", f"Skipped the column names {where}.")
                block = block.only(~np.isin(block.positions, [row.position for row in repeats]))
        return block


def _width_error(source: RowSource, row: Row, first: Row) -> RowWidthError:
    return RowWidthError(
        f"{source.name}, {source.place(row)}, has {counted(len(row.fields), 'field')} where "
        f"{source.place(first)} has {len(first.fields)}. {source.remedy}"
    )


def _transposed(source: RowSource) -> RowSource:
    """Return the table with each of its columns as a row."""
    header = find_first_row(_top(source), source.position_name)
    body, width = _Body(source, header, keep_blank=False), len(header.names)
    rows = [header.first, *(row for block in body.blocks() for row in block.rows())]
    columns = zip(*((row.fields + [""] * width)[:width] for row in rows), strict=True)
    blocks = list(Block.of_rows(Row(n, list(fields)) for n, fields in enumerate(columns, start=1)))
    said = "Read each column of the file as a row, as `transpose` asks."
    return replace(
        source,
        blocks=lambda: blocks,
        max_fields=width * len(rows),
        position_name="column",
        notes=[*source.notes, *header.notes, *body.skipped.values(), said],
        about={n: source.about.get(row.position, {}) for n, row in enumerate(rows, start=1)},
    )


def _are_names(column: RawColumn) -> bool:
    """Tell whether the first row of a transposed table names its samples."""
    texts = column.texts
    all_differ = len(texts) == len(column.values)
    return all_differ and ("".join(texts).isdigit() or not all(map(is_number, texts)))


def _check_header(
    source: RowSource, header: Header, top: list[Row], spec: DataSpec, features: Sequence[str]
) -> None:
    if spec.header is not None or not may_be_data(header, expected_names(spec, features)):
        return
    row = header.first
    is_sideways = any(other.fields[0] == spec.target for other in top)
    advice = f" {transpose_advice(spec.transpose)}" if is_sideways else ""
    raise InputError(
        f"{source.name}, {source.place(row)}, may be data or column names: it starts "
        f"{', '.join(filter(None, row.fields[:6]))}. For data, set `header: false`, which names "
        f"the columns column1 to column{len(row.fields)}. For names, set `header: true`.{advice}"
    )


def _check_distinct(source: RowSource, names: list[str], spec: DataSpec) -> None:
    counts = Counter(names)
    if len(counts) == len(names):
        return
    twice = next(name for name in names if counts[name] > 1)
    what = "rows" if spec.transpose else "columns"
    remedy = "Rename or delete one."
    if names[0] == spec.target or len(counts) <= len(names) / 2:  # they may be labels
        remedy = f"{remedy} {transpose_advice(spec.transpose)}"
    raise InputError(f"{source.name} has two {what} called {twice!r}. {remedy}")
