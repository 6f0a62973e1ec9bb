"""From an import path to an estimator. Ours are reached that way, like anyone else's."""

import importlib
import inspect
import itertools
import math
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, suggest

PASSTHROUGH = "passthrough"
RANGES = ("uniform", "log", "int", "log_int")
DEFAULT_TRIALS = 30
_DRAWS_A_TRIAL = 100

study_folders: list[str] = []


def allow_imports_from(folder: Path) -> None:
    study_folders.append(str(folder))
    # Last, so that a user's select.py or queue.py cannot replace a module that we rely on.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    # Cached bytecode can miss a quick edit, which the fingerprint would not.
    sys.dont_write_bytecode = True


@dataclass(frozen=True)
class EstimatorSpec:
    """How to build a method or a classifier, with any preset already looked up."""

    estimator: str  # an import path, or PASSTHROUGH
    params: dict[str, Any] = field(default_factory=dict)
    # Lists of values, or ranges: {one of RANGES: [low, high]}.
    tune: dict[str, list[Any] | dict[str, list[Any]]] = field(default_factory=dict)
    python: str | None = None
    requirements: list[str] = field(default_factory=list)
    trials: int | None = None  # settings to draw at random, in place of the whole grid
    at_unit_scale: bool = False  # Its inputs are first divided by their overall spread.

    @property
    def settings(self) -> dict[str, Any]:
        """All but the interpreter's path, which is local to a machine."""
        settings = {"estimator": self.estimator, "params": self.params, "tune": self.tune}
        more = {name: getattr(self, name) for name in ("requirements", "trials", "at_unit_scale")}
        return settings | {name: value for name, value in more.items() if value}

    @property
    def listed_values(self) -> dict[str, list[Any]]:
        """The values of each tuned parameter, or the two ends of its range."""
        return {
            key: values if isinstance(values, list) else next(iter(values.values()))
            for key, values in self.tune.items()
        }

    @property
    def n_choices(self) -> int:
        if any(isinstance(values, dict) for values in self.tune.values()):
            return self.trials or DEFAULT_TRIALS
        whole = math.prod(map(len, self.tune.values()))
        return min(whole, self.trials or whole)

    @property
    def is_searched_at_random(self) -> bool:
        has_range = any(isinstance(values, dict) for values in self.tune.values())
        return has_range or self.n_choices < math.prod(map(len, self.tune.values()))

    def choices(self, seed: int) -> list[dict[str, Any]]:
        """List the settings for inner folds to choose from: the whole grid, or random draws."""
        tune = dict(sorted(self.tune.items()))
        if not self.is_searched_at_random:
            return [dict(zip(tune, one, strict=True)) for one in itertools.product(*tune.values())]
        draws, found = random.Random(seed), dict[str, dict[str, Any]]()
        for _ in range(_DRAWS_A_TRIAL * self.n_choices):  # A setting is tried once.
            choice = {key: _drawn(values, draws) for key, values in tune.items()}
            found.setdefault(repr(choice), choice)
            if len(found) == self.n_choices:
                break
        return list(found.values())

    @property
    def awaits_environment(self) -> bool:
        """Whether the environment for its requirements has yet to be built, as in a dry run."""
        return bool(self.requirements and self.python and not Path(self.python).exists())

    @property
    def import_paths(self) -> list[str]:
        return sorted({self.estimator, *_paths_within([self.params, self.tune])} - {PASSTHROUGH})

    def build(self, choices: dict[str, Any], defaults: dict[str, Any]) -> Any:
        """Return a new, unfitted estimator, with `choices` set on top of its params.

        `defaults` go to any parameter of their name, at any depth, that is left open.
        """
        estimator = _construct(self.estimator, self.params)
        for key, value in _with_objects(choices).items():
            was_tuple = isinstance(estimator.get_params().get(key), tuple)
            is_tuple = isinstance(value, list) and was_tuple
            estimator.set_params(**{key: tuple(value) if is_tuple else value})
        for key, value in estimator.get_params().items():
            name = key.rpartition("__")[2]
            is_open = value is None or (name == "task" and value == "auto")
            if is_open and defaults.get(name) is not None and _may_take(estimator, key):
                estimator.set_params(**{key: defaults[name]})
        return estimator if defaults.get("task") == "regression" else _for_classes(estimator)


def _drawn(values: list[Any] | dict[str, list[float]], draws: random.Random) -> Any:
    if isinstance(values, list):
        return draws.choice(values)
    ((kind, (low, high)),) = values.items()
    end = high + kind.endswith("int")  # Whole numbers are rounded down.
    is_log = kind.startswith("log")
    value = low * (end / low) ** draws.random() if is_log else draws.uniform(low, end)
    return int(min(math.floor(value), high)) if kind.endswith("int") else value


