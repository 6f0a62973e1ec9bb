"""Prechelt's PROBEN1 collection: UCI sets that are already encoded as numbers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from optifeat.data.content import read_file, verify
from optifeat.data.raw import RawTable, labelled_matrix
from optifeat.data.sources import network
from optifeat.data.sources.cache import download
from optifeat.data.sources.catalogue import CREATORS, PROBEN1_SHA256
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.spec import DataSpec

_HEADER_LINES = 7


def load(spec: DataSpec, mirrors: Sequence[Path], progress: network.Progress) -> RawTable:
    name = str(spec.proben1)
    folder = "heart" if name == "heartc" else name
    file, pinned = f"{name}1.dt", PROBEN1_SHA256[name]
    if path := next(in_mirrors(mirrors, f"proben1/{file}"), None):
        content = read_file(path)
        verify(content, pinned, path)
        raw = _read(content)
    else:
        raw = download(f"{network.server('PROBEN1')}/{folder}/{file}", pinned, _read, progress)
    raw.origin = {
        "source": f"PROBEN1 {name}",
        "url": "https://github.com/jeffheaton/proben1",
        "sha256": pinned,
        "credit": f"{CREATORS[folder]}; encoded by L. Prechelt, PROBEN1 (1994)",
    }
    return raw


def _read(content: bytes) -> RawTable:
    """Split the rows into inputs and a one-hot class. The checksum vouches for the format."""
    lines = content.decode("ascii").splitlines()
    header = dict(line.split("=") for line in lines[:_HEADER_LINES])
    inputs = int(header["bool_in"]) + int(header["real_in"])
    matrix = np.loadtxt(lines[_HEADER_LINES:])
    classes = matrix[:, inputs:].argmax(axis=1) + 1
    return labelled_matrix(matrix[:, :inputs], classes)
