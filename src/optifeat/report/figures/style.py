"""What all figures share: their style, names and legends that fit, and turning one into files.

A figure is laid out at its final width and never cropped or scaled, so its text keeps its size.
All its text has one size, which rules out raised exponents.
"""

import io
import re
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from PIL import Image

from optifeat.report.symbols import Symbol
from optifeat.wording import one_line

INK, SOFT, FAINT = "#1c2430", "#5a6573", "#e3e7ec"
DASHED = (0, (4, 3))
MARGIN = 0.04  # inches, as are all lengths here
_SCREEN_WIDTH, _WIDEST_COLUMN = 7.5, 5
_SMALLEST_POINTS = 7
# Used where installed, for names in scripts that matplotlib's own font lacks.
_WIDER_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei")
_LONGEST_NAME = 120  # characters
# In ems.
_WIDEST_KEY = 27
_HANDLE, _HANDLE_PAD, _COLUMN_GAP, _ROW_GAP, _LINE = 1.7, 0.3, 1.0, 0.25, 1.2

LegendEntry = tuple[str, dict[str, Any]]  # a name in a legend, and the arguments of its line


def render(
    draw: Callable[[], Figure], width: float | None = None, with_pdf: bool = True
) -> dict[str, bytes]:
    """Return a figure's files by extension. The same figure always gives the same bytes.

    `draw` learns the width from `figure_width`. Without one, it suits a screen.
    """
    with mpl.rc_context(_settings(width)), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = draw()
        FigureCanvasAgg(figure)
        # Laid out once for both files: it costs as much as drawing.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", pil_kwargs={"compress_level": 0})
        if with_pdf:
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": _with_palette(png, figure.dpi), "pdf": pdf.getvalue()}


def figure_width() -> float:
    return mpl.rcParams["figure.figsize"][0]


def em() -> float:
    """Return the size of the text, in inches."""
    return mpl.rcParams["font.size"] / 72


def new_figure(height: float) -> Figure:
    """Return a figure of the report's width, which makes room for its labels."""
    return Figure((figure_width(), height), layout="constrained")


def panels_across(least_ems: float, count: int) -> int:
    """Return the fewest columns that hold `count` panels in as few rows as their width allows."""
    most = max(int(figure_width() / (least_ems * em())), 1)
    return -(-count // -(-count // most))


def marker(symbol: Symbol, scale: float = 1, hollow: bool = False) -> dict[str, Any]:
    """Return the arguments with which `plot` draws a symbol."""
    return {
        "color": symbol.colour,
        "marker": symbol.marker,
        "markersize": scale * symbol.size * mpl.rcParams["lines.markersize"],
        "markerfacecolor": "white" if hollow else symbol.colour,
        "markeredgewidth": 0.8 if hollow else 0,
        "linestyle": "",
    }


def text_width(text: str) -> float:
    family = tuple(mpl.rcParams["font.family"])
    return em() * max(sum(_advance(c, family) for c in line) for line in text.split("\n"))


def fitted(name: str, room: float, two_lines: bool = False) -> str:
    """Fit a name. It is shortened in the middle, since names in a family differ at their ends."""
    name = one_line(name)
    for kept in range(min(len(name), _LONGEST_NAME), 1, -1):
        text = name if kept == len(name) else f"{name[: (kept + 1) // 2]}…{name[-(kept // 2) :]}"
        for shape in [text, *(_in_two_lines(text) if two_lines else [])]:
            if text_width(shape) <= room:
                return shape
    return name[:1]


class Legend:
    """A legend above a figure, in as many columns as fit."""

    def __init__(self, keys: Sequence[LegendEntry]):
        room, handle = figure_width() - 3 * MARGIN, (_HANDLE + _HANDLE_PAD) * em()
        self._names = [fitted(name, min(room - handle, _WIDEST_KEY * em())) for name, _ in keys]
        self._styles = [style for _, style in keys]
        widths = np.array([handle + text_width(name) + _COLUMN_GAP * em() for name in self._names])
        for rows in range(1, len(keys) + 1):
            self._columns = -(-len(keys) // rows)
            columns = np.array_split(widths, self._columns)
            if sum(map(max, columns)) <= room + _COLUMN_GAP * em():
                break
        self.height = rows * (_LINE + _ROW_GAP) * em() + MARGIN

    def draw(self, figure: FigureBase) -> None:
        legend = figure.legend(
            [Line2D([], [], **style) for style in self._styles],
            ["x"] * len(self._names),
            loc="outside upper left",
            ncols=self._columns,
            frameon=False,
            handlelength=_HANDLE,
            handletextpad=_HANDLE_PAD,
            columnspacing=_COLUMN_GAP,
            labelspacing=_ROW_GAP,
            borderpad=0,
            borderaxespad=MARGIN / em(),
        )
        # Set afterwards, because older matplotlib drops a label that starts with an underscore.
        for text, name in zip(legend.get_texts(), self._names, strict=True):
            text.set_text(name)


def _in_two_lines(text: str) -> list[str]:
    """Return the ways to break a text: after a word, nearest the middle first, and then there."""
    middle = len(text) // 2
    ends = sorted((m.end() for m in re.finditer(r"[-_ ,]", text)), key=lambda n: abs(n - middle))
    return [f"{text[:end].rstrip()}\n{text[end:]}" for end in (*ends, middle)]


@cache
def _advance(character: str, family: tuple[str, ...]) -> float:
    """Return a character's width in ems. Measuring whole names would take far longer."""
    font = font_manager.FontProperties(family=list(family), size=1)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - without


def _with_palette(png: io.BytesIO, dpi: float) -> bytes:
    """Reduce to 256 colours, which makes the file a third of the size."""
    image = Image.open(png).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # Each colour is the mean of its neighbours, which would leave the background off white.
    palette = [255 if level > 251 else level for level in image.getpalette() or []]
    image.putpalette(palette)
    smaller = io.BytesIO()
    image.save(smaller, "PNG", dpi=(dpi, dpi))
    return smaller.getvalue()


@cache
def _settings(width: float | None) -> dict[str, Any]:
    is_column = width is not None and width < _WIDEST_COLUMN
    points = _SMALLEST_POINTS if is_column else 8 if width else 9
    installed = font_manager.get_font_names()
    # A user's own matplotlibrc must not change a report.
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return {
        **defaults,
        **sns.axes_style("whitegrid"),
        "figure.figsize": (width or _SCREEN_WIDTH, 3),
        "figure.dpi": 225 if is_column else 150,
        "figure.labelsize": points,
        "font.family": ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed)],
        "font.size": points,
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # so that text is as wide in the PNG as in the PDF
        "text.color": INK,
        "pdf.fonttype": 42,  # TrueType. Publishers refuse the default, Type 3.
        "axes.edgecolor": "#aab2bc",
        "axes.labelcolor": INK,
        "axes.labelpad": points / 2,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": points,
        "axes.titlepad": points / 2,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "xtick.color": INK,
        "ytick.color": INK,
        "xtick.major.size": 0,
        "ytick.major.size": 0,
        "lines.linewidth": 0.15 * points,
        "lines.markersize": 0.45 * points + 1.6,
    }
