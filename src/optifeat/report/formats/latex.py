"""Booktabs tables that pdflatex compiles, whatever the names in them, and that fit a page.

A table is fitted by wrapping its text and dealing its columns over blocks. Widths are in points,
and are estimates for Computer Modern, the widest of the usual fonts.
"""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optifeat.report.document import (
    BETTER,
    EQUIVALENT,
    INCOMPLETE,
    WORSE,
    Number,
    ReportTable,
    Value,
    with_code,
)
from optifeat.wording import one_line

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
# Under the text and column widths of a two-column article, which are 469 and 229.
_PAGE_WIDTH, _COLUMN_WIDTH = 455, 215
_EMS = {
    **dict.fromkeys(".,:;'!ijl", 0.3),
    **dict.fromkeys(" ()[]-frtI", 0.39),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZ±+<>=&w\N{MINUS SIGN}", 0.8),
    **dict.fromkeys("mMW%#@\N{EM DASH}", 0.95),
}
_USUAL_EM, _CODE_POINT_EM = 0.54, 4.8
_NARROWEST_HEADING, _WIDEST_NAME, _WIDEST_TEXT = 3, 10.5, 22  # ems
_LINES_ON_A_PAGE, _LINES_OF_RULES = 56, 3  # of compact type
_PIECE = re.compile(r"[^ _/-]*[ _/-]?")
_ROWS_ON_A_PAGE = 45
# The widths are estimates, and the page may be narrower than most.
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
)


class _Type(NamedTuple):
    font_size: int
    padding: int  # on each side of a column


_USUAL = _Type(10, 6)


def _compact(table: ReportTable) -> _Type:
    return _Type(8, 5 if table.is_float else 4)  # A float's marks hang in the padding.


class _Measured(NamedTuple):
    """`lines` holds the heading's, and then those of each row."""

    is_numeric: bool
    values: list[Value]
    lines: list[list[str]]
    width: float


class _Part(NamedTuple):
    """What one tabular holds."""

    columns: Sequence[_Measured]
    rows: range

    @property
    def n_lines(self) -> int:
        places = [0, *(row + 1 for row in self.rows)]
        heights = (max(len(column.lines[place]) for column in self.columns) for place in places)
        return sum(heights) + _LINES_OF_RULES


def escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", one_line(text))
    # Braces keep two hyphens from becoming a dash.
    return "{}".join(
        "".join(_glyph(one) or f"{{[U+{ord(one):04X}]}}" for one in part)
        for part in re.split("(?<=-)(?=-)", composed)
    )


def latex_table(table: ReportTable) -> str:
    """Return a file to \\input: a float, a bare tabular, or a longtable if it has many rows."""
    heading = f"% {escaped(table.title)}. {escaped(table.caption)}"
    return "\n".join([heading, *(_floats(table) if table.is_float else _bare(table))]) + "\n"


def _bare(table: ReportTable) -> list[str]:
    rows, columns = range(len(table.rows) + len(table.footer)), _measured(table, _USUAL)
    is_long = len(rows) > _ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    needs = f"% Needs \\usepackage{{booktabs{',longtable' if is_long else ''}}}"
    if _width_of(columns) <= _PAGE_WIDTH:
        return [needs, *_tabular(table, _Part(columns, rows), kind)]
    blocks = _blocks(table)
    tabulars = [_tabular(table, _Part(block, rows), kind) for block in blocks]
    if is_long:
        return [needs, "{" + _compact_type(table), *itertools.chain(*tabulars), "}"]
    return [needs, *_stacked(table, tabulars)]


def _floats(table: ReportTable) -> Iterator[str]:
    """Within a float of the author's own, the file gives the table alone."""
    blocks = _blocks(table)
    kind = "table*" if _is_wide(blocks) else "table"
    yield r"% Needs \usepackage{booktabs,graphicx}"
    yield f"% For a caption of your own, \\input this within a {kind} environment."
    yield r"\begingroup\ifcsname @captype\endcsname"
    yield r"\newenvironment{optifeatfloat}[1]{}{\par}\else"
    yield (
        rf"\newenvironment{{optifeatfloat}}[1]{{\begin{{{kind}}}[tp]\centering#1\medskip}}"
        rf"{{\end{{{kind}}}}}\fi"
    )
    title, text = _breakable(table.title), _breakable(table.caption)
    caption = rf"\caption[{title}]{{{title}. {text}}}\label{{tab:{table.name}}}"
    for page in _pages(table, blocks):
        yield rf"\begin{{optifeatfloat}}{{{caption}}}%"
        yield from _stacked(table, [_tabular(table, part) for part in page])
        yield r"\end{optifeatfloat}"
        caption = rf"\caption{{{title}, continued.}}"
    yield r"\endgroup"


def _breakable(text: str) -> str:
    """Divide any word that is so long that it may not fit on a line."""
    words = (_wrapped(word, _WIDEST_NAME) for word in with_code(one_line(text), str, str).split())
    return " ".join(r"\hspace{0pt}".join(map(escaped, pieces)) for pieces in words)


def _compact_type(table: ReportTable) -> str:
    size, padding = _compact(table)
    return rf"\fontsize{{{size}}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{padding}pt}}"


def _stacked(table: ReportTable, tabulars: list[list[str]]) -> list[str]:
    """Set tabulars one under another in compact type, as a single box."""
    body = "\\\\ \\noalign{\\medskip}\n".join("\n".join(one) for one in tabulars)
    return [
        rf"{{\sbox0{{{_compact_type(table)}\begin{{tabular}}{{@{{}}l@{{}}}}",
        body,
        r"\end{tabular}}%",
        _SHRINK,
        r"\noindent\usebox0}%",
    ]


