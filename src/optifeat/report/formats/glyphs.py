"""How pdflatex prints each character, with no package."""

import unicodedata

from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WORSE
from optifeat.report.document import INCOMPLETE

_COMMANDS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After a row's end, a bare [ or * would be read as an argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "ß": r"\ss{}",
        "ø": r"\o{}",
        "Ø": r"\O{}",
        "æ": r"\ae{}",
        "ł": r"\l{}",
        "Ł": r"\L{}",
        "±": r"$\pm$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
        "\N{EM DASH}": "---",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        BETTER: r"$\uparrow$",
        WORSE: r"$\downarrow$",
        EQUIVALENT: r"$\approx$",
        INCOMPLETE: r"$\dagger$",
    }
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def glyph(character: str) -> str | None:
    """Return the LaTeX for a character, or None if pdflatex has none."""
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return None
