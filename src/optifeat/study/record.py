"""study.json: all that a report needs beside the scores. It holds no rows and no local paths."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from optifeat.errors import InputError
from optifeat.study.config import ReportSettings, Study
from optifeat.study.layout import FORMAT_VERSION, check_format
from optifeat.study.provenance import versions
from optifeat.study.split_file import DataSummary
from optifeat.study.terms import Metric


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    metric: Metric
    report: ReportSettings
    methods: list[str]
    datasets: dict[str, DataSummary]
    versions: dict[str, str]
    settings: dict[str, Any]
    machines: list[str] = []
    cells_left: int = 0
    scores_sha256: str = ""


def _estimator_entries(settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for entry in [
        *settings.get("methods", {}).values(),
        *(settings.get("classifiers") or {}).values(),
    ]:
        yield entry
        yield from _estimator_entries(entry)


def study_warnings(study: Study) -> list[str]:
    return [
        f"Warning: the classifier {name!r} has other settings under some methods, so its ranking "
        "mixes their effect with the transforms'. Give each setting a name of its own."
        for name in study.mixed_classifiers()
    ]


def make_record(study: Study, summaries: dict[str, DataSummary]) -> Record:
    local: dict[str, Any] = {"output": True, "mirrors": True, "report": {"copy_to"}}
    settings = study.model_dump(mode="json", exclude_unset=True, exclude=local)
    for name, dataset in study.datasets.items():
        if dataset.path is not None:
            settings["datasets"][name]["path"] = dataset.path.name
    for entry in _estimator_entries(settings):
        if entry.get("python"):
            entry["python"] = Path(*Path(entry["python"]).parts[-3:]).as_posix()
    report = study.report.model_dump(exclude={"copy_to"})
    report["note"] = "\n\n".join(filter(None, [study.report.note, *study_warnings(study)]))
    return Record(
        metric=study.metric,
        report=ReportSettings.model_validate(report | {"metric": report["metric"] or study.metric}),
        methods=list(study.methods),
        datasets=summaries,
        versions=versions(),
        settings=settings,
    )


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None
    check_format(stored.get("format_version"), path)
    return Record.model_validate(stored)
