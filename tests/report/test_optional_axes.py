"""A new optional axis in CellKey needs no change to the report."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Pooling, read_record

# Builds each folder's report with two more fields in CellKey, and writes down its message.
BUILD = r"""
import importlib.util, pathlib, sys
spec = importlib.util.find_spec("optifeat.study.cell")
split, source = "    split: int = 0\n", pathlib.Path(spec.origin).read_text("utf-8")
assert source.count(split) == 1
sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
exec(source.replace(split, split + '    share: str = "1.0"\n    extra: int = 0\n'), vars(module))

from matplotlib.figure import Figure
from optifeat.report.figures import style
from optifeat.report.folder import build_report
blank = style.render(lambda: Figure().text(0, 0, "x").figure)
style.render = lambda draw, width, **_: draw() and blank
for root in map(pathlib.Path, sys.argv[1:]):
    (root / "message.txt").write_text(build_report(root), "utf-8")
"""
METRICS = ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"]
STUDIES = {
    "hits": {},
    "halves": {"test": "conservative_z"},
    "pooled": {"metric": "balanced_accuracy"},
}


def stored_files(kind):
    scores = generated_scores(["d"], ["raw", "pca"], ["auto"], splits=1 if kind == "hits" else 6)
    if kind == "hits":
        return {"scores": scores, "hits": scores.assign(hits=["0011" * 9, "0111" * 9])}
    if kind == "pooled":
        return {"scores": scores, "pooled": scores.assign(balanced_accuracy=scores["loss"])}
    halves = pd.concat(scores.assign(halving=n // 2, half=n % 2) for n in range(6))
    halves["accuracy"] += np.random.default_rng(0).normal(0, 0.02, len(halves))
    return {"scores": scores, "halves": halves}


def off_default(rows):
    """Rows with other answers: opposite scores, failures, and a classifier of their own."""
    opposite = rows.assign(**{name: 1 - rows[name] for name in METRICS}, hits="1" * 36)
    failed = rows[rows["method"] == "pca"].assign(status="failed", reason="Too few rows.")
    return [
        opposite.assign(share="0.5", extra=0),
        opposite.assign(share="0.5", extra=0, classifier="svm"),
        failed.assign(share="1.0", extra=10, hits=""),
    ]


def write(root, kind, files, **settings):
    layout = Layout(write_study(root, files["scores"], **STUDIES[kind] | settings))
    for name, rows in files.items():
        rows.to_csv(getattr(layout, name), index=False)
    if kind == "pooled":
        record = read_record(layout.record)
        record.pooling["d"] = Pooling(
            splits_lacking_a_class=1,
            splits_of_one_class=0,
            untested_classes=[],
            auc_across_splits=False,
        )
        layout.record.write_text(record.model_dump_json())


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    root = tmp_path_factory.mktemp("axes")
    for kind in STUDIES:
        files = stored_files(kind)
        write(root / f"{kind}-without", kind, files)
        mixed = {
            name: pd.concat([*off_default(rows), rows.assign(share="1.0", extra=0)])
            for name, rows in files.items()
        }
        write(root / f"{kind}-with", kind, mixed)
    others = pd.concat(off_default(stored_files("halves")["scores"]))
    write(root / "no-main", "halves", {"scores": others}, dimension=2)
    subprocess.run([sys.executable, "-c", BUILD, *root.iterdir()], check=True)
    return root


def tables(root):
    return {path.name: path.read_text("utf-8") for path in root.glob("tables/*")}


@pytest.mark.parametrize("kind", STUDIES)
def test_only_rows_at_the_defaults_are_ranked_tested_and_tabled(reports, kind):
    without, mixed = tables(reports / f"{kind}-without"), tables(reports / f"{kind}-with")
    assert {name: text for name, text in mixed.items() if "failures" not in name} == without
    board = pd.read_csv(reports / f"{kind}-with/tables/leaderboard.csv", index_col="Method")
    assert 0 < board.loc["pca", "p (Holm)"] < 1


def test_the_other_rows_are_counted_and_their_failures_listed(reports):
    message = (reports / "halves-with/message.txt").read_text("utf-8")
    assert "6 cells failed" in message and "lacks fits" not in message
    assert "leave out 30 cells. They are those at share 0.5 and extra 10." in message
    failures = pd.read_csv(reports / "halves-with/tables/failures.csv")
    assert failures[["Method", "Cells", "Message"]].to_numpy().tolist() == [
        ["pca", 6, "At extra 10: Failed. Too few rows."]
    ]
    assert "leave out" not in (reports / "halves-without/message.txt").read_text("utf-8")


def test_a_study_with_no_row_at_the_defaults_says_so(reports):
    message = (reports / "no-main/message.txt").read_text("utf-8")
    assert "no scores to rank" in message and "leave out 30 cells" in message
