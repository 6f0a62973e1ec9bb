"""What is stored with each result, to say how it came about."""

import importlib.metadata
import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from optifeat.study.task import Job
from optifeat.study.terms import Recipe

_PACKAGES = ("optifeat", "numpy", "scipy", "scikit-learn", "numba", "pandas", "snakemake")


@cache
def versions() -> dict[str, str]:
    packages = {package: importlib.metadata.version(package) for package in _PACKAGES}
    return {"python": platform.python_version()} | packages


def cpu_name() -> str:
    with suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return named[1]
    return platform.processor() or platform.machine()


def provenance(job: Job, threads: int) -> dict[str, Any]:
    def behind(recipe: Recipe, libraries: dict[str, str]) -> dict[str, str]:
        return libraries if recipe.python else versions() | libraries

    return {
        "dataset": job.task.dataset,
        "method": job.task.method,
        "estimator": job.task.recipe.model_dump(exclude={"python"}),
        "data_sha256": job.data_digest,
        "seed": job.task.seed,
        "threads": threads,
        "cpu": cpu_name(),
        "versions": behind(job.task.recipe, job.libraries),
        "classifier_versions": {
            name: behind(job.classifiers[name], libraries)
            for name, libraries in job.classifier_libraries.items()
        },
        "fingerprint": job.fingerprint,
    }
