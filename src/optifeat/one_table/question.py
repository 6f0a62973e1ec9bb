"""What `compare` was asked, and the study that answers it."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optifeat.errors import InputError, about, suggest
from optifeat.runner.messages import say
from optifeat.study.config import presets
from optifeat.study.config.presets import RAW
from optifeat.study.metrics import checked_name
from optifeat.study.metrics.classes import Loss
from optifeat.study.splits.protocol import PERIODS
from optifeat.study.targets import Target, target_of

if TYPE_CHECKING:
    from optifeat.data.table import Table

# A method and its classifier, with the keys that hold it back, such as `max_rows`.
Entrants = dict[tuple[str, str], dict[str, Any]]

_METHODS = ("pca", "lda", "pls", "spca", "isonlfs", "autotransform")
_ON_RAW_COLUMNS = ("knn", "logistic", "linear", "forest", "boosting")
_WIDE_COLUMNS = 50  # From here on PLS, the usual choice for such tables, runs for classes too.
_SPLITS = 10
# On more rows, three folds tell as much as ten splits. On many more, one split does.
_MOST_ROWS_FOR_SPLITS, _MOST_ROWS_FOR_FOLDS = 2000, 30_000
_FEWEST_GROUPS_FOR_ONE_SPLIT = 500
_ENOUGH_ROWS = 20_000  # to test on, or to choose a setting by
_RARE_SHARE, _MOST_RARITY = 0.025, 10


@dataclass(frozen=True)
class Question:
    file: Path
    reading: Mapping[str, Any]  # the keys of a study's data set, such as `target` and `groups`
    test_file: Path | None = None
    metric: str | None = None
    costs: Mapping[str, float] = field(default_factory=dict)  # of missing a row, by its class
    splits: int | None = None
    methods: Sequence[str] = ()
    classifiers: Sequence[str] = ()  # none: k-NN, and the usual models on the raw columns
    no_groups: bool = False
    budget: float | None = None  # seconds
    cores: int | None = None

    def __post_init__(self) -> None:
        for file in filter(None, (self.file, self.test_file)):
            if not file.is_file():
                raise InputError(f"There is no file {file}.")
        _check_names("methods", self.methods, presets.METHODS)
        _check_names("classifiers", self.classifiers, presets.CLASSIFIERS | presets.REGRESSORS)
        if self.metric:
            with about("metric"):
                checked_name(self.metric)
        if self.no_groups and self.reading.get("groups"):
            raise InputError("`groups` and `no_groups` contradict each other. Keep one.")
        if self.test_file and self.splits:
            raise InputError("`test` gives the one split. Leave out `splits`.")
        for name in ("splits", "budget", "cores"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
                raise InputError(f"`{name}` must be a number above 0, not {value!r}.")

    @property
    def dataset(self) -> str:
        return self.file.name.partition(".")[0].strip() or "table"

    def source(self, folder: Path) -> dict[str, Any]:
        """Return the data set's entry, for a study file in `folder`."""
        files = {"path": self.file, "test_path": self.test_file}
        paths = {key: _path_from(folder, file) for key, file in files.items() if file}
        return paths | dict(self.reading) | ({"groups": False} if self.no_groups else {})


