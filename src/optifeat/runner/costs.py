"""What an experiment's jobs will take, and ask for. That sizes jobs, and changes no score.

The time and memory of one fit are sums of terms in the table's shape. `benchmarks/costs.py` fits
their coefficients, in costs.csv, to measured runs.
"""

import csv
import itertools
import math
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from optifeat.study.cell import (
    AUTO,
    FULL,
    MOST_PICTURED_ROWS,
    OPTIONAL_AXES,
    PICTURED_SPLIT,
    Axes,
    widths_to_try,
)
from optifeat.study.config.experiments import dimension_param, make_experiment, summarised_target
from optifeat.study.config.model import EstimatorConfig, Study
from optifeat.study.config.presets import RAW
from optifeat.study.digests import digest
from optifeat.study.estimators.spec import PASSTHROUGH, EstimatorSpec
from optifeat.study.experiment import Experiment, Settings
from optifeat.study.splits.protocol import n_rows_at
from optifeat.study.splits.split_file import DataSummary

# Snakemake's own two processes and the supervisor.
IDLE_MB = 500
IDLE_SECONDS = 40
# For how far off an estimate can be.
TIME_MARGIN, MEMORY_MARGIN = 2, 1.3

COEFFICIENTS = Path(__file__).with_name("costs.csv")
# Rows for a job's start, for anyone else's estimator, and for `probe_seconds`.
LOADING, UNKNOWN, PROBE = "(loading)", "(unknown)", "(probe)"
NARROW = 4  # outputs; up to here some methods have a row of their own
SECONDS: tuple[str, ...] = (
    "s",
    "s_values",
    "s_pairs",
    "s_distances",
    "s_axes",
    "s_classes",
    "s_leaves",
    "s_scans",
)
SECONDS += ("s_sorts", "s_full_sorts", "s_queries")
MEGABYTES = ("mb", "mb_values", "mb_pairs", "mb_axes", "mb_classes")
# An ensemble's time follows its size: the parameter, its value in costs.csv, and its default.
SIZES = {"forest": ("n_estimators", 25, 100), "boosting": ("max_iter", 100, 100)}


class Shape(NamedTuple):
    n_train: float
    n_test: float
    n_columns: float
    n_classes: int

    def n_parts(self, name: str) -> float:
        """AutoTransform's kernels fit a long table in parts, and none beyond 50,000 rows."""
        if not name.startswith("autotransform"):
            return 1
        return max(1, min(self.n_train, 50_000) / 3000)

    def terms(self, name: str, most_rows: float) -> dict[str, float]:
        """`most_rows` is the most that the method fits at once."""
        rows, columns = min(self.n_train, most_rows), self.n_columns
        values, rank = (self.n_train + self.n_test) * columns, min(rows, columns)
        axes, classes = columns * rank, rows * self.n_classes
        pairs = rows**2 * self.n_parts(name)
        # A round of boosting grows one tree, or one for each of many classes, of up to 31 leaves.
        leaves = (self.n_classes if self.n_classes > 2 else 1) * min(rows / 20, 31)
        seconds = [1, values, pairs, pairs * columns, rows * axes, classes * rank]
        seconds += [leaves, leaves * columns]
        # A tree sorts the rows at each of its levels, in a few of the columns or in all.
        sorts = rows * math.log2(max(rows, 2)) ** 2
        seconds += [sorts * math.sqrt(columns), sorts * columns, rows * self.n_test]
        megabytes = [1, values, rows**2, axes, classes]
        return dict(zip(SECONDS + MEGABYTES, seconds + megabytes, strict=True))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def fit_cost(name: str, shape: Shape, is_narrow: bool = False) -> Cost:
    """`name` is a row of costs.csv. The memory is what the fit adds to that of LOADING."""
    table = coefficients()
    row = (is_narrow and table.get(f"{name} (narrow)")) or table[name]
    terms = shape.terms(name, row["most_rows"])
    return Cost(*(sum(row[key] * terms[key] for key in keys) for keys in (SECONDS, MEGABYTES)))


@cache
def coefficients() -> dict[str, dict[str, float]]:
    lines = COEFFICIENTS.read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    named = {row.pop("name"): row for row in rows}
    return {name: {key: float(value) for key, value in row.items()} for name, row in named.items()}


def row_of(name: str, entry: EstimatorConfig, is_number: bool) -> str:
    """Return an entry's row of costs.csv. A shipped estimator may go by its import path."""
    path = entry.preset(name).estimator
    same = [row for row, preset in entry.shipped.items() if preset.estimator == path]
    endings = [" (number)"] * is_number + [""]
    rows = [row + end for row in (entry.estimator or name, *reversed(same)) for end in endings]
    return next((row for row in rows if row in coefficients()), UNKNOWN)


