"""Sets of the TALENT benchmark, with the training and test rows of its results."""

import gzip
import io
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import numpy as np
import pandas as pd

from optifeat.data.content import checksum, read_file, read_stream
from optifeat.data.formats.typed import read_frame
from optifeat.data.raw import TEST, TRAIN, RawTable
from optifeat.data.sources import openml
from optifeat.data.sources.catalogue import talent_sets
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
    known = talent_sets()[name]
    files = [f"talent/{name}/{part}.csv.gz" for part in ("train", "test")]
    paths = [path for file in files if (path := next(in_mirrors(mirrors, file), None))]
    if len(paths) == len(files):
        train, test = _from_files(paths, name)
    elif known["openml"]:
        train, test = _from_openml(name, mirrors, progress)
    else:
        raise InputError(
            f"No mirror holds {files[0]} and test.csv.gz, and no server is known to. Name their "
            "folder in `mirrors`; docs/data.md says how the files are made."
        )
    raw = read_frame(pd.concat([train, test], ignore_index=True))
    raw.default_target, raw.task = "target", known["task"]
    raw.given_splits = np.repeat(np.array([TRAIN, TEST], np.int8), [len(train), len(test)])[None]
    source = f"TALENT's {name}"
    raw.origin = {"source": source, "url": "", "sha256": known["sha256"], "credit": _CREDIT}
    return raw


def _from_files(paths: Sequence[Path], name: str) -> list[pd.DataFrame]:
    texts = list(map(_text_of, paths))
    if checksum(b"".join(texts)) != talent_sets()[name]["sha256"]:
        raise InputError(f"The files in talent/{name} are not the known ones, by their checksum.")
    return [pd.read_csv(io.BytesIO(text)) for text in texts]


def _text_of(path: Path) -> bytes:
    try:
        return read_stream(cast(IO[bytes], gzip.open(io.BytesIO(read_file(path)))), path)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{path} is damaged. Make it again.") from None


def _from_openml(name: str, mirrors: Sequence[Path], progress: Progress) -> list[pd.DataFrame]:
    """Split the whole table as the benchmark did."""
    from sklearn.model_selection import train_test_split

    known = talent_sets()[name]
    raw = openml.load(DataSpec(openml=int(known["openml"])), mirrors, progress)
    frame = pd.DataFrame({one.name: one.values for one in raw.columns.values()})
    frame = frame.rename(columns={frame.columns[-1]: "target"})

    def parted(rows: pd.DataFrame) -> list[pd.DataFrame]:
        # The order of the classes as text, with 10 before 2, decides which rows are drawn.
        return train_test_split(rows, test_size=0.2, random_state=42, stratify=rows["target"])

    with suppress(ValueError):  # Another table may have text in a column, or too few rows.
        rest, test = parted(frame)
        parts = [parted(rest)[0], test]
        if _values_checksum(pd.concat(parts)) == known["values_sha256"]:
            return list(map(_with_plain_classes, parts))
    raise InputError(
        f"OpenML {known['openml']} does not give the known rows of TALENT's {name}, by their "
        f"checksum. Put talent/{name} in a mirror, as docs/data.md says."
    )


def _values_checksum(frame: pd.DataFrame) -> str:
    """Of the numbers in float32, so that it does not depend on how a server writes them."""
    coded = frame.assign(target=pd.factorize(frame["target"])[0])
    return checksum((coded.to_numpy(float) + 0.0).astype("<f4").tobytes())  # -0.0 becomes 0.0


def _with_plain_classes(frame: pd.DataFrame) -> pd.DataFrame:
    """Classes that look like numbers are numbers, as when they are read from a mirror's files."""
    try:
        return frame.assign(target=pd.to_numeric(frame["target"]))
    except ValueError:
        return frame
