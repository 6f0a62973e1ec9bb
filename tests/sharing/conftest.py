import io
from unittest import mock

import pytest
from PIL import Image


@pytest.fixture(autouse=True, scope="module")
def blank_figures():
    """Drawing takes most of a report's time, and has tests of its own."""
    png = io.BytesIO()
    Image.new("L", (1, 1)).save(png, "png")
    blank = {"png": png.getvalue(), "pdf": b""}
    with mock.patch("optifeat.report.figures.style.render", return_value=blank):
        yield