def _may_take(estimator: Any, key: str) -> bool:
    path, _, name = key.rpartition("__")
    owner = estimator.get_params()[path] if path else estimator
    if name == "class_weight":
        # Margins, unlike probabilities, rank well only near the boundary that they were fitted for.
        return hasattr(owner, "decision_function") and not hasattr(owner, "predict_proba")
    # Other libraries have a `task` too, with other values.
    return name != "task" or type(owner).__module__.startswith("optifeat")


def checked_parameters(spec: EstimatorSpec, verb: str) -> list[str]:
    """Return the estimator's parameter names, if it can be built, tuned and made to `verb`."""
    path, tune = spec.estimator, spec.tune
    estimator = _construct(path, spec.params)
    for needed in ("fit", verb, "get_params", "set_params"):
        if not hasattr(estimator, needed):
            raise InputError(
                f"{path} has no {needed} method. Name a scikit-learn estimator "
                f"that can {verb} new rows."
            )
    if reason := _why_unfit_for_tables(estimator):
        raise InputError(f"{path} {reason}.")
    known = list(estimator.get_params())
    for key in sorted(tune.keys() - known):
        raise InputError(f"tune: there is no parameter {key!r}. {suggest(key, known)}")
    _with_objects(tune)
    return known


def _paths_within(value: Any) -> Iterator[str]:
    """Yield the import path of each object among an estimator's parameters."""
    if _describes_object(value):
        yield value["estimator"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_within(item)


def _for_classes(estimator: Any) -> Any:
    """Give PLS and CCA, alone or in a Pipeline, the target that they need."""
    modules = [kind.__module__ for kind in type(estimator).__mro__]
    if "sklearn.pipeline" in modules and hasattr(estimator, "steps"):
        estimator.steps = [(name, _for_classes(step)) for name, step in estimator.steps]
    if not any(module.startswith("sklearn.cross_decomposition") for module in modules):
        return estimator
    from optifeat.study.estimators.one_hot_target import OneHotTarget

    return OneHotTarget(estimator)


def _why_unfit_for_tables(estimator: Any) -> str:
    """Judge scikit-learn's own classes alone, since others' tags may be careless."""
    kind = type(estimator)
    if not kind.__module__.startswith("sklearn.") or hasattr(estimator, "steps"):
        return ""
    if kind.__name__ == "MissingIndicator" and estimator.features != "all":
        return "marks gaps, which a study fills before any method sees them"
    if not hasattr(estimator, "__sklearn_tags__"):  # before scikit-learn 1.6
        return ""
    takes = estimator.__sklearn_tags__().input_tags
    if takes.pairwise:
        return "takes a square matrix of kernel values or distances, and a study gives it a table"
    if not takes.two_d_array:
        return "takes labels, text, images or a single column, and a study gives it a table"
    return ""


def _describes_object(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("estimator"), str)
        and value.keys() <= {"estimator", "params"}
    )


def _with_objects(value: Any) -> Any:
    """Build each `{estimator: ..., params: ...}` found within a parameter's value."""
    if _describes_object(value):
        return _construct(value["estimator"], value.get("params", {}))
    if isinstance(value, dict):
        return {key: _with_objects(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_objects(item) for item in value]
    return value


def _construct(path: str, params: dict[str, Any]) -> Any:
    factory = imported(path)
    arguments = {key: _with_objects(value) for key, value in params.items()}
    inner = {key: arguments.pop(key) for key in params if "__" in key}
    try:
        known = inspect.signature(factory).parameters
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known.values()):
            for key in arguments.keys() - known.keys():
                raise InputError(f"{path} has no parameter {key!r}. {suggest(key, known)}")
        for key, value in arguments.items():
            # YAML has no tuples, and scikit-learn insists on some.
            if isinstance(value, list) and key in known and isinstance(known[key].default, tuple):
                arguments[key] = tuple(value)
        built = factory(**arguments)
        return built.set_params(**inner) if inner else built
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot build {path} from its params: {error}") from None


def imported(path: str) -> Any:
    module_name, _, name = path.rpartition(".")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"cannot import {path}: there is no module {error.name!r}. Check the spelling, "
            "install its package, or put your module beside the study file."
        ) from None
    except Exception as error:
        raise InputError(f"importing {module_name} raised {error!r}. Mend that module.") from None
    if not hasattr(module, name):
        public = getattr(module, "__all__", [key for key in dir(module) if key[0] != "_"])
        raise InputError(f"{module_name} has no {name!r}. {suggest(name, public)}")
    return getattr(module, name)
