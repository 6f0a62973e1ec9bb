"""The report's sections, in order."""

import pandas as pd

from optifeat.report import papers
from optifeat.report.cautions import cautions
from optifeat.report.document import Block, Callout, Section
from optifeat.report.ranking import Ranking
from optifeat.report.results import Results
from optifeat.report.sections.datasets import datasets
from optifeat.report.sections.problems import problems
from optifeat.report.sections.provenance import method, sources
from optifeat.report.sections.significance import significance
from optifeat.report.sections.standings import costs, standings
from optifeat.report.verdict import verdicts
from optifeat.wording import counted, listed


def outline(results: Results, rankings: list[Ranking], pictures: pd.DataFrame) -> Section:
    record = results.record
    ranked = {name for ranking in rankings for name in ranking.methods}
    aside = papers.own_methods(results) - ranked
    shown = [name for name in record.methods if name not in aside]
    sections = [
        standings(rankings),
        *papers.replication(results),
        significance(rankings),
        costs(rankings),
        datasets(results, rankings, shown, pictures),
        problems(results),
        sources(results),
        method(results, rankings, shown),
    ]
    blocks: list[Block] = [*verdicts(results, rankings), *cautions(results)]
    if note := results.settings.note.strip():
        blocks.append(Callout("note", "From the study's author", note.split("\n\n")))
    names = list(record.datasets)
    subject = names[0] if len(names) == 1 else counted(len(names), "data set")
    classifiers = f" with {listed(results.classifiers)}" if results.classifiers else ""
    return Section(
        "top",
        "Which transform tells the classes apart best?",
        blocks + [section for section in sections if section.blocks],
        f"{counted(len(shown), 'method')} on {subject}, scored by {results.scale.name}"
        f"{classifiers} on held-out rows. The baseline, raw, is the data with no transform.",
    )
