"""Telling codes with leading zeros, such as 00501, from measurements padded with zeros."""

import re
from collections.abc import Collection

from optifeat.data.phrases import words_of

_PADDED = re.compile(r"0[0-9]+")
_CODE_WORDS = {"zip", "zipcode", "postal", "postcode", "plz", "code", "fips", "id", "sku", "phone"}
_MOST_CATEGORIES = 10


def first_padded(numbers: Collection[str]) -> str | None:
    """Return a cell with a leading zero, if every cell is digits or a mark such as -1."""
    if not "".join(numbers).replace("-", "").isdigit():
        return None
    return next(filter(_PADDED.fullmatch, numbers), None)


def are_codes(name: str, numbers: Collection[str]) -> bool:
    """Tell whether digits, some with leading zeros, are clearly not amounts."""
    if _CODE_WORDS.intersection(words_of(name)):
        return True
    width = max(map(len, numbers))
    if min(map(len, numbers)) < width or "0" * width in numbers:  # zero is an amount
        return False
    # A field for amounts is wider than they need, so that all of them are padded.
    fills_width = any(not number.startswith("0") for number in numbers)
    return (width >= 5 and fills_width) or (width >= 4 and len(numbers) <= _MOST_CATEGORIES)
