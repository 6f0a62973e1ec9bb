"""A study's pipelines among the methods whose scores were published with uci121 and TALENT."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from optifeat.report.comparisons import across_datasets, shown_gain
from optifeat.report.document import Number, ReportTable, Row
from optifeat.report.results import Pipeline, Results
from optifeat.report.tables import evidence, tally

_UNTHINNED = r"the source's own \d+ splits?"
_TALENT_METRICS = {"classification": "accuracy", "regression": "rmse"}
_TIED_DIGITS = 6  # The published scores are rounded, and equal accuracies must still tie.


def published_tables(results: Results) -> Iterator[ReportTable]:
    yield from _uci121_tables(results)
    yield from _talent_tables(results)


def _uci121_tables(results: Results) -> Iterator[ReportTable]:
    """Yield a table for each kind of uci121 set, and one more where a pipeline lacks some."""
    facts = {
        name: results.record.uci121_facts(name)
        for name in _comparable(results, "uci121", "accuracy")
    }
    tests = [name for name, one in facts.items() if one["role"] == "test"]
    resplit = [name for name in tests if facts[name]["has_test_file"] == "False"]
    subsets = {"test": tests, "test-no-file": resplit * (resplit != tests)}
    subsets["development"] = [name for name in facts if name not in tests]
    for kind, names in subsets.items():
        scored = [set(names) & set(results.rankable(one)) for one in results.ranked]
        shared = [name for name in names if all(name in own for own in scored if own)]
        if names:
            yield from _table(results, kind, names, is_shared=False)
        if 0 < len(shared) < len(names) and kind != "test-no-file":
            yield from _table(results, kind, shared, is_shared=True)


def _comparable(results: Results, source: str, metric: str) -> Iterator[str]:
    """Yield the source's sets that the study ran whole, on their published splits."""
    for name in results.datasets if results.metric.name == metric else []:
        entry = results.record.entry(name)
        is_whole = not any(map(entry.get, ("drop", "target")))
        is_whole &= bool(re.fullmatch(_UNTHINNED, results.record.datasets[name].splitting))
        if is_whole and entry.get(source) and name not in results.broken:
            yield name


def _table(results: Results, kind: str, names: list[str], is_shared: bool) -> Iterator[ReportTable]:
    published = pd.read_csv(Path(__file__).with_suffix(".csv"), comment="#", index_col=0) / 100
    published = published.loc[[results.record.entry(name)["uci121"] for name in names]]
    theirs = published.set_axis(names).dropna(axis=1)
    best = str(theirs.mean().idxmax())
    ours = {
        pipeline: pd.Series({name: own[name].mean for name in names})
        for pipeline in results.ranked
        if set(names) <= set(own := results.rankable(pipeline))
    }
    order = sorted(ours, key=lambda pipeline: -ours[pipeline].mean())
    pairs = [(ours[pipeline].to_dict(), theirs[best].to_dict()) for pipeline in order]
    found = dict(zip(order, across_datasets(results, pairs), strict=True))
    sureness = evidence(found)
    rows: list[Row] = [
        {
            "Pipeline": results.label(pipeline),
            results.scale().label: results.scale().number(one.means[0]),
            "Place": Number(1 + int((theirs.mean() > one.means[0]).sum()), 0),
            "Gap to their best": shown_gain(results, one),
            **sureness.get(pipeline, {}),
            **tally(one),
        }
        for pipeline, one in found.items()
    ]
    footer: Row = {
        "Pipeline": f"{best}, as published",
        results.scale().label: results.scale().number(theirs[best].mean()),
    }
    title, caption = results.words("captions.j2").titled(
        "published",
        kind=kind,
        is_shared=is_shared,
        shape=theirs.shape,
        left_out=[one for one in results.ranked if one not in ours],
        shown=found.values(),
    )
    if rows:
        yield ReportTable(
            f"published-{kind}{'-shared' * is_shared}", title, caption, rows, [footer]
        )


def _talent_tables(results: Results) -> Iterator[ReportTable]:
    """Rank each pipeline on its own among the published methods, and detail the best one."""
    metric = results.metric
    names = list(_comparable(results, "talent", _TALENT_METRICS[results.task]))
    ours = {
        pipeline: pd.Series({name: own[name].mean for name in names})
        for pipeline in results.ranked
        if names and set(names) <= set(own := results.rankable(pipeline))
    }
    if not ours:
        return
    file = Path(__file__).with_name("published_talent.csv")
    sets = [results.record.entry(name)["talent"] for name in names]
    theirs = pd.read_csv(file, comment="#", index_col=0).loc[sets].set_axis(names)
    theirs = theirs.dropna(axis=1)
    if not metric.has_unit:
        theirs = theirs.round(_TIED_DIGITS)
        ours = {one: scores.round(_TIED_DIGITS) for one, scores in ours.items()}
    ranks = {one: (-metric.sign * theirs.assign(ours=ours[one])).rank(axis=1) for one in ours}
    order = sorted(ranks, key=lambda one: ranks[one]["ours"].mean())

    def standing(pipeline: Pipeline) -> Row:
        others = ranks[pipeline].mean()
        own = others.pop("ours")
        return {
            "Pipeline": results.label(pipeline),
            "Mean rank": Number(own),
            "Place": Number(1 + int((others < own).sum()), 0),
            "Their best": str(others.idxmin()),
            "Its mean rank": Number(others.min()),
        }

    def on_one_set(name: str) -> Row:
        published, own, rank = theirs.loc[name], ours[best][name], ranks[best]["ours"][name]
        their_best, scale = (metric.sign * published).idxmax(), results.scale(name)
        if metric.has_unit:  # The leading methods differ in the fifth figure.
            scale = scale._replace(digits=max(4 - math.floor(math.log10(own)), 0))
        return {
            "Data set": name,
            scale.label: scale.number(own),
            "Rank": Number(rank, int(rank % 1 > 0)),
            "Their best": str(their_best),
            f"Its {metric.title}": scale.number(published[their_best]),
            "Their median": scale.number(published.median()),
        }

    best, words = order[0], results.words("captions.j2")
    title, caption = words.titled("talent", shape=theirs.shape)
    yield ReportTable("published-talent", title, caption, list(map(standing, order)))
    title, caption = words.titled("talent_sets", name=results.name(best))
    yield ReportTable("published-talent-sets", title, caption, list(map(on_one_set, names)))
