"""Imports point one way, as docs/architecture.md says, and `import optifeat` stays light."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
SHARED = {"as_new", "errors", "files", "lazy", "wording"}
LIBRARY = {"numerics", "families", "criteria", "estimators"}
MAY_IMPORT = {
    **{name: set() for name in [*SHARED, "numerics", "plots", "data", "stats"]},
    "as_new": {"numerics"},
    "plots": {"numerics"},
    "families": {"numerics"},
    "criteria": {"numerics"},
    "estimators": LIBRARY | {"data"},
    "metrics": LIBRARY,
    "peers": LIBRARY,
    "study": {"data", "stats"},
    "upgrade": LIBRARY | {"data", "study"},
    "report": {"stats", "study"},
    "replications": LIBRARY | {"data", "stats", "study", "report"},
    "runner": {"data", "study", "upgrade", "report", "replications"},
    "sharing": {"data", "study", "upgrade", "report", "replications", "runner"},
    "one_table": {"data", "study", "report", "runner"},
    "cli": {"data", "study", "upgrade", "report", "replications", "runner", "sharing", "one_table"},
}


@pytest.fixture(scope="module")
def imports():
    """Map each module below the top one to those of ours that it imports, in functions too."""
    files = {
        ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): file
        for file in SOURCE.glob("optifeat/**/*.py")
    }
    del files["optifeat"]

    def imported(file):
        package = ".".join(file.relative_to(SOURCE).parts[:-1])
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    name = f"{base}.{alias.name}"
                    yield name if name in files or base == "optifeat" else base

    return {
        module: {name for name in imported(file) if name.startswith("optifeat.")}
        for module, file in files.items()
    }


def test_each_layer_imports_only_those_below_it(imports):
    def is_allowed(module, other):
        layer = module.split(".")[1]
        return other.split(".")[1] in {layer, *SHARED, *MAY_IMPORT[layer]}

    pairs = {(module, other) for module, others in imports.items() for other in others}
    assert not [pair for pair in pairs if not is_allowed(*pair)]


def test_no_modules_import_each_other(imports):
    assert set(TopologicalSorter(imports).static_order()) == set(imports)


@pytest.mark.parametrize(("one", "other"), [("tests", "benchmarks"), ("benchmarks", "tests")])
def test_tests_and_benchmarks_do_not_import_each_other(one, other):
    statement = re.compile(rf"^\s*(from|import) {other}\b", re.M)
    files = list(SOURCE.with_name(one).rglob("*.py"))
    assert files and not [file for file in files if statement.search(file.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import optifeat", {"numpy", "sklearn", "numba"}),
        ("from optifeat import AutoTransform, MTR", set()),
    ],
)
def test_the_library_loads_no_workflow_network_or_plotting_code(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "optifeat" in loaded
    assert not {"snakemake", "openml", "matplotlib", "seaborn", *unwanted} & set(loaded)