class StudyDesign:
    """The splits, the metric and the pipelines that suit a question's table."""

    def __init__(self, question: Question, table: Table, folder: Path):
        self.dataset, target = question.dataset, target_of(table.labels, None)
        self._kind = "classifiers" if target.n_classes else "regressors"
        losses = _loss_matrix(question.costs, table)
        # A sample needs this many times the usual rows to hold enough of the rarest class.
        least = min(getattr(target, "sizes", [math.inf])) / len(table.labels)
        self.rarity = min(max(math.ceil(_RARE_SHARE / least), 1), _MOST_RARITY)
        protocol = _protocol(question, table, _ENOUGH_ROWS * self.rarity)
        if table.n_training > _MOST_ROWS_FOR_FOLDS:
            protocol["inner_rows"] = _ENOUGH_ROWS * self.rarity
        entry = question.source(folder) | ({"loss_matrix": losses} if losses else {})
        self._shared = {
            "output": ".",
            "protocol": protocol | {"seed": 0},
            "dimensions": ["auto"],
            "metric": _metric(question, target),
            "datasets": {self.dataset: entry},
            "report": {"importance": True, "picture": True},
        }
        methods = presets.METHODS if target.n_classes else presets.METHODS_FOR_NUMBERS
        predictors = presets.CLASSIFIERS if target.n_classes else presets.REGRESSORS
        with about(f"for {'classes' if target.n_classes else 'a numeric target'}"):
            _check_names("methods", question.methods, methods)
            _check_names(self._kind, question.classifiers, predictors)
        has_pls = not target.n_classes or table.features.shape[1] >= _WIDE_COLUMNS
        usual = [name for name in _METHODS if name in methods and (has_pls or name != "pls")]
        self._predictors = list(dict.fromkeys(question.classifiers or ["knn"]))
        on_raw = question.classifiers or [name for name in _ON_RAW_COLUMNS if name in predictors]
        self.entrants: Entrants = {(RAW, name): {} for name in on_raw}
        for method in question.methods or usual:
            self.entrants |= {(method, name): {} for name in self._predictors}

    def settings(self, entrants: Entrants | None = None, **protocol: int) -> dict[str, Any]:
        """Return the content of the study file."""
        by_method: dict[str, dict[str, Any]] = {}
        for (method, predictor), limits in (entrants or self.entrants).items():
            by_method.setdefault(method, {})[predictor] = limits
        methods = {}
        for method, own in by_method.items():
            first, *others = own.values()
            # No limit of a method reaches raw's other classifiers, and raw itself skips nothing.
            is_alike = list(own) == self._predictors and all(one == first for one in others)
            entry = first if is_alike and not (method == RAW and first) else {self._kind: own}
            # To choose the width of any other would take a fit for each width.
            is_one_fit = method in (RAW, "isonlfs") or presets.METHODS[method].nested
            methods[method] = ({} if is_one_fit else {"dimensions": ["full"]}) | entry
        return self._shared | {
            "protocol": self._shared["protocol"] | protocol,  # type: ignore[operator]
            "methods": methods,
            self._kind: {name: {} for name in self._predictors},
        }


def _check_names(option: str, names: Sequence[str], shipped: Mapping[str, object]) -> None:
    for name in names:
        if name not in shipped:
            raise InputError(f"`{option}` has no {name!r}. {suggest(name, shipped)}")


def _metric(question: Question, target: Target) -> str:
    if question.metric and not target.accepts(question.metric):
        raise InputError(
            f"The target is read for {target.task}, which {question.metric} cannot score. "
            "Name another `metric`, or set `task`."
        )
    if question.metric and question.costs and target.metric(question.metric).weighs_classes:
        raise InputError(
            f"{question.metric} weighs errors in its own way, so no decision would follow `costs`. "
            "Leave out `metric` or `costs`."
        )
    if question.metric or question.costs:
        return question.metric or Loss.name
    if (metric := target.telling_metric) != target.default_metric:
        say(f"One class has most of the rows, so the metric is {metric}. `metric` sets another.")
    return metric


def _protocol(question: Question, table: Table, most_tested: int) -> dict[str, float]:
    if question.test_file or table.folds is not None:
        return {}
    n_rows, n_groups = len(table.labels), 0 if table.groups is None else len(set(table.groups))
    splits = question.splits or (None if table.order is None else PERIODS)
    if splits is None and n_rows > _MOST_ROWS_FOR_FOLDS:
        splits = None if 1 < n_groups < _FEWEST_GROUPS_FOR_ONE_SPLIT else 1
    if splits is None and n_rows > _MOST_ROWS_FOR_SPLITS:
        return {"k_fold": min(n_groups, 5) if 1 < n_groups < 30 else 3}
    if splits is None and n_groups > 1:  # Folds test every group, which random splits may not.
        return {"k_fold": min(n_groups, 5), "repeats": 2 if n_groups > _SPLITS else 1}
    share = float(f"{min(0.2, most_tested / n_rows):.2g}")
    return {"splits": splits or _SPLITS, "test_fraction": share}


def _loss_matrix(costs: Mapping[str, float], table: Table) -> dict[str, dict[str, float]]:
    if not costs:
        return {}
    if table.labels.dtype.kind == "f":
        raise InputError("`costs` are for classes, and the target is a number.")
    classes = sorted(set(table.labels.tolist()))
    spelt = {name.casefold(): name for name in classes} | {name: name for name in classes}
    known = {}
    for given, cost in costs.items():
        if (name := spelt.get(given, spelt.get(given.casefold()))) is None:
            raise InputError(f"`costs`: there is no class {given!r}. {suggest(given, classes)}")
        if not (isinstance(cost, int | float) and 0 <= cost < math.inf):
            raise InputError(f"`costs`: that of {name!r} must be a number from 0, not {cost!r}.")
        known[name] = cost
    return {
        decided: missed
        for decided in classes
        if (missed := {true: cost for true, cost in known.items() if true != decided})
    }


def _path_from(folder: Path, file: Path) -> str:
    """Relative where the two lie close, and so are likely to be moved together."""
    relative = os.path.relpath(file.resolve(), folder.resolve())
    is_close = Path(relative).parts.count("..") <= 2 and not relative.startswith("~")
    return relative if is_close else str(file.resolve())
