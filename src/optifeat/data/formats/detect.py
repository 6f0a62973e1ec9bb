"""Choosing the reader for a file by its content, since names and suffixes often mislead."""

import re
from collections.abc import Collection, Sequence

from optifeat.data.formats.arff import is_arff, read_arff
from optifeat.data.formats.delimited import read_delimited
from optifeat.data.formats.libsvm import is_libsvm, read_libsvm
from optifeat.data.formats.matlab import is_matlab, read_matlab
from optifeat.data.formats.text import decode, is_web_page
from optifeat.data.formats.typed import read_feather, read_parquet, read_stata
from optifeat.data.formats.unpack import ZIP_MARK, unpack
from optifeat.data.formats.xlsx import read_xlsx
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_TYPED = {
    rb"PAR1[\x00-\x1f]": ("Parquet", read_parquet),
    rb"ARROW1\0": ("Feather", read_feather),
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": ("Stata", read_stata),
}
_EXPORT = "which is not read. Export the table as CSV or Parquet"
_NOT_TABLES = {
    rb"version https://git-lfs": "is a Git LFS pointer, not data. Get the file that it points to",
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as xlsx or CSV",
    rb"# Created by Octave": "is in Octave's text format, which is not read. Save it with -v7",
    rb"\x89HDF": f"is an HDF5 file, {_EXPORT}",
    rb"CDF[\x01\x02\x05]": f"is a NetCDF file, {_EXPORT}",
    rb'\s*(\[\s*)?\{\s*"': f"is JSON, {_EXPORT}",
    rb"FEA1": f"is a Feather file of version 1, {_EXPORT}",
    rb"\$FL[23]@|(?s:.{40})\w+ SPSS PORT FILE": f"is an SPSS file, {_EXPORT}",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": f"is a SAS file, {_EXPORT}",
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n": f"is an R data file, {_EXPORT}",
    rb"SQLite format 3\0": f"is an SQLite database, {_EXPORT}",
    rb"\x93NUMPY|\x80[\x02-\x05][\x95c]": f"is a NumPy array or a pickle, {_EXPORT}",
}


def read_any(
    content: bytes,
    name: str,
    spec: DataSpec,
    features: Sequence[str] = (),
    numeric: Collection[str] = (),
) -> RawTable:
    """Read a table.

    New rows come with the `features` that they must have, and those of them whose spelling does
    not matter, being `numeric`.
    """

    def check_not_transposed(kind: str) -> None:
        if spec.transpose and not features:  # new rows may come in another format than the study's
            raise InputError(
                f"{name} is in the {kind} format, whose samples are rows. Remove `transpose`, or "
                "save the table as CSV."
            )

    content = unpack(content, name)
    if content.startswith(ZIP_MARK):
        return read_xlsx(content, name, spec, features)
    if is_matlab(content):
        return read_matlab(content, name, spec, features)
    for mark, (kind, read) in _TYPED.items():
        if re.match(mark, content):
            check_not_transposed(kind)
            return read(content, name)
    if is_web_page(content):
        raise InputError(f"{name} is a web page, not data. Download the data file itself.")
    for mark, complaint in _NOT_TABLES.items():
        if re.match(mark, content):
            raise InputError(f"{name} {complaint}.")
    text = decode(content, name, spec.encoding)
    if is_arff(text):
        check_not_transposed("ARFF")
        return read_arff(text)
    if is_libsvm(text, features):
        check_not_transposed("LIBSVM")
        return read_libsvm(text, spec, features)
    return read_delimited(text, spec, features, numeric)
