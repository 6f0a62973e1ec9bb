"""An experiment: one method on one data set, with every setting that its cells depend on.

A result's fingerprint covers the code that its fit imports. Fits import this module and never the
study file's model, so that a new key or preset there redoes no work.
"""

from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from optifeat.study.cell import variant_params
from optifeat.study.estimators.spec import EstimatorSpec

Scaling = Literal["standard", "minmax", "robust", "none"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="constants")


class Experiment(Settings):
    dataset: str
    method: str
    spec: EstimatorSpec
    dimension_param: str | None
    nested: bool
    scaling: Scaling
    metric: str
    needs_rule: bool = False
    embedding_metrics: list[str] = []
    loss_matrix: list[list[float]] | None
    inner_folds: int
    inner_rows: int | None = None
    max_rows: dict[str, int] = {}  # by classifier: the most that its pipeline learns from
    seed: int
    pictured: list[str] = []  # the dimensions whose picture has the training rows too
    # For a closer look. Such cells are never stored.
    probe: Literal["columns", "loadings"] | None = None
    label_shuffle: int = 0

    def at_variant(self, variant: str) -> Self:
        spec = replace(self.spec, params=self.spec.params | variant_params(variant))
        return self.model_copy(update={"spec": spec})
