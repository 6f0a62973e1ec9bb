"""What failed, and what it all ran on."""

import json
import re
from collections.abc import Iterator

from optifeat.report import references
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.references import Prose, series
from optifeat.report.results import Results
from optifeat.report.sections.methods_text.phrases import alike, every
from optifeat.study.cell import FAILED, NOT_APPLICABLE, TIMEOUT
from optifeat.study.config.model import SKIPPED
from optifeat.wording import counted

# In a warning. A bundle has # for the numbers.
_PARTIAL_CHOICE = r"[\d#]+ of [\d#]+ (?:candidates|variants) failed"
_ALWAYS_NAMED = ("python", "numpy", "scipy", "scikit-learn")
_OUTCOMES = {
    FAILED: "failed",
    TIMEOUT: "timed out",
    NOT_APPLICABLE: "did not apply",
    SKIPPED: "were not run, by choice",
}


def outcome_paragraph(results: Results, rankings: list[Ranking]) -> list[Prose]:
    return [*_failures(results, rankings), *_versions(results)]


def _failures(results: Results, rankings: list[Ranking]) -> Iterator[str]:
    cells = results.cells
    if left := results.record.cells_left:
        yield f"The study is unfinished: {left:,} results have yet to be computed."
    if runs := results.record.merged_runs:
        yield f"The results were merged from {counted(len(runs), 'run')}."
        yield from results.record.merge_warnings
    outcomes = cells["status"].astype(str).mask(cells["reason"] == SKIPPED, SKIPPED)
    parts = [
        f"{len(own):,} {words} ({every(own)})"
        for status, words in _OUTCOMES.items()
        if len(own := cells["method"][outcomes == status])
    ]
    if not cells["status"].isin([FAILED, TIMEOUT]).any():
        parts.insert(0, "none failed")
    yield f"Of {counted(len(cells), 'result')}, each of one pipeline on one split, {every(parts)}."
    if len(own := cells["method"][cells["warning"].str.contains(_PARTIAL_CHOICE)]):
        yield (
            f"In {counted(len(own), 'result')} ({every(own)}), some candidate settings failed, and "
            "the choice was among the rest."
        )
    unranked = [
        f"{method}{f' with {ranking.classifier}' * (len(rankings) > 1)} on {every(names)}"
        for ranking in rankings
        for method in ranking.methods
        if (names := [name for own in ranking.absences(method).values() for name in own])
    ]
    if unranked:
        yield (
            f"For want of scores, the tests leave out {'; '.join(unranked)}. In the ranks, two "
            "methods tie where one lacks a score."
        )
    ranked = {name for ranking in rankings for name in ranking.datasets}
    if rankings and (unused := [name for name in cells["dataset"].unique() if name not in ranked]):
        yield f"No method is ranked on {every(unused)}."


def _versions(results: Results) -> Iterator[Prose]:
    record = results.record
    yield ("The study ran with ", _packages(record.versions), ".")
    written = re.sub(r"[-_]", "", json.dumps(record.settings).lower())

    def main_packages(versions: dict[str, str]) -> tuple[tuple[str, str], ...]:
        """Keep those that the settings name, in a requirement or an import path."""
        return tuple(
            (name, version)
            for name, version in versions.items()
            if name in _ALWAYS_NAMED
            or re.search(rf'"{re.escape(re.sub("[-_]", "", name.lower()))}[^\w"]', written)
        )

    own = {name: main_packages(versions) for name, versions in record.environments.items()}
    for versions, names in alike(own).items():
        yield (f"A separate environment ran {every(names)}, with ", _packages(dict(versions)), ".")
    if record.cells_format == 1 and '"python"' in written:
        yield "Some estimators ran in a separate environment, whose versions were not recorded."
    if record.machines:
        yield f"Times were measured on {every(record.machines)}."


def _packages(versions: dict[str, str]) -> Prose:
    names = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy"}
    return series(
        [
            (
                f"{names.get(name, name)} {version}",
                *[references.SCIKIT_LEARN] * (name == "scikit-learn"),
            )
            for name, version in versions.items()
        ]
    )
