"""Replications. A paper's module has `section(results)`, and may have `own_methods(results)`."""

from importlib import import_module
from types import ModuleType

from optifeat.report.document import Section
from optifeat.report.results import Results


def replication(results: Results) -> list[Section]:
    """Return the page of the paper that the study replicates, if it names one."""
    if not results.settings.paper:
        return []
    # The papers report accuracy or error, whatever the rest of the report does.
    accuracies = results if results.metric == "accuracy" else Results(results.layout, "accuracy")
    return [_module(results.settings.paper).section(accuracies)]


def own_methods(results: Results) -> set[str]:
    """Return the methods that only serve the paper's page, and would clutter the rest."""
    module = _module(results.settings.paper) if results.settings.paper else None
    return set(module.own_methods(results)) if module and hasattr(module, "own_methods") else set()


def _module(paper: str) -> ModuleType:
    return import_module(f"{__name__}.{paper.replace('-', '_')}")
