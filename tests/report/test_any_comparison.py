"""The focus, the baseline, and any two pipelines."""

import itertools

import numpy as np
import pytest
from pytest import approx

from benchmarks.large_report import write_study
from optifeat.report.comparisons import remaining
from optifeat.report.folder import build_report
from optifeat.report.sections import any_pair
from tests.report.answers import ranking_text
from tests.report.papers import (
    FOREST,
    METHODS,
    OURS,
    RANKED,
    SPLITS,
    as_csv,
    family,
    gain_and_pvalue,
    holm_by_hand,
    paper_scores,
    report_tables,
)

TALLY = "Wins", "Ties", "Losses"
SIDES = ["Method", "Classifier", "Dimension"], ["Against", "Its classifier", "Its dimension"]


def listed_pairs(tables):
    """Return the rows of comparisons.csv by data set and pair, either way round, with the sign."""
    rows = as_csv(tables["comparisons"], None).dropna(subset="Its classifier")
    found = {}
    for row in rows[rows["Test"] != "bayesian_signed_rank"].to_dict("records"):
        a, b = (tuple(row[name] for name in side) for side in SIDES)
        # A partial study ranks on fewer data sets than a pair may have.
        earlier, _ = found.get((row["Data set"], a, b), (None, 0))
        assert not earlier or sum(map(earlier.get, TALLY)) != sum(map(row.get, TALLY))
        found[row["Data set"], a, b], found[row["Data set"], b, a] = (row, 1), (row, -1)
    return found


@pytest.mark.parametrize(("n_datasets", "dataset"), [(1, 0), (10, None)])
def test_holm_runs_over_the_rivals_of_the_focus(tmp_path, n_datasets, dataset):
    scores = paper_scores(n_datasets)
    table = as_csv(report_tables(tmp_path, scores, focus="ours")["focus"])
    assert list(table.index) == ["raw", "pca", "lda", "raw with forest"]
    gains, pvalues, marks = family(scores, [(OURS, RANKED[name]) for name in table.index], dataset)
    assert list(table["Difference"]) == approx(gains)
    assert list(table["p (Holm)"]) == approx(pvalues)
    assert list(table["Difference mark"]) == marks and {"better", ""} <= set(marks)
    answer = f"clearly better than {marks.count('better')} of its 4 rivals, and clearly worse than"
    assert answer in ranking_text(tmp_path)


