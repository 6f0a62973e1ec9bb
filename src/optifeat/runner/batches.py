"""Gathering small jobs into the batches that Snakemake runs, so that they share one start-up."""

from optifeat.files import slug
from optifeat.study.config import Study
from optifeat.study.digests import digest
from optifeat.study.plan import JOB_SECONDS
from optifeat.study.task import Job

# The cost of a stranger's method is a guess, and a wrong one must not pile up without end.
_MOST_JOBS = 16


def batch_jobs(study: Study, jobs: dict[str, Job]) -> dict[str, list[str]]:
    """Return job names by batch, `method/digest`. One method's jobs share limits and resources."""
    batches: dict[str, list[list[str]]] = {method: [] for method in study.methods}
    for name, job in sorted(jobs.items(), key=lambda item: item[1].budget.seconds):
        own = batches[job.task.method]
        joined = [*own[-1], name] if own else []
        has_own_runtime = study.methods[job.task.method].resources.runtime is not None
        seconds = sum(jobs[member].budget.seconds for member in joined)
        if own and len(joined) <= _MOST_JOBS and seconds <= JOB_SECONDS and not has_own_runtime:
            own[-1] = joined
        else:
            own.append([name])
    return {
        f"{slug(method)}/{digest(names)}": names for method, own in batches.items() for names in own
    }
