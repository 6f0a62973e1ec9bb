"""The report flows one way, and knows of no paper."""

import re
from pathlib import Path

import pytest

from optifeat import report
from optifeat.study.metrics import METRICS
from optifeat.study.significance import TESTS

ROOT = Path(report.__file__).parent
FILES = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in ROOT.rglob("*.py")}
STAGES = [
    *("document", "words", "symbols", "results", "comparisons", "ranking", "tables", "published"),
    *("curves", "findings", "figures", "formats", "closer_look", "methods", "answer", "outline"),
    *("folder", "__init__"),
]


@pytest.mark.parametrize("name", FILES)
def test_a_stage_imports_only_those_before_it(name):
    stage = re.match(r"\w+", name)[0]
    imported = re.findall(r"(?:from|import) optifeat\.report(?:\.| import )(\w+)", FILES[name])
    assert set(imported) <= set(STAGES[: STAGES.index(stage) + 1])


def test_only_comparisons_py_makes_a_test():
    testing = re.compile(r"\b(stats\.\w+|test\.compare)\(")
    assert [name for name, text in FILES.items() if testing.search(text)] == ["comparisons.py"]


def test_no_paper_metric_or_test_is_named():
    names = "|".join(f'"{name}"' for name in (*METRICS, *TESTS))
    named = re.compile(rf"{names}|petridis|agarwal|replications|\.paper\b", re.IGNORECASE)
    # The published classifiers were scored by accuracy, and one table's file is called bayesian.
    assert {name for name, text in FILES.items() if named.search(text)} == {
        "published.py",
        "tables.py",
    }


def test_only_the_closer_look_knows_the_kind_of_target():
    knowing = {name for name, text in FILES.items() if re.search(r"\.classes\b", text)}
    assert knowing == {"closer_look.py", "findings.py"}  # The latter names them in a decision rule.
