import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from benchmarks.large_report import generated_scores, write_study
from optifeat import stats
from optifeat.errors import InputError
from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WORSE
from optifeat.report.comparisons.ranking import cliques, rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import BLANK, INCOMPLETE
from optifeat.report.results import Results
from optifeat.report.sections.leaderboard import leaderboard
from optifeat.report.sections.ranking import ranking_section
from optifeat.report.sections.significance import significance_section
from optifeat.study.store.layout import Layout
from tests.report.answers import ranking_text

METHODS = ["raw", "a", "b"]


def study(datasets=1, dimensions=("1", "auto", "full"), splits=10, **gains):
    """Each method scores its gain above raw, give or take a little; `a_1` sets one dimension's."""
    scores = generated_scores([f"d{n}" for n in range(datasets)], METHODS, dimensions, splits)
    names = zip(scores["method"], scores["dimension"], strict=True)
    gain = [gains.get(f"{method}_{dim}", gains.get(method, 0)) for method, dim in names]
    accuracy = 0.7 + np.array(gain) + np.random.default_rng(0).normal(0, 1e-4, len(scores))
    return scores.assign(accuracy=accuracy, loss=1 - accuracy)


def rankings(root, scores, **settings):
    return rank_all(ComparisonTable(Results(Layout(write_study(root, scores, **settings)))))


def ranked(root, scores, **settings):
    return rankings(root, scores, **settings)[0]


def test_the_best_test_dimension_is_never_ranked(tmp_path):
    scores = study(a=0.02, b=0.05, a_1=0.2, a_full=0.2)
    assert ranked(tmp_path, scores).order == ["b", "a", "raw"]
    assert ranked(tmp_path, scores, dimension=1).order == ["a", "b", "raw"]
    with pytest.raises(InputError, match=r"report\.dimension is 7"):
        ranked(tmp_path, scores, dimension=7)


def test_with_only_numbers_the_largest_that_applies_is_ranked(tmp_path):
    scores = study(dimensions=("1", "2", "10"))
    scores.loc[scores.eval("method == 'a' and dimension == '10'"), "status"] = "not_applicable"
    chosen = ranked(tmp_path, scores).series["d0"]
    assert [series.key.dimension for series in chosen.values()] == ["full", "2", "10"]


def test_a_method_without_auto_or_full_is_unranked(tmp_path):
    scores = study().query("method != 'b' or dimension == '1'")
    assert ranked(tmp_path, scores).methods == ["raw", "a"]


def test_nothing_ranks_last_for_a_dimension_it_was_never_asked_for(tmp_path):
    scores = study(datasets=2, dimensions=("1", "2", "auto"), a=0.05)
    scores = scores.query("dataset == 'd0' or dimension in ('1', 'full')")
    assert ranked(tmp_path, scores, dimension=2).datasets == ["d0"]
    scores = scores.query("method != 'b' or dimension == '1'")
    assert ranked(tmp_path, scores).ranks == {"a": 1, "raw": 2}


def test_methods_are_ranked_within_one_classifier(tmp_path):
    forest = generated_scores(["d0"], ["forest"], ["full"], 10, "rf").assign(accuracy=0.99)
    text = ranking_text(write_study(tmp_path, pd.concat([forest, study(a=0.05)])))
    assert "With knn, a ranks first" in text


def test_loss_ranks_as_accuracy_does(tmp_path):
    scores = study(datasets=8, a=-0.02, b=0.05)
    by_accuracy, by_loss = ranked(tmp_path, scores), ranked(tmp_path, scores, metric="loss")
    assert by_loss.ranks == by_accuracy.ranks == {"b": 1, "raw": 2, "a": 3}
    assert by_loss.against_baseline["b"].mark == BETTER
    assert "b ranks first, and beats raw by 0.050 in mean loss" in ranking_text(tmp_path)


def test_the_verdict_across_data_sets(tmp_path):
    text = ranking_text(write_study(tmp_path, study(datasets=8, a=0.02, b=0.05)))
    assert "b ranks first, and beats raw by 5.0 points of accuracy on average" in text
    assert "significantly better than raw: p = 0.016" in text  # Two tails x two methods / 2^8.


