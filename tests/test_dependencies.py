"""What the project imports is declared, and what it declares is pinned."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from optifeat.study.config.presets import LIBRARIES, METHODS
from tests.manual import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# Their packages may be absent, and so cannot be asked for their names.
NOT_INSTALLED = {"umap": ["umap-learn"]}
# Each of these is imported only for its own peer.
PEERS = {name: EXTRAS[name] for name in LIBRARIES}
PEERS["lmnn"] = METHODS["lmnn"].requirements


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.fixture(scope="module")
def providers():
    return packages_distributions() | NOT_INSTALLED


@pytest.mark.parametrize("folder", ["src", "examples", "tests", "benchmarks", "docs"])
def test_every_import_is_declared(folder, providers):
    files, undeclared = list((ROOT / folder).rglob("*.py")), []
    usual = PROJECT["dependencies"] + ([] if folder in ("src", "examples") else EXTRAS["dev"])
    usual = {canonicalize_name(Requirement(line).name) for line in usual}
    for file in files:
        # A peer's module has the name of its extra. A script says which to install.
        extras = [file.stem, *re.findall(r'pip install "\.\[(\w+)\]"', file.read_text("utf-8"))]
        lines = (line for extra in extras for line in PEERS.get(extra, []))
        own = {canonicalize_name(Requirement(line).name) for line in lines}
        ours = {"optifeat", folder}
        if folder != "src":  # A script finds its neighbours.
            ours |= {path.stem for path in file.parent.iterdir()}
        for module in set(imported_by(file)) - ours - sys.stdlib_module_names:
            if not (usual | own) & set(map(canonicalize_name, providers.get(module, [module]))):
                undeclared.append(f"{file.relative_to(ROOT)}: {module}")
    assert files and not undeclared


def test_every_requirement_has_a_pin_within_its_bounds():
    pins = re.findall(r"^(\S+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M)
    lines = [line for group in (PROJECT["dependencies"], *EXTRAS.values()) for line in group]
    for wanted in map(Requirement, lines):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), wanted


def test_the_files_that_ci_names_exist():
    scripts = "".join(file.read_text() for file in (ROOT / ".ci").iterdir())
    named = re.findall(r"tests/[\w/]+\.py", scripts)
    assert named and not [name for name in named if not (ROOT / name).exists()]
