"""Reading a study file, and saying clearly what is wrong with it."""

import os
import re
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from optifeat.data.readers.text import Text, decode
from optifeat.errors import InputError, about, suggest
from optifeat.study.config import Dataset, Entry, Study

MIRRORS_VARIABLE = "OPTIFEAT_MIRRORS"
# Set when Snakemake is given a copy, since relative paths still start at the original's folder.
ORIGINAL_VARIABLE = "OPTIFEAT_ORIGINAL_STUDY"

_ODD_SPACES = "\u00a0\u2007\u2009\u202f\u200b\u3000\ufeff"
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e"
# Word processors, web pages and chats leave these where YAML expects its own punctuation.
_LOOKALIKES = {
    r"\t": "a tab. Use spaces",
    f"[{_ODD_SPACES}]": "a non-breaking or invisible space. Type a plain space in its place",
    f"[{_CURLY_QUOTES}]": "a curly quote. Put the text in straight quotes",
    "[\uff1a\uff0c]": "a full-width colon or comma. Type a plain one, and a space after it",
    r"^```": "a Markdown fence. Delete the line",
    r'"[^"]*\\': "a backslash in double quotes. Use single quotes",
}
_MISREAD_AS_TEXT = re.compile(
    rf"^[{_ODD_SPACES}{_CURLY_QUOTES}]|^\S+:[{_ODD_SPACES}]|[{_ODD_SPACES}](#|$)"
)
_OCTAL_OR_BASE_60 = re.compile(r"[-+]?0+[1-7][0-7]+|.*:.*")


class _StrictLoader(yaml.SafeLoader):
    """Refuses what PyYAML would misread in silence, or crash on with no line number."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise _fault(key, f"the key {key.value!r} is repeated; rename or remove one")
                seen.add(key.value)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            # Built depth first, an entry that holds itself is an error.
            value = super().construct_object(node, deep=True)
        except (ValueError, LookupError, AttributeError):
            raise _fault(node, f"cannot read {node.value!r}; if it is text, quote it") from None
        if isinstance(node, yaml.ScalarNode) and node.style is None:
            if _MISREAD_AS_TEXT.search(node.value):
                raise _fault(node, f"{node.value!r} holds a look-alike character")
            if isinstance(value, int | float) and _OCTAL_OR_BASE_60.fullmatch(node.value):
                raise _fault(node, f"{node.value} would be {value}; quote it, or write it plainly")
        return value


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def read_text(path: Path) -> Text:
    try:
        return decode(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"Cannot read the study file {path}: {error.strerror}.") from None
    except InputError:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8.") from None


def read_settings(path: Path) -> dict[str, Any]:
    text = read_text(path).lines().read()
    try:
        settings = yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        line, problem = error.problem_mark.line + 1, str(error.problem).removeprefix("but ")
        raise InputError(
            f"{path}, line {line}: not valid YAML: {problem}.{_lookalike(text, line)}"
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold keys such as `datasets:` and `methods:`.")
    return settings


def _lookalike(text: str, error_line: int) -> str:
    """Name a likely cause on the error's line, or on the line of content before it."""
    lines = [re.sub(r"(^| )#.*", "", line).strip(" ") for line in text.split("\n")[:error_line]]
    filled = [(number, line) for number, line in enumerate(lines, start=1) if line]
    for number, line in reversed(filled[-2:]):
        for pattern, advice in _LOOKALIKES.items():
            if re.search(pattern, line):
                return f" Line {number} has {advice}."
    return ""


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

    def located(entries: Mapping[str, Entry]) -> dict[str, Entry]:
        return {name: with_interpreters(entry) for name, entry in entries.items()}

    def with_interpreters(entry: Entry) -> Entry:
        update: dict[str, Any] = {}
        if entry.python and len(entry.python.parts) > 1:
            # Not resolved: a virtual environment's python is a link that must not be followed.
            update["python"] = folder / _expanded(entry.python)
        if own := getattr(entry, "classifiers", None):
            update["classifiers"] = located(own)
        return entry.model_copy(update=update)

    datasets = {
        name: entry.model_copy(update={"path": absolute(entry.path)}) if entry.path else entry
        for name, entry in study.datasets.items()
    }
    return study.model_copy(
        update={
            "output": absolute(study.output),
            "mirrors": [absolute(path) for path in study.mirrors] + mirrors_from_environment(),
            "datasets": datasets,
            "methods": located(study.methods),
            "classifiers": located(study.classifiers),
            "report": study.report.model_copy(update={"copy_to": absolute(study.report.copy_to)}),
        }
    )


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
    return study.model_copy(update={"datasets": datasets})


def _members(name: str, entry: Dataset, mirrors: list[Path]) -> Iterator[tuple[str, Dataset]]:
    if entry.openml_suite is None:
        yield name, entry
        return
    from optifeat.data.fetch import suite_members  # Few studies need it, and it is slow to load.

    with about(f"datasets.{name}"):
        members = suite_members(entry.openml_suite, mirrors)
    shared = entry.model_dump(exclude_unset=True, exclude={"openml_suite"})
    for member in members:
        yield f"{name}-{member}", Dataset(**shared, openml=member)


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
