"""Booktabs tables that pdflatex compiles, whatever the names in them."""

import re
import unicodedata

from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WORSE
from optifeat.report.document import INCOMPLETE, Number, ReportTable, Value
from optifeat.wording import one_line

_ROWS_ON_A_PAGE = 45
_LONGEST_UNWRAPPED = 45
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
        INCOMPLETE: r"\dag{}",
    }
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", one_line(text))
    # Braces keep two hyphens from becoming a dash.
    return "{}".join("".join(map(_character, part)) for part in re.split("(?<=-)(?=-)", composed))


def latex_table(table: ReportTable) -> str:
    """Return a bare tabular to \\input, or a longtable if it cannot fit a page."""
    is_long = len(table.rows) > _ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    lines = [
        f"% {escaped(table.title)}. {escaped(table.caption)}",
        f"% Needs \\usepackage{{booktabs{',longtable' if is_long else ''}}}",
        f"\\begin{{{kind}}}{{{''.join(_alignments(table))}}}",
        r"\toprule",
        " & ".join(map(escaped, table.columns)) + r" \\",
        r"\midrule" + (r" \endhead" if is_long else ""),
        *(" & ".join(map(_value, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        f"\\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _character(character: str) -> str:
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"  # pdflatex has no glyph for it.


def _value(value: Value) -> str:
    text = escaped(str(value))
    return f"\\textbf{{{text}}}" if isinstance(value, Number) and value.bold else text


def _alignments(table: ReportTable) -> list[str]:
    wrapped = [
        any(len(str(row[i])) > _LONGEST_UNWRAPPED for row in table.rows)
        for i in range(len(table.columns))
    ]
    paragraph = f"p{{{0.65 / max(sum(wrapped), 1):.2f}\\linewidth}}"
    return [paragraph if wrap else "lr"[table.is_numeric(i)] for i, wrap in enumerate(wrapped)]
