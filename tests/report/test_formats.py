"""Names stay text in every format."""

import csv
import html
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from optifeat.report.document import Number, PValue, ReportTable
from optifeat.report.formats.latex import escaped, latex_table
from optifeat.report.formats.text import terminal_text


def test_no_name_becomes_a_path(awkward_report):
    assert list(awkward_report.parent.iterdir()) == [awkward_report]
    for path in awkward_report.rglob("*"):
        assert re.fullmatch(r"\w[\w.-]*", path.name, re.ASCII)


def test_no_spreadsheet_cell_is_a_formula(awkward_report):
    cells = set()
    for path in awkward_report.glob("tables/*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert "'=1+1" in cells
    assert all(re.fullmatch(r"-[\d.e-]+", c) for c in cells if c.startswith(tuple("=+-@")))


def test_markdown_shows_names_as_they_are(awkward_report, awkward_names):
    source = (awkward_report / "README.md").read_text(encoding="utf-8")
    shown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    cells = {html.unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", shown)}
    assert {" ".join(name.split()) for name in awkward_names} <= cells
    assert "- &lt;u&gt;mine&lt;/u&gt;" in shown and "<code>groups: false</code>" in shown
    assert not re.search(r"<(b|i|u|em|script)>", shown)
    for link in re.findall(r'(?:href|src)="([^"]*)"', shown):
        assert (awkward_report / link).is_file()


def test_every_latex_table_compiles(awkward_report, program, tmp_path):
    letters = [{"*": chr(code), "[": Number(-code)} for code in range(0x250)]
    (tmp_path / "long.tex").write_text(latex_table(ReportTable("", "a\nb", "", letters)))
    tables = [tmp_path / "long.tex", *awkward_report.glob("tables/*.tex")]
    body = "\n\n".join(path.read_text(encoding="ascii") for path in tables)
    (tmp_path / "all.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs,longtable}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:]


def test_latex_escapes():
    assert escaped("a_b 5% $x$ --- é 数") == r"a\_b 5\% \$x\$ -{}-{}- \'{e} {[U+6570]}"


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (Number(-0.04, signed=True), "0.0"),
        (Number(1.26, signed=True, interval=(0.5, 2), mark="▲"), "+1.3 ▲ (+0.5 to +2.0)"),
        (PValue(0.0), "<0.001"),
    ],
)
def test_numbers_as_text(number, text):
    assert str(number) == text


def test_the_terminal_aligns_columns_and_leaves_names_as_text():
    rows = [["007", Number(1.5)], ["1e3", Number(100)], ["a\nb", ""]]
    table = ReportTable("", "", "", [{"Name": name, "Gain": gain} for name, gain in rows])
    lines = terminal_text([table]).splitlines()
    assert lines == ["Name   Gain", "007     1.5", "1e3   100.0", "a b"]
