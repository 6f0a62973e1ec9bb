"""Numbers as people write them: decimal marks, units, bounds, and numbers that mark a gap."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from optifeat.data.raw import NA_WORDS, number_text
from optifeat.errors import InputError

_GROUPING = " '\u2019\u00a0\u202f\u2009"
# A currency's sign, perhaps with its country as in R$, or a code that spreadsheets offer.
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|zł|Kč|kr\\.?"
_UNIT = rf"%|(?:\b[A-Z]{{1,2}})?\$|[¢£¥฿\u20a0-\u20c0]|(?<![^\W\d])(?:{_CODES})(?![^\W\d])"
DASHES = ("-", "--", "\u2013", "\u2014")
# Among numbers these can mean nothing else. Compared in lower case.
_NOT_A_NUMBER = {*map(str.lower, NA_WORDS), "none", "nat", "n.a.", ".", *DASHES}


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
# Such as 5 kg and 37°C. Other single letters, and th or pm, more likely end a code, rank or time.
_MEASURE = re.compile(
    r"(?P<number>.*\d)(?: ?(?!(?:st|nd|rd|th|[aApP][mM])$)(?P<long>[^\W\d_][^\d\s]{1,11}|°[CF]?)"
    r"| ?(?P<short>[ghlms])| (?P<letter>[^\W\d_]))"
)
_BOUND = re.compile(r"^(?:[<>]=?|[≤≥]) ?|(?<=\d)\+(?= |$)")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("￥￡", "¥£")
# What surveys, instruments and databases write for no value: -999, 9998, -99.9, the ends of a type.
_MARK = re.compile(
    r"-[19]|-?(9{2,}[78]?(\.(9+|25))?|8{3,}|7{3,}|3276[78]|65535|214748364[78]|4294967295)"
)
# Rasters and NetCDF fill their gaps with numbers such as -3.4e38, 9.97e36 and 1e20.
_LEAST_FILL_VALUE, _FILL_TO_REAL = 9.9e19, 1e6
_MOST_MARKS = 3  # at each end of a column
_LEAST_OTHER_ROWS, _FEWEST_MEASURED, _SAMPLE_ROWS = 5, 10, 1000


class Parsed(NamedTuple):
    """The distinct texts of a column, sorted into numbers and the words that are not."""

    numbers: dict[str, str]  # each text without its unit and its sign of a bound
    unit: str = ""
    words: Sequence[str] = ()
    bounds: Sequence[str] = ()  # those of the numbers that are written as in <0.1
    other_units: Collection[str] = ()  # of those words that are amounts too

    @property
    def is_measure(self) -> bool:
        """Whether the unit is a word such as kg, and neither % nor a currency."""
        return bool(self.unit) and not re.fullmatch(_UNIT, self.unit)


def is_number(text: str) -> bool:
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def is_gap(text: str) -> bool:
    """Tell whether a text means no value, if it stands among numbers or dates."""
    return text.lower() in _NOT_A_NUMBER


def to_number(text: str, decimal: str) -> float | None:
    if not _NUMBER[decimal].fullmatch(text):
        return None
    return float(text.translate(_TO_PYTHON[decimal]))


def to_any_number(text: str) -> float | None:
    """Read a number by the decimal point if that fits, or else by the comma."""
    number = to_number(text, ".")
    return to_number(text, ",") if number is None and "," in text else number


def plain_numbers(texts: Collection[str]) -> list[float] | None:
    """Convert texts that are all written as programs write numbers, far faster than `to_number`."""
    with suppress(ValueError):
        if _PLAIN_CHARACTERS.fullmatch("".join(texts)):
            return list(map(float, texts))
    return None


def parse(texts: Collection[str]) -> Parsed:
    """Sort distinct texts. Marks of a missing number, such as NA and a dash, are neither.

    The numbers are those with the most usual unit: 5% beside 5, or $5 beside €5, has no one scale.
    """
    if plain_numbers(texts) is not None:
        return Parsed(dict(zip(texts, texts, strict=True)))
    by_unit: dict[str, dict[str, str]] = {}
    bounds = []
    for text in texts:
        bare, unit = text, ""
        if not is_number(text):
            unbounded = _BOUND.sub("", text.translate(_FULL_WIDTH), count=1)
            bare, unit = _without_unit(unbounded)
            bounds += [text] * (len(unbounded) < len(text))
        if bare:
            by_unit.setdefault(unit, {})[text] = bare
    usual = max(by_unit, key=lambda unit: len(by_unit[unit]), default="")
    numbers = by_unit.pop(usual, {})
    if list(by_unit.get("", ())) == ["0"]:  # which needs no unit
        numbers |= by_unit.pop("")
    words = [text for text in texts if text not in numbers and not is_gap(text)]
    return Parsed(numbers, usual, words, [text for text in bounds if text in numbers], [*by_unit])


def unit_in(text: str) -> str:
    """Return the % or currency that a text shows, if any."""
    found = re.search(_UNIT, text)
    return found[0] if found else ""


def _without_unit(text: str) -> tuple[str, str]:
    """Split an amount such as $ (1,234.50) into -1,234.50 and $. Words give an empty number."""
    bare, unit = text, ""
    if parts := _UNIT_FIRST.fullmatch(text) or _UNIT_LAST.fullmatch(text):
        bare, unit = parts["before"] + parts["after"], parts["unit"]
    elif parts := _MEASURE.fullmatch(text):
        bare, unit = parts["number"], (parts["long"] or parts["short"] or parts["letter"]).lower()
        unit = re.sub(r"(?<=\w\w)s$", "", unit)  # 1 year, 2 years
    if bare in DASHES and unit not in ("", "%"):  # as accounting formats write zero
        return "0", unit
    if negative := _ACCOUNTANTS_MINUS.fullmatch(bare):
        bare = f"-{''.join(negative.groups('')).strip()}"
    return bare if is_number(bare) else "", unit


def misfit(texts: Collection[str], decimal: str) -> str | None:
    """Return the first text that is no number with this decimal mark."""
    return next((text for text in texts if not _NUMBER[decimal].fullmatch(text)), None)


def mark_shown(name: str, texts: Collection[str]) -> str:
    """Return the decimal mark, if only one of the two makes numbers of all the texts."""
    not_by_point, not_by_comma = misfit(texts, "."), misfit(texts, ",")
    if not_by_point and not_by_comma:
        raise InputError(
            f"Column {name!r} mixes decimal points and commas: {not_by_comma!r} and "
            f"{not_by_point!r}. Correct the values, or list the column under `nominal`."
        )
    return "," if not_by_point else "." if not_by_comma else ""


def missing_marks(values: np.ndarray, known: tuple[float, float] | None = None) -> list[float]:
    """Return the numbers that stand for no value: they look the part, and lie apart from the rest.

    `known` is the range of the real values, where training has shown it.
    """
    others, suspects = values, []
    for end in (np.fmin, np.fmax):
        for _ in range(_MOST_MARKS):
            if not (len(others) and _looks_like_mark(extreme := float(end.reduce(others)))):
                break
            suspects.append(extreme)
            others = others[others != extreme]
    if not suspects:
        return []
    others = others[~np.isnan(others)]
    if known is None and len(others) < _LEAST_OTHER_ROWS:
        return []
    low, high = known or (others.min(), others.max())

    def is_mark(suspect: float) -> bool:
        if abs(suspect) >= _LEAST_FILL_VALUE:
            return abs(suspect) > _FILL_TO_REAL * max(abs(low), abs(high))
        if abs(suspect) in (9, 99) and np.count_nonzero(values == suspect) == 1:
            return False  # among counts, one may be 99 by chance
        if suspect == -1 and len(np.unique(others[:_SAMPLE_ROWS])) < _FEWEST_MEASURED:
            return False  # one code among others
        is_apart = max(low - suspect, suspect - high) > high - low
        return low < high and (is_apart or (suspect < -9 and low >= 0))

    return list(filter(is_mark, suspects))


def _looks_like_mark(number: float) -> bool:
    return abs(number) >= _LEAST_FILL_VALUE or bool(_MARK.fullmatch(number_text(number)))
