"""The study file's model. The manual's reference of keys is made from it."""

import json
import math
import re
from collections.abc import Container, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    StrictInt,
    field_validator,
    model_validator,
)

from optifeat.data.spec import DataSpec
from optifeat.errors import InputError, suggest
from optifeat.study.cell import AUTO, FULL, Axes, dimension_order, variant_name
from optifeat.study.config import presets
from optifeat.study.config.presets import RAW, Preset
from optifeat.study.estimators.spec import PASSTHROUGH, RANGES, EstimatorSpec
from optifeat.study.experiment import Scaling, Settings
from optifeat.study.metrics import METRICS, checked_name
from optifeat.study.metrics.base import REGRESSION, TASKS
from optifeat.study.metrics.classes import Loss
from optifeat.study.requirements import check_requirement
from optifeat.study.significance import TESTS
from optifeat.study.splits.protocol import PERIOD_KEYS, SPLIT_KEYS, Protocol
from optifeat.study.targets import Target

_EXPONENT_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")


def _read_exponents(value: Any) -> Any:
    """YAML 1.1 takes 1e-3 for text, which no one means."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise ValueError(
                "Keys must be text. Estimators see classes by number, not by name: to weigh them, "
                "use `class_weight: balanced` or the data set's loss_matrix."
            )
        return {key: _read_exponents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_read_exponents(item) for item in value]
    if isinstance(value, str) and _EXPONENT_NUMBER.fullmatch(value):
        return float(value)
    return value


def dimension_name(value: Any) -> str:
    text = str(value)
    if text not in (AUTO, FULL) and not re.fullmatch(r"[1-9][0-9]*", text):
        raise InputError(f"{value!r} is not a dimension. Use a whole number from 1, auto or full.")
    return text


def _named_entries(value: Any) -> Any:
    """Let `raw:` stand for `raw: {}`, and a name such as 1510 be text."""
    if not isinstance(value, dict):
        raise ValueError("Give one `name: {settings}` entry a line, such as `raw: {}`.")
    for name in value:
        if isinstance(name, bool | float) or name is None or not str(name).strip():
            raise ValueError(f"YAML reads one name here as {name!r}. Put the name in quotes.")
    return {str(name): {} if entry is None else entry for name, entry in value.items()}


def _values_or_range(given: Any) -> Any:
    if not isinstance(given, dict):
        if not (isinstance(given, list) and given):
            raise ValueError("Give a list of values, or a range such as {log: [0.001, 10]}.")
        return given
    kind, ends = next(iter(_read_exponents(given).items()), ("", None))
    if len(given) != 1 or kind not in RANGES:
        raise ValueError(f"A range is {{kind: [low, high]}}. {suggest(kind, RANGES)}")
    kinds = (int,) if kind.endswith("int") else (int, float)
    if not (isinstance(ends, list) and len(ends) == 2 and all(type(end) in kinds for end in ends)):
        raise ValueError(f"{kind} takes two {'whole ' * (len(kinds) == 1)}numbers: [low, high].")
    if not (0 if kind.startswith("log") else -math.inf) < ends[0] < ends[1] < math.inf:
        raise ValueError("A range needs finite ends with low < high, and a log range low > 0.")
    return {kind: ends}


Named = BeforeValidator(_named_entries)
Dimension = Annotated[str, BeforeValidator(dimension_name)]
Dimensions = Annotated[
    list[Dimension],
    Field(min_length=1),
    AfterValidator(lambda names: sorted(set(names), key=dimension_order)),
]
Cost = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Value = Annotated[JsonValue, BeforeValidator(_read_exponents)]
Tuned = Annotated[list[Value] | dict[str, list[int | float]], BeforeValidator(_values_or_range)]
Trials = Annotated[StrictInt, Field(ge=1, le=100_000)]
MetricName = Annotated[str, AfterValidator(checked_name)]
Requirements = Annotated[
    list[Annotated[str, AfterValidator(check_requirement)]], Field(min_length=1)
]


class Dataset(DataSpec):
    protocol: Protocol = Field(
        default=Protocol.model_validate({}),
        description="How its rows are split, in place of the study's way.",
    )
    dimensions: Dimensions | None = Field(
        default=None, description="Output widths, in place of the study's."
    )
    scaling: Scaling | None = Field(default=None, description="Scaling, in place of the study's.")
    max_rows: StrictInt | None = Field(
        None, ge=4, description="The size of a stratified sample to use."
    )
    loss_matrix: dict[str, dict[str, Cost]] | None = Field(
        default=None, description="The loss of each decision, by true class."
    )

    @field_validator("loss_matrix", mode="before")
    @classmethod
    def _classes_as_text(cls, matrix: Any) -> Any:
        if matrix is None:
            return None
        if not isinstance(matrix, dict) or not all(isinstance(r, dict) for r in matrix.values()):
            raise ValueError("Name the classes: {decided class: {true class: loss}}.")
        return {decided: _named_entries(row) for decided, row in _named_entries(matrix).items()}

    @property
    def splits_key(self) -> str | None:
        """The key that gives the splits, in place of the protocol."""
        return "folds" if self.folds else "test_path" if self.test_path else None

    @property
    def takes_given_splits(self) -> bool:
        """Whether the source has splits of its own, and the entry asks for no others."""
        is_own = self.splits_key or self.groups or self.order
        has_splits = self.uci121 or self.talent or self.openml_task
        return bool(has_splits and not is_own and not self.protocol.model_fields_set & SPLIT_KEYS)

    def data_spec(self) -> DataSpec:
        return DataSpec(**self.source_settings())

    def source_settings(self) -> dict[str, Any]:
        """Return the settings that decide the table's content."""
        keys = set(DataSpec.model_fields)
        return self.model_dump(mode="json", include=keys, exclude_defaults=True)


