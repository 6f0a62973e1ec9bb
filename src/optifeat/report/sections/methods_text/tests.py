"""The score, the ranking, and the tests that the report was able to make."""

from collections.abc import Iterator

from optifeat.report import references
from optifeat.report.comparisons.pairs import BAYESIAN, WILCOXON
from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.comparisons.table import OVERALL, Compared
from optifeat.report.references import Prose, series
from optifeat.report.results import CALIBRATED, MCNEMAR, OVER_PERIODS, OVER_ROWS, Results
from optifeat.report.sections.display import TEST_NAMES
from optifeat.report.sections.methods_text.phrases import alike, datasets_run, every, wherever
from optifeat.study.cell import CLASS_AVERAGES, dimension_order
from optifeat.study.config.presets import RAW

_SIGNED_RANK = "bayesian_signed_rank"
_RIVALS = "rivals of "  # starts the name of the family of a focus
_FAMILY_WORDS = {"methods compared with the guess": "methods compared with the largest class"}
_AFTER_ITS_NAME: dict[str, Prose] = {
    "corrected_t": references.NADEAU_BENGIO,
    "conservative_z": references.NADEAU_BENGIO,
    "paired_t": ", which ignores the overlap of the splits",
    BAYESIAN: references.BAYESIAN_TESTS,
    CALIBRATED: (
        ", a t-test with the larger of two variances: twice that of the score's influence "
        "function over the held-out rows or their groups, and that of the corrected resampled "
        "t-test",
        references.NADEAU_BENGIO,
    ),
    OVER_PERIODS: (
        ", which takes the less sure of two results: that of the corrected resampled t-test",
        references.NADEAU_BENGIO,
        ", and that of a t-test with twice the variance over the held-out rows or their groups",
    ),
    OVER_ROWS: ", a t-test on the score's influence function, summed within any groups",
    MCNEMAR: references.MCNEMAR,
}


def tests_paragraph(results: Results, rankings: list[Ranking]) -> list[Prose]:
    if not rankings:
        return [*_score(results), "No method has scores to rank."]
    rows = rankings[0].table.own_rows()
    tested = [row for row in rows if row.comparison.was_tested]
    of_methods = [row for row in tested if row.pair[1].classifier]  # A guess has none.
    opening: list[Prose] = [*_score(results), _ranked_dimensions(rankings)]
    if not any(row.pair[1].classifier for row in rows):
        return opening
    return [
        *opening,
        _baseline(rankings),
        _on_one_dataset(results, of_methods),
        *_across_datasets(results, rankings, of_methods),
        *_holm(results, tested),
        *_posteriors(results, of_methods),
    ]


def _score(results: Results) -> Iterator[str]:
    record, names = results.record, datasets_run(results)
    averaged = ", averaged over the splits" * any(record.datasets[n].splits > 1 for n in names)
    yield f"The score was the {results.scale.name} on the test rows{averaged}."
    if results.metric in CLASS_AVERAGES and (pooled := [n for n in names if n in record.pooling]):
        yield (
            f"On {every(pooled)}, some splits lack a class, so it comes from the pooled "
            "predictions of each repeat, and tests use each split's pseudo-value."
        )
    if costed := [name for name in names if record.entry(name).get("loss_matrix")]:
        scored = ", and defined the loss" * (results.metric == "loss")
        yield f"On {every(costed)}, a loss matrix went to each estimator that takes one{scored}."


def _ranked_dimensions(rankings: list[Ranking]) -> str:
    found: dict[str, set[str]] = {}
    for ranking in rankings:
        for method in ranking.methods:
            own = {one.key.dimension for one in ranking.series_of(method)}
            found.setdefault(method, set()).update(own)
    words = {name: every(sorted(own, key=dimension_order), "or") for name, own in found.items()}
    return (
        "Methods were ranked within each classifier, at a dimension that no test score decided: "
        f"{wherever(words, 'for')}."
    )


def _baseline(rankings: list[Ranking]) -> str:
    """A classifier that does not follow the one that was asked for has another."""
    asked = {rankings[0].results.settings.baseline} - {RAW}
    baselines = {r.classifier: r.baseline for r in rankings if r.rivals or r.baseline in asked}
    return f"The baseline was {wherever(baselines, 'with')}." * bool(baselines)


