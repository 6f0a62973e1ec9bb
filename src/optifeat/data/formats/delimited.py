"""CSV and its relatives, as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from optifeat.data.formats.grid import (
    SAMPLE_ROWS,
    Grid,
    Row,
    expected_names,
    read_grid,
    tidy,
    trimmed,
)
from optifeat.data.formats.text import Text
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

# In order of preference: where semicolons and commas both fit, the commas are decimal marks.
_SEPARATORS = ("\t", ";", ",", "|", " ")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')


def read_delimited(text: Text, spec: DataSpec, features: Sequence[str]) -> RawTable:
    separator = spec.separator or _find_separator(
        text, expected_names(spec, features), len(features) == 1
    )
    notes = [*text.notes, f"Read {text.name} as text with {separator!r} between the cells."]
    rows = trimmed(_rows(text, separator), "line", notes)
    widths = {len(row.cells) for row in rows if any(row.cells)}
    if widths == {1} and len(features) != 1:
        raise InputError(
            f"{text.name} has only one column when split at {separator!r}. Name the character "
            "between its cells with `separator`."
        )
    remedy = (
        f"Correct or delete the line, quote cells that contain {separator!r}, or name the right "
        "`separator`."
    )
    raw = read_grid(Grid(text.name, rows, "line", notes, remedy), spec, features)
    raw.expects_decimal_point = separator != ";"
    raw.comma_separated = separator == ","
    return raw


def _rows(text: Text, separator: str) -> Iterator[Row]:
    lines = (_parsable(line, separator) for line in text.lines())
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{text.name}, line {line}: a quoted cell is not closed where it should end, or a cell "
            f"has over {csv.field_size_limit():,} characters. Close it, and write a quote inside "
            'it as "".'
        ) from None


def _parsable(line: str, separator: str) -> str:
    if _EXCEL_HINT.fullmatch(line):
        return "\n"
    line = tidy(line)
    if separator == " ":
        return line.replace("\t", " ").strip() + "\n"
    if '" ' in line:  # strict parsing refuses spaces after a closing quote
        between = re.escape(separator)
        line = re.sub(rf'((?<!")"|(?<![^{between}])"") +(?={between}|$)', r"\1", line)
    return line


def _find_separator(text: Text, expected: set[str], one_column: bool) -> str:
    """Return the separator that frees an expected name and splits the most rows alike."""
    first_line = text.lines().readline()
    if hint := _EXCEL_HINT.fullmatch(first_line):
        return hint[1]
    if expected == {tidy(first_line).strip().strip('"')} and one_column:
        return _SEPARATORS[0]  # one column: spaces and commas belong to its cells

    def fit(separator: str) -> tuple[bool, bool, int]:
        named = False
        widths: Counter[int] = Counter()
        with suppress(InputError):  # quotes seldom pair up under the wrong separator
            filled = (row for row in _rows(text, separator) if "".join(row.cells).strip())
            for row in islice(filled, SAMPLE_ROWS):
                widths[len(row.cells)] += 1
                named |= len(row.cells) > 1 and not expected.isdisjoint(map(str.strip, row.cells))
        split = [count for width, count in widths.items() if width > 1]
        splits_most = sum(split) > widths[1]
        # Spaces also occur inside cells, so they count only when nothing else fits.
        return named and separator != " ", splits_most and separator != " ", max(split, default=0)

    return max(_SEPARATORS, key=fit)
