"""Dates and times in their ordinary spellings, as days since 1970 in UTC."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

ORDERS = ("dmy", "mdy", "ymd")
# A spreadsheet's cell that has lost its format shows the days since 1900.
SERIAL, SERIAL_OF_1970 = re.compile(r"[1-7][0-9]{4}(\.[0-9]+)?"), 25569

_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)
# Others, such as 9999-12-31 and 0001-01-01, are what databases write for no date.
_YEARS = range(1500, 2500)
_ISO = re.compile(r"\d{4}-(\d\d-\d\d|W\d\d)|\d{8}T\d{4}")
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3},
    **{"bst": 1, "jst": 9, "aest": 10, "aedt": 11, "est": -5, "edt": -4, "cst": -6, "cdt": -5},
    **{"mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
# SAS puts a colon between the year and the time, and JavaScript the zone's name in brackets.
_TIME = re.compile(
    r"(?:^|(?<=\d)t|(?<=[a-z]\d{4}):|(?<=[a-z]\d\d):|,? (?:at |- )?)"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?(?![\d:])"
    rf"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>{'|'.join(_ZONES)})\b)?"
    r"(?: ?(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?: \(.*\))?"
)
_QUARTER = re.compile(r"(?P<year>\d{4})\W?q(?P<quarter>[1-4])|q(?P<first>[1-4])\W?(?P<last>\d{4})")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th|er)?|([^\W\d_]+)")
_MONTH_NAMES = """
    january januar janvier enero gennaio janeiro januari
    february februar février febrero febbraio fevereiro februari
    march märz mrz mars marzo março maart mrt
    april avril abril aprile
    may mai mayo maggio maio mei
    june juni juin junio giugno junho
    july juli juillet julio luglio julho
    august août agosto augustus
    september septembre septiembre settembre setembro
    october oktober octobre octubre ottobre outubro
    november novembre noviembre novembro
    december dezember décembre diciembre dicembre dezembro
"""
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES.strip().splitlines(), start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FILLERS = {"de", "of", *"年月日년월일"}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_MANY_YEARS = 12


class DateStyle(NamedTuple):
    order: str = "dmy"  # of day, month and year, where the text does not show it
    first_year: int = 1969  # of the hundred that two digits may stand for


_STYLES = list(map(DateStyle, ORDERS))


def to_days(text: str, style: DateStyle) -> float | None:
    """Return None for what is no date. A time with no date counts from the midnight of day 0."""
    day, time = _split(text)
    midnight = _midnight(day, style)
    return None if midnight is None else midnight + time


def to_text(days: float) -> str:
    """Write the date so that it sorts as text. A float holds its time to about a microsecond."""
    moment = _EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def is_date(text: str) -> bool:
    day = _split(text)[0]
    return any(_midnight(day, style) is not None for style in _STYLES)


def readings(
    texts: Collection[str], orders: Collection[str] = ORDERS
) -> dict[DateStyle, dict[str, float]]:
    """Return the different ways of reading the texts that make dates of the most of them."""
    parts = {text: _split(text) for text in texts}
    days = {day for day, _ in parts.values()}  # far fewer, where there are times

    def read(style: DateStyle) -> dict[str, int]:
        return {day: known for day in days if (known := _midnight(day, style)) is not None}

    found: dict[DateStyle, dict[str, int]] = {}
    for order in orders:
        style = DateStyle(order, _first_year(read(DateStyle(order)).values()))
        if (midnights := read(style)) not in found.values():
            found[style] = midnights
    most = max(map(len, found.values()))
    found = {style: own for style, own in found.items() if len(own) == most}
    return {
        style: {text: own[day] + time for text, (day, time) in parts.items() if day in own}
        for style, own in found.items()
        if len(found) == 1 or not _takes_days_for_years(style, own.values())
    }


def are_monthly(days: dict[str, float]) -> bool:
    """Tell whether these are the first days of more months than the days of a January could be."""
    return len(days) > 12 and all(_date(day).day == 1 for day in days.values())


def _date(days: float) -> date:
    return _EPOCH + days * _DAY


def _first_year(days: Collection[int]) -> int:
    """Place years of two digits side by side and near 2000, so that births in 45 to 99 are past."""
    years = sorted({_date(day).year % 100 for day in days}) or [0]
    before = [years[-1] - 100, *years[:-1]]
    gap, first = max((year - last, year) for last, year in zip(before, years, strict=True))
    middle = (first + (100 - gap) // 2) % 100
    return (2000 if middle <= 35 else 1900) + middle - 49


def _takes_days_for_years(style: DateStyle, days: Collection[int]) -> bool:
    years, of_month = ({getattr(_date(day), part) for day in days} for part in ("year", "day"))
    return style.order == "ymd" and len(years) >= max(_MANY_YEARS, len(of_month) + 1)


def _split(text: str) -> tuple[str, float]:
    """Return the text of the day, and the days from that day's midnight in UTC."""
    if _ISO.match(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            since = moment - datetime(moment.year, moment.month, moment.day, tzinfo=moment.tzinfo)
            return moment.date().isoformat(), (since - (moment.utcoffset() or timedelta())) / _DAY
    text = text.lower().replace("\u202f", " ")
    if not (time := _TIME.search(text)) or (hour := int(time["hour"])) > 24:
        return text, 0.0
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = 60 * _ZONES.get(time["zone"], 0)
    if time["sign"]:
        offset = int(f"{time['sign']}1") * (60 * int(time["hours"]) + int(time["minutes"] or 0))
    seconds = float((time["second"] or "0").replace(",", "."))
    since = timedelta(hours=hour, minutes=int(time["minute"]) - offset, seconds=seconds)
    return f"{text[: time.start()]} {text[time.end() :]}".strip() or "1970-01-01", since / _DAY


@lru_cache(maxsize=2**14)
def _midnight(text: str, style: DateStyle) -> int | None:
    with suppress(ValueError, OverflowError):
        if (day := _day(text, style)).year in _YEARS:
            return (day - _EPOCH).days
    return None


def _day(text: str, style: DateStyle) -> datetime:
    if found := _QUARTER.fullmatch(text):
        quarter = int(found["quarter"] or found["first"])
        return datetime(int(found["year"] or found["last"]), 3 * quarter - 2, 1)
    parts = _PART.findall(_WEEKDAY.sub("", text))
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word and word not in _FILLERS]
    if len(words) > 1 or not set(words) <= _MONTHS.keys() or ("," in text and not words):
        raise ValueError(text)
    given = dict(zip(_roles(text, numbers, bool(words), style.order), numbers, strict=True))
    if len(given["y"]) not in (2, 4) or any(len(given.get(role, "")) > 2 for role in "md"):
        raise ValueError(text)
    year = int(given["y"])
    if len(given["y"]) == 2:
        year = style.first_year + (year - style.first_year) % 100
    month = _MONTHS[words[0]] if words else int(given["m"])
    return datetime(year, month, int(given.get("d", 1)))


def _roles(text: str, numbers: list[str], has_month_name: bool, order: str) -> str:
    """Say which of year, month and day each number is. A year of four digits shows itself."""
    if re.fullmatch(r"\w+[-']\d\d", text) and has_month_name and len(numbers) == 1:
        return "y"  # Jan-24, as spreadsheets show a month
    lengths = list(map(len, numbers))
    lacks_day = 4 in lengths and len(numbers) + has_month_name == 2
    roles = "dmy" if has_month_name or lacks_day else order
    if lengths[:1] == [4]:
        roles = "ymd"
    roles = roles.replace("m", "") if has_month_name else roles
    return roles.replace("d", "") if lacks_day else roles
