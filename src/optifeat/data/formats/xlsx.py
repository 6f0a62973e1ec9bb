"""Excel workbooks."""

import io
import re
import statistics
import warnings
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from optifeat.data.formats.blocks import Block, Row
from optifeat.data.formats.header import SAMPLE_ROWS, expected_names
from optifeat.data.formats.rows import RowSource, read_rows
from optifeat.data.formats.unpack import UNPACK_ERRORS
from optifeat.data.limits import check_shape
from optifeat.data.numerals import unit_in
from optifeat.data.raw import RawTable, number_text
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import normalize, normalize_name
from optifeat.errors import InputError, suggest
from optifeat.wording import counted, listed

# openpyxl has no error of its own for a broken file. An XML parser's is a SyntaxError.
_DAMAGE = (*UNPACK_ERRORS, LookupError, ValueError, TypeError, SyntaxError, StopIteration)
_FORMULA = re.compile(rb"</(\w+:)?f>")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_HIDDEN = re.compile(rb"""<(?:\w+:)?(row|col)( [^>]*\bhidden=["'](?:1|true)[^>]*)>""")
_STRICT = b"http://purl.oclc.org/ooxml/"
_MOST_COLUMNS = 16_384
# A lone value beyond this many empty rows or columns is no part of the table.
_FAR = 100

# By row and then by column, both from 1. Only what is filled is held, so distance costs nothing.
_Values = dict[int, dict[int, Any]]


class _Sheet(NamedTuple):
    title: str
    values: _Values
    number_formats: dict[int, str]  # of most numbers in each column of the finished table
    hidden_rows: set[int]
    hidden_columns: set[int]


def read_xlsx(content: bytes, name: str, spec: DataSpec, features: Sequence[str]) -> RawTable:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            sheet = _load(_transitional(content), name, spec, features)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name} is not a readable xlsx workbook. Save it anew.") from None
    values, formats = sheet.values, sheet.number_formats
    notes = [f"Read the sheet {sheet.title!r} of {name}.", *_remove_strays(values)]
    width = max(map(max, values.values()), default=0)
    # Among new rows, one with every value missing still counts.
    numbers = range(1, max(values, default=0) + 1) if features else sorted(values)
    check_shape(len(numbers), width, name)
    hidden_samples, hidden_features = sheet.hidden_rows, sheet.hidden_columns
    if spec.transpose:
        hidden_samples, hidden_features = hidden_features, hidden_samples
    about = defaultdict(
        dict, {number: {"unit": _unit_of(form)} for number, form in formats.items()}
    )
    for number in hidden_features:
        about[number]["unfit"] = "for being hidden"
    mark: str = spec.decimal or "."

    def row(number: int) -> Row:
        fields = [""] * width
        for column, value in values.get(number, {}).items():
            feature = number if spec.transpose else column
            text = fields[column - 1] = _text(value, mark, formats.get(feature, ""))
            # A stored 1.234 is never a thousand and more, whatever values typed as text suggest.
            if isinstance(value, float) and mark in text:
                about[feature]["decimal"] = mark
        return Row(number, fields)

    blocks = list(Block.of_rows(map(row, numbers)))
    source = RowSource(name, lambda: blocks, len(numbers) * width, "row", notes, about=about)
    return _without_hidden(read_rows(source, spec, features, ()), hidden_samples, name, spec)


def _without_hidden(raw: RawTable, hidden: set[int], name: str, spec: DataSpec) -> RawTable:
    """A filter may have been set to choose the rows, or merely left on."""
    is_hidden = np.isin(np.asarray(raw.positions), list(hidden))
    if spec.hidden_rows == "read" or not is_hidden.any():
        return raw
    count = counted(int(is_hidden.sum()), f"hidden {raw.position_name}")
    found = f"{count} of {len(raw):,}, first {raw.place(int(is_hidden.argmax()))}"
    if spec.hidden_rows is None or is_hidden.all():
        raise InputError(
            f"{name} has {found}. Say whether they belong to the table, with `hidden_rows: read` "
            "or `hidden_rows: skip`, or show or delete them in the workbook."
        )
    raw.actions.add(f"Left out {found}, as `hidden_rows` asks.")
    return raw.only(~is_hidden)


def _transitional(content: bytes) -> bytes:
    """Give a strict workbook the usual namespaces. openpyxl finds no sheet under its own."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _STRICT not in archive.read("_rels/.rels"):
            return content
        with zipfile.ZipFile(converted := io.BytesIO(), "w") as copy:
            for part in archive.namelist():
                usual = rb"http://schemas.openxmlformats.org/\1/2006/"
                copy.writestr(part, re.sub(_STRICT + rb"(\w+)/", usual, archive.read(part)))
    return converted.getvalue()


def _load(content: bytes, name: str, spec: DataSpec, features: Sequence[str]) -> _Sheet:
    sheet = _choose_sheet(_open(content, data_only=True), name, spec, features)
    values: _Values = defaultdict(dict)
    formats: dict[int, list[str]] = defaultdict(list)
    empty_texts = set()
    for row in _stored_rows(sheet):
        for stored in row:
            if stored.value is None:
                empty_texts.add(stored.coordinate)
                continue
            values[stored.row][stored.column] = stored.value
            if type(stored.value) in (int, float):
                seen = formats[stored.row if spec.transpose else stored.column]
                if len(seen) < SAMPLE_ROWS:
                    seen.append(stored.number_format)
    values = dict(values)
    # openpyxl's fast mode tells nothing of formulas beside their results, merging or hiding.
    xml = _xml_of_sheet(content, sheet.title)
    if _FORMULA.search(xml):
        _check_formulas(_open(content, data_only=False)[sheet.title], values, empty_texts, name)
    _fill_merged(values, xml, spec.transpose)
    hidden: dict[bytes, set[int]] = {b"row": set(), b"col": set()}
    for tag, attributes in _HIDDEN.findall(xml):
        ends = [int(end) for end in re.findall(rb"\b(?:r|min|max)=.(\d+)", attributes)] or [0]
        hidden[tag].update(range(min(ends), min(max(ends), min(ends) + _MOST_COLUMNS) + 1))
    usual = {number: statistics.mode(seen) for number, seen in formats.items()}
    return _Sheet(sheet.title, values, usual, hidden[b"row"], hidden[b"col"])


def _xml_of_sheet(content: bytes, title: str) -> bytes:
    from openpyxl.packaging.relationship import get_dependents, get_rels_path

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = get_dependents(archive, "_rels/.rels")
        book = next(part.target for part in parts if part.Type.endswith("/officeDocument"))
        sheets = ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet")
        (own,) = (sheet.attrib for sheet in sheets if sheet.get("name") == title)
        (key,) = (value for attribute, value in own.items() if attribute.endswith("}id"))
        return archive.read(get_dependents(archive, get_rels_path(book)).get(key).target)


def _open(content: bytes, data_only: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)


def _stored_rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield openpyxl's cells that have a value, or whose value is empty text."""
    sheet.reset_dimensions()  # some programs state a size that would cut the table short
    for row in filter(None, sheet.iter_rows()):
        if stored := [one for one in row if one.value is not None or one.data_type != "n"]:
            yield stored


