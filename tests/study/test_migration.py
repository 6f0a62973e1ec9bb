"""A folder of format 1 in which always guessing 'well' was given 75 % balanced accuracy."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from optifeat.report.folder import build_report
from optifeat.runner.scoring import score_so_far
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores
from tests.report.answers import ranking_text
from tests.study.harness import optifeat

AVERAGES = ["balanced_accuracy", "f1_macro", "roc_auc"]


@pytest.fixture
def old(tmp_path):
    source = Path(__file__).with_name("stored") / "format-1-groups"
    return Layout(shutil.copytree(source, tmp_path / "copy"))


@pytest.mark.parametrize("lost", [None, "work", "scores.csv"])
def test_the_report_is_corrected_without_a_fit(old, lost):
    before, cells = read_scores(old.scores), sorted(old.cells("").rglob("*"))
    assert before["balanced_accuracy"].mean() == 0.75
    if lost:
        (shutil.rmtree if lost == "work" else Path.unlink)(old.root / lost)
    score_so_far(old)
    message = build_report(old.root)
    assert "no method beats always guessing" in message
    assert "balanced accuracy of raw is 50.0 %" in message and "lda does not apply" in message
    assert "ignored the groups" in message
    assert "did not time the classifier" in old.page.read_text()
    after = read_scores(old.scores)
    pd.testing.assert_frame_equal(after.drop(columns=AVERAGES), before.drop(columns=AVERAGES))
    assert after["balanced_accuracy"].dropna().tolist() == [0.5] * 8
    assert sorted(old.cells("").rglob("*")) == cells


@pytest.mark.parametrize("lost", ["", "visits/pca"])
def test_without_its_cells_it_is_left_whole_and_said_to_be_wrong(old, lost):
    shutil.rmtree(old.cells(lost))
    before = old.scores.read_bytes(), old.record.read_bytes()
    score_so_far(old)
    assert "balanced accuracy is wrong wherever a split lacks a class" in ranking_text(old.root)
    assert "largest class, 'well', is 75.0 %" in build_report(old.root, metric="accuracy")
    assert (old.scores.read_bytes(), old.record.read_bytes()) == before


def test_a_run_says_why_it_fits_again(old):
    output = optifeat("run", old.root / "study.yaml")
    assert "again on visits: another version of optifeat made its cells" in output
    assert "run the study again" not in output
    assert len(list(old.cells("visits/pca").iterdir())) == 2  # The earlier cells stay.