def test_too_few_data_sets_give_no_p_value(tmp_path):
    text = ranking_text(write_study(tmp_path, study(datasets=3, a=0.02, b=0.05)))
    assert "too few to test" in text
    assert "p =" not in text and "p <" not in text


def test_one_table_under_two_names_is_no_second_witness(tmp_path):
    record = Layout(write_study(tmp_path, study(datasets=3))).record
    assert "several names" not in ranking_text(tmp_path)
    record.write_text(record.read_text().replace('"digest":""', '"digest":"abc"', 2))
    assert "count each of d0 and d1 as independent" in ranking_text(tmp_path)


def test_a_win_for_raw_is_said(tmp_path):
    text = ranking_text(write_study(tmp_path, study(a=-0.02, b=-0.05)))
    assert "raw ranks first" in text
    assert "a, which trails raw by 2.0 points" in text


def test_a_win_for_raw_on_ranks_does_not_hide_a_mean_gain(tmp_path):
    scores = study(datasets=5, a=-0.002, b=-0.004)
    scores.loc[scores.eval("method == 'b' and dataset == 'd0'"), "accuracy"] += 0.2
    text = ranking_text(write_study(tmp_path, scores))
    assert "raw has the best mean rank, although b beats raw by 3.6 points" in text
    assert "no transform does better" not in text and "Missing scores decided" not in text


def test_a_first_place_won_on_few_data_sets_says_so(tmp_path):
    scores = study(datasets=3, a=0.1).query("method != 'b'").copy()
    scores.loc[scores.eval("method == 'a' and dataset != 'd0' and split == 0"), "status"] = "failed"
    text = ranking_text(write_study(tmp_path, scores))
    assert "a ranks first where it has scores, on 1 of 3 data sets" in text
    assert "a failed on d1 and d2" in text


def test_a_method_that_seldom_applies_cannot_turn_the_others_order(tmp_path):
    scores = study(datasets=12, a=0.05, b=0.02)
    scores.loc[scores.eval("method == 'raw' and dataset == 'd0'"), "accuracy"] += 0.1
    scores.loc[scores.eval("method == 'b' and dataset == 'd0'"), "accuracy"] += 0.05
    scores.loc[scores.eval("method == 'b' and dataset != 'd0'"), "status"] = "not_applicable"
    assert ranked(tmp_path, scores).order == ["a", "b", "raw"]
    assert "Where both have scores, a is behind b" in ranking_text(tmp_path)


def friedman_sentence(root, scores, **settings):
    return significance_section([ranked(root, scores, **settings)]).elements[0]


@pytest.mark.parametrize("status", ["failed", "not_applicable"])
def test_friedman_leaves_out_a_method_with_no_scores(tmp_path, status):
    scores = study(datasets=8)  # no method differs
    scores.loc[scores["method"] == "b", "status"] = status
    sentence = friedman_sentence(tmp_path, scores)
    assert "does not show" in sentence and "leaves out b" in sentence
    assert math.isnan(ranked(tmp_path, scores).ranks["b"])


def test_friedman_leaves_out_the_few_data_sets_with_gaps(tmp_path):
    scores = study(datasets=8, dimensions=["full"])
    scores.loc[scores.eval("method == 'b' and dataset == 'd0'"), "status"] = "failed"
    means = scores.query("dataset != 'd0'").pivot_table("accuracy", "method", "dataset")
    pvalue = scipy.stats.friedmanchisquare(*means.to_numpy()).pvalue
    assert f"(p = {pvalue:.3f}). It leaves out d0" in friedman_sentence(tmp_path, scores)


