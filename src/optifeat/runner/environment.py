"""The environment that a job runs in: its threads, its cache folder and numba's compiled code."""

import importlib.metadata
import os
import platform
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from optifeat.files import atomic_path, cache_folder
from optifeat.study.digests import digest
from optifeat.study.store.layout import Layout

_THREAD_VARIABLES = [
    *(f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
]
_CACHE_HOME = "XDG_CACHE_HOME"
_USERS_OWN = "OPTIFEAT_USERS_XDG_CACHE_HOME"


def cpu_name() -> str:
    with suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return named[1]
    return platform.processor() or platform.machine()


def use_threads(threads: int) -> None:
    """Affects the libraries that load from now on, here or in a child."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))


def granted_threads() -> int:
    return int(os.environ.get("NUMBA_NUM_THREADS", 1))


def lend_cache_home(folder: Path) -> None:
    """Let Snakemake, which insists on a cache, start on a node with no home folder to write in."""
    os.environ[_USERS_OWN] = os.environ.get(_CACHE_HOME, "")
    os.environ[_CACHE_HOME] = str(folder.absolute())


def restore_cache_home() -> None:
    """Take the user's own setting back, for the sake of whatever their methods keep there."""
    if (own := os.environ.pop(_USERS_OWN, None)) is not None:
        os.environ.pop(_CACHE_HOME, None)
        if own:
            os.environ[_CACHE_HOME] = own


@contextmanager
def private_numba_cache(layout: Layout) -> Iterator[None]:
    """Work on a private copy of the compiled code, and publish what was added as one archive.

    Numba's index and its data files are separate writes, so two jobs could leave them at odds.
    """
    name = f"{digest(cpu_name(), sys.version, importlib.metadata.version('numba'), __file__)}.zip"
    archives = [layout.work / "numba" / name]
    with suppress(OSError):  # A compute node may have no home folder, or none to write in.
        archives.insert(0, cache_folder() / "numba" / name)
    with tempfile.TemporaryDirectory(prefix="optifeat-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        _unpack_newest(archives, folder)
        before = _stamps(folder)
        os.environ["NUMBA_CACHE_DIR"] = scratch
        if numba := sys.modules.get("numba"):
            numba.config.CACHE_DIR = scratch
        yield
        after = _stamps(folder)
        if compiled := {_function(file) for file in after if after[file] != before.get(file)}:
            # Other jobs may have published other functions meanwhile, which must not be lost.
            _unpack_newest(archives, folder, but=compiled)
            _publish(folder, list(_stamps(folder)), archives)


def _stamps(folder: Path) -> dict[Path, int]:
    return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nb[ic]")}


def _function(file: Path) -> str:
    """A function has an index, NAME.nbi, and a file for each signature, NAME.1.nbc and so on."""
    return re.sub(r"\.(nbi|\d+\.nbc)$", "", file.name)


def _unpack_newest(archives: list[Path], folder: Path, but: Container[str] = ()) -> None:
    with (
        suppress(OSError, ValueError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(max(filter(os.path.exists, archives), key=os.path.getmtime)) as archive,
    ):
        if archive.testzip() is None:
            names = [name for name in archive.namelist() if _function(Path(name)) not in but]
            archive.extractall(folder, names)


def _publish(folder: Path, files: list[Path], archives: list[Path]) -> None:
    for target in archives:
        with suppress(OSError):
            with atomic_path(target) as scratch, zipfile.ZipFile(scratch, "w") as archive:
                for file in files:
                    archive.write(file, file.relative_to(folder))
            return
