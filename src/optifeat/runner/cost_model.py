"""The time and memory of one fit, as sums of terms in the table's shape.

`benchmarks/costs.py` fits the coefficients of costs.csv to measured runs.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

COEFFICIENTS = Path(__file__).with_name("costs.csv")
LOADING, UNKNOWN = "(loading)", "(unknown)"  # rows: a job's start, and anyone else's estimator
NARROW = 4  # outputs; up to here some methods have a row of their own
SECONDS = ("s", "s_values", "s_pairs", "s_distances", "s_axes", "s_classes", "s_leaves", "s_scans")
MEGABYTES = ("mb", "mb_values", "mb_pairs", "mb_axes", "mb_classes")


class Shape(NamedTuple):
    n_train: float
    n_test: float
    n_columns: float
    n_classes: int

    def n_parts(self, name: str) -> float:
        """AutoTransform fits a long table in up to ten parts, and a wide one in fewer."""
        if not name.startswith("autotransform"):
            return 1
        return max(1, min(self.n_train / 3000, 1000 / self.n_columns, 10))

    def terms(self, name: str, most_rows: float) -> dict[str, float]:
        """`most_rows` is the most that the method fits at once."""
        rows, columns = min(self.n_train, most_rows), self.n_columns
        values, rank = (self.n_train + self.n_test) * columns, min(rows, columns)
        axes, classes = columns * rank, rows * self.n_classes
        pairs = rows**2 * self.n_parts(name)
        # A round of boosting grows one tree, or one for each of many classes, of up to 31 leaves.
        leaves = (self.n_classes if self.n_classes > 2 else 1) * min(rows / 20, 31)
        seconds = [1, values, pairs, pairs * columns, rows * axes, classes * rank]
        seconds += [leaves, leaves * columns]
        megabytes = [1, values, rows**2, axes, classes]
        return dict(zip(SECONDS + MEGABYTES, seconds + megabytes, strict=True))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def fit_cost(name: str, shape: Shape, is_narrow: bool = False) -> Cost:
    """`name` is a shipped one. The memory is what the fit adds to that of LOADING."""
    table = coefficients()
    row = (is_narrow and table.get(f"{name} (narrow)")) or table.get(name) or table[UNKNOWN]
    terms = shape.terms(name, row["most_rows"])
    return Cost(*(sum(row[key] * terms[key] for key in keys) for keys in (SECONDS, MEGABYTES)))


@cache
def coefficients() -> dict[str, dict[str, float]]:
    lines = COEFFICIENTS.read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    named = {row.pop("name"): row for row in rows}
    return {name: {key: float(value) for key, value in row.items()} for name, row in named.items()}
