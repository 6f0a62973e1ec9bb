"""The replications of papers: all that the rest of optifeat knows of them.

Each paper is a package, named as in `report.paper`, with two modules:

    fits.py     `compute(load, seed)`: the extra fits, whose numbers no study's scores can give
    section.py  `section(table, fits)`: its part of the report

Both are slow to import, and so load only when used. The extra fits import neither the report nor
this module, so that an edit of the report does not redo them.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from optifeat.report.comparisons.table import ComparisonTable
    from optifeat.report.document import Section

__all__ = ["compute_fits", "fits_module", "paper_sections"]


def fits_module(paper: str) -> str:
    """Name the module whose code fingerprints a paper's extra fits."""
    return f"{_package(paper)}.fits"


def compute_fits(
    paper: str, load: Callable[[str], tuple[NDArray, NDArray, list[str]]], seed: int
) -> dict[str, Any]:
    """Make a paper's extra fits, and return their numbers, ready for JSON.

    `load` gives the numeric matrix, labels and column names of a study's data set, in file order.
    """
    return import_module(fits_module(paper)).compute(load, seed)


def paper_sections(table: ComparisonTable) -> list[Section]:
    """Return the section on the study's paper, if it names one. This is for `build_report`."""
    from optifeat.study.store.scores import read_exhibits

    if not (paper := table.results.settings.paper):
        return []
    section = import_module(f"{_package(paper)}.section").section
    # The papers report accuracy or error, whatever the rest of the report does.
    return [section(table.in_metric("accuracy"), read_exhibits(table.results.layout))]


def _package(paper: str) -> str:
    return f"{__name__}.{paper.replace('-', '_')}"
