"""The report's parts, in order. The answer is open, and each result is shown once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import yaml

from optifeat.files import slug
from optifeat.report import tables
from optifeat.report.answer import Answer
from optifeat.report.closer_look import closer_look, picture, table_picture
from optifeat.report.curves import CurveSet, conditions, curve_sets
from optifeat.report.document import (
    Bullets,
    Download,
    Element,
    Label,
    Number,
    ReportFigure,
    ReportTable,
    Row,
    Section,
    Verbatim,
)
from optifeat.report.figures import scores as plots
from optifeat.report.figures.ranks import draw_gains, draw_mean_ranks, tested_together
from optifeat.report.methods import MethodsText
from optifeat.report.published import published_tables
from optifeat.report.ranking import Ranking, highest
from optifeat.report.results import Results
from optifeat.study.cell import COLLAPSED, NOT_APPLICABLE, SKIPPED, UNSOUND
from optifeat.study.store.scores import read_pictures

_STUDY_FILE = "study.yaml"  # as `compare` names it, in the output folder


def outline(answer: Answer, methods: MethodsText, shows_rows: bool = True) -> list[Element]:
    """Each kind of target has its own parts. Those of the second are named after its metric."""
    elements = _parts(answer, shows_rows)
    for other in answer.by_kind[1:]:
        elements += [_renamed(one, other.results.metric.name) for one in _parts(other, shows_rows)]
    settings = yaml.safe_dump(
        answer.results.record.settings, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    title = answer.results.words("captions.j2").text("section", name="methods")
    return [
        *elements,
        Section("methods", title, [*methods.elements(), Verbatim(settings)], "", True),
    ]


def _renamed(element: Any, metric: str) -> Any:
    """The parts on one data set have its name, and so need no other."""
    if isinstance(element, Download):
        return Download(_renamed(element.table, metric))
    if isinstance(element, Section) and element.name != "datasets":
        element = replace(element, elements=[_renamed(one, metric) for one in element.elements])
    if isinstance(element, ReportTable | ReportFigure | Section):
        return replace(element, name=f"{element.name}--{slug(metric)}")
    return element


def _parts(answer: Answer, shows_rows: bool) -> list[Element]:
    results, ranking = answer.results, answer.ranked_list
    words, is_one_table = results.words("captions.j2"), len(results.record.datasets) == 1
    study_file = _STUDY_FILE if (results.layout.root / _STUDY_FILE).exists() else "STUDY.yaml"
    elements = [*answer.elements(answer.command(study_file)), *_fit_time(ranking)]
    curves, pictures = curve_sets(results), read_pictures(results.layout)
    rows = dict(list(pictures.groupby("dataset"))) if shows_rows else {}

    def figures_of(dataset: str) -> list[Element]:
        drawn = picture(results, dataset, rows.get(dataset, pictures[:0]))
        return [*drawn, *(one for own in curves[dataset] for one in _curves(own))]

    def add(name: str, parts: Sequence[Element | None], page_only: bool = False) -> None:
        if own := [part for part in parts if part]:
            elements.append(Section(name, words.text("section", name=name), own, "", page_only))

    if is_one_table:
        (name,) = results.record.datasets
        elements += _closer_look(answer, name, shows_rows)
        add("curves", figures_of(name))
    add("scores", list(_scores(ranking)))
    add("tests", list(_gains_and_ranks(ranking)))
    add("pairs", [tables.picker(ranking)], page_only=True)
    add("published", list(published_tables(results)))
    if not is_one_table:
        parts = [
            _dataset(answer, name, [*figures_of(name), *_closer_look(answer, name, shows_rows)])
            for name in results.data
        ]
        add("datasets", parts, page_only=True)
    add("problems", list(_problems(results)), page_only=True)
    notes = _notes(results, *results.record.datasets) if is_one_table else None
    add("sources", [notes, _sources(results)])
    return elements


def _fit_time(ranking: Ranking) -> Iterator[ReportFigure]:
    results = ranking.results
    own = {one: results.rankable(one, ranking.scope) for one in ranking.order}
    shared = [name for name in ranking.datasets if all(name in one for one in own.values())]
    points = {
        pipeline: (
            float(np.nan_to_num(np.median([one[name].fit_seconds for name in shared]))),
            float(np.mean([results.means(pipeline, ranking.scope)[name] for name in shared])),
        )
        for pipeline, one in own.items()
        if shared
    }
    if len(points) > 1:
        title, caption = results.words("captions.j2").titled(
            "fit_time", ranking=ranking, n_datasets=len(shared), shortest=plots.SHORTEST_SECONDS
        )
        yield ReportFigure(
            "fit-time", title, caption, partial(plots.draw_fit_time, results, points)
        )


def _scores(ranking: Ranking) -> Iterator[Element]:
    """The tables for a paper. Where the leaderboard or a figure says the same, they are files."""
    results = ranking.results
    if not ranking.order:
        return
    main = tables.main_table(ranking, results.counted)
    yield main if len(results.datasets) > 1 else Download(main)
    if aside := [name for name in results.datasets if name not in results.counted]:
        yield tables.main_table(ranking, aside, "main-set-aside")
    by_dimension = tables.by_dimension(ranking)
    has_several = len(results.pipelines) > len({one[:2] for one in results.pipelines})
    yield by_dimension if has_several and ranking.is_overall else Download(by_dimension)
    if ranking.focus and len(ranking.order) > 1:
        yield Download(tables.rivals(ranking))


def _gains_and_ranks(ranking: Ranking) -> Iterator[Element | None]:
    words, comparisons = ranking.results.words("captions.j2"), ranking.comparisons
    baselines = {
        one: baseline
        for one in ranking.order
        if (baseline := comparisons.baseline(one)) and ranking.compare(one, baseline).was_made
    }
    if baselines:
        draw = partial(draw_gains, ranking, baselines)
        yield ReportFigure("gains", *words.titled("gains", ranking=ranking), draw)
    if ranking.is_overall and len(ranking.order) > 1:
        facts = {"tested": tested_together(ranking), "friedman": comparisons.friedman_pvalue()}
        title, caption = words.titled("mean_ranks", ranking=ranking, **facts)
        yield ReportFigure("critical-difference", title, caption, partial(draw_mean_ranks, ranking))
        yield tables.posteriors(ranking)


def _curves(curves: CurveSet) -> Iterator[Element]:
    if any(estimate.has_scores for *_, estimate in curves.points()):
        draw = partial(plots.draw_curves, curves)
        yield ReportFigure(curves.name, *curves.titled(is_drawn=True), draw)
    yield Download(curves.table())


def _closer_look(answer: Answer, dataset: str, shows_rows: bool) -> list[Element]:
    results = answer.results
    if dataset not in results.datasets or not results.record.has_details(dataset):
        return []
    first = Ranking(answer.comparisons, dataset).first
    title = results.words("captions.j2").text("closer_look", pipeline=first)
    parts = list(closer_look(results, first, dataset, shows_rows))
    drawn = table_picture(results, dataset) if shows_rows else ()
    return [*drawn, *[Section(f"details-{slug(dataset)}", title, parts)] * bool(parts)]


def _dataset(answer: Answer, name: str, figures: list[Element]) -> Section:
    results, data = answer.results, answer.results.record.datasets[name]
    means = {one: e.mean for one in results.ranked if (e := results.rankable(one).get(name))}
    best = [(one, means[one]) for one in highest(results, means)] if len(means) > 1 else []
    summary = results.words("captions.j2").text(
        "dataset", name=name, data=data, best=best[0] if best else None
    )
    findings = answer.sentences_on(name)
    parts = [Bullets(findings) if findings else None, _notes(results, name), *figures]
    own = [part for part in parts if part]
    return Section(f"data-{slug(name)}", name, own, summary)


def _notes(results: Results, dataset: str) -> str:
    """How the table was read. What was done about a doubt is a finding."""
    data = results.record.datasets[dataset]
    return " ".join(note for note in data.notes if note not in (*data.caveats, *data.actions))


def _problems(results: Results) -> Iterator[ReportTable]:
    """Messages that differ only in their numbers share a row."""
    cells, status = results.cells, results.cells["status"]
    for kind, chosen, column in (
        ("failures", status.isin(UNSOUND), "reason"),
        ("collapsed", status == COLLAPSED, "reason"),
        ("not-applicable", status.isin([NOT_APPLICABLE, SKIPPED]), "reason"),
        ("warnings", cells["warning"] != "", "warning"),
    ):
        own = cells[chosen]
        own = own.assign(
            at=conditions(own), like=own[column].str.replace(r"[\d.]+", "", regex=True)
        )
        groups = own.groupby(
            ["dataset", "method", "classifier", "at", "status", "like"], sort=False
        )
        rows: list[Row] = [
            {
                "Data set": dataset,
                "Method": method,
                "Classifier": classifier,
                "Dimensions": ", ".join(alike["dimension"].unique()) + f" at {at}" * bool(at),
                "Cells": Number(len(alike), 0),
                "Message": Label(alike[column].iloc[0], tone="message"),
            }
            for (dataset, method, classifier, at, *_), alike in groups
        ]
        if rows:
            yield ReportTable(
                kind, *results.words("captions.j2").titled("problems", kind=kind), rows
            )


def _sources(results: Results) -> ReportTable:
    words = results.words("phrases.j2")
    rows: list[Row] = [
        {
            "Data set": name,
            "Source": Label(data.origin.get("source", ""), link=data.origin.get("url", "")),
            "Size": words.text("size", data=data),
            "Credit": data.origin.get("credit", ""),
            "SHA-256": data.origin.get("sha256", "")[:12],
        }
        for name, data in results.data.items()
    ]
    return ReportTable("sources", *results.words("captions.j2").titled("sources"), rows)
