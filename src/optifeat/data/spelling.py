"""Comparing names and categories that people spell in more than one way."""

import re
import unicodedata
from collections.abc import Iterable

from optifeat.data.numerals import to_number

_INVISIBLE = "\ufeff\u200b\u00ad\u200e\u200f\x1a\x00"
_BETWEEN_WORDS = re.compile(r"[\s_]|(?<=[^\W\d])-(?=[^\W\d])")


def normalize(text: str) -> str:
    """Give text that looks the same the same characters."""
    if text.isascii() and "\x1a" not in text and "\x00" not in text:
        return text
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return unicodedata.normalize("NFC", text.replace("\u00a0", " "))


def normalize_name(name: object) -> str:
    """Return a column's name on one line, with single spaces."""
    return " ".join(normalize(str(name)).split())


def words_of(name: str) -> list[str]:
    """Split a column's name, such as PatientID or zip_code, into words in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def spelling_key(text: str) -> object:
    """Return what stays of a text but for case, spaces, a full stop and a number's spelling."""
    number = to_number(text, ".")
    # Long codes that differ in their last digits would be one float.
    if number is not None and abs(number) < 2**53:
        return number
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _BETWEEN_WORDS.sub("", folded).removesuffix(".")


def near_duplicates(texts: Iterable[str]) -> list[str]:
    """Return the first two texts found that differ only in spelling."""
    seen: dict[object, str] = {}
    for text in texts:
        if (first := seen.setdefault(spelling_key(text), text)) != text:
            return [first, text]
    return []
