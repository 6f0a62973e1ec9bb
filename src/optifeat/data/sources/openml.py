"""An OpenML data set, by its id."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from optifeat.data.content import checksum, read_file, verify
from optifeat.data.formats.arff import read_arff
from optifeat.data.formats.text import decode
from optifeat.data.formats.typed import read_parquet
from optifeat.data.formats.unpack import unpack
from optifeat.data.raw import RawTable
from optifeat.data.sources import cache, network, openml_api
from optifeat.data.sources.catalogue import KNOWN_OPENML, UNFIT
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress, TransientError
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_CREDIT = "Vanschoren et al., OpenML: Networked Science in Machine Learning (2013)"


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    data_id = int(spec.openml or 0)
    copies = in_mirrors(mirrors, f"openml/{data_id}_*.arff.gz", f"openml/{data_id}_*.arff")
    path = next(copies, None)
    raw = _from_mirror(data_id, path, spec) if path else _from_server(data_id, spec, progress)
    if known := KNOWN_OPENML.get(data_id):
        raw.rule_out(known.ignored, UNFIT)
    return raw


def _from_mirror(data_id: int, path: Path, spec: DataSpec) -> RawTable:
    content = unpack(read_file(path), str(path))
    sha256 = verify(content, spec.sha256, f"the ARFF file in {path}")
    raw = read_arff(decode(content, path.name))
    name = path.name.removesuffix(".gz").removesuffix(".arff").partition("_")[2]
    raw.origin = _origin(data_id, name, sha256, creators="")
    if data_id not in KNOWN_OPENML and spec.target is None:
        raw.notes.add(
            "Warning: A mirror lacks OpenML's description, so no id column was left out and the "
            f"target is the last column, {raw.default_target!r}. Check `target` and `drop`."
        )
    return raw


def _from_server(data_id: int, spec: DataSpec, progress: Progress) -> RawTable:
    key = f"{network.server('OPENML')} data {data_id}"
    stored = cache.load_record(key)
    about = stored or openml_api.describe(data_id, progress)

    name = f"OpenML {data_id}"

    def read(content: bytes) -> RawTable:
        if about["md5"] not in (None, hashlib.md5(content, usedforsecurity=False).hexdigest()):
            raise TransientError("its checksum is not the one in OpenML's description")
        raw = read_arff(decode(unpack(content, name), name))
        raw.origin = _origin(data_id, about["name"], checksum(content), about["creators"])
        return raw

    def read_other(content: bytes) -> RawTable:
        if not content.endswith(b"PAR1"):
            raise TransientError("the reply was cut off")
        raw = read_parquet(content, name)
        raw.origin = _origin(data_id, about["name"], checksum(content), about["creators"])
        raw.notes.add("The ARFF file could not be had. The Parquet one has no checksum to meet.")
        return raw

    readers: dict[str, Callable[[bytes], RawTable]] = {about["url"]: read}
    if (other := about.get("parquet_url")) and spec.sha256 is None:  # A pin is the ARFF file's.
        readers[other] = read_other
    raw = cache.download_any(readers, spec.sha256, progress)
    if stored is None:  # only now, so that a wrong description is asked for again
        cache.store_record(key, about, progress)
    raw.rule_out(about["ignored"], UNFIT)
    raw.default_target = about["target"]
    if about["target"] and about["target"] not in raw.columns:
        targets = [target.strip() for target in about["target"].split(",")]
        if spec.target is None:
            raise InputError(
                f"{name} has no single column of classes: its description names "
                f"{', '.join(targets)}. Choose one with `target`."
            )
        raw.rule_out(targets, UNFIT)
    return raw


def _origin(data_id: int, name: str, sha256: str, creators: str) -> dict[str, str]:
    if data_id in KNOWN_OPENML:
        creators = KNOWN_OPENML[data_id].creators
    return {
        "source": f"OpenML {data_id} ({name})",
        "url": f"https://www.openml.org/d/{data_id}",
        "sha256": sha256,
        "credit": f"{creators}; {_CREDIT}" if creators else _CREDIT,
    }
