"""What the verdict finds, as data, and once in words."""

import inspect
import re

import numpy as np
import pytest

from optifeat.report import findings as module
from optifeat.report.answer import Answer
from optifeat.report.document import Callout
from optifeat.report.results import Pipeline
from optifeat.study.estimate import BEST_COLUMN, Estimate, yardstick_key
from optifeat.study.store.estimates import read_estimates, write_estimates
from optifeat.study.store.layout import Layout
from tests.report.answers import findings, headline, ranking_text
from tests.report.studies import cells, generated_scores, write_study

LDA, PCA = (Pipeline(name, "knn", "auto") for name in ("lda", "pca"))
RAW = Pipeline("raw", "knn", "full")


def one_table(**means):
    return [cells("t", method, mean) for method, mean in means.items()]


def over(count, **means):
    """Each data set parts the methods by a little more."""
    return [
        cells(f"d{n}", method, 0.7 + (mean - 0.7) * (1 + n / 20))
        for n in range(count)
        for method, mean in means.items()
    ]


def changed(root, change):
    estimates = read_estimates(Layout(root))
    change(estimates)
    write_estimates(Layout(root).estimates, estimates.values())
    return root


def test_the_words_of_one_table(tmp_path):
    settings = {"methods": {"lda": {"tune": {"shrinkage": [0, 0.5, 1]}}}}
    write_study(
        tmp_path,
        one_table(raw=0.7, pca=0.799, lda=0.8),
        data={"actions": ["Rows of one 'id' were kept together; `groups: false` undoes it."]},
        record={"settings": settings},
    )
    assert Answer(tmp_path).elements("go")[0] == Callout(
        "Use knn after lda.",
        [
            "Its accuracy on held-out rows is 80.0 % (95 % interval 79.5 to 80.5), against 50.0 % "
            "for always guessing “a”.",
            "The best without a transform, raw, is 10.0 points behind, a clear gap.",
            "The first is clearly better than raw. The tests cannot tell it from pca.",
            "Rows of one 'id' were kept together; `groups: false` undoes it.",
            "Tuning was unequal: lda chose among 3 settings; the rest kept their defaults.",
            "The marks come from the corrected resampled t-test, which raises more false alarms "
            "than its level.",
        ],
        "go",
    )
    command = "optifeat predict 'my study.yaml' NEW_ROWS.csv --output predictions.csv"
    assert Answer(tmp_path).text("my study.yaml").endswith(f"Next: {command}")


@pytest.mark.parametrize(
    ("parts", "title"),
    [
        (
            over(8, raw=0.7, pca=0.72, lda=0.8),
            "lda ranks first, and is clearly better than all the others.",
        ),
        (
            over(8, raw=0.7, pca=0.8, lda=0.8),
            "pca ranks first, and is clearly better than 1 of the other 2.",
        ),
        (over(8, raw=0.8, lda=0.8), "raw ranks first, but its lead could be chance."),
        (over(3, raw=0.7, lda=0.8), "lda ranks first, on too few data sets to be sure."),
        (over(3, raw=0.7), "raw is the only pipeline with scores, so there is nothing to compare."),
        (one_table(raw=0.5, lda=0.501), "Use none of these: none is clearly better than guessing."),
        ([cells("t", "raw", 0.9, status="failed")], "There are no scores to rank by accuracy."),
    ],
)
def test_a_headline_says_no_more_than_its_test(tmp_path, parts, title):
    assert Answer(write_study(tmp_path, parts)).elements()[0].title == title


def test_each_kind_of_finding_has_its_words(tmp_path):
    kinds = set(re.findall(r'_found\(\s*"(\w+)"', inspect.getsource(module)))
    words = Answer(write_study(tmp_path, one_table(raw=0.7))).results.words("findings.j2")
    assert len(kinds) > 25 and not [kind for kind in kinds if not hasattr(words._macros, kind)]


def test_it_says_why_the_first_is_first_when_another_has_a_better_mean(tmp_path):
    parts = [*over(4, raw=0.7, lda=0.69), cells("odd", "raw", 0.6), cells("odd", "lda", 0.99)]
    found = findings(write_study(tmp_path / "several", parts))
    assert found["ranks_first"]["pipeline"] == RAW and found["higher_mean"]["pipeline"] == LDA
    said = ranking_text(tmp_path / "several")
    assert "(1.20 against its 1.80). The first is ahead of it on 4, and behind on 1" in said
    write_study(tmp_path / "one", one_table(raw=0.8, lda=0.8005))
    assert findings(tmp_path / "one")["other_kind"]["lead"].gain < 0
    assert "so the simpler goes first" in ranking_text(tmp_path / "one")


def test_what_holds_for_all_the_data_sets_stands_before_a_long_caveat_on_each(tmp_path):
    settings = {"methods": {"lda": {"tune": {"shrinkage": [0, 1]}}}}
    write_study(
        tmp_path,
        over(2, raw=0.7, lda=0.8),
        data={"caveats": ["word " * 60]},
        record={"settings": settings},
        note="We developed lda here.",
    )
    verdict, _, rest = Answer(tmp_path).elements()
    above = " ".join(verdict.lines)
    assert "Tuning was unequal" in above and "We developed lda here." in above
    assert [text[:8] for text in rest.items] == ["d0: word", "d1: word"]


