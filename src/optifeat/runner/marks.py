"""A finished job's mark, which lists the files behind it as `sha256sum` would.

Without it, the job is planned again and computes what is missing.
"""

import functools
from collections.abc import Iterable
from pathlib import Path

from optifeat.files import sha256_of, write_text
from optifeat.study.store.layout import Layout


def write_mark(layout: Layout, job: str, files: list[Path]) -> None:
    lines = [f"{sha256_of(file)}  {file.relative_to(layout.root).as_posix()}\n" for file in files]
    write_text(layout.done(job), "".join(lines))


def unmark_damaged(layout: Layout, jobs: Iterable[str]) -> list[Path]:
    """Unmark jobs whose files are gone or changed. Return the changed files."""
    checksum = functools.cache(sha256_of)
    damaged: set[Path] = set()
    for mark in map(layout.done, jobs):
        try:
            marked_at = mark.stat().st_mtime_ns
            listed = [line.split("  ") for line in mark.read_text(encoding="utf-8").splitlines()]
            files = {layout.root / name: wanted for wanted, name in listed}
            # Reading every result would take minutes, so only those touched since are read.
            touched = [file for file in files if file.stat().st_mtime_ns > marked_at]
            changed = {file for file in touched if checksum(file) != files[file]}
        except (OSError, ValueError):
            mark.unlink(missing_ok=True)
            continue
        if changed or not files:
            mark.unlink()
        damaged |= changed
    return sorted(file for file in damaged if file.resolve().is_relative_to(layout.root.resolve()))


def unmark(folder: Path) -> None:
    for mark in folder.glob("*.done"):
        mark.unlink()


def forget_failures(layout: Layout) -> None:
    """Delete the failed cells. The marks that list them then no longer hold."""
    for file in layout.cells("").glob("*/*/*/failed-*.parquet"):
        unmark(file.parent)
        file.unlink()