def is_guessed(name: str, entry: EstimatorConfig, is_number: bool) -> bool:
    return not coefficients()[row_of(name, entry, is_number)]["measured"]


def probe_seconds() -> float:
    """Time one small fit, which tells how this machine compares with that of costs.csv."""
    import numpy as np
    from sklearn.ensemble import RandomForestClassifier

    X, times = np.random.default_rng(0).normal(size=(600, 20)), []
    for _ in range(3):
        start = time.thread_time()
        RandomForestClassifier(20, random_state=0).fit(X, X[:, 0] * X[:, 1] > 0)
        times.append(time.thread_time() - start)
    return min(times)


def slowness() -> float:
    return probe_seconds() / coefficients()[PROBE]["s"]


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
    """`study` is as the experiment's kind of target sees it."""

    def __init__(self, study: Study, experiment: Experiment, data: DataSummary):
        self._experiment, self._is_number = experiment, not data.classes
        self._method = study.methods[experiment.method]
        self._classifiers = study.classifiers_of(experiment.method)
        for name in study.skipped_classifiers(experiment.dataset, experiment.method):
            del self._classifiers[name]
        self._specs = {name: entry.spec(name) for name, entry in self._classifiers.items()}
        self._max_splits = study.caps_of(experiment.method, "max_splits")
        # A variant is scored on the inner folds, and a decision rule is learned there.
        self._always_chooses = bool(self._method.sweep) or experiment.needs_rule
        self._fits = cache(self._list_fits)  # Planning asks again for each size of job.
        self._limits = study.limits_of(experiment.method)
        n_noise = max(study.protocol_of(experiment.dataset).noise_columns, default=0)
        n_columns, n_test = data.encoded_columns + n_noise, data.rows * data.test_fraction
        n_train = data.training_rows or data.rows - n_test
        self._shape = Shape(n_train, n_test, n_columns, max(len(data.classes), 2))
        self._loading = fit_cost(LOADING, Shape(data.rows + data.rows_left_out, 0, n_columns, 0))

    def seconds(self, axes: Axes) -> float:
        """Return the time of the cells, without that of loading. It is never zero."""
        n_repeats = len(axes.get("variant", [""])) * len(axes.get("noise_columns", [0]))
        return 1e-3 + n_repeats * sum(
            n_splits * count * cost.seconds
            for n_splits, fits in self._fits_by_rows(axes)
            for count, cost in fits
        )

    def budget(self, axes: Axes) -> Budget:
        asked, seconds = self._method.resources, self.seconds(axes) + self._loading.seconds
        # Inner folds and their outputs are kept, each with its own encoding of the rows.
        n_folds = 1 + self._experiment.inner_folds * self._chooses(axes["dimension"], self._specs)
        added = [
            n_folds * encoding.megabytes + max(cost.megabytes for _, cost in others)
            for _, ((_, encoding), *others) in self._fits_by_rows(axes)
        ]
        fit_mb = self._loading.megabytes + max(added, default=0)
        return Budget(
            seconds=round(seconds, 1),
            mem_mb=asked.mem_mb
            or IDLE_MB + math.ceil(min(MEMORY_MARGIN * fit_mb, 1.1 * self._limits.mem_mb)),
            runtime=asked.runtime or math.ceil((IDLE_SECONDS + TIME_MARGIN * seconds) / 60),
            threads=asked.threads,
            fit_seconds_limit=self._limits.seconds,
            fit_mem_mb_limit=self._limits.mem_mb,
        )

    def _fits_by_rows(self, axes: Axes) -> Iterator[tuple[int, list[tuple[float, Cost]]]]:
        """Yield the fits on each set of training rows, and the number of splits that make them."""
        names = [name for name in axes["classifier"] if name in self._specs]
        dimensions = tuple(axes["dimension"])
        running = Counter(
            (
                tuple(name for name in names if is_run(split, self._max_splits.get(name))),
                split == PICTURED_SPLIT,
            )
            for split in axes["split"]
        )
        for size in axes.get("train_size", [OPTIONAL_AXES["train_size"]]):
            n_rows = n_rows_at(size, round(self._shape.n_train))
            for (classifiers, is_pictured), n_splits in running.items():
                sharing = defaultdict(list)
                for name in classifiers:
                    sharing[min(n_rows, self._experiment.max_rows.get(name, n_rows))].append(name)
                for n_train, own in sharing.items():
                    yield n_splits, self._fits(dimensions, tuple(own), n_train, is_pictured)

    def _chooses(self, dimensions: Iterable[str], classifiers: Iterable[str]) -> bool:
        specs = [self._experiment.spec, *(self._specs[name] for name in classifiers)]
        return AUTO in dimensions or self._always_chooses or any(one.tune for one in specs)

    def _list_fits(
        self,
        dimensions: tuple[str, ...],
        classifiers: tuple[str, ...],
        n_train: int,
        is_pictured: bool,
    ) -> list[tuple[float, Cost]]:
        """List one split's fits, each with how often it is made. Encoding the rows comes first."""
        experiment, outer = self._experiment, self._shape._replace(n_train=n_train)
        n_inner, share = (
            min(n_train, experiment.inner_rows or n_train),
            1 - 1 / experiment.inner_folds,
        )
        inner = outer._replace(n_train=share * n_inner, n_test=(1 - share) * n_inner)
        inner_encodings = experiment.inner_folds * n_inner / (n_train + outer.n_test)
        n_encodings = 1 + inner_encodings * self._chooses(dimensions, classifiers)
        found = [(n_encodings, fit_cost(RAW, outer))]
        method = row_of(experiment.method, self._method, self._is_number)
        transforms: dict[tuple[Shape, str], float] = {}  # Cells share these fits.
        # A picture places the training rows by the inner folds, unless the method holds them out.
        if is_pictured and n_train <= MOST_PICTURED_ROWS and not method.startswith("auto"):
            for dimension in {*dimensions} & {*experiment.pictured} - {AUTO}:
                transforms[inner, FULL if experiment.nested else dimension] = experiment.inner_folds
        for dimension, name in itertools.product(dimensions, classifiers):
            widths, spec = widths_to_try(dimension, round(outer.n_columns)), self._specs[name]
            row = row_of(name, self._classifiers[name], self._is_number)
            n_settings = _n_settings(experiment.spec, spec)
            fits = [(outer, widths[len(widths) // 2], 1, 1)]
            if len(widths) * n_settings > 1 or self._always_chooses:
                counts = (
                    experiment.inner_folds * experiment.spec.n_choices,
                    experiment.inner_folds * n_settings,
                )
                fits += [(inner, width, *counts) for width in widths]
            for shape, width, n_transforms, n_classifiers in fits:
                transforms[shape, FULL if experiment.nested else width] = n_transforms
                outputs = shape._replace(n_columns=self._n_outputs(width, shape))
                found.append((n_classifiers, self._cost(row, spec, outputs)))
        if experiment.spec.estimator != PASSTHROUGH:
            for (shape, width), count in transforms.items():
                is_narrow = width != FULL and int(width) <= NARROW
                found.append((count, self._cost(method, experiment.spec, shape, is_narrow)))
        return found

    def _n_outputs(self, width: str, shape: Shape) -> float:
        return shape.n_columns if width == FULL else min(int(width), shape.n_columns)

    def _cost(self, row: str, spec: EstimatorSpec, shape: Shape, is_narrow: bool = False) -> Cost:
        cost = fit_cost(row, shape, is_narrow)
        seconds = cost.seconds * _relative_size(row, spec)
        return cost._replace(seconds=min(seconds, self._limits.seconds))


def pipeline_seconds(study: Study, dataset: str, data: DataSummary) -> dict[tuple[str, str], float]:
    """Return the time of one split of each (method, classifier), were it to run alone.

    Multiply by `slowness()` for this machine.
    """
    target = summarised_target(dataset, data, study.datasets[dataset].loss_matrix)
    view = study.for_task(target.task)
    found: dict[tuple[str, str], float] = {}
    for method, entry in view.methods.items():
        if data.classes or entry.takes_a_number(method):
            experiment = make_experiment(
                view, dataset, method, dimension_param(method, entry), target
            )
            axes: Axes = view.axes_of(dataset, method) | {"split": [0]}
            if experiment.dimension_param is None:
                axes["dimension"] = [FULL]
            costs = Costs(view, experiment.model_copy(update={"pictured": []}), data)
            for name in axes["classifier"]:
                found[method, name] = costs.seconds(axes | {"classifier": [name]})
    return found


def is_run(split: int, max_splits: int | None) -> bool:
    return not max_splits or 0 <= split < max_splits


def _n_settings(method: EstimatorSpec, classifier: EstimatorSpec) -> int:
    """Count as `InnerSearch.options` lists: a random search has one budget for both."""
    if method.is_searched_at_random or classifier.is_searched_at_random:
        return max(method.n_choices, classifier.n_choices)
    return method.n_choices * classifier.n_choices


def _relative_size(row: str, spec: EstimatorSpec) -> float:
    if (name := row.split()[0]) not in SIZES:
        return 1
    param, measured, default = SIZES[name]
    values = spec.listed_values.get(param) or [spec.params.get(param, default)]
    sizes = [value for value in values if isinstance(value, int | float) and value > 0]
    return statistics.fmean(sizes or [default]) / measured
