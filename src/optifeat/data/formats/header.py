"""Finding the column names among the top rows of a table: below a title, on two rows, or absent."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from optifeat.data.formats.blocks import Row
from optifeat.data.numerals import is_number, parse
from optifeat.data.raw import BLANKS, NA_WORDS
from optifeat.data.spec import DataSpec
from optifeat.data.spelling import normalize_name
from optifeat.wording import listed

SAMPLE_ROWS = 200
# With fewer rows below it, a row of words cannot be told from the data.
_MIN_ROWS = 5
_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "text", "t", "time"}
_QUALTRICS_ID = '{"ImportId":'
_ORANGE_ROLES = re.compile(r"(\b(c|class|m|meta|i|ignore|w|weight|\S+=(\\ |\S)*)( +|$))*")


@dataclass
class Header:
    first: Row  # the table's first row, which gives its width
    names: list[str]  # empty where a column has none
    rows: list[Row] = field(default_factory=list)  # those that hold the names, if any do
    has_row_names: bool = False
    notes: list[str] = field(default_factory=list)
    # What Orange's header says of the columns.
    target: str | None = None
    nominal: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)


def is_position_name(name: str | None) -> bool:
    return bool(re.fullmatch(r"column[1-9][0-9]*", name or ""))


def expected_names(spec: DataSpec, features: Sequence[str]) -> set[str]:
    """Return the column names by which the header can be recognised."""
    return set(features) or ({spec.target} if spec.target else set())


def is_remark(row: Row, width: int) -> bool:
    return len(row.fields) == 1 < width and not is_number(row.fields[0])


def find_header(top: list[Row], spec: DataSpec, features: Sequence[str], place: str) -> Header:
    """Find the names in `top`, the first rows that are not blank. `place` is "line" or "row"."""
    expected = expected_names(spec, features)
    if _is_headerless(top, spec, expected, bool(features)):
        first = next((row for row in top if not re.match(r"#\s", row.fields[0])), top[0])
        header = Header(first, [""] * len(first.fields))
    else:
        start = _header_index(top, expected)
        header = _one_row(top[start:], place)
        if not header.has_row_names:
            header = (
                _three_rows(top[start : start + 3], place)
                or _two_rows(top, start, expected, bool(features), place)
                or header
            )
    return _noting_title(header, top, place)


def find_first_row(top: list[Row], place: str) -> Header:
    """Find the first row below the title of a table that has its names down the side."""
    return _noting_title(_one_row(top[_first_full_index(top) :], place), top, place)


def may_be_data(header: Header, expected: set[str]) -> bool:
    """Tell whether what was taken for the names has numbers, and nothing to show it is a header."""
    found = expected.intersection(header.names)
    if 1 < len(found) == len(expected) or not all(map(is_number, found)):
        return False
    return any(map(is_number, header.names))


def _noting_title(header: Header, top: list[Row], place: str) -> Header:
    if (position := (header.rows or [header.first])[0].position) > top[0].position:
        header.notes.insert(0, f"Skipped what is above {place} {position} as a title.")
    return header


def _names(row: Row) -> list[str]:
    return list(map(normalize_name, row.fields))


def _filled(row: Row) -> int:
    return len(row.fields) - row.fields.count("")


def _usual_filled(top: list[Row]) -> int:
    return Counter(map(_filled, top[:SAMPLE_ROWS])).most_common(1)[0][0]


def _is_headerless(top: list[Row], spec: DataSpec, expected: set[str], new_rows: bool) -> bool:
    if spec.header is not None and not new_rows:
        return not spec.header
    by_position = bool(expected) and all(map(is_position_name, expected)) and not spec.header
    return by_position and all(expected.isdisjoint(row.fields) for row in top[:SAMPLE_ROWS])


def _first_full_index(top: list[Row]) -> int:
    usual = _usual_filled(top)
    return next(index for index, row in enumerate(top) if _filled(row) > usual / 2)


def _header_index(top: list[Row], expected: set[str]) -> int:
    """Return how many rows of title or comment come before the column names."""
    usual = _usual_filled(top)
    candidates: list[int] = []
    for index, row in enumerate(top[:SAMPLE_ROWS]):
        has_numbers = any(map(is_number, row.fields))
        if _filled(row) > usual / 2 and not expected.isdisjoint(_names(row)):
            if candidates and has_numbers:
                break  # a label can be spelt like its column's name
            candidates.append(index)
            if _filled(row) >= usual - 1:  # a column of row names has no name
                break
        elif _filled(row) >= usual and (candidates or has_numbers):
            break  # the data have begun
    if candidates:  # a title may mention the target, but has fewer fields
        return max(candidates, key=lambda index: _filled(top[index]))
    return _first_full_index(top)


def _one_row(rows: list[Row], place: str) -> Header:
    first, *body = rows
    if not _has_row_names(first, body):
        return Header(first, _names(first), [first])
    note = (
        f"The header in {place} {first.position} is one name short, as R writes it, so the first "
        f"field of each row, such as {body[0].fields[0][:60]!r}, was taken as the row's name. If "
        "it is the last column that lacks a name, give it one."
    )
    first = Row(first.position, ["", *first.fields])
    return Header(first, _names(first), [first], has_row_names=True, notes=[note])


def _has_row_names(first: Row, below: list[Row]) -> bool:
    width = len(first.fields)
    body = [row.fields for row in below if not is_remark(row, width)]
    if not all(first.fields) or set(map(len, body)) != {width + 1}:
        return False
    names = {fields[0] for fields in body}
    # With measurements in front, it is more likely the last column that lacks its name.
    are_measurements = all(map(is_number, names)) and not "".join(names).isdigit()
    return len(names) == len(body) and not are_measurements and any(row[-1] for row in body)


def _three_rows(rows: list[Row], place: str) -> Header | None:
    """Return the header, if Qualtrics's questions or Orange's types and roles follow the names."""
    if len(rows) < 3:
        return None
    first, second, third = rows
    header = Header(first, _names(first), rows)
    if second.fields[0].startswith(_QUALTRICS_ID):  # the questions were deleted
        header.rows = rows[:2]
    elif not third.fields[0].startswith(_QUALTRICS_ID):
        if third.position > second.position + 1 and not all(
            map(_ORANGE_ROLES.fullmatch, third.fields)
        ):
            # No column has a role, so that row is blank.
            header.rows = [first, second, third := Row(second.position + 1, [])]
        if not _read_orange(header, *(_padded(row, len(first.fields)) for row in (second, third))):
            return None
    header.notes.append(
        f"Read {place}s {first.position} to {header.rows[-1].position} as one header."
    )
    return header


def _read_orange(header: Header, types: list[str], roles: list[str]) -> bool:
    """Add what Orange's rows say, if these are such. A type may be a list of the values."""
    if not all(kind in _ORANGE_TYPES or not kind or " " in kind for kind in types):
        return False
    # Rows of data may hold single letters too, but seldom beside gaps that a role leaves.
    is_spelt_out = not {"continuous", "discrete"}.isdisjoint(types) or "class" in roles
    is_short = "" in roles and "c" in roles and "d" in types
    if not (all(map(_ORANGE_ROLES.fullmatch, roles)) and (is_spelt_out or is_short)):
        return False
    for name, kind, role in zip(header.names, types, roles, strict=True):
        flags = {flag[0] for flag in role.split() if "=" not in flag}
        if kind in ("d", "discrete") or " " in kind:
            header.nominal.add(name)
        if flags:
            header.ignored.add(name)
        if "c" in flags:
            header.target = name
    return True


