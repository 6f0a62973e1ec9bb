"""What a fit job is told: one method on one data set, and the cells to compute."""

from typing import NamedTuple

from optifeat.study.cell import AUTO, Metric
from optifeat.study.digests import digest
from optifeat.study.terms import Recipe, Scaling, Settings


class CellKey(NamedTuple):
    split: int
    dimension: str
    classifier: str


class Task(Settings):
    """Every setting that a cell's result depends on, beside the data and its classifier."""

    dataset: str
    method: str
    recipe: Recipe
    dimension_param: str | None
    nested: bool
    scaling: Scaling
    metric: Metric
    loss_matrix: list[list[float]] | None
    inner_folds: int
    seed: int


class Budget(Settings):
    """A job's expected cost and its fits' limits. No sound cell depends on them."""

    seconds: float
    mem_mb: int
    runtime: int
    threads: int
    fit_seconds_limit: float
    fit_mem_mb_limit: int

    @property
    def limits_key(self) -> str:
        return digest(self.fit_seconds_limit, self.fit_mem_mb_limit)[:8]


class Job(Settings):
    task: Task
    # `dataset/method/fingerprint`, under the results folder.
    folder: str
    table_key: str
    splits_key: str
    classifiers: dict[str, Recipe]
    classifier_fingerprints: dict[str, str]
    dimensions: list[str]
    splits: list[int]
    budget: Budget
    # The digest of the estimators' code when the job was planned.
    code: str
    libraries: dict[str, str]  # the versions that the method runs on
    data_digest: str
    # A plan of format 1 lacks these.
    classifier_libraries: dict[str, dict[str, str]] = {}
    fingerprint: dict[str, str] = {}

    def cells(self) -> list[CellKey]:
        """List the cells with the split outermost, since a split's cells share their work."""
        return [
            CellKey(split, dimension, classifier)
            for split in self.splits
            for dimension in self.dimensions
            for classifier in self.classifiers
        ]

    def stored_as(self, cell: CellKey) -> CellKey:
        """Name the classifier by a fingerprint of the settings that only some cells depend on."""
        task, mark = self.task, self.classifier_fingerprints[cell.classifier]
        if cell.dimension == AUTO or task.recipe.tune or self.classifiers[cell.classifier].tune:
            mark = f"{mark} by {task.metric} in {task.inner_folds} folds"
        return cell._replace(classifier=mark)

    def recipes(self) -> list[Recipe]:
        return [self.task.recipe, *self.classifiers.values()]
