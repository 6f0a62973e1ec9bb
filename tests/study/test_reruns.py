"""Each rule of what is computed again, shown by counting the planted method's fits."""

import ast
import os
import shutil

import pandas as pd
import pytest
from sklearn.datasets import load_iris

from optifeat.data.fetch import fetch_table
from optifeat.data.spec import DataSpec
from optifeat.data.table import write_table
from optifeat.runner.plan import split_all
from optifeat.study.config.loading import load_study
from optifeat.study.store import code_digest, fingerprints
from optifeat.study.store.fingerprints import FileKeys
from optifeat.study.store.record import has_whole_scores
from tests.study.harness import LEADING, comparable

FILE = {"path": "iris.csv", "target": "target"}
WINE = {"builtin": "wine"}
ALL_FITS = 6


@pytest.fixture
def finished(study):
    load_iris(as_frame=True).frame.to_csv(study.folder / "iris.csv", index=False)
    study.edit(datasets={"iris": FILE}).compute()
    assert len(study.fits()) == ALL_FITS
    return study


def fits_after(study, **settings):
    study.edit(**settings).compute()
    return len(study.fits())


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({}, 0),
        ({"dimensions": [2, 1], "methods": {"mine": LEADING, "raw": {}}}, 0),
        ({"report": {"level": 0.1, "metric": "f1_macro"}}, 0),
        ({"metric": "balanced_accuracy"}, 4 * ALL_FITS),
        ({"limits": {"seconds": 99}}, 0),
        ({"methods": {"mine": LEADING | {"resources": {"mem_mb": 3000}}}}, 0),
        ({"methods": {"mine": LEADING, "pca": {}}}, 0),
        ({"methods": {"mine": LEADING, "twin": LEADING}}, 6),
        ({"datasets": {"wine": WINE, "iris": FILE}}, 6),
        ({"dimensions": [1, 2, 3]}, 3),
        ({"protocol": {"splits": 5}}, 4),
        ({"protocol": {"splits": 3, "seed": 1}}, ALL_FITS),
        ({"methods": {"mine": LEADING | {"params": {"gain": 2}}}}, ALL_FITS),
        ({"scaling": "minmax"}, ALL_FITS),
        ({"classifiers": {"knn": {"params": {"n_neighbors": 3}}}}, ALL_FITS),
    ],
    ids=str,
)
def test_a_change_of_settings_computes_only_what_depends_on_it(finished, change, fits):
    assert fits_after(finished, **change) == fits


def test_new_inner_folds_redo_only_the_cells_that_they_choose_for(finished):
    fits_after(finished, dimensions=[1, 2, "auto"])
    assert fits_after(finished, protocol={"splits": 3, "inner_folds": 2}) > 0
    assert fits_after(finished, dimensions=[1, 2], protocol={"splits": 3, "inner_folds": 4}) == 0


def test_data_counts_by_content(finished):
    file = finished.folder / "iris.csv"
    file.write_text(file.read_text().replace("\n", "\r\n"))
    assert fits_after(finished) == 0
    file.write_text(file.read_text().replace("5.1", "5.2", 1))
    assert fits_after(finished) == ALL_FITS


def test_code_counts_by_content_and_through_its_imports(finished):
    module, helper = finished.folder / "planted.py", finished.folder / "helper.py"
    module.write_text(module.read_text())
    helper.write_text("A = 1\n")
    assert fits_after(finished) == 0
    module.write_text(module.read_text() + "import helper\n")
    assert fits_after(finished) == ALL_FITS
    helper.write_text("A = 2\n")
    assert fits_after(finished) == ALL_FITS


def test_tidying_a_method_refits_nothing(finished):
    module = finished.folder / "planted.py"
    tree = ast.parse(module.read_text())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            code = node.body[1:] if ast.get_docstring(node) else node.body
            node.body = [ast.Expr(ast.Constant("Another docstring.")), *code]
    module.write_text(f"# A comment.\n\n{ast.unparse(tree)}  # Another.\n")
    assert fits_after(finished) == 0


@pytest.mark.parametrize(
    ("library", "fits"), [("sklearn", ALL_FITS), ("seaborn", 0), ("pydantic", 0)]
)
def test_a_new_version_redoes_the_cells_that_use_the_library(finished, monkeypatch, library, fits):
    real = code_digest._version
    monkeypatch.setattr(code_digest, "_version", lambda top: "99" if top == library else real(top))
    assert fits_after(finished) == fits


def test_our_methods_depend_on_their_own_source_alone():
    lda = code_digest._reach(frozenset(["optifeat.LDA"]))[0]
    evaluation = code_digest._reach(frozenset(fingerprints.OWN_CODE))[0]
    assert {"optifeat.estimators.lda", "optifeat.numerics.scatter"} <= lda.keys()
    assert "optifeat.estimators.mtr" not in lda
    assert {
        "optifeat.study.splits.make",
        "optifeat.data.encoding",
    } <= evaluation.keys()
    assert not {"optifeat.study.config.presets", "optifeat.study.config.model"} & evaluation.keys()


def test_removed_entries_leave_the_scores_and_come_back_free(finished):
    before = finished.scores()
    assert set(finished.edit(methods={"raw": {}}).compute()["method"]) == {"raw"}
    assert fits_after(finished, methods={"mine": LEADING}) == 0
    pd.testing.assert_frame_equal(comparable(finished.scores()), comparable(before))


def test_results_hold_in_a_moved_folder_without_working_files(finished, tmp_path):
    shutil.rmtree(finished.layout.work)
    finished.folder = finished.folder.rename(tmp_path / "moved")
    assert fits_after(finished) == 0


def test_lost_splits_are_made_again_before_the_waiting_jobs_run(finished):
    finished.edit(dimensions=[3]).compute(only_batches=0)
    (splits,) = finished.layout.splits("any").parent.iterdir()
    splits.unlink()
    finished.prepare()
    assert finished.layout.latest_plan() is None


@pytest.mark.parametrize("lost", ["results/iris/mine/*/cells-*", "work/batches/stored.done"])
def test_a_lost_result_or_inventory_makes_the_next_run_plan_afresh(finished, lost):
    finished.prepare()
    assert finished.layout.latest_plan() and finished.layout.scores.exists()
    next(finished.layout.root.glob(lost)).unlink()
    finished.prepare()
    assert finished.layout.latest_plan() is None and not finished.layout.scores.exists()


def test_splits_are_made_again_only_for_a_newer_table(finished):
    study = load_study(finished.file)
    keys, layout = FileKeys(study), finished.layout
    ((name, key),) = keys.tables.items()
    rows = split_all(study, keys, layout)[name].rows
    write_table(fetch_table(DataSpec(builtin="wine"), [], print), layout.table(key))
    written = layout.splits(keys.splits[name]).stat().st_mtime
    for age, expected in ((-10, rows), (10, 178)):
        os.utime(layout.table(key), (written + age, written + age))
        assert split_all(study, keys, layout)[name].rows == expected


def test_old_tables_are_gone_once_there_is_a_new_plan(finished):
    finished.layout.page.write_text("the earlier report")
    finished.edit(dimensions=[3]).compute(only_batches=0)
    assert not finished.layout.page.exists() and not finished.layout.scores.exists()


def test_edited_scores_are_not_taken_for_the_studys(finished):
    assert has_whole_scores(finished.layout)
    finished.layout.scores.write_text(finished.layout.scores.read_text().rsplit("\n", 2)[0])
    finished.prepare()
    assert not finished.layout.scores.exists()
