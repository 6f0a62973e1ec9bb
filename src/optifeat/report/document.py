"""What a report is made of, in no format. Every string is plain text, which each format escapes.

In a paragraph, a caption or a callout, a setting between backticks is shown as code.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from optifeat.wording import p_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BETTER, WORSE, EQUIVALENT, INCOMPLETE, BLANK = "▲", "▼", "≈", "†", "\N{EN DASH}"


def with_code(prose: str, text: Callable[[str], str], code: Callable[[str], str]) -> str:
    """Write prose in some format, given how that writes text and how it writes code."""
    parts = re.split(r"`([^`]+)`", prose)
    return "".join((code if place % 2 else text)(part) for place, part in enumerate(parts))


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

    @property
    def has_interval(self) -> bool:
        """A sample that happens to show no spread is no proof of certainty."""
        return bool(self.interval and self.interval[1] - self.interval[0] > 1e-8 * 10**-self.digits)

    def text(self) -> str:
        return BLANK if math.isnan(self.value) else self._rounded(self.value)

    def sd_text(self) -> str:
        return "" if math.isnan(self.sd) else f" ± {self._rounded(self.sd)}"

    def interval_text(self) -> str:
        if not (self.interval and self.has_interval):
            return ""
        low, high = self.interval
        if self._rounded(low) == self._rounded(high):  # Rounded outward, it keeps a width.
            step = 10**-self.digits
            low, high = step * math.floor(low / step), step * math.ceil(high / step)
        return f"{self._rounded(low)} to {self._rounded(high)}"

    def __str__(self) -> str:
        marked = f"{self.text()}{self.sd_text()} {self.mark}".rstrip()
        return f"{marked} ({self.interval_text()})" if self.has_interval else marked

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
class Label:
    """A table's text, which the page adorns with a pipeline's colour, a tone or a link."""

    text: str
    colour: str = ""
    tone: Literal["", "good", "bad", "muted", "message"] = ""  # A message may hold code.
    link: str = ""

    def __str__(self) -> str:
        return self.text


Value = str | Label | Number
Row = dict[str, Value]  # by column
NOTHING = Label(BLANK, tone="muted")


@dataclass(frozen=True)
class ReportTable:
    """`name` is the stem of the files in tables/. Pass users' names through `files.slug`."""

    name: str
    title: str
    caption: str
    rows: Sequence[Row]
    footer: Sequence[Row] = ()  # the rows that sum up the others
    csv_only: Sequence[str] = ()  # the columns that a program needs, and a reader does not
    is_float: bool = False  # In LaTeX, it brings its own float, caption and label.
    n_on_phone: int | None = None  # the leading columns that a narrow screen shows, if not all

    def columns(self, for_csv: bool = False) -> list[str]:
        """Those of the longest row come first. A row is blank in a column that it lacks."""
        rows = [max(self.rows, key=len), *self.rows, *self.footer]
        found = dict.fromkeys(column for row in rows for column in row)
        return [column for column in found if for_csv or column not in self.csv_only]

    def values(self, for_csv: bool = False) -> list[list[Value]]:
        columns = self.columns(for_csv)
        return [[row.get(one, NOTHING) for one in columns] for row in (*self.rows, *self.footer)]

    def is_numeric(self, column: str) -> bool:
        return any(isinstance(row.get(column), Number) for row in self.rows)


@dataclass(frozen=True)
class Pointable:
    """The dots of a figure, and what the page says of the one that its reader points at."""

    places: Sequence[Sequence[float]]  # from the lower left corner, in widths of the figure
    fields: Sequence[tuple[str, Sequence[str]]]  # each name, with a text for each dot


@dataclass(frozen=True)
class ReportFigure:
    """`name` is the stem of the files in figures/. `draw` is called in the report's style."""

    name: str
    title: str
    caption: str
    draw: Callable[[], "Figure"]
    dots: Pointable | None = None


@dataclass(frozen=True)
class Download:
    """A table whose result the page shows in another form, and so only offers as files."""

    table: ReportTable


@dataclass(frozen=True)
class PairPicker:
    """Two lists of `choices`, and a table of the chosen pair. Only the page can show it."""

    choices: Sequence[str]
    columns: Sequence[str]
    rows: Mapping[tuple[int, int], Sequence[Sequence[str]]]  # by two indices, the lower first
    caption: str


@dataclass(frozen=True)
class Callout:
    """The answer: a title, and the lines that back it."""

    title: str
    lines: Sequence[str] = ()
    command: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    text: str


@dataclass(frozen=True)
class Section:
    """A part that opens on demand. `name` is its anchor, and a plain string a paragraph."""

    name: str
    title: str
    elements: Sequence["Element"]
    summary: str = ""  # shown beside the title
    page_only: bool = False  # It would make README.md too long.


@dataclass(frozen=True)
class Preface:
    """What another package puts before the report, such as a paper's replication."""

    elements: Sequence["Element"]
    # They serve only the preface, and would clutter the ranking.
    own_methods: Sequence[str] = field(default_factory=list)


Element = (
    str
    | ReportTable
    | ReportFigure
    | Download
    | PairPicker
    | Callout
    | Bullets
    | Verbatim
    | Section
)


def walk(elements: Sequence[Element]) -> Iterator[Element]:
    for element in elements:
        yield element.table if isinstance(element, Download) else element
        if isinstance(element, Section):
            yield from walk(element.elements)
