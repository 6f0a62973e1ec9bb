"""CSV and its relatives, as people and spreadsheets save them.

Python's `csv` module defines what a line means, and says where one is wrong. PyArrow is several
times faster but does neither for untidy lines, so it gets the stretches that are tidy.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from optifeat.data.formats.batches import Batch, Row
from optifeat.data.formats.header import SAMPLE_ROWS, expected_names
from optifeat.data.formats.rows import RowSource, RowWidthError, read_rows
from optifeat.data.formats.text import Text
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import normalize
from optifeat.errors import InputError

# In order of preference: where semicolons and commas both fit, the commas are decimal marks.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SPACES = " \t\x0b\x0c\x1c\x1d\x1e\x1f"
# The top of a file has its title and header, which are seldom tidy.
_FIRST_CHUNK = 2**15
_CHUNK = 2**19


class _Dialect(NamedTuple):
    separator: str
    merges_tabs: bool = False

    @property
    def line_pattern(self) -> str:
        """A regular expression for a line whose quotes enclose whole fields."""
        between = re.escape(self.separator)
        field = rf'(?:"(?:[^"\n]|"")*"|[^"\n{between}]*)'
        return rf"{field}(?:{between}{field})*\n"


def read_delimited(text: Text, spec: DataSpec, features: Sequence[str]) -> RawTable:
    expected = expected_names(spec, features)
    separator = spec.separator or _find_separator(text, expected, len(features) == 1)
    if len(features) != 1 and _has_one_column(text, separator):
        raise InputError(
            f"{text.name} has only one column when split at {separator!r}. Name the character "
            "between its fields with `separator`."
        )
    try:
        raw = _read(text, _Dialect(separator), spec, features)
    except RowWidthError:
        if separator == "\t" and (aligned := _read_aligned(text, spec, features)):
            return aligned
        raise
    # Tabs that align the columns also leave values under no name.
    if separator == "\t" and raw.unnamed - {"column1"}:
        return _read_aligned(text, spec, features) or raw
    return raw


def _read_aligned(text: Text, spec: DataSpec, features: Sequence[str]) -> RawTable | None:
    """Read a run of tabs as one, if that gives every row a value for each name."""
    with suppress(InputError):
        raw = _read(text, _Dialect("\t", merges_tabs=True), spec, features)
        if not raw.unnamed:
            return raw
    return None


def _read(text: Text, dialect: _Dialect, spec: DataSpec, features: Sequence[str]) -> RawTable:
    separator = dialect.separator
    between = "runs of tabs" if dialect.merges_tabs else repr(separator)
    source = RowSource(
        text.name,
        lambda: _rows_and_batches(text, dialect),
        text.n_lines,
        "line",
        notes=[*text.notes, f"Read {text.name} as text with {between} between the fields."],
        remedy=f"Correct or delete the line, quote fields that contain {separator!r}, or name the "
        "right `separator`.",
    )
    raw = read_rows(source, spec, features)
    raw.expects_decimal_point = separator != ";"
    raw.comma_separated = separator == ","
    return raw


def _rows_and_batches(text: Text, dialect: _Dialect) -> Iterator[Row | Batch]:
    stream, line = text.lines(), 1
    while chunk := stream.read(_FIRST_CHUNK if line == 1 else _CHUNK) + stream.readline():
        if line > 1 and (batch := _batch(normalize(chunk), dialect, line)):
            yield batch
            line += len(batch.positions)
            continue
        # A quoted field may run on beyond the chunk.
        lines, last = chain(io.StringIO(chunk), stream), line + chunk.count("\n", 0, -1)
        for row, line in _rows(lines, dialect, text.name, first_line=line):  # noqa: B020
            yield row
            if line > last:
                break


def _batch(chunk: str, dialect: _Dialect, first_line: int) -> Batch | None:
    """Parse lines that are each one row, of one width, with no stray quotes or spaces."""
    separator = dialect.separator
    width = len(next(csv.reader([chunk[: chunk.find("\n")][: 2**16]], delimiter=separator), []))
    # PyArrow's cost for each column pays only where there are many more rows.
    if not separator.isascii() or not 0 < width <= 500 or (separator == " " and "\t" in chunk):
        return None
    if '"' in chunk:
        lines = pa.array([chunk.removesuffix("\n") + "\n"])
        if not pc.match_substring_regex(lines, f"^(?:{dialect.line_pattern})*$")[0].as_py():
            return None
    names = list(map(str, range(width)))
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(content := chunk.encode()),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(content), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    fields = pa.concat_arrays([part for column in parsed.columns for part in column.chunks])
    batch = Batch.of_fields(first_line + np.arange(parsed.num_rows), fields)
    has_spaces = not chunk.isascii() or any(one in chunk for one in _SPACES if one != separator)
    if has_spaces and not pc.utf8_trim_whitespace(fields).equals(fields):
        return None
    # An empty field may be a blank line, or lie within a run of separators.
    has_runs = separator == " " or dialect.merges_tabs
    is_tidy = batch.lengths.all() if has_runs else batch.lengths.any(axis=0).all()
    return batch if is_tidy else None


def _rows(
    lines: Iterable[str], dialect: _Dialect, name: str, first_line: int = 1
) -> Iterator[tuple[Row, int]]:
    """Yield each row, and the number of the line after it."""
    parsable = (_parsable(line, dialect) for line in lines)
    reader = csv.reader(parsable, delimiter=dialect.separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for fields in reader:
            yield Row(line, fields), (line := first_line + reader.line_num)
    except csv.Error:
        raise InputError(
            f"{name}, line {line}: a quoted field is not closed where it should end, or a field "
            f"has over {csv.field_size_limit():,} characters. Close it, and write a quote inside "
            'it as "".'
        ) from None


def _parsable(line: str, dialect: _Dialect) -> str:
    if _EXCEL_HINT.fullmatch(line):
        return "\n"
    line = normalize(line)
    if dialect.separator == " ":
        line = line.replace("\t", " ").strip() + "\n"
    elif dialect.merges_tabs:
        line = re.sub(r"\t[\t ]*", "\t", line.strip()) + "\n"
    if '\\"' in line and not re.fullmatch(dialect.line_pattern, line):
        doubled = line.replace('\\"', '""')  # R's write.table escapes a quote with a backslash
        line = doubled if re.fullmatch(dialect.line_pattern, doubled) else line
    if '" ' in line and dialect.separator != " ":  # strict parsing refuses spaces after a quote
        between = re.escape(dialect.separator)
        line = re.sub(rf'((?<!")"|(?<![^{between}])"") +(?={between}|$)', r"\1", line)
    return line


def _filled_rows(text: Text, separator: str) -> Iterator[list[str]]:
    rows = _rows(text.lines(), _Dialect(separator), text.name)
    return (row.fields for row, _ in rows if "".join(row.fields).strip())


def _has_one_column(text: Text, separator: str) -> bool:
    return set(map(len, islice(_filled_rows(text, separator), 2 * SAMPLE_ROWS))) == {1}


def _find_separator(text: Text, expected: set[str], one_column: bool) -> str:
    """Return the separator that frees an expected name and splits the most rows alike."""
    first_line = text.lines().readline()
    if hint := _EXCEL_HINT.fullmatch(first_line):
        return hint[1]
    if expected == {normalize(first_line).strip().strip('"')} and one_column:
        return _SEPARATORS[0]  # one column: spaces and commas belong to its fields

    def fit(separator: str) -> tuple[bool, bool, int]:
        named = False
        widths: Counter[int] = Counter()
        with suppress(InputError):  # quotes seldom pair up under the wrong separator
            for fields in islice(_filled_rows(text, separator), SAMPLE_ROWS):
                widths[len(fields)] += 1
                named |= len(fields) > 1 and not expected.isdisjoint(map(str.strip, fields))
        split = [count for width, count in widths.items() if width > 1]
        splits_most = sum(split) > widths[1]
        # Spaces also occur inside fields, so they count only when nothing else fits.
        return named and separator != " ", splits_most and separator != " ", max(split, default=0)

    return max(_SEPARATORS, key=fit)
