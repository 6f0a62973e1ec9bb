"""The files beside scores.csv that only some studies have. An absent one reads as empty."""

import json
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from optifeat.errors import InputError
from optifeat.study.layout import Layout
from optifeat.study.scores import COLUMNS, NAMES, read_scores, without_escapes
from optifeat.study.terms import CLASS_AVERAGES, Metric

HIT_COLUMNS = [*NAMES, "hits"]
HALF_COLUMNS = [*COLUMNS, "halving", "half"]
POOLED_COLUMNS = [*NAMES, "split", *CLASS_AVERAGES]
GUESS_COLUMNS = ["dataset", "guess", "split", *get_args(Metric), "hits"]
PICTURE_COLUMNS = ["dataset", "method", "dimension", "x", "y", "label"]


def read_hits(layout: Layout) -> pd.DataFrame:
    """For data sets with one split: a 1 or a 0 for each test row, right or wrong."""
    return _read_csv(layout.hits, HIT_COLUMNS)


def read_pooled(layout: Layout) -> pd.DataFrame:
    """Where a split lacks a class: each split's pseudo-values, whose mean is the pooled score."""
    return _read_csv(layout.pooled, POOLED_COLUMNS)


def read_guesses(layout: Layout) -> pd.DataFrame:
    """The scores of always guessing one class, pooled where the methods' are."""
    return _read_csv(layout.guesses, GUESS_COLUMNS)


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


def _read_csv(path: Path, columns: list[str]) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame(columns=columns)
    metrics = [name for name in columns if name in get_args(Metric)]
    kinds = dict.fromkeys(columns, "str") | dict.fromkeys(metrics, "float") | {"split": "int"}
    gaps = {name: [""] for name in metrics}
    try:
        table = pd.read_csv(
            path, usecols=columns, dtype=kinds, keep_default_na=False, na_values=gaps
        )
    except ValueError:
        raise _damaged(path) from None
    return without_escapes(table)


def _damaged(path: object) -> InputError:
    return InputError(f"{path} is damaged. Delete it and scores.csv, and run the study again.")