class EstimatorConfig(Settings):
    shipped: ClassVar[dict[str, Preset]]

    estimator: str | None = Field(
        default=None, description="A shipped name or an import path. By default, the entry's name."
    )
    params: dict[str, Value] = Field(default={}, description="The estimator's arguments.")
    tune: dict[str, Tuned] = Field(
        default={}, description="Lists or ranges of arguments for inner folds to choose from."
    )
    trials: Trials | None = Field(
        default=None, description="How many settings to draw from `tune`, in place of the study's."
    )
    python: Path | None = Field(
        default=None, description="Another environment's interpreter to run it under."
    )
    # Loading sets `python` too, if these need an environment of their own.
    requirements: Requirements | None = Field(
        default=None, description="Packages to build its environment from."
    )
    skip: list[str] = Field(default=[], description="The data sets on which it is not run.")
    max_rows: StrictInt | None = Field(
        default=None, ge=4, description="The most rows that it learns from, in `predict` too."
    )
    max_splits: StrictInt | None = Field(
        default=None, ge=1, description="It is stopped after this many splits, and then not ranked."
    )

    @model_validator(mode="after")
    def _fixed_or_tuned(self) -> Self:
        # A parameter taken through **kwargs is known, and so can be tuned, only once it is given.
        for key in sorted(self.params.keys() & self.tune.keys()):
            if isinstance(self.tune[key], list) and self.params[key] not in self.tune[key]:
                raise ValueError(
                    f"{key!r} is under both params and tune, which would never try "
                    f"{self.params[key]!r}. Keep one, or add that value to the list."
                )
        return self

    def skipping_only(self, datasets: Container[str]) -> Self:
        kept = [name for name in self.skip if name in datasets]
        return self if kept == self.skip else self.model_copy(update={"skip": kept})

    def preset(self, name: str) -> Preset:
        estimator = self.estimator or name
        if estimator == PASSTHROUGH and RAW in self.shipped:
            estimator = RAW
        if estimator in self.shipped:
            return self.shipped[estimator]
        if self.estimator and re.fullmatch(r"\w+(\.\w+)+", estimator):
            return Preset(estimator)
        raise ValueError(
            f"{estimator!r} is not a shipped name. {suggest(estimator, self.shipped)} "
            "For any other, give its import path as `estimator: module.Class`."
        )

    def spec(self, name: str) -> EstimatorSpec:
        preset = self.preset(name)
        own = self.params.keys() | self.tune.keys()
        tune = {k: v for k, v in preset.tune.items() if k not in own} | self.tune
        return EstimatorSpec(
            estimator=preset.estimator,
            params={k: v for k, v in preset.params.items() if k not in own} | self.params,
            tune=tune,
            trials=self.trials if tune else None,
            at_unit_scale=preset.depends_on_scale,
            python=str(self.python) if self.python else None,
            requirements=self.requirements or [],
        )


