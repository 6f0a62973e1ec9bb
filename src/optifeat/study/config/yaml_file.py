"""Reading a study file's YAML, and refusing what would be misread."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from optifeat.data.formats.text import TextFile, decode
from optifeat.errors import InputError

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
_LITERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|[Tt]rue|[Ff]alse|null")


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


def read_text(path: Path) -> TextFile:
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


def with_typed_overrides(value: Any, override: Any) -> Any:
    """Restore the numbers, truth values and nulls that `--config` leaves as text when nested."""
    if isinstance(value, Mapping) and isinstance(override, Mapping):
        return {key: with_typed_overrides(item, override.get(key)) for key, item in value.items()}
    if isinstance(value, list) and value == override:
        return [with_typed_overrides(item, item) for item in value]
    if isinstance(value, str) and value == override and _LITERAL.fullmatch(value):
        return json.loads(value.lower())
    return value
