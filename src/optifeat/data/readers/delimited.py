"""CSV and its relatives, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from optifeat.data.cells import is_number
from optifeat.data.raw import RawTable
from optifeat.data.readers.text import Text
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

# In order of preference: where semicolons and commas both fit, the commas are decimal marks.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_ROWS = 200
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(text: Text, spec: DataSpec) -> RawTable:
    """Read every cell as text. What the cells mean is decided once the columns have roles."""
    separator = spec.separator or _find_separator(text)
    rows = list(_rows(text, separator))
    if not rows:
        raise InputError(f"{text.name} is empty. Check that it was saved in full.")
    notes = list(text.notes)
    start = _first_table_row(rows, spec)
    if start:
        notes.append(f"Skipped the lines above line {rows[start].line} as a title.")
    rows = rows[start:]
    _check_widths(rows, text.name, separator)

    width = len(rows[0].cells)
    names = [""] * width
    if spec.header is not False:
        if spec.header is None:
            _check_is_header(rows[0], text.name, spec)
        names, rows = rows[0].cells, rows[1:]
        rows = _without_repeats_of(names, rows, notes)
    if not rows:
        raise InputError(f"{text.name} has column names but no rows. Check that it is complete.")
    grid = np.array([row.cells[:width] + [""] * (width - len(row.cells)) for row in rows], object)
    columns, unnamed = _named_columns(names, grid, text.name)
    return RawTable(
        columns,
        untyped=set(columns),
        expects_decimal_point=separator != ";",
        ignored=[name for name in unnamed[:1] if _is_row_index(name, columns, spec)],
        notes=notes,
    )


def _rows(text: Text, separator: str) -> Iterator[_Row]:
    """Yield the rows that hold anything, with their cells trimmed."""
    lines = (_tidy(line, separator) for line in text.lines())
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{text.name}, line {line}: a quoted cell is not closed where it should end. "
            'Close it, and write a quote inside it as "".'
        ) from None


def _tidy(line: str, separator: str) -> str:
    if _EXCEL_HINT.fullmatch(line):
        return "\n"
    if not line.isascii() or "\x1a" in line:
        line = unicodedata.normalize("NFC", line.translate(_INVISIBLE))
    if separator == " ":
        return line.replace("\t", " ").strip() + "\n"
    if '" ' in line:  # strict parsing refuses spaces after a closing quote
        line = re.sub(rf'(?<!")" +(?={re.escape(separator)}|$)', '"', line)
    return line


def _find_separator(text: Text) -> str:
    """Return the separator that splits the most rows into one number of cells, two or more."""
    if hint := _EXCEL_HINT.fullmatch(text.lines().readline()):
        return hint[1]

    def fit(separator: str) -> tuple[bool, int]:
        widths: Counter[int] = Counter()
        with suppress(InputError):  # quotes seldom pair up under the wrong separator
            for row in islice(_rows(text, separator), _SAMPLE_ROWS):
                widths[len(row.cells)] += 1
        split = [count for width, count in widths.items() if width > 1]
        splits_most = sum(split) > widths[1]
        # Spaces also occur inside cells, so they count only when nothing else fits.
        return splits_most and separator != " ", max(split, default=0)

    return max(_SEPARATORS, key=fit)


def _first_table_row(rows: list[_Row], spec: DataSpec) -> int:
    """Return how many rows of title or comment come before the table."""
    if spec.header is False:
        return next((i for i, row in enumerate(rows) if not row.cells[0].startswith("#")), 0)
    sample = rows[:_SAMPLE_ROWS]
    filled = [sum(map(bool, row.cells)) for row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    for position, row in enumerate(sample):
        if spec.target in row.cells and filled[position] > usual / 2:
            return position
        if filled[position] >= usual and any(map(is_number, row.cells)):
            break  # the data have begun
    return next(i for i, count in enumerate(filled) if count > usual / 2)


def _check_widths(rows: list[_Row], name: str, separator: str) -> None:
    first = rows[0]
    if len(first.cells) == 1:
        raise InputError(
            f"{name} has only one column when split at {separator!r}. Name the character between "
            "its cells with `separator`."
        )
    # Empty cells beyond the last name are only trailing separators.
    needed = max(position for position, cell in enumerate(first.cells, start=1) if cell)
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    for row in rows:
        too_short = len(row.cells) < max(needed, min(usual, len(first.cells)))
        if too_short or any(row.cells[len(first.cells) :]):
            raise InputError(
                f"{name}, line {row.line}, has {len(row.cells)} cells where line {first.line} has "
                f"{len(first.cells)}, when split at {separator!r}. Correct or delete the line, "
                "quote cells that contain the separator, or name the right `separator`."
            )


def _check_is_header(row: _Row, name: str, spec: DataSpec) -> None:
    names_target = spec.target in row.cells and not is_number(spec.target or "")
    if not names_target and any(map(is_number, row.cells)):
        raise InputError(
            f"{name}, line {row.line}, may be data or column names: it starts "
            f"{', '.join(row.cells[:6])}. For data, set `header: false`, which names the columns "
            f"column1 to column{len(row.cells)}. For names, set `header: true`."
        )


def _without_repeats_of(header: list[str], rows: list[_Row], notes: list[str]) -> list[_Row]:
    if repeats := [row.line for row in rows if row.cells == header]:
        notes.append(f"Skipped the column names where they come again, first in line {repeats[0]}.")
    return [row for row in rows if row.cells != header]


def _named_columns(
    names: list[str], grid: np.ndarray, file: str
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Return the columns that have a name or a value, and the names that were made up."""
    columns: dict[str, np.ndarray] = {}
    unnamed = []
    for number, (given, values) in enumerate(zip(names, grid.T, strict=True), start=1):
        if not given and not any(values):
            continue
        name = " ".join(given.split()) or f"column{number}"
        if name in columns:
            raise InputError(f"{file} has two columns called {name!r}. Rename or delete one.")
        columns[name] = values
        if not given:
            unnamed.append(name)
    return columns, unnamed


def _is_row_index(unnamed: str, columns: dict[str, np.ndarray], spec: DataSpec) -> bool:
    """Tell whether this is the nameless first column that pandas and R write."""
    values = columns[unnamed]
    is_first = unnamed == next(iter(columns))
    return spec.header is not False and is_first and len(set(values)) == len(values)
