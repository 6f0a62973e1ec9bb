"""Choosing the reader for a file by its content, since names and suffixes often mislead."""

import re
from collections.abc import Sequence

from optifeat.data.formats.arff import is_arff, read_arff
from optifeat.data.formats.delimited import read_delimited
from optifeat.data.formats.libsvm import is_libsvm, read_libsvm
from optifeat.data.formats.matlab import is_matlab, read_matlab
from optifeat.data.formats.parquet import PARQUET_MARK, read_parquet
from optifeat.data.formats.text import decode, is_web_page
from optifeat.data.formats.unpack import ZIP_MARK, unpack
from optifeat.data.formats.xlsx import read_xlsx
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_NOT_TABLES = {
    rb"version https://git-lfs": "is a Git LFS pointer, not data. Get the file that it points to",
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as xlsx or CSV",
    rb"# Created by Octave": "is in Octave's text format, which is not read. Save it with -v7",
    rb"\x89HDF": "is an HDF5 file, which is not read. Save the table as CSV or Parquet",
    rb'\s*(\[\s*)?\{\s*"': "is JSON, which is not read. Save the table as CSV",
}


def read_any(content: bytes, name: str, spec: DataSpec, features: Sequence[str] = ()) -> RawTable:
    """Read a table. `features` is given for new rows, which have those columns but no target."""
    content = unpack(content, name)
    if content.startswith(ZIP_MARK):
        return read_xlsx(content, name, spec, features)
    if content.startswith(PARQUET_MARK) and b"\0" in content:
        _check_not_transposed(name, "Parquet", spec, features)
        return read_parquet(content, name)
    if is_matlab(content):
        return read_matlab(content, name, spec, features)
    if is_web_page(content):
        raise InputError(f"{name} is a web page, not data. Download the data file itself.")
    for mark, complaint in _NOT_TABLES.items():
        if re.match(mark, content):
            raise InputError(f"{name} {complaint}.")
    text = decode(content, name, spec.encoding)
    if is_arff(text):
        _check_not_transposed(name, "ARFF", spec, features)
        return read_arff(text)
    if is_libsvm(text, features):
        _check_not_transposed(name, "LIBSVM", spec, features)
        return read_libsvm(text, spec, features)
    return read_delimited(text, spec, features)


def _check_not_transposed(name: str, kind: str, spec: DataSpec, features: Sequence[str]) -> None:
    if spec.transpose and not features:  # new rows may come in another format than the study's
        raise InputError(
            f"{name} is in the {kind} format, whose samples are rows. Remove `transpose`, or save "
            "the table as CSV."
        )
