"""Training sizes, added noise and swept parameters."""

import numpy as np
import pandas as pd
import pytest

from optifeat import fit_pipeline
from optifeat.errors import InputError
from optifeat.report.answer import Answer
from optifeat.runner.plan import read_plan
from optifeat.study.cell import CellKey
from optifeat.study.config.loading import load_study
from optifeat.study.evaluation import fold
from optifeat.study.store.estimates import read_estimates
from optifeat.study.store.result_files import result_files
from tests.study.harness import LEADING, StudyFolder, comparable

SIZES = [12, 0.5]


@pytest.fixture
def numbered(study):
    """Each row's first column is its number. The first 75 of 100 are of one class."""
    rows = np.arange(100)
    table = pd.DataFrame({"x": rows + 0.5, "z": np.sin(rows), "y": np.where(rows < 75, "a", "b")})
    table.sample(frac=1, random_state=0).to_csv(study.folder / "t.csv", index=False)
    datasets = {"t": {"path": "t.csv", "target": "y"}}
    return study.edit(datasets=datasets, dimensions=[1], scaling="none")


def with_sizes(study, sizes, splits=1):
    return study.edit(protocol={"splits": splits, "train_sizes": sizes})


def test_subsets_are_nested_and_stratified_and_the_test_rows_stay(numbered):
    scores = with_sizes(numbered, SIZES).compute()
    assert scores.query("method == 'mine'")["train_size"].tolist() == ["1.0", "12", "0.5"]
    whole, small, half = ({*fit["first_column"]} for fit in numbered.fits())
    assert small < half < whole
    assert [(len(rows), sum(x > 75 for x in rows)) for rows in (small, half, whole)] == [
        (12, 3),
        (40, 10),
        (80, 20),
    ]
    (folder,) = numbered.layout.cells("t/mine").iterdir()
    cells = [cell for file in result_files(folder, "") for cell in file.results().values()]
    assert len(cells) == 3 and len({tuple(cell.rows) for cell in cells}) == 1


def test_a_new_size_fits_only_itself_and_changes_no_other_score_or_rank(numbered):
    plain = numbered.compute()
    assert "train_size" not in plain
    ranking = Answer(numbered.layout.root).ranking
    numbered.fits()
    scores = with_sizes(numbered, [20], splits=3).compute()
    assert [len(fit["first_column"]) for fit in numbered.fits()] == [20] * 3
    whole = scores.query("train_size == '1.0'").drop(columns="train_size")
    pd.testing.assert_frame_equal(comparable(whole), comparable(plain))
    pd.testing.assert_frame_equal(Answer(numbered.layout.root).ranking, ranking)


def test_the_halves_of_the_conservative_z_are_fitted_at_the_full_size_alone(numbered):
    with_sizes(numbered, SIZES, splits=2).edit(report={"test": "conservative_z"}).compute(0)
    for job in read_plan(numbered.layout.latest_plan()).jobs.values():
        assert {key.train_size for key in job.cells() if key.split < 0} == {"1.0"}
        assert job.n_cells == len(job.cells())


@pytest.mark.parametrize("size", [81, 3, 0.01])
def test_a_size_that_the_split_cannot_give_is_refused_before_any_fit(numbered, size):
    with pytest.raises(InputError, match=rf"datasets.t: train_sizes: {size} asks.* 4 \(.* to 80"):
        with_sizes(numbered, [size]).compute()
    assert not numbered.fits()


@pytest.mark.parametrize("size", [1, 0, -5, 0.0, 1.5, 20.0, float("nan"), "50%", True])
def test_what_is_neither_rows_nor_a_share_is_refused(study, size):
    with pytest.raises(InputError, match=r"protocol\.train_sizes"):
        load_study(with_sizes(study, [size]).file)


def test_noise_is_nested_seeded_by_row_and_changes_no_other_score(numbered, monkeypatch):
    seen, real = [], fold.fit_and_transform
    monkeypatch.setattr(fold, "fit_and_transform", lambda *a: seen.append(a[3]) or real(*a))
    plain = numbered.edit(protocol={"splits": 2}).compute()
    seen.clear()
    scores = numbered.edit(protocol={"splits": 2, "noise_columns": [30, 3]}).compute()
    few, few_again, many, _ = seen
    assert (few.shape, many.shape) == ((80, 5), (80, 32))
    assert (many[:, :5] == few).all()
    assert (many[:, 2:].mean(), many[:, 2:].std()) == pytest.approx((0, 1), abs=0.1)
    _, first, second = np.intersect1d(few[:, 0], few_again[:, 0], return_indices=True)
    assert len(first) >= 60 and (few[first] == few_again[second]).all()
    clean = scores.query("noise_columns == 0").drop(columns="noise_columns")
    pd.testing.assert_frame_equal(comparable(clean), comparable(plain))


