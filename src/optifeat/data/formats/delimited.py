"""CSV and its relatives, as people and spreadsheets save them.

Python's `csv` module is too slow for long files. PyArrow's parser wants rows of one width, says
nothing of stray quotes, and is slow on many columns. So a chunk's quotes are first put in standard
form, and its separators are then found all at once. Titles, remarks and wide tables take that path
like everything else.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from optifeat.data.formats.blocks import Block
from optifeat.data.formats.header import SAMPLE_ROWS, expected_names
from optifeat.data.formats.rows import RowSource, RowWidthError, read_rows
from optifeat.data.formats.text import TextFile
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import normalize
from optifeat.errors import InputError

# In order of preference: where semicolons and commas both fit, the commas are decimal marks.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SPACES = " \t\x0b\x0c\x1c\x1d\x1e\x1f"
_FIRST_CHUNK, _CHUNK = 2**15, 2**18
_LONGEST_FIELD = 2**22
_QUOTE, _NEWLINE = b'"\n'


class _Dialect(NamedTuple):
    separator: str
    merges_runs: bool = False  # of separators, which then align the columns


def read_delimited(
    text: TextFile, spec: DataSpec, features: Sequence[str], numeric: Collection[str]
) -> RawTable:
    is_single = len(features) == 1
    separator = spec.separator or _find_separator(text, expected_names(spec, features), is_single)
    widths = {width for top in _sample(text, separator, 2 * SAMPLE_ROWS) for width in top.widths}
    if widths == {1} and not is_single:
        raise InputError(
            f"{text.name} has only one column when split at {separator!r}. Name the character "
            "between its fields with `separator`."
        )

    def read(merges_runs: bool) -> RawTable:
        source = RowSource(
            text.name,
            lambda: _blocks(text, _Dialect(separator, merges_runs)),
            len(text.content),
            "line",
            remedy=f"Correct or delete the line, quote fields that contain {separator!r}, or name "
            "the right `separator`.",
        )
        between = "runs of tabs" if merges_runs and separator == "\t" else repr(separator)
        source.notes += [
            *text.notes,
            f"Read {text.name} as text with {between} between the fields.",
        ]
        raw = read_rows(source, spec, features, numeric)
        raw.expects_decimal_point = separator != ";"
        return raw

    def aligned() -> RawTable | None:
        """Read a run of tabs as one, if that gives every row a value for each name."""
        with suppress(InputError):
            if separator == "\t" and not _unnamed(raw := read(merges_runs=True)):
                return raw
        return None

    try:
        raw = read(merges_runs=separator == " ")
    except RowWidthError:
        if other := aligned():
            return other
        raise
    # Tabs that align the columns also leave values under no name.
    return (_unnamed(raw) - {"column1"} and aligned()) or raw


def _unnamed(raw: RawTable) -> set[str]:
    return {name for name, column in raw.columns.items() if column.is_unnamed}


def _blocks(text: TextFile, dialect: _Dialect) -> Iterator[Block]:
    stream, line, rest = text.lines(), 1, ""
    while more := stream.read(_FIRST_CHUNK if line == 1 else _CHUNK) + stream.readline():
        chunk = rest + normalize(more).removesuffix("\n") + "\n"
        if line == 1 and (hint := _EXCEL_HINT.match(chunk)):
            chunk = chunk[hint.end() - 1 :]
        if dialect.separator == " ":
            chunk = chunk.replace("\t", " ")
        # A quoted field may run on beyond the chunk.
        chunk, rest = _whole_rows(chunk, dialect.separator) if '"' in chunk else (chunk, "")
        if chunk:
            block, line = _parse(chunk, dialect, line)
            yield block
        if len(rest) > _LONGEST_FIELD or (rest and not _is_open(rest)):
            break
    if rest:
        raise InputError(
            f"{text.name}, line {line}: a quoted field is not closed where it should end. Close "
            'it, and write a quote inside it as "".'
        )


def _whole_rows(chunk: str, separator: str) -> tuple[str, str]:
    """Return the first rows with their quotes in standard form, and all from a faulty row on."""
    ends = re.escape(separator) + r"\n"
    standard = rf'^(?:(?:"(?:[^"]|"")*"|[^"{ends}]*)[{ends}])*$'
    if pc.match_substring_regex(pa.array([chunk]), standard)[0].as_py():
        return chunk, ""
    # People put spaces around quotes and write 5" for inches. R escapes a quote with a backslash.
    pad = "" if separator == " " else " *+"
    quoted = rf'{pad}"(?:(?P<plain>(?:[^"]|"")*+)|(?P<escaped>(?:\\"|[^"])*+))"{pad}'
    field = re.compile(rf'(?:{quoted}|(?!{pad}")(?P<bare>[^{ends}]*))(?P<end>[{ends}])')
    fields, position, n_done, row_start = [], 0, 0, 0
    while found := field.match(chunk, position):
        plain, escaped, bare, end = found.groups("")
        inside = plain + escaped.replace('\\"', '""') + bare.replace('"', '""')
        fields.append(end if found["bare"] == "" else f'"{inside}"{end}')
        position = found.end()
        if end == "\n":
            n_done, row_start = len(fields), position
    return "".join(fields[:n_done]), chunk[row_start:]


def _is_open(rest: str) -> bool:
    """Tell whether a faulty row may only be waiting for the end of its last quoted field."""
    return "\n" not in re.sub(r'"[^"]*(?:"|$)', "", rest)


def _parse(chunk: str, dialect: _Dialect, line: int) -> tuple[Block, int]:
    """Return the chunk's rows, and the number of the line after them."""
    # Normalized text has no NUL, which can stand for a separator of several bytes.
    separator = dialect.separator if dialect.separator.isascii() else "\0"
    content = chunk.replace(dialect.separator, separator).encode()
    codes, has_quotes = np.frombuffer(content, np.uint8), '"' in chunk
    is_newline = codes == _NEWLINE
    is_end = is_newline | (codes == ord(separator))
    if has_quotes:
        is_end &= ~np.logical_xor.accumulate(codes == _QUOTE)
    ends = np.flatnonzero(is_end)
    row_ends = np.flatnonzero(is_newline[ends]) + 1
    n_lines = np.arange(1, len(row_ends) + 1)  # up to each row's end
    if has_quotes:
        n_lines = np.searchsorted(np.flatnonzero(is_newline), ends[row_ends - 1]) + 1
    bounds = np.zeros((len(ends), 2), np.int32)  # each field's first byte, and the one after it
    bounds[1:, 0], bounds[:, 1] = ends[:-1] + 1, ends
    if dialect.merges_runs:
        kept = np.flatnonzero(bounds[:, 0] < ends)
        bounds, row_ends = bounds[kept], np.searchsorted(kept, row_ends)
    if has_quotes:
        is_quoted = codes[bounds[:, 0]] == _QUOTE
        bounds[:, 0] += is_quoted
        bounds[:, 1] -= is_quoted
    offsets = np.append(bounds, np.int32(len(content)))
    texts = pa.StringArray.from_buffers(bounds.size, *map(pa.py_buffer, (offsets, content)))
    if has_quotes and '""' in chunk:
        texts = pc.replace_substring(texts, '""', '"')
    if separator != dialect.separator:
        texts = pc.replace_substring(texts, separator, dialect.separator)
    spaces = (space in chunk for space in _SPACES if has_quotes or space != separator)
    if not chunk.isascii() or n_lines[-1] > len(n_lines) or any(spaces):
        texts = pc.utf8_trim_whitespace(texts)
    positions = line + np.append(0, n_lines[:-1])
    return Block.of_texts(positions, np.diff(row_ends, prepend=0), texts), line + int(n_lines[-1])


