"""The answer for one table, in a few lines: what to use, how good it is, and how sure that is."""

from optifeat.report.comparisons.choice import Choice, choose, has_no_transform
from optifeat.report.comparisons.pairs import Comparison
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import Callout, Number, ReportTable, Row
from optifeat.report.results import LARGEST, STRONGER, Results, Series
from optifeat.report.sections import display
from optifeat.report.sections.verdict import advice_on_metric, class_guessed, guess_name
from optifeat.study.cell import AUTO, FULL
from optifeat.wording import counted, p_equals, sentences


def recommendations(results: Results, rankings: list[Ranking]) -> list[Callout]:
    """Return one where a single table has several classifiers, which no ranking spans."""
    if len(results.record.datasets) > 1 or len(rankings) < 2 or results.settings.focus:
        return []
    choice = choose(rankings, *results.record.datasets)
    return [recommendation(choice)] if choice else []


def recommendation(choice: Choice) -> Callout:
    results, name = choice.ranking.results, pipeline_name(choice.ranking.results, choice.series)
    if not choice.beats_guess:
        title = f"Use none of these: none is clearly better than {guess_name(choice.ranking)}."
        best = sentences(f"The nearest is {name}.", _how_good(choice))
        return Callout("answer", title, [sentences(best, advice_on_metric(choice.ranking))])
    title = f"Use {name}."
    if choice.rival and has_no_transform(results, choice.series):
        title = f"Use {name}: no transform does clearly better."
    lines = [sentences(_how_good(choice), _about_the_rows(choice)), _how_sure(choice)]
    return Callout("answer", title, [line for line in lines if line])


def pipeline_name(results: Results, series: Series) -> str:
    key = series.key
    if has_no_transform(results, series):
        return f"{key.classifier} on the raw columns"
    width = "" if key.dimension in (AUTO, FULL) else f" at dimension {key.dimension}"
    return f"{key.classifier} after {key.method}{width}"


def pipelines_table(choice: Choice) -> ReportTable:
    results = choice.ranking.results
    rows: list[Row] = [
        {
            "Method": display.method(results, one.key.method),
            "Classifier": one.key.classifier,
            "Width": Number(one.width, 0),
            results.scale.label: display.score(
                results.scale, one.mean, results.interval(one), one.is_incomplete
            ),
        }
        for one in choice.candidates
    ]
    data = results.record.datasets[choice.series.key.dataset]
    caption = f"With {display.confidence(results)} intervals; {data.splitting}."
    return ReportTable.from_rows("overview", "Every pipeline, the best first", caption, rows)


def _how_good(choice: Choice) -> str:
    results, series = choice.ranking.results, choice.series
    scale, dataset = results.scale, series.key.dataset
    text = f"Its {scale.name} on held-out rows is {display.score_text(scale, series.mean)}"
    if interval := results.interval(series):
        shown = display.score(scale, series.mean, interval).interval_text()
        text += f" ({display.confidence(results)} interval {shown})"
    if guess := results.guesses[STRONGER].get(dataset) or results.guesses[LARGEST].get(dataset):
        way = class_guessed(results, guess)
        way = f"always guessing {way!r}" if guess.key.method.isdigit() else f"guessing {way}"
        text += f", against {display.score_text(scale, guess.mean)} for {way}"
    return f"{text}."


def _about_the_rows(choice: Choice) -> str:
    data = choice.ranking.results.record.datasets[choice.series.key.dataset]
    count = len(choice.candidates)
    return sentences(
        f"Being picked from {count} pipelines flatters it a little." if count > 1 else "",
        f"All this is from {data.rows:,} of the {data.rows + data.rows_left_out:,} rows; with "
        "more, another may win."
        if data.rows_left_out
        else "",
    )


def _how_sure(choice: Choice) -> str:
    if choice.rival is None or choice.against_rival is None:
        return ""
    results, one = choice.ranking.results, choice.against_rival
    is_plain = has_no_transform(results, choice.rival)
    rival = "The best with no transform" if is_plain else "The best transform"
    place = f"is {'behind' if one.gain > 0 else 'ahead'} by {results.scale.amount(one.gain)}"
    opening = f"{rival}, {pipeline_name(results, choice.rival)}, "
    return f"{opening}{place if one.gain else 'scores the same'}. {_evidence(one)}"


def _evidence(one: Comparison) -> str:
    if not one.was_tested:
        return "No test could be made, so that may be chance."
    finding = "That gap is real" if one.differs else "That could be chance"
    test = display.TEST_NAMES[one.test]
    if one.probabilities:
        return f"{finding}, by {test}."
    allowing = f", allowing for {counted(one.family_size, 'comparison')}" * (one.family_size > 1)
    lenient = display.LENIENT if one.differs and one.test == "corrected_t" else ""
    return sentences(f"{finding}: {p_equals(one.pvalue)} by {test}{allowing}.", lenient)
