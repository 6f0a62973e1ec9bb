"""A file's bytes as lines of text."""

import io
import re
from dataclasses import dataclass

from optifeat.errors import InputError

# After any byte-order mark. Latin-1 takes all bytes, so that nothing is left to guessing.
_ENCODINGS = ("utf-8", "windows-1252", "latin-1")
_SAMPLE = 4096
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]")
_MAX_BINARY = 0.01
# Tags are named, because some tables have headers such as <DATE>,<OPEN>.
_MARKUP = re.compile(
    rb"[\s\xef\xbb\xbf\xfe\xff]*"
    rb"<(!doctype|!--|\?xml|oml:|(html|head|body|script|meta|title|div|table|h1|p|br|a)\b(?!>,))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TextFile:
    """Keeps the bytes, since the text of a large file can take four times the memory."""

    content: bytes
    encoding: str
    name: str
    notes: tuple[str, ...] = ()

    def lines(self) -> io.TextIOWrapper:
        """Return a new reader at the first line, with every kind of line end made a newline."""
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding)


def is_web_page(content: bytes) -> bool:
    return bool(_MARKUP.match(content[:_SAMPLE].replace(b"\0", b"")))


def decode(content: bytes, name: str, stated: str | None = None) -> TextFile:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(
        content or b"\n", user_encodings=[stated, *_ENCODINGS] if stated else _ENCODINGS
    )
    encoding, sample = decoded.original_encoding or "utf-8", str(decoded.unicode_markup)[:_SAMPLE]
    if len(_BINARY.findall(sample)) > _MAX_BINARY * len(sample):
        raise InputError(
            f"{name} is not a text file in {encoding}. Save the table as CSV or xlsx, or name its "
            "`encoding`."
        )
    note = f"Read {name} as {encoding}. If its letters look wrong, name its `encoding`."
    return TextFile(decoded.markup, encoding, name, (note,) * (encoding in _ENCODINGS[1:]))
