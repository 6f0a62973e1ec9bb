"""The rest of optifeat reaches a paper through three functions, and pays nothing for them."""

import subprocess
import sys
from importlib import import_module
from typing import get_args

import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.replications import fits_module, paper_sections
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.results import Results
from optifeat.study.config.model import ReportSettings
from optifeat.study.store.code_digest import _reach
from optifeat.study.store.layout import Layout

PAPERS = get_args(get_args(ReportSettings.model_fields["paper"].annotation)[0])


def sections(root, **settings):
    write_study(root, generated_scores(["other"], ["raw"], splits=3), **settings)
    return paper_sections(ComparisonTable(Results(Layout(root))))


def test_a_study_without_a_paper_gets_no_section(tmp_path):
    assert sections(tmp_path) == []


@pytest.mark.parametrize("paper", PAPERS)
def test_a_paper_has_its_section_even_on_other_data(tmp_path, paper):
    (section,) = sections(tmp_path, paper=paper)
    assert section.elements[0].title.endswith("not comparable.")
    assert "reproduced" not in section.elements[0].title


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
