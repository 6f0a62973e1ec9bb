"""Choosing the reader for a file by its content, since names and suffixes often mislead."""

import re
from collections.abc import Sequence
from itertools import islice

from optifeat.data.formats.arff import is_arff, read_arff
from optifeat.data.formats.delimited import read_delimited
from optifeat.data.formats.header import SAMPLE_ROWS
from optifeat.data.formats.parquet import PARQUET_MARK, read_parquet
from optifeat.data.formats.text import Text, decode, is_web_page
from optifeat.data.formats.unpack import ZIP_MARK, unpack
from optifeat.data.formats.xlsx import read_xlsx
from optifeat.data.raw import RawTable
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError

_NOT_TABLES = {
    rb"version https://git-lfs": "is a Git LFS pointer, not data. Get the file that it points to",
    rb"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as xlsx or CSV",
    rb'\s*(\[\s*)?\{\s*"': "is JSON, which is not read. Save the table as CSV",
}
_LIBSVM_LINE = re.compile(r"[-+.,\w]+(\s+(qid|\d+):[-+.\deE]+)*")
_TIME_OF_DAY = re.compile(r"[0-2]?\d:[0-5]\d")


def read_any(content: bytes, name: str, spec: DataSpec, features: Sequence[str] = ()) -> RawTable:
    """Read a table. `features` is given for new rows, which have those columns but no target."""
    content = unpack(content, name)
    if content.startswith(ZIP_MARK):
        return read_xlsx(content, name, spec, features)
    if content.startswith(PARQUET_MARK) and b"\0" in content:
        return read_parquet(content, name)
    if is_web_page(content):
        raise InputError(f"{name} is a web page, not data. Download the data file itself.")
    for mark, complaint in _NOT_TABLES.items():
        if re.match(mark, content):
            raise InputError(f"{name} {complaint}.")
    text = decode(content, name, spec.encoding)
    if _is_libsvm(text):
        raise InputError(
            f"{name} is in LIBSVM's format, a label and then index:value pairs, which is not read. "
            "Load it with sklearn.datasets.load_svmlight_file, and save the table as CSV."
        )
    return read_arff(text) if is_arff(text) else read_delimited(text, spec, features)


def _is_libsvm(text: Text) -> bool:
    sample = (line.partition("#")[0].strip() for line in islice(text.lines(), SAMPLE_ROWS))
    lines = list(filter(None, sample))
    pairs = (pair for line in lines for pair in line.split()[1:])
    return all(map(_LIBSVM_LINE.fullmatch, lines)) and not all(map(_TIME_OF_DAY.fullmatch, pairs))
