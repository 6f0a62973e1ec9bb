"""The report's sections, in order."""

from collections.abc import Sequence

import pandas as pd

from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import Callout, Element, Section
from optifeat.report.results import Results
from optifeat.report.sections.any_pair import any_pair_section
from optifeat.report.sections.best_by_dimension import best_by_dimension_section
from optifeat.report.sections.cautions import cautions
from optifeat.report.sections.curves import curves_section
from optifeat.report.sections.datasets import datasets_section
from optifeat.report.sections.details import details_sections
from optifeat.report.sections.main_tables import main_tables_section
from optifeat.report.sections.methods_text import methods_paragraphs, methods_section
from optifeat.report.sections.problems import problems_section
from optifeat.report.sections.provenance import provenance_section, sources_section
from optifeat.report.sections.published import published_section
from optifeat.report.sections.ranking import cost_section, ranking_section
from optifeat.report.sections.recommendation import recommendations
from optifeat.report.sections.significance import significance_section
from optifeat.report.sections.verdict import baseline_explained, verdicts
from optifeat.wording import counted, listed


def outline(
    results: Results, rankings: list[Ranking], pictures: pd.DataFrame, more: Sequence[Section] = ()
) -> Section:
    """`more` sections come first."""
    record, shown = results.record, results.record.methods
    sections = [
        *more,
        ranking_section(rankings),
        published_section(results, rankings),
        *details_sections(results, rankings),
        main_tables_section(rankings),
        significance_section(rankings),
        any_pair_section(rankings),
        best_by_dimension_section(rankings),
        curves_section(results, rankings),
        cost_section(rankings),
        datasets_section(results, rankings, shown, pictures),
        problems_section(results),
        sources_section(results),
        methods_section(methods_paragraphs(results, rankings)),
        provenance_section(results, rankings, shown),
    ]
    elements: list[Element] = [
        *(section.headline for section in more if section.headline),
        *recommendations(results, rankings),
        *verdicts(results, rankings),
        *cautions(results),
    ]
    if note := results.settings.note.strip():
        elements.append(Callout("note", "From the study's author", note.split("\n\n")))
    names = list(record.datasets)
    subject = names[0] if len(names) == 1 else counted(len(names), "data set")
    classifiers = f" with {listed(results.classifiers)}" if results.classifiers else ""
    return Section(
        "top",
        "Which transform tells the classes apart best?",
        elements + [section for section in sections if section.elements],
        f"{counted(len(shown), 'method')} on {subject}, scored by {results.scale.name}"
        f"{classifiers} on held-out rows. {baseline_explained(results)}",
    )
