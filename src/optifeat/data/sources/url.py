"""A file at any web address."""

import glob
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from optifeat.data.content import checksum, read_file
from optifeat.data.download import Download, download
from optifeat.data.network import Progress, public_url
from optifeat.data.raw import RawTable
from optifeat.data.readers.detect import read_any
from optifeat.data.spec import DataSpec


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    url = str(spec.url)
    file = _from_mirrors(url, spec.sha256, mirrors) or download(url, spec.sha256, progress)
    shown = public_url(url)
    raw = read_any(file.content, shown, spec)
    raw.notes += file.notes
    raw.origin = {"source": shown, "url": shown, "sha256": checksum(file.content), "credit": ""}
    return raw


def _from_mirrors(url: str, sha256: str | None, mirrors: Sequence[Path]) -> Download | None:
    """Find the file by name. Only a checksum can show that a "data.csv" is the one meant."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    if sha256 is None or name in ("", ".."):
        return None
    for mirror in mirrors:
        for path in mirror.rglob(glob.escape(name)):
            if path.is_file() and checksum(content := read_file(path)) == sha256:
                return Download(content, [])
    return None
