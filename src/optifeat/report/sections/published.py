"""Where the pipelines would stand among Fernández-Delgado et al.'s classifiers."""

from optifeat.report.comparisons.pairs import WILCOXON
from optifeat.report.comparisons.published import Placing, placings
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import Element, Number, ReportTable, Row, Section
from optifeat.report.results import Results
from optifeat.report.sections import display
from optifeat.wording import counted, sentences


def published_section(results: Results, rankings: list[Ranking]) -> Section:
    tables: list[Element] = [
        _table(results, one)
        if one.pipelines
        else f"{one.title}: no pipeline has a score on each of them."
        for one in placings(rankings)
    ]
    return Section("published", "Among 179 published classifiers", tables)


def _table(results: Results, placing: Placing) -> ReportTable:
    scale = results.scale
    rows: list[Row] = [
        {
            "Pipeline": str(pipeline),
            scale.label: display.score(scale, mean),
            "Place": Number(place, 0),
            "Best published": display.score(scale, test.means[1]),
            "Difference": display.gain(scale, test),
            **display.evidence(test, WILCOXON),
            **display.tally(test),
        }
        for pipeline, mean, place, test in placing.pipelines
    ]
    left_out = ", ".join(map(str, placing.left_out))
    caption = sentences(
        f"Mean accuracy over {counted(placing.n_sets, 'set')}, on the splits of Fernández-Delgado, "
        "Cernadas, Barro and Amorim (JMLR 15, 2014).",
        f"The place is among the {placing.n_published} of their classifiers that have a score on "
        f"each of these sets, of which the best is {placing.best}.",
        "Their scores are as published, and were not run here. They tuned on rows that include "
        "the test rows, which flatters them somewhat.",
        f"Left out, for lack of a score on some of these sets: {left_out}." if left_out else "",
        "The difference counts the sets of one family once.",
        display.explain_marks(results, [test for *_, test in placing.pipelines]),
    )
    return ReportTable.from_rows(f"published-{placing.name}", placing.title, caption, rows)
