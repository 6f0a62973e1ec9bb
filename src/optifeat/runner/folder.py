"""Readying an output folder for a run: keeping other runs out, and tidying after earlier ones."""

import errno
import fcntl
import os
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from optifeat.errors import InputError
from optifeat.files import write_text
from optifeat.runner.messages import say
from optifeat.runner.plan import read_plan
from optifeat.study.store.inventory import check_inventories
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import has_whole_scores

# How Lustre and some NFS mounts refuse a lock.
_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS)
_SNAKEMAKE_LOCKS = Path(".snakemake/locks")
# Younger scratch files may belong to cluster jobs that outlived their run.
_ABANDONED_SECONDS = 3600
_UNAVAILABLE = b"Not fetched: "


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Name the output folder, if the system refuses what is written within."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"output: cannot write in {folder.absolute()}: {error.strerror}. Choose another folder."
        ) from None


@contextmanager
def run_lock(layout: Layout) -> Iterator[None]:
    """Hold the folder, or refuse because another run may be alive in it.

    Whoever creates `lock_owner` holds it. Snakemake's own lock is such a file too, which cannot
    tell a live run from a killed one. The kernel's lock can, among the runs of one host.
    """
    # Absolute, since Snakemake leaves its working folder before the lock is released.
    owner, here = layout.lock_owner.absolute(), socket.gethostname()
    with writing_in(layout.root):
        layout.work.mkdir(parents=True, exist_ok=True)
        lock = layout.lock.open("a")
    with lock:
        if _take(lock, layout) and _read_owner(owner)[0] == here:
            owner.unlink()
        with writing_in(layout.root):
            _create_owner(owner, here)
        try:
            yield
        finally:
            owner.unlink(missing_ok=True)


def _take(lock: IO[str], layout: Layout) -> bool:
    """Return False on a file system that has no locks."""
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        host, process = _read_owner(layout.lock_owner)
        raise InputError(
            f"Another run is working in {layout.root.resolve()} (process {process} on {host}). "
            "Wait for it, or stop it first."
        ) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        say(
            f"The file system has no locks, so only the file {layout.lock_owner.resolve()} keeps "
            "a second run out. A run that is killed leaves it for you to delete."
        )
        return False
    return True


def _create_owner(owner: Path, here: str) -> None:
    try:
        file = owner.open("x", encoding="utf-8")
    except FileExistsError:
        host, process = _read_owner(owner)
        raise InputError(
            f"A run on {host or 'some host'} (process {process or 'unknown'}) has not released "
            f"this output folder. If it has ended, delete {owner.resolve()} and run again."
        ) from None
    try:
        with file:
            file.write(f"{here} {os.getpid()}")
    except OSError:  # Left empty by a full disk, it would keep the next run out.
        owner.unlink()
        raise


def _read_owner(path: Path) -> tuple[str, str]:
    host, _, process = (path.read_text(encoding="utf-8") if path.exists() else "").partition(" ")
    return host, process


def mark_unavailable(table: Path, reason: str) -> None:
    """Let the run go on without a data set. Snakemake needs an output, so it gets the reason."""
    write_text(table, _UNAVAILABLE.decode() + reason)


def why_unavailable(table: Path) -> str | None:
    if not table.exists():
        return None
    with table.open("rb") as file:
        return file.read().decode() if file.read(len(_UNAVAILABLE)) == _UNAVAILABLE else None


def tidy_up(layout: Layout, plan: Path, tables: Iterable[Path]) -> None:
    """Remove what is dead, damaged or to be tried again. Snakemake then makes what is missing."""
    _clear_snakemake_locks(layout)
    # A killed job leaves its own behind. One that lives on soon touches it again.
    for heartbeat in layout.heartbeats():
        heartbeat.unlink(missing_ok=True)
    is_whole, damaged = check_inventories(layout.batches.rglob("*.done"), layout.root)
    for file in damaged:
        say(f"{file} is damaged, and will be made again.")
        file.unlink()
    for table in filter(why_unavailable, tables):
        table.unlink()
        is_whole = False
    if plan.exists():
        if not (is_whole and layout.stored_inventory.exists() and _is_plan(plan)):
            plan.unlink()  # Only a new plan can give cells a batch.
        elif has_whole_scores(layout):
            return
        layout.scores.unlink(missing_ok=True)
    for folder in (layout.work, layout.cells("")):
        for scratch in folder.rglob(".*.partial"):
            if time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS:
                scratch.unlink()


def _clear_snakemake_locks(layout: Layout) -> None:
    """Remove the locks that a dead run left on this folder's files, and no others."""
    root = layout.root.resolve()
    for lock in _SNAKEMAKE_LOCKS.glob("*.lock"):
        if any(Path(name).resolve().is_relative_to(root) for name in lock.read_text().splitlines()):
            lock.unlink()


def _is_plan(path: Path) -> bool:
    try:
        read_plan(path)
    except InputError:
        return False
    return True
