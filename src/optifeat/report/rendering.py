"""Turning a document into the contents of its files, by path within the folder."""

from optifeat.report.document import Figure, Section, Table
from optifeat.report.figures.style import render
from optifeat.report.formats.latex import latex_table
from optifeat.report.formats.markdown import markdown_table_file
from optifeat.report.formats.spreadsheet import csv_table

_TABLE_WRITERS = {"csv": csv_table, "md": markdown_table_file, "tex": latex_table}


def tables_and_figures(document: Section, known: dict[str, bytes]) -> dict[str, bytes]:
    """A figure whose files are among the `known` ones is not drawn again."""
    files: dict[str, bytes] = {}
    for block in document.walk():
        if isinstance(block, Table):
            for end, write in _TABLE_WRITERS.items():
                files[f"tables/{block.name}.{end}"] = write(block).encode()
        elif isinstance(block, Figure):
            paths = {end: f"figures/{block.name}.{end}" for end in ("png", "pdf")}
            drawn = {} if paths["png"] in known else render(block)
            files |= {path: known.get(path) or drawn[end] for end, path in paths.items()}
    return files
