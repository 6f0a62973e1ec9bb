"""Whether new rows are like those that a model learned from.

A column that has shifted, by its unit or its codes, spoils every prediction, and is objected to.
A row that alone lies far out spoils only its own, and is marked.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special

from optifeat.data import dates
from optifeat.data.raw import RawTable
from optifeat.errors import InputError
from optifeat.wording import listed

# How often a file of rows like the training rows may be objected to, and one such row marked.
_FALSE_OBJECTIONS, _FALSE_MARKS = 0.002, 0.01
_LEAST_MARGIN = 0.25  # beyond a column's range, as a share of it
# In this many rows, a column may not be empty, nor this many times smaller or larger.
_MIN_ROWS, _FAR_IN_MAGNITUDE = 5, 30
_SAMPLE_ROWS = 10_000
_MOST_OBJECTIONS = 3


class Span(NamedTuple):
    """The training values of a column of numbers or dates."""

    low: float
    high: float
    magnitude: float  # the median size of those that are not zero
    n_values: int
    is_dates: bool = False

    def judge(self, values: np.ndarray, margin: float, n_columns: int) -> tuple[np.ndarray, str]:
        """Return the rows that are far out, and the objection if the column has shifted."""
        beyond = np.maximum(self.low - values, values - self.high)
        is_far = (beyond > margin * (self.high - self.low)) & (self.low < self.high)
        present = values[~np.isnan(values)]
        n_outside = int(np.count_nonzero(beyond > 0))
        # Later rows have later dates, so those must be far out to count.
        has_shifted = is_far.mean() > 0.5 or (
            not self.is_dates
            and n_outside > len(present) / 2
            and _chance_outside(n_outside, len(present), self.n_values) * n_columns
            < _FALSE_OBJECTIONS
        )
        sizes = np.abs(present[present != 0])
        if len(sizes) >= _MIN_ROWS and not (has_shifted or self.is_dates):
            # Most of the sizes, so that a column that spans many powers of ten raises no alarm.
            smaller, larger = np.quantile(sizes, [0.1, 0.9]) / self.magnitude
            if smaller > _FAR_IN_MAGNITUDE or larger < 1 / _FAR_IN_MAGNITUDE:
                return ~np.isnan(values), self._compared_with(present)
        return (beyond > 0, self._compared_with(present)) if has_shifted else (is_far, "")

    def _compared_with(self, values: np.ndarray) -> str:
        text = dates.to_text if self.is_dates else "{:g}".format
        return (
            f"runs from {text(values.min())} to {text(values.max())}, and in training from "
            f"{text(self.low)} to {text(self.high)}. Check its unit and its marks of gaps."
        )


class Vocabulary(NamedTuple):
    """The training values of a column of categories."""

    known: list[str]  # the most frequent first
    # The share of rows whose category occurs once, which is how often a new one is to be expected.
    novelty: float

    def judge(self, values: np.ndarray, margin: float, n_columns: int) -> tuple[np.ndarray, str]:
        is_present = ~pd.isna(values)
        is_new = is_present & ~pd.Series(values, dtype=object).isin(self.known).to_numpy()
        n_new, n_present = int(is_new.sum()), int(is_present.sum())
        chance = special.bdtrc(n_new - 1, n_present, self.novelty) if n_new else 1
        if n_new <= n_present / 2 or chance > _FALSE_MARKS:
            return is_new, ""
        return is_new, (
            f"holds categories that training never saw, such as {values[is_new][0][:60]!r}. "
            f"Training had {listed([repr(one[:60]) for one in self.known], most=4) or 'none'}."
        )


@dataclass(frozen=True)
class TrainingRange:
    columns: dict[str, Span | Vocabulary]
    filled: Collection[str]  # the columns that have a value in most rows
    margin: float = _LEAST_MARGIN

    @classmethod
    def of(cls, features: pd.DataFrame, date_columns: Collection[str]) -> Self:
        columns: dict[str, Span | Vocabulary] = {}
        filled, overhangs = set(), []
        for name, column in features.items():
            values = column.to_numpy()
            if 2 * len(values := values[~pd.isna(values)]) > len(features):
                filled.add(str(name))
            if values.dtype == object:
                counts = pd.Series(values, dtype=object).value_counts()
                novelty = (counts == 1).sum() / max(1, len(values))
                columns[str(name)] = Vocabulary(counts.index.tolist(), float(novelty))
            elif len(values):
                low, high, size = float(values.min()), float(values.max()), _magnitude(values)
                columns[str(name)] = Span(low, high, size, len(values), name in date_columns)
                overhangs.append(_overhang(values))
        # As far out as the training rows lie from one another, so that wide tables and heavy tails
        # raise no more alarms than others.
        n_marked = int(_FALSE_MARKS * len(features))
        margin = max([_LEAST_MARGIN, *sorted(overhangs, reverse=True)[n_marked:]])
        return cls(columns, filled, margin)

    def check(self, features: pd.DataFrame, raw: RawTable, option: str | None) -> np.ndarray:
        """Return for each row the names of the columns in which it is unlike training, or "".

        Objections to `raw`, whose features these are, end in an error that names the `option` for
        going on. With no option they join its actions.
        """
        marks = np.full(len(features), "", object)
        is_empty = np.ones(len(features), bool)
        for name, column in features.items():
            values = column.to_numpy()
            is_empty &= (gaps := pd.isna(values))
            if gaps.all():
                if len(values) >= _MIN_ROWS and name in self.filled:
                    raw.objections.add("No row has a value in {columns}, unlike in training.", name)
            elif name in self.columns:
                rows, objection = self.columns[name].judge(values, self.margin, len(self.columns))
                marks[rows] = [f"{mark}; {name}" if mark else name for mark in marks[rows]]
                if objection:
                    raw.objections.add(f"Column {name!r} {objection}")
        if len(self.filled) > 1:
            marks[is_empty] = "no value at all"
        if lines := raw.objections.lines():
            if more := len(lines[_MOST_OBJECTIONS:]):
                lines[_MOST_OBJECTIONS:] = [f"So it is with {more:,} more."]
            if option:
                raise InputError(f"{' '.join(lines)} To go on regardless, use {option}.")
            raw.actions.add(" ".join(lines))
        return marks


def _magnitude(values: np.ndarray) -> float:
    sizes = np.abs(values[:: 1 + len(values) // _SAMPLE_ROWS])
    return float(np.median(sizes[sizes > 0])) if sizes.any() else np.nan


def _overhang(values: np.ndarray) -> float:
    """How far an extreme value lies beyond the range of the others, as a share of that range."""
    if len(values) < 3:
        return 0
    low, second, last_but_one, high = np.partition(values, [0, 1, -2, -1])[[0, 1, -2, -1]]
    ends = [(second - low, high - second), (high - last_but_one, last_but_one - low)]
    return float(max(gap / rest if rest else 0 for gap, rest in ends))


def _chance_outside(n_outside: int, n_new: int, n_training: int) -> float:
    """The chance that so many new values lie outside the training range, if all are alike.

    The share that the range leaves out is Beta(2, n - 1), so the count is beta-binomial.
    """
    if n_training < 2:
        return 1
    k = np.arange(n_outside, n_new + 1)
    ways = -np.log(n_new + 1) - special.betaln(k + 1, n_new - k + 1)
    chances = special.betaln(k + 2, n_new - k + n_training - 1) - special.betaln(2, n_training - 1)
    return float(np.exp(ways + chances).sum())