def _all_known(entries: dict[str, EstimatorConfig]) -> dict[str, EstimatorConfig]:
    for name, entry in entries.items():
        entry.preset(name)
    return entries


class Classifier(EstimatorConfig):
    shipped = presets.CLASSIFIERS


Classifiers = Annotated[
    dict[str, Classifier], Field(min_length=1), Named, AfterValidator(_all_known)
]


class Regressor(Classifier):
    shipped = presets.REGRESSORS


Regressors = Annotated[dict[str, Regressor], Field(min_length=1), Named, AfterValidator(_all_known)]
PREDICTORS = ("classifiers", "regressors")


class Limits(Settings):
    """What one fit may take before it is stopped."""

    seconds: float = Field(1800, gt=0, allow_inf_nan=False, description="Seconds for one fit.")
    mem_mb: StrictInt = Field(8000, gt=0, description="Megabytes for the whole fitting process.")


class Resources(Settings):
    """What a method's jobs ask of the scheduler, in place of the estimates."""

    mem_mb: StrictInt | None = Field(None, gt=0, description="Megabytes for a job.")
    runtime: StrictInt | None = Field(None, gt=0, description="Minutes for a job.")
    threads: StrictInt = Field(1, ge=1, description="Threads for a job.")
    partition: str | None = Field(None, pattern=r"^[\w.,-]+$", description="Slurm's partition.")
    gpu: StrictInt = Field(0, ge=0, description="GPUs for a job.")


class Method(EstimatorConfig):
    shipped = presets.METHODS

    sweep: dict[str, Annotated[list[Value], Field(min_length=1)]] = Field(
        default={}, description="One parameter, each of whose values is scored."
    )
    dimension_param: str | None = Field(
        default=None, description="The parameter that sets the width. By default, n_components."
    )
    nested: bool | None = Field(
        default=None, description="Whether a narrow fit is the start of a wide one."
    )
    dimensions: Dimensions | None = Field(
        default=None, description="Output widths, in place of the data set's."
    )
    scaling: Scaling | None = Field(
        default=None, description="Scaling, in place of the data set's."
    )
    classifiers: Classifiers | None = Field(
        default=None, description="Classifiers, in place of the study's."
    )
    regressors: Regressors | None = Field(
        default=None, description="Regressors, in place of the study's."
    )
    limits: Limits = Field(
        default=Limits.model_validate({}), description="Limits, in place of the study's."
    )
    resources: Resources = Field(
        default=Resources.model_validate({}), description="What its jobs ask of the scheduler."
    )

    @model_validator(mode="after")
    def _one_plain_parameter_swept(self) -> Self:
        if len(self.sweep) > 1:
            raise ValueError("sweep takes one parameter. Put the others under params or tune.")
        for param, values in self.sweep.items():
            if param in self.params or param in self.tune:
                raise ValueError(f"{param!r} is swept, and also under params or tune. Keep one.")
            if "{" in json.dumps([value for value in values if not isinstance(value, str)]):
                raise ValueError("sweep takes numbers, words and lists. Put objects under tune.")
        return self

    def spec(self, name: str) -> EstimatorSpec:
        """Its one result is that of tuning the swept parameter."""
        spec = self.unswept_spec(name)
        return replace(spec, tune=spec.tune | self.sweep)

    def unswept_spec(self, name: str) -> EstimatorSpec:
        """What the variants share: the swept parameter is neither fixed nor tuned."""
        spec = super().spec(name)
        return replace(
            spec,
            params={key: value for key, value in spec.params.items() if key not in self.sweep},
            tune={key: values for key, values in spec.tune.items() if key not in self.sweep},
        )

    def variants(self) -> list[str]:
        names = (variant_name(param, one) for param, values in self.sweep.items() for one in values)
        return list(dict.fromkeys(names)) or [""]

    def width_param(self, name: str) -> str:
        return self.dimension_param or self.preset(name).dimension_param

    def is_nested(self, name: str) -> bool:
        if self.nested is not None:
            return self.nested
        # A parameter can make the outputs depend on how many there are.
        return self.preset(name).nested and not (self.params or self.tune or self.sweep)

    def takes_a_number(self, name: str) -> bool:
        """Whether to try it on a numeric target. An import path can still refuse one."""
        estimator = self.estimator or name
        if estimator == PASSTHROUGH:  # It stands for its own classifiers, if it has no regressors.
            return bool(self.regressors or not self.classifiers)
        return estimator in presets.METHODS_FOR_NUMBERS or estimator not in self.shipped