def test_failing_not_applying_and_scoring_badly_are_told_apart(tmp_path):
    scores = study(datasets=6, dimensions=("2", "full"), a=0.05, b=-0.05)
    two_classes = scores.eval("method == 'a' and dimension == '2' and dataset < 'd4'")
    scores.loc[two_classes, "status"] = "not_applicable"
    scores.loc[scores.eval("method == 'b' and dataset == 'd5'"), "status"] = "timeout"
    table = leaderboard(ranked(tmp_path, scores, dimension=2))
    columns = ["Method", "Mean rank", "Failed on", "Does not apply on"]
    found = [[str(row[table.columns.index(name)]) for name in columns] for row in table.rows]
    assert found == [
        ["a", "1.75 †", "0", "4"],
        ["raw", "1.75", "0", "0"],
        ["b", "2.50 †", "1", "0"],
    ]
    text = ranking_text(tmp_path)
    assert "a does not apply on d0, d1, d2 and d3; b failed on d5" in text
    assert "The dimension does not hold for raw" in text


@pytest.mark.parametrize("seed", range(5))
def test_with_no_gaps_the_ranks_are_the_usual_mean_ranks(tmp_path, seed):
    scores = study(datasets=7, dimensions=["full"], splits=1)
    scores["accuracy"] = np.random.default_rng(seed).integers(5, 9, len(scores)) / 10
    means = scores.pivot_table("accuracy", "dataset", "method")
    expected = means.rank(axis=1, ascending=False).mean().to_dict()
    assert ranked(tmp_path, scores).ranks == pytest.approx(expected)


def test_an_equal_gap_on_two_splits_proves_nothing(tmp_path):
    scores = study(splits=2, a=0.05).round({"accuracy": 2})
    assert not ranked(tmp_path, scores).against_baseline["a"].mark


def with_a_forest(datasets):
    """It scores 72 %, between raw and a, but 80 % on d0, where it is above a too."""
    forest = generated_scores(
        [f"d{n}" for n in range(datasets)], ["forest"], ["full"], 10, "forest"
    )
    accuracy = np.where(forest["dataset"] == "d0", 0.8, 0.72)
    forest = forest.assign(accuracy=accuracy, loss=1 - accuracy)
    return pd.concat([study(datasets, a=0.05).query("method != 'b'"), forest], ignore_index=True)


def against_others(root, scores, **settings):
    elements = ranking_section(rankings(root, scores, **settings)).elements
    (table,) = (element for element in elements if "classifier" in element.title)
    assert table.title == "Against other classifiers"
    return {str(row[0]): dict(zip(table.columns, row, strict=True)) for row in table.rows}


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_each_ranked_method_is_set_against_another_classifier(tmp_path, metric):
    rows = against_others(tmp_path, with_a_forest(8), metric=metric)
    unit, mean = (100, 73) if metric == "accuracy" else (1, 0.27)
    for method, gain, tally in ("a", 0.02, [7, 0, 1]), ("raw", -0.03, [0, 0, 8]):
        row = rows[method]
        assert (row["Against"], row["Its mean"].value) == ("forest", pytest.approx(mean))
        assert row["Difference"].value == pytest.approx(unit * gain, rel=0.01)
        assert [row[title].value for title in ("Wins", "Ties", "Losses")] == tally
    assert rows["raw"]["p (Holm)"].value == pytest.approx(2 * 2 / 2**8)
    text = ranking_text(tmp_path)
    assert "Against other classifiers" in text and text.count("Leaderboard") == 1


def test_another_classifier_is_met_only_where_both_have_scores(tmp_path):
    scores = with_a_forest(3)
    scores.loc[scores.eval("method == 'a' and dataset == 'd0'"), "status"] = "failed"
    scores.loc[scores.eval("method == 'raw'"), "status"] = "failed"
    rows = against_others(tmp_path, scores)
    assert [str(row["Its mean"]) for row in rows.values()] == [
        f"72.0 {INCOMPLETE}",
        f"{BLANK} {INCOMPLETE}",
    ]


def test_on_one_data_set_another_classifier_is_tested_over_the_splits(tmp_path):
    row = against_others(tmp_path, with_a_forest(1))["a"]
    assert (row["Difference"].value, row["Difference"].mark) == (pytest.approx(-5, abs=0.1), WORSE)


def test_raw_keeps_a_tie(tmp_path):
    assert ranked(tmp_path, study(datasets=8).assign(accuracy=0.8)).order[0] == "raw"
    assert "scores the same as raw" in ranking_text(tmp_path)


