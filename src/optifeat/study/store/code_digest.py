"""A digest of the code behind an import path, found by reading imports without running them.

Our own modules and a user's count by their syntax tree, so an edit redoes exactly the fits that use
the edited file, and an edit of comments, docstrings or layout redoes none. An installed library
counts by its version.
"""

import ast
import functools
import hashlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from optifeat.files import sha256_of
from optifeat.study.digests import digest

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
# Spares the slow search of every installed package for the usual cases.
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "PyYAML", "arff": "liac-arff"}
# They check settings, store files and print, and change no number.
_WITHOUT_EFFECT = {"platformdirs", "pyarrow", "pydantic", "rich"}


def code_digest(import_paths: Iterable[str]) -> str:
    """Digest the code that each `package.module` or `package.module.Name` can reach."""
    return digest(_reach(frozenset(import_paths)))


def libraries_behind(import_paths: Iterable[str]) -> dict[str, str]:
    versions = _reach(frozenset(import_paths))[1]
    return {_DISTRIBUTIONS.get(top, top): version for top, version in versions.items() if version}


def module_digests(import_paths: Iterable[str]) -> dict[str, list[str]]:
    """Give each source module reached two digests: of its syntax tree, and of its bytes.

    Two machines have the same module if either agrees, since their Pythons may differ.
    """
    marks = _reach(frozenset(import_paths))[0]
    files = {module: file for module in marks if (file := _source_file(module))}
    return {module: [marks[module], sha256_of(file)] for module, file in files.items()}


def needed_to_import(import_paths: Iterable[str]) -> tuple[dict[str, Path], dict[str, str]]:
    """Return a user's source files by their place on the import path, and the libraries' versions.

    Unlike a digest, this covers each package's `__init__.py` and all that it imports.
    """
    files: dict[str, Path] = {}
    versions: dict[str, str] = {}
    seen, pending = set(), list(import_paths)
    while pending:
        path = pending.pop()
        top = path.partition(".")[0]
        if path in seen or top in sys.stdlib_module_names or top in ("", "optifeat"):
            continue
        seen.add(path)
        if (root := _source_root(top)) is None:
            versions |= _distributions(top)
            continue
        pending.append(path.rpartition(".")[0])
        if file := _source_file(path):
            files[file.relative_to(root).as_posix()] = file
            pending += [target for _, target in _read(file, path)[1]]
    return files, versions


def same_syntax(first: str, second: str) -> bool:
    """Whether two sources differ in comments, docstrings and layout alone."""
    try:
        return _without_docstrings(ast.parse(first)) == _without_docstrings(ast.parse(second))
    except (SyntaxError, ValueError):
        return False


@functools.cache
def _reach(import_paths: frozenset[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the digest of each source module reached, and the version of each library."""
    marks: dict[str, str] = {}
    versions: dict[str, str] = {}
    seen, pending = set(), list(import_paths)
    while pending:
        path = pending.pop()
        top = path.partition(".")[0]
        if path in seen or top in sys.stdlib_module_names or top in _WITHOUT_EFFECT:
            continue
        seen.add(path)
        if _source_root(top) is None:
            versions[top] = _version(top)
            continue
        module, name = _split(path)
        file = _source_file(module)
        if file is None:
            continue
        source_digest, imports = _read(file, module)
        passed_on = [target for alias, target in imports if alias == name]
        if file.name == "__init__.py" and passed_on and passed_on != [path]:
            pending += passed_on  # A package's other exports play no part.
        else:
            marks[module] = source_digest
            pending += [target for _, target in imports]
    return marks, versions


@functools.cache
def _source_root(top: str) -> Path | None:
    """Return the folder that holds a top-level module, unless it is an installed library."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    place = Path(next(iter(spec.submodule_search_locations or []), spec.origin or ""))
    installed = top != "optifeat" and _INSTALL_FOLDERS & set(place.parts)
    return None if installed else place.parent


def _source_file(module: str) -> Path | None:
    root = _source_root(module.partition(".")[0])
    assert root is not None
    base = root.joinpath(*module.split("."))
    return next((f for f in (base / "__init__.py", base.with_suffix(".py")) if f.is_file()), None)


def _split(path: str) -> tuple[str, str | None]:
    """Split a path into its module and the name taken from that module, if any."""
    module, _, name = path.rpartition(".")
    return (path, None) if not module or _source_file(path) else (module, name)


@functools.cache
def _read(file: Path, module: str) -> tuple[str, list[tuple[str, str]]]:
    """Return a file's digest, and the (local name, import path) of all that it imports."""
    source = file.read_bytes()
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    try:
        tree = ast.parse(source)
        imports = list(_imports(tree, package))
    except (SyntaxError, ValueError, ImportError):
        # Importing it for real gives the better message.
        return hashlib.sha256(source).hexdigest(), []
    return hashlib.sha256(_without_docstrings(tree).encode()).hexdigest(), imports


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk a tree, but not its expressions, which are most of it."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _without_docstrings(tree: ast.Module) -> str:
    """Return the code in a fixed layout. Unlike `ast.dump`, it hardly varies with Python."""
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [statement for statement in node.body if not _does_nothing(statement)]
    return ast.unparse(tree)


def _does_nothing(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)


def _imports(tree: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((a.asname or a.name, f"{base}.{a.name}") for a in node.names)


def _version(top: str) -> str:
    return " ".join(sorted(set(_distributions(top).values())))


@functools.cache
def _distributions(top: str) -> dict[str, str]:
    """Return the versions of what provides a top-level module, by the names that pip knows."""
    name = _DISTRIBUTIONS.get(top, top)
    try:
        return {name: importlib.metadata.version(name)}
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return {owner: importlib.metadata.version(owner) for owner in _owners().get(top, [])}


@functools.cache
def _owners() -> dict[str, list[str]]:
    return dict(importlib.metadata.packages_distributions())
