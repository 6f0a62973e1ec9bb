"""Agarwal and Roth's published errors, and ours to set beside them."""

from functools import cache
from typing import Any

from numpy.typing import NDArray

from optifeat.replications.agarwal_roth.arms import Arm
from optifeat.replications.claims import read_table
from optifeat.report.results import Results, Series

# The data sets and dimensions of the paper's Tables 1 and 2.
CASES = [("pima", "2"), ("pima", "4"), ("ionosphere", "4"), ("ionosphere", "12")]


@cache
def published() -> dict[tuple[str, str, str], float]:
    """Return the test errors in per cent, by data set, method and dimension."""
    errors = read_table(__package__, "published.csv")
    return errors.set_index(["dataset", "method", "dimension"])["error"].to_dict()


def case_name(dataset: str, dimension: str | int) -> str:
    return f"{dataset.capitalize()} at {dimension}"


def series_at(
    results: Results, arm: Arm, dataset: str, method: str, dimension: str
) -> Series | None:
    series = results.series.get(arm.key(dataset, method, dimension))
    return series if series and series.is_rankable else None


def gains(results: Results, first: Series | None, second: Series | None) -> NDArray | None:
    """Return the first's lead in points on each split or, if there is one, on each test row."""
    if first is None or second is None:
        return None
    if first.key in results.hits and second.key in results.hits:
        return 100.0 * results.hits[first.key] - 100.0 * results.hits[second.key]
    return 100 * (first.scores - second.scores)


def fits_of(fits: dict[str, Any], arm: Arm) -> dict[str, Any]:
    """Return an arm's extra fits. Stored ones may hold our defaults alone."""
    return fits.get("arms", {}).get(arm.fits, {}) if arm.fits else fits
