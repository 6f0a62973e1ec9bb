"""Prints the study file's JSON schema, for editors. The model itself does the real checking."""

import json
from typing import Any

from optifeat.study.config.model import Study


def schema_text() -> str:
    return json.dumps(_with_shorthands(Study.model_json_schema()), indent=1) + "\n"


def _with_shorthands(node: Any) -> Any:
    """Allow what the model converts: a number for a name, one name for a list, an empty entry."""
    if isinstance(node, list):
        return [_with_shorthands(item) for item in node]
    if not isinstance(node, dict):
        return node
    widened = {key: _with_shorthands(value) for key, value in node.items() if key != "title"}
    if node.get("type") == "string" and "enum" not in node:
        widened["type"] = ["string", "number"]
    elif node.get("type") == "array" and "minItems" not in node:
        widened["type"] = ["array", "string", "number"]
    elif node.get("title") in ("Method", "Classifier"):
        widened["type"] = ["object", "null"]
    return widened


if __name__ == "__main__":
    print(schema_text(), end="")
