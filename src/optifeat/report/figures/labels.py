"""Names and legends, fitted to the room that there is. Lengths are in inches."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import FigureBase
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from optifeat.report.figures.style import MARGIN, em, figure_width
from optifeat.wording import one_line

_LONGEST_NAME = 120  # characters
# In ems.
_WIDEST_KEY = 27
_HANDLE, _HANDLE_PAD, _COLUMN_GAP, _ROW_GAP, _LINE = 1.7, 0.3, 1.0, 0.25, 1.2

Key = tuple[str, dict[str, Any]]  # a name in a legend, and the arguments of its line


def text_width(text: str) -> float:
    family = tuple(mpl.rcParams["font.family"])
    return em() * max(sum(_advance(c, family) for c in line) for line in text.split("\n"))


def label(name: str, room: float, two_lines: bool = False) -> str:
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

    def __init__(self, keys: Sequence[Key]):
        room, handle = figure_width() - 3 * MARGIN, (_HANDLE + _HANDLE_PAD) * em()
        self._names = [label(name, min(room - handle, _WIDEST_KEY * em())) for name, _ in keys]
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
    font = FontProperties(family=list(family), size=1)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{character}|", "||")
    )
    return between - without