class _MethodForNumbers(Method):
    shipped = presets.METHODS | presets.METHODS_FOR_NUMBERS


class ReportSettings(Settings):
    metric: MetricName | None = Field(
        default=None, description="The score to rank and test by. By default, the study's."
    )
    level: float = Field(0.05, gt=0, lt=1, description="The level of the tests.")
    test: Literal[*TESTS] = Field(  # type: ignore[valid-type]
        default=next(iter(TESTS)), description="The test on one data set."
    )
    rope: float = Field(
        0.01,
        ge=0,
        allow_inf_nan=False,
        description="The largest difference that the Bayesian tests ignore.",
    )
    dimension: Dimension | None = Field(
        default=None, description="The dimension at which every method is ranked."
    )
    paper: Literal["petridis", "agarwal-roth"] | None = Field(
        default=None, description="The paper whose replication is added."
    )
    note: str = Field(default="", description="Your own text, shown under the answer.")
    focus: str | None = Field(
        default=None, description="The method to compare with each of the others."
    )
    set_aside: list[str] = Field(
        default=[], description="Data sets that are shown, but count in no rank or test over all."
    )
    baseline: str = Field(default=RAW, description="The method that gains are measured from.")
    figure_width: float | None = Field(
        None, ge=2, le=20, description="The width of every figure, in inches."
    )
    importance: bool = Field(
        default=False, description="Whether to measure each column's importance."
    )
    picture: bool = Field(
        default=False, description="Whether to draw a table's rows, and hold them in the page."
    )


class Report(ReportSettings):
    copy_to: Path | None = Field(default=None, description="A folder for a copy to publish.")


