"""The `study-keys` directive: a table of the keys of one part of the study file's model."""

import json
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from optifeat.study.config.model import Study

_SCHEMA = Study.model_json_schema()
_PARTS = _SCHEMA["$defs"] | {"Study": _SCHEMA}
_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def _values(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        part = schema["$ref"].rpartition("/")[2]
        return "any value" if part == "JsonValue" else f"[{part.lower()}](#{part.lower()})"
    if "anyOf" in schema:
        return " or ".join(_values(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema:
        return " or ".join(f"`{value}`" for value in schema["enum"])
    if schema["type"] == "array":
        return f"list: {_values(schema['items'])}"
    if schema["type"] == "object":
        entry = schema["additionalProperties"]
        return "mapping" if entry is True else f"name → {_values(entry)}"
    bounds = ", ".join(f"{sign} {schema[key]:,}" for key, sign in _BOUNDS.items() if key in schema)
    return f"{schema.get('format') or _TYPES.get(schema['type'], schema['type'])} {bounds}".strip()


def _default(schema: dict[str, Any]) -> str:
    if "default" not in schema:
        return "required"
    default = schema["default"]
    if "$ref" in schema or default in (None, "", [], {}):
        return ""
    # A mapping's default is given by the names in it.
    shown = json.dumps(list(default) if isinstance(default, dict) else default).replace('"', "")
    return f"`{shown}`"


class StudyKeys(SphinxDirective):
    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        rows = [
            f"| `{key}` | {schema['description']} | {_values(schema)} | {_default(schema)} |"
            for key, schema in _PARTS[self.arguments[0]]["properties"].items()
        ]
        header = ["| Key | Meaning | Values | Default |", "|---|---|---|---|"]
        return self.parse_text_to_nodes("\n".join(header + rows))


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("study-keys", StudyKeys)
    return {"parallel_read_safe": True}
