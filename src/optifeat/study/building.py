"""Turning a recipe into an estimator. Ours are reached by import path, like anyone else's."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from optifeat.errors import InputError, suggest
from optifeat.study.config import Method, Recipe, Study
from optifeat.study.presets import PASSTHROUGH


def allow_imports_from(folder: Path) -> None:
    # Last, so that a user's select.py or queue.py cannot replace a module that we rely on.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    # Cached bytecode can miss a quick edit, which the fingerprint would not.
    sys.dont_write_bytecode = True


def build(recipe: Recipe, choices: dict[str, Any] | None = None) -> Any:
    """Return a new, unfitted estimator, with `choices` set on top of the recipe's params."""
    estimator = _construct(recipe.estimator, recipe.params)
    return estimator.set_params(**_with_objects(choices)) if choices else estimator


def import_paths(recipe: Recipe) -> list[str]:
    """Return the import path of the estimator and of each object among its parameters."""

    def within(value: Any) -> Iterator[str]:
        if _describes_object(value):
            yield value["estimator"]
        if isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from within(item)

    paths = {recipe.estimator, *within([recipe.params, recipe.tune])}
    return sorted(paths - {PASSTHROUGH})


def dimension_param(name: str, method: Method) -> str | None:
    """Return the parameter that the study varies, or None if the method sets its own width."""
    recipe, param = method.recipe(name), method.width_param(name)
    if recipe.estimator == PASSTHROUGH or param in recipe.params or param in recipe.tune:
        return None
    known = build(recipe).get_params()
    if param not in known and method.dimension_param:
        raise InputError(f"dimension_param: there is no {param!r}. {suggest(param, known)}")
    return param if param in known else None


def check_estimators(study: Study) -> None:
    """Import and build every estimator, so that a mistake shows before any job starts."""
    for name, classifier in study.classifiers.items():
        _check(f"classifiers.{name}", classifier.recipe(name), "predict")
    for name, method in study.methods.items():
        _check(f"methods.{name}", method.recipe(name), "transform")
        for key, classifier in (method.classifiers or {}).items():
            _check(f"methods.{name}.classifiers.{key}", classifier.recipe(key), "predict")
        try:
            dimension_param(name, method)
        except InputError as error:
            raise InputError(f"methods.{name}.{error}") from None


def _check(place: str, recipe: Recipe, verb: str) -> None:
    if recipe.estimator == PASSTHROUGH:
        if recipe.params or recipe.tune:
            raise InputError(f"{place}: passthrough takes no params and no tune. Remove them.")
        return
    try:
        estimator = build(recipe)
        for needed in ("fit", verb, "get_params", "set_params"):
            if not hasattr(estimator, needed):
                raise InputError(
                    f"{recipe.estimator} has no {needed} method. Name a scikit-learn estimator "
                    f"that can {verb} new rows."
                )
        known = estimator.get_params()
        for key in recipe.tune.keys() - known.keys():
            raise InputError(f"tune: there is no parameter {key!r}. {suggest(key, known)}")
        _with_objects(recipe.tune)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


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
    factory = _import(path)
    arguments = {key: _with_objects(value) for key, value in params.items()}
    inner = {key: arguments.pop(key) for key in params if "__" in key}
    try:
        known = inspect.signature(factory).parameters
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known.values()):
            for key in arguments.keys() - known.keys():
                raise InputError(f"{path} has no parameter {key!r}. {suggest(key, known)}")
        built = factory(**arguments)
        return built.set_params(**inner) if inner else built
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot build {path} from its params: {error}") from None


def _import(path: str) -> Any:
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
