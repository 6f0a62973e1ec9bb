"""What a task's jobs will take, and ask for. That sizes jobs, and changes no score."""

import math

from optifeat.runner.cost_model import LOADING, NARROW, Cost, Shape, fit_cost
from optifeat.study.cell import AUTO, FULL, Axes, widths_to_try
from optifeat.study.config.model import EstimatorConfig, Study
from optifeat.study.config.presets import RAW
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec
from optifeat.study.splits.split_file import DataSummary
from optifeat.study.task import Settings, Task

# Snakemake's own two processes and the supervisor.
IDLE_MB = 500
IDLE_SECONDS = 40
# For how far off an estimate can be.
TIME_MARGIN, MEMORY_MARGIN = 2, 1.3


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
        for name in study.skipped_classifiers(task.dataset, task.method):
            del self._classifiers[name]
        self._limits = study.limits_of(task.method)
        n_noise = max(study.protocol_of(task.dataset).noise_columns, default=0)
        n_columns, n_test = data.encoded_columns + n_noise, data.rows * data.test_fraction
        n_train = data.training_rows or data.rows - n_test
        self._shape = Shape(n_train, n_test, n_columns, len(data.classes))
        self._loading = fit_cost(LOADING, Shape(data.rows + data.rows_left_out, 0, n_columns, 0))

    def seconds(self, axes: Axes) -> float:
        """Return the time of the cells, without that of loading."""
        within_a_split = ("dimension", "classifier")
        n_splits = math.prod(len(axes[name]) for name in axes if name not in within_a_split)
        return n_splits * sum(count * cost.seconds for count, cost in self._fits(axes["dimension"]))

    def budget(self, axes: Axes) -> Budget:
        asked, seconds = self._method.resources, self.seconds(axes) + self._loading.seconds
        encoding, *others = (cost.megabytes for _, cost in self._fits(axes["dimension"]))
        # Inner folds and their outputs are kept, each with its own encoding of the rows.
        n_folds = 1 + self._task.inner_folds * self._chooses(axes["dimension"])
        fit_mb = self._loading.megabytes + n_folds * encoding + max(others, default=0)
        return Budget(
            seconds=round(seconds, 1),
            mem_mb=asked.mem_mb
            or IDLE_MB + math.ceil(min(MEMORY_MARGIN * fit_mb, 1.1 * self._limits.mem_mb)),
            runtime=asked.runtime or math.ceil((IDLE_SECONDS + TIME_MARGIN * seconds) / 60),
            threads=asked.threads,
            fit_seconds_limit=self._limits.seconds,
            fit_mem_mb_limit=self._limits.mem_mb,
        )

    def _chooses(self, dimensions: list[str]) -> bool:
        specs = [self._task.spec, *(one.spec(name) for name, one in self._classifiers.items())]
        return AUTO in dimensions or bool(self._method.sweep) or any(one.tune for one in specs)

    def _fits(self, dimensions: list[str]) -> list[tuple[float, Cost]]:
        """List one split's fits, each with how often it is made. Encoding the rows comes first."""
        task, outer = self._task, self._shape
        share = 1 - 1 / task.inner_folds
        inner = outer._replace(n_train=share * outer.n_train, n_test=(1 - share) * outer.n_train)
        encoding = fit_cost(RAW, outer)
        found = [(1 + self._chooses(dimensions) * task.inner_folds * share, encoding)]
        transforms: dict[tuple[Shape, str], float] = {}  # Cells share these fits.
        for dimension in dimensions:
            widths = widths_to_try(dimension, round(outer.n_columns))
            for name, entry in self._classifiers.items():
                n_settings = _choices(task.spec) * _choices(entry.spec(name))
                fits = [(outer, widths[len(widths) // 2], 1, 1)]
                if len(widths) * n_settings > 1 or self._method.sweep:
                    counts = task.inner_folds * _choices(task.spec), task.inner_folds * n_settings
                    fits += [(inner, width, *counts) for width in widths]
                for shape, width, n_transforms, n_classifiers in fits:
                    transforms[shape, FULL if task.nested else width] = n_transforms
                    outputs = shape._replace(n_columns=self._n_outputs(width, shape))
                    found.append((n_classifiers, self._cost(name, entry, outputs)))
        if task.spec.estimator != PASSTHROUGH:
            for (shape, width), count in transforms.items():
                is_narrow = width != FULL and int(width) <= NARROW
                found.append((count, self._cost(task.method, self._method, shape, is_narrow)))
        return found

    def _n_outputs(self, width: str, shape: Shape) -> float:
        return shape.n_columns if width == FULL else min(int(width), shape.n_columns)

    def _cost(
        self, name: str, entry: EstimatorConfig, shape: Shape, is_narrow: bool = False
    ) -> Cost:
        cost = fit_cost(entry.estimator or name, shape, is_narrow)
        return cost._replace(seconds=min(cost.seconds, self._limits.seconds))


def _choices(spec: EstimatorSpec) -> int:
    return math.prod(len(values) for values in spec.tune.values())
