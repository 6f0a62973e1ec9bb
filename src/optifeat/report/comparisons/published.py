"""A study's pipelines among the 179 classifiers that Fernández-Delgado et al. published."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from optifeat.report.comparisons.pairs import Comparison, compare_across
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.comparisons.table import Pipeline
from optifeat.report.results import Results, Series
from optifeat.study.cell import CellKey

_SMALL_ROWS = 5000
_TITLES = {
    "test": "Test sets",
    "small-test": f"Test sets of up to {_SMALL_ROWS:,} rows, with no test file",
    "development": "Development sets, on which optifeat's defaults were chosen",
}
_UNTHINNED = r"the source's own \d+ splits?"


class Placing(NamedTuple):
    """The pipelines that have a score on each of some sets, against the best published there."""

    name: str
    title: str
    n_sets: int
    n_published: int  # the classifiers with a score on each of the sets
    best: str
    pipelines: list[tuple[Pipeline, float, int, Comparison]]  # with its mean, and its place
    left_out: list[Pipeline]


def placings(rankings: list[Ranking]) -> list[Placing]:
    if not rankings or rankings[0].results.metric != "accuracy":
        return []
    results = rankings[0].results
    about = _comparable_sets(results)
    tests = [name for name, one in about.items() if one["role"] == "test"]
    small = [
        name
        for name in tests
        if int(about[name]["rows"]) <= _SMALL_ROWS and about[name]["has_test_file"] == "False"
    ]
    subsets = {"test": tests, "small-test": small * (small != tests)}
    subsets["development"] = [name for name in about if name not in tests]
    found = []
    for kind, names in subsets.items():
        own = [set(names) & set(series) for series in _series(rankings).values()]
        shared = [name for name in names if all(name in one for one in own if one)]
        if names:
            found.append(_placing(kind, _TITLES[kind], names, rankings))
        if 0 < len(shared) < len(names):
            title = f"{_TITLES[kind]}, without those where a pipeline has no score"
            found.append(_placing(f"{kind}-shared", title, shared, rankings))
    return found


def _series(rankings: list[Ranking]) -> dict[Pipeline, Mapping[str, Series]]:
    return {
        pipeline: ranking.table.series[pipeline]
        for ranking in rankings
        for pipeline in map(ranking.pipeline, ranking.methods)
    }


def _comparable_sets(results: Results) -> dict[str, dict[str, str]]:
    """Return those that the study ran whole, on their published splits."""
    found = {}
    for name, data in results.record.datasets.items():
        entry = results.record.entry(name)
        is_whole = not (entry.get("drop") or entry.get("target"))
        if entry.get("uci121") and is_whole and re.fullmatch(_UNTHINNED, data.splitting):
            found[name] = results.record.uci121_facts(name)
    return found


def _placing(kind: str, title: str, names: list[str], rankings: list[Ranking]) -> Placing:
    results, series = rankings[0].results, _series(rankings)
    published = pd.read_csv(Path(__file__).with_suffix(".csv"), comment="#", index_col=0) / 100
    published = published.loc[[results.record.entry(name)["uci121"] for name in names]]
    means = published.dropna(axis=1).mean()
    best = str(means.idxmax())
    theirs = {
        name: Series(CellKey(name, best, "", ""), np.array([score]))
        for name, score in zip(names, published[best], strict=True)
    }
    ours = {
        pipeline: float(np.mean([own[name].mean for name in names]))
        for pipeline, own in series.items()
        if set(names) <= set(own)
    }
    order = sorted(ours, key=lambda pipeline: -ours[pipeline])
    tests = compare_across(results, [(series[pipeline], theirs) for pipeline in order])
    tests = [replace(test, family="pipelines of this table") for test in tests]
    rows = [
        (pipeline, ours[pipeline], 1 + int((means > ours[pipeline]).sum()), test)
        for pipeline, test in zip(order, tests, strict=True)
    ]
    left_out = [pipeline for pipeline in series if pipeline not in ours]
    return Placing(kind, title, len(names), len(means), best, rows, left_out)
