from optifeat.runner import batches
from optifeat.runner.workflow import Invocation

invocation = Invocation(workflow, config)
frozen = invocation.frozen
OUT = frozen.layout.root
PLAN = frozen.plan_file


container: invocation.image


def step(wildcards, output):
    """As it takes `output`, its change redoes no work: what a file depends on is in its name."""
    return invocation.step


def environment(wildcards):
    return invocation.environment


def tables(keys):
    return [frozen.layout.table(key) for key in sorted(set(keys))]


def all_results(wildcards):
    checkpoints.plan.get()
    plan = frozen.plan
    exhibits = [frozen.layout.computed_exhibits(plan.exhibits_key)] if plan.exhibits_key else []
    return [OUT / f"work/batches/{batch}.done" for batch in plan.batches] + exhibits


def batch(wildcards):
    return frozen.plan.batch(wildcards.batch)


def planned_jobs():
    return frozen.plan.jobs.values() if PLAN.exists() else []


def fit_mem_mb(wildcards, attempt):
    invocation.warn_if_capped(batch(wildcards), "mem_mb")
    return batches.fit_mem_mb(batch(wildcards), attempt)


def fit_runtime(wildcards, attempt):
    invocation.warn_if_capped(batch(wildcards), "runtime")
    return batches.fit_runtime(batch(wildcards), attempt)


def growing(base, per_cell=0):
    """A resource that follows the study's size, and doubles on each retry."""
    return lambda wildcards, attempt: batches.grown(
        base + per_cell * sum(job.n_cells for job in planned_jobs()), attempt
    )


def like_the_largest_job(resource):
    """For a refit of whichever pipeline wins, with the table's shuffled copies beside it."""
    return lambda wildcards, attempt: batches.grown(
        2 * max((getattr(job.budget, resource) for job in planned_jobs()), default=1), attempt
    )
