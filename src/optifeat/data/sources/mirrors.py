"""Looking for a file in the folders that stand in for the servers."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from optifeat.data.sources.network import Progress


def warn_of_missing_mirrors(mirrors: Sequence[Path], progress: Progress) -> None:
    """Only warn, so that one study file serves machines with and without the folder."""
    for mirror in mirrors:
        if not _is_folder(mirror):
            progress(f"Warning: The mirror {mirror} is not a folder here, and was skipped.")


def in_mirrors(mirrors: Sequence[Path], *patterns: str) -> Iterator[Path]:
    """Yield the files that match any of the glob patterns, mirror by mirror."""
    for mirror in filter(_is_folder, mirrors):
        for pattern in patterns:
            yield from sorted(path for path in mirror.glob(pattern) if path.is_file())


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises below a folder we may not enter)
