"""Knowing whether another run is alive in an output folder.

Snakemake's lock cannot tell a live run from a killed one. This one the kernel releases.
"""

import atexit
import fcntl
import os
import socket
from pathlib import Path
from typing import TextIO

from optifeat.errors import InputError
from optifeat.study.store.layout import Layout

_SNAKEMAKE_LOCKS = Path(".snakemake/locks")


class RunLock:
    def __init__(self, layout: Layout):
        self._layout = layout
        self._file: TextIO | None = None

    def take(self) -> None:
        """Hold the folder until this process ends, or refuse because another run may be alive."""
        if self._file is not None:
            return
        path = self._layout.lock
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+", encoding="utf-8")
        file.seek(0)
        host, _, process = file.read().partition(" ")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A network file system may keep each host's locks to itself.
            is_free = host in ("", socket.gethostname())
        except BlockingIOError:
            file.close()
            raise InputError(
                f"Another run is working in {self._layout.root.resolve()} (process {process} on "
                f"{host}). Wait for it, or stop it first."
            ) from None
        except OSError:  # a file system without locks
            is_free = not host
        if not is_free:
            file.close()
            raise InputError(
                f"A run on {host} (process {process}) has not released this output folder. "
                f"If it has ended, delete {path.resolve()} and run again."
            )
        file.truncate(0)
        file.write(f"{socket.gethostname()} {os.getpid()}")
        file.flush()
        self._file = file
        atexit.register(self.release)

    def release(self) -> None:
        if self._file is not None:
            self._file.truncate(0)
            self._file.close()
            self._file = None

    def clear_snakemake_locks(self) -> None:
        """Remove the locks that a dead run left on this folder's files, and no others."""
        root = self._layout.root.resolve()
        for lock in _SNAKEMAKE_LOCKS.glob("*.lock"):
            names = lock.read_text().splitlines()
            if any(Path(name).resolve().is_relative_to(root) for name in names):
                lock.unlink()