def _tabular(table: ReportTable, part: _Part, kind: str = "tabular") -> list[str]:
    block, rows = part
    numbers = "c" if table.is_float else "r"
    sides = [
        numbers if one.is_numeric or (table.is_float and place) else "l"
        for place, one in enumerate(block)
    ]
    titles = (_lines(one.lines[0], side, "b") for one, side in zip(block, sides, strict=True))
    lines = [rf"\begin{{{kind}}}{{{''.join(sides)}}}", r"\toprule", " & ".join(titles) + r" \\"]
    lines.append(r"\midrule" + r" \endhead" * (kind == "longtable"))
    for row in rows:
        lines += [r"\midrule"] * (row == len(table.rows) != rows[0])
        lines.append(" & ".join(_cell(table, row, column) for column in block) + r" \\")
    return [*lines, r"\bottomrule", rf"\end{{{kind}}}"]


def _cell(table: ReportTable, row: int, column: _Measured) -> str:
    value, lines = column.values[row], column.lines[row + 1]
    if not isinstance(value, Number):
        return _lines(lines, "l", "t")
    text = escaped(value.text() if table.is_float else str(value))
    text = rf"\textbf{{{text}}}" if value.bold else text
    if not table.is_float:
        return text
    sd = escaped(value.sd_text().replace(" ", ""))
    text += rf"{{\fontsize{{7}}{{7}}\selectfont{sd}}}" if sd else ""
    # A mark hangs in the padding, so that the digits of a column line up.
    return rf"{text}\rlap{{{escaped(value.mark)}}}" if value.mark else text


def _lines(lines: Sequence[str], side: str, level_with: str) -> str:
    text = r"\\".join(map(escaped, lines))
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{level_with}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _glyph(character: str) -> str | None:
    """Return the LaTeX for a character, or None if pdflatex has none."""
    if character in _COMMANDS or character.isascii():
        return _COMMANDS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return None


def _measured(table: ReportTable, style: _Type) -> list[_Measured]:
    """The compact style wraps names and headings sooner. Either wraps long text."""
    columns = []
    rows = table.values()
    for position, title in enumerate(table.columns()):
        values = [row[position] for row in rows]
        widest = _WIDEST_NAME if style != _USUAL and position == 0 else _WIDEST_TEXT
        body = [_value_lines(value, widest, table.is_float) for value in values]
        ems = max((_ems(line) for lines in body for line in lines), default=0)
        heading = _wrapped(title, max(ems, _NARROWEST_HEADING) if style != _USUAL else widest)
        width = style.font_size * max(ems, *map(_ems, heading)) + 2 * style.padding
        columns.append(_Measured(table.is_numeric(title), values, [heading, *body], width))
    return columns


def _width_of(columns: Sequence[_Measured]) -> float:
    return sum(column.width for column in columns)


def _blocks(table: ReportTable) -> list[list[_Measured]]:
    """Deal compact columns evenly over the fewest blocks that fit. Each repeats the rows' names."""
    columns = _measured(table, _compact(table))
    n_names = next((i for i in range(1, len(columns)) if columns[i].is_numeric), 1)
    if _width_of(columns[:n_names]) > _PAGE_WIDTH / 2:
        n_names = 1
    names, rest = columns[:n_names], columns[n_names:]
    found = [columns]
    while len(found) < len(rest) and max(map(_width_of, found)) > _PAGE_WIDTH:
        found = [names + [rest[i] for i in run] for run in _even_runs(len(rest), len(found) + 1)]
    return found


def _pages(table: ReportTable, dealt: list[list[_Measured]]) -> list[list[_Part]]:
    """Deal blocks over floats, none taller than a page. A tall block is divided by rows."""
    text_width = _PAGE_WIDTH if _is_wide(dealt) else _COLUMN_WIDTH
    caption_lines = math.ceil(_USUAL.font_size * _ems(table.title + table.caption) / text_width)
    most_lines = _LINES_ON_A_PAGE - min(math.ceil(1.25 * caption_lines), _LINES_ON_A_PAGE // 2)
    found: list[list[_Part]] = [[]]
    for block in dealt:
        for part in _divided(block, len(block[0].values), most_lines):
            if found[-1] and sum(one.n_lines for one in [*found[-1], part]) > most_lines:
                found.append([])
            found[-1].append(part)
    return found


def _is_wide(dealt: list[list[_Measured]]) -> bool:
    return max(map(_width_of, dealt)) > _COLUMN_WIDTH


def _divided(block: list[_Measured], n_rows: int, most_lines: int) -> list[_Part]:
    parts = [_Part(block, range(n_rows))]
    while len(parts) < n_rows and max(part.n_lines for part in parts) > most_lines:
        parts = [_Part(block, rows) for rows in _even_runs(n_rows, len(parts) + 1)]
    return parts


def _even_runs(length: int, count: int) -> list[range]:
    ends = [math.ceil(length * i / count) for i in range(count + 1)]
    return list(itertools.starmap(range, itertools.pairwise(ends)))


def _value_lines(value: Value, most_ems: float, marks_hang: bool) -> list[str]:
    if not isinstance(value, Number):
        return _wrapped(str(value), most_ems)
    return [value.text() + value.sd_text().replace(" ", "") if marks_hang else str(value)]


def _wrapped(text: str, most_ems: float) -> list[str]:
    """Break after a space, hyphen, underscore or slash, and within a word only if it is long."""
    lines = [""]
    for word in _PIECE.findall(unicodedata.normalize("NFC", one_line(text))):
        for piece in [word] if _ems(word) <= _WIDEST_NAME else word:
            if lines[-1] and _ems((lines[-1] + piece).rstrip()) > most_ems and piece.strip():
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _ems(text: str) -> float:
    return sum(_EMS.get(c, _USUAL_EM if _glyph(c) else _CODE_POINT_EM) for c in text)