def test_a_focus_that_loses_is_told_so_under_the_one_winner(tmp_path):
    found = findings(write_study(tmp_path, over(9, raw=0.7, pca=0.75, lda=0.8), focus="pca"))
    sure = found["how_sure"]
    assert found["ranks_first"]["pipeline"] == LDA
    assert (sure["pipeline"], sure["place"], sure["beats"], sure["trails"]) == (
        PCA,
        2,
        [RAW],
        [LDA],
    )


def test_too_few_data_sets_are_tested_one_at_a_time(tmp_path):
    found = findings(write_study(tmp_path, over(3, raw=0.7, lda=0.8)))
    assert found["how_sure"]["datasets_needed"] == 6
    assert found["one_at_a_time"]["won"] == ["d0", "d1", "d2"]


def test_a_focus_with_no_ranked_dimension_says_so(tmp_path):
    parts = [*one_table(raw=0.7, lda=0.8), cells("t", "pca", 0.9, dimension="2")]
    found = findings(write_study(tmp_path, parts, focus="pca"))
    assert "focus_unranked" in found and found["unranked"]["methods"] == ["pca"]


@pytest.mark.parametrize(
    ("area", "kind"), [(0.85, "only_ranks_rows"), (0.5, "nothing_beats_guess")]
)
def test_rows_that_are_ranked_well_are_never_called_noise(tmp_path, area, kind):
    part = cells("t", "raw", 0.5)
    write_study(
        tmp_path, [part.assign(roc_auc=part["accuracy"] + area - 0.5)], more={"roc_auc": 0.5}
    )
    assert headline(tmp_path) == kind and not Answer(tmp_path).command("study.yaml")
    assert ("`metric`" in ranking_text(tmp_path)) == (area > 0.5)


@pytest.mark.parametrize(
    ("lead", "area", "kind"),
    [(0.04, 0.85, "use"), (0.04, 0.5, "nothing_beats_guess"), (0.02, 0.85, "only_ranks_rows")],
)
def test_a_lead_that_passes_only_alone_is_enough_if_the_rows_are_ranked_well(
    tmp_path, lead, area, kind
):
    """By the corrected t-test, a lead of 4 points has p = 0.037, which Holm triples."""
    wobble = np.tile([0.02, -0.02], 3)
    means = {"raw": 0.5 + lead, "pca": 0.5, "lda": 0.5}
    parts = [cells("t", name, mean + wobble, roc_auc=area + wobble) for name, mean in means.items()]
    answer = Answer(write_study(tmp_path, parts, more={"roc_auc": 0.5}))
    assert answer.findings[0].kind == kind
    assert answer.beats_guess() == bool(answer.command("study.yaml")) == (kind == "use")
    if kind == "use":
        said = ranking_text(tmp_path)
        assert "though its lead over guessing is not certain" in said
        assert "(p = 0.037), but not after allowing for the 3 pipelines" in said


def test_pipelines_are_not_called_useless_in_a_metric_that_they_were_not_fitted_for(tmp_path):
    part = cells("t", "raw", 0.9).assign(balanced_accuracy=0.5)
    write_study(tmp_path, [part], more={"balanced_accuracy": 0.5})
    assert headline(tmp_path) == "use" and "other_metric" not in findings(tmp_path)
    assert headline(tmp_path, "balanced_accuracy") == "decided_otherwise"
    assert "set `metric`" in " ".join(Answer(tmp_path, "balanced_accuracy").text().split())
    assert "--method raw" in Answer(write_study(tmp_path, [part]), "loss").command("study.yaml")


@pytest.mark.parametrize(("score", "is_named"), [(0.95, True), (0.895, True), (0.7, False)])
def test_a_column_that_alone_gives_the_winners_score_is_named(tmp_path, score, is_named):
    def add_column(estimates):
        like, key = next(iter(estimates.values())), yardstick_key("t", BEST_COLUMN)
        estimates[key] = Estimate(key, like.metric, like.data, np.full(6, score), subject="dose")

    root = changed(write_study(tmp_path, one_table(raw=0.9)), add_column)
    assert ("The column “dose” alone gives" in ranking_text(root)) == is_named
    assert Answer(root).ranking["method"].tolist() == ["raw", "guess"]


@pytest.mark.parametrize(
    ("weights", "words"),
    [([1, 9], "“b” where its probability is above 0.1."), ([1, 2, 4], "weight: a 1, b 2, c 4.")],
)
def test_the_decision_rule_is_printed(tmp_path, weights, words):
    def add_rule(estimates):
        next(iter(estimates.values())).class_weights = np.array(weights, float)

    data = {"classes": list("abc")[: len(weights)]}
    assert words in ranking_text(changed(write_study(tmp_path, one_table(raw=0.9), data), add_rule))


