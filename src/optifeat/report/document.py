"""What a report is made of. Every string here is plain text, which each format escapes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from optifeat.wording import p_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

INCOMPLETE, BLANK = "†", "\N{EN DASH}"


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
    sd: float = math.nan  # A standard deviation, shown after the value.

    def text(self) -> str:
        return BLANK if math.isnan(self.value) else self._rounded(self.value)

    def sd_text(self) -> str:
        return "" if math.isnan(self.sd) else f" ± {self._rounded(self.sd)}"

    def interval_text(self) -> str:
        return " to ".join(map(self._rounded, self.interval or ()))

    def __str__(self) -> str:
        marked = f"{self.text()}{self.sd_text()} {self.mark}".rstrip()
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
class WinTieLoss(Number):
    """Three counts. CSV gives each a row, since a spreadsheet would read 3/1/2 as a date."""

    value: float = math.nan
    counts: tuple[int, int, int] = (0, 0, 0)

    def text(self) -> str:
        return "/".join(map(str, self.counts))


@dataclass(frozen=True)
class Text:
    """A table's text, which the page adorns with a method's colour, a tone or a link."""

    text: str
    colour: str = ""
    tone: Literal["", "good", "bad", "muted"] = ""
    link: str = ""

    def __str__(self) -> str:
        return self.text


Value = str | Text | Number
Row = dict[str, Value]  # by column


@dataclass(frozen=True)
class ReportTable:
    """`name` is the stem of the files in tables/. Pass users' names through `files.slug`."""

    name: str
    title: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    folded: bool = False  # Closed on the page at first, and only linked from README.md.
    n_footer_rows: int = 0  # The last rows, which sum up the others.
    is_float: bool = False  # In LaTeX, it brings its own float, caption and label.

    @classmethod
    def from_rows(
        cls, name: str, title: str, caption: str, rows: Sequence[Row], folded: bool = False
    ) -> "ReportTable":
        """Take the columns from the longest row. The others are blank where they lack one."""
        columns, blank = max((list(row) for row in rows), key=len), Text(BLANK, tone="muted")
        values = [[row.get(column, blank) for column in columns] for row in rows]
        return cls(name, title, caption, columns, values, folded)

    @property
    def n_body_rows(self) -> int:
        return len(self.rows) - self.n_footer_rows

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows)


@dataclass(frozen=True)
class ReportFigure:
    """`name` is the stem of the files in figures/. `draw` is called in the report's style."""

    name: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]


@dataclass(frozen=True)
class PairPicker:
    """Two lists of `choices`, and a table of the chosen pair. Only the page can show it."""

    choices: Sequence[str]
    columns: Sequence[str]
    rows: Mapping[tuple[int, int], Sequence[Sequence[str]]]  # by two indices, the lower first
    caption: str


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
    """`name` is its anchor on the page. A plain string among the elements is a paragraph."""

    name: str
    title: str
    elements: Sequence["Element"]
    summary: str = ""  # With one, the page shows a line that opens into the section.
    opened: bool = False
    own_methods: Sequence[str] = ()  # They serve only this section, and would clutter the others.
    headline: Callout | None = None  # It opens the whole report.

    def walk(self) -> Iterator["Element"]:
        for element in self.elements:
            yield element
            if isinstance(element, Section):
                yield from element.walk()


Element = str | ReportTable | ReportFigure | PairPicker | Callout | Bullets | Code | Section
