import sys

from optifeat.runner import batches, partitions, step_client
from optifeat.runner.workflow import load_run

study_run = load_run(
    config,
    workflow.configfiles,
    workflow.config_settings.config,
    workflow.is_main_process,
    workflow.output_settings.dryrun,
)
OUT = study_run.layout.root
PLAN = OUT / f"work/plans/{study_run.plan_key}.json"
# Each rule runs one function of runner/steps.py.
STEP = [sys.executable, "-P", step_client.__file__]
# A submitted job reads these rules too. Were it to try again itself, it would do so inside the
# allocation that it has just outgrown.
RETRIES = batches.RETRIES if workflow.is_main_process else 0


def untracked(value):
    """A parameter whose change redoes no work, as for any function that takes `output`.

    What a file depends on is already in its name, and a moved folder or a new mirror is no change.
    """
    return lambda wildcards, output: value


def environment(wildcards):
    """The one that environment.yml creates. Naming it unasked would make Snakemake call conda."""
    return "optifeat" if workflow.deployment_settings.deployment_method else None


def drop_default_rate_limit():
    """Keep a limit that the user set, but not Snakemake's own 100 jobs a second.

    Under any limit, each finished job makes the scheduler look at all waiting jobs once more per
    second, for good. After 100 jobs that took about half a core.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def tables(keys):
    return [OUT / f"work/data/{key}.parquet" for key in sorted(set(keys))]


def all_results(wildcards):
    checkpoints.plan.get()
    plan = study_run.plan
    exhibits = [OUT / f"work/exhibits/{plan.exhibits_key}.json"] if plan.exhibits_key else []
    return [OUT / f"work/batches/{batch}.done" for batch in plan.batches] + exhibits


def batch(wildcards):
    return study_run.plan.batch(wildcards.batch)


def default_partition():
    """The user's, as typed. A formula names no known partition, and so caps nothing."""
    given = workflow.get_rule("fit").resources.get("slurm_partition")
    name = given.raw if given.is_evaluable() else given.value
    return None if name is None else str(name).strip("'\"")


def granted(resource, amount, jobs=None):
    if workflow.is_main_process and getattr(workflow.executor_plugin, "name", "") == "slurm":
        partitions.ask_slurm(default_partition())
    return study_run.granted(resource, amount, jobs)


def fit_mem_mb(wildcards, attempt):
    return granted("mem_mb", batches.fit_mem_mb(batch(wildcards), attempt), batch(wildcards))


def fit_runtime(wildcards, attempt):
    return granted("runtime", batches.fit_runtime(batch(wildcards), attempt), batch(wildcards))


def growing(resource, base, per_cell=0):
    """A resource that follows the study's size, and doubles on each retry."""
    return lambda wildcards, attempt: granted(
        resource, batches.grown(base + per_cell * study_run.n_cells(), attempt)
    )


def like_the_largest_job(resource):
    """For a refit of whichever pipeline wins, with the table's shuffled copies beside it."""
    return lambda wildcards, attempt: granted(
        resource, batches.grown(2 * study_run.most_asked(resource), attempt)
    )
