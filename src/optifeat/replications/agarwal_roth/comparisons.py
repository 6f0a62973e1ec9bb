"""Agarwal and Roth's published errors, and ours to set beside them."""

from functools import cache

from optifeat.replications.claims import read_published
from optifeat.report.comparisons.pairs import Comparison
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.results import Results, Series

# The data sets and dimensions of the paper's Tables 1 and 2.
CASES = [("pima", "2"), ("pima", "4"), ("ionosphere", "4"), ("ionosphere", "12")]


@cache
def published() -> dict[tuple[str, str, str], float]:
    """Return the test errors in per cent, by data set, method and dimension."""
    errors = read_published(__package__)
    return errors.set_index(["dataset", "method", "dimension"])["error"].to_dict()


def case_name(dataset: str, dimension: str | int) -> str:
    return f"{dataset.capitalize()} at {dimension}"


def series_at(results: Results, dataset: str, method: str, dimension: str) -> Series | None:
    series = results.by_dimension(dataset, method, "svm-poly2").get(dimension)
    return series if series and series.is_rankable else None


def gains(
    table: ComparisonTable, method: str, over: str, test: str = "corrected_t", suffix: str = ""
) -> list[Comparison]:
    """Compare two methods in each of CASES, with Holm's correction over the four."""
    results = table.results
    pairs = [
        (series_at(results, name, method, width), series_at(results, name, over, width))
        for name, width in ((dataset + suffix, width) for dataset, width in CASES)
    ]
    return table.compare("four cases", pairs, test, results.settings.level)
