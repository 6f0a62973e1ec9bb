"""The methods and classifiers, and what was chosen for them on inner folds."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from optifeat.report.references import Prose, series
from optifeat.report.results import Results
from optifeat.report.scale import SCALES
from optifeat.report.sections.methods_text.known import what_it_is
from optifeat.report.sections.methods_text.phrases import (
    alike,
    datasets_run,
    every,
    protocol_setting,
    value_text,
    wherever,
)
from optifeat.study.cell import AUTO, AUTO_WIDTHS, FULL, dimension_order
from optifeat.study.config.presets import RAW

_OF_CLASSIFIER = "classifier."  # before a parameter's name in the `tuned` column

Entry = dict[str, Any]  # what the study file says of a method or a classifier


def estimators_paragraph(results: Results) -> list[Prose]:
    cells, entries = results.cells, results.record.settings.get("methods", {})
    pairs = cells[["method", "classifier", "tuned"]].drop_duplicates()
    methods = [
        _described(name, entries.get(name, {}), _tuned(own, of_classifier=False))
        for name, own in pairs.groupby("method", sort=False)
    ]
    classifiers = [
        described
        for name, own in pairs.groupby("classifier", sort=False)
        for described in _classifier(results, name, own)
    ]
    return [
        ("The methods were " if len(methods) > 1 else "The method was ", _list(methods), "."),
        (f"The classifier{'s were' if len(classifiers) > 1 else ' was'} ", _list(classifiers), "."),
        _pairing(pairs),
        "Other parameters kept their defaults, and any unset random state came from the seed.",
        _dimensions(cells),
        *_inner_choices(results),
    ]


def _list(items: list[Prose]) -> Prose:
    return series(items, "; ", "; and ")


def _described(name: str, entry: Entry, tuned: list[str], remark: str = "") -> Prose:
    """The scores say which parameters were tuned, and the settings over which values."""
    facts = what_it_is(name, entry)
    sweep, grids = entry.get("sweep", {}), entry.get("tune", {})
    for verb, own in (("tuned", grids), ("swept", sweep)):
        facts += [f"{param} {verb} over {_values(values)}" for param, values in own.items()]
    facts += [f"{param} tuned" for param in tuned if param not in grids | sweep]
    return (name, remark, *([", ", series(facts, last=", ")] if facts else []))


def _values(values: list[Any]) -> str:
    if all(type(value) in (int, float) for value in values):
        values = sorted(values)
    return f"{{{', '.join(map(value_text, values))}}}"


def _tuned(cells: pd.DataFrame, of_classifier: bool) -> list[str]:
    params = dict.fromkeys(key for text in cells["tuned"] if text for key in json.loads(text))
    own = (param for param in params if param.startswith(_OF_CLASSIFIER) == of_classifier)
    return [param.removeprefix(_OF_CLASSIFIER) for param in own]


def _classifier(results: Results, name: str, cells: pd.DataFrame) -> Iterator[Prose]:
    """Describe it once for each of the settings that it has under different methods."""
    settings = results.record.settings
    shared, methods = settings.get("classifiers") or {}, settings.get("methods", {})
    offered = {m: methods.get(m, {}).get("classifiers") or shared for m in cells["method"].unique()}
    # raw takes a classifier that it lacks from the first method that has it.
    first: object = next((own[name] for own in offered.values() if name in own), {})
    groups = alike({method: json.dumps(own.get(name, first)) for method, own in offered.items()})
    for entry, users in groups.items():
        tuned = _tuned(cells[cells["method"].isin(users)], of_classifier=True)
        remark = f" after {every(users)}" * (len(groups) > 1)
        yield _described(name, json.loads(entry), tuned, remark)


def _pairing(pairs: pd.DataFrame) -> str:
    followed = {name: every(own) for name, own in pairs.groupby("classifier", sort=False)["method"]}
    groups = alike(followed)
    if len(groups) == 1:
        return "Each was fitted to the output of each method." * (len(followed) > 1)
    parts = (f"{every(names)} after {methods}" for methods, names in groups.items())
    return f"We ran {'; '.join(parts)}."


def _dimensions(cells: pd.DataFrame) -> str:
    asked = {
        method: sorted(own.unique(), key=dimension_order)
        for method, own in cells.groupby("method", sort=False)["dimension"]
        if method != RAW
    }
    present = {name for own in asked.values() for name in own}
    if present <= {FULL}:
        return ""
    widths = ", ".join(map(str, AUTO_WIDTHS))
    meanings = {
        FULL: "full is the method's own default",
        AUTO: f"auto is chosen in each split from the default width and those of {widths} that fit",
    }
    explained = every(words for name, words in meanings.items() if name in present)
    by_dataset = cells.groupby(["method", "dataset"])["dimension"].nunique()
    varies = any(count < len(asked.get(method, [])) for (method, _), count in by_dataset.items())
    return (
        f"The output dimensions{', which differ between data sets,' * varies} were "
        f"{wherever({method: every(own) for method, own in asked.items()}, 'for')}"
        f"{f', where {explained}' * bool(explained)}."
    )


def _inner_choices(results: Results) -> Iterator[str]:
    record, cells = results.record, results.cells
    is_swept = "variant" in cells
    chosen = ["the dimension at auto"] * bool((cells["dimension"] == AUTO).any())
    chosen += ["the tuned values"] * bool((cells["tuned"] != "").any())
    if chosen:
        yield (
            f"In each split, {protocol_setting(results, 'inner_folds')} inner folds of the "
            f"training rows chose {every(chosen)} by {SCALES[record.metric].name}, with every "
            "step fitted again in each fold."
        )
    if is_swept:
        yield (
            "A swept parameter was chosen in the same way for ranks and tests, and its curve "
            "shows the test score of each value."
        )
    entries = [record.entry(name) for name in datasets_run(results)]
    if not any(entry.get("groups") or entry.get("folds") for entry in entries):
        return
    if record.cells_format == 1:
        yield "Choices within the training rows ignored the groups and any given folds."
    elif cells["warning"].str.contains("respect groups").any() or any(
        "cannot take groups" in warning for warning in record.warnings
    ):
        yield "Some choices within the training rows could not keep groups or given folds whole."
    elif any(entry.get("groups") for entry in entries):
        yield "Choices within the training rows kept the groups whole."
