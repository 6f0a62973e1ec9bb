"""The tables that papers print: data sets by methods, and methods by dimensions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.pairs import WILCOXON, Comparison
from optifeat.report.comparisons.ranking import Ranking, line_up
from optifeat.report.comparisons.table import OVERALL, Pipeline
from optifeat.report.document import INCOMPLETE, Number, ReportTable, Section, Value, WinTieLoss
from optifeat.report.results import Results, Series
from optifeat.report.sections import display
from optifeat.study.cell import AUTO, FULL, UNSOUND, dimension_order
from optifeat.wording import counted, listed, sentences

Cells = dict[Pipeline, Value]


def main_tables_section(rankings: list[Ranking]) -> Section:
    lineups = line_up(rankings)
    tables = [
        make(lineup, display.lineup_name(stem, lineup, lineups))
        for lineup in lineups
        for stem, make in (("main", _main), ("by-dimension", _by_dimension))
    ]
    return Section("main-tables", "Tables for a paper", tables)


def _main(lineup: Lineup, name: str) -> ReportTable:
    results, control = lineup.results, lineup.name(lineup.control)
    compared = {
        scope: {one: lineup.against_control(scope, one) for one in lineup.rivals}
        for scope in lineup.scopes
    }
    rows: list[list[Value]] = []
    for dataset in lineup.datasets:
        cells = {one: _on_one(results, lineup.series[one].get(dataset)) for one in lineup.columns}
        rows.append([display.dataset(dataset), *_marked(results, cells, compared[dataset])])
    footer = _footer(lineup, compared[lineup.scope])
    shown = [one for dataset in lineup.datasets for one in compared[dataset].values()]
    overall = list(compared.get(OVERALL, {}).values())
    unscored = [one for one in results.record.datasets if one not in lineup.datasets]
    caption = sentences(
        _explain_scores(results, lineup.datasets),
        _explain_dimensions(lineup),
        "The best in each row is bold.",
        f"Marks set each column against {control}, as does win/tie/loss, which is no test."
        if lineup.rivals
        else "",
        display.explain_marks(results, shown),
        _explain_marks_of_means(results, overall, shown),
        _too_few(overall),
        "Ranks are among all these columns." if lineup.references else "",
        f"{INCOMPLETE} Some scores are missing. A mean leaves them out and is never bold, and a "
        "rank counts a missing data set as a tie."
        if any(lineup.is_incomplete(one) for one in lineup.columns if lineup.table.series[one])
        else "",
        display.explain_left_out(lineup),
        f"Left out for want of scores: {listed(unscored)}." if unscored else "",
    )
    title = f"{results.scale.label} on each data set, with {lineup.classifier}"
    columns = ["Data set", *map(lineup.name, lineup.columns)]
    return ReportTable(
        name, title, caption, columns, rows + footer, n_footer_rows=len(footer), is_float=True
    )


def _footer(lineup: Lineup, compared: Mapping[Pipeline, Comparison]) -> list[list[Value]]:
    means: Cells = {}
    ranks: Cells = {}
    tallies: list[Value] = []
    for one in lineup.columns:
        own = list(lineup.table.series[one].values())
        if own:
            lacks = lineup.is_incomplete(one)
            means[one] = _over_several(lineup.results, own, lacks)
            ranks[one] = Number(lineup.ranks[one], 2, mark=INCOMPLETE * lacks)
        else:
            means[one] = ranks[one] = display.absence(None)
        was_met = one in compared and any(compared[one].tally)
        tallies.append(WinTieLoss(counts=compared[one].tally) if was_met else display.absence(None))
    return [
        ["Mean", *_marked(lineup.results, means, compared)],
        ["Mean rank", *_best_in_bold(ranks, sign=-1, among_all=True).values()],
        ["Win/tie/loss", *tallies],
    ]


def _by_dimension(lineup: Lineup, name: str) -> ReportTable:
    results, table = lineup.results, lineup.table
    present = [one._replace(dimension="") for one in lineup.at_each_dimension]
    rows = list(dict.fromkeys([*lineup.own, *present, *lineup.references]))
    rows.sort(key=lambda one: one in lineup.references)
    dimensions = sorted({one.dimension for one in lineup.at_each_dimension}, key=dimension_order)
    compared = {
        one: table.get(table.scopes[0], one, control)
        for one, control in lineup.control_by_dimension.items()
    }
    is_single = len(table.datasets) == 1
    columns: list[list[Value]] = [[*map(lineup.name, rows), *["Data sets"] * (not is_single)]]
    for dimension in dimensions:
        pipelines = [one._replace(dimension=dimension) for one in rows]
        n_datasets = len(set().union(*(table.series.get(one, {}) for one in pipelines)))
        cells = {one: _at_dimension(lineup, one, n_datasets) for one in pipelines}
        count = [Number(n_datasets, 0)] * (not is_single)
        columns.append([*_marked(results, cells, compared), *count])
    marks = display.explain_marks(results, compared.values())
    caption = sentences(
        _explain_scores(results, table.datasets)
        if is_single
        else "Means over the data sets on which any method has that dimension.",
        f"{AUTO} is chosen on the training rows." if AUTO in dimensions else "",
        f"{FULL} is a method's own default." if FULL in dimensions else "",
        "The best in each column is bold.",
        _explain_control(lineup) if marks else "",
        marks,
        _too_few(list(compared.values())),
        f"{INCOMPLETE} Over only some of the {'splits' if is_single else 'data sets or splits'}, "
        "and so neither comparable with the rest nor bold."
        if any(_is_incomplete(value) for column in columns for value in column)
        else "",
    )
    where = f" on {table.datasets[0]}" if is_single else ""
    return ReportTable(
        name,
        f"{results.scale.label} at each dimension{where}, with {lineup.classifier}",
        caption,
        ["Method", *dimensions],
        list(zip(*columns, strict=True)),
        n_footer_rows=int(not is_single),
        is_float=True,
    )


def _explain_control(lineup: Lineup) -> str:
    control, ranked = lineup.control, listed(lineup.dimensions_of(lineup.control), "or")
    own = [one.dimension for one in lineup.at_each_dimension if one[:2] == control[:2]]
    where = f" at {ranked}"
    if own != [ranked]:
        is_lacking = control in lineup.control_by_dimension.values()
        where = " at the same dimension" + f", or else{where}" * is_lacking
    return f"Marks are against {lineup.name(control)}{where}."


def _at_dimension(lineup: Lineup, pipeline: Pipeline, n_datasets: int) -> Value:
    results = lineup.results
    if own := list(lineup.table.series.get(pipeline, {}).values()):
        if len(lineup.table.datasets) == 1:
            return _on_one(results, own[0])
        lacks = len(own) < n_datasets or any(series.is_incomplete for series in own)
        return _over_several(results, own, lacks)
    offered = (
        results.by_dimension(name, pipeline.method, pipeline.classifier).get(pipeline.dimension)
        for name in results.record.datasets
    )
    tried = filter(None, offered)
    return display.absence(max(tried, key=lambda series: series.problem in UNSOUND, default=None))


def _on_one(results: Results, series: Series | None) -> Value:
    if series is None or not series.is_rankable:
        return display.absence(series)
    mean = display.score(results.scale, series.mean, incomplete=series.is_incomplete)
    return replace(mean, sd=results.scale.factor * results.standard_deviation(series))


def _over_several(results: Results, own: Sequence[Series], lacks: bool) -> Number:
    mean = float(np.mean([series.mean for series in own]))
    return display.score(results.scale, mean, incomplete=lacks)


def _marked(results: Results, cells: Cells, compared: Mapping[Pipeline, Comparison]) -> list[Value]:
    return [
        replace(value, mark=compared[one].mark + value.mark)
        if isinstance(value, Number) and one in compared
        else value
        for one, value in _best_in_bold(cells, results.scale.sign).items()
    ]


def _best_in_bold(cells: Cells, sign: int, among_all: bool = False) -> Cells:
    """A mean that lacks scores may lack the hardest, so it is never bold. Nor is a lone one."""
    if sum(isinstance(value, Number) for value in cells.values()) < 2:
        return cells
    rivals = {
        one: value
        for one, value in cells.items()
        if isinstance(value, Number) and (among_all or not _is_incomplete(value))
    }
    best = max((sign * value.value for value in rivals.values()), default=math.nan)
    return cells | {
        one: replace(value, bold=True)
        for one, value in rivals.items()
        if math.isclose(sign * value.value, best, rel_tol=1e-12)
    }


def _is_incomplete(value: Value) -> bool:
    return isinstance(value, Number) and INCOMPLETE in value.mark


def _explain_scores(results: Results, datasets: Sequence[str]) -> str:
    counts = {name: results.record.datasets[name].splits for name in datasets}
    single = [name for name in datasets if counts[name] == 1]
    pooled = [name for name in datasets if results.is_pooled(name) and name not in single]
    usual = {counts[name] for name in datasets if name not in single + pooled}
    splits = counted(min(usual), "split") if len(usual) == 1 else "the splits"
    return sentences(
        f"Mean ± standard deviation over {splits}." if usual else "",
        f"Scores on {listed(single)} come from a single split." if single else "",
        f"Scores on {listed(pooled)} are pooled over splits that lack a class, and so have no "
        "standard deviation."
        if pooled
        else "",
    )


def _explain_dimensions(lineup: Lineup) -> str:
    """Name the usual dimension, and then the methods at any other."""
    by_dimension: dict[str, list[str]] = {}
    for one in lineup.columns:
        if own := lineup.dimensions_of(one):
            by_dimension.setdefault(listed(own, "or"), []).append(lineup.name(one))
    usual, *others = sorted(by_dimension, key=lambda name: -len(by_dimension[name]))
    exceptions = [f"{name} for {listed(by_dimension[name])}" for name in others]
    return f"The dimension is {usual}{', but ' * bool(others)}{'; '.join(exceptions)}."


def _explain_marks_of_means(
    results: Results, overall: Sequence[Comparison], above: Sequence[Comparison]
) -> str:
    if not (marks := display.explain_marks(results, overall)):
        return ""
    if all(math.isnan(one.pvalue) for one in above):
        return f"In the row of means: {marks}"
    return f"In the row of means, the test is {display.TEST_NAMES[WILCOXON]}."


def _too_few(found: Sequence[Comparison]) -> str:
    untested = [one for one in found if sum(one.tally) and not one.was_tested]
    if not any(one.test == WILCOXON for one in untested):
        return ""
    which = "some of the means" if any(one.was_tested for one in found) else "the means"
    return f"There are too few data sets to test {which}."
