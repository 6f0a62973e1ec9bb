from optifeat.runner.graph import load_graph
from optifeat.runner.resources import RETRIES, fit_mem_mb, fit_runtime, grown

graph = load_graph(
    config, workflow.configfiles, workflow.config_settings.config, workflow.is_main_process
)
layout = graph.layout
# A submitted job reads these rules too. Were it to try again itself, it would do so inside the
# allocation that it has just outgrown.
job_retries = RETRIES if workflow.is_main_process else 0

# Each rule's `command` takes `output`, which tells Snakemake not to track it: what a file depends
# on is already in its name, and a moved folder or a new mirror must not redo any work.


def environment(wildcards):
    """The one that environment.yml creates. Naming it unasked would make Snakemake call conda."""
    return "optifeat" if workflow.deployment_settings.deployment_method else None


def all_results(wildcards):
    checkpoints.plan.get()
    return graph.all_results()


def growing(base, per_cell=0):
    """A resource that follows the study's size, and doubles on each retry."""
    return lambda wildcards, attempt: grown(base + per_cell * graph.planned_cells(), attempt)
