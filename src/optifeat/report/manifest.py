"""The list of the files that a report wrote in a folder, so that it never removes any other."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from optifeat.files import atomic_path, write_text
from optifeat.study.store.layout import Layout

README = "README.md"
_MANIFEST = "report-files.txt"
_FOLDERS = ("tables", "figures")
# Whatever a manifest says, nothing outside these places is touched.
_OUR_KIND = re.compile(rf"(({'|'.join(_FOLDERS)})/)?\w[\w-]*\.\w+")


def listed_files(root: Path) -> set[str]:
    try:
        lines = (root / _MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    return set(filter(_OUR_KIND.fullmatch, lines))


def write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write the files in order, and remove the earlier report's others."""
    earlier = listed_files(root)
    _write_list(root, earlier | files.keys())  # First, so that a killed run leaves no orphan.
    page = {Layout(root).page.name} if earlier else set()
    _remove(root, (earlier | page) - files.keys())
    for name, content in files.items():
        write_if_changed(root / name, content)
    _write_list(root, files)


def write_if_changed(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        path.touch()  # Its time tells Snakemake that it is fresh.
        return
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def remove_report(root: Path) -> None:
    """Remove a report, so that an old table cannot pass for a new one."""
    Layout(root).page.unlink(missing_ok=True)
    _remove(root, listed_files(root))
    (root / _MANIFEST).unlink(missing_ok=True)


def _write_list(root: Path, names: Iterable[str]) -> None:
    heading = "# optifeat wrote these files, and replaces or removes them when it reports again.\n"
    # A published copy has no page, and rebuilding it should change none of its files.
    listed = sorted(set(names) - {Layout(root).page.name})
    write_text(root / _MANIFEST, heading + "".join(f"{name}\n" for name in listed))


def _remove(root: Path, names: Iterable[str]) -> None:
    for name in names:
        (root / name).unlink(missing_ok=True)
    for folder in _FOLDERS:
        with contextlib.suppress(OSError):  # It is absent, or still holds files.
            (root / folder).rmdir()
