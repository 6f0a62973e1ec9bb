"""A paper's account of its experiments, from study.json and the scores: what was really run.

templates/methods.j2 has the words. It cites a work of works.yaml as [@key].
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from optifeat.report.comparisons import Comparison
from optifeat.report.document import Bullets, Element, Section, with_code
from optifeat.report.findings import search_of, values_swept
from optifeat.report.formats.latex import escaped
from optifeat.report.formats.text import markdown_page
from optifeat.report.ranking import Ranking
from optifeat.report.results import Pipeline, Results
from optifeat.report.words import alike
from optifeat.study.cell import AUTO_WIDTHS, OPTIONAL_AXES, dimension_order
from optifeat.study.config import presets
from optifeat.study.config.model import Study
from optifeat.study.metrics.base import CLASSIFICATION, REGRESSION
from optifeat.study.splits.protocol import Protocol

# A paper's own file may well have a "breiman2001", and BibTeX stops at a repeated key.
_KEY_PREFIX = "optifeat-"
# Within an import path or a parameter's name, which TeX could not otherwise break.
_BREAKS = re.compile(r"(?<=[a-z]\.)(?=[A-Za-z])|(?<=\\_)|(?<=[a-z]{3})(?=[A-Z][a-z]{3})")
# In a warning. A bundle has # for the numbers.
_PARTIAL_CHOICE = r"[\d#]+ of [\d#]+ (?:candidates|variants) failed"
_PRESETS = {
    CLASSIFICATION: presets.METHODS | presets.CLASSIFIERS,
    REGRESSION: presets.METHODS | presets.METHODS_FOR_NUMBERS | presets.REGRESSORS,
}
_ALWAYS_NAMED = ("python", "numpy", "scipy", "scikit-learn")

Work = dict[str, Any]


class MethodsText:
    def __init__(self, *rankings: Ranking):
        """There is a ranking for each kind of target."""
        self.paragraphs = [
            paragraph
            for one in rankings
            if one.results.pipelines
            for paragraph in one.results.words("methods.j2").parts("methods", **_facts(one))
        ]
        cited = {
            key for run in _citations().findall(" ".join(self.paragraphs)) for key in _keys(run)
        }
        self.cited = sorted(cited, key=lambda key: (works()[key]["author"].lower(), key))

    def elements(self) -> list[Element]:
        def cite(keys: list[str]) -> str:
            return f" ({'; '.join(_short(works()[key]) for key in keys)})"

        references = Bullets([_in_full(works()[key]) for key in self.cited])
        paragraphs: list[Element] = [_written(one, str, cite) for one in self.paragraphs]
        return [*paragraphs, Section("references", "References", [references])] * bool(paragraphs)

    def files(self) -> dict[str, str]:
        def text(run: str) -> str:
            space = " " * run.startswith(" ")
            return space + _BREAKS.sub(r"\\allowbreak{}", escaped(with_code(run, str, str)))

        def cite(keys: list[str]) -> str:
            return f"~\\cite{{{','.join(_KEY_PREFIX + key for key in keys)}}}"

        if not self.paragraphs:
            return {}
        heading = "% Written by optifeat. Edit a copy: a new report replaces it."
        latex = "\n\n".join(_written(one, text, cite) for one in self.paragraphs)
        return {
            "methods.md": markdown_page("Methods", self.elements()),
            "methods.tex": f"{heading}\n{latex}\n",
            "references.bib": "\n".join(map(bibtex, self.cited)),
        }


def _facts(ranking: Ranking) -> dict[str, Any]:
    results, record = ranking.results, ranking.results.record
    cells = results.cells[results.cells["method"].isin(results.methods)]
    names = [name for name in record.datasets if name in set(cells["dataset"])]
    pipelines = list(dict.fromkeys(one._replace(dimension="") for one in results.pipelines))
    comparisons: dict[str, list[Comparison]] = {}
    for scope, (_, second), one in ranking.comparisons.every():
        if second.classifier and one.was_tested:
            comparisons.setdefault(scope, []).append(one)

    def setting(key: str) -> dict[str, Any]:
        shared = record.settings.get("protocol", {}).get(key, Protocol.model_fields[key].default)
        return {name: record.entry(name).get("protocol", {}).get(key, shared) for name in names}

    def values_run(axis: str) -> dict[str, list[str]]:
        own = cells[cells[axis] != OPTIONAL_AXES[axis]] if axis in cells else None
        groups = () if own is None else own.groupby("dataset", sort=False)[axis]
        return {name: sorted(map(str, values.unique()), key=float) for name, values in groups}

    scaling = record.settings.get("scaling", Study.model_fields["scaling"].default)
    return {
        "ranking": ranking,
        "datasets": {name: record.datasets[name] for name in names},
        "seeds": setting("seed"),
        "inner_folds": setting("inner_folds"),
        "scalings": {name: record.entry(name).get("scaling") or scaling for name in names},
        "train_sizes": values_run("train_size"),
        "noise_columns": values_run("noise_columns"),
        "methods": [
            described(name, results.method_entry(name), results.task)
            for name in dict.fromkeys(one.method for one in pipelines)
        ],
        "classifiers": _classifiers(results, pipelines),
        "followed": {
            name: tuple(one.method for one in pipelines if one.classifier == name)
            for name in results.classifiers
        },
        "dimensions": {
            method: tuple(sorted(own.unique(), key=dimension_order))
            for method, own in cells.groupby("method", sort=False)["dimension"]
            if results.has_transform(Pipeline(method, "any"))
        },
        "auto_widths": AUTO_WIDTHS,
        "comparisons": comparisons,
        "n_cells": len(cells),
        "statuses": {
            status: (len(own), list(own.unique()))
            for status, own in cells.groupby("status", sort=False, observed=True)["method"]
        },
        "partial_choices": list(cells["method"][cells["warning"].str.contains(_PARTIAL_CHOICE)]),
        "environments": {
            name: _main_packages(results, one) for name, one in record.environments.items()
        },
    }


def described(name: str, entry: dict[str, Any], task: str = CLASSIFICATION) -> dict[str, Any]:
    """Say what a study file's entry runs. Its name counts only where it names no estimator."""
    estimator = entry.get("estimator") or name
    given = {param for key in ("params", "tune", "sweep") for param in entry.get(key, {})}
    params = entry.get("params", {})
    if preset := _PRESETS[task].get(estimator):
        # What a shipped name sets is not its library's default, so a reader must be told.
        unsaid = {*given, preset.dimension_param, "n_jobs"}
        params = {key: value for key, value in preset.params.items() if key not in unsaid} | params
    by_path = {one.estimator: shipped for shipped, one in _PRESETS[task].items()}
    return {
        "name": name,
        "estimator": estimator,
        "shipped": by_path.get(estimator, estimator),
        "given": given,
        "params": {key: _value_text(value) for key, value in params.items()},
        "tuned": {key: _values_text(values) for key, values in entry.get("tune", {}).items()},
        "swept": {key: _values_text(values) for key, values in entry.get("sweep", {}).items()},
        "budget": search_of(entry).n_choices * values_swept(entry),
        "is_random": search_of(entry).is_searched_at_random,
        "at_unit_scale": bool(preset and preset.depends_on_scale),
        "after": [],
    }


