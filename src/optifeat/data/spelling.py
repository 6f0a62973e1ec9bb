"""Names and categories that people spell in more than one way."""

import re
import unicodedata
from collections.abc import Callable, Mapping

from optifeat.data.numerals import to_any_number

_INVISIBLE = "\ufeff\u200b\u00ad\u200e\u200f\x1a\x00"
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\s_]+(?=\d)")
_BETWEEN_WORDS = re.compile(r"[\s_]|(?<=[^\W\d])-(?=[^\W\d])")
_SYNONYMS: list[list[tuple[object, object]]] = [
    [("no", "yes"), ("n", "y"), ("false", "true"), ("f", "t"), (0, 1)],
    [("female", "male"), ("f", "m"), ("woman", "man")],
]
# Twins whose case is no slip of the hand, and how many sets of them show it: the genotypes Aa and
# aa, the letters of an alphabet, and phonetic spellings such as hid and hId.
_CASE_COUNTS: list[tuple[Callable[[list[str]], bool], int]] = [
    (
        lambda texts: any(text.istitle() and text.lower() == 2 * text[0].lower() for text in texts),
        1,
    ),
    (lambda texts: all(len(text) == 1 for text in texts), 10),
    (lambda texts: len(texts) == 2 and any(t[0].islower() and not t.islower() for t in texts), 3),
]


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
    number = to_any_number(text)
    # Long codes that differ in their last digits would be one float.
    if number is not None and abs(number) < 2**53:
        return number
    folded = _BETWEEN_DIGITS.sub("\0", unicodedata.normalize("NFKC", text).casefold())
    return _BETWEEN_WORDS.sub("", folded).removesuffix(".") or text


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each rarer spelling to the usual one, given how often each text occurs."""
    twins: dict[object, list[str]] = {}
    for text in counts:
        twins.setdefault(spelling_key(text), []).append(text)
    for pairs in _SYNONYMS:
        sides = {key: side for pair in pairs for side, key in enumerate(pair)}
        # Two whole pairs, since N beside 0 and 1 may be a third value.
        if twins.keys() <= sides.keys() and sum(twins.keys() >= set(pair) for pair in pairs) > 1:
            twins = {k: [t for t in counts if sides[spelling_key(t)] == k] for k in (0, 1)}
    groups = [texts for texts in twins.values() if len(texts) > 1]
    for is_of_kind, least in _CASE_COUNTS:
        if sum(map(is_of_kind, groups)) >= least:
            groups = [texts for texts in groups if not is_of_kind(texts)]
    usual: dict[str, str] = {}
    for texts in groups:
        best = min(texts, key=lambda text: (text.endswith("."), -counts[text], len(text), text))
        usual.update((text, best) for text in texts if text != best)
    return usual
