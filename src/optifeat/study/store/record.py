"""study.json: all that a report needs beside the scores. It holds no rows and no local paths."""

import importlib.metadata
import json
import platform
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel

from optifeat.data.sources.catalogue import uci121_sets
from optifeat.errors import InputError, suggest
from optifeat.files import sha256_of
from optifeat.study.config.experiments import loss_matrix, study_warnings, summarised_target
from optifeat.study.config.model import PREDICTORS, EstimatorConfig, ReportSettings, Study
from optifeat.study.decisions import Rule
from optifeat.study.estimate import Estimate
from optifeat.study.metrics import METRICS, Metric
from optifeat.study.metrics.users import UserMetric
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.store.fingerprints import libraries
from optifeat.study.store.layout import FORMAT_VERSION, Layout, check_format
from optifeat.study.targets import Target

PACKAGES = ("optifeat", "numpy", "scipy", "scikit-learn", "numba", "pandas", "snakemake")


class Pooling(BaseModel):
    """How means over classes came about, on a data set where some splits lack a class."""

    splits_lacking_a_class: int
    splits_of_one_class: int
    untested_classes: list[str]
    auc_across_splits: bool


class MergedRun(BaseModel):
    """One of the runs behind a merged folder."""

    datasets: list[str]
    methods: list[str]
    versions: dict[str, str]
    environments: dict[str, dict[str, str]]
    machines: list[str]


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    metric: str
    report: ReportSettings
    methods: list[str]
    datasets: dict[str, DataSummary]
    versions: dict[str, str]
    settings: dict[str, Any]
    machines: list[str] = []
    cells_left: int = 0
    scores_sha256: str = ""
    other_metrics: list[str] = []  # for the kind of target that `metric` cannot score
    user_metrics: list[str] = []  # to be scored beside the shipped ones
    signs: dict[str, int] = {}  # of each metric that was scored: -1 where lower is better
    traits: dict[str, dict[str, Any]] = {}  # of each user's metric that was scored
    warnings: list[str] = []
    pooling: dict[str, Pooling] = {}
    # The packages of each method or classifier that runs in an environment of its own.
    environments: dict[str, dict[str, str]] = {}
    merged_runs: list[MergedRun] = []
    merge_warnings: list[str] = []

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that were scored."""
        return {
            name: METRICS.get(name) or UserMetric(name, sign, **self.traits.get(name, {}))
            for name, sign in self.signs.items()
        }

    def target(self, dataset: str) -> Target:
        data, entry = self.datasets[dataset], self.entry(dataset)
        is_grouped = bool(data.groups or entry.get("groups") or entry.get("folds"))
        target = summarised_target(dataset, data, entry.get("loss_matrix"))
        return replace(target, is_grouped=is_grouped)

    def metric_of(self, dataset: str) -> str:
        """Return the metric that a data set's fits chose and decided by."""
        return next(filter(self.target(dataset).accepts, [self.metric, *self.other_metrics]))

    def rule(self, estimate: Estimate) -> Rule | None:
        """Return the rule that a pipeline decided by, if it was given one."""
        if (weights := estimate.class_weights) is None:
            return None
        dataset = estimate.key.dataset
        metric = self.metrics[self.metric_of(dataset)]
        return Rule(weights, None if metric.weighs_classes else self.loss_matrix(dataset))

    def entry(self, dataset: str) -> dict[str, Any]:
        """Return what the study file says of a data set."""
        return self.settings.get("datasets", {}).get(dataset, {})

    def uci121_facts(self, dataset: str) -> dict[str, str]:
        """Return the size, family and role of a uci121 set. Any other set has none."""
        name = self.entry(dataset).get("uci121")
        return uci121_sets()[name] if name else {}

    def has_details(self, dataset: str) -> bool:
        """Whether the report takes a closer look at the best pipeline on this data set."""
        return len(self.datasets) == 1 or "path" in self.entry(dataset)

    def loss_matrix(self, dataset: str) -> NDArray | None:
        given = self.entry(dataset).get("loss_matrix")
        return loss_matrix(dataset, given, self.datasets[dataset].classes)


def _describe_estimators(settings: dict[str, Any], owner: Study | EstimatorConfig) -> None:
    """Add the grids that presets gave, and take local paths out."""
    for kind in ("methods", *PREDICTORS):
        for name, written in (settings.get(kind) or {}).items():
            entry = getattr(owner, kind)[name]
            swept = written.get("sweep", {})
            if tune := {k: v for k, v in entry.spec(name).tune.items() if k not in swept}:
                written["tune"] = tune
            if entry.requirements:
                written.pop("python", None)
            elif entry.python:
                written["python"] = Path(*entry.python.parts[-3:]).as_posix()
            _describe_estimators(written, entry)


@cache
def versions() -> dict[str, str]:
    packages = {package: importlib.metadata.version(package) for package in PACKAGES}
    return {"python": platform.python_version()} | packages


def recorded_settings(study: Study) -> dict[str, Any]:
    local: dict[str, Any] = {"output": True, "mirrors": True, "report": {"copy_to"}}
    settings = study.model_dump(mode="json", exclude_unset=True, exclude=local)
    for name, dataset in study.datasets.items():
        settings["datasets"][name] |= {key: file.name for key, file in dataset.files.items()}
    _describe_estimators(settings, study)
    return settings


def make_record(study: Study, summaries: dict[str, DataSummary]) -> Record:
    report = study.report.model_dump(exclude={"copy_to"})
    targets = {name: summarised_target(name, data, None) for name, data in summaries.items()}
    metrics = {target.task: study.metric_of(target) for target in targets.values()}
    metric = study.metric or next(iter(metrics.values()))
    for key, named in ("metric", study.metric), ("report.metric", study.report.metric):
        if named and not any(target.accepts(named) for target in targets.values()):
            known = [one.name for one in next(iter(targets.values())).metrics]
            raise InputError(
                f"{key}: {named} cannot score a target for {next(iter(metrics))}. "
                f"{suggest('', known)} If the target is of the other kind, set `task`."
            )
    specs = study.named_specs(metrics)
    ours = [spec for _, spec in specs if not spec.python]
    warnings = (one for task in metrics for one in study_warnings(study, summaries, task))
    return Record(
        metric=metric,
        other_metrics=[name for name in dict.fromkeys(metrics.values()) if name != metric],
        user_metrics=study.user_metrics,
        report=ReportSettings.model_validate(report | {"metric": report["metric"] or metric}),
        methods=list(study.methods),
        datasets=summaries,
        versions=versions() | {k: v for spec in ours for k, v in libraries(spec).items()},
        settings=recorded_settings(study),
        warnings=list(dict.fromkeys(warnings)),
        environments={name: libraries(one) for name, one in specs if one.python},
    )


def read_record(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
        check_format(stored.get("format_version"), path)
        return Record.model_validate(stored)
    except InputError:
        raise
    except (OSError, ValueError, AttributeError):
        raise InputError(f"{path} is missing or damaged. Run the study to write it.") from None


def has_whole_scores(layout: Layout) -> bool:
    try:
        record = read_record(layout.record)
        return not record.cells_left and sha256_of(layout.scores) == record.scores_sha256
    except (InputError, OSError):
        return False
