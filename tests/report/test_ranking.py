"""One list of pipelines, and the comparisons behind it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optifeat.errors import InputError
from optifeat.report import comparisons
from optifeat.report.answer import Answer, datasets_needed_text
from optifeat.report.figures.ranks import cliques
from optifeat.report.results import OVERALL, Pipeline
from optifeat.study.config.model import Study
from tests.report.studies import (
    as_csv,
    by_hand,
    cells,
    generated_scores,
    splits_of,
    tables_of,
    write_study,
)

RAW, FOREST = ("raw", "knn", "full"), ("raw", "forest", "full")
PCA, LDA, OURS = ((name, "knn", "auto") for name in ("pca", "lda", "ours"))


def paper_scores(n_datasets):
    names = [f"d{number}" for number in range(n_datasets)]
    forest = generated_scores(names, ["raw"], classifier="forest")
    own = generated_scores(names, ["raw", "pca", "lda", "ours"], ["2", "auto"])
    return pd.concat([own, forest.assign(accuracy=forest["accuracy"] + 0.035)], ignore_index=True)


def order(root, metric=None):
    return Answer(root, metric).ranking["pipeline"].tolist()


def test_pipelines_are_ranked_together_whatever_their_classifier(tmp_path):
    means = {("raw", "knn"): 0.7, ("lda", "knn"): 0.8, ("raw", "svm"): 0.75, ("lda", "svm"): 0.4}
    write_study(tmp_path, [cells("t", m, mean, c) for (m, c), mean in means.items()])
    expected = ["knn after lda", "svm alone", "knn alone", "guessing", "svm after lda"]
    assert order(tmp_path) == order(tmp_path, "loss") == expected
    answer = Answer(tmp_path)
    assert answer.ranking["score"].tolist() == pytest.approx([0.8, 0.75, 0.7, 0.5, 0.4])
    assert answer.ranking["rank"].dropna().tolist() == [1, 2, 3, 4]
    assert answer.recommended()[:4] == ("t", "lda", "knn", "auto") and answer.beats_guess()
    assert as_csv(tables_of(tmp_path)["leaderboard"]).index.tolist() == expected


@pytest.mark.parametrize(("lead", "first"), [(0, "raw"), (0.004, "raw"), (0.03, "lda")])
def test_a_transform_must_lead_by_a_standard_error(tmp_path, lead, first):
    lda = 0.8 + lead + np.array([0.02, -0.02] * 3)
    write_study(tmp_path, [cells("t", "lda", lda), cells("t", "raw", [0.8] * 6)])
    assert order(tmp_path)[0] == Answer(tmp_path).recommended().method == first


def test_each_data_set_has_its_own_recommendation(tmp_path):
    means = {("a", "raw"): 0.9, ("a", "lda"): 0.6, ("b", "raw"): 0.45, ("b", "lda"): 0.5}
    answer = Answer(write_study(tmp_path, [cells(*key, mean) for key, mean in means.items()]))
    assert [answer.recommended(name).method for name in "ab"] == ["raw", "lda"]
    assert [answer.beats_guess(name) for name in "ab"] == [True, False]
    for name in (None, "c"):
        with pytest.raises(InputError, match="data set"):
            answer.recommended(name)


@pytest.mark.parametrize(
    ("means", "report", "ranked"),
    [
        ({"2": 0.99, "auto": 0.7, "full": 0.8}, {}, "auto"),
        ({"2": 0.99, "full": 0.8}, {}, "full"),
        ({"1": 0.99, "2": 0.8, "10": None}, {}, "2"),
        ({"2": 0.6, "auto": 0.9}, {"dimension": 2}, "2"),
    ],
)
def test_no_score_decides_the_dimension_that_is_ranked(tmp_path, means, report, ranked):
    parts = [
        cells("t", "pca", mean or 0, dimension=name, status="ok" if mean else "not_applicable")
        for name, mean in means.items()
    ]
    ranking = Answer(write_study(tmp_path, [cells("t", "raw", 0.7), *parts], **report)).ranking
    assert ranking.set_index("method").loc["pca", "dimension"] == ranked


def test_a_stated_dimension_that_was_never_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="only at auto, full"):
        Answer(write_study(tmp_path, generated_scores("a", ["raw", "pca"]), dimension=3))


def test_with_no_gaps_the_ranks_are_the_usual_mean_ranks(tmp_path):
    scores = paper_scores(7)
    means = np.array([splits_of(scores, one).mean(axis=1) for one in (RAW, FOREST, PCA, LDA, OURS)])
    answer = Answer(write_study(tmp_path, scores))
    expected = sorted(stats.rankdata(-means, axis=0).mean(axis=1))
    assert answer.ranking["rank"].dropna().tolist() == pytest.approx(expected)
    friedman = stats.friedmanchisquare(*means).pvalue
    assert answer.comparisons.friedman_pvalue() == pytest.approx((friedman, 5, 7))


def test_one_easy_data_set_does_not_put_a_method_first(tmp_path):
    parts = [cells(name, m, mean) for name in "abcde" for m, mean in (("raw", 0.7), ("pca", 0.8))]
    ranking = Answer(write_study(tmp_path, [*parts, cells("a", "rare", 0.99)])).ranking
    ranks = ranking.set_index("pipeline")["rank"].dropna().to_dict()
    assert ranks == pytest.approx({"pca": 1.6, "rare": 1.8, "raw": 2.6})


def test_a_method_that_loses_a_split_is_not_ranked_there_but_a_collapsed_one_is(tmp_path):
    parts = [
        cells("t", name, 0.9, status=["ok"] * 5 + [status])
        for name, status in {"a": "failed", "b": "collapsed", "c": "timeout"}.items()
    ]
    ranking = Answer(write_study(tmp_path, [cells("t", "raw", 0.7), *parts])).ranking
    assert ranking["pipeline"].tolist() == ["b", "raw", "guessing", "a", "c"]
    assert ranking["status"].tolist()[3:] == ["failed", "timeout"]
    assert ranking["score"][3:].isna().all()


def test_only_cells_at_the_default_of_every_axis_are_ranked(tmp_path):
    main = generated_scores("a", ["raw", "pca"])
    fewer = main.assign(train_size="20", accuracy=1.6 - main["accuracy"])
    write_study(tmp_path / "curve", [main.assign(train_size="1.0"), fewer])
    alone = Answer(write_study(tmp_path / "alone", main))
    pd.testing.assert_frame_equal(Answer(tmp_path / "curve").ranking, alone.ranking)


def test_sets_that_are_set_aside_count_in_no_rank_or_mean(tmp_path):
    parts = [cells(name, "raw", 0.7) for name in "abcde"]
    parts += [cells(name, "lda", 0.6 if name in "ab" else 0.99) for name in "abcde"]
    root = write_study(tmp_path, parts, set_aside=list("cde"))
    assert Answer(root).ranking["score"].tolist() == pytest.approx([0.7, 0.6, 0.5])
    assert as_csv(tables_of(root)["main-set-aside"]).index.tolist() == list("cde")


@pytest.mark.parametrize("dataset", [None, 3])
@pytest.mark.parametrize(
    ("report", "family"),
    [
        ({}, [(PCA, RAW), (LDA, RAW), (OURS, RAW)]),
        ({"focus": "ours"}, [(OURS, one) for one in (RAW, FOREST, PCA, LDA)]),
        ({"focus": "ours"}, [(PCA, RAW), (LDA, RAW)]),
        ({"baseline": "lda"}, [(one, LDA) for one in (RAW, FOREST, PCA, OURS)]),
        ({}, [(FOREST, RAW), *itertools.combinations((FOREST, PCA, LDA, OURS), 2)]),
    ],
)
def test_holm_runs_over_families_that_no_score_decides(tmp_path, report, family, dataset):
    scores = paper_scores(10)
    made = Answer(write_study(tmp_path, scores, **report)).comparisons
    scope = OVERALL if dataset is None else f"d{dataset}"
    found = [made.get(scope, Pipeline(*a), Pipeline(*b)) for a, b in family]
    gains, pvalues = by_hand(scores, family, dataset)
    assert [100 * one.gain for one in found] == pytest.approx(gains)
    assert [one.pvalue for one in found] == pytest.approx(pvalues)
    assert [one.differs for one in found] == [p <= 0.05 for p in pvalues]


def test_too_few_data_sets_give_an_interval_but_no_p_value(tmp_path):
    scores = paper_scores(7)
    made = Answer(write_study(tmp_path, scores, focus="ours")).comparisons
    one = made.get(OVERALL, Pipeline(*OURS), Pipeline(*RAW))
    gaps = (splits_of(scores, OURS) - splits_of(scores, RAW)).mean(axis=1)
    assert (one.was_tested, one.mark, one.datasets_needed) == (False, "", 8)
    assert one.interval == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval())


def test_a_mean_that_goes_against_the_signed_ranks_has_no_mark(tmp_path):
    parts = [cells(f"d{n}", "raw", 0.9) for n in range(12)]
    parts += [cells(f"d{n}", "lda", 0.9 + n / 500 if n else 0.2) for n in range(12)]
    made = Answer(write_study(tmp_path, parts)).comparisons
    one = made.get(OVERALL, Pipeline(*LDA), Pipeline(*RAW))
    assert one.pvalue < 0.05 and one.gain < 0 and not one.mark


def test_the_bayesian_test_can_find_equivalence(tmp_path):
    root = write_study(
        tmp_path, [cells("t", "raw", 0.8), cells("t", "lda", 0.8)], test="bayesian", rope=0.02
    )
    assert (
        as_csv(tables_of(root)["leaderboard"]).loc["lda", "Gap to the first mark"] == "equivalent"
    )


def test_every_pair_is_listed_once_in_each_scope(tmp_path):
    # The largest dimension differs, so the ranked pipeline is one of the two numbered ones.
    parts = [
        generated_scores([d], ["raw", "pca", "lda"], own)
        for d, own in {"a": "12", "b": "1"}.items()
    ]
    listing = as_csv(tables_of(write_study(tmp_path, parts))["comparisons"], None)
    listing = listing[listing["Against"] != "guess"]
    assert listing["Data set"].value_counts()[["a", "b"]].tolist() == [10, 3]


def test_a_large_study_keeps_the_ranked_pairs_and_those_with_the_control(tmp_path, monkeypatch):
    monkeypatch.setattr(comparisons, "MOST_COMPARISONS", 10)
    made = Answer(write_study(tmp_path, paper_scores(2), focus="ours")).comparisons
    pca, lda, ours = (Pipeline(name, "knn", "2") for name in ("pca", "lda", "ours"))
    pairs = (Pipeline(*PCA), Pipeline(*FOREST)), (pca, ours), (pca, lda)
    assert [made.get("d0", *pair).was_tested for pair in pairs] == [True, True, False]


def test_bars_are_the_longest_that_join_no_differing_pair():
    assert cliques(range(6), lambda a, b: b - a > 2 or b == 5) == [
        range(3),
        range(1, 4),
        range(2, 5),
    ]


@pytest.mark.parametrize(("n_rivals", "needed"), [(1, 6), (3, 7), (6, 8), (7, 9)])
def test_the_sets_that_a_study_is_told_it_needs_are_just_enough(tmp_path, n_rivals, needed):
    methods = ["raw", *(f"m{n}" for n in range(n_rivals))]
    study = Study(
        datasets={name: {"builtin": "iris"} for name in "ab"},
        methods={name: {"estimator": "lda"} for name in methods[1:]},
        report={"focus": "m0"},
    )
    assert (
        f"needs {needed} data sets for the focus against {n_rivals} rival"
        in datasets_needed_text(study)
    )
    for count in (needed - 1, needed):
        parts = [
            cells(f"d{n}", m, 0.7 + (m == "m0") * (n + 1) / 50)
            for n in range(count)
            for m in methods
        ]
        headline = Answer(write_study(tmp_path, parts, focus="m0")).findings[0]
        assert len(headline.facts["beats"]) == n_rivals * (count == needed)
