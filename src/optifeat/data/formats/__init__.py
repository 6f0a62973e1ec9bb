"""File formats: bytes in, a `RawTable` out."""
