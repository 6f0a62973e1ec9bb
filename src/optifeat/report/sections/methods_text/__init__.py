"""A paper's account of its experiments, from study.json and the scores: what was really run."""

from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import Bullets, Element, Section
from optifeat.report.references import Prose, cited, plain_text
from optifeat.report.results import Results
from optifeat.report.sections.methods_text.data import data_paragraph
from optifeat.report.sections.methods_text.estimators import estimators_paragraph
from optifeat.report.sections.methods_text.outcome import outcome_paragraph
from optifeat.report.sections.methods_text.tests import tests_paragraph


def methods_paragraphs(results: Results, rankings: list[Ranking]) -> list[Prose]:
    """Call it once the other sections have made their tests."""
    if results.cells.empty:
        return []
    paragraphs = [
        data_paragraph(results),
        estimators_paragraph(results),
        tests_paragraph(results, rankings),
        outcome_paragraph(results, rankings),
    ]
    return [[(sentence, " ") for sentence in own if sentence] for own in paragraphs]


def methods_section(paragraphs: list[Prose]) -> Section:
    works = Bullets([work.full() for work in cited(paragraphs)])
    references = Section("references", "References", [works])
    elements: list[Element] = [*map(plain_text, paragraphs), references]
    return Section("methods-text", "Methods text", elements if paragraphs else [])
