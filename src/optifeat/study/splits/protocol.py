"""The settings that say how a data set's rows are split."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from optifeat.data.limits import MAX_COLUMNS
from optifeat.study.cell import Axes
from optifeat.study.experiment import Settings

# Each way to split, by the keys that belong to it.
_WAYS = ({"splits", "test_fraction"}, {"k_fold", "repeats"}, {"first_rows"})
SPLIT_KEYS = set().union(*_WAYS)
PERIOD_KEYS, PERIODS = _WAYS[0], 5


def _rows_or_share(size: object) -> object:
    if (type(size) is int and size >= 2) or (type(size) is float and 0 < size <= 1):
        return size
    raise ValueError(
        f"{size!r} is no training size. Give a whole number of rows from 2, or a share of the "
        "training rows such as 0.5 or 1.0."
    )


class Protocol(Settings):
    splits: StrictInt = Field(30, ge=1, description="The number of random stratified splits.")
    test_fraction: float = Field(
        0.2, gt=0, lt=1, description="The share of rows that a random split tests."
    )
    k_fold: StrictInt | None = Field(
        None, ge=2, description="The number of folds, in place of random splits."
    )
    repeats: StrictInt = Field(1, ge=1, description="How many times the folds are drawn.")
    first_rows: StrictInt | None = Field(
        None, ge=2, description="One split, which trains on this many first rows."
    )
    max_splits: StrictInt | None = Field(
        None, ge=1, description="Use only this many first splits. A later run reuses their cells."
    )
    inner_folds: StrictInt = Field(3, ge=2, description="The folds on which auto and tune choose.")
    inner_rows: StrictInt | None = Field(
        None, ge=100, description="The most training rows that the inner folds divide."
    )
    seed: StrictInt = Field(default=0, description="The seed of every random draw.")
    train_sizes: list[Annotated[int | float, BeforeValidator(_rows_or_share)]] = Field(
        default=[], description="Smaller training sets to add, as rows or shares."
    )
    noise_columns: list[Annotated[StrictInt, Field(ge=0, le=MAX_COLUMNS)]] = Field(
        default=[], description="Numbers of noise columns to add."
    )

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        ways = [min(given) for keys in _WAYS if (given := keys & self.model_fields_set)]
        if len(ways) > 1:
            raise ValueError(
                f"{ways[0]} and {ways[1]} belong to different ways of splitting. Give splits and "
                "test_fraction, or k_fold and repeats, or first_rows."
            )
        if self.k_fold and (self.max_splits or 0) > self.k_fold:
            raise ValueError("max_splits cannot pass k_fold. For fewer whole rounds, set repeats.")
        return self

    @property
    def n_splits(self) -> int:
        if self.first_rows:
            return 1
        return self.k_fold * self.repeats if self.k_fold else self.splits

    def axes(self) -> Axes:
        """Return the values on the optional axes that a protocol sets."""
        return {
            "train_size": list(dict.fromkeys(map(str, [1.0, *self.train_sizes]))),
            "noise_columns": sorted({0, *self.noise_columns}),
        }

    def behind_every_cell(self) -> dict[str, Any]:
        """Return the settings for a fingerprint.

        More splits, or more values on an axis, only add cells. The inner folds are marked on just
        the cells that make a choice.
        """
        adding = {"splits", "repeats", "max_splits", "train_sizes", "noise_columns"}
        return self.model_dump(exclude={*adding, "inner_folds", "inner_rows"})

    def in_periods(self) -> "Protocol":
        """Return that of a data set with `order`, which no other way of splitting suits."""
        given = self.model_dump(exclude_unset=True, exclude=SPLIT_KEYS - PERIOD_KEYS)
        return Protocol.model_validate({"splits": PERIODS} | given)

    def overridden_by(self, own: "Protocol") -> "Protocol":
        inherited = self.model_dump(exclude_unset=True)
        for keys in _WAYS:
            if keys & own.model_fields_set:
                other_ways = SPLIT_KEYS - keys
                inherited = {key: inherited[key] for key in inherited.keys() - other_ways}
        return Protocol(**inherited | own.model_dump(exclude_unset=True))


def n_rows_at(train_size: str, n_train: int) -> int:
    return int(train_size) if train_size.isdigit() else round(float(train_size) * n_train)
