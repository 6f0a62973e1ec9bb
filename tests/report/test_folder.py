import shutil
import subprocess
import sys

import pandas as pd
import pytest

from optifeat.errors import InputError
from optifeat.report.answer import Answer
from optifeat.report.folder import build_report, remove_report
from tests.report.answers import headline
from tests.report.studies import generated_scores, write_study


def small(datasets=("one",), methods=("raw", "pca"), **options):
    return generated_scores(datasets, methods, ["2", "auto"], **{"splits": 4} | options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_copy_holds_no_rows_and_rebuilds_to_the_same_bytes(tmp_path):
    build_report(write_study(tmp_path / "run", small(), pictured_rows=10), tmp_path / "copy")
    copied = contents(tmp_path / "copy")
    assert {"scores.csv", "figures/dimensions-one.pdf", "tables/dimensions-one.tex"} <= set(copied)
    assert (tmp_path / "run/figures/pictures-one.png").exists()
    assert not any("pictures" in name for name in copied)
    for folder in ("tables", "figures"):
        shutil.rmtree(tmp_path / "copy" / folder)
    build_report(tmp_path / "copy")
    rebuilt = contents(tmp_path / "copy")
    assert [name for name in copied if rebuilt[name] != copied[name]] == []


def test_stale_files_go_and_the_users_stay(tmp_path, unrendered):
    root = tmp_path / "run"
    theirs = [root / "README.md", root / "tables/mine.csv", tmp_path / "outside.txt"]
    (root / "tables").mkdir(parents=True)
    for path in theirs:
        path.write_text("mine")
    build_report(write_study(root, small(["one", "two"])))
    assert (root / "tables/dimensions-two.csv").exists() and (root / "report.md").exists()
    with (root / "report-files.txt").open("a") as manifest:
        manifest.write(f"../outside.txt\n{theirs[2]}\n")
    build_report(write_study(root, small()))
    assert not list(root.rglob("*-two.*"))
    remove_report(root)
    assert set(contents(root)) == {
        "README.md",
        "tables/mine.csv",
        "scores.csv",
        "study.json",
        "estimates.parquet",
    }
    assert [path.read_text() for path in theirs] == ["mine"] * 3


def test_a_copy_never_replaces_other_scores(tmp_path, unrendered):
    other = write_study(tmp_path / "other", small(["theirs"]))
    before = contents(other)
    with pytest.raises(InputError, match="holds other results"):
        build_report(write_study(tmp_path / "run", small()), other)
    assert contents(other) == before


def test_another_metric(tmp_path, unrendered):
    assert "mean loss" in build_report(write_study(tmp_path, small()), metric="loss")
    with pytest.raises(InputError, match="accuracy"):
        build_report(tmp_path, metric="acuracy")


def test_failures_are_listed_with_their_reasons(tmp_path, unrendered):
    scores = small()
    scores.loc[[4, 5, 6], "status"] = "failed", "failed", "timeout"
    scores.loc[[4, 5, 6], "reason"] = "over 3", "over 14", "slow"
    build_report(write_study(tmp_path, scores))
    failures = pd.read_csv(tmp_path / "tables/failures.csv")
    assert failures[["Cells", "Message"]].to_numpy().tolist() == [[2, "over 3"], [1, "slow"]]


def failing(scores, method):
    return scores.assign(status=scores["status"].mask(scores["method"] == method, "failed"))


EDGES = {
    "only raw": (small(methods=["raw"]), "use"),
    "all failed": (small().assign(status="failed"), "no_scores"),
    "metric undefined": (small().assign(accuracy=float("nan")), "no_scores"),
    "one split": (small(splits=1), "use"),
    "perfect scores": (small(list("abcdef")).assign(accuracy=1.0), "ranks_first"),
    "no raw": (small(["a", "b"], methods=["pca", "lda"]), "ranks_first"),
    "raw failed": (failing(small(["a", "b"]), "raw"), "ranks_first"),
    "rival failed": (failing(small(), "pca"), "use"),
    "nothing learned": (small(["a", "b"]).assign(accuracy=0.4), "nothing_beats_guess"),
    "one set done": (pd.concat([small(), small(["b"]).assign(status="failed")]), "use"),
    "a method called guess": (small(methods=["raw", "guess", "guessing"]), "use"),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(("scores", "expected"), EDGES.values(), ids=EDGES)
def test_edge_cases_have_a_report(tmp_path, unrendered, scores, expected):
    build_report(write_study(tmp_path, scores, focus=scores["method"].iloc[-1]))
    assert headline(tmp_path) == expected
    assert " nan" not in (tmp_path / "README.md").read_text()


def test_the_terminal_the_page_the_markdown_and_a_notebook_give_one_answer(tmp_path, unrendered):
    scores = pd.concat([small(), small(classifier="svm")])
    said, answer = build_report(write_study(tmp_path, scores)), Answer(tmp_path)
    files = [(tmp_path / name).read_text("utf-8") for name in ("report.html", "README.md")]
    for text in (said, *files, answer.html()):
        verdict, _, rest = text.partition("Gap to the first")
        assert answer.elements()[0].title in verdict
        places = [rest.index(name) for name in answer.ranking["pipeline"]]
        assert len(places) == 5 and places == sorted(places)


def test_the_ranking_as_text_loads_no_plotting_code(tmp_path):
    code = (
        "import sys, pathlib; from optifeat.report.answer import Answer; "
        "Answer(pathlib.Path(sys.argv[1])).text(); sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write_study(tmp_path, small())], check=True)
