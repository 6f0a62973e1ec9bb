"""The words that the study file, the plan and the fits share.

A result's fingerprint covers the code that its fit imports. Fits import this module and never the
study file's model, so that a new key or preset there redoes no work.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

PASSTHROUGH = "passthrough"

Scaling = Literal["standard", "minmax", "robust", "none"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")


class Recipe(Settings):
    """How to build an estimator, with any shipped name already looked up."""

    estimator: str
    params: dict[str, JsonValue]
    tune: dict[str, list[JsonValue]]
    python: str | None = None