def _sample(text: TextFile, separator: str, size: int) -> Iterator[Block]:
    """Yield the first rows that are not blank."""
    with suppress(InputError):  # quotes seldom pair up under the wrong separator
        for block in _blocks(text, _Dialect(separator, merges_runs=separator == " ")):
            yield (top := block.only(np.flatnonzero(block.filled)[:size]))
            if not (size := size - len(top.widths)):
                return


def _has_name(block: Block, names: Collection[str]) -> bool:
    is_name = pc.is_in(block.texts, pa.array(list(names), pa.string()))
    found = np.flatnonzero(is_name.to_numpy(zero_copy_only=False))
    in_row = np.searchsorted(found, block.starts + 2 * block.widths) - np.searchsorted(
        found, block.starts
    )
    return bool(in_row[block.widths > 1].any())


def _find_separator(text: TextFile, expected: set[str], is_single: bool) -> str:
    """Return the separator that frees an expected name and splits the most rows alike."""
    first_line = text.lines().readline()
    if hint := _EXCEL_HINT.fullmatch(first_line):
        return hint[1]
    if expected == {normalize(first_line).strip().strip('"')} and is_single:
        return _SEPARATORS[0]  # one column: spaces and commas belong to its fields

    def fit(separator: str) -> tuple[bool, bool, int]:
        widths, has_name = [], False
        for top in _sample(text, separator, SAMPLE_ROWS):
            widths += top.widths.tolist()
            has_name = has_name or _has_name(top, expected)
        counts = np.bincount(widths, minlength=3)
        # Spaces also occur inside fields, so they count only when nothing else fits.
        is_plain = separator != " "
        return has_name and is_plain, counts[2:].sum() > counts[1] and is_plain, counts[2:].max()

    return max(_SEPARATORS, key=fit)
