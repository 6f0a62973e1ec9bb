"""A folder that each format version wrote. Never regenerate one: every release must open it."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from optifeat.errors import InputError
from optifeat.report.folder import build_report
from optifeat.study.config.experiments import check_estimators
from optifeat.study.config.loading import load_study
from optifeat.study.store.layout import FORMAT_VERSION, Layout
from optifeat.study.store.result_files import result_files
from optifeat.study.store.scores import read_scores
from optifeat.upgrade.folders import upgrade_folder


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    source = Path(__file__).with_name("stored") / f"format-{request.param}"
    return Layout(shutil.copytree(source, tmp_path / "copy"))


@pytest.mark.slow
def test_the_study_file_opens_and_its_report_is_rebuilt(stored):
    check_estimators(load_study(stored.root / "study.yaml"))
    upgrade_folder(stored.root)
    build_report(stored.root)
    means = read_scores(stored.scores).groupby("method").accuracy.mean()
    assert all(f"{100 * mean:.1f}" in stored.page.read_text() for mean in means)


@pytest.mark.parametrize("method", ["raw", "spca"])
def test_the_cells_open_whole(stored, method):
    (folder,) = stored.cells(f"xorrot/{method}").iterdir()
    cells = [cell for file in result_files(folder, "") for cell in file.results().values()]
    scores = read_scores(stored.scores).query("method == @method")
    assert [np.mean(cell.predicted == cell.truth) for cell in cells] == scores.accuracy.tolist()
    assert [len(cell.class_scores) for cell in cells] == [20, 20, 20]


@pytest.mark.parametrize("content", ["", "[]", '{"format_version": 1}'])
def test_a_damaged_record_is_named(stored, content):
    stored.record.write_text(content)
    upgrade_folder(stored.root)
    with pytest.raises(InputError, match=r"study\.json is missing or damaged"):
        build_report(stored.root)


def test_a_later_format_is_refused_rather_than_computed_again(stored):
    path = next(stored.cells("").rglob("*.parquet"))
    later = {"optifeat_format": str(FORMAT_VERSION + 1)}
    pq.write_table(pq.read_table(path).replace_schema_metadata(later), path)
    with pytest.raises(InputError, match="Upgrade optifeat"):
        list(result_files(path.parent, ""))
