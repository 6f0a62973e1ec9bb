"""The plan: every fit job of a study, with its fingerprint, made once the data is known."""

import math

from optifeat.errors import InputError, suggest
from optifeat.files import slug
from optifeat.study.building import dimension_param, import_paths
from optifeat.study.code_digest import code_digest
from optifeat.study.config import AUTO, FULL, Entry, Recipe, Study
from optifeat.study.digests import digest
from optifeat.study.split_file import DataSummary
from optifeat.study.task import Job, Task

# A job pays a few seconds of imports, and should be short enough to share out and to repeat.
_JOB_SECONDS = 120
_TYPICAL_AUTO_WIDTHS = 8


def plan_jobs(
    study: Study,
    summaries: dict[str, DataSummary],
    table_keys: dict[str, str],
    split_keys: dict[str, str],
) -> dict[str, Job]:
    """Return the jobs by name: `dataset/method/fingerprint/block`."""
    jobs = {}
    params = {name: dimension_param(name, method) for name, method in study.methods.items()}
    for dataset, summary in summaries.items():
        for method, param in params.items():
            task = _task(study, dataset, method, param, summary)
            fingerprint = _fingerprint(study, task, summary)
            folder = f"{slug(dataset)}/{slug(method)}/{fingerprint}"
            recipes = {name: c.recipe(name) for name, c in study.classifiers_of(method).items()}
            marks = {name: _recipe_digest(recipe) for name, recipe in recipes.items()}
            for dimensions, splits in _blocks(study, task, summary):
                block = digest(sorted(set(marks.values())), dimensions, splits)
                jobs[f"{folder}/{block}"] = Job(
                    task=task,
                    folder=folder,
                    table_key=table_keys[dataset],
                    splits_key=split_keys[dataset],
                    classifiers=recipes,
                    classifier_fingerprints=marks,
                    dimensions=dimensions,
                    splits=splits,
                )
    return jobs


def _task(study: Study, dataset: str, method: str, param: str | None, data: DataSummary) -> Task:
    entry, protocol = study.methods[method], study.protocol_of(dataset)
    return Task(
        dataset=dataset,
        method=method,
        recipe=entry.recipe(method),
        dimension_param=param,
        nested=entry.is_nested(method),
        scaling=study.scaling_of(dataset, method),
        metric=study.metric,
        loss_matrix=_loss_matrix(dataset, study.datasets[dataset].loss_matrix, data.classes),
        inner_folds=protocol.inner_folds,
        seed=protocol.seed,
    )


def _loss_matrix(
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


def _fingerprint(study: Study, task: Task, summary: DataSummary) -> str:
    # Not the number of splits: a longer run starts with the same ones.
    protocol = study.protocol_of(task.dataset).model_dump(exclude={"splits", "repeats"})
    return digest(
        summary.digest,
        protocol,
        study.datasets[task.dataset].max_rows,
        task.model_dump(),
        _recipe_digest(task.recipe),
        code_digest(["optifeat.study.evaluation"]),
    )


def _recipe_digest(recipe: Recipe) -> str:
    return digest(recipe.model_dump(), code_digest(import_paths(recipe)))


def _blocks(study: Study, task: Task, data: DataSummary) -> list[tuple[list[str], list[int]]]:
    """Keep cheap work in one block; divide costly work by dimension, then by splits."""
    dimensions = study.dimensions_of(task.dataset, task.method) if task.dimension_param else [FULL]
    groups = [dimensions]
    # Nested dimensions share one fit, which dividing them would repeat.
    if not task.nested and _seconds(study, task, data, dimensions) > _JOB_SECONDS:
        groups = [[dimension] for dimension in dimensions]
    blocks = []
    for group in groups:
        count = math.ceil(_seconds(study, task, data, group) / _JOB_SECONDS)
        size = math.ceil(data.splits / count)
        for start in range(0, data.splits, size):
            blocks.append((group, list(range(start, min(start + size, data.splits)))))
    return blocks


def _seconds(study: Study, task: Task, data: DataSummary, dimensions: list[str]) -> float:
    """Guess the time that these dimensions take over all splits."""

    def one_fit(name: str, entry: Entry) -> float:
        pairs = (data.rows * (1 - data.test_fraction)) ** 2
        return 0.01 + 2e-7 * data.rows * data.columns + entry.preset(name).seconds_per_pair * pairs

    def choices(recipe: Recipe) -> int:
        return math.prod(len(values) for values in recipe.tune.values())

    def fits(candidates: int) -> float:
        return 1 if candidates == 1 else 1 + candidates * task.inner_folds / 2

    widths = [_TYPICAL_AUTO_WIDTHS if dimension == AUTO else 1 for dimension in dimensions]
    tried = [width * choices(task.recipe) for width in widths]
    transforms = [fits(count) for count in tried]
    if task.nested:
        transforms = [fits(choices(task.recipe) * min(max(widths), 2))]
    seconds = sum(transforms) * one_fit(task.method, study.methods[task.method])
    for name, entry in study.classifiers_of(task.method).items():
        grid = choices(entry.recipe(name))
        seconds += sum(fits(count * grid) for count in tried) * one_fit(name, entry)
    return seconds * data.splits
