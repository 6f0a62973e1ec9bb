import numpy as np
import pandas as pd
import pytest

from optifeat.errors import InputError
from optifeat.report.folder import ranking_text
from optifeat.runner.plan import read_plan
from optifeat.study.config.loading import load_study
from optifeat.study.store.result_files import result_files
from tests.study.harness import comparable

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
    ranking = ranking_text(numbered.layout.root)
    numbered.fits()
    scores = with_sizes(numbered, [20], splits=3).compute()
    assert [len(fit["first_column"]) for fit in numbered.fits()] == [20] * 3
    whole = scores.query("train_size == '1.0'").drop(columns="train_size")
    pd.testing.assert_frame_equal(comparable(whole), comparable(plain))
    assert set(ranking.splitlines()) <= set(ranking_text(numbered.layout.root).splitlines())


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