def _on_one_dataset(results: Results, tested: list[Compared]) -> Prose:
    by_dataset = {row.dataset: row.comparison.test for row in tested if row.dataset != OVERALL}
    if not by_dataset:
        return "No test was made on a single data set."
    groups, names = alike(by_dataset), datasets_run(results)
    is_everywhere = len(groups) == 1 and len(by_dataset) == len(names)
    parts = [
        (TEST_NAMES[test], _AFTER_ITS_NAME.get(test, ""), f" on {every(own)}" * (not is_everywhere))
        for test, own in groups.items()
    ]
    opening = "On each data set, pairs" if is_everywhere and len(names) > 1 else "Pairs"
    return (f"{opening} of methods were compared by ", series(parts, "; ", "; and by "), ".")


def _across_datasets(
    results: Results, rankings: list[Ranking], tested: list[Compared]
) -> Iterator[Prose]:
    if len(datasets_run(results)) < 2:
        return
    tests = {row.comparison.test for row in tested}
    parts: list[Prose] = []
    if any(ranking.friedman for ranking in rankings):
        has_gaps = any(one.absences(method) for one in rankings for method in one.methods)
        subject = " of the ranks" + " (without the data sets or methods that have gaps)" * has_gaps
        parts.append(("Friedman's test", references.FRIEDMAN, subject))
    if WILCOXON in tests:
        parts.append((TEST_NAMES[WILCOXON], references.WILCOXON, references.DEMSAR, " of pairs"))
    if _SIGNED_RANK in tests:
        parts.append(("the Bayesian signed-rank test", references.BAYESIAN_TESTS))
    if parts:
        yield ("Across data sets, the mean scores went to ", series(parts), ".")
    if WILCOXON not in tests:
        yield f"Too few data sets have scores for {TEST_NAMES[WILCOXON]} across them."


def _holm(results: Results, tested: list[Compared]) -> Iterator[Prose]:
    rows = [row for row in tested if row.comparison.family_size]
    if rows:
        yield f"Tests were two-sided, at level {results.settings.level:g}."
    if all(row.comparison.family_size == 1 for row in rows):
        return
    families: dict[str, list[Compared]] = {}
    for row in rows:
        families.setdefault(row.comparison.family, []).append(row)
    scopes = {row.dataset for row in rows}
    where = ["on each data set"] * (len(datasets_run(results)) > 1 and scopes != {OVERALL})
    where += ["across data sets"] * (OVERALL in scopes)
    yield (
        "Holm's correction",
        references.HOLM,
        f" ran over each of these families separately{f', {every(where)}' * bool(where)}: ",
        f"{'; '.join(_family_names(families, results.classifiers))}.",
    )
    if len(families) > 1:
        yield "No pair is in two families."


def _family_names(families: dict[str, list[Compared]], classifiers: list[str]) -> Iterator[str]:
    """List a focus's rivals in full, and name once a family that several classifiers have."""
    under: dict[str, list[str]] = {}
    for family, rows in families.items():
        if family.startswith(_RIVALS):
            control, *rivals = (
                one.method + f" with {one.classifier}" * (len(classifiers) > 1)
                for one in (rows[0].pair[0], *(row.pair[1] for row in rows))
            )
            yield f"{control} against its rivals ({every(rivals)})"
        else:
            own = next((name for name in classifiers if family.endswith(f" under {name}")), "")
            under.setdefault(family.removesuffix(f" under {own}"), []).append(own)
    for name, owners in under.items():
        some = "each of " * (len(owners) > 1) + every(owners)
        where = "each classifier" if set(owners) == set(classifiers) else some
        yield f"the {_FAMILY_WORDS.get(name, name)}" + f" under {where}" * any(owners)


def _posteriors(results: Results, tested: list[Compared]) -> Iterator[str]:
    settings, comparisons = results.settings, [row.comparison for row in tested]
    if any(one.probabilities for one in comparisons):
        rope = f"{results.scale.factor * settings.rope:g}"
        unit = "points of" if results.scale.sign > 0 else "in"
        unit = unit.replace("points", "point") if rope == "1" else unit
        yield f"Bayesian tests took a difference within {rope} {unit} {results.scale.name} as none."
    if any(one.test == BAYESIAN for one in comparisons):
        yield (
            f"A finding needed a posterior probability of {1 - settings.level:g}, with no "
            "correction for the number of comparisons."
        )
