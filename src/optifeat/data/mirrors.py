"""Looking for a file in the folders that stand in for the servers."""

from collections.abc import Sequence
from pathlib import Path


def find_in_mirrors(mirrors: Sequence[Path], *patterns: str) -> Path | None:
    """Return the first file that matches a glob pattern, in the first mirror that has one."""
    for mirror in mirrors:
        for pattern in patterns:
            for path in sorted(mirror.glob(pattern)):
                if path.is_file():
                    return path
    return None
