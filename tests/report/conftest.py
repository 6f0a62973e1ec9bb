import subprocess

import pytest

from optifeat.report.folder import build_report
from tests.report.studies import generated_scores, write_study
from tests.study.harness import StudyFolder

AWKWARD = [
    "<b>x</b><script>alert(1)</script>",
    "=1+1",
    "_a_ 100% $x^2$ | #1 & {y} \\z ~",
    "[c](../d) *e* `f` $\\frac$",
    "../../café 数据\nnext",
]


@pytest.fixture(scope="session")
def compile_paper(program):
    """Run LaTeX and BibTeX on a folder's paper.tex, and return what the last pass printed."""

    def run(folder):
        latex = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper"]
        for command in (latex, [program("bibtex"), "paper"], latex, latex):
            done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
            assert done.returncode == 0 and "Warning--" not in done.stdout, done.stdout[-2000:]
        return done.stdout

    return run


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
    report = {"note": "- <u>mine</u>", "figure_width": 3.3}
    write_study(
        root,
        scores,
        {"classes": AWKWARD, "actions": ["Set `groups: false`."]},
        pictured_rows=20,
        **report,
    )
    build_report(root)
    return root


@pytest.fixture(scope="session")
def curves_report(tmp_path_factory):
    """A real study along every optional axis. Its swept value of -1 fails."""
    swept = {
        "estimator": "sklearn.decomposition.KernelPCA",
        "params": {"kernel": "rbf"},
        "sweep": {"gamma": [1, 0.01, -1, 0.1]},
    }
    study = StudyFolder(
        tmp_path_factory.mktemp("curves"),
        protocol={"splits": 3, "seed": 7, "train_sizes": [0.5, 12], "noise_columns": [20]},
        dimensions=[2],
        methods={"pca": {}, "ours": swept},
        classifiers={"knn": {"params": {"n_neighbors": 3}}},
        report={"figure_width": 3.3},
    )
    study.compute()
    build_report(study.layout.root)
    return study.layout.root


@pytest.fixture
def unrendered(monkeypatch):
    """Draw each figure but save a blank in its place, since saving takes most of the time."""
    from matplotlib.figure import Figure

    from optifeat.report.figures import style

    blank = style.render(lambda: Figure().text(0, 0, "x").figure)
    monkeypatch.setattr(style, "render", lambda draw, width, **_: draw() and blank)