def _classifiers(results: Results, pipelines: list[Pipeline]) -> list[dict[str, Any]]:
    """Describe each once for each of the settings that it has under different methods."""
    found = []
    for name in results.classifiers:
        entries = {p.method: results.classifier_entry(p) for p in pipelines if p.classifier == name}
        groups = alike({method: json.dumps(one | {"skip": []}) for method, one in entries.items()})
        for methods in groups.values():
            found.append(
                described(name, entries[methods[0]], results.task)
                | {"after": methods * (len(groups) > 1)}
            )
    return found


def _values_text(values: list[Any] | dict[str, Any]) -> str:
    if isinstance(values, dict):  # a range
        return ", ".join(f"{kind} {_value_text(ends)}" for kind, ends in values.items())
    if all(type(value) in (int, float) for value in values):
        values = sorted(values)
    return f"{{{', '.join(map(_value_text, values))}}}"


def _value_text(value: Any) -> str:
    """Write a parameter's value, and an object as its class with its arguments."""
    if isinstance(value, dict) and "estimator" in value:
        arguments = ", ".join(f"{k} = {_value_text(v)}" for k, v in value.get("params", {}).items())
        return f"{value['estimator']}({arguments})"
    if isinstance(value, list):
        return f"[{', '.join(map(_value_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _main_packages(results: Results, versions: dict[str, str]) -> tuple[tuple[str, str], ...]:
    """Keep those that the settings name, in a requirement or an import path."""
    written = re.sub(r"[-_]", "", json.dumps(results.record.settings).lower())
    return tuple(
        (name, version)
        for name, version in versions.items()
        if name in _ALWAYS_NAMED
        or re.search(rf'"{re.escape(re.sub("[-_]", "", name.lower()))}[^\w"]', written)
    )


@cache
def works() -> dict[str, Work]:
    return yaml.safe_load(Path(__file__).with_name("works.yaml").read_text(encoding="utf-8"))


@cache
def _citations() -> re.Pattern[str]:
    """Match a run of citations. Only a known key makes one."""
    return re.compile(rf"((?: ?\[@(?:{'|'.join(works())})\])+)")


def _keys(run: str) -> list[str]:
    return re.findall(r"@([\w-]+)", run)


def _written(paragraph: str, text: Callable[[str], str], cite: Callable[[list[str]], str]) -> str:
    parts = enumerate(_citations().split(paragraph))
    return "".join(cite(_keys(part)) if place % 2 else text(part) for place, part in parts)


def _short(work: Work) -> str:
    names = [author.partition(",")[0] for author in work["author"].split(" and ")]
    who = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return f"{who}, {work.get('year', 'n.d.')}"


def _in_full(work: Work) -> str:
    names = (" ".join(author.split(", ")[::-1]) for author in work["author"].split(" and "))
    rest = {
        key: str(value) for key, value in work.items() if key not in ("type", "author", "title")
    }
    if "volume" in rest and "number" in rest:
        rest["volume"] += f"({rest.pop('number')})"
    return f"{', '.join(names)}. {work['title']}. {', '.join(rest.values())}".rstrip(". ") + "."


def bibtex(key: str) -> str:
    # Braces make an accented letter one letter to BibTeX, and keep a title's capitals.
    fields = works()[key] | {"title": f"{{{works()[key]['title']}}}"}
    kind = fields.pop("type")
    if "pages" in fields:
        fields["pages"] = fields["pages"].replace("-", "--")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    lines = re.sub(r"[^\x00-\x7f]", lambda letter: f"{{{escaped(letter[0])}}}", lines)
    return f"@{kind}{{{_KEY_PREFIX}{key},\n{lines}}}\n"
