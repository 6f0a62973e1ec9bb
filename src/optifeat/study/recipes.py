"""What is known of a study's estimators before any fit: whether they work, and their code."""

import functools
from collections.abc import Iterable

from optifeat.errors import InputError, suggest
from optifeat.study.config.model import Method, Study
from optifeat.study.digests import digest
from optifeat.study.estimators.building import checked_parameters, paths_within
from optifeat.study.estimators.fitting import Blueprint, parts_ignoring_groups
from optifeat.study.estimators.other_python import call_under, installed_versions
from optifeat.study.store.code_digest import code_digest, libraries_behind
from optifeat.study.terms import PASSTHROUGH, Recipe

EVALUATION = "optifeat.study.evaluation.evaluate"


def import_paths(recipe: Recipe) -> list[str]:
    paths = {recipe.estimator, *paths_within([recipe.params, recipe.tune])}
    return sorted(paths - {PASSTHROUGH})


def recipe_digest(recipe: Recipe) -> str:
    """Digest a recipe's settings and code. Another environment counts by what it holds."""
    environment = environment_of(recipe.python) if recipe.python else None
    settings = recipe.model_dump(exclude={"python"})
    return digest(settings, code_digest(import_paths(recipe)), environment)


def code_behind(recipes: Iterable[Recipe]) -> str:
    """Digest all the code that evaluating these recipes runs."""
    return digest(sorted({recipe_digest(recipe) for recipe in recipes}), code_digest([EVALUATION]))


def libraries(recipe: Recipe) -> dict[str, str]:
    """Return the versions of the libraries that a recipe runs on."""
    return (
        environment_of(recipe.python) if recipe.python else libraries_behind(import_paths(recipe))
    )


def estimators_ignoring_groups(study: Study) -> list[str]:
    """Name each entry that may hold rows out with no regard to groups, and its classes that do."""
    names = []
    for name, recipe in study.named_recipes():
        if recipe.estimator != PASSTHROUGH:
            # One tuned value at a time, since any of them may be what holds rows out.
            tuned = [{key: value} for key, values in recipe.tune.items() for value in values]
            blueprints = [
                Blueprint(recipe.estimator, recipe.params, one, {}) for one in tuned or [{}]
            ]
            if parts := call_under(recipe.python, parts_ignoring_groups, blueprints):
                names.append(f"{name} ({', '.join(parts)})")
    return list(dict.fromkeys(names))


def dimension_param(name: str, method: Method) -> str | None:
    """Return the parameter that the study varies, or None if the method sets its own width."""
    recipe, param = method.recipe(name), method.width_param(name)
    known = _parameters(f"methods.{name}", recipe, "transform")
    if recipe.estimator == PASSTHROUGH or param in recipe.params or param in recipe.tune:
        return None
    if param not in known and method.dimension_param:
        hint = suggest(param, known)
        raise InputError(f"methods.{name}.dimension_param: there is no {param!r}. {hint}")
    return param if param in known else None


def check_estimators(study: Study) -> None:
    """Import and build every estimator, so that a mistake shows before any job starts."""
    for name, classifier in study.classifiers.items():
        _parameters(f"classifiers.{name}", classifier.recipe(name), "predict")
    for name, method in study.methods.items():
        dimension_param(name, method)
        for key, classifier in (method.classifiers or {}).items():
            _parameters(f"methods.{name}.classifiers.{key}", classifier.recipe(key), "predict")


def _parameters(place: str, recipe: Recipe, verb: str) -> list[str]:
    if recipe.estimator == PASSTHROUGH:
        if recipe.params or recipe.tune or recipe.python:
            raise InputError(
                f"{place}: passthrough takes no params, tune or python. "
                "Remove them, or move them to its classifier."
            )
        return []
    arguments = recipe.estimator, recipe.params, recipe.tune, verb
    try:
        return call_under(recipe.python, checked_parameters, *arguments)
    except (InputError, ChildProcessError) as error:
        raise InputError(f"{place}: {error}") from None


@functools.cache
def environment_of(python: str) -> dict[str, str]:
    try:
        return call_under(python, installed_versions)
    except ChildProcessError:
        raise InputError(f"python: {python} is not a working Python 3.10 or later.") from None
