"""The report of a numeric target, alone and beside classes, and its bundle and merge."""

import numpy as np
import pandas as pd
import pytest

from optifeat.report.answer import Answer
from optifeat.report.folder import build_report
from optifeat.sharing.export import export_bundle
from optifeat.sharing.merge import merge_folders
from optifeat.study.estimate import GUESS, yardstick_key
from optifeat.study.store.estimates import read_estimates
from tests.report.answers import findings, headline, ranking_text
from tests.report.studies import as_csv, figures_of, tables_of
from tests.sharing.conftest import blank_figures  # noqa: F401
from tests.study.harness import StudyFolder

pytestmark = pytest.mark.slow
REGRESSORS = {"knn": {"estimator": "sklearn.neighbors.KNeighborsRegressor"}, "linear": {}}


def study_of(folder, scales, signal=1, datasets=(), **settings):
    """Each table is of one kind of price, in its own unit."""
    folder.mkdir(exist_ok=True)
    datasets = dict(datasets)
    for name, scale in scales.items():
        x = np.random.default_rng(list(name.encode())).normal(size=(150, 4))
        price = scale * (signal * (x[:, 0] + x[:, 1]) + 0.3 * x[:, 3])
        table = pd.DataFrame(x[:, :3]).add_prefix("x").assign(price=price)
        table.to_csv(folder / f"{name}.csv", index=False)
        datasets[name] = {"path": f"{name}.csv", "target": "price"}
    usual = {"methods": {"pca": {}, "lda": {}}, "regressors": REGRESSORS}
    study = StudyFolder(folder, datasets=datasets, dimensions=[2], **usual | settings)
    study.compute()
    return study


@pytest.fixture(scope="module")
def houses(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("houses"), {"houses": 1e5})


def test_the_least_error_goes_first_and_guessing_is_the_training_mean(houses):
    answer, scores = Answer(houses.layout.root), houses.scores()
    means = scores.groupby(["method", "classifier"])["rmse"].mean().dropna().sort_values()
    assert answer.recommended()[1:3] == means.index[0] == ("raw", "linear")
    text = ranking_text(houses.layout.root)
    assert f"RMSE on held-out rows is {means.iloc[0]:.0f} (" in text and "guessing the mean" in text
    assert "classifier" not in text


def test_the_closer_look_draws_held_out_predictions_and_a_copy_does_not(houses, tmp_path):
    figures = figures_of(houses.layout.root)
    against, errors = figures["residuals-houses"].draw().axes
    truth, predicted = against.lines[0].get_data()
    prices = pd.read_csv(houses.folder / "houses.csv")["price"]
    assert all(np.isclose(prices, one).any() for one in truth)
    assert errors.lines[0].get_ydata() == pytest.approx(truth - predicted)
    assert np.std(truth - predicted) == pytest.approx(0.3e5, rel=0.3)
    (legend,) = figures["pictures-houses"].draw().legends
    tops = [float(text.get_text().removeprefix("up to ").replace(",", "")) for text in legend.texts]
    assert len(tops) == 5 and tops == sorted(tops)
    build_report(houses.layout.root, tmp_path / "copy")
    assert not [*tmp_path.glob("copy/figures/residuals*"), *tmp_path.glob("copy/numbers*")]


def test_the_methods_text_says_what_each_name_does_with_a_number(tmp_path):
    methods = {"spca": {}, "pls": {}, "sir": {}}
    root = study_of(tmp_path, {"t": 1}, methods=methods, regressors={"knn": {}}).layout.root
    build_report(root)
    text = (root / "methods.md").read_text("utf-8")
    for words in ("slices of the target", "(Wold et al., 2001)", "(Li, 1991)", "wild training"):
        assert words in text


def test_noise_is_not_recommended(tmp_path):
    assert headline(study_of(tmp_path, {"t": 1}, signal=0).layout.root) == "nothing_beats_guess"


def test_across_data_sets_errors_are_shares_of_the_guesss_whatever_their_units(tmp_path):
    study = study_of(tmp_path, {"grams": 1e4, "tonnes": 1e-4})
    found = read_estimates(study.layout)
    shares = [
        one.mean / found[yardstick_key(key.dataset, GUESS)].mean
        for key, one in found.items()
        if key[1:3] == ("raw", "linear")
    ]
    tables = tables_of(study.layout.root)
    column = as_csv(tables["leaderboard"])["RMSE (% of guessing's)"]
    assert column[["linear alone", "guessing"]].tolist() == pytest.approx([50 * sum(shares), 100])
    printed = [row["linear alone"].text() for row in tables["main"].rows]
    assert [len(text.replace(".", "").lstrip("0")) >= 3 for text in printed] == [True, True]


def test_each_kind_of_target_has_its_own_leaderboard(tmp_path):
    study = study_of(tmp_path, {"houses": 1}, datasets={"iris": {"builtin": "iris"}})
    said, root = build_report(study.layout.root), study.layout.root
    assert "On iris, use" in said and "On houses, use linear on the raw columns" in said
    said = " ".join(said.split())
    assert "for classes. Another leaderboard has the 1 data set with a numeric target" in said
    assert "for a numeric target. Another leaderboard has the 1 data set with classes" in said
    assert [Answer(root).recommended(name).dataset for name in ("iris", "houses")] == [
        "iris",
        "houses",
    ]
    assert "RMSE" in pd.read_csv(root / "tables/leaderboard--rmse.csv")
    assert set(pd.read_csv(root / "tables/comparisons.csv")["Metric"]) == {"accuracy", "rmse"}
    assert "ridge regression" in (root / "methods.md").read_text("utf-8")
    assert "use" in findings(root, "r2")


def test_runs_with_other_regressors_merge_and_export(tmp_path):
    roots = [
        study_of(tmp_path / name, {"houses": 1}, regressors={name: REGRESSORS[name]}).layout.root
        for name in ("knn", "linear")
    ]
    merge_folders(roots, tmp_path / "merged")
    whole = study_of(tmp_path / "whole", {"houses": 1})
    merged, expected = (Answer(root).ranking for root in (tmp_path / "merged", whole.layout.root))
    pd.testing.assert_frame_equal(merged[["pipeline", "score"]], expected[["pipeline", "score"]])
    export_bundle(tmp_path / "merged", tmp_path / "private", with_rows=False)
    assert not [*tmp_path.glob("private/**/numbers*"), *tmp_path.glob("private/**/residuals*")]
    export_bundle(tmp_path / "merged", tmp_path / "bundle", with_rows=True)
    assert "linear" in (tmp_path / "bundle/study.yaml").read_text()
    rows = pd.read_csv(tmp_path / "bundle/predictions/houses/raw.csv.gz").query(
        "classifier == 'linear'"
    )
    errors = (rows["true"] - rows["predicted"]).pow(2).groupby(rows["split"]).mean() ** 0.5
    assert errors.mean() == pytest.approx(expected["score"][0], rel=1e-4)
