"""What a fit job is told: one method on one data set, and the cells to compute."""

from typing import NamedTuple

from optifeat.study.config import Metric, Recipe, Scaling, Settings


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

    def cells(self) -> list[CellKey]:
        """List the cells with the split outermost, since a split's cells share their work."""
        return [
            CellKey(split, dimension, classifier)
            for split in self.splits
            for dimension in self.dimensions
            for classifier in self.classifiers
        ]

    def stored_as(self, cell: CellKey) -> CellKey:
        """Results name a classifier by its fingerprint, so that changing it redoes its cells."""
        return cell._replace(classifier=self.classifier_fingerprints[cell.classifier])