def _choose_sheet(book: Any, name: str, spec: DataSpec, features: Sequence[str]) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if spec.sheet in sheets:
        return sheets[spec.sheet]
    if spec.sheet is not None and not features:  # new rows come in a workbook of their own
        raise InputError(f"{name} has no sheet {spec.sheet!r}. {suggest(spec.sheet, sheets)}")
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if len(visible) == 1:
        return sheets[visible[0]]
    # A transposed table has its names down the side.
    max_rows = None if spec.transpose else SAMPLE_ROWS
    texts = {
        title: {
            normalize_name(_text(stored.value))
            for row in islice(_stored_rows(sheets[title]), max_rows)
            for stored in row
        }
        for title in visible
    }
    filled = [title for title in visible if any(texts[title])]
    if not filled:
        raise InputError(f"{name} is empty. Check that it was saved in full.")
    expected = expected_names(spec, features)
    fitting = [title for title in filled if expected <= texts[title]] or filled
    if len(fitting) > 1:
        raise InputError(
            f"{name} has several sheets that could hold the table: "
            f"{listed(list(map(repr, fitting)))}. Name one with `sheet`."
        )
    return sheets[fitting[0]]


def _check_formulas(written: Any, results: _Values, empty_texts: set[str], name: str) -> None:
    """Refuse formulas that no spreadsheet has computed, which would pass for missing values."""
    for row in _stored_rows(written):
        for stored in row:
            has_value = stored.column in results.get(stored.row, ())
            if stored.data_type == "f" and not has_value and stored.coordinate not in empty_texts:
                raise InputError(
                    f"{name}, cell {stored.coordinate}, has a formula with no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )


def _fill_merged(values: _Values, xml: bytes, transpose: bool) -> None:
    """Give a value that is merged over several samples to each. Only the first holds it."""
    from openpyxl.utils import range_boundaries

    last_row, last_column = max(values, default=0), max(map(max, values.values()), default=0)
    for reference in _MERGED.findall(xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        if (value := values.get(top, {}).get(left)) is None:
            continue
        if not transpose and left == right:
            for row in range(top, min(bottom, last_row) + 1):
                values.setdefault(row, {})[left] = value
        elif transpose and top == bottom and left > min(values[top]):  # else a title
            values[top].update(dict.fromkeys(range(left, min(right, last_column) + 1), value))


def _remove_strays(values: _Values) -> list[str]:
    """Delete the lone values that lie far below or far beside all the others, and say so."""
    from openpyxl.utils import get_column_letter

    far_rows = _far_and_lone({number: len(row) for number, row in values.items()})
    far_columns = _far_and_lone(Counter(column for row in values.values() for column in row))
    strays = [
        (number, column)
        for number, row in values.items()
        for column in (list(row) if number in far_rows else far_columns.intersection(row))
    ]
    if not strays:
        return []
    number, column = min(strays)
    first = f"{_text(values[number][column])[:60]!r} in {get_column_letter(column)}{number}"
    for number, column in strays:
        del values[number][column]
        if not values[number]:
            del values[number]
    return [f"Skipped {counted(len(strays), 'stray value')} far from the table, first {first}."]


def _far_and_lone(counts: dict[int, int]) -> set[int]:
    """Return the last rows or columns, if they have one value each and a wide gap before them."""
    last_full = max((number for number, count in counts.items() if count > 1), default=None)
    if last_full is None:
        return set()
    rest = sorted(number for number in counts if number >= last_full)
    start = next((after for before, after in pairwise(rest) if after - before > _FAR), None)
    return {number for number in rest if start and number >= start}


def _unit_of(number_format: str) -> str:
    # In [$€-407] the dollar sign is syntax, and _€ leaves a space as wide as a €. A quoted or
    # escaped % does not scale the number.
    return unit_in(re.sub(r'\[\$|_.|"\s*%\s*"|\\%', "", number_format).replace("\\", ""))


def _text(value: Any, decimal_mark: str = ".", number_format: str = "") -> str:
    if isinstance(value, float):
        return number_text(value).replace(".", decimal_mark)
    if type(value) is int and re.fullmatch("000+", number_format):
        return str(value).zfill(len(number_format))  # as a format for postal codes shows 00501
    return "" if value is None else normalize(str(value))