class Study(Settings):
    output: Path = Field(
        default=Path("results"), description="The folder for all that a run writes."
    )
    protocol: Protocol = Field(
        default=Protocol.model_validate({}), description="How rows are split."
    )
    dimensions: Dimensions = Field(
        default=["1", "2", "3", AUTO, FULL],
        description="Output widths: whole numbers, auto or full.",
    )
    metric: MetricName | None = Field(
        default=None,
        description="The score behind inner choices, decisions, tests and ranks. By default "
        "accuracy, or loss where there is a loss matrix.",
    )
    metrics: list[MetricName] = Field(
        default=[], description="Your own metrics to score as well, by scorer name or import path."
    )
    trials: Trials | None = Field(
        default=None, description="How many settings each tuned method and classifier may try."
    )
    scaling: Scaling = Field(default="standard", description="The scaling of numeric columns.")
    mirrors: list[Path] = Field(default=[], description="Folders to search before any download.")
    datasets: Annotated[dict[str, Dataset], Field(min_length=1), Named] = Field(
        description="The data sets, by name."
    )
    methods: Annotated[dict[str, Method], Named, AfterValidator(_all_known)] = Field(
        description="The transforms, by name. raw is always added."
    )
    classifiers: Classifiers = Field(
        default={"knn": Classifier()},
        description="The classifiers, by name. Each follows each method.",
    )
    regressors: Regressors = Field(
        default={"knn": Regressor()}, description="As `classifiers`, for a numeric target."
    )
    limits: Limits = Field(default=Limits.model_validate({}), description="What one fit may take.")
    report: Report = Field(
        default=Report.model_validate({}), description="What the report tests and shows."
    )

    @model_validator(mode="before")
    @classmethod
    def _one_budget(cls, settings: Any) -> Any:
        """Hand the study's `trials` down to each entry that has none of its own."""

        def handed_down(owner: dict[str, Any]) -> dict[str, Any]:
            return owner | {
                kind: {
                    name: {"trials": settings["trials"]} | handed_down(entry or {})
                    if isinstance(entry or {}, dict)
                    else entry
                    for name, entry in entries.items()
                }
                for kind in ("methods", *PREDICTORS)
                if isinstance(entries := owner.get(kind), dict)
            }

        has_budget = isinstance(settings, dict) and type(settings.get("trials")) is int
        return handed_down(settings) if has_budget and settings["trials"] > 0 else settings

    @field_validator("methods")
    @classmethod
    def _with_raw(cls, methods: dict[str, Method]) -> dict[str, Method]:
        if RAW in methods and methods[RAW].preset(RAW).estimator != PASSTHROUGH:
            raise ValueError("raw is the baseline with no transform. Give yours another name.")
        if RAW in methods and methods[RAW].skip:
            raise ValueError("raw is the baseline, and skips nothing. Its classifiers may.")
        return methods if RAW in methods else {RAW: Method()} | methods

    @model_validator(mode="after")
    def _splits_can_be_made(self) -> Self:
        for name, dataset in self.datasets.items():
            protocol = self.protocol_of(name)
            own_way = dataset.protocol.model_fields_set & SPLIT_KEYS
            if dataset.splits_key and own_way:
                key = dataset.splits_key
                problem = f"{key} already gives the splits. Remove protocol.{min(own_way)}."
            elif dataset.order and (other := own_way - PERIOD_KEYS):
                problem = f"order tests on `splits` periods. Remove protocol.{min(other)}."
            elif dataset.takes_given_splits or dataset.tasks:
                continue
            elif protocol.first_rows and dataset.max_rows and not dataset.splits_key:
                problem = "first_rows counts the file's rows, which max_rows thins. Remove one."
            elif "repeats" in protocol.model_fields_set and not protocol.k_fold:
                problem = "repeats needs k_fold. For repeated hold-out, set splits."
            else:
                continue
            raise ValueError(f"datasets.{name}: {problem}")
        return self

    @model_validator(mode="after")
    def _ranked_dimension_is_run(self) -> Self:
        run = {
            d for name in self.datasets for m in self.methods for d in self.dimensions_of(name, m)
        }
        if self.report.dimension not in {None, FULL, *run}:
            raise ValueError(f"report.dimension: add {self.report.dimension} to `dimensions`.")
        return self

    @model_validator(mode="after")
    def _focus_and_baseline_are_methods(self) -> Self:
        for key, name in ("focus", self.report.focus), ("baseline", self.report.baseline):
            if name is None or name in self.methods:
                continue
            hint = suggest(name, self.methods)
            if any(name in self.classifiers_of(method) for method in self.methods):
                hint = f"It is a classifier, which the report compares in any case. {hint}"
            raise ValueError(f"report.{key}: {name!r} is not under `methods`. {hint}")
        return self

    @property
    def needs_halves(self) -> bool:
        return TESTS[self.report.test].needs_halves

    @property
    def user_metrics(self) -> list[str]:
        named = filter(None, [self.metric, self.report.metric, *self.metrics])
        return [name for name in dict.fromkeys(named) if name not in METRICS]

    def has_details(self, dataset: str) -> bool:
        """Whether the report takes a closer look at the best pipeline on this data set."""
        return len(self.datasets) == 1 or self.datasets[dataset].path is not None

    def metric_of(self, target: Target) -> str:
        """The data sets with one kind of target share a metric, so costs for one set it for all."""
        has_costs = any(entry.loss_matrix for entry in self.datasets.values())
        named = (self.metric, Loss.name if has_costs else None)
        return next(filter(target.accepts, filter(None, named)), target.default_metric)

    def for_task(self, task: str) -> Self:
        """Return the study as one kind of target sees it: `classifiers` are then its predictors."""
        if task != REGRESSION:
            return self
        methods = {
            name: _MethodForNumbers.model_construct(
                entry.model_fields_set, **dict(entry) | {"classifiers": entry.regressors}
            )
            for name, entry in self.methods.items()
        }
        return self.model_copy(update={"methods": methods, "classifiers": self.regressors})

    def on_datasets(self, datasets: dict[str, Dataset]) -> Self:
        """Return the study of these data sets, with no `skip` that names another."""

        def pruned(entries: dict[str, Any]) -> dict[str, Any]:
            return {name: entry.skipping_only(datasets) for name, entry in entries.items()}

        def predictors(owner: Method | Study) -> dict[str, Any]:
            given = (kind for kind in PREDICTORS if kind in owner.model_fields_set)
            return {kind: pruned(own) for kind in given if (own := getattr(owner, kind))}

        methods = {
            name: method.model_copy(update=predictors(method))
            for name, method in pruned(self.methods).items()
        }
        return self.model_copy(update={"datasets": datasets, "methods": methods} | predictors(self))

    def protocol_of(self, dataset: str) -> Protocol:
        entry = self.datasets[dataset]
        protocol = self.protocol.overridden_by(entry.protocol)
        return protocol.in_periods() if entry.order and not entry.test_path else protocol

    def axes_of(self, dataset: str, method: str) -> Axes:
        """Return the values on each axis of the cell key but `split`, which the data decides."""
        return {
            "dataset": [dataset],
            "method": [method],
            "classifier": list(self.classifiers_of(method)),
            "dimension": self.dimensions_of(dataset, method),
            **self.protocol_of(dataset).axes(),
            "variant": self.methods[method].variants(),
        }

    def dimensions_of(self, dataset: str, method: str) -> list[str]:
        own = self.methods[method].dimensions or self.datasets[dataset].dimensions
        return own or self.dimensions

    def scaling_of(self, dataset: str, method: str) -> Scaling:
        return self.methods[method].scaling or self.datasets[dataset].scaling or self.scaling

    def limits_of(self, method: str) -> Limits:
        entry = self.methods[method]
        # Memory that a method asks the scheduler for is memory that it may use.
        granted = {"mem_mb": max(self.limits.mem_mb, entry.resources.mem_mb or 0)}
        return self.limits.model_copy(update=granted | entry.limits.model_dump(exclude_unset=True))

    def classifiers_of(self, method: str) -> dict[str, Classifier]:
        classifiers = dict(self.methods[method].classifiers or self.classifiers)
        if method == RAW:
            # Every transform needs the baseline under its own classifier.
            own = set(classifiers)
            for name, other in self.methods.items():
                if other.preset(name).estimator != PASSTHROUGH:
                    for key, classifier in self.classifiers_of(name).items():
                        first = classifiers.setdefault(key, classifier)
                        if first.skip and key not in own:
                            classifiers[key] = first.skipping_only(classifier.skip)
        return classifiers

    def skipped_classifiers(self, dataset: str, method: str) -> list[str]:
        return [
            name
            for name, classifier in self.classifiers_of(method).items()
            if dataset in classifier.skip + self.methods[method].skip
        ]

    def caps_of(self, method: str, key: Literal["max_rows", "max_splits"]) -> dict[str, int]:
        """Return by classifier the lower of its own limit and the method's, if either has one."""
        return {
            name: min(caps)
            for name, entry in self.classifiers_of(method).items()
            if (
                caps := [cap for one in (self.methods[method], entry) if (cap := getattr(one, key))]
            )
        }

    def classifier_specs(self, method: str) -> dict[str, EstimatorSpec]:
        return {name: one.spec(name) for name, one in self.classifiers_of(method).items()}

    def mixed_classifiers(self) -> list[str]:
        """List the names that stand for different classifiers under different methods."""
        specs: dict[str, list[EstimatorSpec]] = {}
        for method in self.methods:
            for name, spec in self.classifier_specs(method).items():
                specs.setdefault(name, []).append(spec)
        return [name for name, all_ in specs.items() if any(one != all_[0] for one in all_)]

    def named_entries(self, tasks: Iterable[str] = TASKS) -> list[tuple[str, EstimatorConfig]]:
        return [
            named
            for view in map(self.for_task, tasks)
            for method, own in view.methods.items()
            for named in [(method, own), *view.classifiers_of(method).items()]
        ]

    def named_specs(self, tasks: Iterable[str] = TASKS) -> list[tuple[str, EstimatorSpec]]:
        return [(name, entry.spec(name)) for name, entry in self.named_entries(tasks)]

    def specs(self) -> list[EstimatorSpec]:
        return [spec for _, spec in self.named_specs()]
