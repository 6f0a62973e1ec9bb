import os
import shutil

import pytest

from benchmarks.large_report import generated_scores, write_study
from optifeat.report.folder import build_report

AWKWARD = [
    "<b>x</b><script>alert(1)</script>",
    "=1+1",
    "_a_ 100% $x^2$ | #1 & {y} \\z ~",
    "[c](../d) *e* `f` $\\frac$",
    "../../café 数据\nnext",
]


@pytest.fixture(scope="session")
def program():
    """Find a program that CI installs."""

    def find(name):
        if path := shutil.which(name):
            return path
        if os.environ.get("CI"):
            pytest.fail(f"needs {name}")
        pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="session")
def awkward_report(tmp_path_factory):
    """A built report in which every name is trouble, and one method fails on one data set."""
    scores = generated_scores(AWKWARD[:2], ["raw", *AWKWARD], ["1", "2", "auto"], splits=5)
    failed = (scores["dataset"] == AWKWARD[0]) & (scores["method"] == AWKWARD[1])
    scores.loc[failed, ["status", "reason"]] = ["failed", "ValueError: <i>no</i> 50% of_it"]
    root = tmp_path_factory.mktemp("awkward") / "study"
    write_study(root, scores, classes=AWKWARD, pictured_rows=20, note="- <u>mine</u>")
    build_report(root)
    return root


@pytest.fixture
def unrendered(monkeypatch):
    """Draw each figure but save a blank in its place, since saving takes most of the time."""
    from matplotlib.figure import Figure

    from optifeat.report.figures import style

    blank = style.render(lambda: Figure().text(0, 0, "x").figure)
    monkeypatch.setattr(style, "render", lambda draw, width: draw() and blank)
