"""uci121 sets: their families count once, and pipelines are placed among the published."""

import pandas as pd
import pytest
from scipy.stats import wilcoxon

from optifeat.report.folder import build_report
from tests.report.answers import findings
from tests.report.studies import tables_of
from tests.study.harness import StudyFolder

HEARTS = ["heart-cleveland", "heart-hungarian", "heart-va"]
WHOLE = [*HEARTS, "iris", "wine", "seeds", "glass", "parkinsons", "ionosphere", "ecoli"]


@pytest.mark.slow
def test_the_place_and_the_tests_follow_from_the_scores(tmp_path, real_data, unrendered):
    datasets = {name: {"uci121": name} for name in WHOLE} | {
        "thinned": {"uci121": "pima", "max_rows": 100},
        "resplit": {"uci121": "balance-scale", "protocol": {"splits": 2}},
    }
    settings = {"mirrors": [str(real_data)], "methods": {"lda": {}}, "dimensions": ["full"]}
    study = StudyFolder(tmp_path, datasets=datasets, **settings)
    means = 100 * study.compute().pivot_table("accuracy", "dataset", "method", observed=True)
    build_report(study.layout.root)

    published = pd.read_csv(real_data / "uci121/published.csv", index_col=0).loc[WHOLE]
    theirs = published.dropna(axis=1).mean()
    placed = pd.read_csv(study.layout.root / "tables/published-development.csv", index_col=0)
    lda = placed.filter(like="lda", axis=0).iloc[0]
    assert lda.iloc[0] == pytest.approx(means.lda[WHOLE].mean())
    assert lda["Place"] == 1 + (theirs > means.lda[WHOLE].mean()).sum()
    assert placed.iloc[-1, 0] == pytest.approx(theirs.max())

    by_family = means.groupby(lambda name: "heart" if name in HEARTS else name).mean()
    compared = pd.read_csv(study.layout.root / "tables/comparisons.csv")
    overall = compared.query("Test == 'wilcoxon' and Method == 'lda' and Against == 'raw'").iloc[0]
    assert overall["Gain"] == pytest.approx((by_family.lda - by_family.raw).mean())
    assert overall["p (unadjusted)"] == pytest.approx(wilcoxon(by_family.lda, by_family.raw).pvalue)
    assert findings(study.layout.root)["families"] == {"count": 10}


def test_a_pipeline_with_gaps_is_placed_on_the_sets_that_all_share(tmp_path, real_data, unrendered):
    datasets = {name: {"uci121": name} for name in ("iris", "wine", "seeds")}
    methods = {"lda": {"skip": ["wine"]}}
    settings = {"mirrors": [str(real_data)], "methods": methods, "dimensions": ["full"]}
    study = StudyFolder(tmp_path, datasets=datasets, **settings)
    means = 100 * study.compute().pivot_table("accuracy", "dataset", "method", observed=True)
    build_report(study.layout.root)

    tables = study.layout.root / "tables"
    whole, shared = (
        pd.read_csv(tables / f"published-development{end}.csv", index_col=0).iloc[:, 0]
        for end in ("", "-shared")
    )
    assert whole[:-1].to_dict() == pytest.approx({"raw": means.raw.mean()})
    assert shared[:-1].to_dict() == pytest.approx(means.drop("wine").mean().to_dict())


def test_talents_ranks_follow_from_its_files(tmp_path, real_data, unrendered):
    names = ["treasury", "airfoil-self-noise"]
    study = StudyFolder(
        tmp_path,
        datasets={name: {"talent": name} for name in names},
        mirrors=[str(real_data)],
        methods={"raw": {}},
        regressors={"ols": {"estimator": "sklearn.linear_model.LinearRegression"}},
    )
    errors = study.compute().set_index("dataset")["rmse"]
    build_report(study.layout.root)

    published = pd.read_csv(real_data / "talent/published.csv")
    published = published.pivot_table("value", "name", "method").loc[names]
    assert errors[names].tolist() == pytest.approx(published["LinearRegression"], rel=1e-3)
    placed = pd.read_csv(study.layout.root / "tables/published-talent.csv").iloc[0]
    ranks = 1 + published.lt(errors, axis=0).loc[names].sum(axis=1)
    assert placed["Mean rank"] == ranks.mean()


def test_among_talents_classifiers_a_pipeline_ties_with_its_published_self(
    tmp_path, real_data, unrendered
):
    names = ["vehicle", "mfeat-factors"]
    study = StudyFolder(
        tmp_path,
        datasets={name: {"talent": name} for name in names},
        mirrors=[str(real_data)],
        methods={"raw": {}},
        classifiers={"bayes": {"estimator": "sklearn.naive_bayes.GaussianNB"}},
    )
    accuracies = study.compute().set_index("dataset")["accuracy"]
    build_report(study.layout.root)

    published = pd.read_csv(real_data / "talent/published.csv")
    published = published.pivot_table("value", "name", "method").loc[names]
    assert published["tabpfn"].isna().any()
    gaps = published.drop(columns="tabpfn").sub(accuracies, axis=0)
    assert gaps["NaiveBayes"].abs().max() < 1e-6
    ranks = 1 + (gaps > 1e-6).sum(axis=1) + (gaps.abs() < 1e-6).sum(axis=1) / 2
    tables = study.layout.root / "tables"
    assert pd.read_csv(tables / "published-talent.csv")["Mean rank"][0] == ranks.mean()
    on_each = pd.read_csv(tables / "published-talent-sets.csv", index_col=0)
    assert on_each["Their best"].to_dict() == gaps.idxmax(axis=1).to_dict()


def test_a_set_with_a_broken_test_file_is_in_no_headline(tmp_path, real_data):
    datasets = {name: {"uci121": name} for name in ("iris", "wine", "hayes-roth")}
    datasets["resplit"] = {"uci121": "hayes-roth", "protocol": {"splits": 2}}
    settings = {"mirrors": [str(real_data)], "methods": {"raw": {}}, "dimensions": ["full"]}
    study = StudyFolder(tmp_path, datasets=datasets, **settings)
    means = study.compute().groupby("dataset")["accuracy"].mean()
    found = findings(study.layout.root)
    assert found["score"]["first"].mean == pytest.approx(means.drop("hayes-roth").mean())
    assert "published-test" not in tables_of(study.layout.root)
