"""Regression sets of the TALENT benchmark, with the training and test rows of its results."""

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, cast

import numpy as np
import pandas as pd

from optifeat.data.content import checksum, read_file, read_stream
from optifeat.data.formats.typed import read_frame
from optifeat.data.raw import TEST, TRAIN, RawTable
from optifeat.data.sources.catalogue import TALENT_SHA256
from optifeat.data.sources.mirrors import in_mirrors
from optifeat.data.sources.network import Progress
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_CREDIT = (
    "The sets' donors, UCI, OpenML and PMLB; split as by H.-J. Ye et al., "
    "A Closer Look at Deep Learning on Tabular Data (2024)"
)


def load(spec: DataSpec, mirrors: Sequence[Path], progress: Progress) -> RawTable:
    """The validation rows, on which the published methods were tuned, are left out."""
    name = str(spec.talent)
    texts = [_text_of(f"talent/{name}/{part}.csv.gz", mirrors) for part in ("train", "test")]
    if (sha256 := checksum(b"".join(texts))) != TALENT_SHA256[name]:
        raise InputError(f"The files in talent/{name} are not the known ones, by their checksum.")
    train, test = (pd.read_csv(io.BytesIO(text)) for text in texts)
    raw = read_frame(pd.concat([train, test], ignore_index=True))
    raw.default_target, raw.task = "target", "regression"
    raw.given_splits = np.repeat(np.array([TRAIN, TEST], np.int8), [len(train), len(test)])[None]
    raw.origin = {"source": f"TALENT's {name}", "url": "", "sha256": sha256, "credit": _CREDIT}
    return raw


def _text_of(file: str, mirrors: Sequence[Path]) -> bytes:
    if not (path := next(in_mirrors(mirrors, file), None)):
        raise InputError(
            f"No mirror holds {file}, and no server is known to. Name its folder in `mirrors`; "
            "config/talent.yaml says how the files are made."
        )
    try:
        return read_stream(cast(IO[bytes], gzip.open(io.BytesIO(read_file(path)))), path)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{path} is damaged. Make it again.") from None