def test_failed_and_collapsed_fits_and_a_partial_study_are_counted(tmp_path):
    statuses = ["failed", "timeout", "collapsed", "collapsed", "collapsed", "ok"]
    parts = [*one_table(raw=0.7), cells("t", "nca", 0.8, status=statuses)]
    found = findings(write_study(tmp_path, parts, record={"cells_left": 8}))
    assert found["failed"] == {"count": 2, "methods": ["nca"]}
    assert found["collapsed"] == {"count": 3, "methods": ["nca"]}
    assert found["partial"] == {"done": 12, "left": 8}


def test_failing_not_applying_and_skipping_are_told_apart(tmp_path):
    statuses = dict(zip("abcd", ["ok", "failed", "not_applicable", "skipped"], strict=True))
    parts = [cells(name, "raw", 0.7) for name in statuses]
    parts += [cells(name, "lda", 0.8, status=status) for name, status in statuses.items()]
    absences = findings(write_study(tmp_path, parts))["absences"]["absences"]
    assert absences == {(statuses[name], (name,)): [LDA] for name in "bcd"}


def test_one_table_under_two_names_is_no_second_witness(tmp_path):
    write_study(tmp_path, over(2, raw=0.7, lda=0.8), data={"digest": "same"})
    assert findings(tmp_path)["same_table"]["datasets"] == ["d0", "d1"]


@pytest.mark.parametrize(
    ("entry", "budget"),
    [
        ({"tune": {"a": [1, 2], "b": [1, 2, 3]}}, 6),
        ({"tune": {"a": {"log": [1, 9]}}, "trials": 30}, 30),
        ({"sweep": {"a": [1, 2]}, "classifiers": {"knn": {"tune": {"k": [1, 3, 5]}}}}, 6),
        ({"params": {"a": 1}, "trials": 30}, 1),
        ({"tune": {"a": [1, 2]}, "classifiers": {"knn": {"tune": {"k": {"int": [1, 99]}}}}}, 30),
    ],
)
def test_unequal_tuning_is_told(tmp_path, entry, budget):
    record = {"settings": {"methods": {"lda": entry}, "classifiers": {"knn": {}}}}
    found = findings(write_study(tmp_path, one_table(raw=0.7, lda=0.8), record=record))
    assert found.get("unequal_tuning") == (
        {"budgets": {LDA: budget, RAW: 1}} if budget > 1 else None
    )


@pytest.mark.parametrize("count", [1, 3, 40])
def test_however_much_there_is_to_say_the_leaderboard_is_near_and_nothing_is_lost(tmp_path, count):
    actions = [
        f"Action {n} was taken on this table, for a reason of some length." for n in range(15)
    ]
    scores = generated_scores([f"d{n}" for n in range(count)], ["raw", "pca", "lda"])
    answer = Answer(write_study(tmp_path, scores, data={"actions": actions}))
    verdict = answer.elements(answer.command("study.yaml"))[0]
    above = " ".join([answer.title, verdict.title, *verdict.lines, verdict.command, "Leaderboard"])
    assert len(above.split()) <= 150
    assert set(actions) <= set(answer.sentences_on("d0"))
    assert all(one in ranking_text(tmp_path) for one in actions) == (count == 1)


def test_a_stopped_pipeline_shows_its_gap_on_its_own_splits_under_the_ranked_ones(tmp_path):
    early = cells("t", "pca", [0.9] * 6, status=["ok"] + ["stopped"] * 5)
    write_study(tmp_path, [early, cells("t", "lda", [0.97] + [0.8] * 5), *one_table(raw=0.7)])
    assert "pca stopped \N{MINUS SIGN}7.0 †" in ranking_text(tmp_path)
    last = Answer(tmp_path).ranking.iloc[-1]
    assert (last["pipeline"], last["status"], last["score"]) == ("pca", "stopped", 0.9)
    assert "failed" not in findings(tmp_path)
    assert "pca was stopped after 1 of 6 splits" in ranking_text(tmp_path)


def test_a_winner_that_was_held_to_fewer_rows_says_so(tmp_path):
    def hold(estimates):
        next(one for key, one in estimates.items() if key.method == "lda").n_train = 5000

    root = changed(write_study(tmp_path, one_table(raw=0.7, lda=0.8)), hold)
    assert findings(root)["held_to_rows"]["rows"] == {LDA: 5000}
    assert "at most 5,000 rows" in ranking_text(root) and "Held to rows" in ranking_text(root)


@pytest.mark.parametrize(("df", "is_told"), [(2.2, True), (30, False)])
def test_a_few_large_groups_are_said_to_weaken_the_tests(tmp_path, df, is_told):
    def weigh(estimates):
        for one in estimates.values():
            one.row_df = df

    write_study(tmp_path, one_table(raw=0.7), data={"groups": 50}, test="calibrated")
    assert ("The tests count only about 3" in ranking_text(changed(tmp_path, weigh))) == is_told
