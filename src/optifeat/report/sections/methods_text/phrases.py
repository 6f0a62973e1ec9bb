"""Wording that the paragraphs share. Unlike the page, a paper lists every name."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from optifeat.report.results import Results
from optifeat.study.splits.protocol import Protocol
from optifeat.wording import listed

Value = TypeVar("Value")


def every(names: Iterable[object], last: str = "and") -> str:
    unique = list(dict.fromkeys(map(str, names)))
    return listed(unique, last, most=len(unique))


def alike(by_name: Mapping[str, Value]) -> dict[Value, list[str]]:
    """Group the names that have the same value."""
    found: dict[Value, list[str]] = {}
    for name, value in by_name.items():
        found.setdefault(value, []).append(name)
    return found


def wherever(by_name: Mapping[str, object], word: str = "on") -> str:
    """Give the value that all share, or else each value with its names."""
    groups = alike(by_name)
    if len(groups) == 1:
        return str(*groups)
    return "; ".join(f"{value} {word} {every(names)}" for value, names in groups.items())


def value_text(value: Any) -> str:
    """Write a parameter's value, and an object as its class with its arguments."""
    if isinstance(value, dict) and "estimator" in value:
        arguments = ", ".join(f"{k} = {value_text(v)}" for k, v in value.get("params", {}).items())
        return f"{value['estimator']}({arguments})"
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def datasets_run(results: Results) -> list[str]:
    present = set(results.cells["dataset"].unique())
    return [name for name in results.record.datasets if name in present]


def protocol_setting(results: Results, key: str) -> str:
    record = results.record
    shared = record.settings.get("protocol", {}).get(key, Protocol.model_fields[key].default)
    own = {n: record.entry(n).get("protocol", {}).get(key, shared) for n in datasets_run(results)}
    groups = alike(own)
    usual = max(groups, key=lambda value: len(groups[value]))
    others = [f"{value} on {every(names)}" for value, names in groups.items() if value != usual]
    return f"{usual} ({'; '.join(others)})" if others else str(usual)
