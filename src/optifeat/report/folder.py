"""Writing a study's report in its output folder, and a copy of it that is fit to publish.

A list of the files that a report wrote lies beside them, so that it never removes any other.
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from optifeat.errors import InputError
from optifeat.files import atomic_path, write_text
from optifeat.report.document import (
    Callout,
    Element,
    Preface,
    ReportFigure,
    ReportTable,
    Section,
    walk,
)
from optifeat.study.store.layout import Layout

_README, _MANIFEST = "README.md", "report-files.txt"
_FOLDERS = ("tables", "figures")
# Whatever a manifest says, nothing outside these places is touched.
_OUR_KIND = re.compile(rf"(({'|'.join(_FOLDERS)})/)?\w[\w-]*\.\w+")
_LARGEST_COPY_MB = 10
_PHONE_INCHES = 3.3

Files = dict[str, bytes]  # by path within the folder


def build_report(
    root: Path,
    copy_to: Path | None = None,
    *,
    metric: str | None = None,
    preface: Callable[[Layout], Preface | None] | None = None,
) -> str:
    """Write the tables, figures, README.md and page, and return the message for the terminal."""
    # These take seconds to load, and `remove_report` has no use for them.
    from optifeat.report.answer import Answer
    from optifeat.report.formats.page import html_page
    from optifeat.report.formats.text import csv_table, markdown_page, terminal_text
    from optifeat.report.methods import MethodsText
    from optifeat.report.outline import outline
    from optifeat.report.tables import every_comparison

    layout = Layout(root)
    before = (preface and preface(layout)) or Preface([])
    answer = Answer(root, metric, before.own_methods)
    methods, width = (
        MethodsText(*(one.ranked_list for one in answer.by_kind)),
        answer.results.settings.figure_width,
    )
    texts = {name: text.encode() for name, text in methods.files().items()}
    comparisons = every_comparison(*(one.comparisons for one in answer.by_kind))
    listing = {"tables/comparisons.csv": csv_table(comparisons).encode()} if comparisons else {}

    def documents(folder: Path, elements: Sequence[Element]) -> Files:
        """Step aside for files of these common names that someone else wrote, and say so."""
        found = {}
        for name, text in (
            texts | {_README: markdown_page(answer.title, elements).encode()}
        ).items():
            if (folder / name).exists() and name not in _listed_files(folder):
                other = "report.md" if name == _README else f"optifeat-{name}"
                remarks.append(f"{folder / name} is not the report's, which is {other}.")
                name = other
            found[name] = text
        return found

    remarks: list[str] = []
    elements = [*before.elements, *outline(answer, methods)]
    files = _tables_and_figures(elements, width, known={})
    page = html_page(answer.title, elements, files, _for_phones(elements), listing | texts)
    if copy_to is not None and copy_to.resolve() != root.resolve():
        # A copy holds no rows of data, and so could not rebuild the figures of them.
        public = [*before.elements, *outline(answer, methods, shows_rows=False)]
        copied = _tables_and_figures(public, width, files) | listing
        _check_takes_a_copy(layout, copy_to)
        remarks += _publish(layout, copy_to, copied | documents(copy_to, public))
    _write_files(
        root, files | listing | documents(root, elements) | {layout.page.name: page.encode()}
    )
    headlines = [terminal_text([one]) for one in before.elements if isinstance(one, Callout)]
    return "\n\n".join([*headlines, answer.text(), *remarks])


def remove_report(root: Path) -> None:
    """Remove a report, so that an old table cannot pass for a new one."""
    Layout(root).page.unlink(missing_ok=True)
    _remove(root, _listed_files(root))
    (root / _MANIFEST).unlink(missing_ok=True)


def _tables_and_figures(elements: Sequence[Element], width: float | None, known: Files) -> Files:
    """A figure among the `known` files is not drawn again."""
    from optifeat.report.figures.style import render
    from optifeat.report.formats.latex import latex_table
    from optifeat.report.formats.text import csv_table, markdown_table

    files = {}
    for element in walk(elements):
        if isinstance(element, ReportTable):
            for end, write in {"csv": csv_table, "md": markdown_table, "tex": latex_table}.items():
                files[f"tables/{element.name}.{end}"] = write(element).encode()
        elif isinstance(element, ReportFigure):
            paths = {end: f"figures/{element.name}.{end}" for end in ("png", "pdf")}
            if paths["png"] in known:
                files |= {path: known[path] for path in paths.values()}
            else:
                files |= {paths[end]: one for end, one in render(element.draw, width).items()}
    return files


def _for_phones(elements: Sequence[Element]) -> dict[str, bytes]:
    """Draw the figures again as narrow PNGs, by name. Those of each data set are too many."""
    from optifeat.report.figures.style import render

    parts = (one.elements if isinstance(one, Section) else [one] for one in elements)
    figures = [one for part in parts for one in part if isinstance(one, ReportFigure)]
    return {one.name: render(one.draw, _PHONE_INCHES, with_pdf=False)["png"] for one in figures}


def _check_takes_a_copy(layout: Layout, target: Path) -> None:
    if target.exists() and not target.is_dir():
        raise InputError(f"report.copy_to: {target} is a file. Name a folder.")
    is_occupied = any((target / path.name).exists() for path in layout.summaries_without_rows)
    if Layout(target).work.is_dir() or (is_occupied and not _listed_files(target)):
        raise InputError(
            f"report.copy_to: {target} holds other results, which the copy would replace. "
            "Choose another folder."
        )


def _publish(layout: Layout, target: Path, files: Files) -> list[str]:
    _write_files(target, files)
    size = sum(map(len, files.values()))
    for path in layout.summaries_without_rows:
        if path.exists():
            size += path.stat().st_size
            _write_if_changed(target / path.name, path.read_bytes())
        else:
            (target / path.name).unlink(missing_ok=True)
    if size > _LARGEST_COPY_MB * 1e6:
        return [f"The copy in {target} takes {size / 1e6:.0f} MB, which is a lot to commit."]
    return []


def _listed_files(root: Path) -> set[str]:
    try:
        lines = (root / _MANIFEST).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    return set(filter(_OUR_KIND.fullmatch, lines))


def _write_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write the files in order, and remove the earlier report's others."""
    earlier = _listed_files(root)
    _write_list(root, earlier | files.keys())  # First, so that a killed run leaves no orphan.
    page = {Layout(root).page.name} if earlier else set()
    _remove(root, (earlier | page) - files.keys())
    for name, content in files.items():
        _write_if_changed(root / name, content)
    _write_list(root, files)


def _write_if_changed(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        path.touch()  # Its time tells Snakemake that it is fresh.
        return
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def _write_list(root: Path, names: Iterable[str]) -> None:
    heading = "# optifeat wrote these files, and replaces or removes them when it reports again.\n"
    # A published copy has no page, and rebuilding it should change none of its files.
    listed = sorted(set(names) - {Layout(root).page.name})
    write_text(root / _MANIFEST, heading + "".join(f"{name}\n" for name in listed))


def _remove(root: Path, names: Iterable[str]) -> None:
    for name in names:
        (root / name).unlink(missing_ok=True)
    for folder in _FOLDERS:
        with contextlib.suppress(OSError):  # It is absent, or still holds files.
            (root / folder).rmdir()
