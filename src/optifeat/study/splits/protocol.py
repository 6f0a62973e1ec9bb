"""The settings that say how a data set's rows are split."""

from typing import Self

from pydantic import Field, StrictInt, model_validator

from optifeat.study.task import Settings

# Each way to split, by the keys that belong to it.
_WAYS = ({"splits", "test_fraction"}, {"k_fold", "repeats"}, {"first_rows"})
SPLIT_KEYS = set().union(*_WAYS)


class Protocol(Settings):
    splits: StrictInt = Field(30, ge=1)
    test_fraction: float = Field(0.2, gt=0, lt=1)
    k_fold: StrictInt | None = Field(None, ge=2)
    repeats: StrictInt = Field(1, ge=1)
    first_rows: StrictInt | None = Field(None, ge=2)
    inner_folds: StrictInt = Field(3, ge=2)
    seed: StrictInt = 0

    @model_validator(mode="after")
    def _one_way_to_split(self) -> Self:
        ways = [min(given) for keys in _WAYS if (given := keys & self.model_fields_set)]
        if len(ways) > 1:
            raise ValueError(
                f"{ways[0]} and {ways[1]} belong to different ways of splitting. Give splits and "
                "test_fraction, or k_fold and repeats, or first_rows."
            )
        return self

    @property
    def n_splits(self) -> int:
        if self.first_rows:
            return 1
        return self.k_fold * self.repeats if self.k_fold else self.splits

    def overridden_by(self, own: "Protocol") -> "Protocol":
        inherited = self.model_dump(exclude_unset=True)
        for keys in _WAYS:
            if keys & own.model_fields_set:
                other_ways = SPLIT_KEYS - keys
                inherited = {key: inherited[key] for key in inherited.keys() - other_ways}
        return Protocol(**inherited | own.model_dump(exclude_unset=True))
