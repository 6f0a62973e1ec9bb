"""The `order` column: numbers, or dates that are brought to one spelling."""

import re
from datetime import datetime

import numpy as np

from optifeat.data import dates
from optifeat.data.columns import as_numbers, complete_column, decimal_marks, distinct, parse
from optifeat.data.raw import RawTable, as_text
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_AS_ISO = "Write the dates as year-month-day, such as 2024-03-31."
# As numbers, these would sort by day or by month first, or take October for January.
_DATE_AS_NUMBER = re.compile(r"[0-3]?\d[0-3]\d(19|20)\d\d|[01]?\d\.(19|20)\d\d")
_YEAR_POINT_MONTH = re.compile(r"(19|20)\d\d\.(0?[1-9]|1[0-2])")
_YEAR_MONTH_DAY = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


def read_order(raw: RawTable, spec: DataSpec, notes: list[str]) -> np.ndarray | None:
    """Return texts that sort in time, as numbers or else as they stand."""
    if (name := spec.order) is None:
        return None
    values = complete_column(raw, spec, "order", notes)
    texts = distinct(values)
    if not (parsed := parse(values)).words and len(parsed.numbers) == len(texts):
        _check_are_no_dates(name, texts)
        if raw.columns[name].dtype != object:
            return values.astype(str)
        marks = decimal_marks(raw, {name: parsed}, spec)
        return as_text(as_numbers(raw, {name: parsed}, marks, spec)[name]).astype(str)
    reading = _the_reading(raw, name, texts, notes)
    spelt = {text: _iso(moment) for text, moment in reading.items()}
    notes.append(f"The dates in {name!r} run from {min(spelt.values())} to {max(spelt.values())}.")
    return np.array([spelt[text] for text in values])


def _check_are_no_dates(name: str, texts: list[str]) -> None:
    has_day_first = all(map(_DATE_AS_NUMBER.fullmatch, texts))
    has_short_month = all(map(_YEAR_POINT_MONTH.fullmatch, texts)) and {6, 7} <= {*map(len, texts)}
    if has_short_month or (has_day_first and not all(map(_YEAR_MONTH_DAY.fullmatch, texts))):
        raise InputError(
            f"The `order` column {name!r} has values such as {texts[0]!r}, which may be numbers "
            f"or dates. The two sort differently. {_AS_ISO}"
        )


def _the_reading(raw: RawTable, name: str, texts: list[str], notes: list[str]) -> dates.Reading:
    start = f"The `order` column {name!r}"
    if not (found := dates.readings(texts)):
        if word := next((text for text in texts if not dates.readings([text])), None):
            raise InputError(
                f"{start} must hold numbers or dates, but has {raw.locate(name, _odd(texts, word))}"
                f". Correct the value. {_AS_ISO}"
            )
        raise InputError(f"{start} puts the day first in some dates, and not in others. {_AS_ISO}")
    first, *others = found
    for other in others:
        text = next(text for text in texts if first[text] != other[text])
        doubt = f"{start} is ambiguous: {text!r} may be {_iso(first[text])} or {_iso(other[text])}."
        if sorted(texts, key=first.__getitem__) != sorted(texts, key=other.__getitem__):
            raise InputError(f"{doubt} {_AS_ISO}")
        notes.append(f"{doubt} The order of the rows is the same either way.")
    return first


def _odd(texts: list[str], first_that_is_no_date: str) -> str:
    """Among numbers, the text to point at is the one that is no number."""
    parsed = parse(np.array(texts, dtype=object))
    is_mostly_numbers = parsed.words and len(parsed.numbers) > len(parsed.words)
    return parsed.words[0] if is_mostly_numbers else first_that_is_no_date


def _iso(moment: datetime) -> str:
    return moment.isoformat(" ").removesuffix(" 00:00:00")
