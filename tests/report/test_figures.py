"""Figures are fit to print. Their sizes and fonts are read from the PDF files."""

import io
import re
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from PIL import Image

from benchmarks.large_report import generated_scores, write_study
from optifeat.replications import paper_sections
from optifeat.report.comparisons.ranking import rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import ReportFigure
from optifeat.report.figures.palette import method_symbols
from optifeat.report.figures.style import render
from optifeat.report.results import Results
from optifeat.report.sections.outline import outline
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_pictures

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


def figures_in(sections):
    return [one for section in sections for one in section.walk() if isinstance(one, ReportFigure)]


def test_the_measure_sees_type_3_fonts_and_small_exponents():
    figure, pdf = Figure((4, 3)), io.BytesIO()
    figure.text(0, 0, "$10^2$", size=8)
    figure.savefig(pdf, format="pdf")
    assert measured(pdf.getvalue()) == (4, pytest.approx(5.6), {b"Type3"})


@pytest.mark.parametrize("report", ["awkward_report", "curves_report"])
def test_every_figure_fits_a_column(report, request):
    paths = list(request.getfixturevalue(report).glob("figures/*.pdf"))
    assert len(paths) >= 7
    assert [path.name for path in paths if not is_printable(path.read_bytes(), 3.3)] == []
    pngs = (path.with_suffix(".png") for path in paths)
    assert [path.name for path in pngs if not margins_are_white(path.read_bytes())] == []


@pytest.mark.parametrize(("asked", "inches"), [(2, 2), (6.75, 6.75), (None, 7.5)])
def test_other_widths(curves_report, asked, inches):
    results = Results(Layout(curves_report))
    document = outline(results, rank_all(ComparisonTable(results)), read_pictures(results.layout))
    (figure,) = (one for one in figures_in([document]) if one.name.startswith("learning"))
    files = render(figure.draw, asked)
    assert is_printable(files["pdf"], inches) and margins_are_white(files["png"])


@pytest.mark.parametrize(
    ("paper", "name"), [("petridis", "stretch.*glass"), ("agarwal-roth", "bounds")]
)
def test_a_replications_figures_fit_a_column_too(paper, name):
    sections = paper_sections(ComparisonTable(Results(Layout(REPORTS / paper))))
    (figure,) = (one for one in figures_in(sections) if re.search(name, one.name))
    assert is_printable(render(figure.draw, 3.3)["pdf"], 3.3)


def test_a_method_keeps_its_colour_and_marker(tmp_path, unrendered):
    """The first rival has no score on one data set, which must not shift the others."""
    methods = ["raw", *(f"m{number}" for number in range(8))]
    scores = generated_scores(["a", "b"], methods, ["2", "auto"], splits=3)
    scores.loc[(scores["dataset"] == "b") & (scores["method"] == "m0"), "status"] = "failed"
    results = Results(Layout(write_study(tmp_path, scores)))
    document = outline(results, rank_all(ComparisonTable(results)), read_pictures(results.layout))
    named, drawn = defaultdict(set), set()

    def look(line):
        return to_hex(line.get_color()), line.get_marker()

    for figure in (one.draw() for one in figures_in([document])):
        for legend in (legend for part in figure.subfigs for legend in part.legends):
            for text, line in zip(legend.get_texts(), legend.get_lines(), strict=True):
                named[text.get_text()].add(look(line))
        points = (line for axes in figure.axes for line in axes.lines if line.get_ls() == "None")
        drawn |= {look(line) for line in points if line.get_marker() != "|"}
    assert {name: len(looks) for name, looks in named.items()} == dict.fromkeys(methods, 1)
    assert drawn == set().union(*named.values())


def test_fifteen_methods_can_be_told_apart_in_grey(tmp_path):
    scores = generated_scores(["a"], ["raw", *"bcdefghijklmno"], ["2"], splits=2)
    symbols = method_symbols(Results(Layout(write_study(tmp_path, scores)))).values()
    assert len({one.marker for one in symbols}) == len({one.colour for one in symbols}) == 15
    assert max(np.dot(to_rgb(one.colour), (0.299, 0.587, 0.114)) for one in symbols) < 0.7
