"""The rest of optifeat reaches a paper through three functions, and pays nothing for them."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

from optifeat.replications import fits_module, paper_preface
from optifeat.replications.claims import read_table
from optifeat.study.config.model import ReportSettings
from optifeat.study.store.code_digest import _reach
from optifeat.study.store.layout import Layout
from tests.report.studies import generated_scores, write_study

PAPERS = get_args(get_args(ReportSettings.model_fields["paper"].annotation)[0])


def preface(root, **settings):
    write_study(root, generated_scores(["other"], ["raw"], splits=3), **settings)
    return paper_preface(Layout(root))


def test_a_study_without_a_paper_gets_no_section(tmp_path):
    assert preface(tmp_path) is None


@pytest.mark.parametrize("paper", PAPERS)
def test_a_paper_has_its_section_even_on_other_data(tmp_path, paper):
    claims = preface(tmp_path, paper=paper).elements[1]
    assert {str(row["Outcome"]) for row in claims.rows} == {"not comparable"}


@pytest.mark.parametrize(
    ("paper", "parts"),
    [
        ("petridis", "1 2.1 2.2 2.3 2.4 3.1 3.2 3.3 4"),
        ("agarwal-roth", "1 2.1 2.2 3.1 3.2 4.1.1 4.1.2 4.2 5.1 5.2 5.3 6.1 6.2 6.3"),
    ],
)
def test_the_map_of_a_paper_has_every_section_and_names_real_tests(paper, parts):
    contents = read_table(fits_module(paper).removesuffix(".fits"), "contents.csv")
    assert {*parts.split()} <= {*contents["In the paper"].str.extract(r"Section ([\d.]+)")[0]}
    source = "".join(file.read_text() for file in Path(__file__).parents[1].glob("*/test_*.py"))
    assert not [name for name in contents["Checked by"].dropna() if f"def {name}(" not in source]


@pytest.mark.parametrize("paper", PAPERS)
def test_an_edit_of_the_report_redoes_no_extra_fit(paper):
    module = fits_module(paper)
    assert callable(import_module(module).compute)
    reached = _reach(frozenset([module]))[0]
    stages = ("optifeat.report", "optifeat.replications", "optifeat.study")
    assert [name for name in reached if name.startswith(stages)] == [module]


def test_the_interface_loads_no_library():
    code = "import sys, optifeat.replications; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
