"""The plan: every fit job of a study, with its fingerprint, made once the data is known."""

import math
from collections.abc import Iterator

from optifeat.errors import InputError, suggest
from optifeat.files import slug
from optifeat.runner.costs import Costs
from optifeat.study.cell import FULL
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.keys import Keys
from optifeat.study.recipes import (
    EVALUATION,
    code_behind,
    dimension_param,
    libraries,
    recipe_digest,
)
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.code_digest import code_digest
from optifeat.study.task import Job, Task

# A job pays a few seconds of imports, and should be short enough to share out and to repeat.
JOB_SECONDS = 120
# Beyond this many, jobs grow longer instead: schedulers cap what one user may queue.
_MOST_JOBS = 3000
MOST_CELLS = 5_000_000

Block = tuple[list[str], list[int]]


def plan_jobs(
    study: Study, keys: Keys, summaries: dict[str, DataSummary], job_seconds: float = JOB_SECONDS
) -> dict[str, Job]:
    """Return the jobs by name: `dataset/method/fingerprint/block`."""
    params = {name: dimension_param(name, method) for name, method in study.methods.items()}
    tasks = [
        make_task(study, dataset, method, param, summary.classes)
        for dataset, summary in summaries.items()
        for method, param in params.items()
    ]
    _check_size(study, tasks, summaries)
    while True:
        blocks = [_blocks(study, task, summaries[task.dataset], job_seconds) for task in tasks]
        if sum(map(len, blocks)) <= max(_MOST_JOBS, 2 * len(tasks)):
            break
        job_seconds *= 1.5
    return {
        name: job
        for task, own_blocks in zip(tasks, blocks, strict=True)
        for name, job in _jobs(study, task, summaries[task.dataset], own_blocks, keys)
    }


def make_task(
    study: Study, dataset: str, method: str, param: str | None, classes: list[str]
) -> Task:
    entry, protocol = study.methods[method], study.protocol_of(dataset)
    return Task(
        dataset=dataset,
        method=method,
        recipe=entry.recipe(method),
        dimension_param=param,
        nested=entry.is_nested(method),
        scaling=study.scaling_of(dataset, method),
        metric=study.metric,
        loss_matrix=loss_matrix(dataset, study.datasets[dataset].loss_matrix, classes),
        inner_folds=protocol.inner_folds,
        seed=protocol.seed,
    )


def loss_matrix(
    dataset: str, losses: dict[str, dict[str, float]] | None, classes: list[str]
) -> list[list[float]] | None:
    if losses is None:
        return None
    for name in sorted(set(losses).union(*losses.values()) - set(classes)):
        raise InputError(
            f"datasets.{dataset}.loss_matrix: there is no class {name!r}. {suggest(name, classes)}"
        )
    return [
        [losses.get(decided, {}).get(true, float(decided != true)) for true in classes]
        for decided in classes
    ]


def _dimensions(study: Study, task: Task) -> list[str]:
    return study.dimensions_of(task.dataset, task.method) if task.dimension_param else [FULL]


def _check_size(study: Study, tasks: list[Task], summaries: dict[str, DataSummary]) -> None:
    cells = sum(
        len(_dimensions(study, task))
        * len(study.classifiers_of(task.method))
        * (summaries[task.dataset].splits + summaries[task.dataset].half_splits)
        for task in tasks
    )
    if cells > MOST_CELLS:
        raise InputError(
            f"The study has {cells:,} cells, and the limit is {MOST_CELLS:,}. "
            "Ask for fewer splits or dimensions, or divide it into several studies."
        )


def _blocks(study: Study, task: Task, data: DataSummary, job_seconds: float) -> list[Block]:
    """Keep cheap work in one block; divide costly work by dimension, then by splits."""
    costs = Costs(study, task, data)
    splits = [*range(data.splits), *range(-1, -data.half_splits - 1, -1)]
    groups = [_dimensions(study, task)]
    # Nested dimensions share one fit, which dividing them would repeat.
    if not task.nested and costs.seconds_per_split(groups[0]) * len(splits) > job_seconds:
        groups = [[dimension] for dimension in groups[0]]
    blocks: list[Block] = []
    for group in groups:
        count = math.ceil(costs.seconds_per_split(group) * len(splits) / job_seconds)
        size = math.ceil(len(splits) / count)
        blocks += [(group, splits[start : start + size]) for start in range(0, len(splits), size)]
    return blocks


def _jobs(
    study: Study, task: Task, data: DataSummary, blocks: list[Block], keys: Keys
) -> Iterator[tuple[str, Job]]:
    costs = Costs(study, task, data)
    fingerprint = _fingerprint(study, task, data)
    folder = f"{slug(task.dataset)}/{slug(task.method)}/{digest(fingerprint)}"
    recipes = {name: c.recipe(name) for name, c in study.classifiers_of(task.method).items()}
    everything = [task.recipe, *recipes.values()]
    whole = Job(
        task=task,
        folder=folder,
        table_key=keys.tables[task.dataset],
        splits_key=keys.splits[task.dataset],
        classifiers=recipes,
        classifier_fingerprints={name: recipe_digest(recipe) for name, recipe in recipes.items()},
        dimensions=[],
        splits=[],
        budget=costs.budget(0),
        code=code_behind(everything),
        libraries=libraries(task.recipe),
        classifier_libraries={name: libraries(recipe) for name, recipe in recipes.items()},
        fingerprint=fingerprint,
        data_digest=data.digest,
    )
    for dimensions, splits in blocks:
        budget = costs.budget(costs.seconds_per_split(dimensions) * len(splits))
        job = whole.model_copy(update={"dimensions": dimensions, "splits": splits[:1]})
        kinds = sorted({job.stored_as(cell) for cell in job.cells()})
        name = f"{folder}/{digest(kinds, splits, budget.limits_key)}"
        yield name, job.model_copy(update={"splits": splits, "budget": budget})


def _fingerprint(study: Study, task: Task, summary: DataSummary) -> dict[str, str]:
    """Digest each thing that the cells depend on, by the name under which a change is told."""
    # Not the number of splits: a longer run starts with the same ones. Nor the settings of inner
    # choices, which are marked on just the cells that make one.
    protocol = study.protocol_of(task.dataset)
    splitting = protocol.model_dump(exclude={"splits", "repeats", "inner_folds"})
    return {
        "the table": summary.digest,
        "the protocol": digest(splitting, study.datasets[task.dataset].max_rows),
        "a setting": digest(task.model_dump(exclude={"recipe", "metric", "inner_folds", "seed"})),
        "the method's parameters, code or libraries": recipe_digest(task.recipe),
        "optifeat's own code or libraries": code_digest([EVALUATION]),
    }
