"""The smallest study that covers the cells of several, whose shared names mean the same."""

import json
from collections.abc import Container, Iterable
from typing import Any, TypeVar

from pydantic import BaseModel

from optifeat.study.cell import dimension_order
from optifeat.study.config.model import PREDICTORS, Classifier, Limits, Study
from optifeat.study.config.presets import RAW
from optifeat.study.metrics.base import CLASSIFICATION, REGRESSION
from optifeat.study.splits.protocol import SPLIT_KEYS, Protocol

T = TypeVar("T")
Entry = dict[str, Any]


def in_order(lists: Iterable[Iterable[T]]) -> list[T]:
    """Return each item once, by its first appearance."""
    return list(dict.fromkeys(item for items in lists for item in items))


def union(all_settings: list[Entry]) -> Entry:
    """Where only one value can hold, as for a report's setting, the first that is given does."""
    if len(all_settings) == 1:
        return all_settings[0]
    studies = [Study(**settings) for settings in all_settings]
    top = _first_given(all_settings)
    top["protocol"] = _given(_protocol([study.protocol for study in studies]))
    top["dimensions"] = _dimensions(study.dimensions for study in studies)
    top["scaling"] = studies[0].scaling
    for kind in PREDICTORS:
        if kind in top:
            top[kind] = _classifiers(getattr(study, kind) for study in studies)
    top["report"] = _first_given([_given(study.report) for study in studies])
    if "limits" in top:
        limits = [study.limits.model_dump() for study in studies]
        top["limits"] = {key: max(one[key] for one in limits) for key in Limits.model_fields}
    top["datasets"] = {
        name: _dataset(name, [study for study in studies if name in study.datasets], top)
        for name in in_order(study.datasets for study in studies)
    }
    top["methods"] = {
        name: _method(name, [study for study in studies if name in study.methods])
        for name in in_order(study.methods for study in studies)
    }
    for kind, task in zip(PREDICTORS, (CLASSIFICATION, REGRESSION), strict=True):
        _settle_skips(top, [study.for_task(task) for study in studies], kind)
    return top


def _settle_skips(top: Entry, studies: list[Study], kind: str) -> None:
    """An entry skips a data set if some study says so, and none runs it there."""
    asked = {
        (dataset, method, name, name in study.skipped_classifiers(dataset, method))
        for study in studies
        for dataset in study.datasets
        for method in study.methods
        for name in study.classifiers_of(method)
    }

    def settle(entry: Entry, methods: Container[str], classifiers: Container[str]) -> None:
        own = {
            (d, is_skipped) for d, m, c, is_skipped in asked if m in methods and c in classifiers
        }
        entry.pop("skip", None)
        if skip := [d for d in top["datasets"] if (d, True) in own and (d, False) not in own]:
            entry["skip"] = skip

    every_classifier = {name for _, _, name, _ in asked}
    for name, classifier in top.get(kind, {}).items():
        settle(classifier, top["methods"], [name])
    for method, entry in top["methods"].items():
        if method != RAW and kind == "classifiers":  # A method's own skips hold for both kinds.
            settle(entry, [method], every_classifier)
        for name, classifier in entry.get(kind, {}).items():
            settle(classifier, [method], [name])


def _dataset(name: str, studies: list[Study], top: Entry) -> Entry:
    """Spell out whatever the data set can no longer inherit."""
    first = studies[0].datasets[name]
    entry = _given(first)
    protocol = _protocol([study.protocol_of(name) for study in studies])
    inherited = Protocol(**top["protocol"]).overridden_by(first.protocol)
    if inherited.model_dump() != protocol.model_dump():
        way = {"k_fold", "repeats"} if protocol.k_fold else {"splits", "test_fraction"}
        way = set() if first.splits_key else {"first_rows"} if protocol.first_rows else way
        entry["protocol"] = protocol.model_dump(exclude=SPLIT_KEYS - way)
    own = {
        "dimensions": _dimensions(s.datasets[name].dimensions or s.dimensions for s in studies),
        "scaling": first.scaling or studies[0].scaling,
    }
    return entry | {key: value for key, value in own.items() if key in entry or value != top[key]}


def _method(name: str, studies: list[Study]) -> Entry:
    methods = [study.methods[name] for study in studies]
    entry = _given(methods[0])
    for param in methods[0].sweep:
        # By their text, since 1 and 1.0 are two variants.
        values = {repr(value): value for method in methods for value in method.sweep[param]}
        entry["sweep"] = {param: list(values.values())}
    if any(method.dimensions for method in methods):
        entry["dimensions"] = _dimensions(
            study.dimensions_of(dataset, name) for study in studies for dataset in study.datasets
        )
    for kind in PREDICTORS:
        if any(getattr(method, kind) for method in methods):
            entry[kind] = _classifiers(
                getattr(study.methods[name], kind) or getattr(study, kind) for study in studies
            )
    return entry


def _protocol(protocols: list[Protocol]) -> Protocol:
    settings = _given(max(protocols, key=lambda protocol: protocol.n_splits))
    for axis in [key for key, value in protocols[0] if isinstance(value, list)]:
        if values := in_order(getattr(protocol, axis) for protocol in protocols):
            settings[axis] = values
    return Protocol(**settings)


def _dimensions(lists: Iterable[list[str]]) -> list[str]:
    return sorted(in_order(lists), key=dimension_order)


def _classifiers(groups: Iterable[dict[str, Classifier]]) -> Entry:
    return _first_given([{name: _given(one) for name, one in group.items()} for group in groups])


def _first_given(entries: list[Entry]) -> Entry:
    return {key: next(one[key] for one in entries if key in one) for key in in_order(entries)}


def _given(model: BaseModel) -> Entry:
    """Return the keys that were set, with paths as text."""
    return json.loads(json.dumps(model.model_dump(exclude_unset=True), default=str))
