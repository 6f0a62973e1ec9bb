"""The entry of a study file that says where a data set comes from and how to read it."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from optifeat.data.generators import GENERATORS
from optifeat.data.sources.catalogue import BUNDLED, PROBEN1_SHA256, talent_sets, uci121_sets
from optifeat.errors import suggest

SOURCE_KEYS = (
    *("builtin", "openml", "openml_task", "openml_suite", "uci", "uci121", "proben1"),
    *("talent", "url", "path"),
)
# The keys that name a local file, each with the key of its checksum in a table's origin.
CHECKSUM_KEYS = {"path": "sha256", "test_path": "test_sha256"}
_ROLE_KEYS = ("target", "folds", "groups", "order")
_READING_KEYS = ("header", "separator", "decimal", "encoding", "sheet", "transpose")

_CATALOGUES: dict[str, tuple[str, Callable[[], Collection[str]]]] = {
    "proben1": ("PROBEN1", PROBEN1_SHA256.keys),
    "uci121": ("uci121", uci121_sets),
    "talent": ("TALENT", talent_sets),
}


class DataSpec(BaseModel):
    """One source, the roles of its columns, and how to read it where that cannot be detected."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    builtin: str | None = Field(default=None, description="A bundled set or a generator.")
    openml: int | None = Field(default=None, gt=0, description="An OpenML data id.")
    openml_task: int | None = Field(default=None, gt=0, description="An OpenML task id.")
    openml_suite: int | None = Field(default=None, gt=0, description="An OpenML suite id.")
    uci: int | None = Field(default=None, gt=0, description="A UCI data set id.")
    uci121: str | None = Field(default=None, description="A set of Fernández-Delgado's benchmark.")
    talent: str | None = Field(default=None, description="A set of the TALENT benchmark.")
    proben1: str | None = Field(default=None, description="A PROBEN1 set's name.")
    url: str | None = Field(default=None, description="The address of a table's file.")
    path: Path | None = Field(default=None, description="A local table's file.")

    test_path: Path | None = Field(default=None, description="A local file of rows to test on.")
    tasks: bool = Field(default=False, description="Whether to take a suite's tasks, not its sets.")
    params: dict[str, Any] = Field(default={}, description="A generator's settings.")
    sha256: str | None = Field(default=None, description="The checksum the source must have.")

    target: str | None = Field(default=None, description="The column to predict.")
    task: Literal["classification", "regression"] | None = Field(
        default=None, description="Whether the target holds classes or a number."
    )
    drop: tuple[str, ...] = Field(default=(), description="Columns to leave out.")
    use: tuple[str, ...] = Field(
        default=(), description="Columns to keep that would be left out or stopped at."
    )
    nominal: tuple[str, ...] = Field(default=(), description="Columns whose numbers are codes.")
    as_written: tuple[str, ...] = Field(
        default=(), description="Columns whose spellings stay apart, and whose -999 is a number."
    )
    folds: str | None = Field(default=None, description="The column naming each row's test fold.")
    groups: str | bool | None = Field(
        default=None,
        description="The column naming each row's group; false for no groups; true to find them.",
    )
    order: str | None = Field(default=None, description="The column of each row's date or time.")
    missing: tuple[str, ...] | None = Field(default=None, description="More marks of no value.")
    dates: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="The order of day, month and year."
    )
    weights: bool = Field(default=True, description="Whether the rows' weights in a file count.")
    allow_shift: bool = Field(
        default=False, description="Whether the test file may lie outside the training range."
    )

    header: bool | None = Field(default=None, description="Whether a row names the columns.")
    separator: str | None = Field(default=None, description="The character between fields.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str | None = Field(default=None, description="The text encoding.")
    sheet: str | None = Field(default=None, description="The sheet of an xlsx workbook.")
    hidden_rows: Literal["read", "skip"] | None = Field(
        default=None, description="What to do with a workbook's hidden rows."
    )
    transpose: bool = Field(default=False, description="Whether the samples are in columns.")

    @property
    def source(self) -> str:
        """The source key that is set."""
        return next(key for key in SOURCE_KEYS if getattr(self, key) is not None)

    @property
    def is_published(self) -> bool:
        """Whether others have published results on these columns, which then stay as they are."""
        return self.source not in ("path", "url")

    @property
    def roles(self) -> dict[str, str]:
        """The columns that are named for a job, and so are no features, by their key."""
        return {key: name for key in _ROLE_KEYS if isinstance(name := getattr(self, key), str)}

    @property
    def files(self) -> dict[str, Path]:
        """The local files, by their key."""
        return {key: file for key in CHECKSUM_KEYS if (file := getattr(self, key)) is not None}

    @field_validator("openml", "openml_task", "openml_suite", "uci", mode="before")
    @classmethod
    def _check_id(cls, value: object) -> object:
        if isinstance(value, bool) or (isinstance(value, str) and not value.strip().isdecimal()):
            raise ValueError(f"Give the number in the address of the set's page, not {value!r}.")
        return value

    @field_validator("builtin")
    @classmethod
    def _check_builtin(cls, name: str | None) -> str | None:
        known = [*BUNDLED, *GENERATORS]
        if name is not None and name not in known:
            raise ValueError(f"There is no builtin set {name!r}. {suggest(name, known)}")
        return name

    @field_validator("proben1", "uci121", "talent")
    @classmethod
    def _check_listed(cls, name: str | None, info: ValidationInfo) -> str | None:
        title, sets = _CATALOGUES[str(info.field_name)]
        if name is not None and name not in sets():
            raise ValueError(f"There is no {title} set {name!r}. {suggest(name, sets())}")
        return name

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError(
                    f"{url!r} is not an http:// or https:// address. For a local file use `path`."
                )
        return url

    @field_validator("sha256")
    @classmethod
    def _check_sha256(cls, checksum: str | None) -> str | None:
        if checksum is None:
            return None
        if not re.fullmatch(r"[0-9a-fA-F]{64}", checksum):
            raise ValueError("A SHA-256 checksum is 64 hexadecimal digits, as sha256sum prints.")
        return checksum.lower()

    @field_validator(*_ROLE_KEYS, "sheet", mode="before")
    @classmethod
    def _as_role(cls, value: object, info: ValidationInfo) -> object:
        return (
            value
            if isinstance(value, bool) and info.field_name == "groups"
            else cls._as_name(value)
        )

    @classmethod
    def _as_name(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("YAML reads yes, no, on and off as true or false. Put it in quotes.")
        if isinstance(value, float):  # 1.10 and 1.1 may be two columns.
            raise ValueError(f"YAML reads this name as the number {value}. Put it in quotes.")
        return str(value) if isinstance(value, int) else value

    @field_validator("drop", "use", "nominal", "as_written", "missing", mode="before")
    @classmethod
    def _as_names(cls, value: object, info: ValidationInfo) -> object:
        if value is None:
            return None
        names = value if isinstance(value, list | tuple) else [value]
        if info.field_name == "missing":  # Numeric marks are compared as numbers.
            names = [str(one) if isinstance(one, float) else one for one in names]
        return [cls._as_name(one) for one in names]

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, separator: str | None) -> str | None:
        if separator == r"\t":  # YAML expands it inside double quotes only
            return "\t"
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError('The separator is one character, such as ",", ";", "\\t" or " ".')
        return separator

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except LookupError:
            raise ValueError(
                f"There is no text encoding {encoding!r}. Usual ones are utf-8, cp1252 and utf-16."
            ) from None
        return encoding

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        sources = [key for key in SOURCE_KEYS if getattr(self, key) is not None]
        if len(sources) != 1:
            found = f" Found {' and '.join(sources)}." if sources else ""
            raise ValueError(f"Give exactly one source of: {', '.join(SOURCE_KEYS)}.{found}")
        if self.sha256 and self.source in ("builtin", "openml_suite", "uci121", "talent"):
            raise ValueError(f"`sha256` checks one file, so it does not go with `{self.source}`.")
        if self.proben1 and self.sha256 not in (None, PROBEN1_SHA256[self.proben1]):
            raise ValueError(
                f"Checksum mismatch: PROBEN1's {self.proben1} has sha256 "
                f"{PROBEN1_SHA256[self.proben1]}, and is always checked. Remove `sha256`."
            )
        for key in _READING_KEYS:
            is_set = getattr(self, key) != DataSpec.model_fields[key].default
            if is_set and self.is_published:
                raise ValueError(f"`{key}` goes with `path` or `url`, not with `{self.source}`.")
        if self.tasks and not self.openml_suite:
            raise ValueError("`tasks` goes with `openml_suite`. For one task, use `openml_task`.")
        if self.target and (self.openml_task or self.tasks):
            raise ValueError("A task names its own target. For another, take the set by `openml`.")
        if self.test_path and self.openml_suite:
            raise ValueError("`test_path` tests one data set, so it does not go with a suite.")
        for key in ("test_path", "order"):
            if self.folds and getattr(self, key):
                raise ValueError(f"`folds` and `{key}` each give the splits. Keep one.")
        for key, column in self.roles.items():
            if column in self.drop:
                raise ValueError(f"{column!r} is the `{key}` column. Take it out of `drop`.")
            if key != "target" and column == self.target:
                raise ValueError(f"{column!r} cannot be both `target` and `{key}`.")
        if self.params:
            self._check_params()
        return self

    def _check_params(self) -> None:
        if self.builtin not in GENERATORS:
            raise ValueError(f"`params` goes with a builtin generator: {', '.join(GENERATORS)}.")
        generator = GENERATORS[self.builtin]
        for key in self.params:
            if key not in generator.model_fields:
                hint = suggest(key, generator.model_fields)
                raise ValueError(f"{self.builtin} has no setting {key!r}. {hint}")
        try:
            generator(**self.params)
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(f"`params.{first['loc'][0]}`: {first['msg']}.") from None
