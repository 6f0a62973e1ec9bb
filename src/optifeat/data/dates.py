"""Reading dates and times in their ordinary spellings."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

from dateutil import parser

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "dmy", "mdy", "ymd"

Reading = dict[str, datetime]

_ISO = re.compile(r"\d{4}-(\d\d-\d\d|W\d\d)")
_TIME = re.compile(
    r"(?:T|,? (?:at )?)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)?"
    r" ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?)$",
    re.IGNORECASE,
)
_QUARTER = re.compile(r"(?P<year>\d{4})\W?q(?P<quarter>[1-4])|q(?P<first>[1-4])\W?(?P<last>\d{4})")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_]+)")
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_LAST_SHORT_YEAR = 68  # is 2068, and 69 is 1969, as in C's strptime
_MANY_YEARS = 12


def readings(texts: Collection[str]) -> list[Reading]:
    """Return each different way in which all the texts can be read as dates."""
    if all(map(_ISO.match, texts)):
        with suppress(ValueError):
            return [{text: _in_utc(datetime.fromisoformat(text)) for text in texts}]
    found: list[Reading] = []
    for convention in (DAY_FIRST, MONTH_FIRST, YEAR_FIRST):
        with suppress(ValueError):
            reading = _read(texts, convention)
            is_far_fetched = convention == YEAR_FIRST and found and _takes_days_for_years(reading)
            if reading not in found and not is_far_fetched:
                found.append(reading)
    return found


def _takes_days_for_years(reading: Reading) -> bool:
    years, days = ({getattr(one, part) for one in reading.values()} for part in ("year", "day"))
    return len(years) >= max(_MANY_YEARS, len(days) + 1)


def _read(texts: Collection[str], convention: str) -> Reading:
    days: dict[str, datetime] = {}
    times: dict[str, timedelta] = {"": timedelta()}
    reading = {}
    for text in texts:
        day, time = (*_TIME.split(text), "")[:2]
        if day not in days:
            days[day] = datetime.combine(_day(day, convention), datetime.min.time())
        if time not in times:
            midnight = datetime(2000, 1, 1)
            times[time] = _in_utc(parser.parse(time, default=midnight)) - midnight
        reading[text] = days[day] + times[time]
    return reading


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())


def _day(text: str, convention: str) -> date:
    if _ISO.fullmatch(text):
        return date.fromisoformat(text)
    if found := _QUARTER.fullmatch(text.lower()):
        quarter = int(found["quarter"] or found["first"])
        return date(int(found["year"] or found["last"]), 3 * quarter - 2, 1)
    parts = _PART.findall(_WEEKDAY.sub("", text.lower()))
    numbers = [number for number, _ in parts if number]
    words = [word for _, word in parts if word]
    roles = _roles(numbers, bool(words), convention)
    if len(words) > 1 or not set(words) <= _MONTHS.keys() or len(roles) != len(numbers):
        raise ValueError(text)
    given = dict(zip(roles, numbers, strict=True))
    if len(given["y"]) not in (2, 4) or any(len(given.get(role, "")) > 2 for role in "md"):
        raise ValueError(text)
    year = int(given["y"])
    if len(given["y"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    return date(year, _MONTHS[words[0]] if words else int(given["m"]), int(given.get("d", 1)))


def _roles(numbers: list[str], has_month_name: bool, convention: str) -> str:
    """Say which of year, month and day each number is. A year of four digits shows itself."""
    lengths = list(map(len, numbers))
    lacks_day = 4 in lengths and len(numbers) + has_month_name == 2
    roles = DAY_FIRST if has_month_name or lacks_day else convention
    if lengths[:1] == [4]:
        roles = YEAR_FIRST
    roles = roles.replace("m", "") if has_month_name else roles
    return roles.replace("d", "") if lacks_day else roles
