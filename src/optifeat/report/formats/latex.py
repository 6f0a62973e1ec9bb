"""Booktabs tables that pdflatex compiles, whatever the names in them, and that fit a page."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from optifeat.report.document import Number, ReportTable
from optifeat.report.formats import fitting
from optifeat.report.formats.fitting import PAGE_WIDTH, USUAL, Column, Part
from optifeat.report.formats.glyphs import glyph
from optifeat.wording import one_line

_ROWS_ON_A_PAGE = 45
# The widths are estimates, and the page may be narrower than most.
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
)


def escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", one_line(text))
    # Braces keep two hyphens from becoming a dash.
    return "{}".join("".join(map(_character, part)) for part in re.split("(?<=-)(?=-)", composed))


def latex_table(table: ReportTable) -> str:
    """Return a file to \\input: a float, a bare tabular, or a longtable if it has many rows."""
    heading = f"% {escaped(table.title)}. {escaped(table.caption)}"
    return "\n".join([heading, *(_floats(table) if table.is_float else _bare(table))]) + "\n"


def _bare(table: ReportTable) -> list[str]:
    rows, columns = range(len(table.rows)), fitting.measured(table, USUAL)
    is_long = len(rows) > _ROWS_ON_A_PAGE
    kind = "longtable" if is_long else "tabular"
    needs = f"% Needs \\usepackage{{booktabs{',longtable' if is_long else ''}}}"
    if fitting.width_of(columns) <= PAGE_WIDTH:
        return [needs, *_tabular(table, Part(columns, rows), kind)]
    blocks = fitting.blocks(table)
    tabulars = [_tabular(table, Part(block, rows), kind) for block in blocks]
    if is_long:
        return [needs, "{" + _compact_type(table), *itertools.chain(*tabulars), "}"]
    return [needs, *_stacked(table, tabulars)]


def _floats(table: ReportTable) -> Iterator[str]:
    """Within a float of the author's own, the file gives the table alone."""
    blocks = fitting.blocks(table)
    kind = "table*" if fitting.is_wide(blocks) else "table"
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
    for page in fitting.pages(table, blocks):
        yield rf"\begin{{optifeatfloat}}{{{caption}}}%"
        yield from _stacked(table, [_tabular(table, part) for part in page])
        yield r"\end{optifeatfloat}"
        caption = rf"\caption{{{title}, continued.}}"
    yield r"\endgroup"


def _breakable(text: str) -> str:
    words = (fitting.word_pieces(word) for word in one_line(text).split())
    return " ".join(r"\hspace{0pt}".join(map(escaped, pieces)) for pieces in words)


def _compact_type(table: ReportTable) -> str:
    size, padding = fitting.compact(table)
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


def _tabular(table: ReportTable, part: Part, kind: str = "tabular") -> list[str]:
    block, rows = part
    numbers = "c" if table.is_float else "r"
    sides = [
        numbers if table.is_numeric(one.position) or (table.is_float and one.position) else "l"
        for one in block
    ]
    titles = (_lines(one.lines[0], side, "b") for one, side in zip(block, sides, strict=True))
    lines = [rf"\begin{{{kind}}}{{{''.join(sides)}}}", r"\toprule", " & ".join(titles) + r" \\"]
    lines.append(r"\midrule" + r" \endhead" * (kind == "longtable"))
    for row in rows:
        lines += [r"\midrule"] * (row == table.n_body_rows != rows[0])
        lines.append(" & ".join(_cell(table, row, column) for column in block) + r" \\")
    return [*lines, r"\bottomrule", rf"\end{{{kind}}}"]


def _cell(table: ReportTable, row: int, column: Column) -> str:
    value, lines = table.rows[row][column.position], column.lines[row + 1]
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


def _character(character: str) -> str:
    return glyph(character) or f"{{[U+{ord(character):04X}]}}"