def test_the_picker_opens_on_the_focus(tmp_path, unrendered):
    build_report(write_study(tmp_path, paper_scores(1), focus="ours"))
    assert "Compare <select>\n<option selected>ours " in (tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_a_focus_that_loses_is_told_so(tmp_path):
    text = ranking_text(write_study(tmp_path, paper_scores(10), focus="pca"))
    assert "clearly worse than 3. " in text and "It is worse than lda (\N{MINUS SIGN}" in text


def test_a_pair_has_one_p_value_wherever_it_is_shown(tmp_path):
    tables = report_tables(tmp_path, paper_scores(1), focus="ours")
    focus = as_csv(tables["focus"])["p (Holm)"]
    assert as_csv(tables["leaderboard--knn"]).loc["ours", "p (Holm)"] == focus["raw"]
    assert as_csv(tables["other-classifiers"]).loc["ours", "p (Holm)"] == focus["raw with forest"]


def test_the_baseline_replaces_raw_which_becomes_a_rival(tmp_path):
    scores, rivals = paper_scores(1, forest_follows=[]), ["raw", "pca", "ours"]
    board = as_csv(report_tables(tmp_path, scores, baseline="lda")["leaderboard"]).loc[rivals]
    gains, pvalues, _ = family(scores, [(RANKED[name], RANKED["lda"]) for name in rivals], 0)
    assert list(board["Gain over lda"]) == approx(gains)
    assert list(board["p (Holm)"]) == approx(pvalues)
    assert "lda ranks first: no other method does better" in ranking_text(tmp_path)


def test_a_baseline_under_another_classifier_marks_the_main_table(tmp_path):
    scores = paper_scores(1)
    scores.loc[scores["classifier"] == "forest", "method"] = "forest"
    main = as_csv(report_tables(tmp_path, scores, baseline="forest")["main"])
    pairs = [(RANKED[name], ("forest", "forest", "full")) for name in METHODS]
    marks = [main.loc["d0"].get(f"{name} mark", "") for name in METHODS]
    assert marks == family(scores, pairs, 0)[2] and any(marks)
    assert "With knn, the leaderboard's gains are over raw" in ranking_text(tmp_path)


def test_a_focus_with_nothing_to_compare_says_why(tmp_path):
    scores = paper_scores(2)
    unranked = scores.query("method != 'ours' or dimension == '2'")
    text = ranking_text(write_study(tmp_path, unranked, focus="ours"))
    assert "The focus, ours, is not ranked. Its cells are at dimension 2" in text
    scores.loc[scores["method"] == "ours", "status"] = "failed"
    assert "has no scores to compare" in ranking_text(write_study(tmp_path, scores, focus="ours"))


def test_every_two_pipelines_are_compared_on_each_set_and_over_all(tmp_path):
    scores = paper_scores(6, forest_follows=["raw", "ours"])
    tables = report_tables(tmp_path, scores, focus="ours")
    found = listed_pairs(tables)
    pipelines = set(scores[["method", "classifier", "dimension"]].itertuples(False, None))
    pairs = list(itertools.combinations(sorted(pipelines), 2))
    assert len(pairs) == len(tables["pipelines"].rows) == 45 and len(found) == 2 * 45 * 7
    for pair, (name, dataset) in itertools.product(pairs, [("", None), ("d4", 4)]):
        row, sign = found[name, *pair]
        expected = gain_and_pvalue(scores, *pair, dataset)
        assert (sign * row["Gain"], row["p (unadjusted)"]) == approx(expected)
        assert row["Test"] == ("corrected_t" if name else "wilcoxon")
    for _, rows in (
        as_csv(tables["comparisons"], None)
        .dropna(subset="p (Holm)")
        .groupby(["Data set", "Family"])
    ):
        assert list(rows["p (Holm)"]) == approx(holm_by_hand(list(rows["p (unadjusted)"])))


def test_the_usual_question_needs_no_setting(tmp_path):
    scores = paper_scores(10, forest_follows=METHODS)
    tables = report_tables(tmp_path, scores)
    for name, dataset in ("other-classifiers", None), ("other-classifiers-d3", 3):
        row = as_csv(tables[name], [0, 1, 3]).loc["ours", "knn", "raw with forest"]
        assert row["Difference"] == approx(gain_and_pvalue(scores, OURS, FOREST, dataset)[0])


def test_a_large_study_keeps_the_ranked_pairs_and_those_with_the_focus(tmp_path, monkeypatch):
    monkeypatch.setattr(remaining, "MOST_PAIRS", 30)
    monkeypatch.setattr(any_pair, "_MOST_ROWS", 30)
    tables = report_tables(tmp_path, paper_scores(2, forest_follows=METHODS), focus="ours")
    found = listed_pairs(tables)
    for name in ("", "d1"):
        assert (name, ("pca", "knn", "auto"), ("lda", "forest", "auto")) in found
        assert (name, OURS, ("lda", "forest", "2")) in found
        assert (name, ("pca", "knn", "2"), ("lda", "forest", "2")) not in found
    assert len(tables["pipelines"].rows) == 28 and "ranked" in tables["pipelines"].title


def test_a_data_set_that_some_methods_have_not_reached_is_compared_but_not_ranked(tmp_path):
    scores = paper_scores(2, forest_follows=[]).query("dataset == 'd0' or method != 'ours'")
    tables = report_tables(tmp_path, scores, cells_left=12)
    assert "d1" not in as_csv(tables["main"]).index and "differences-d1" not in tables
    assert ("d1", RANKED["lda"], RANKED["pca"]) in listed_pairs(tables)


@pytest.mark.parametrize("seed", range(10))
def test_a_ragged_study_has_its_tables_and_no_pair_twice(tmp_path, seed):
    random = np.random.default_rng(seed)
    follows = [method for method in METHODS if random.random() < 0.5]
    scores = paper_scores(random.choice([1, 3]), follows)
    statuses = random.choice(["ok"] * 5 + ["failed", "not_applicable", ""], len(scores) // SPLITS)
    scores = scores.assign(status=np.repeat(statuses, SPLITS)).query("status != ''")
    focus, baseline = map(str, random.choice(METHODS, 2))
    tables = report_tables(
        tmp_path,
        scores,
        focus=focus if seed % 3 else None,
        baseline=baseline,
        test=str(random.choice(["corrected_t", "bayesian"])),
        cells_left=seed % 2,
    )
    assert {"main", "by-dimension"} <= tables.keys() and listed_pairs(tables)
