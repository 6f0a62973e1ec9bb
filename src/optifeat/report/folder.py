"""Building a study's report in its output folder, and a copy of it that is fit to publish."""

from pathlib import Path
from typing import get_args

from optifeat.errors import InputError, suggest
from optifeat.report.cautions import cautions
from optifeat.report.document import Section
from optifeat.report.formats.markdown import markdown_page
from optifeat.report.formats.plain import plain_callout, plain_table
from optifeat.report.formats.spreadsheet import csv_table
from optifeat.report.leaderboard import leaderboard
from optifeat.report.manifest import README, listed_files, write_files, write_if_changed
from optifeat.report.ranking import Ranking, rank_all
from optifeat.report.references import against_references
from optifeat.report.results import Results
from optifeat.report.verdict import verdicts
from optifeat.study.cell import Metric
from optifeat.study.store.layout import Layout
from optifeat.study.store.migration import migrate_scores
from optifeat.study.store.scores import read_pictures

_LARGEST_COPY_MB = 10
_COMPARISONS = "tables/comparisons.csv"


def build_report(root: Path, copy_to: Path | None = None, *, metric: str | None = None) -> str:
    """Write the tables, figures, README.md and page, and return the message for the terminal."""
    # The plotting libraries take seconds to load, and ranking_text has no use for them.
    from optifeat.report.formats.page import html_page
    from optifeat.report.outline import outline
    from optifeat.report.rendering import tables_and_figures

    if metric is not None and metric not in get_args(Metric):
        raise InputError(f"{metric!r} is not a metric. {suggest(metric, get_args(Metric))}")
    layout = Layout(root)
    migrate_scores(layout)
    results = Results(layout, metric)
    rankings = rank_all(results)
    pictures = read_pictures(layout)
    document = outline(results, rankings, pictures)
    files = tables_and_figures(document, known={})
    # Too long for a page, and so a file alone.
    compared = {_COMPARISONS: csv_table(rankings[0].table.as_table()).encode()} if rankings else {}
    page = {layout.page.name: html_page(document, files).encode()}
    remarks = []
    if copy_to is not None and copy_to.resolve() != root.resolve():
        # The pictures show rows of data, and a copy could not rebuild them.
        public = outline(results, rankings, pictures[:0])
        remarks = _publish(layout, copy_to, public, tables_and_figures(public, files) | compared)
    write_files(root, files | compared | _readme(root, document) | page)
    return "\n".join([*_summary(results, rankings), *remarks])


def ranking_text(root: Path) -> str:
    """Return the ranking and its verdict as plain text."""
    results = Results(Layout(root))
    rankings = rank_all(results)
    references = against_references(rankings)
    tables = [leaderboard(ranking) for ranking in rankings if ranking.rivals or not references]
    tables += [references] if references else []
    parts = [f"{table.title}\n{plain_table(table)}\n{table.caption}" for table in tables]
    return "\n\n".join(
        [*parts, *map(plain_callout, verdicts(results, rankings) + cautions(results))]
    )


def _summary(results: Results, rankings: list[Ranking]) -> list[str]:
    """Each verdict with how sure it is, and every caution."""
    answers = [plain_callout(callout, lines=1) for callout in verdicts(results, rankings)]
    return answers + list(map(plain_callout, cautions(results)))


def _readme(root: Path, document: Section) -> dict[str, bytes]:
    """Step aside for a README.md that someone else wrote."""
    is_foreign = (root / README).exists() and README not in listed_files(root)
    return {"report.md" if is_foreign else README: markdown_page(document).encode()}


def _publish(layout: Layout, target: Path, document: Section, files: dict[str, bytes]) -> list[str]:
    if target.exists() and not target.is_dir():
        raise InputError(f"report.copy_to: {target} is a file. Name a folder.")
    stored = layout.summaries_without_rows
    is_occupied = any((target / path.name).exists() for path in stored)
    if Layout(target).work.is_dir() or (is_occupied and not listed_files(target)):
        raise InputError(
            f"report.copy_to: {target} holds other results, which the copy would replace. "
            "Choose another folder."
        )
    files |= _readme(target, document)
    write_files(target, files)
    size = sum(map(len, files.values()))
    for path in stored:
        if path.exists():
            size += path.stat().st_size
            write_if_changed(target / path.name, path.read_bytes())
        else:
            (target / path.name).unlink(missing_ok=True)
    if size > _LARGEST_COPY_MB * 1e6:
        return [f"The copy in {target} takes {size / 1e6:.0f} MB, which is a lot to commit."]
    return []
