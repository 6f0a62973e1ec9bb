"""reports/ keeps each study's scores and README, and `optifeat report` makes the rest."""

import re
import shutil

import pytest

from optifeat.replications import paper_preface
from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import has_whole_scores
from tests.manual import ROOT
from tests.sharing.conftest import blank_figures  # noqa: F401

STORED = sorted(path.parent for path in ROOT.glob("reports/*/study.json"))


@pytest.mark.slow
@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
def test_the_scores_alone_give_the_stored_readme_and_the_whole_report(stored, tmp_path):
    for path in filter(lambda path: path.exists(), Layout(stored).summaries):
        shutil.copy(path, tmp_path)
    assert has_whole_scores(Layout(tmp_path))
    build_report(tmp_path, preface=paper_preface)
    for name in ("README.md", "report-files.txt"):
        assert (tmp_path / name).read_text("utf-8") == (stored / name).read_text("utf-8")
    shown = re.findall(r"\]\((figures/[^)]+)\)", (stored / "README.md").read_text("utf-8"))
    assert shown and all((stored / name).exists() for name in shown)
    assert all(
        (tmp_path / name).exists() for name in ("report.html", "tables/main.tex", "methods.tex")
    )


@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
def test_each_is_the_report_of_a_shipped_study(stored):
    study, record = load_study(ROOT / f"config/{stored.name}.yaml"), Answer(stored).results.record
    assert study.report.copy_to.resolve() == stored.resolve()
    assert (list(study.datasets), list(study.methods)) == (list(record.datasets), record.methods)
    assert (study.report.note, study.report.set_aside) == (
        record.report.note,
        record.report.set_aside,
    )


def test_with_a_ridge_petridiss_curves_converge_so_the_claim_is_not_contradicted():
    claim = paper_preface(Layout(ROOT / "reports/petridis")).elements[1].rows[11]
    assert str(claim["Outcome"]) == "depends on a choice"
    assert claim["The choice"].startswith("LDA's singular scatter.")


def test_the_manual_quotes_the_stored_reports():
    manual = (ROOT / "docs/report.md").read_text("utf-8")
    quoted = "".join(re.findall(r"^>.*\n", manual, re.M))
    assert quoted and quoted in (ROOT / "reports/uci121/README.md").read_text("utf-8")
    for paper in ("petridis", "agarwal-roth"):
        assert " 0 contradicted" in (ROOT / f"reports/{paper}/README.md").read_text("utf-8")


def test_the_headline_of_uci121_counts_the_sound_test_sets_alone():
    results = Answer(ROOT / "reports/uci121").results
    tests = {n for n in results.datasets if results.record.uci121_facts(n)["role"] == "test"}
    assert set(results.counted) == tests - {"hayes-roth", "audiology-std"} and len(tests) == 65
