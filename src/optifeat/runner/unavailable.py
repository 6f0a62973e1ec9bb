"""Data sets that could not be fetched: the run goes on without them, and the next tries again.

Snakemake needs every rule's output, so the reason is written in place of the table.
"""

from pathlib import Path

from optifeat.files import write_text

_MARK = b"Not fetched: "


def mark_unavailable(table: Path, reason: str) -> None:
    write_text(table, _MARK.decode() + reason)


def why_unavailable(table: Path) -> str | None:
    if not table.exists():
        return None
    with table.open("rb") as file:
        return file.read().decode() if file.read(len(_MARK)) == _MARK else None
