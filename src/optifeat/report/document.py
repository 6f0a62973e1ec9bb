"""What a report is made of. Every string here is plain text, which each format escapes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from optifeat.wording import p_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Drawing

BETTER, WORSE, EQUIVALENT, INCOMPLETE = "▲", "▼", "≈", "†"
BLANK = "\N{EN DASH}"


@dataclass(frozen=True)
class Number:
    """A table's number. CSV gives the value unrounded, and the interval and mark in own columns."""

    value: float
    digits: int = 1
    signed: bool = False
    interval: tuple[float, float] | None = None
    mark: str = ""
    bold: bool = False
    shade: float = 0  # The page's background colour, from -1 (worst) to 1 (best).

    def text(self) -> str:
        return BLANK if math.isnan(self.value) else self._rounded(self.value)

    def interval_text(self) -> str:
        return " to ".join(map(self._rounded, self.interval or ()))

    def __str__(self) -> str:
        marked = f"{self.text()} {self.mark}".rstrip()
        return f"{marked} ({self.interval_text()})" if self.interval else marked

    def _rounded(self, value: float) -> str:
        rounded = round(value, self.digits) + 0.0  # Adding zero turns -0.0 into 0.0.
        text = f"{rounded:{'+' if self.signed and rounded else ''}.{self.digits}f}"
        return text.replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class PValue(Number):
    def text(self) -> str:
        return BLANK if math.isnan(self.value) else p_text(self.value)


@dataclass(frozen=True)
class Text:
    """A table's text, which the page adorns with a method's colour, a tone or a link."""

    text: str
    colour: str = ""
    tone: Literal["", "good", "bad", "muted"] = ""
    link: str = ""

    def __str__(self) -> str:
        return self.text


Cell = str | Text | Number


@dataclass(frozen=True)
class Table:
    """`name` is the stem of the files in tables/. Pass users' names through `files.slug`."""

    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False  # Closed on the page at first, and only linked from README.md.

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)


@dataclass(frozen=True)
class Figure:
    """`name` is the stem of the files in figures/. `draw` is called once, in the report's style."""

    name: str
    title: str
    caption: str
    draw: Callable[[], "Drawing"]


@dataclass(frozen=True)
class Callout:
    """Text that must not be missed."""

    kind: Literal["answer", "note", "warning"]
    title: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Section:
    """`name` is its anchor on the page. A plain string among the blocks is a paragraph."""

    name: str
    title: str
    blocks: Sequence["Block"]
    summary: str = ""  # With one, the page shows a line that opens into the section.
    opened: bool = False

    def walk(self) -> Iterator["Block"]:
        for block in self.blocks:
            yield block
            if isinstance(block, Section):
                yield from block.walk()


Block = str | Table | Figure | Callout | Bullets | Code | Section
