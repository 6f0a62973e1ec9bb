"""Keeping two runs out of one output folder.

Snakemake's own lock cannot tell a live run from a killed one. This one the kernel releases.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from optifeat.errors import InputError
from optifeat.study.store.layout import Layout

_SNAKEMAKE_LOCKS = Path(".snakemake/locks")


@contextmanager
def run_lock(layout: Layout) -> Iterator[None]:
    """Hold the folder, or refuse because another run may be alive in it."""
    owner = layout.lock_owner
    try:
        held = FileLock(layout.lock).acquire(blocking=False)
    except Timeout:
        host, process = _read_owner(owner)
        raise InputError(
            f"Another run is working in {layout.root.resolve()} (process {process} on {host}). "
            "Wait for it, or stop it first."
        ) from None
    with held:
        # A network file system may keep each host's locks to itself.
        host, process = _read_owner(owner)
        if host not in ("", socket.gethostname()):
            raise InputError(
                f"A run on {host} (process {process}) has not released this output folder. "
                f"If it has ended, delete {owner.resolve()} and run again."
            )
        owner.write_text(f"{socket.gethostname()} {os.getpid()}", encoding="utf-8")
        try:
            yield
        finally:
            owner.unlink(missing_ok=True)


def clear_snakemake_locks(layout: Layout) -> None:
    """Remove the locks that a dead run left on this folder's files, and no others."""
    root = layout.root.resolve()
    for lock in _SNAKEMAKE_LOCKS.glob("*.lock"):
        if any(Path(name).resolve().is_relative_to(root) for name in lock.read_text().splitlines()):
            lock.unlink()


def _read_owner(path: Path) -> tuple[str, str]:
    host, _, process = (path.read_text(encoding="utf-8") if path.exists() else "").partition(" ")
    return host, process
