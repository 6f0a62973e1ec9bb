"""From the rows of a text file or a worksheet to named columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from optifeat.data import limits
from optifeat.data.formats.batches import Batch, BodyColumns, Row, read_columns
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
from optifeat.data.raw import RawTable, transpose_advice
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.wording import counted

_FIELDS_A_BATCH = 100_000


class RowWidthError(InputError):
    """A row has more or fewer fields than the table has columns."""


@dataclass
class RowSource:
    name: str
    # Each call starts again from the top.
    read: Callable[[], Iterable[Row | Batch]]
    max_rows: int
    position_name: str
    notes: list[str] = field(default_factory=list)
    # What to do about a row of the wrong length.
    remedy: str = "Correct or delete it."
    # What a workbook knows of a column of the finished table, by its number in the sheet.
    units: dict[int, str] = field(default_factory=dict)
    decimal_marks: dict[int, str] = field(default_factory=dict)

    def place(self, row: Row) -> str:
        return f"{self.position_name} {row.position}"


def read_rows(source: RowSource, spec: DataSpec, features: Sequence[str]) -> RawTable:
    """Find the table. What its text means is decided later, once the columns have roles."""
    if spec.transpose:
        source = _transposed(source)
    top = _top(source)
    header = find_header(top, spec, features, source.position_name)
    _check_header(source, header, top, spec, features)
    body = _Body(source, header, keep_blank=bool(features))
    names = [name or f"column{number}" for number, name in enumerate(header.names, start=1)]
    columns = _read_body(body, names, spec, features)
    if not len(columns.positions):
        raise InputError(f"{source.name} has column names but no rows. Check that it is complete.")
    if header.has_row_names and not pd.Index(columns.values[0]).is_unique:
        short = Row(header.first.position, header.first.fields[1:])
        raise _width_error(source, next(r for r in top if r.position > short.position), short)

    keep_empty = bool(features) and not header.rows  # new rows are lined up by position
    kept = [i for i, name in enumerate(header.names) if name or keep_empty or columns.is_filled[i]]
    _check_distinct(source, [names[index] for index in kept], spec)
    index_of = {names[index]: index for index in kept}

    def by_name(known: dict[int, str], first: int) -> dict[str, str]:
        return {name: known[i + first] for name, i in index_of.items() if i + first in known}

    has_row_names = header.has_row_names or (spec.transpose and _are_names(columns.values[0]))
    return RawTable(
        {name: columns.values[index] for name, index in index_of.items()},
        untyped=set(index_of),
        examples=by_name(columns.examples, 0),
        decimal_marks=by_name(source.decimal_marks, 1),
        shown_units=by_name(source.units, 1),
        positions=columns.positions,
        position_name=source.position_name,
        headerless=not header.rows,
        unnamed={name for name, i in index_of.items() if header.rows and not header.names[i]},
        row_names={names[0]} if has_row_names else set(),
        notes=[*source.notes, *header.notes, *body.notes.values()],
    )


def _read_body(
    body: "_Body", names: list[str], spec: DataSpec, features: Sequence[str]
) -> BodyColumns:
    categorical = {*spec.roles.values(), *spec.nominal}
    # For new rows and for UCI, it is known only later which columns hold categories.
    all_text = bool(features) or spec.target is None or spec.uci is not None
    as_text = np.array([all_text or name in categorical for name in names])
    target = names.index(spec.target) if spec.target in names else None
    return read_columns(body.batches, body.max_rows, as_text, target, spec.missing or ())


def _trimmed(row: Row) -> Row:
    return Row(row.position, list(map(str.strip, row.fields)))


def _top(source: RowSource) -> list[Row]:
    """Return enough rows that are not blank for a title and a sample of what is below it."""
    rows = (row for one in source.read() for row in ([one] if isinstance(one, Row) else one.rows()))
    filled = (row for row in map(_trimmed, rows) if any(row.fields))
    if not (top := list(islice(filled, 2 * SAMPLE_ROWS))):
        raise InputError(f"{source.name} is empty. Check that it was saved in full.")
    limits.check_shape(len(top), max(len(row.fields) for row in top), source.name)
    return top


class _Body:
    """The rows below the header, without blank ones, remarks at the end and repeated headers."""

    def __init__(self, source: RowSource, header: Header, keep_blank: bool) -> None:
        self._source, self._first, self._keep_blank = source, header.first, keep_blank
        self._width = len(header.names)
        self.max_rows = min(source.max_rows, limits.MAX_VALUES // self._width)
        self._start = header.rows[-1].position + 1 if header.rows else header.first.position
        self._is_headerless = not header.rows
        # A row of data can equal names that are all numbers.
        self._header_rows = [
            row.fields for row in header.rows if not all(map(is_number, filter(None, row.fields)))
        ]
        # Empty fields beyond the last name are only trailing separators.
        given = header.names if header.rows else header.first.fields
        self._needed = max(number for number, text in enumerate(given, start=1) if text)
        self.notes: dict[str, str] = {}  # by subject, so that each is said once

    def batches(self) -> Iterator[Batch]:
        rows: list[Row] = []
        n_rows = 0
        for one in self.read():
            n_rows += 1 if isinstance(one, Row) else len(one.positions)
            limits.check_shape(n_rows, self._width, self._source.name)
            if isinstance(one, Row):
                rows.append(one)
            if rows and (isinstance(one, Batch) or len(rows) * self._width >= _FIELDS_A_BATCH):
                yield Batch.of_rows(rows, self._width)
                rows = []
            if isinstance(one, Batch):
                yield one
        if rows:
            yield Batch.of_rows(rows, self._width)

    def read(self) -> Iterator[Row | Batch]:
        widths = Counter({len(self._first.fields): int(not self._is_headerless)})
        short: dict[int, Row] = {}  # the first row of each width below the table's
        # Blank rows and remarks wait here until a later row shows that they are inside the table.
        waiting: list[Row] = []
        for one in self._source.read():
            if isinstance(one, Batch) and not waiting and self._is_all_data(one):
                widths[self._width] += len(one.positions)
                yield one
                continue
            for row in self._below_header([one] if isinstance(one, Row) else one.rows()):
                if not any(row.fields):
                    # A new row with every value missing is still a row.
                    if self._keep_blank and len(row.fields) >= self._width:
                        waiting.append(row)
                elif widths.total() > 1 and is_remark(row, self._width):
                    waiting.append(row)
                else:
                    for inside in (*waiting, row):
                        widths[width := len(inside.fields)] += 1
                        if width < self._needed or any(inside.fields[self._width :]):
                            raise _width_error(self._source, inside, self._first)
                        if width < self._width:
                            short.setdefault(width, inside)
                        yield inside
                    waiting.clear()
        usual = widths.most_common(1)[0][0]
        if cut_off := [row for width, row in short.items() if width < usual]:
            raise _width_error(self._source, min(cut_off), self._first)
        if remarks := [row for row in waiting if any(row.fields)]:
            self.notes["remarks"] = (
                f"Skipped {counted(len(remarks), 'remark')} below the table, from "
                f"{self._source.place(remarks[0])}: {remarks[0].fields[0][:60]!r}."
            )

    def _is_all_data(self, batch: Batch) -> bool:
        if len(batch.lengths) != self._width or batch.positions[0] < self._start:
            return False
        for fields in self._header_rows:
            index = next(index for index, text in enumerate(fields) if text)
            if pc.any(pc.equal(batch.column(index), fields[index])).as_py():
                return False
        return bool(batch.lengths.any(axis=0).all())

    def _below_header(self, rows: list[Row]) -> Iterator[Row]:
        for written in rows:
            row = _trimmed(written)
            if "spaces" not in self.notes and row != written:  # trimming may join two labels
                text = next(text for text in written.fields if text != text.strip())
                example = f"{text[:60]!r} in {self._source.place(row)}"
                self.notes["spaces"] = f"Removed the spaces around fields such as {example}."
            if row.position < self._start:
                continue
            if row.fields not in self._header_rows:
                yield row
            elif "repeats" not in self.notes:
                where = f"where they come again, first in {self._source.place(row)}"
                self.notes["repeats"] = f"Skipped the column names {where}."


def _width_error(source: RowSource, row: Row, first: Row) -> RowWidthError:
    return RowWidthError(
        f"{source.name}, {source.place(row)}, has {counted(len(row.fields), 'field')} where "
        f"{source.place(first)} has {len(first.fields)}. {source.remedy}"
    )


def _transposed(source: RowSource) -> RowSource:
    """Return the table with each of its columns as a row."""
    header = find_first_row(_top(source), source.position_name)
    body = _Body(source, header, keep_blank=False)
    rows = [header.first, *(row for batch in body.batches() for row in batch.rows())]
    columns = zip(*(row.fields for row in rows), strict=True)
    transposed = [Row(number, list(fields)) for number, fields in enumerate(columns, start=1)]

    def by_column(by_row: dict[int, str]) -> dict[int, str]:
        return {n: by_row[row.position] for n, row in enumerate(rows, 1) if row.position in by_row}

    said = "Read each column of the file as a row, as `transpose` asks."
    return replace(
        source,
        read=lambda: transposed,
        max_rows=len(transposed),
        position_name="column",
        notes=[*source.notes, *header.notes, *body.notes.values(), said],
        units=by_column(source.units),
        decimal_marks=by_column(source.decimal_marks),
    )


def _are_names(values: np.ndarray) -> bool:
    """Tell whether the first row of a transposed table names its samples."""
    if not pd.Index(values).is_unique:
        return False
    if values.dtype != object:
        return not (values % 1).any()
    return "".join(values).isdigit() or not all(map(is_number, values))


def _check_header(
    source: RowSource, header: Header, top: list[Row], spec: DataSpec, features: Sequence[str]
) -> None:
    if spec.header is not None or not may_be_data(header, expected_names(spec, features)):
        return
    row = header.first
    is_sideways = any(other.fields[0] == spec.target for other in top)
    advice = f" {transpose_advice(spec)}" if is_sideways else ""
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
        remedy = f"{remedy} {transpose_advice(spec)}"
    raise InputError(f"{source.name} has two {what} called {twice!r}. {remedy}")
