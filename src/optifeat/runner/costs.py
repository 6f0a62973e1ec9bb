"""Rough guesses of a task's time and memory. They size jobs, and change no score."""

import math

from optifeat.study.cell import AUTO, Axes
from optifeat.study.config.model import EstimatorConfig, Study
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import EstimatorSpec
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.task import Settings, Task

_TYPICAL_AUTO_WIDTHS = 8
# Snakemake's own two processes, the supervisor, and the libraries of the fitting process.
IDLE_MB = 1000
_COPIES_OF_THE_ROWS = 24
# Start-up on a busy node, and a margin for how far off the guess can be.
_IDLE_MINUTES = 5
TIME_MARGIN = 3


class Budget(Settings):
    """A job's expected cost and its fits' limits. No sound cell depends on them."""

    seconds: float
    mem_mb: int
    runtime: int
    threads: int
    fit_seconds_limit: float
    fit_mem_mb_limit: int

    @property
    def limits_key(self) -> str:
        return digest(self.fit_seconds_limit, self.fit_mem_mb_limit)[:8]


class Costs:
    def __init__(self, study: Study, task: Task, data: DataSummary):
        self._task = task
        self._method = study.methods[task.method]
        self._classifiers = study.classifiers_of(task.method)
        self._limits = study.limits_of(task.method)
        n_noise = max(study.protocol_of(task.dataset).noise_columns, default=0)
        self._n_values = data.rows * (data.encoded_columns + n_noise)
        self._pairs = (data.rows * (1 - data.test_fraction)) ** 2

    def seconds(self, axes: Axes) -> float:
        within_a_split = ("dimension", "classifier")
        n_splits = math.prod(len(axes[name]) for name in axes if name not in within_a_split)
        return n_splits * self._seconds_per_split(axes["dimension"])

    def _seconds_per_split(self, dimensions: list[str]) -> float:
        task = self._task
        widths = [_TYPICAL_AUTO_WIDTHS if dimension == AUTO else 1 for dimension in dimensions]
        tried = [width * _choices(task.spec) for width in widths]
        transforms = [self._fits(count) for count in tried]
        if task.nested:
            transforms = [self._fits(_choices(task.spec) * min(max(widths), 2))]
        seconds = sum(transforms) * self._one_fit(task.method, self._method)
        for name, entry in self._classifiers.items():
            grid = _choices(entry.spec(name))
            seconds += sum(self._fits(count * grid) for count in tried) * self._one_fit(name, entry)
        return seconds

    def budget(self, axes: Axes) -> Budget:
        asked, seconds = self._method.resources, self.seconds(axes)
        rows_bytes = 8 * self._n_values
        entries = [(self._task.method, self._method), *self._classifiers.items()]
        presets = [entry.preset(name) for name, entry in entries]
        pair_bytes = max(preset.bytes_per_pair for preset in presets) * self._pairs
        array_mb = (_COPIES_OF_THE_ROWS * rows_bytes + pair_bytes) / 1e6
        fit_mb = min(array_mb + sum(preset.library_mb for preset in presets), self._limits.mem_mb)
        return Budget(
            seconds=round(seconds, 1),
            mem_mb=asked.mem_mb or IDLE_MB + math.ceil(fit_mb),
            runtime=asked.runtime or _IDLE_MINUTES + math.ceil(TIME_MARGIN * seconds / 60),
            threads=asked.threads,
            fit_seconds_limit=self._limits.seconds,
            fit_mem_mb_limit=self._limits.mem_mb,
        )

    def _one_fit(self, name: str, entry: EstimatorConfig) -> float:
        preset = entry.preset(name)
        growing = preset.seconds_per_value * self._n_values + preset.seconds_per_pair * self._pairs
        return min(preset.seconds_per_fit + growing, self._limits.seconds)

    def _fits(self, candidates: int) -> float:
        """An inner fold's fit has fewer rows, and counts as half."""
        is_scored = candidates > 1 or self._method.sweep
        return 1 + candidates * self._task.inner_folds / 2 if is_scored else 1


def _choices(spec: EstimatorSpec) -> int:
    return math.prod(len(values) for values in spec.tune.values())
