"""The plan: a study's cells as jobs. It is made once the data is known, and stored."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, ConfigDict

from optifeat.errors import InputError, about
from optifeat.files import slug, write_text
from optifeat.replications import fits_module
from optifeat.runner.costs import Budget, Costs
from optifeat.study.cell import (
    AUTO,
    FULL,
    MOST_CLASSES,
    NEEDS_CLASSES,
    NOT_APPLICABLE,
    PICTURED_SPLIT,
    SKIPPED,
    STOPPED,
    Axes,
    CellKey,
    CellResult,
    cell_keys,
    count_keys,
)
from optifeat.study.config.experiments import dimension_param, make_experiment, summarised_target
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.experiment import Experiment, Settings
from optifeat.study.splits.split_file import DataSummary, Splits, read_summary, write_splits
from optifeat.study.store.code_digest import code_digest
from optifeat.study.store.fingerprints import (
    FileKeys,
    code_behind,
    fingerprint,
    libraries,
    spec_digest,
)
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import Record
from optifeat.study.store.result_files import result_files
from optifeat.study.targets import target_of

if TYPE_CHECKING:
    from optifeat.data.table import Table

# A job pays a few seconds of imports, and should be short enough to share out and to repeat.
JOB_SECONDS = 120
# Beyond this many, jobs grow longer instead: schedulers cap what one user may queue.
_MOST_JOBS = 3000
MOST_CELLS = 5_000_000


class Job(Settings):
    """Some cells of one experiment, and all that is needed to compute and store them."""

    experiment: Experiment
    classifiers: dict[str, EstimatorSpec]
    axes: Axes
    budget: Budget
    table_key: str
    splits_key: str
    # `dataset/method/fingerprint`, under the results folder.
    folder: str
    fingerprint: dict[str, str] = {}
    classifier_fingerprints: dict[str, str]
    skipped_classifiers: list[str] = []
    max_splits: dict[str, int] = {}  # by classifier
    applies: bool = True  # to this kind of target. If not, no classifier is fitted.
    # The digest of the estimators' code when the job was planned.
    code: str
    # These are stored with the results.
    data_digest: str
    libraries: dict[str, str]
    classifier_libraries: dict[str, dict[str, str]] = {}

    @property
    def n_cells(self) -> int:
        return count_keys(self.axes)

    def cells(self) -> list[CellKey]:
        return cell_keys(self.axes)

    def cells_to_fit(self) -> list[CellKey]:
        return [key for key in self.cells() if self._unfitted(key) is None]

    def result_of(self, key: CellKey, stored: dict[CellKey, CellResult]) -> CellResult | None:
        return self._unfitted(key) or stored.get(self.stored_as(key))

    def _unfitted(self, key: CellKey) -> CellResult | None:
        """None is stored, so that lifting a skip has the cell fitted, or shows its score."""
        if not self.applies:
            return CellResult(NOT_APPLICABLE, NEEDS_CLASSES)
        if key.classifier in self.skipped_classifiers:
            return CellResult(SKIPPED, "the study file skips it on this data set")
        if (most := self.max_splits.get(key.classifier)) and not 0 <= key.split < most:
            return CellResult(STOPPED)
        return None

    def stored_as(self, key: CellKey) -> CellKey:
        """Name the classifier by a fingerprint of the settings that only some cells depend on."""
        experiment, name = self.experiment, self.classifier_fingerprints[key.classifier]
        is_tuned = experiment.spec.tune or self.classifiers[key.classifier].tune
        if key.dimension == AUTO or key.variant or is_tuned:
            name = f"{name} by {experiment.metric} in {experiment.inner_folds} folds"
        if key.split == PICTURED_SPLIT and key.dimension in experiment.pictured:
            name = f"{name} with a picture"
        if most := experiment.max_rows.get(key.classifier):
            name = f"{name} on {most} rows"
        return key._replace(classifier=name)

    def specs(self) -> list[EstimatorSpec]:
        return [self.experiment.spec, *self.classifiers.values()]


class Plan(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    record: Record
    jobs: dict[str, Job]
    # The jobs that were unfinished at planning, as Snakemake will run them.
    batches: dict[str, list[str]]
    table_keys: dict[str, str]
    exhibits_key: str | None

    def batch(self, name: str) -> dict[str, Job]:
        return {job: self.jobs[job] for job in self.batches[name]}

    def stored_files(self, layout: Layout) -> list[Path]:
        """List the tables and splits, and the results that the jobs' folders hold so far."""
        folders = {job.folder for job in self.jobs.values()}
        return sorted(
            {*map(layout.table, self.table_keys.values())}
            | {layout.splits(job.splits_key) for job in self.jobs.values()}
            | {file for folder in folders for file in layout.cells(folder).glob("*.parquet")}
        )


def stored_cells(layout: Layout, jobs: list[Job]) -> dict[CellKey, CellResult]:
    """Return the results that there are of one experiment's jobs."""
    stored: dict[CellKey, CellResult] = {}
    for file in result_files(layout.cells(jobs[0].folder), jobs[0].budget.limits_key):
        stored |= file.results()
    keys = (key for job in jobs for key in job.cells())
    return {key: result for key in keys if (result := jobs[0].result_of(key, stored))}


def write_plan(plan: Plan, path: Path) -> None:
    # Going back to earlier settings must plan afresh, or the latest tables would pass for theirs.
    for other in path.parent.glob("*.json"):
        other.unlink()
    write_text(path, plan.model_dump_json())


