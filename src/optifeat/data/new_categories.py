"""Giving the categories of new rows the spelling of the training rows."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from optifeat.data import cells
from optifeat.data.raw import RawTable, as_text
from optifeat.data.spec import DataSpec
from optifeat.wording import counted

_MOST_UNSEEN = 0.1
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATE_FORMATS = [
    mark.join(order) + time
    for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"), ("%d", "%b", "%Y"))
    for mark in "/.- "
    for time in ("", " %H:%M", " %H:%M:%S")
]


def read_categories(
    raw: RawTable, name: str, spec: DataSpec, known: list[str], doubts: list[str]
) -> np.ndarray:
    """Return a column as str or None. `known` are the categories, the most frequent first."""
    values = as_text(cells.without_blanks(raw, name, spec))
    spellings = _spellings(cells.distinct(values), known, spec)
    values = np.array([spellings.get(cell) for cell in values], dtype=object)
    present = pd.Series(values).dropna()
    unseen = present[~present.isin(known)]
    if len(unseen) > _MOST_UNSEEN * len(present):
        start = f"No value in the column {name!r} is a category seen in fitting"
        if len(unseen) < len(present):
            start = (
                f"Column {name!r} has a category not seen in fitting in "
                f"{counted(len(unseen), 'row')} of {len(values):,}"
            )
        doubts.append(
            f"{start}. One such as {unseen.iloc[0][:60]!r} counts as none of the known ones, such "
            f"as {next(iter(known), '')[:60]!r}."
        )
    elif raw.columns[name].dtype != object and (twins := cells.near_twins(known)):
        doubts.append(
            f"Column {name!r} came as numbers, which cannot tell the categories {twins[0]!r} and "
            f"{twins[1]!r} apart. Pass it as text."
        )
    return values


def _spellings(texts: list[str], known: list[str], spec: DataSpec) -> dict[str, str | None]:
    exact = set(known)
    if exact.issuperset(texts):
        return dict(zip(texts, texts, strict=True))
    # Where the study's data has two spellings, a third goes to the more frequent.
    by_key: dict[object, str | None] = {cells.spelling_key(one): one for one in reversed(known)}
    for mark in spec.missing or ():  # pandas saves the mark -999 as -999.0
        by_key.setdefault(cells.spelling_key(mark), None)
    gaps = cells.NA_WORDS - exact if spec.missing is None else frozenset()
    by_date = {date: category for category, date in _dates(known).items()}
    dates = _dates([text for text in texts if text not in gaps]) if by_date else {}

    def spelling(text: str) -> str | None:
        if text in exact:
            return text
        if text in gaps:
            return None
        if text in dates:
            return by_date.get(dates[text], text)
        return by_key.get(cells.spelling_key(text), text)

    return {text: spelling(text) for text in texts}


def _dates(texts: Collection[str]) -> dict[str, datetime]:
    """Return each text's date, if they are all dates and day and month cannot be swapped."""
    if all(map(_ISO_DATE.match, texts)):
        with suppress(ValueError):
            return {text: datetime.fromisoformat(text) for text in texts}
    readings = []
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            readings.append({text: datetime.strptime(text, date_format) for text in texts})
    return readings[0] if readings and readings[0] == readings[-1] else {}
