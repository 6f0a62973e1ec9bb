"""Finding the encoding of a text file, and reading its lines."""

import codecs
import io
import re
from dataclasses import dataclass

from optifeat.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_SAMPLE = 4096
_CHUNK = 2**18
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_MAX_BINARY = 0.01
_PADDING = re.compile(r'\x00+(?=[",;\t\r\n])')  # as exports of fixed-width fields leave
# Tags are named, because some tables have headers such as <DATE>,<OPEN>.
_MARKUP = re.compile(
    r"\s*<(!doctype|!--|\?xml|oml:|(html|head|body|script|meta|title|div|table|h1|p|br|a)\b(?!>,))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Text:
    content: bytes
    encoding: str
    name: str
    n_lines: int
    notes: tuple[str, ...] = ()

    def lines(self) -> io.TextIOWrapper:
        """Return a new reader at the first line, with every kind of line end made a newline."""
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)


def is_web_page(content: bytes) -> bool:
    encoding = _marked_encoding(content) or _unmarked_encoding(content)
    return bool(_MARKUP.match(content[:_SAMPLE].decode(encoding, errors="replace")))


def decode(content: bytes, name: str, stated: str | None = None) -> Text:
    encoding = _marked_encoding(content) or stated or _unmarked_encoding(content)
    sample = content[:_SAMPLE].decode(encoding, errors="replace")
    if len(_BINARY.findall(_PADDING.sub("", sample))) > _MAX_BINARY * len(sample):
        raise InputError(
            f"{name} is not a text file in {encoding}. Save the table as CSV or xlsx, or name its "
            "`encoding`."
        )
    try:
        return Text(content, encoding, name, _count_lines(content, encoding))
    except UnicodeError:
        if stated is None and encoding == "utf-8" and _could_be_western(content):
            note = (
                f"{name} is not UTF-8 and was read as Windows-1252. If its letters look wrong, "
                "name its `encoding`."
            )
            return Text(content, "cp1252", name, _count_lines(content, "cp1252"), (note,))
        line = content.decode(encoding, errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(
            f"{name}, line {line}, is not valid {encoding}. Save the file as UTF-8, or name its "
            "`encoding`."
        ) from None


def _count_lines(content: bytes, encoding: str) -> int:
    stream = io.TextIOWrapper(io.BytesIO(content), encoding)
    # Decoded all at once, it would be a second copy of the file.
    return 1 + sum(chunk.count("\n") for chunk in iter(lambda: stream.read(_CHUNK), ""))


def _marked_encoding(content: bytes) -> str | None:
    return next(
        (name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None
    )


def _unmarked_encoding(content: bytes) -> str:
    # Digits and separators take up every other byte in UTF-16.
    even, odd = content[0:_SAMPLE:2], content[1:_SAMPLE:2]
    if odd.count(0) > len(odd) / 2:
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) / 2 else "utf-8"


def _could_be_western(content: bytes) -> bool:
    # In a file that is partly UTF-8, one word would be read with two spellings.
    partly_utf8 = not content.decode("utf-8", errors="ignore").isascii()
    return not partly_utf8 and "\ufffd" not in content.decode("cp1252", errors="replace")
