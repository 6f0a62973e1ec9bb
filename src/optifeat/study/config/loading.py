"""From settings to a checked study, or to a clear account of what is wrong with them."""

import os
import re
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from optifeat.errors import InputError, about, suggest
from optifeat.study.config.model import PREDICTORS, Dataset, EstimatorConfig, Study
from optifeat.study.config.yaml_file import read_settings
from optifeat.study.estimators.spec import PASSTHROUGH
from optifeat.study.requirements import are_installed, python_for
from optifeat.study.store.layout import Layout

MIRRORS_VARIABLE = "OPTIFEAT_MIRRORS"


def load_study(path: Path) -> Study:
    return check_study(read_settings(path), path.absolute().parent, path.name)


def check_study(settings: Mapping[str, Any], folder: Path, source: str) -> Study:
    """Validate settings that came from `source`, and make their paths start at `folder`."""
    try:
        study = Study.model_validate(settings)
    except ValidationError as error:
        problems = error.errors()
        # A misspelt key also shows as a missing one; the spelling is the cause.
        problems = [p for p in problems if p["type"] == "extra_forbidden"] or problems
        raise InputError("\n".join(f"{source}: {_describe(p)}" for p in problems)) from None

    def absolute(path: Path | None) -> Path | None:
        if re.search(r"[\x00-\x1f]", str(path)):
            raise InputError(
                f"{source}: the path {str(path)!r} holds a control character. A backslash in "
                "double quotes makes one: use single quotes."
            )
        return path and (folder / _expanded(path)).resolve()

    def located(entries: Mapping[str, EstimatorConfig]) -> dict[str, EstimatorConfig]:
        return {name: with_interpreters(name, entry) for name, entry in entries.items()}

    def with_interpreters(name: str, entry: EstimatorConfig) -> EstimatorConfig:
        with about(f"{source}: {name}"):
            update = _environment(name, entry, layout)
        if entry.python and len(entry.python.parts) > 1:
            # Not resolved: a virtual environment's python is a link that must not be followed.
            update["python"] = folder / _expanded(entry.python)
        update |= {kind: located(own) for kind in PREDICTORS if (own := getattr(entry, kind, None))}
        return entry.model_copy(update=update)

    layout = Layout(typing.cast(Path, absolute(study.output)))
    datasets = {
        name: entry.model_copy(update={key: absolute(file) for key, file in entry.files.items()})
        for name, entry in study.datasets.items()
    }
    return study.model_copy(
        update={
            "output": layout.root,
            "mirrors": [absolute(path) for path in study.mirrors] + mirrors_from_environment(),
            "datasets": datasets,
            "methods": located(study.methods),
            "classifiers": located(study.classifiers),
            **{kind: located(study.regressors) for kind in {"regressors"} & study.model_fields_set},
            "report": study.report.model_copy(update={"copy_to": absolute(study.report.copy_to)}),
        }
    )


def _environment(name: str, entry: EstimatorConfig, layout: Layout) -> dict[str, Any]:
    """Return an entry's requirements, and their interpreter unless this one will do."""
    preset = entry.preset(name)
    if entry.requirements and entry.python:
        raise InputError("python and requirements each give the environment. Keep one.")
    if entry.requirements and preset.estimator == PASSTHROUGH:
        raise InputError("passthrough takes no requirements. Move them to its classifier.")
    requirements = entry.requirements or preset.requirements
    if entry.python or not requirements:
        return {}
    if are_installed(requirements):
        return {"requirements": requirements}
    return {"requirements": requirements, "python": python_for(requirements, layout.environments)}


def _expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:  # ~name is nobody's home, so it is an ordinary name.
        return path


def mirrors_from_environment() -> list[Path]:
    folders = os.environ.get(MIRRORS_VARIABLE, "").split(os.pathsep)
    return [_expanded(Path(folder)).resolve() for folder in folders if folder]


def with_suites_expanded(study: Study) -> Study:
    """Replace each OpenML suite by one entry a member, named `<suite's name>-<id>`."""
    datasets: dict[str, Dataset] = {}
    for name, entry in study.datasets.items():
        for member_name, member in _members(name, entry, study.mirrors):
            if member_name in datasets:
                raise InputError(f"datasets.{member_name} is also a suite's member. Rename it.")
            datasets[member_name] = member
    for name, one in study.named_entries():
        for skipped in sorted(set(one.skip) - set(datasets)):
            hint = suggest(skipped, datasets)
            raise InputError(f"{name}.skip: there is no data set {skipped!r}. {hint}")
    for name in sorted(set(study.report.set_aside) - set(datasets)):
        hint = suggest(name, datasets)
        raise InputError(f"report.set_aside: there is no data set {name!r}. {hint}")
    return study.model_copy(update={"datasets": datasets})


def _members(name: str, entry: Dataset, mirrors: list[Path]) -> Iterator[tuple[str, Dataset]]:
    if entry.openml_suite is None:
        yield name, entry
        return
    from optifeat.data.fetch import suite_members  # Few studies need it, and it is slow to load.

    with about(f"datasets.{name}"):
        members = suite_members(entry.openml_suite, mirrors, entry.tasks)
    shared = entry.model_dump(exclude_unset=True, exclude={"openml_suite", "tasks"})
    source = "openml_task" if entry.tasks else "openml"
    for member in members:
        yield f"{name}-{member}", Dataset.model_validate(shared | {source: member})


def _describe(problem: ErrorDetails) -> str:
    location = problem["loc"]
    if problem["type"] == "extra_forbidden":
        text = f"unknown key. {suggest(str(location[-1]), _keys_at(location[:-1]))}"
    elif problem["type"] == "missing":
        text = "this key is required."
    elif problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "path_type":
        text = f"expected a path, but found {problem['input']}. Give one, in quotes."
    elif problem["type"] == "model_type":
        text = f"expected settings in braces, {{key: value}}, but found {problem['input']!r}."
    else:
        text = f"{problem['msg']} (found {problem['input']!r})."
    return f"{'.'.join(map(str, location))}: {text}" if location else text


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    """Return the keys allowed at a place such as ("datasets", "iris", "protocol")."""
    model: type[BaseModel] = Study
    parts = iter(location)
    for part in parts:
        annotation = model.model_fields[str(part)].annotation
        while arguments := typing.get_args(annotation):
            if typing.get_origin(annotation) is dict:
                next(parts)  # the entry's name
                annotation = arguments[1]
            else:
                annotation = arguments[0]
        model = typing.cast(type[BaseModel], annotation)
    return list(model.model_fields)