def _two_rows(
    top: list[Row], start: int, expected: set[str], new_rows: bool, place: str
) -> Header | None:
    """Return the header, if the row above or below `top[start]` belongs to it."""
    main = top[start]
    width = len(main.fields)
    is_used = [any(column) for column in _columns(top[start + 1 :], width)]
    upper, lower = (
        # A spreadsheet may leave off the empty fields at the end of a row.
        [row for row in rows if len(row.fields) > 1 and not any(row.fields[width:])]
        for rows in (top[:start][-1:], top[start + 1 : start + 2])
    )
    if upper and _completes(_padded(upper[0], width), _names(main), is_used, expected):
        rows = [upper[0], main]
    elif lower and _is_second_row(main, lower[0], top[start + 2 :], is_used, expected, new_rows):
        rows = [main, lower[0]]
    else:
        return None
    names = _joined(_padded(rows[0], width), _padded(rows[1], width), _names(main), expected)
    note = (
        f"Read {place}s {rows[0].position} and {rows[1].position} as one header, which names the "
        f"columns {listed([repr(name) for name in names if name])}."
    )
    return Header(main, names, rows, notes=[note])


def _padded(row: Row, width: int) -> list[str]:
    return (_names(row) + [""] * width)[:width]


def _columns(rows: list[Row], width: int) -> list[tuple[str, ...]]:
    padded = ((row.fields + [""] * width)[:width] for row in rows[:SAMPLE_ROWS])
    return list(zip(*padded, strict=True)) or [()] * width


