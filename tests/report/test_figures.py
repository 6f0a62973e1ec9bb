import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from optifeat.report.figures.style import render


def margins_are_white(png):
    pixels = np.array(Image.open(io.BytesIO(png)).convert("L"))
    return (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all()


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_cropping_cuts_nothing_off(layout):
    def draw():
        figure = Figure((8, 5), layout=layout)
        figure.add_subplot(facecolor="black", title="title", xlabel="x", ylabel="y")
        return figure

    assert margins_are_white(render(draw)["png"])


def test_long_names_fit_every_figure(awkward_report):
    paths = list(awkward_report.glob("figures/*.png"))
    assert paths
    assert [path.name for path in paths if not margins_are_white(path.read_bytes())] == []
