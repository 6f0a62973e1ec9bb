"""Numbers as people write them: either decimal mark, thousands separators, % and currencies."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from optifeat.data.raw import NA_WORDS
from optifeat.errors import InputError

_GROUPING = " '\u2019\u00a0\u202f\u2009"
# A currency's sign, perhaps with its country as in R$, or a code that spreadsheets offer.
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|zł|Kč|kr\\.?"
_UNIT = rf"%|(?:\b[A-Z]{{1,2}})?\$|[¢£¥฿\u20a0-\u20c0]|(?<![^\W\d])(?:{_CODES})(?![^\W\d])"
DASHES = ("-", "--", "\u2013", "\u2014")
# Among numbers these can mean nothing else. Compared in lower case.
_NOT_A_NUMBER = {*map(str.lower, NA_WORDS), "none", "n.a.", ".", *DASHES}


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
# The sign or bracket of a negative amount stands on either side of the unit.
_UNIT_FIRST = re.compile(rf"(?P<before>[-+\u2212(]?)\s*(?P<unit>{_UNIT})\s*(?P<after>.*)")
_UNIT_LAST = re.compile(rf"(?P<before>.*?\S)\s*(?P<unit>{_UNIT})\s*(?P<after>[-)]?)")
_ACCOUNTANTS_MINUS = re.compile(r"\((.+)\)|(.+)-|[-\u2212]\s(.+)")
_THREE_DIGIT_GROUPS = re.compile(r"-?(0|[1-9][0-9]{0,2}(\.[0-9]{3})?)")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("￥￡", "¥£")


class Parsed(NamedTuple):
    """The distinct texts of a column, sorted into numbers and the words that are not."""

    numbers: dict[str, str]  # each text without its unit
    unit: str
    words: list[str]


def is_number(text: str) -> bool:
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def to_number(text: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PYTHON[decimal]))


def plain_numbers(texts: Collection[str]) -> list[float] | None:
    """Convert texts that are all written as programs write numbers, far faster than `to_number`."""
    with suppress(ValueError):
        if _PLAIN_CHARACTERS.fullmatch("".join(texts)):
            return list(map(float, texts))
    return None


def numbers_and_words(texts: Collection[str]) -> Parsed:
    """Sort distinct texts. Marks of a missing number, such as NA and a dash, are neither.

    A unit counts only if all the numbers share it: 5% beside 5, or $5 beside €5, has no one scale.
    """
    if plain_numbers(texts) is not None:
        return Parsed(dict(zip(texts, texts, strict=True)), "", [])
    by_unit: dict[str, dict[str, str]] = {}
    for text in texts:
        bare, unit = (text, "") if is_number(text) else _without_unit(text)
        if bare:
            by_unit.setdefault(unit, {})[text] = bare
    usual = max(by_unit, key=lambda unit: len(by_unit[unit]), default="")
    numbers = by_unit.get(usual, {})
    words = [text for text in texts if text not in numbers and text.lower() not in _NOT_A_NUMBER]
    return Parsed(numbers, usual, words)


def unit_in(text: str) -> str:
    """Return the % or currency that a text shows, if any."""
    found = re.search(_UNIT, text)
    return found[0] if found else ""


def _without_unit(text: str) -> tuple[str, str]:
    """Split an amount such as $ (1,234.50) into -1,234.50 and $. Words give an empty number."""
    bare, unit = text.translate(_FULL_WIDTH), ""
    if parts := _UNIT_FIRST.fullmatch(bare) or _UNIT_LAST.fullmatch(bare):
        bare, unit = parts["before"] + parts["after"], parts["unit"]
    if bare in DASHES and unit not in ("", "%"):  # as accounting formats write zero
        return "0", unit
    if negative := _ACCOUNTANTS_MINUS.fullmatch(bare):
        bare = f"-{''.join(negative.groups('')).strip()}"
    return bare if is_number(bare) else "", unit


def could_be_thousands(texts: Iterable[str]) -> bool:
    """Tell whether the texts could all be whole numbers such as 5.415 and 351."""
    return all(map(_THREE_DIGIT_GROUPS.fullmatch, texts))


def decimal_marks(
    columns: dict[str, list[str]], stated: dict[str, str], expects_point: bool
) -> dict[str, str]:
    """Return each column's decimal mark: what its own texts show, or else what the others do."""
    marks = {name: mark_shown(name, texts, stated.get(name)) for name, texts in columns.items()}
    shown = {mark for mark in marks.values() if mark}
    if any("." in "".join(columns[name]) for name, mark in marks.items() if mark == ","):
        expects_point = False  # a text such as 1.234,5 shows what points are for
    return {
        name: mark or stated.get(name) or _likely_mark(name, columns[name], shown, expects_point)
        for name, mark in marks.items()
    }


def mark_shown(name: str, texts: list[str], stated: str | None = None) -> str | None:
    """Return the decimal mark, if only one of the two makes numbers of all the texts."""
    misfits = {
        mark: next((text for text in texts if not pattern.fullmatch(text)), None)
        for mark, pattern in _NUMBER.items()
    }
    if misfits["."] and misfits[","]:
        raise InputError(
            f"Column {name!r} mixes decimal points and commas: {misfits[',']!r} and "
            f"{misfits['.']!r}. Correct the values, or list the column under `nominal`."
        )
    if stated and misfits[stated]:
        raise InputError(
            f"Column {name!r} holds {misfits[stated]!r}, which is not a number with "
            f'`decimal: "{stated}"`. Correct the value or the setting.'
        )
    return "," if misfits["."] else "." if misfits[","] else None


def _likely_mark(name: str, texts: list[str], shown: set[str], expects_point: bool) -> str:
    """Settle a column that reads both ways, such as one of 1,234 and 5,678."""
    has_points = any("." in text for text in texts)
    # Decimal commas elsewhere say little about 1.234 in a file whose form suggests points.
    if shown == {"."} or (shown == {","} and not (has_points and expects_point)):
        return next(iter(shown))
    point_in_doubt = "," in shown or not expects_point
    doubtful = next((c for c in texts if "," in c or ("." in c and point_in_doubt)), None)
    if doubtful:
        raise InputError(
            f"{doubtful!r} in column {name!r} could have a decimal mark or a thousands separator. "
            'Say which mark is the decimal one, with `decimal: "."` or `decimal: ","`.'
        )
    return "."
