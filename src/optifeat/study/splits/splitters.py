"""The ways to split rows, one class each.

Each repeat has a seed of its own, so asking for more splits keeps the earlier ones.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit

from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.folds import by_first_appearance, dealt_folds, stratified_folds
from optifeat.study.splits.protocol import Protocol

_MOST_ROLES = 10**9  # splits x rows, a byte each


@dataclass(frozen=True)
class Splitter(ABC):
    name: str  # of the data set, for the seeds
    protocol: Protocol
    labels: NDArray
    groups: NDArray | None
    folds: NDArray | None

    @abstractmethod
    def test_rows(self) -> Iterator[NDArray]:
        """Yield each split's test positions. All other rows train."""

    @abstractmethod
    def description(self) -> str: ...

    @property
    def repeats(self) -> int:
        """The number of runs of splits whose predictions are pooled apart."""
        return 1

    def seed(self, repeat: int) -> int:
        return seed_from(self.protocol.seed, self.name, repeat)


class HoldOut(Splitter):
    def test_rows(self) -> Iterator[NDArray]:
        codes, share = by_first_appearance(self.labels), self.protocol.test_fraction
        if self.groups is None:
            kind, units, what, least = StratifiedShuffleSplit, len(codes), "rows", codes.max() + 1
        else:
            kind, units, what, least = GroupShuffleSplit, len(set(self.groups)), "groups", 1
        held_out = math.ceil(round(share * units, 9))
        if min(held_out, units - held_out) < least:
            raise InputError(
                f"test_fraction {share} holds out {held_out} of {units} {what}, but "
                f"each side needs at least {least}. Change test_fraction, or use k_fold."
            )
        for split in range(self.protocol.splits):
            splitter = kind(1, test_size=held_out, random_state=self.seed(split))
            yield next(splitter.split(codes, codes, self.groups))[1]

    def description(self) -> str:
        share = 100 * self.protocol.test_fraction
        return f"{self.protocol.splits} random splits, {share:g} % held out"


class KFold(Splitter):
    def test_rows(self) -> Iterator[NDArray]:
        labels, count, n_splits = self.labels, self.protocol.k_fold, self.protocol.n_splits
        assert count is not None
        can_stratify = count <= np.bincount(by_first_appearance(labels)).max()
        if not can_stratify and count <= len(labels) and n_splits * len(labels) > _MOST_ROLES:
            raise InputError(
                f"{n_splits:,} splits of {len(labels):,} rows are too many: their product may "
                f"be {_MOST_ROLES:,}. Lower k_fold or repeats."
            )
        for repeat in range(self.repeats):
            arguments = labels, self.groups, count, self.seed(repeat)
            folds = stratified_folds(*arguments) if can_stratify else []
            yield from folds if len(folds) == count else dealt_folds(*arguments)

    def description(self) -> str:
        count = self.protocol.k_fold
        way = "leave-one-out" if count == len(self.labels) else f"stratified {count}-fold"
        return f"{self.repeats} x {way}"

    @property
    def repeats(self) -> int:
        return self.protocol.repeats


class FirstRows(Splitter):
    def test_rows(self) -> Iterator[NDArray]:
        first, n_rows = self.protocol.first_rows, len(self.labels)
        assert first is not None
        if first >= n_rows:
            raise InputError(f"first_rows is {first} of {n_rows} rows: none is left to test on.")
        yield np.arange(first, n_rows)

    def description(self) -> str:
        return f"the first {self.protocol.first_rows} rows train, the rest test"


class GivenFolds(Splitter):
    def test_rows(self) -> Iterator[NDArray]:
        if len(names := self._names()) < 2:
            raise InputError(
                "The folds column has one value. It must name at least two test folds."
            )
        return (np.flatnonzero(self.folds == name) for name in names)

    def description(self) -> str:
        return f"{len(self._names())} folds given in a column"

    def _names(self) -> NDArray:
        assert self.folds is not None
        names = np.unique(self.folds)
        numbers = pd.to_numeric(names, errors="coerce")
        return names if np.isnan(numbers).any() else names[np.argsort(numbers)]


def splitter_for(protocol: Protocol, has_folds: bool) -> type[Splitter]:
    if has_folds:
        return GivenFolds
    if protocol.first_rows:
        return FirstRows
    return KFold if protocol.k_fold else HoldOut
