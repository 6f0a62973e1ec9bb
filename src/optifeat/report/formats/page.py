"""report.html, one file that needs no network, and its top as a fragment for a notebook."""

import base64
import io
import json
import math
import struct
import zipfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath

import jinja2
from markupsafe import Markup, escape

from optifeat.report.document import Element, Label, Number, PairPicker, Value, with_code

_CSS_PIXELS_PER_DOT = 0.66
_LONG_TEXT = 40  # characters


def html_page(
    title: str,
    elements: Sequence[Element],
    files: Mapping[str, bytes],
    narrow_figures: Mapping[str, bytes],
    other_files: Mapping[str, bytes],
) -> str:
    """`files` are the tables' and figures', by path. `other_files` are offered as one archive."""
    return (
        _environment()
        .get_template("page.html.j2")
        .render(
            title=title,
            elements=elements,
            files=files,
            narrow_figures=narrow_figures,
            archived=list(other_files),
            archive=_zipped(other_files),
        )
    )


def html_fragment(elements: Sequence[Element]) -> str:
    """It takes the style of the page around it, and has no script, figure or download."""
    return _environment().get_template("fragment.html.j2").render(elements=elements)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("optifeat.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "kind": lambda element: type(element).__name__,
        "prose": _prose,
        "table_cell": _table_cell,
        "image": _image_attributes,
        "download": _download_attributes,
        "picker_json": _picker_json,
    }
    return environment


def _prose(text: str) -> Markup:
    return Markup(with_code(text, escape, Markup("<code>{}</code>").format))


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _image_attributes(png: bytes, source: str) -> dict[str, object]:
    width, height = struct.unpack(">II", png[16:24])
    return {
        "width": round(_CSS_PIXELS_PER_DOT * width),
        "height": round(_CSS_PIXELS_PER_DOT * height),
        source: _data_url(png, "image/png"),
    }


def _download_attributes(content: bytes, path: str) -> dict[str, str]:
    name = PurePosixPath(path).name
    return {"download": name, "href": _data_url(content, "application/octet-stream")}


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """A ZipInfo has a fixed date, so the same files always give the same page."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path, file in files.items():
            archive.writestr(zipfile.ZipInfo(path), file, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _picker_json(picker: PairPicker) -> str:
    """Most texts recur, so each is stored once and the rows hold its index."""
    texts: dict[str, int] = {}
    pairs = {
        f"{i} {j}": [[texts.setdefault(text, len(texts)) for text in row] for row in rows]
        for (i, j), rows in picker.rows.items()
    }
    return json.dumps({"texts": list(texts), "pairs": pairs}, separators=(",", ":"))


def _table_cell(value: Value, numeric: bool) -> Markup:
    """Return a value's <td>. A template macro would take seconds over a large study."""
    if isinstance(value, Number):
        return Markup(_number_cell(value))
    label = value if isinstance(value, Label) else Label(value)
    inner = str(_prose(label.text) if label.tone == "message" else escape(label.text))
    if label.link.startswith(("#", "https://", "http://")):
        inner = f'<a href="{escape(label.link)}">{inner}</a>'
    if label.colour:
        inner = f'<i class="swatch" style="background:{escape(label.colour)}"></i>{inner}'
    kinds = ("n" * numeric, label.tone, "long" * (len(label.text) > _LONG_TEXT))
    return Markup(f'<td class="{" ".join(filter(None, kinds))}">{inner}</td>')


def _number_cell(number: Number) -> str:
    inner = f"<b>{escape(number.text())}</b>" if number.bold else str(escape(number.text()))
    inner += number.sd_text()
    if number.mark:
        inner += f'<span class="mark">{escape(number.mark)}</span>'
    if number.has_interval:
        inner += f" <small>{number.interval_text()}</small>"
    attributes = "" if math.isnan(number.value) else f' data-value="{number.value:.6g}"'
    if abs(number.shade) > 0.01:
        hue = "0 114 178" if number.shade > 0 else "213 94 0"
        attributes += f' style="background:rgb({hue}/{0.42 * min(abs(number.shade), 1):.2f})"'
    return f'<td class="n"{attributes}>{inner}</td>'
