"""The style that all figures share, and turning one into files."""

import io
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from optifeat.report.figures.palette import Symbol
from optifeat.wording import one_line

INK, SOFT, FAINT = "#1c2430", "#5a6573", "#e3e7ec"
_DPI = 150
# Used where installed, for names in scripts that matplotlib's own font lacks.
_WIDER_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei")


def render(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """Return a figure's files by extension. The same figure always gives the same bytes."""
    with mpl.rc_context(_settings()), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = draw()
        renderer = FigureCanvasAgg(figure).get_renderer()
        # Laid out and measured once for both files: each costs as much as drawing.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        box = figure.get_tightbbox(renderer).padded(0.06)
        png, pdf = io.BytesIO(), io.BytesIO()
        figure.savefig(png, format="png", bbox_inches=box, pil_kwargs={"compress_level": 0})
        figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
    return {"png": _with_palette(png), "pdf": pdf.getvalue()}


def new_axes(width: float, height: float) -> tuple[Figure, Axes]:
    """Return axes of this size in inches. The saved figure grows to hold whatever lies outside."""
    figure = Figure((width, height))
    return figure, figure.add_axes((0, 0, 1, 1))


def label(name: str, longest: int = 28) -> str:
    """Shorten a name in the middle, since names in a family differ at their ends."""
    name = one_line(name)
    half = (longest - 1) // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[-half:]}"


def side_legend(axes: Axes, symbols: Mapping[str, Symbol], columns: int = 1) -> None:
    handles = [Line2D([], [], color=c, marker=m, linestyle="") for c, m in symbols.values()]
    legend = axes.legend(
        handles, ["x"] * len(symbols), loc="upper left", bbox_to_anchor=(1.005, 1), ncols=columns
    )
    # Set afterwards, because older matplotlib drops a label that starts with an underscore.
    for text, name in zip(legend.get_texts(), symbols, strict=True):
        text.set_text(label(name))


def _with_palette(png: io.BytesIO) -> bytes:
    """Reduce to 256 colours, which makes the file a third of the size."""
    image = Image.open(png).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # Each colour is the mean of its neighbours, which would leave the background off white.
    palette = [255 if level > 251 else level for level in image.getpalette() or []]
    image.putpalette(palette)
    smaller = io.BytesIO()
    image.save(smaller, "PNG", dpi=(_DPI, _DPI))
    return smaller.getvalue()


@cache
def _settings() -> dict[str, Any]:
    installed = font_manager.get_font_names()
    # A user's own matplotlibrc must not change a report.
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return {
        **defaults,
        **sns.axes_style("whitegrid"),
        "figure.dpi": _DPI,
        "font.family": ["DejaVu Sans", *(name for name in _WIDER_FONTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,
        "text.color": INK,
        "pdf.fonttype": 3,  # Embedding TrueType would add a third to the time of every figure.
        "axes.edgecolor": "#aab2bc",
        "axes.labelcolor": INK,
        "axes.labelpad": 7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,
        "axes.formatter.useoffset": False,
        "grid.color": FAINT,
        "xtick.color": SOFT,
        "ytick.color": SOFT,
        "lines.linewidth": 1.4,
        "lines.markersize": 5.5,
        "legend.frameon": False,
        "legend.handletextpad": 0.2,
        "legend.columnspacing": 0.8,
        "legend.borderaxespad": 0,
    }
