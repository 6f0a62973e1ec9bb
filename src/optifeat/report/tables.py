"""The tables of the ranked list and of its comparisons. templates/captions.j2 has their words."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optifeat.files import slug
from optifeat.report.comparisons import Comparison, Comparisons, shown_gain
from optifeat.report.document import (
    BETTER,
    INCOMPLETE,
    NOTHING,
    WORSE,
    Label,
    Number,
    PairPicker,
    PValue,
    ReportTable,
    Row,
    Value,
    WinTieLoss,
)
from optifeat.report.ranking import Ranking, Standing, highest
from optifeat.report.results import GUESSING, OVERALL, Pipeline, Results
from optifeat.study.cell import UNSOUND, dimension_order
from optifeat.study.estimate import Estimate
from optifeat.wording import p_equals

_PARTS = ("Method", "Classifier", "Dimension", "Width")
_ODDS = ("P(better)", "P(same)", "P(worse)")


def leaderboard(ranking: Ranking) -> ReportTable:
    results, reference = ranking.results, ranking.reference if ranking.order else None
    gaps = {one: ranking.compare(one, reference) for one in ranking.standings if reference}
    baselines = {one: ranking.comparisons.baseline(one) for one in ranking.order}
    gains = {one: ranking.compare(one, base) for one, base in baselines.items() if base}
    if all(reference in (one, baselines[one]) for one in gains):
        gains = {}  # The gaps say the same.
    gap_title = "Gap to the first" if reference in ranking.order[:1] else "Gap to the focus"
    sureness = evidence(gaps)
    rows = []
    for pipeline, standing in ranking.standings.items():
        row: Row = {"Pipeline": results.label(pipeline)}
        row |= _standing(ranking, standing)
        if len(ranking.standings) > 1 and reference:
            gap = shown_gain(results, gaps[pipeline]) if pipeline != reference else ""
            row[gap_title] = gap
        row |= sureness.get(pipeline, {})
        if gains:
            gain = shown_gain(results, gains.get(pipeline, Comparison()), with_interval=False)
            row[f"Gain over {results.settings.baseline}"] = gain
        if reference and (stopped := ranking.stopped().get(pipeline)):
            row[gap_title] = _early_gap(ranking, stopped)
        if not math.isnan(standing.n_train):
            row["Held to rows"] = Number(standing.n_train, 0)
        seconds = standing.fit_seconds
        row["Fit (s)"] = Number(seconds, digits=3 if seconds < 1 else 1)
        parts: list[Value] = [*pipeline[:2], standing.dimension, Number(standing.width, 0)]
        rows.append(row | dict(zip(_PARTS, parts, strict=True)))
    title, caption = results.words("captions.j2").titled(
        "leaderboard", ranking=ranking, shown=[*gaps.values(), *gains.values()], has_gains=gains
    )
    hidden = [*_PARTS, "Rank"]
    n_on_phone = 4 if ranking.is_overall else 3  # as far as the gap
    return ReportTable("leaderboard", title, caption, rows, csv_only=hidden, n_on_phone=n_on_phone)


def _early_gap(ranking: Ranking, stopped: Estimate) -> Value:
    """The first splits may be easier than the rest, so their mean would mislead."""
    results = ranking.results
    reference = results.estimates[ranking.reference][ranking.scope]
    if stopped.is_pooled or reference.is_pooled:
        return NOTHING
    gain = results.metric.sign * float(np.nanmean(stopped.scores - reference.scores))
    return replace(results.scale().number(gain, incomplete=True), signed=True)


def _standing(ranking: Ranking, one: Standing) -> Row:
    """Only the first is bold, and only in a column where it is the best."""
    results, is_first = ranking.results, ranking.order[:1] == [one.pipeline]
    score: Value = _absence(results, one.status)
    if one.n_datasets:
        is_bold = is_first and not ranking.is_overall and _has_best_mean(ranking)
        score = replace(
            results.scale().number(one.mean, one.interval, one.is_incomplete), bold=is_bold
        )
    if ranking.is_overall:
        return {"Mean rank": Number(one.rank, 2, bold=is_first), results.scale().label: score}
    return {"Rank": Number(one.rank, 0), results.scale().label: score}


def _has_best_mean(ranking: Ranking) -> bool:
    means = {p: one.mean for p, one in ranking.standings.items() if one.n_datasets}
    return len(means) > 1 and ranking.first in highest(ranking.results, means)


def evidence(found: dict[Pipeline, Comparison]) -> dict[Pipeline, Row]:
    """Return the columns that say how sure each comparison is, unless they would say nothing."""
    if any(one.probabilities for one in found.values()):
        return {pipeline: _probabilities(one) for pipeline, one in found.items()}
    if not any(round(one.pvalue, 3) < 1 for p, one in found.items() if p != GUESSING):
        return {}
    untested = {p: Label("not tested" * one.was_made, tone="muted") for p, one in found.items()}
    return {
        pipeline: {"p (Holm)": PValue(one.pvalue) if one.was_tested else untested[pipeline]}
        for pipeline, one in found.items()
    }


def _probabilities(one: Comparison) -> Row:
    odds = one.probabilities or [math.nan] * 3
    return {title: Number(value, 2) for title, value in zip(_ODDS, odds, strict=True)}


def tally(one: Comparison) -> Row:
    counts = zip(("Wins", "Ties", "Losses"), one.tally, strict=True)
    return {title: Number(count, 0) for title, count in counts}


def _absence(results: Results, status: str) -> Label:
    word = results.words("phrases.j2").text("status", word=status)
    return Label(word, tone="bad" if status in UNSOUND else "muted")


def mean_or_absence(results: Results, estimate: Estimate | None) -> Value:
    if estimate is None or not estimate.has_scores:
        return _absence(results, estimate.status) if estimate else NOTHING
    scale = results.scale(estimate.key.dataset)
    return scale.number(estimate.mean, results.interval(estimate), estimate.is_incomplete)


def rivals(ranking: Ranking) -> ReportTable:
    """The focus against each rival, for a paper."""
    results, focus = ranking.results, ranking.reference
    found = {one: ranking.compare(focus, one) for one in ranking.order if one != focus}
    sureness, rows = evidence(found), []
    for rival, one in found.items():
        lacks = sum(one.tally) < len(ranking.datasets)
        row: Row = {
            "Rival": results.label(rival),
            results.scale().label: results.scale().number(one.means[1], incomplete=lacks),
            "Lead of the focus": shown_gain(results, one),
            **sureness.get(rival, {}),
        }
        if ranking.is_overall:
            marks = [ranking.comparisons.get(name, focus, rival).mark for name in ranking.datasets]
            clear = {"Clear wins": marks.count(BETTER), "Clear losses": marks.count(WORSE)}
            row |= tally(one) | {title: Number(count, 0) for title, count in clear.items()}
        rows.append(row)
    words = results.words("captions.j2")
    return ReportTable(
        "focus", *words.titled("rivals", ranking=ranking, shown=found.values()), rows
    )


def main_table(ranking: Ranking, datasets: Sequence[str], name: str = "main") -> ReportTable:
    """Data sets by pipelines, as papers print it. The counted ones get a footer."""
    results, comparisons = ranking.results, ranking.comparisons
    columns = {one: results.name(one) for one in ranking.standings if one != GUESSING}
    rows, shown = [], []

    def against_control(scope: str, pipeline: Pipeline) -> Comparison:
        control = comparisons.control(pipeline)
        control = control and (ranking.focus or control)
        shown.append(comparisons.get(scope, pipeline, control) if control else Comparison())
        return shown[-1]

    for dataset in datasets:
        here = {one: results.estimates[one].get(dataset) for one in columns}
        means = {p: one.mean for p, one in here.items() if one and one.is_rankable}
        best = highest(results, means) if len(means) > 1 else []
        if not (ranking.is_overall or dataset != ranking.scope or ranking.first in best):
            best = []  # A bold number would name another winner than the leaderboard's.
        row: Row = {"Data set": Label(dataset, link=f"#data-{slug(dataset)}")}
        for one, estimate in here.items():
            row[columns[one]] = _marked(
                _on_one(results, estimate), against_control(dataset, one), one in best
            )
        rows.append(row)
    footer: list[Row] = []
    if ranking.is_overall and datasets == results.counted:
        footer = [{"Data set": title} for title in ("Mean", "Mean rank", "Win/tie/loss")]
        for one in ranking.order:
            own, overall = ranking.standings[one], against_control(OVERALL, one)
            values = (
                _marked(results.scale().number(own.mean, incomplete=own.is_incomplete), overall),
                Number(own.rank, 2, mark=INCOMPLETE * own.is_incomplete, bold=one == ranking.first),
                WinTieLoss(counts=overall.tally) if overall.was_made else NOTHING,
            )
            for row, value in zip(footer, values, strict=True):
                row[columns[one]] = value
    title, caption = results.words("captions.j2").titled(
        "main", ranking=ranking, datasets=datasets, shown=shown, has_footer=bool(footer)
    )
    return ReportTable(name, title, caption, rows, footer, is_float=True)


def _on_one(results: Results, estimate: Estimate | None) -> Value:
    if estimate is None or not estimate.is_rankable:
        return _absence(results, estimate.status) if estimate else NOTHING
    mean = results.scale(estimate.key.dataset).number(
        estimate.mean, incomplete=estimate.is_incomplete
    )
    return replace(mean, sd=results.metric.factor * estimate.standard_deviation)


def _marked(value: Value, comparison: Comparison, is_bold: bool = False) -> Value:
    if not isinstance(value, Number):
        return value
    return replace(value, mark=comparison.mark + value.mark, bold=is_bold)


def by_dimension(ranking: Ranking) -> ReportTable:
    """Pipelines by dimensions. Its last row names the best at each, where there is a choice."""
    results, comparisons, scope = ranking.results, ranking.comparisons, ranking.scope
    in_order = dict.fromkeys(one[:2] for one in (*ranking.order, *results.pipelines))
    names = {one[:2]: results.name(one._replace(dimension="")) for one in results.pipelines}
    rows: dict[tuple[str, ...], Row] = {pair: {"Pipeline": names[pair]} for pair in in_order}
    best: Row = {"Pipeline": "Best"}
    shown = []
    for dimension in sorted({one.dimension for one in results.pipelines}, key=dimension_order):
        own = {p: results.rankable(p, scope) for p in results.pipelines if p.dimension == dimension}
        if not (n_datasets := len(set().union(*own.values()))):
            continue
        whole = {}
        for row in rows.values():
            row[dimension] = NOTHING
        for one, estimates in own.items():
            lacks = len(estimates) < n_datasets or any(e.is_incomplete for e in estimates.values())
            value = _on_one(results, results.estimates[one].get(scope))
            if estimates and ranking.is_overall:
                mean = float(np.mean(list(results.means(one, scope).values())))
                value = results.scale().number(mean, incomplete=lacks)
            elif ranking.is_overall:
                value = _absence(results, ranking.standing(one).status)
            if isinstance(value, Number) and not lacks:
                whole[one] = value.value
            control = comparisons.control_at_its_dimension(one)
            shown.append(comparisons.get(scope, one, control) if control else Comparison())
            rows[one[:2]][dimension] = _marked(value, shown[-1])
        leaders = highest(results, whole) if len(whole) > 1 else []
        best[dimension] = ", ".join(names[one[:2]] for one in leaders) or NOTHING
    title, caption = results.words("captions.j2").titled(
        "by_dimension", ranking=ranking, shown=shown
    )
    return ReportTable("by-dimension", title, caption, list(rows.values()), [best], is_float=True)


def posteriors(ranking: Ranking) -> ReportTable | None:
    results, rows = ranking.results, []
    for one in ranking.order:
        control = ranking.comparisons.control(one)
        if control and (odds := ranking.comparisons.posterior(one, control)):
            pair: Row = {"Pipeline": results.label(one), "Against": results.name(control)}
            rows.append(pair | _probabilities(Comparison(probabilities=odds)))
    words = results.words("captions.j2")
    return ReportTable("bayesian", *words.titled("posteriors"), rows) if rows else None


def every_comparison(*frames: Comparisons) -> ReportTable | None:
    """The whole frame, which is too long for a page and so a CSV file alone."""
    rows = []
    for results, scope, pair, one in ((c.results, *row) for c in frames for row in c.every()):
        first, second = pair
        dimensions = [
            p.dimension if scope == OVERALL else results.estimates[p][scope].key.dimension
            for p in pair
        ]
        is_tested = one.was_tested or not math.isnan(one.unadjusted_pvalue)
        row: Row = {
            "Data set": scope,
            "Method": first.method,
            "Classifier": first.classifier,
            "Dimension": dimensions[0],
            "Against": second.method,
            "Its classifier": second.classifier,
            "Its dimension": dimensions[1],
            "Metric": results.metric.name,
            "Mean": results.scale(scope).number(one.means[0]),
            "Its mean": results.scale(scope).number(one.means[1]),
            "Gain": shown_gain(results, one),
            "Test": (one.test.name if one.test else "wilcoxon") * is_tested,
            "Level": Number(results.settings.level),
            "Family": one.family,
            "Family size": Number(one.family_size),
            "p (Holm)": PValue(one.pvalue),
            "p (unadjusted)": PValue(one.unadjusted_pvalue),
        }
        rows.append(row | _probabilities(one) | tally(one))
    return ReportTable("comparisons", "", "", rows) if rows else None


def picker(ranking: Ranking) -> PairPicker | None:
    """It opens on the reference and the best of the others."""
    results, comparisons = ranking.results, ranking.comparisons
    scored = [one for one in results.pipelines if results.rankable(one)]
    choices = list(dict.fromkeys(filter(None, [ranking.focus, *ranking.order, *scored])))
    rows = {}
    for (i, first), (j, second) in itertools.combinations(enumerate(choices), 2):
        found = ((scope, comparisons.get(scope, first, second)) for scope in comparisons.scopes)
        if own := [_picked(results, *both, first, second) for both in found if both[1].was_made]:
            rows[i, j] = own
    columns = ["Data set", "Ahead", "Lead", "Evidence", "p (unadjusted)", "Test"]
    caption = results.words("captions.j2").text("picker", is_whole=comparisons.has_every_pair)
    return PairPicker(list(map(results.name, choices)), columns, rows, caption) if rows else None


def _picked(
    results: Results, scope: str, one: Comparison, first: Pipeline, second: Pipeline
) -> list[str]:
    """The row reads the same whichever of the two was picked first."""
    ahead, one = (first, one) if one.gain >= 0 else (second, one.reversed())
    sureness = p_equals(one.pvalue) if one.was_tested else "not tested"
    if one.probabilities:
        sureness = ", ".join(f"{name} = {p}" for name, p in _probabilities(one).items())
    return [
        scope or "All data sets",
        results.name(ahead) if one.gain else "neither",
        str(shown_gain(results, one)),
        sureness,
        str(PValue(one.unadjusted_pvalue)),
        one.test_title.removeprefix("the ") * one.was_tested,
    ]
