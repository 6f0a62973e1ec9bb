"""Writing a new folder or zip whole, or not at all, and never over anything."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optifeat.errors import InputError


@contextmanager
def new_folder(target: Path, zipped: bool = False) -> Iterator[Path]:
    """Yield a scratch folder that becomes `target` if the block ends without an error."""
    if target.exists() and (zipped or not target.is_dir() or any(target.iterdir())):
        state = "is not empty" if target.is_dir() and not zipped else "exists already"
        raise InputError(f"--output: {target} {state}. Choose another name, or remove it.")
    place = target.resolve()
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(
            ".partial", ".optifeat-", place if place.is_dir() else place.parent
        )
    except OSError as error:
        raise InputError(f"--output: cannot write {target}: {error.strerror}.") from None
    with scratch:
        folder = Path(scratch.name) / "new"
        folder.mkdir()
        yield folder
        if zipped:
            Path(shutil.make_archive(str(folder), "zip", folder)).rename(place)
        elif place.is_dir():
            for child in list(folder.iterdir()):
                child.rename(place / child.name)
        else:
            folder.rename(place)
