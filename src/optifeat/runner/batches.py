"""Gathering small jobs into the batches that Snakemake runs, so that they share one start-up."""

from collections import defaultdict

from optifeat.files import slug
from optifeat.runner.plan import JOB_SECONDS
from optifeat.study.config.model import Study
from optifeat.study.digests import digest
from optifeat.study.recipes import import_paths
from optifeat.study.task import Job

# The cost of a stranger's method is a guess, and a wrong one must not pile up without end.
_MOST_JOBS = 16
# Importing any other package might change the fits that follow it in the same process.
_FAMILIAR = ("optifeat.", "sklearn.")

Batch = dict[str, Job]


def batch_jobs(study: Study, jobs: dict[str, Job]) -> dict[str, list[str]]:
    """Return job names by batch, `method/digest`. A batch's jobs share limits and resources."""
    batches = _joined_across_methods(study, _by_method(study, jobs))
    return {f"{slug(_method(batch))}/{digest(list(batch))}": list(batch) for batch in batches}


def _by_method(study: Study, jobs: dict[str, Job]) -> list[Batch]:
    batches: dict[str, list[Batch]] = {method: [] for method in study.methods}
    for name, job in sorted(jobs.items(), key=lambda item: item[1].budget.seconds):
        own = batches[job.task.method]
        joined = own[-1] | {name: job} if own else {}
        is_small = len(joined) <= _MOST_JOBS and batch_seconds(joined) <= JOB_SECONDS
        if own and is_small and study.methods[job.task.method].resources.runtime is None:
            own[-1] = joined
        else:
            own.append({name: job})
    return [batch for own in batches.values() for batch in own]


def _joined_across_methods(study: Study, batches: list[Batch]) -> list[Batch]:
    """Join brief batches, up to half the longest: more would delay a run with cores to spare."""
    most_seconds = min(max(map(batch_seconds, batches), default=0), JOB_SECONDS) / 2
    alone: list[Batch] = []
    by_needs: dict[object, list[Batch]] = defaultdict(list)
    for batch in sorted(batches, key=batch_seconds):
        resources = study.methods[_method(batch)].resources
        if resources.runtime is not None or not all(map(_is_familiar, batch.values())):
            alone.append(batch)
            continue
        alike = by_needs[resources, study.limits_of(_method(batch))]
        if alike and batch_seconds(alike[-1]) + batch_seconds(batch) <= most_seconds:
            alike[-1] |= batch
        else:
            alike.append(batch)
    return alone + [batch for alike in by_needs.values() for batch in alike]


def _is_familiar(job: Job) -> bool:
    return all(
        recipe.python is None and all(path.startswith(_FAMILIAR) for path in import_paths(recipe))
        for recipe in job.recipes()
    )


def _method(batch: Batch) -> str:
    return next(iter(batch.values())).task.method


def batch_seconds(batch: Batch) -> float:
    return sum(job.budget.seconds for job in batch.values())