def kernel_pca(**gamma):
    settings = {"estimator": "sklearn.decomposition.KernelPCA", "params": {"kernel": "rbf"}}
    return {"mine": settings | {key: {"gamma": values} for key, values in gamma.items()}}


@pytest.mark.slow
@pytest.mark.parametrize("report", [{}, {"test": "conservative_z"}])
def test_a_swept_method_is_ranked_as_if_it_were_tuned(tmp_path, report):
    wine = {"wine": {"builtin": "wine", "max_rows": 60}}
    settings = {"datasets": wine, "dimensions": [2], "report": report}
    if not report:
        settings["dimensions"] = [2, "auto"]
    values = [3.0, 0.2, 0.1, 0.05]
    swept, tuned = (
        StudyFolder(tmp_path / way, methods=kernel_pca(**{way: values}), **settings)
        for way in ("sweep", "tune")
    )
    scores = swept.compute()
    assert {*scores["variant"]} == {"", "gamma=3.0", "gamma=0.2", "gamma=0.1", "gamma=0.05"}
    chosen = scores.query("variant == ''").drop(columns="variant")
    pd.testing.assert_frame_equal(comparable(chosen), comparable(tuned.compute()))
    if report:
        key = CellKey(scores["dataset"][0], "mine", "knn", chosen["dimension"].iloc[-1])
        np.testing.assert_equal(*(read_estimates(s.layout)[key].halves for s in (swept, tuned)))
    else:
        assert chosen.query("method == 'mine'")["tuned"].nunique() > 1
    answers = [Answer(s.layout.root).ranking["score"].tolist() for s in (swept, tuned)]
    assert answers[0] == answers[1] != []
    gammas = [fit_pipeline(s.file, "mine", dimension=2)["method"].gamma for s in (swept, tuned)]
    assert gammas[0] == gammas[1] != values[0]


def test_a_variant_scores_as_its_fixed_parameter(tmp_path):
    fixed = {"mine": kernel_pca()["mine"] | {"params": {"kernel": "rbf", "gamma": 3.0}}}
    alone = StudyFolder(tmp_path / "fixed", methods=fixed).compute().query("method == 'mine'")
    swept = StudyFolder(tmp_path / "swept", methods=kernel_pca(sweep=[0.01, 3.0])).compute()
    variant = swept.query("variant == 'gamma=3.0'").drop(columns="variant")
    pd.testing.assert_frame_equal(comparable(variant), comparable(alone))


def test_a_new_swept_value_fits_only_itself(study):
    study.edit(dimensions=[1], methods={"mine": LEADING | {"sweep": {"gain": [1, 2]}}}).compute()
    study.fits()
    study.edit(methods={"mine": LEADING | {"sweep": {"gain": [1, 2, 3]}}}).compute()
    assert len(study.fits()) == 3 * (1 + 3)  # in each split, its own fit and three inner ones


def test_a_value_that_fails_costs_its_own_cells_and_is_told(study):
    scores = study.edit(methods=kernel_pca(sweep=[-1, 0.1])).compute().query("method == 'mine'")
    assert {*scores.query("status != 'ok'")["variant"]} == {"gamma=-1"}
    assert scores.query("variant == ''")["warning"].str.contains("1 of 2 variants failed").all()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (LEADING | {"sweep": {"gian": [1]}}, "sweep: there is no parameter 'gian'.*'gain'"),
        (LEADING | {"sweep": {"n_components": [1]}}, "as `dimensions`"),
        (LEADING | {"sweep": {"gain": [1], "pause": [0]}}, "one parameter"),
        (LEADING | {"sweep": {"gain": [1]}, "params": {"gain": 2}}, "Keep one"),
        (LEADING | {"sweep": {"gain": [{"estimator": "a.B"}]}}, "objects under tune"),
        (LEADING | {"sweep": {"gain": []}}, "at least 1"),
        ({"estimator": "passthrough", "sweep": {"gain": [1]}}, "Only a transform"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused_before_any_fit(study, entry, message):
    with pytest.raises(InputError, match=message):
        study.edit(methods={"mine": entry}).compute()
    assert not study.fits()