def test_holm_runs_over_the_methods_compared_with_raw(tmp_path):
    scores = generated_scores(["d0"], METHODS, ["auto"], splits=6)
    raw, a, b = scores["accuracy"].to_numpy().reshape(3, 6)
    expected = stats.holm([stats.corrected_t_test(own, raw, 0.2).pvalue for own in (a, b)])
    found = ranked(tmp_path, scores).against_baseline
    assert [found["a"].pvalue, found["b"].pvalue] == pytest.approx(expected)


@pytest.mark.parametrize("status", ["failed", "timeout", "not_applicable"])
def test_a_method_that_loses_a_split_is_not_ranked_there(tmp_path, status):
    scores = study(datasets=2, a=0.02, b=0.2)
    scores.loc[scores.eval("dataset == 'd0' and method == 'b' and split == 3"), "status"] = status
    assert ranked(tmp_path, scores).ranks == {"b": 1.5, "a": 1.75, "raw": 2.75}
    text = ranking_text(tmp_path)
    assert f"1.50 {INCOMPLETE}" in text and "not ranked there" in text


def test_a_partial_study_blames_no_method(tmp_path):
    scores = study(datasets=3, a=0.02, b=0.05).query("method != 'b' or dataset != 'd2'")
    ranking = ranked(tmp_path, scores.query("method != 'b' or split < 5"), cells_left=60)
    assert (ranking.datasets, ranking.ranks["b"]) == (["d0", "d1"], 1)
    text = ranking_text(tmp_path)
    assert "partial" in text and "Left out for want of scores: d2" in text


def test_a_single_split_takes_mcnemars_test(tmp_path):
    hits = {"raw": "0" * 9 + "1" * 11, "a": "1" * 19 + "0"}
    scores = study(dimensions=["full"], splits=1).iloc[:2].assign(accuracy=[0.55, 0.95])
    assert not ranked(tmp_path, scores).against_baseline["a"].was_tested
    scores.assign(hits=scores["method"].map(hits)).to_csv(Layout(tmp_path).hits)
    ranking = ranked(tmp_path, scores)
    assert ranking.against_baseline["a"].pvalue == pytest.approx(2 * 11 / 2**10)
    interval = ranking.results.interval(ranking.series["d0"]["a"])
    assert interval == pytest.approx(scipy.stats.binomtest(19, 20).proportion_ci())


def test_the_strict_test_reads_the_halves(tmp_path):
    scores = study(dimensions=["full"], a=0.1).query("method != 'b'")
    assert not ranked(tmp_path, scores, test="conservative_z").against_baseline["a"].was_tested
    halves = [
        scores.assign(halving=n, half=half, accuracy=0.6 + 0.1 * half * (scores["method"] == "a"))
        for n in range(10)
        for half in (0, 1)
    ]
    pd.concat(halves).to_csv(Layout(tmp_path).halves, index=False)
    found = ranked(tmp_path, scores, test="conservative_z").against_baseline["a"]
    assert found.pvalue == pytest.approx(2 * scipy.stats.norm.sf(math.sqrt(2)), abs=1e-3)


def test_the_bayesian_test_can_find_equivalence(tmp_path):
    found = ranked(tmp_path, study(a=0.005, b=0.05), test="bayesian").against_baseline
    assert (found["a"].mark, found["b"].mark) == (EQUIVALENT, BETTER)


def test_scores_of_another_study_are_refused(tmp_path):
    write_study(tmp_path, study())
    study(datasets=2).to_csv(Layout(tmp_path).scores, index=False)
    with pytest.raises(InputError, match="not a cell of the study"):
        ranking_text(tmp_path)


@pytest.mark.parametrize("seed", range(20))
def test_bars_are_the_longest_that_join_no_differing_pair(seed):
    differs = np.triu(np.random.default_rng(seed).random((8, 8)) < 0.2, 1)
    stretches = {
        (i, j) for i in range(8) for j in range(i + 1, 8) if not differs[i : j + 1, i : j + 1].any()
    }
    longest = [(i, j) for i, j in sorted(stretches) if not {(i - 1, j), (i, j + 1)} & stretches]
    assert cliques(range(8), lambda a, b: differs[a, b]) == longest
