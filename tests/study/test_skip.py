"""`skip` leaves a method or a classifier out on some data sets, and changes nothing else."""

import pandas as pd
import pytest

from optifeat.errors import InputError
from optifeat.report.folder import build_report
from optifeat.runner.plan import read_plan
from optifeat.runner.status import dry_run_text
from optifeat.sharing.merge import merge_folders
from optifeat.sharing.union import union
from optifeat.study.config.loading import load_study
from optifeat.study.config.model import Study
from optifeat.study.store.layout import Layout
from optifeat.study.store.scores import read_scores
from tests.study.harness import LEADING, StudyFolder, comparable

DATASETS = {"iris": {"builtin": "iris"}, "wine": {"builtin": "wine"}}
SKIPPING = {"mine": LEADING | {"skip": ["wine"]}}


def unscored(scores):
    cells = scores.query("status != 'ok'")
    assert set(cells.status) <= {"skipped"}
    return set(zip(cells.dataset, cells.method, cells.classifier, strict=True))


def test_a_skipped_method_is_fitted_once_the_skip_goes_and_keeps_its_scores(study):
    assert unscored(study.edit(datasets=DATASETS, methods=SKIPPING).compute()) == {
        ("wine", "mine", "knn")
    }
    assert len(study.fits()) == 6  # 3 splits x 2 dimensions, on iris alone
    whole = study.edit(methods={"mine": LEADING}).compute()
    assert not unscored(whole)
    assert len(study.fits()) == 6
    assert unscored(study.edit(methods=SKIPPING).compute())
    pd.testing.assert_frame_equal(study.edit(methods={"mine": LEADING}).compute(), whole)
    assert not study.fits()


@pytest.mark.slow
def test_a_skipped_classifier_spares_its_twin_and_the_report_gives_the_reason(study):
    classifiers = {"knn": {}, "twin": {"estimator": "knn", "skip": ["iris"]}}
    scores = study.edit(datasets=DATASETS, classifiers=classifiers).compute()
    assert unscored(scores) == {("iris", "raw", "twin"), ("iris", "mine", "twin")}
    build_report(study.layout.root)
    page = study.layout.page.read_text("utf-8")
    assert "the study file skips it on this data set" in page.lower()
    assert "twin alone and twin after mine on iris (skipped)" in page
    methods = (study.layout.root / "methods.md").read_text("utf-8")
    assert "9 were not run, by choice" in methods


@pytest.mark.slow
def test_a_merge_takes_the_score_rather_than_the_skip(tmp_path):
    first = StudyFolder(tmp_path / "laptop", datasets=DATASETS, methods=SKIPPING)
    second = StudyFolder(tmp_path / "cluster", datasets=DATASETS)
    first.compute()
    whole = second.compute()
    merge_folders([first.layout.root, second.layout.root], tmp_path / "merged")
    merged = Layout(tmp_path / "merged")
    pd.testing.assert_frame_equal(comparable(read_scores(merged.scores)), comparable(whole))
    assert not merged.disagreements.exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": {"pca": {"skip": ["Iris"]}}}, "pca.skip: .* Did you mean 'iris'"),
        ({"classifiers": {"knn": {"skip": ["irs"]}}}, "knn.skip: .* Did you mean 'iris'"),
        ({"methods": {"raw": {"skip": ["iris"]}}}, "raw is the baseline, and skips nothing"),
    ],
)
def test_a_wrong_skip_is_refused_before_any_fit(study, settings, message):
    with pytest.raises(InputError, match=message):
        study.edit(**settings).prepare()


def test_a_skip_asks_nothing_of_the_scheduler(study):
    study.edit(datasets=DATASETS, methods=SKIPPING).compute()
    plan = read_plan(study.layout.latest_plan())
    tasks = {
        (job.experiment.dataset, job.experiment.method)
        for n in plan.batches
        for job in plan.batch(n).values()
    }
    assert tasks == {("iris", "raw"), ("wine", "raw"), ("iris", "mine")}
    assert "0 of 12 cells to compute" in dry_run_text(load_study(study.file), False)


@pytest.mark.parametrize("order", [["pca", "lda"], ["lda", "pca"]])
def test_the_baseline_runs_wherever_a_method_needs_it(order):
    skips = {"pca": ["iris", "wine"], "lda": ["iris"]}
    methods = {name: {"classifiers": {"logistic": {"skip": skips[name]}}} for name in order}
    study = Study(datasets=DATASETS, methods=methods)
    assert [study.skipped_classifiers(name, "raw") for name in DATASETS] == [["logistic"], []]


def test_joined_or_reduced_studies_skip_what_none_of_them_ran():
    whole = {"datasets": DATASETS, "methods": {"pca": {}}}
    skipping = whole | {"methods": {"pca": {"skip": ["wine"]}}}
    iris_alone = whole | {"datasets": {"iris": DATASETS["iris"]}}
    assert Study(**union([skipping, whole])).methods["pca"].skip == []
    assert Study(**union([iris_alone, skipping])).methods["pca"].skip == ["wine"]
    assert Study(**skipping).on_datasets(Study(**iris_alone).datasets).methods["pca"].skip == []
