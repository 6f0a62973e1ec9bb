"""Digests and seeds that depend on declared values alone, never on order or machine."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Return 16 hex digits that identify JSON-like values, whatever the order of their keys."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def seed_from(*parts: object) -> int:
    # 31 bits, since some libraries hand the seed to a signed C integer.
    return int(digest(*parts), 16) % 2**31
