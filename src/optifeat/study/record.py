"""study.json: all that a report needs beside the scores. It holds no rows and no local paths."""

import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from optifeat.errors import InputError
from optifeat.study.config import Metric, Study
from optifeat.study.layout import FORMAT_VERSION, check_format
from optifeat.study.split_file import DataSummary

_PACKAGES = ("optifeat", "numpy", "scipy", "scikit-learn", "numba", "pandas", "snakemake")


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    metric: Metric
    level: float
    paper: str | None
    methods: list[str]
    datasets: dict[str, DataSummary]
    versions: dict[str, str]
    settings: dict[str, Any]


def make_record(study: Study, summaries: dict[str, DataSummary]) -> Record:
    local = {"output": True, "mirrors": True, "report": {"copy_to"}}
    settings = study.model_dump(mode="json", exclude_unset=True, exclude=local)
    for name, dataset in study.datasets.items():
        if dataset.path is not None:
            settings["datasets"][name]["path"] = dataset.path.name
    versions = {package: importlib.metadata.version(package) for package in _PACKAGES}
    return Record(
        metric=study.metric,
        level=study.report.level,
        paper=study.report.paper,
        methods=list(study.methods),
        datasets=summaries,
        versions={"python": platform.python_version()} | versions,
        settings=settings,
    )


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None
    check_format(stored.get("format_version"), path)
    return Record.model_validate(stored)
