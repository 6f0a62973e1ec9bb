"""A file on this machine."""

import os
from collections.abc import Sequence
from pathlib import Path

from optifeat.data.content import read_file, verify
from optifeat.data.network import Progress
from optifeat.data.raw import RawTable
from optifeat.data.readers.detect import read_any
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError, suggest


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    path = Path(str(spec.path))
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a folder we may not enter)
        beside = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        hint = suggest(path.name, beside) if beside else "Check `path`."
        raise InputError(f"There is no file {path}. {hint}")
    content = read_file(path)
    sha256 = verify(content, spec.sha256, path)
    raw = read_any(content, path.name, spec)
    raw.origin = {"source": path.name, "url": "", "sha256": sha256, "credit": ""}
    return raw
