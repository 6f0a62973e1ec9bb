"""A file on this machine."""

from collections.abc import Sequence
from pathlib import Path

from optifeat.data.content import read_file, verify
from optifeat.data.formats.detect import read_any
from optifeat.data.raw import RawTable
from optifeat.data.sources.network import Progress
from optifeat.data.spec import DataSpec


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    path = Path(str(spec.path))
    content = read_file(path)
    sha256 = verify(content, spec.sha256, path)
    raw = read_any(content, path.name, spec)
    raw.origin = {"source": path.name, "url": "", "sha256": sha256, "credit": ""}
    return raw
