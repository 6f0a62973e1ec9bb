"""Numbers as people write them: either decimal mark, thousands separators, % and currencies."""

import re
from collections.abc import Iterable
from contextlib import suppress

from optifeat.errors import InputError

_GROUPING = " '\u2019\u00a0\u202f\u2009"
UNITS = "%$€£¥"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUPING}][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    digits = rf"(?:(?:[0-9]+|{grouped}|{indian})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return re.compile(rf"[-+\u2212]?(?:{digits}(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PYTHON = {
    ".": str.maketrans("\u2212", "-", "," + _GROUPING),
    ",": str.maketrans("\u2212,", "-.", "." + _GROUPING),
}
_PLAIN_CHARACTERS = re.compile(r"[-+.0-9eE]*")
_UNIT = re.compile(rf"^([-+\u2212]?)[{UNITS}]\s?|\s?[{UNITS}]$")
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-")
_THREE_DIGIT_GROUPS = re.compile(r"-?(0|[1-9][0-9]{0,2}(\.[0-9]{3})?)")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def to_number(cell: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(cell):
        return None
    return float(cell.translate(_TO_PYTHON[decimal]))


def plain_numbers(cells: list[str]) -> list[float] | None:
    """Convert cells that are all written as programs write numbers, far faster than `to_number`."""
    with suppress(ValueError):
        if _PLAIN_CHARACTERS.fullmatch("".join(cells)):
            return list(map(float, cells))
    return None


def bare_numbers(cells: list[str]) -> tuple[dict[str, str], str]:
    """Map the cells that are numbers to their text without a unit, and return that unit.

    A unit counts only if all the numbers share it: 5% beside 5, or $5 beside €5, has no one scale.
    """
    by_unit: dict[str, dict[str, str]] = {}
    for cell in cells:
        if is_number(cell):
            by_unit.setdefault("", {})[cell] = cell
        elif is_number(bare := _UNIT.sub(r"\1", _with_minus(cell.translate(_FULL_WIDTH)), count=1)):
            unit = next((symbol for symbol in UNITS if symbol in cell), "")
            by_unit.setdefault(unit, {})[cell] = bare
    usual = max(by_unit, key=lambda unit: len(by_unit[unit]), default="")
    return by_unit.get(usual, {}), usual


def _with_minus(cell: str) -> str:
    negative = _ACCOUNTANTS_MINUS.fullmatch(cell)
    return f"-{negative[1] or negative[2]}" if negative else cell


def could_be_thousands(cells: Iterable[str]) -> bool:
    """Tell whether the cells could all be whole numbers such as 5.415 and 351."""
    return all(map(_THREE_DIGIT_GROUPS.fullmatch, cells))


def decimal_marks(
    columns: dict[str, list[str]], stated: dict[str, str], expects_point: bool
) -> dict[str, str]:
    """Return each column's decimal mark: what its own cells show, or else what the others do."""
    marks = {name: mark_shown(name, cells, stated.get(name)) for name, cells in columns.items()}
    shown = {mark for mark in marks.values() if mark}
    if any("." in "".join(columns[name]) for name, mark in marks.items() if mark == ","):
        expects_point = False  # a cell such as 1.234,5 shows what points are for
    return {
        name: mark or stated.get(name) or _likely_mark(name, columns[name], shown, expects_point)
        for name, mark in marks.items()
    }


def mark_shown(name: str, cells: list[str], stated: str | None = None) -> str | None:
    """Return the decimal mark, if only one of the two makes numbers of all the cells."""
    misfits = {
        mark: next((cell for cell in cells if not pattern.fullmatch(cell)), None)
        for mark, pattern in _NUMBER.items()
    }
    if misfits["."] and misfits[","]:
        raise InputError(
            f"Column {name!r} mixes decimal points and commas: {misfits[',']!r} and "
            f"{misfits['.']!r}. Correct the cells, or list the column under `nominal`."
        )
    if stated and misfits[stated]:
        raise InputError(
            f"Column {name!r} holds {misfits[stated]!r}, which is not a number with "
            f'`decimal: "{stated}"`. Correct the cell or the setting.'
        )
    return "," if misfits["."] else "." if misfits[","] else None


def _likely_mark(name: str, cells: list[str], shown: set[str], expects_point: bool) -> str:
    """Settle a column that reads both ways, such as one of 1,234 and 5,678."""
    has_points = any("." in cell for cell in cells)
    # Decimal commas elsewhere say little about 1.234 in a file whose form suggests points.
    if shown == {"."} or (shown == {","} and not (has_points and expects_point)):
        return next(iter(shown))
    point_in_doubt = "," in shown or not expects_point
    doubtful = next((c for c in cells if "," in c or ("." in c and point_in_doubt)), None)
    if doubtful:
        raise InputError(
            f"{doubtful!r} in column {name!r} could have a decimal mark or a thousands separator. "
            'Say which mark is the decimal one, with `decimal: "."` or `decimal: ","`.'
        )
    return "."
