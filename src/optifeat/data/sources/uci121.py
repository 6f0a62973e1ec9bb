"""The benchmark of Fernández-Delgado, Cernadas, Barro and Amorim, with its published splits."""

import io
import tarfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from optifeat.data.content import checksum, read_file, read_stream
from optifeat.data.raw import TEST, TRAIN, RawTable, labelled_matrix
from optifeat.data.sources import network
from optifeat.data.sources.cache import download
from optifeat.data.sources.catalogue import uci121_sets
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_CREDIT = (
    "The UCI Machine Learning Repository and its donors; prepared by M. Fernández-Delgado, "
    "E. Cernadas, S. Barro and D. Amorim, JMLR 15 (2014)"
)


def load(spec: DataSpec, mirrors: Sequence[Path], progress: network.Progress) -> RawTable:
    name, url = str(spec.uci121), f"{network.server('UCI121')}/data.tar.gz"

    def read(archive: bytes) -> RawTable:
        try:
            return _read(name, _files_of(name, archive))
        except (tarfile.TarError, zlib.error, EOFError, OSError, LookupError, ValueError) as error:
            raise InputError(
                f"uci121/data.tar.gz has no sound copy of {name} ({error}). Get it again."
            ) from None

    path = next(in_mirrors(mirrors, "uci121/data.tar.gz"), None)
    return read(read_file(path)) if path else download(url, None, read, progress)


def _files_of(name: str, archive: bytes) -> dict[str, bytes]:
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            path = PurePosixPath(member.name)
            if path.parent.name == name and member.isfile():
                files[path.name] = read_stream(members.extractfile(member) or io.BytesIO(), path)
    return files


def _read(name: str, files: dict[str, bytes]) -> RawTable:
    lines = (line.partition("=") for line in files[f"{name}.txt"].decode().splitlines())
    about = {key.strip(): value.strip() for key, _, value in lines}
    used = [about[key] for key in ("fich1", "fich2") if key in about]
    # A row's number comes first, and its class last.
    parts = [np.loadtxt(io.BytesIO(files[file]), skiprows=1, ndmin=2)[:, 1:] for file in used]
    rows, expected = np.vstack(parts), uci121_sets()[name]
    if parts[0].shape != (int(expected["rows"]), int(expected["features"]) + 1):
        raise ValueError(f"it should have {expected['rows']} rows of {expected['features']} inputs")
    if len(parts) == 2:
        sides = np.split(np.arange(len(rows)), [len(parts[0])])
    else:
        used.append("conxuntos_kfold.dat")
        sides = [np.array(line.split(), int) for line in files[used[-1]].strip().splitlines()]
    roles = np.zeros((len(sides) // 2, len(rows)), np.int8)
    for own, train, test in zip(roles, sides[::2], sides[1::2], strict=True):
        own[train], own[test] = TRAIN, TEST
    origin = {
        "source": f"Fernández-Delgado's {name}",
        "url": "https://jmlr.org/papers/v15/delgado14a.html",
        "sha256": checksum(b"".join(files[file] for file in used)),
        "credit": _CREDIT,
    }
    return labelled_matrix(rows[:, :-1], rows[:, -1], origin=origin, given_splits=roles)
