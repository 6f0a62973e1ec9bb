import shutil
import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.errors import InputError
from optifeat.report.folder import build_report
from optifeat.report.manifest import remove_report


def small(datasets=("one",), methods=("raw", "pca"), **options):
    return generated_scores(datasets, methods, ["2", "auto"], **{"splits": 4} | options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_copy_holds_no_rows_and_rebuilds_to_the_same_bytes(tmp_path):
    build_report(write_study(tmp_path / "run", small(), pictured_rows=10), tmp_path / "copy")
    copied = contents(tmp_path / "copy")
    assert {"scores.csv", "figures/dimensions-one.pdf", "tables/means-one.tex"} <= set(copied)
    assert (tmp_path / "run/figures/pictures-one.png").exists()
    assert not any("pictures" in name for name in copied)
    for folder in ("tables", "figures"):
        shutil.rmtree(tmp_path / "copy" / folder)
    build_report(tmp_path / "copy")
    rebuilt = contents(tmp_path / "copy")
    assert [name for name in copied if rebuilt[name] != copied[name]] == []


def test_tables_hold_the_scores(tmp_path, unrendered):
    scores = small()
    build_report(write_study(tmp_path, scores))
    means = scores.groupby(["method", "dimension"])["accuracy"].mean() * 100
    table = pd.read_csv(tmp_path / "tables/means-one.csv", index_col="Method")
    assert table.loc["pca", "2"] == pytest.approx(means["pca", "2"])
    pair = pd.read_csv(tmp_path / "tables/differences-one.csv").iloc[0]
    assert pair["Gain"] == pytest.approx(means["pca", "auto"] - means["raw", "full"])
    assert pair["Gain low"] < pair["Gain"] < pair["Gain high"]
    assert pair["Plain paired t: p"] < pair["p (Holm)"]


def test_stale_files_go_and_the_users_stay(tmp_path, unrendered):
    root = tmp_path / "run"
    theirs = [root / "README.md", root / "tables/mine.csv", tmp_path / "outside.txt"]
    (root / "tables").mkdir(parents=True)
    for path in theirs:
        path.write_text("mine")
    build_report(write_study(root, small(["one", "two"])))
    assert (root / "tables/means-two.csv").exists() and (root / "report.md").exists()
    with (root / "report-files.txt").open("a") as manifest:
        manifest.write(f"../outside.txt\n{theirs[2]}\n")
    build_report(write_study(root, small()))
    assert not list(root.rglob("*-two.*"))
    remove_report(root)
    assert set(contents(root)) == {"README.md", "tables/mine.csv", "scores.csv", "study.json"}
    assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_a_copy_never_replaces_other_scores(tmp_path, unrendered):
    other = write_study(tmp_path / "other", small(["theirs"]))
    before = contents(other)
    with pytest.raises(InputError, match="holds other results"):
        build_report(write_study(tmp_path / "run", small()), other)
    assert contents(other) == before


def test_another_metric(tmp_path, unrendered):
    assert "mean loss" in build_report(write_study(tmp_path, small()), metric="loss")
    with pytest.raises(InputError, match="roc_auc"):
        build_report(tmp_path, metric="rocauc")


def test_a_data_set_with_a_loss_matrix_also_shows_its_loss(tmp_path, unrendered):
    settings = {"datasets": {"one": {"loss_matrix": {"a": {"b": 5}}}}}
    build_report(write_study(tmp_path, small(["one", "two"]).assign(loss=2.5), settings=settings))
    assert [path.name for path in tmp_path.glob("tables/losses-*.csv")] == ["losses-one.csv"]
    assert pd.read_csv(tmp_path / "tables/losses-one.csv")["auto"].max() == 2.5


def test_the_message_counts_failures_and_says_partial(tmp_path, unrendered):
    scores = small()
    scores.loc[[4, 5], "status"], scores.loc[6, "status"] = "failed", "timeout"
    message = build_report(write_study(tmp_path, scores, cells_left=8))
    assert "2 cells failed and 1 timed out" in message
    assert "partial. 12 of its 20 cells" in message
    assert len(pd.read_csv(tmp_path / "tables/failures.csv")) == 2


EDGES = {
    "only raw": (small(methods=["raw"]), "nothing to compare"),
    "all failed": (small().assign(status="failed"), "no scores to rank"),
    "metric undefined": (small().assign(accuracy=None), "no scores to rank"),
    "one split": (small(splits=1), "do not allow McNemar"),
    "perfect scores": (small(list("abcdef")).assign(accuracy=1.0), "scores the same"),
    "no raw": (small(methods=["pca", "lda"]), "ranks first"),
    "raw failed": (
        small(["a", "b"]).pipe(
            lambda s: s.assign(status=s["status"].mask(s["method"] == "raw", "failed"))
        ),
        "pca alone has scores",
    ),
    "rival failed": (
        small().pipe(lambda s: s.assign(status=s["status"].mask(s["method"] == "pca", "failed"))),
        "Not ranked: pca failed",
    ),
    "two classifiers": (pd.concat([small(), small(classifier="svm")]), "With svm"),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(("scores", "expected"), EDGES.values(), ids=EDGES)
def test_edge_cases_have_a_report(tmp_path, unrendered, scores, expected):
    assert expected in build_report(write_study(tmp_path, scores))
    assert " nan" not in (tmp_path / "README.md").read_text()


def test_a_study_with_nothing_done_yet(tmp_path, unrendered):
    write_study(tmp_path, small(), cells_left=12)
    small()[:0].to_csv(tmp_path / "scores.csv", index=False)
    assert "0 of its 12 cells" in build_report(tmp_path)


def test_the_ranking_as_text_loads_no_plotting_code(tmp_path):
    code = (
        "import sys, pathlib; from optifeat.report.folder import overview; "
        "overview(pathlib.Path(sys.argv[1])); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write_study(tmp_path, small())], check=True)