def read_plan(path: Path) -> Plan:
    try:
        return Plan.model_validate(json.loads(path.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path} is missing or damaged. Run the study again.") from None


def exhibits_key(study: Study, keys: FileKeys) -> str | None:
    """The digest behind a replicated paper's illustrations, which need fits of their own."""
    if (paper := study.report.paper) is None:
        return None
    return digest(paper, keys.tables, study.protocol.seed, code_digest([fits_module(paper)]))


def splits_of(study: Study, name: str, table: "Table") -> tuple[Splits, DataSummary]:
    from optifeat.study.single_column import best_single_column
    from optifeat.study.splits.make import make_splits

    dataset = study.datasets[name]
    if not dataset.takes_given_splits:
        table = replace(table, given_splits=None)
    protocol = study.protocol_of(name)
    splits, data = make_splits(name, table, protocol, dataset.max_rows, study.needs_halves)
    target = target_of(table.labels, None)
    if centres := [
        own for k in range(data.splits) if (own := target.centres(table.labels[splits.rows(k)[0]]))
    ]:
        splits = replace(splits, centres=np.array(centres))
    if study.has_details(name) and len(data.classes) <= MOST_CLASSES:
        column, scores = best_single_column(table, splits, data.splits)
        splits = replace(splits, best_column=column, column_scores=np.concatenate(scores))
    return splits, data


def split_all(study: Study, keys: FileKeys, layout: Layout) -> dict[str, DataSummary]:
    """Split each table that is newer than its splits, and name every one that cannot be split."""
    # Imported here, since a fit job reads the plan and should not load scikit-learn for that.
    from optifeat.data.table import read_table

    errors = []
    for name in study.datasets:
        table, target = layout.table(keys.tables[name]), layout.splits(keys.splits[name])
        if target.exists() and target.stat().st_mtime_ns >= table.stat().st_mtime_ns:
            continue
        try:
            with about(f"datasets.{name}"):
                write_splits(target, *splits_of(study, name, read_table(table)))
        except InputError as error:
            errors.append(str(error))
    if errors:
        raise InputError("\n".join(errors))
    return {name: read_summary(layout.splits(keys.splits[name])) for name in study.datasets}


def plan_jobs(
    study: Study,
    keys: FileKeys,
    summaries: dict[str, DataSummary],
    job_seconds: float = JOB_SECONDS,
) -> dict[str, Job]:
    """Return the jobs by name: `dataset/method/fingerprint/digest`."""
    targets = {
        name: summarised_target(name, data, study.datasets[name].loss_matrix)
        for name, data in summaries.items()
    }
    views = {target.task: study.for_task(target.task) for target in targets.values()}
    params = {
        (task, name): dimension_param(name, method)
        for task, view in views.items()
        for name, method in view.methods.items()
    }
    experiments = []
    for dataset, target in targets.items():
        view = views[target.task]
        for method in view.methods:
            experiment = make_experiment(view, dataset, method, params[target.task, method], target)
            experiments.append(_whole_experiment(view, keys, experiment, summaries[dataset]))
    if (n_cells := sum(job.n_cells for job, _ in experiments)) > MOST_CELLS:
        raise InputError(
            f"The study has {n_cells:,} cells, and the limit is {MOST_CELLS:,}. "
            "Ask for fewer splits or dimensions, or divide it into several studies."
        )
    while True:
        parts = [
            (job, costs, a) for job, costs in experiments for a in _divided(job, costs, job_seconds)
        ]
        if len(parts) <= max(_MOST_JOBS, 2 * len(experiments)):
            break
        job_seconds *= 1.5
    jobs = (
        job.model_copy(update={"axes": axes, "budget": costs.budget(axes)})
        for job, costs, axes in parts
    )
    return {f"{job.folder}/{digest(job.model_dump())}": job for job in jobs}


def _whole_experiment(
    study: Study, keys: FileKeys, experiment: Experiment, data: DataSummary
) -> tuple[Job, Costs]:
    axes = study.axes_of(experiment.dataset, experiment.method)
    axes["split"] = [*range(data.splits), *range(-1, -data.half_splits - 1, -1)]
    if experiment.dimension_param is None:
        axes["dimension"] = [FULL]
    costs, classifiers = Costs(study, experiment, data), study.classifier_specs(experiment.method)
    applies = bool(data.classes) or study.methods[experiment.method].takes_a_number(
        experiment.method
    )
    skipped = study.skipped_classifiers(experiment.dataset, experiment.method)
    parts = fingerprint(study, experiment, data.digest)
    job = Job(
        experiment=experiment,
        classifiers=classifiers,
        axes=axes,
        budget=costs.budget(axes),
        table_key=keys.tables[experiment.dataset],
        splits_key=keys.splits[experiment.dataset],
        folder=f"{slug(experiment.dataset)}/{slug(experiment.method)}/{digest(parts)}",
        fingerprint=parts,
        classifier_fingerprints={name: spec_digest(spec) for name, spec in classifiers.items()},
        skipped_classifiers=skipped if applies else list(classifiers),
        applies=applies,
        max_splits=study.caps_of(experiment.method, "max_splits"),
        code=code_behind([experiment.spec, *classifiers.values()]),
        data_digest=data.digest,
        libraries=libraries(experiment.spec),
        classifier_libraries={name: libraries(spec) for name, spec in classifiers.items()},
    )
    return job, costs


def _divided(job: Job, costs: Costs, job_seconds: float) -> Iterator[Axes]:
    """Keep cheap work in one job; divide costly work by dimension, then by splits."""
    parts, splits = [job.axes], job.axes["split"]
    # Nested dimensions share one fit, which dividing them would repeat.
    if not job.experiment.nested and costs.seconds(job.axes) > job_seconds:
        parts = [job.axes | {"dimension": [dimension]} for dimension in job.axes["dimension"]]
    for axes in parts:
        size = math.ceil(len(splits) / math.ceil(costs.seconds(axes) / job_seconds))
        for start in range(0, len(splits), size):
            yield axes | {"split": splits[start : start + size]}
