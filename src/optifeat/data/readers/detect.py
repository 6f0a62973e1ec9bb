"""Choosing the reader for a file by its content, since names and suffixes often mislead."""

from optifeat.data.raw import RawTable
from optifeat.data.readers.arff import is_arff, read_arff
from optifeat.data.readers.delimited import read_delimited
from optifeat.data.readers.text import decode
from optifeat.data.readers.unpack import is_web_page, unpack
from optifeat.data.spec import DataSpec
from optifeat.errors import InputError


def read_any(content: bytes, name: str, spec: DataSpec) -> RawTable:
    content = unpack(content, name)
    if is_web_page(content):
        raise InputError(f"{name} is a web page, not data. Download the data file itself.")
    if content.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not data. Get the file that it points to.")
    text = decode(content, name, spec.encoding)
    return read_arff(text) if is_arff(text) else read_delimited(text, spec)
