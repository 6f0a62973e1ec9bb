"""The top of a report as plain text, without the seconds that its figures take."""

from optifeat.report.comparisons.ranking import line_up, rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.formats.plain import plain_callout, plain_table
from optifeat.report.results import Results
from optifeat.report.sections.cautions import cautions
from optifeat.report.sections.leaderboard import leaderboard
from optifeat.report.sections.rivals import against_references, focus_tables
from optifeat.report.sections.verdict import verdicts
from optifeat.study.store.layout import Layout


def ranking_text(root):
    results = Results(Layout(root))
    rankings = rank_all(ComparisonTable(results))
    references = against_references(rankings)
    tables = [leaderboard(ranking) for ranking in rankings if ranking.rivals or not references]
    tables += focus_tables(line_up(rankings)) + ([references] if references else [])
    parts = [f"{table.title}\n{plain_table(table)}\n{table.caption}" for table in tables]
    callouts = verdicts(results, rankings) + cautions(results)
    return "\n\n".join([*parts, *map(plain_callout, callouts)])
