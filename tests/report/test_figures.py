"""Figures are fit to print. Their sizes and fonts are read from the PDF files."""

import io
import re
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from PIL import Image

from optifeat.replications import paper_preface
from optifeat.report.document import ReportFigure, walk
from optifeat.report.figures.rows import draw_pictures
from optifeat.report.figures.style import render
from optifeat.report.results import Results
from optifeat.study.store.layout import Layout
from tests.report.studies import cells, figures_of, generated_scores, write_study

REPORTS = Path(__file__).parents[2] / "reports"


def measured(pdf):
    """Return a PDF's width in inches, its smallest text in points and its kinds of font."""
    streams = re.findall(rb"stream\n(x.*?)endstream", pdf, re.S)
    content = b"".join(zlib.decompressobj().decompress(stream) for stream in streams)
    sizes = re.findall(rb"/F\w+ ([\d.]+)\s+Tf", content)
    width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]
    kinds = set(re.findall(rb"/Subtype\s+/(Type\d|CIDFontType\d)", pdf))
    return round(float(width) / 72, 3), min(map(float, sizes)), kinds


def is_printable(pdf, inches):
    width, points, kinds = measured(pdf)
    return width == inches and points >= 7 and kinds == {b"Type0", b"CIDFontType2"}


def margins_are_white(png):
    pixels = np.array(Image.open(io.BytesIO(png)).convert("L"))
    return (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all()


def test_the_measure_sees_type_3_fonts_and_small_exponents():
    figure, pdf = Figure((4, 3)), io.BytesIO()
    figure.text(0, 0, "$10^2$", size=8)
    figure.savefig(pdf, format="pdf")
    assert measured(pdf.getvalue()) == (4, pytest.approx(5.6), {b"Type3"})


@pytest.mark.slow
@pytest.mark.parametrize("report", ["awkward_report", "curves_report"])
def test_every_figure_fits_a_column(report, request):
    paths = list(request.getfixturevalue(report).glob("figures/*.pdf"))
    assert len(paths) >= 6
    assert [path.name for path in paths if not is_printable(path.read_bytes(), 3.3)] == []
    pngs = (path.with_suffix(".png") for path in paths)
    assert [path.name for path in pngs if not margins_are_white(path.read_bytes())] == []


@pytest.mark.parametrize(("asked", "inches"), [(2, 2), (6.75, 6.75), (None, 7.5)])
def test_other_widths(curves_report, asked, inches):
    figure = figures_of(curves_report)["learning-curve-iris"]
    files = render(figure.draw, asked)
    assert is_printable(files["pdf"], inches) and margins_are_white(files["png"])


@pytest.mark.parametrize(
    ("paper", "name"), [("petridis", "stretch.*glass"), ("agarwal-roth", "bounds")]
)
def test_a_replications_figures_fit_a_column_too(paper, name):
    elements = walk(paper_preface(Layout(REPORTS / paper)).elements)
    (figure,) = (e for e in elements if isinstance(e, ReportFigure) and re.search(name, e.name))
    assert is_printable(render(figure.draw, 3.3)["pdf"], 3.3)


def test_a_method_keeps_its_colour_and_marker(tmp_path, unrendered):
    """The first rival has no score on one data set, which must not shift the others."""
    methods = ["raw", *(f"m{number}" for number in range(8))]
    scores = generated_scores(["a", "b"], methods, ["2", "auto"], splits=3)
    scores.loc[(scores["dataset"] == "b") & (scores["method"] == "m0"), "status"] = "failed"
    figures = figures_of(write_study(tmp_path, scores)).values()
    named, drawn = defaultdict(set), set()

    def look(line):
        return to_hex(line.get_color()), line.get_marker()

    for figure in (one.draw() for one in figures):
        for legend in (legend for part in figure.subfigs for legend in part.legends):
            for text, line in zip(legend.get_texts(), legend.get_lines(), strict=True):
                if line.get_marker() != "None":
                    named[text.get_text()].add(look(line))
        points = (line for axes in figure.axes for line in axes.lines if line.get_ls() == "None")
        drawn |= {look(line) for line in points if line.get_marker() != "|"}
    assert {name: len(looks) for name, looks in named.items()} == dict.fromkeys(methods, 1)
    assert drawn == set().union(*named.values())


def test_fifteen_methods_can_be_told_apart_in_grey(tmp_path):
    scores = generated_scores(["a"], ["raw", *"bcdefghijklmno"], ["2"], splits=2)
    results = Results(Layout(write_study(tmp_path, scores)))
    symbols = list(map(results.symbol, results.ranked))
    assert len({one.marker for one in symbols}) == len({one.colour for one in symbols}) == 15
    assert max(np.dot(to_rgb(one.colour), (0.299, 0.587, 0.114)) for one in symbols) < 0.7


def ranks_figure(root, n_datasets, rare_on=0):
    """Return its bars, by their members' ranks, and its texts."""
    means = {"raw": 0.6, "a": 0.8, "b": 0.8, "c": 0.9}
    parts = [
        cells(f"d{n}", method, mean + (method == "a") * (-1) ** n / 100 + n / 500 * (mean > 0.85))
        for n in range(n_datasets)
        for method, mean in means.items()
    ]
    parts += [cells(f"d{n}", "rare", 0.99) for n in range(rare_on)]
    (axes,) = figures_of(write_study(root, parts))["critical-difference"].draw().axes
    bars = [list(line.get_xdata()) for line in axes.lines if line.get_linewidth() == 2]
    return bars, " ".join(" ".join(text.get_text().split()) for text in axes.texts)


def test_bars_join_only_pipelines_that_were_tested(tmp_path):
    assert ranks_figure(tmp_path / "all", 10)[0] == [[2.5, 2.5]]
    bars, text = ranks_figure(tmp_path / "one untested", 10, rare_on=2)
    assert list(map(len, bars)) == [2] and "(not tested)" in text


def test_with_too_few_data_sets_the_diagram_itself_says_that_nothing_was_tested(tmp_path):
    bars, text = ranks_figure(tmp_path, 6)
    assert not bars and "too few data sets to test" in text


def test_the_frontier_is_the_best_score_within_each_time(tmp_path):
    points = {"raw": (0.01, 0.7), "slow": (1, 0.6), "good": (10, 0.9), "fair": (0.1, 0.8)}
    parts = [cells("t", name, mean, fit_seconds=time) for name, (time, mean) in points.items()]
    frontier = figures_of(write_study(tmp_path, parts))["fit-time"].draw().axes[0].lines[0]
    assert dict(frontier.get_xydata()[:4]) == pytest.approx({0.01: 70, 0.1: 80, 1: 80, 10: 90})


def test_a_far_row_does_not_squeeze_the_rest_of_a_picture():
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    x[0] = 1000
    rows = pd.DataFrame({"x": x, "y": y, "label": "a"})
    across, up = draw_pictures({"pca": rows}, ["a"], ["#000000"]).axes[0].lines[0].get_data()
    assert across.argmax() == 0 and across[1:].std() / np.ptp(across) > 0.15
    assert across[1:].std() / up[1:].std() == pytest.approx(x[1:].std() / y[1:].std(), rel=0.05)
