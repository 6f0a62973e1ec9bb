"""The ways to split rows, one class each.

Each repeat has a seed of its own, so asking for more splits keeps the earlier ones. Only periods
are cut afresh.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedShuffleSplit

from optifeat.data.table import Table, rank_of
from optifeat.errors import InputError
from optifeat.study.digests import seed_from
from optifeat.study.splits.folds import (
    by_first_appearance,
    dealt_folds,
    held_out_groups,
    strata_of,
    stratified_folds,
)
from optifeat.study.splits.periods import MOST_TESTED, RowPair, forward_splits
from optifeat.study.splits.protocol import Protocol
from optifeat.study.splits.split_file import TEST, TRAIN
from optifeat.wording import counted

_MOST_ROLES = 10**9  # splits x rows, a byte each


@dataclass(frozen=True)
class Splitter(ABC):
    name: str  # of the data set, for the seeds
    protocol: Protocol
    table: Table  # the rows in use

    @cached_property
    def strata(self) -> NDArray:
        return by_first_appearance(strata_of(self.table.labels))

    @abstractmethod
    def row_pairs(self) -> Iterator[RowPair]:
        """Yield each split's training positions and test positions."""

    @abstractmethod
    def description(self) -> str: ...

    @property
    def repeats(self) -> int:
        """The number of runs of splits whose predictions are pooled apart."""
        return 1

    def seed(self, repeat: int) -> int:
        return seed_from(self.protocol.seed, self.name, repeat)

    def place(self, split: int, test: NDArray) -> str:
        """Name a split in a message."""
        return f"split {split}"


class Partition(Splitter):
    """Trains on every row that it does not test on."""

    @abstractmethod
    def test_rows(self) -> Iterator[NDArray]: ...

    def row_pairs(self) -> Iterator[RowPair]:
        every = np.arange(len(self.table.labels))
        return ((np.delete(every, test), test) for test in self.test_rows())


class HoldOut(Partition):
    def test_rows(self) -> Iterator[NDArray]:
        codes, share = self.strata, self.protocol.test_fraction
        seeds = map(self.seed, range(self.protocol.splits))
        if self.table.groups is None:
            n_test = self._held_out(len(codes), "rows", least=codes.max() + 1)
            for seed in seeds:
                splitter = StratifiedShuffleSplit(1, test_size=n_test, random_state=seed)
                yield next(splitter.split(codes, codes))[1]
        else:
            groups = by_first_appearance(self.table.groups)
            self._held_out(groups.max() + 1, "groups", least=1)
            yield from (held_out_groups(codes, groups, share, seed) for seed in seeds)

    def _held_out(self, count: int, what: str, least: int) -> int:
        share = self.protocol.test_fraction
        held_out = math.ceil(round(share * count, 9))
        if min(held_out, count - held_out) < least:
            raise InputError(
                f"test_fraction {share} holds out {held_out} of {count} {what}, but "
                f"each side needs at least {least}. Change test_fraction, or use k_fold."
            )
        return held_out

    def description(self) -> str:
        share = 100 * self.protocol.test_fraction
        return f"{counted(self.protocol.splits, 'random split')}, {share:g} % held out"


class KFold(Partition):
    def test_rows(self) -> Iterator[NDArray]:
        labels, count, n_splits = self.strata, self.protocol.k_fold, self.protocol.n_splits
        assert count is not None
        can_stratify = count <= np.bincount(labels).max()
        if not can_stratify and count <= len(labels) and n_splits * len(labels) > _MOST_ROLES:
            raise InputError(
                f"{n_splits:,} splits of {len(labels):,} rows are too many: their product may "
                f"be {_MOST_ROLES:,}. Lower k_fold or repeats."
            )
        for repeat in range(self.repeats):
            arguments = labels, self.table.groups, count, self.seed(repeat)
            folds = stratified_folds(*arguments) if can_stratify else []
            yield from folds if len(folds) == count else dealt_folds(*arguments)

    def description(self) -> str:
        count = self.protocol.k_fold
        way = "leave-one-out" if count == len(self.table.labels) else f"stratified {count}-fold"
        return f"{self.repeats} x {way}"

    @property
    def repeats(self) -> int:
        return self.protocol.repeats


class FirstRows(Partition):
    def test_rows(self) -> Iterator[NDArray]:
        first, n_rows = self.protocol.first_rows, len(self.table.labels)
        assert first is not None
        if first >= n_rows:
            raise InputError(f"first_rows is {first} of {n_rows} rows: none is left to test on.")
        yield np.arange(first, n_rows)

    def description(self) -> str:
        return f"the first {self.protocol.first_rows} rows train, the rest test"


class GivenFolds(Partition):
    def test_rows(self) -> Iterator[NDArray]:
        assert self.table.folds is not None
        numbers = rank_of(self.table.folds)
        if not numbers.any():
            raise InputError(
                "The folds column has one value. It must name at least two test folds."
            )
        return (np.flatnonzero(numbers == number) for number in range(numbers.max() + 1))

    def description(self) -> str:
        return f"{len(np.unique(np.asarray(self.table.folds)))} folds given in a column"


class ExternalRows(Partition):
    def test_rows(self) -> Iterator[NDArray]:
        yield np.arange(self.table.n_training, len(self.table.labels))

    def description(self) -> str:
        return f"tested on the {self.table.n_external:,} rows of a separate file"


class GivenSplits(Splitter):
    def row_pairs(self) -> Iterator[RowPair]:
        assert self.table.given_splits is not None
        for roles in self.table.given_splits:
            yield np.flatnonzero(roles == TRAIN), np.flatnonzero(roles == TEST)

    def description(self) -> str:
        return f"the source's own {counted(len(np.asarray(self.table.given_splits)), 'split')}"


class Periods(Splitter):
    @cached_property
    def _pairs(self) -> list[RowPair]:
        assert self.table.times is not None
        count, share = self.protocol.splits, self.protocol.test_fraction
        tested = min(count * share, max(share, MOST_TESTED))
        return forward_splits(self.table.times, self.table.groups, count, tested, self.seed(0))

    def row_pairs(self) -> Iterator[RowPair]:
        if not self._pairs:
            raise InputError("The `order` column has one value, so no row is later than another.")
        if not all(len(test) for _, test in self._pairs):
            raise InputError(
                "The earlier rows all belong to one group, which would also have to be tested. "
                "Remove `order`, or set `groups: false`."
            )
        return iter(self._pairs)

    def description(self) -> str:
        share = sum(len(test) for _, test in self._pairs) / len(self.table.labels)
        periods = counted(len(self._pairs), "later period")
        return f"trained on the past and tested on {periods}, with {100 * share:.0f} % of the rows"

    def place(self, split: int, test: NDArray) -> str:
        assert self.table.order is not None and self.table.times is not None
        times = self.table.times[test]
        first, last = self.table.order[test[[times.argmin(), times.argmax()]]]
        return f"the period {first}" + f" to {last}" * bool(first != last)


def splitter_for(protocol: Protocol, table: Table) -> type[Splitter]:
    if table.n_external:
        return ExternalRows
    if table.given_splits is not None:
        return GivenSplits
    if table.order is not None:
        return Periods
    if table.folds is not None:
        return GivenFolds
    if protocol.first_rows:
        return FirstRows
    return KFold if protocol.k_fold else HoldOut
