from optifeat.runner.graph import load_graph
from optifeat.runner.resources import RETRIES, fit_mem_mb, fit_runtime, grown

graph = load_graph(
    config,
    workflow.configfiles,
    in_conda=bool(workflow.deployment_settings.deployment_method),
    is_main=workflow.is_main_process,
)
layout = graph.layout

# The environment that environment.yml creates.
ENVIRONMENT = "optifeat"

# Each rule's `command` takes `output`, which tells Snakemake not to track it: what a file depends
# on is already in its name, and a moved folder or a new mirror must not redo any work.


def all_results(wildcards):
    checkpoints.plan.get()
    return graph.all_results()


def growing(base, per_cell=0):
    """A resource that follows the study's size, and doubles on each retry."""
    return lambda wildcards, attempt: grown(base + per_cell * graph.planned_cells(), attempt)
