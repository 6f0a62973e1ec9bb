"""Finding the table in rows of text cells: its title, its header and its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from optifeat.data.limits import check_shape
from optifeat.data.numerals import is_number
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError
from optifeat.wording import counted

SAMPLE_ROWS = 200
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u00ad\u200e\u200f\x1a\x00"))


class Row(NamedTuple):
    position: int
    cells: list[str]


@dataclass
class Grid:
    name: str
    rows: list[Row]
    position_name: str
    notes: list[str] = field(default_factory=list)
    # What to do about a row of the wrong length.
    remedy: str = "Correct or delete it."
    # The % or currency sign that a workbook shows, by the column's number from 1.
    units: dict[int, str] = field(default_factory=dict)


def tidy(text: str) -> str:
    """Give text that looks the same the same characters."""
    if text.isascii() and "\x1a" not in text and "\x00" not in text:
        return text
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).replace("\u00a0", " "))


def trimmed(rows: Iterable[Row], position_name: str, notes: list[str]) -> list[Row]:
    """Remove the spaces around cells, and point it out, since it may join two labels."""
    result, example = [], ""
    for position, cells in rows:
        bare = [cell.strip() for cell in cells]
        if not example and bare != cells:
            cell = next(cell for cell in cells if cell != cell.strip())
            example = f"{cell[:60]!r} in {position_name} {position}"
        result.append(Row(position, bare))
    if example:
        notes.append(f"Removed the spaces around cells such as {example}.")
    return result


def is_position_name(name: str | None) -> bool:
    return bool(re.fullmatch(r"column[1-9][0-9]*", name or ""))


def expected_names(spec: DataSpec, features: Sequence[str]) -> set[str]:
    """Return the column names by which the header can be recognised."""
    return set(features) or ({spec.target} if spec.target else set())


def read_grid(grid: Grid, spec: DataSpec, features: Sequence[str]) -> RawTable:
    """Read every cell as text. What the cells mean is decided once the columns have roles."""
    rows = [row for row in grid.rows if any(row.cells)]
    if not rows:
        raise InputError(f"{grid.name} is empty. Check that it was saved in full.")
    check_shape(len(rows), max(len(row.cells) for row in rows), grid.name)
    expected = expected_names(spec, features)
    headerless = _is_headerless(rows, spec, expected, bool(features))
    start = _first_data_row(rows) if headerless else _header_row(rows, expected)
    if start:
        grid.notes.append(f"Skipped what is above {_place(grid, rows[start])} as a title.")
    first, rows = rows[start], _without_footer(grid, rows[start:])
    if has_row_names := not headerless and _has_row_names(rows):
        grid.notes.append(
            f"The header in {_place(grid, first)} is one name short, as R writes it, so the first "
            f"cell of each row, such as {rows[1].cells[0][:60]!r}, was taken as the row's name. If "
            "it is the last column that lacks a name, give it one."
        )
        first = rows[0] = Row(first.position, ["", *first.cells])
    _check_widths(grid, rows)

    width = len(first.cells)
    names = [""] * width
    if not headerless:
        if spec.header is None:
            _check_is_header(grid, first, expected)
        names, rows = first.cells, _without_header(grid, rows)
    if not rows:
        raise InputError(f"{grid.name} has column names but no rows. Check that it is complete.")
    if features:  # a new row with every value missing is still a row
        inside = range(first.position, rows[-1].position)
        blank = [r for r in grid.rows if not any(r.cells) and len(r.cells) >= width]
        rows = sorted(rows + [row for row in blank if row.position in inside])
    cells = np.array([row.cells[:width] + [""] * (width - len(row.cells)) for row in rows], object)
    numbers = _column_numbers(grid, names, cells, keep_empty=headerless and bool(features))
    return RawTable(
        {name: cells[:, number - 1] for name, number in numbers.items()},
        untyped=set(numbers),
        shown_units={name: grid.units[n] for name, n in numbers.items() if n in grid.units},
        positions=np.array([row.position for row in rows]),
        position_name=grid.position_name,
        headerless=headerless,
        unnamed={name for name, n in numbers.items() if not (headerless or names[n - 1])},
        row_names={"column1"} if has_row_names else set(),
        notes=grid.notes,
    )


def _place(grid: Grid, row: Row) -> str:
    return f"{grid.position_name} {row.position}"


def _name(cell: str) -> str:
    return " ".join(cell.split())


def _names_in(row: Row, expected: set[str]) -> int:
    return len(expected.intersection(map(_name, row.cells)))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_headerless(rows: list[Row], spec: DataSpec, expected: set[str], new_rows: bool) -> bool:
    if spec.header is not None and not new_rows:
        return not spec.header
    by_position = bool(expected) and all(map(is_position_name, expected)) and not spec.header
    return by_position and not any(_names_in(row, expected) for row in rows[:SAMPLE_ROWS])


def _first_data_row(rows: list[Row]) -> int:
    return next((i for i, row in enumerate(rows) if not re.match(r"#\s", row.cells[0])), 0)


def _header_row(rows: list[Row], expected: set[str]) -> int:
    """Return how many rows of title or comment come before the column names."""
    sample = rows[:SAMPLE_ROWS]
    usual = Counter(map(_filled, sample)).most_common(1)[0][0]
    candidates: list[int] = []
    for index, row in enumerate(sample):
        has_numbers = any(map(is_number, row.cells))
        if _names_in(row, expected) and _filled(row) > usual / 2:
            if candidates and has_numbers:
                break  # a label can be spelt like its column's name
            candidates.append(index)
            if _filled(row) >= usual - 1:  # a column of row names has no name
                break
        elif _filled(row) >= usual and (candidates or has_numbers):
            break  # the data have begun
    if candidates:  # a title may mention the target, but has fewer cells
        return max(candidates, key=lambda index: _filled(sample[index]))
    return next(index for index, row in enumerate(sample) if _filled(row) > usual / 2)


def _without_footer(grid: Grid, rows: list[Row]) -> list[Row]:
    def is_remark(row: Row) -> bool:
        return len(row.cells) == 1 < len(rows[0].cells) and not is_number(row.cells[0])

    end = len(rows)
    while end > 2 and is_remark(rows[end - 1]):
        end -= 1
    if end < len(rows):
        grid.notes.append(
            f"Skipped {counted(len(rows) - end, 'remark')} below the table, from "
            f"{_place(grid, rows[end])}: {rows[end].cells[0][:60]!r}."
        )
    return rows[:end]


def _has_row_names(rows: list[Row]) -> bool:
    header, body = rows[0].cells, [row.cells for row in rows[1:]]
    if not all(header) or {len(cells) for cells in body} != {len(header) + 1}:
        return False
    names = {cells[0] for cells in body}
    # With measurements in front, it is more likely the last column that lacks its name.
    are_measurements = all(map(is_number, names)) and not "".join(names).isdigit()
    return len(names) == len(body) and not are_measurements and any(cells[-1] for cells in body)


def _check_widths(grid: Grid, rows: list[Row]) -> None:
    first = rows[0]
    # Empty cells beyond the last name are only trailing separators.
    needed = max(number for number, cell in enumerate(first.cells, start=1) if cell)
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    fewest = max(needed, min(usual, len(first.cells)))
    for row in rows:
        if len(row.cells) < fewest or any(row.cells[len(first.cells) :]):
            raise InputError(
                f"{grid.name}, {_place(grid, row)}, has {counted(len(row.cells), 'cell')} where "
                f"{_place(grid, first)} has {len(first.cells)}. {grid.remedy}"
            )


def _check_is_header(grid: Grid, row: Row, expected: set[str]) -> None:
    words = {name for name in expected if not is_number(name)}
    all_named = len(expected) > 1 and _names_in(row, expected) == len(expected)
    if not (_names_in(row, words) or all_named) and any(map(is_number, row.cells)):
        raise InputError(
            f"{grid.name}, {_place(grid, row)}, may be data or column names: it starts "
            f"{', '.join(filter(None, row.cells[:6]))}. For data, set `header: false`, which names "
            f"the columns column1 to column{len(row.cells)}. For names, set `header: true`."
        )


def _without_header(grid: Grid, rows: list[Row]) -> list[Row]:
    """Remove the column names, also where files were joined and they come again."""
    header, body = rows[0].cells, rows[1:]
    if all(is_number(cell) for cell in header if cell):
        return body  # a row of data can equal these
    if repeats := [row for row in body if row.cells == header]:
        place = _place(grid, repeats[0])
        grid.notes.append(f"Skipped the column names where they come again, first in {place}.")
    return [row for row in body if row.cells != header]


def _column_numbers(
    grid: Grid, names: list[str], cells: np.ndarray, keep_empty: bool
) -> dict[str, int]:
    """Name each column that has a name or a value, and give its number from 1."""
    numbers: dict[str, int] = {}
    for number, (given, values) in enumerate(zip(names, cells.T, strict=True), start=1):
        if not (given or keep_empty or any(values)):
            continue
        name = _name(given) or f"column{number}"
        if name in numbers:
            raise InputError(f"{grid.name} has two columns called {name!r}. Rename or delete one.")
        numbers[name] = number
    return numbers
