"""Building a study's report in its output folder, and a copy of it that is fit to publish."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import get_args

from optifeat.errors import InputError, suggest
from optifeat.report.comparisons.choice import choose
from optifeat.report.comparisons.ranking import Ranking, rank_all
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import ReportFigure, ReportTable, Section
from optifeat.report.formats.latex import latex_table
from optifeat.report.formats.markdown import markdown_page, markdown_table_file
from optifeat.report.formats.methods_text import methods_files
from optifeat.report.formats.plain import plain_callout, plain_table
from optifeat.report.formats.spreadsheet import csv_table
from optifeat.report.manifest import README, listed_files, write_files, write_if_changed
from optifeat.report.results import Results
from optifeat.report.sections.cautions import cautions
from optifeat.report.sections.recommendation import pipelines_table, recommendation, recommendations
from optifeat.report.sections.verdict import verdicts
from optifeat.study.cell import CellKey, Metric
from optifeat.study.store.layout import Layout
from optifeat.study.store.migration import migrate_scores
from optifeat.study.store.scores import read_pictures
from optifeat.wording import one_line

_LARGEST_COPY_MB = 10
_TERMINAL_WIDTH = 100
_PHONE_INCHES = 3.3
_COMPARISONS = "tables/comparisons.csv"
_TABLE_WRITERS = {"csv": csv_table, "md": markdown_table_file, "tex": latex_table}


def build_report(
    root: Path,
    copy_to: Path | None = None,
    *,
    metric: str | None = None,
    more_sections: Callable[[ComparisonTable], Sequence[Section]] | None = None,
) -> str:
    """Write the tables, figures, README.md and page, and return the message for the terminal."""
    # The plotting libraries take seconds to load, and `overview` has no use for them.
    from optifeat.report.formats.page import html_page
    from optifeat.report.sections.methods_text import methods_paragraphs
    from optifeat.report.sections.outline import outline
    from optifeat.report.sections.significance import comparisons_listing

    if metric is not None and metric not in get_args(Metric):
        raise InputError(f"{metric!r} is not a metric. {suggest(metric, get_args(Metric))}")
    layout = Layout(root)
    migrate_scores(layout)
    table, pictures = ComparisonTable(Results(layout, metric)), read_pictures(layout)
    more = more_sections(table) if more_sections else []
    table = table.without({name for section in more for name in section.own_methods})
    results, rankings = table.results, rank_all(table)
    document = outline(results, rankings, pictures, more)
    width = results.settings.figure_width
    files = _tables_and_figures(document, width, known={})
    # Too long for a page, and so a file alone.
    listing = {_COMPARISONS: csv_table(comparisons_listing(table)).encode()} if table.rows else {}
    texts = methods_files(methods_paragraphs(results, rankings))
    unlinked = listing | {name: text.encode() for name, text in texts.items()}
    html = html_page(document, files, _for_phones(document), unlinked)
    page = {layout.page.name: html.encode()}
    own_texts, remarks = _beside_users_files(root, texts)
    if copy_to is not None and copy_to.resolve() != root.resolve():
        # The pictures show rows of data, and a copy could not rebuild them.
        public = outline(results, rankings, pictures[:0], more)
        copied = _tables_and_figures(public, width, files) | listing
        copied_texts, renamed = _beside_users_files(copy_to, texts)
        remarks += renamed + _publish(layout, copy_to, public, copied | copied_texts)
    write_files(root, files | listing | own_texts | _readme(root, document) | page)
    headlines = [plain_callout(one.headline, lines=0) for one in more if one.headline]
    return "\n".join([*headlines, *_summary(results, rankings), *remarks])


def overview(root: Path) -> tuple[str, CellKey | None]:
    """Return the answer for a study of one table as plain text, and the pipeline to use, if any."""
    results = Results(Layout(root))
    rankings = rank_all(ComparisonTable(results))
    warnings = [textwrap.fill(plain_callout(one), _TERMINAL_WIDTH) for one in cautions(results)]
    if (choice := choose(rankings, *results.record.datasets)) is None:
        return "\n".join([*map(plain_callout, verdicts(results, rankings)), *warnings]), None
    table, answer = pipelines_table(choice), recommendation(choice)
    lines = [
        textwrap.fill(one_line(line), _TERMINAL_WIDTH) for line in (answer.title, *answer.lines)
    ]
    parts = [f"{plain_table(table)}\n{table.caption}", "\n".join(lines), *warnings]
    return "\n\n".join(parts), choice.series.key if choice.beats_guess else None


def _tables_and_figures(
    document: Section, width: float | None, known: dict[str, bytes]
) -> dict[str, bytes]:
    """Return their files by path. A figure among the `known` files is not drawn again."""
    from optifeat.report.figures.style import render

    files: dict[str, bytes] = {}
    for element in document.walk():
        if isinstance(element, ReportTable):
            for end, write in _TABLE_WRITERS.items():
                files[f"tables/{element.name}.{end}"] = write(element).encode()
        elif isinstance(element, ReportFigure):
            paths = {end: f"figures/{element.name}.{end}" for end in ("png", "pdf")}
            drawn = {} if paths["png"] in known else render(element.draw, width)
            files |= {path: known.get(path) or drawn[end] for end, path in paths.items()}
    return files


def _for_phones(section: Section) -> dict[str, bytes]:
    """Draw the figures again as narrow PNGs, by name. Those in closed parts are too many."""
    from optifeat.report.figures.style import render

    found: dict[str, bytes] = {}
    for element in section.elements:
        if isinstance(element, ReportFigure):
            found[element.name] = render(element.draw, _PHONE_INCHES, with_pdf=False)["png"]
        elif isinstance(element, Section) and (element.opened or not element.summary):
            found |= _for_phones(element)
    return found


def _summary(results: Results, rankings: list[Ranking]) -> list[str]:
    """Each verdict with how sure it is, and every caution."""
    answers = list(map(plain_callout, recommendations(results, rankings)))
    answers += [plain_callout(callout, lines=1) for callout in verdicts(results, rankings)]
    return answers + list(map(plain_callout, cautions(results)))


def _readme(root: Path, document: Section) -> dict[str, bytes]:
    """Step aside for a README.md that someone else wrote."""
    is_users = (root / README).exists() and README not in listed_files(root)
    return {"report.md" if is_users else README: markdown_page(document).encode()}


def _beside_users_files(root: Path, texts: dict[str, str]) -> tuple[dict[str, bytes], list[str]]:
    """Step aside for files of these common names that someone else wrote, and say so."""
    files, remarks = {}, []
    for name, text in texts.items():
        if (root / name).exists() and name not in listed_files(root):
            remarks.append(f"{root / name} is not the report's, which is optifeat-{name}.")
            name = f"optifeat-{name}"
        files[name] = text.encode()
    return files, remarks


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