def _has_repeats(names: list[str]) -> bool:
    given = list(filter(None, names))
    return len(set(given)) < len(given)


def _groups(upper: list[str], lower: list[str]) -> list[str]:
    """Spread each upper name over the lower names that it spans. Merging leaves those blank."""
    groups = upper.copy()
    for index in range(1, len(groups)):
        if not upper[index] and lower[index] and lower[index - 1]:
            groups[index] = groups[index - 1]
    return groups


def _completes(upper: list[str], names: list[str], is_used: list[bool], expected: set[str]) -> bool:
    """Tell whether a row that could be a title supplies what the names below it lack."""
    groups = _groups(upper, names)
    if _has_repeats(names):
        spans, counts = Counter(groups), Counter(names)
        pairs = [
            pair for pair in zip(groups, names, strict=True) if pair[1] and counts[pair[1]] > 1
        ]
        return len(set(pairs)) == len(pairs) and all(spans[group] > 1 for group, _ in pairs)
    lacking = [index for index, name in enumerate(names) if not name and is_used[index]]
    if any(upper[index] in expected for index in lacking):
        return True
    # Above a saved index, the first field is more likely a title.
    return _has_repeats(groups) and any(index and upper[index] for index in lacking)


def _is_second_row(
    main: Row, row: Row, below: list[Row], is_used: list[bool], expected: set[str], new_rows: bool
) -> bool:
    upper, lower = _names(main), _padded(row, len(main.fields))
    groups = _groups(upper, lower)
    spans = Counter(group for group, used in zip(groups, is_used, strict=True) if group and used)
    spanned = [name for group, name in zip(groups, lower, strict=True) if spans[group] > 1]
    alone = [(group, name) for group, name in zip(groups, lower, strict=True) if spans[group] == 1]
    columns = _columns(below, len(upper))
    # Merged fields: names under the groups, and under the other columns nothing new.
    if spanned and all(spanned) and alone and all(name in ("", group) for group, name in alone):
        # A row of data with no label, under a column with no name, has that shape too.
        is_data = any(
            text and (is_number(text) or text in column)
            for text, column in zip(lower, columns, strict=True)
        )
        if not is_data or _has_repeats(upper) or any(name for _, name in alone):
            return True
    if len(below) < _MIN_ROWS:
        return False
    words_above_numbers = 0
    for text, column in zip(lower, columns, strict=True):
        parsed = parse(set(column) - BLANKS)
        if parsed.numbers and not parsed.words and text not in BLANKS:
            if (own := parse([text])).numbers and own.is_measure == parsed.is_measure:
                return False
            words_above_numbers += len(own.words) + len(own.numbers)
    if new_rows:  # with no label to go by, one word may be a mistake in a row of data
        return words_above_numbers > 1 or (words_above_numbers == 1 and bool(spanned))
    targets = [index for index, name in enumerate(upper) if name in expected]
    if not (words_above_numbers and targets):
        return bool(words_above_numbers and spanned)
    label, labels = lower[targets[0]], columns[targets[0]]
    has_classes = len(set(labels)) < len(labels)
    return label in BLANKS or (has_classes and label not in {*labels, *NA_WORDS})


def _joined(upper: list[str], lower: list[str], main: list[str], expected: set[str]) -> list[str]:
    """Name a column in a group by its lower name, and add the group's if lower names repeat."""
    groups = _groups(upper, lower)
    spans = Counter(filter(None, groups))
    grouped = [name for group, name in zip(groups, lower, strict=True) if spans[group] > 1]
    alone = [own for group, own in zip(groups, main, strict=True) if spans[group] <= 1]
    needs_groups = _has_repeats(grouped + alone)
    names = []
    for group, name, own in zip(groups, lower, main, strict=True):
        both = normalize_name(f"{group} {name}")
        if spans[group] > 1:
            choices = [both] if needs_groups else [name, both]
        else:
            choices = [own, group, name, both]
        known = [one for one in (*choices, name) if one in expected]
        names.append(next(filter(None, known + choices), ""))
    return names
