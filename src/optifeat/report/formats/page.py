"""report.html: one file that needs no network."""

import base64
import math
import struct
from collections.abc import Mapping

import jinja2
from markupsafe import Markup, escape

from optifeat.report.document import Cell, Number, Section, Text

CSS_PIXELS_PER_DOT = 0.66


def html_page(document: Section, files: Mapping[str, bytes]) -> str:
    """`files` holds each figure's PNG, by its path in the folder."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("optifeat.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "contents": _contents,
        "image": lambda name: _image_attributes(files[f"figures/{name}.png"]),
    }
    return environment.get_template("page.html.j2").render(document=document)


def _image_attributes(png: bytes) -> dict[str, object]:
    width, height = struct.unpack(">II", png[16:24])
    return {
        "width": round(CSS_PIXELS_PER_DOT * width),
        "height": round(CSS_PIXELS_PER_DOT * height),
        "src": f"data:image/png;base64,{base64.b64encode(png).decode()}",
    }


def _contents(cell: Cell, numeric: bool) -> Markup:
    """Return a cell's <td>. A template macro would take seconds over a large study's cells."""
    if isinstance(cell, Number):
        return Markup(_number(cell))
    text = cell if isinstance(cell, Text) else Text(cell)
    inner = str(escape(text.text))
    if text.link.startswith(("#", "https://", "http://")):
        inner = f'<a href="{escape(text.link)}">{inner}</a>'
    if text.colour:
        inner = f'<i class="swatch" style="background:{escape(text.colour)}"></i>{inner}'
    kinds = ("n" if numeric else "", text.tone, "long" if len(text.text) > 40 else "")
    return Markup(f'<td class="{" ".join(filter(None, kinds))}">{inner}</td>')


def _number(cell: Number) -> str:
    inner = f"<b>{escape(cell.text())}</b>" if cell.bold else str(escape(cell.text()))
    if cell.mark:
        inner += f'<span class="mark">{escape(cell.mark)}</span>'
    if cell.interval:
        inner += f" <small>{cell.interval_text()}</small>"
    attributes = "" if math.isnan(cell.value) else f' data-value="{cell.value:.6g}"'
    if abs(cell.shade) > 0.01:
        hue = "0 114 178" if cell.shade > 0 else "213 94 0"
        attributes += f' style="background:rgb({hue}/{0.42 * min(abs(cell.shade), 1):.2f})"'
    return f'<td class="n"{attributes}>{inner}</td>'
