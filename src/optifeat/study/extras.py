"""The files beside scores.csv that only some studies have. An absent one reads as empty."""

import json
from typing import Any

import pandas as pd

from optifeat.errors import InputError
from optifeat.study.layout import Layout
from optifeat.study.scores import COLUMNS, NAMES, read_scores, without_escapes

HIT_COLUMNS = [*NAMES, "hits"]
HALF_COLUMNS = [*COLUMNS, "halving", "half"]
PICTURE_COLUMNS = ["dataset", "method", "dimension", "x", "y", "label"]


def read_hits(layout: Layout) -> pd.DataFrame:
    """For data sets with one split: a 1 or a 0 for each test row, right or wrong."""
    if not layout.hits.exists():
        return pd.DataFrame(columns=HIT_COLUMNS)
    try:
        hits = pd.read_csv(layout.hits, usecols=HIT_COLUMNS, dtype=str, keep_default_na=False)
    except ValueError:
        raise _damaged(layout.hits) from None
    return without_escapes(hits)


def read_halves(layout: Layout) -> pd.DataFrame:
    """The scores within disjoint halves of the rows, for the conservative Z test."""
    if not layout.halves.exists():
        return pd.DataFrame(columns=HALF_COLUMNS)
    return read_scores(layout.halves)


def read_pictures(layout: Layout) -> pd.DataFrame:
    """The first split's held-out rows in two dimensions, for each data set and method."""
    if not layout.pictures.exists():
        return pd.DataFrame(columns=PICTURE_COLUMNS)
    try:
        return pd.read_parquet(layout.pictures)
    except (OSError, ValueError):
        raise _damaged(layout.pictures) from None


def read_exhibits(layout: Layout) -> dict[str, Any]:
    """The numbers behind a replicated paper's illustrations."""
    try:
        return json.loads(layout.exhibits.read_bytes()) if layout.exhibits.exists() else {}
    except ValueError:
        raise _damaged(layout.exhibits) from None


def _damaged(path: object) -> InputError:
    return InputError(f"{path} is damaged. Delete it and scores.csv, and run the study again.")
