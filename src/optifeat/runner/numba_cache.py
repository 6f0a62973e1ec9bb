"""Sharing compiled code between jobs that run at the same time.

Numba's index and its data files are separate writes, so two jobs can leave them at odds. Each job
therefore works on a private copy, and publishes what it added as one whole archive.
"""

import importlib.metadata
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from optifeat.files import atomic_path, cache_folder
from optifeat.study.digests import digest
from optifeat.study.provenance import cpu_name
from optifeat.study.store.layout import Layout


@contextmanager
def private_numba_cache(layout: Layout) -> Iterator[None]:
    name = f"{digest(cpu_name(), sys.version, importlib.metadata.version('numba'), __file__)}.zip"
    archives = [layout.work / "numba" / name]
    with suppress(OSError):  # A compute node may have no home folder, or none to write in.
        archives.insert(0, cache_folder() / "numba" / name)
    with tempfile.TemporaryDirectory(prefix="optifeat-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        _unpack_newest(archives, folder)
        before = _stamps(folder)
        os.environ["NUMBA_CACHE_DIR"] = scratch
        yield
        if (after := _stamps(folder)) != before:
            _publish(folder, list(after), archives)


def _stamps(folder: Path) -> dict[Path, int]:
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nb[ic]")}


def _unpack_newest(archives: list[Path], folder: Path) -> None:
    with (
        suppress(OSError, ValueError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(max(filter(os.path.exists, archives), key=os.path.getmtime)) as archive,
    ):
        if archive.testzip() is None:
            archive.extractall(folder)


def _publish(folder: Path, files: list[Path], archives: list[Path]) -> None:
    for target in archives:
        with suppress(OSError):
            with atomic_path(target) as scratch, zipfile.ZipFile(scratch, "w") as archive:
                for file in files:
                    archive.write(file, file.relative_to(folder))
            return
