"""Batches: small jobs gathered to share one start-up, and what each asks of the scheduler."""

import math
import re
from collections import defaultdict
from typing import Any, NamedTuple

from optifeat.files import slug
from optifeat.runner.costs import IDLE_MB, TIME_MARGIN
from optifeat.runner.plan import JOB_SECONDS, Job
from optifeat.study.config.model import Study
from optifeat.study.digests import digest

RETRIES = 2
# A job gives up on a dimension after this many timeouts in a row, once they add up to this long.
GIVE_UP_TIMEOUTS = 3
GIVE_UP_SECONDS = 600
_MOST_HANGING_SECONDS = 5400
# The cost of a stranger's method is a guess, and a wrong one must not pile up without end.
_MOST_JOBS = 16
_JOBS_PER_CORE, _SHORTEST_SECONDS = 2, 8
# Importing any other package might change the fits that follow it in the same process.
_FAMILIAR = ("optifeat.", "sklearn.")
_IMPORTING_OTHERS = "optifeat.peers."

Batch = dict[str, Job]


def seconds_to_share(jobs: dict[str, Job], cores: int) -> float:
    """Return a length of job at which a short run keeps its cores busy to the end."""
    if cores == 1:
        return JOB_SECONDS
    return min(max(batch_seconds(jobs) / (_JOBS_PER_CORE * cores), _SHORTEST_SECONDS), JOB_SECONDS)


def batch_jobs(
    study: Study, jobs: dict[str, Job], job_seconds: float = JOB_SECONDS
) -> dict[str, list[str]]:
    """Return job names by batch, `method/digest`. A batch's jobs share limits and resources."""
    batches = _joined_across_methods(study, _by_method(study, jobs, job_seconds), job_seconds)
    return {f"{slug(_method(batch))}/{digest(list(batch))}": list(batch) for batch in batches}


def _by_method(study: Study, jobs: dict[str, Job], job_seconds: float) -> list[Batch]:
    batches: dict[str, list[Batch]] = {method: [] for method in study.methods}
    for name, job in sorted(jobs.items(), key=lambda item: item[1].budget.seconds):
        own = batches[job.experiment.method]
        joined = own[-1] | {name: job} if own else {}
        is_small = len(joined) <= _MOST_JOBS and batch_seconds(joined) <= job_seconds
        if own and is_small and study.methods[job.experiment.method].resources.runtime is None:
            own[-1] = joined
        else:
            own.append({name: job})
    return [batch for own in batches.values() for batch in own]


def _joined_across_methods(study: Study, batches: list[Batch], job_seconds: float) -> list[Batch]:
    """Join brief batches, up to half the longest: more would delay a run with cores to spare."""
    most_seconds = min(max(map(batch_seconds, batches), default=0), job_seconds) / 2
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
        spec.python is None
        and all(path.startswith(_FAMILIAR) for path in spec.import_paths)
        and not spec.estimator.startswith(_IMPORTING_OTHERS)
        for spec in job.specs()
    )


def first_job(batch: Batch) -> Job:
    """It stands for all in its limits and threads."""
    return next(iter(batch.values()))


def _method(batch: Batch) -> str:
    return first_job(batch).experiment.method


def batch_seconds(batch: Batch) -> float:
    return sum(job.budget.seconds for job in batch.values())


def grown(amount: float, attempt: int) -> int:
    return math.ceil(amount * 2 ** (attempt - 1))


def fit_mem_mb(batch: Batch, attempt: int) -> int:
    """The last try is granted more than a fit may use, so that our limit acts first."""
    limit = first_job(batch).budget.fit_mem_mb_limit
    last_resort = limit * 1.1 + IDLE_MB if attempt > RETRIES else 0
    return max(
        grown(max(job.budget.mem_mb for job in batch.values()), attempt), math.ceil(last_resort)
    )


def fit_runtime(batch: Batch, attempt: int) -> int:
    """The last try is granted the minutes that hanging fits cost before they are given up."""
    *shorter, longest = sorted(
        (job.budget for job in batch.values()), key=lambda budget: budget.seconds
    )
    minutes = longest.runtime + TIME_MARGIN * sum(budget.seconds for budget in shorter) / 60
    limit = longest.fit_seconds_limit
    hanging = limit * sum(job.n_cells for job in batch.values()) if attempt > RETRIES else 0
    # A partition refuses a job that asks for too long. Stored timeouts are not waited for twice.
    hanging = min(hanging, max(GIVE_UP_TIMEOUTS * limit, _MOST_HANGING_SECONDS))
    return grown(minutes, attempt) + math.ceil(hanging / 60)


class Placement(NamedTuple):
    """Where some methods' batches run."""

    rule: str
    batch_pattern: str
    resources: dict[str, Any]


def placements(study: Study) -> list[Placement]:
    """Return the scheduler's default place first, then each partition and GPU that is asked for."""
    methods_by_place: dict[tuple[str | None, int], list[str]] = {(None, 0): []}
    for name, method in study.methods.items():
        place = method.resources.partition, method.resources.gpu
        methods_by_place.setdefault(place, []).append(slug(name))
    return [
        Placement(
            f"fit_{methods[0].replace('-', '_')}" if partition or gpu else "fit",
            f"(?:{'|'.join(map(re.escape, methods))})/[^/]+",
            # Executors name a partition differently, and ignore the names of others.
            ({"partition": partition, "slurm_partition": partition} if partition else {})
            | ({"gpu": gpu} if gpu else {}),
        )
        for (partition, gpu), methods in methods_by_place.items()
    ]
