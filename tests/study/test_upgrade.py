"""Folders of earlier formats. Never regenerate one: every release must open it.

In format-1-groups, always guessing 'well' was given 75 % balanced accuracy.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.runner.scoring import score_so_far
from optifeat.study.significance import TESTS
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores
from optifeat.upgrade.folders import upgrade_folder
from tests.report.answers import ranking_text
from tests.study.harness import optifeat

AVERAGES = ["balanced_accuracy", "f1_macro", "roc_auc"]


@pytest.fixture
def old(tmp_path):
    source = Path(__file__).with_name("stored") / "format-1-groups"
    return Layout(shutil.copytree(source, tmp_path / "copy"))


@pytest.mark.slow
@pytest.mark.parametrize("lost", [None, "work", "scores.csv"])
def test_the_report_is_corrected_without_a_fit(old, lost):
    before, cells = read_scores(old.scores), sorted(old.cells("").rglob("*"))
    assert before["balanced_accuracy"].mean() == 0.75
    if lost:
        (shutil.rmtree if lost == "work" else Path.unlink)(old.root / lost)
    score_so_far(old)
    found = Answer(old.root).findings
    assert found[0].kind == "nothing_beats_guess" and found[1].facts["first"].mean == 0.5
    assert "ignored the groups" in build_report(old.root)
    after = read_scores(old.scores)
    pd.testing.assert_frame_equal(
        after[before.columns].drop(columns=AVERAGES), before.drop(columns=AVERAGES)
    )
    assert after["balanced_accuracy"].dropna().tolist() == [0.5] * 8
    assert sorted(old.cells("").rglob("*")) == cells


@pytest.mark.parametrize("lost", ["", "visits/pca"])
def test_without_its_cells_it_is_left_whole_and_said_to_be_wrong(old, lost):
    shutil.rmtree(old.cells(lost))
    before = old.scores.read_bytes()
    score_so_far(old)
    assert "are wrong wherever a split lacks one" in ranking_text(old.root)
    assert Answer(old.root, "accuracy").ranking.set_index("method")["score"]["guess"] == 0.75
    assert old.scores.read_bytes() == before


@pytest.mark.slow
def test_a_run_says_why_it_fits_again(old):
    output = optifeat("run", old.root / "study.yaml")
    assert "again on visits: another version of optifeat made its cells" in output
    assert "run the study again" not in output
    assert len(list(old.cells("visits/pca").iterdir())) == 2  # The earlier cells stay.


@pytest.mark.parametrize("test", ["calibrated", "conservative_z"])
def test_the_side_files_of_format_2_give_the_tests_that_it_reported(tmp_path, test):
    source = Path(__file__).with_name("stored") / f"format-2-{test}"
    layout = Layout(shutil.copytree(source, tmp_path / "copy"))
    for _ in range(2):
        upgrade_folder(layout.root)
    for metric, rows in pd.read_csv(source / "as-reported.txt").groupby("metric"):
        found = {key[:2]: one for key, one in read_estimates(layout, metric).items()}
        for row in rows.itertuples():
            ours = TESTS[test].compare(
                found[row.dataset, row.first], found[row.dataset, row.second]
            )
            theirs = pytest.approx((row.gain, row.pvalue), abs=1e-6, nan_ok=True)
            assert (ours.gain, ours.pvalue) == theirs, row
    assert found["plain", "pca"].status == "skipped" in set(read_scores(layout.scores)["status"])
    for kept in layout.root.glob("format-2/*"):
        assert kept.read_bytes() == (source / kept.name).read_bytes()
    assert [path.name for path in layout.root.glob("*.csv")] == ["scores.csv"]
