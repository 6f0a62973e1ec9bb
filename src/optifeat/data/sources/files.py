"""A file on this machine, or at any web address."""

import glob
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from optifeat.data.content import checksum, read_file, verify
from optifeat.data.formats.detect import read_any
from optifeat.data.raw import RawTable
from optifeat.data.sources.cache import download
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress, public_url
from optifeat.data.spec import DataSpec


def load_path(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    path = Path(str(spec.path))
    content = read_file(path)
    sha256 = verify(content, spec.sha256, path)
    raw = read_any(content, path.name, spec)
    raw.origin = {"source": path.name, "url": "", "sha256": sha256, "credit": ""}
    return raw


def load_url(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    url = str(spec.url)
    shown = public_url(url)

    def read(content: bytes) -> RawTable:
        raw = read_any(content, shown, spec)
        raw.origin = {"source": shown, "url": shown, "sha256": checksum(content), "credit": ""}
        return raw

    copy = _from_mirrors(url, spec.sha256, mirrors)
    return read(copy) if copy else download(url, spec.sha256, read, progress, is_users=True)


def _from_mirrors(url: str, sha256: str | None, mirrors: Sequence[Path]) -> bytes | None:
    """Find the file by name. Only a checksum can show that a "data.csv" is the one meant."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    if sha256 is None or name in ("", ".."):
        return None
    copies = map(read_file, in_mirrors(mirrors, f"**/{glob.escape(name)}"))
    return next((content for content in copies if checksum(content) == sha256), None)
