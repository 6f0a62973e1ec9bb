"""The report flows one way, and knows of no paper."""

import re
from pathlib import Path

import pytest

from optifeat import report

ROOT = Path(report.__file__).parent
FILES = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in ROOT.rglob("*.py")}
STAGES = [
    *("scale", "results", "comparisons", "curves", "document", "references"),
    *("figures", "sections", "formats"),
    *("manifest", "folder", "__init__"),
]


@pytest.mark.parametrize("name", FILES)
def test_a_stage_imports_only_those_before_it(name):
    stage = re.match(r"\w+", name)[0]
    imported = re.findall(r"(?:from|import) optifeat\.report(?:\.| import )(\w+)", FILES[name])
    assert set(imported) <= set(STAGES[: STAGES.index(stage) + 1])


def test_only_the_table_of_comparisons_compares():
    paths = [*ROOT.rglob("*.py"), *ROOT.with_name("replications").rglob("*.py")]
    testing = re.compile(r"\b(compare_\w+|\w+_test|holm)\(")
    found = {f"{p.parent.name}/{p.stem}" for p in paths if testing.search(p.read_text("utf-8"))}
    # Friedman's test is of no pair, the interval of one mean compares nothing, and a published
    # classifier is no pipeline of the study.
    assert found == {
        "comparisons/pairs",
        "comparisons/published",
        "comparisons/table",
        "comparisons/ranking",
        "report/results",
    }


def test_no_paper_is_named():
    paper = re.compile(r"petridis|agarwal|replications|exhibit|\.paper\b", re.IGNORECASE)
    # The works to cite include the papers behind our methods.
    assert [name for name, text in FILES.items() if paper.search(text)] == ["references.py"]
