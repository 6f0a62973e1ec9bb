"""A cell, the unit of a study: its key, and its result.

The plan, the result files, scores.csv and the report all take their columns from `CellKey`.
"""

from __future__ import annotations

import itertools
import json
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

AUTO, FULL = "auto", "full"  # the dimensions that are no number
OK, NOT_APPLICABLE, FAILED, TIMEOUT = "ok", "not_applicable", "failed", "timeout"
SKIPPED = "skipped"  # by the study file
STOPPED = "stopped"  # by `max_splits`, as when its first splits showed it to be beaten
COLLAPSED = "collapsed"  # The transform's outputs are degenerate. They are scored all the same.
UNSOUND = (FAILED, TIMEOUT)
PROBLEMS = (
    *UNSOUND,
    SKIPPED,
    NOT_APPLICABLE,
    STOPPED,
)  # those with no predictions, the gravest first
NEEDS_CLASSES = "the method needs classes, and the target is a number"
PICTURED_SPLIT = 0
MOST_PICTURED_ROWS = 20_000
MOST_CLASSES = 100  # for a closer look


class CellKey(NamedTuple):
    """Each field is an axis of the study.

    An axis after `split` is optional. Its default stands for a study that does not use it, and
    for the results that were stored before it existed.
    """

    dataset: str
    method: str
    classifier: str
    dimension: str
    split: int = 0
    train_size: str = "1.0"  # a number of rows, or with a point a share of the training rows
    noise_columns: int = 0
    variant: str = ""  # see variant_name; empty for a method's one result, however it was chosen

    @property
    def series(self) -> CellKey:
        """The key of the cells that differ only in their split, and so give one mean."""
        return self._replace(split=0)

    @property
    def is_main(self) -> bool:
        """Whether every optional axis is at its default. Only such cells are ranked and tested."""
        return all(getattr(self, name) == value for name, value in OPTIONAL_AXES.items())


SERIES_COLUMNS = [name for name in CellKey._fields if name != "split"]
OPTIONAL_AXES = {name: value for name, value in CellKey._field_defaults.items() if name != "split"}

# The values that a study, or one job of it, takes on each axis.
Axes = dict[str, list[Any]]


def cell_keys(axes: Axes) -> list[CellKey]:
    """List every combination. Those that share training rows, and so fits, come together."""
    innermost = ["dimension", "classifier"]
    names = [name for name in axes if name not in innermost] + innermost
    combinations = itertools.product(*(axes[name] for name in names))
    keys = (CellKey(**dict(zip(names, values, strict=True))) for values in combinations)
    # The splits below zero serve a test of the main cells, which are chosen among the variants.
    return [key for key in keys if key.split >= 0 or key._replace(variant="").is_main]


def count_keys(axes: Axes) -> int:
    """Return the length of `cell_keys(axes)`, which may be too long to list."""
    sizes = {name: len(values) for name, values in axes.items() if name != "split"}
    n_series = math.prod(sizes.values())
    n_conditions = math.prod(sizes.get(name, 1) for name in OPTIONAL_AXES if name != "variant")
    return sum(n_series if split >= 0 else n_series // n_conditions for split in axes["split"])


def variant_name(param: str, value: Any) -> str:
    """Name one value of a swept parameter, such as `alpha=0.1`."""
    return f"{param}={json.dumps(value)}"


def variant_params(variant: str) -> dict[str, Any]:
    param, _, value = variant.partition("=")
    return {param: json.loads(value)} if variant else {}


# Fixed, so that changing a study's list of dimensions does not change its `auto` cells.
AUTO_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256)


def widths_to_try(dimension: str, n_columns: int) -> list[str]:
    if dimension != AUTO:
        return [dimension]
    return [str(width) for width in AUTO_WIDTHS if width <= n_columns] + [FULL]


def picture_order(dimension: str) -> tuple[int, int]:
    """Sort key: the dimensions that make the best picture come first."""
    named = ("2", AUTO, FULL)
    return (named.index(dimension), 0) if dimension in named else (len(named), -int(dimension))


def dimension_order(dimension: str) -> tuple[bool, int, str]:
    """Sort key: numbers rising, then auto, then full."""
    return not dimension.isdigit(), len(dimension), dimension


@dataclass
class CellResult:
    status: str
    reason: str = ""
    warning: str = ""
    width: int | None = None
    k: int | None = None
    n_train: int | None = None  # where the pipeline's own `max_rows` left training rows out
    tuned: str = ""
    fit_seconds: float | None = None
    # Of a variant: its score on the inner folds, higher being better, and their part of the time.
    inner_score: float | None = None
    inner_seconds: float | None = None
    # Measured from outside the fitting process, over the whole cell.
    wall_seconds: float | None = None
    peak_mb: float | None = None
    # One entry a test row: its position in the table, its class number, and the predicted one.
    rows: NDArray | None = None
    truth: NDArray | None = None
    predicted: NDArray | None = None
    # (test rows, classes) and (test rows, 2), flattened row by row.
    class_scores: NDArray | None = None
    embedding: NDArray | None = None
    training_embedding: NDArray | None = None  # (training rows, 3): the last is the target
    class_weights: NDArray | None = None  # of the decision rule
    measures: str | None = None  # the scores of the transform's outputs, as JSON
    insight: NDArray | None = None  # what a probe found; never stored

    @property
    def has_predictions(self) -> bool:
        return self.status in (OK, COLLAPSED)

    @property
    def measured(self) -> dict[str, float]:
        return json.loads(self.measures or "{}")

    @property
    def predictions(self) -> tuple[NDArray, NDArray, NDArray]:
        """The true values, the predicted ones and the class scores, if it `has_predictions`."""
        assert self.truth is not None and self.predicted is not None
        assert self.class_scores is not None
        return (
            self.truth,
            self.predicted,
            self.class_scores.reshape(len(self.truth), self.class_scores.size // len(self.truth)),
        )
