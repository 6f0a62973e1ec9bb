"""Lists of stored files with their checksums, as `sha256sum` writes them.

Result files cannot be Snakemake's outputs, since it deletes those before a retry. A batch's output
is the inventory of its files instead, and the next run checks that they are still as listed.
"""

import functools
from collections.abc import Iterable
from pathlib import Path

from optifeat.files import sha256_of, write_text


def write_inventory(path: Path, root: Path, files: Iterable[Path]) -> None:
    lines = [f"{sha256_of(file)}  {file.relative_to(root).as_posix()}\n" for file in files]
    write_text(path, "".join(lines))


def check_inventories(paths: Iterable[Path], root: Path) -> tuple[bool, list[Path]]:
    """Return whether all is as listed, and the files whose content has changed."""
    checksum = functools.cache(sha256_of)
    is_whole, damaged = True, set()
    for path in paths:
        listed_at = path.stat().st_mtime_ns
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
            wanted, _, name = line.partition("  ")
            file = root / name
            if not file.is_file():
                is_whole = False
            # Reading every result would take minutes, so only those touched since are read.
            elif file.stat().st_mtime_ns > listed_at and checksum(file) != wanted:
                damaged.add(file)
    ours = sorted(file for file in damaged if file.resolve().is_relative_to(root.resolve()))
    return is_whole and not damaged, ours
