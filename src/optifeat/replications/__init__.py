"""The replications of papers: all that the rest of optifeat knows of them.

Each paper is a package, named as in `report.paper`, with two modules:

    fits.py     `compute(load, seed)`: the extra fits, whose numbers no study's scores can give
    preface.py  `preface(results, fits)`: its part of the report, which comes first

Both are slow to import, and so load only when used. The extra fits import neither the report nor
this module, so that an edit of the report does not redo them.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from optifeat.report.document import Preface
    from optifeat.study.store.layout import Layout

__all__ = ["compute_fits", "fits_module", "paper_preface"]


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


def paper_preface(layout: Layout) -> Preface | None:
    """Return the part on the study's paper, if it names one. This is for `build_report`."""
    from optifeat.report.results import Results
    from optifeat.study.store.record import read_record
    from optifeat.study.store.scores import read_exhibits

    if not (paper := read_record(layout.record).report.paper):
        return None
    preface = import_module(f"{_package(paper)}.preface").preface
    # The papers report accuracy or error, whatever the rest of the report does.
    return preface(Results(layout, "accuracy"), read_exhibits(layout))


def _package(paper: str) -> str:
    return f"{__name__}.{paper.replace('-', '_')}"
