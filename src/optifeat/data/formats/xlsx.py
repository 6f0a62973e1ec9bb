"""Excel workbooks."""

import io
import re
import statistics
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from optifeat.data.formats.grid import (
    SAMPLE_ROWS,
    Grid,
    Row,
    expected_names,
    read_grid,
    tidy,
    trimmed,
)
from optifeat.data.formats.unpack import UNPACK_ERRORS
from optifeat.data.limits import check_shape
from optifeat.data.numerals import UNITS
from optifeat.data.raw import RawTable, number_text
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError, suggest
from optifeat.wording import listed

# openpyxl has no error of its own for a broken file. An XML parser's is a SyntaxError.
_DAMAGE = (*UNPACK_ERRORS, LookupError, ValueError, TypeError, SyntaxError)
_FORMULA = re.compile(rb"</(\w+:)?f>")
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):\1(\d+)"')


def read_xlsx(content: bytes, name: str, spec: DataSpec, features: Sequence[str]) -> RawTable:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            sheet = _choose_sheet(_open(content, data_only=True), name, spec, features)
            values = list(_values(sheet))
            formats = _number_formats(sheet)
            xml = _xml_of(sheet, content)
            if _FORMULA.search(xml):
                _check_formulas(content, sheet, name)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name} is not a readable xlsx workbook. Save it anew.") from None
    width = max(map(len, values), default=0)
    check_shape(len(values), width, name)
    values = [row + [None] * (width - len(row)) for row in values]
    _fill_merged(values, xml)
    _pad_with_zeros(values, formats)
    mark = spec.decimal or "."
    rows = (
        Row(number, [_text(value, mark) for value in row])
        for number, row in enumerate(values, start=1)
    )
    notes = [f"Read the sheet {sheet.title!r} of {name}."]
    units = {number: unit for number, form in formats.items() if (unit := _unit_of(form))}
    grid = Grid(name, trimmed(rows, "row", notes), "row", notes, units=units)
    raw = read_grid(grid, spec, features)
    # A stored 1.234 is never a thousand and more, whatever the cells typed as text suggest.
    stored = {_text(value, mark) for row in values for value in row if isinstance(value, float)}
    fractions = {text for text in stored if mark in text}
    raw.decimal_marks = {n: mark for n, v in raw.columns.items() if not fractions.isdisjoint(v)}
    return raw


def _open(content: bytes, data_only: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs state a size that would cut the table short
    for cells in sheet.iter_rows(values_only=True):
        row = list(cells)
        while row and row[-1] is None:  # formatted but empty
            row.pop()
        yield row


def _number_formats(sheet: Any) -> dict[int, str]:
    """Return the format of most numbers at the top of each column, by the column's number."""
    formats: dict[int, list[str]] = {}
    for row in sheet.iter_rows(max_row=SAMPLE_ROWS):
        for cell in row:
            if type(cell.value) in (int, float):
                formats.setdefault(cell.column, []).append(cell.number_format)
    return {number: statistics.mode(used) for number, used in formats.items()}


def _unit_of(number_format: str) -> str:
    # In [$€-407] the dollar sign is syntax. A quoted or escaped % does not scale the number.
    shown = re.sub(r'\[\$|"\s*%\s*"|\\%', "", number_format)
    return next((unit for unit in UNITS if unit in shown), "")


def _pad_with_zeros(values: list[list[Any]], formats: dict[int, str]) -> None:
    """Write 501 as the 00501 that a format for postal codes shows."""
    for number, number_format in formats.items():
        if re.fullmatch("000+", number_format):
            for row in values:
                if type(row[number - 1]) is int:
                    row[number - 1] = str(row[number - 1]).zfill(len(number_format))


def _text(value: Any, decimal_mark: str = ".") -> str:
    if isinstance(value, float):
        return number_text(value).replace(".", decimal_mark)
    return "" if value is None else tidy(str(value))


def _choose_sheet(book: Any, name: str, spec: DataSpec, features: Sequence[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if spec.sheet in sheets:
        return sheets[spec.sheet]
    if spec.sheet is not None and not features:  # new rows come in a workbook of their own
        raise InputError(f"{name} has no sheet {spec.sheet!r}. {suggest(spec.sheet, sheets)}")
    tops = {
        title: {
            " ".join(_text(value).split())
            for row in islice(filter(None, _values(sheet)), SAMPLE_ROWS)
            for value in row
        }
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    filled = [title for title, top in tops.items() if any(top)]
    if not filled:
        raise InputError(f"{name} is empty. Check that it was saved in full.")
    expected = expected_names(spec, features)
    fitting = [title for title in filled if expected <= tops[title]] or filled
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets that could hold the table: "
            f"{listed(list(map(repr, fitting)))}. Name one with `sheet`."
        )
    return sheets[fitting[0]]


def _xml_of(sheet: Any, content: bytes) -> bytes:
    """Return the sheet as stored, for what openpyxl's fast mode does not tell."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read(sheet._worksheet_path)


def _fill_merged(values: list[list[Any]], xml: bytes) -> None:
    """Give a cell merged over several rows to each of them. Only the first holds its value."""
    from openpyxl.utils import column_index_from_string

    for letters, first, last in _MERGED_DOWN.findall(xml):
        column = column_index_from_string(letters.decode()) - 1
        rows = values[int(first) - 1 : int(last)]
        if rows and column < len(rows[0]):
            for row in rows:
                row[column] = rows[0][column]


def _check_formulas(content: bytes, sheet: Any, name: str) -> None:
    """Refuse formulas that no spreadsheet has computed, which would pass for missing values."""
    written = _open(content, data_only=False)[sheet.title]
    written.reset_dimensions()
    for formulas, results in zip(written.iter_rows(), sheet.iter_rows(), strict=True):
        for formula, result in zip(formulas, results, strict=True):
            # A formula whose result is empty text is marked as text.
            if formula.data_type == "f" and result.value is None and result.data_type == "n":
                raise InputError(
                    f"{name}, cell {formula.coordinate}, has a formula with no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
