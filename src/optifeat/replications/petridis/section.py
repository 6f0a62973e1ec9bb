"""The replication of Petridis's paper: its claims, each judged by a stated rule."""

from typing import Any

import numpy as np

from optifeat.replications.claims import NOT_RUN, Claim, opening
from optifeat.replications.petridis.comparisons import (
    BEST,
    LEVEL,
    NOT_COMPARABLE,
    PUBLISHED_COLUMNS,
    comparable,
    isonlfs_over_spca,
    published,
    spca_and_isonlfs,
    spca_over_lda,
)
from optifeat.replications.petridis.scaling import (
    figure_1,
    scaled_down_methods,
    scaling_claims,
    scaling_curves,
)
from optifeat.replications.petridis.stretching import stretching_section
from optifeat.replications.petridis.tables import every_number, table_2, table_3
from optifeat.report.comparisons.pairs import BETTER, WORSE
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Number, Section
from optifeat.report.results import Results
from optifeat.wording import listed, p_equals, sentences

_NOTABLE_SHORTFALL = 2
_DEPARTURES = (
    "Our SPCA and LDA differ from the paper's too. By default, SPCA whitens by the within-class "
    "covariance where that makes the training labels likelier, which is what closed most of the "
    "gap to the published figure on iris. It also scales each output by the fourth root of its "
    "share of the sensitivity. LDA shrinks the within-class covariance, and its basis is completed "
    "with principal axes where a table asks for more dimensions than there are discriminants."
)


def section(table: ComparisonTable, fits: dict[str, Any]) -> Section:
    results = table.results
    curves = scaling_curves(results)
    claims = [
        _spca_leads(table, "each at its best dimension", [BEST]),
        _spca_leads(table, "at 1, 2 and 3 dimensions", ["1", "2", "3"]),
        _xorrot(table),
        _isonlfs_leads(table),
        *(_significant(table, dataset, mark) for dataset, mark in _published_marks().items()),
        *scaling_claims(table, curves),
    ]
    findings = [text for text in (_survivors(table), _means(results)) if text]
    elements: list[Element] = [
        *opening("petridis", claims, findings),
        f"Two data sets differ from the paper's: {'; '.join(NOT_COMPARABLE.values())}. The other "
        f"{len(comparable())} are called comparable here. ISONLFS is a reconstruction too, since "
        "the paper gives its family and criterion but not its algorithm.",
        _DEPARTURES,
        table_2(table),
        table_3(table),
        every_number(table),
        *figure_1(results, curves),
    ]
    if fits:
        elements.append(stretching_section(fits))
    own = list(scaled_down_methods(results))
    return Section("replication", "Replicating Petridis", elements, own_methods=own)


def _points(share: float) -> Number:
    return Number(100 * share, signed=True)


def _published_marks() -> dict[str, str]:
    signs = published()["significant"].dropna()
    return {dataset: BETTER if sign > 0 else WORSE for dataset, sign in signs.items() if sign}


def _spca_leads(table: ComparisonTable, where: str, dimensions: list[str]) -> Claim:
    text = f"SPCA is more accurate than LDA, {where} (Table 2)."
    rule = "SPCA is ahead in more than half of the comparable cases. This rule uses no test."
    cases = [(dataset, dimension) for dataset in comparable() for dimension in dimensions]
    found = [one for case in cases if (one := spca_over_lda(table, *case))]
    if len(found) < len(cases):
        return Claim(text, rule, f"Only {len(found)} of the {len(cases)} cases have scores.", None)
    ours = np.array([one.plain.gain for one in found])
    paper = np.array([published().loc[name, PUBLISHED_COLUMNS[d]] for name, d in cases]) / 100
    clear = np.array([one.corrected.gain for one in found if one.corrected.differs])
    evidence = (
        f"Ahead in {np.sum(ours > 0)} of {len(cases)}, by {_points(ours.mean())} points on average "
        f"(paper: {np.sum(paper > 0)}, by {_points(paper.mean())}). By the corrected test it is "
        f"better in {np.sum(clear > 0)} and worse in {np.sum(clear < 0)}."
    )
    return Claim(text, rule, evidence, bool(np.mean(ours > 0) > 0.5))


def _xorrot(table: ComparisonTable) -> Claim:
    found = spca_over_lda(table, "xorrot", "2")
    paper = published().loc["xorrot", "d2"]
    return Claim(
        f"On xorrot at 2 dimensions, SPCA leads LDA by {paper} points (Table 2).",
        f"Never: {NOT_COMPARABLE['xorrot']}.",
        f"On ours the lead is {_points(found.plain.gain)} points." if found else NOT_RUN,
        None,
    )


def _isonlfs_leads(table: ComparisonTable) -> Claim:
    text = "ISONLFS is more accurate than SPCA overall (Table 3)."
    rule = "Its mean gain over the comparable data sets is above zero. This rule uses no test."
    gains = [one.plain.gain for name in comparable() if (one := isonlfs_over_spca(table, name))]
    if len(gains) < len(comparable()):
        return Claim(text, rule, f"Only {len(gains)} comparable data sets have scores.", None)
    paper = published().loc[comparable()].eval("isonlfs - spca") / 100
    evidence = (
        f"It gains {_points(float(np.mean(gains)))} points (paper: {_points(paper.mean())}), and "
        f"is ahead on {sum(gain > 0 for gain in gains)} of {len(gains)} (paper: {sum(paper > 0)})."
    )
    return Claim(text, rule, evidence, bool(np.mean(gains) > 0))


def _significant(table: ComparisonTable, dataset: str, mark: str) -> Claim:
    gain = Number(published().loc[dataset, "gain"], signed=True)
    word = "better" if gain.value > 0 else "worse"
    text = f"On {dataset}, ISONLFS is significantly {word} than SPCA ({gain}, Table 3)."
    rule = f"The paper's plain paired t-test at {LEVEL:g} is significant, the same way."
    found = isonlfs_over_spca(table, dataset)
    if found is None or not found.plain.was_tested:
        return Claim(text, rule, NOT_RUN, None)
    holds = found.plain.mark == mark
    survival = "survives" if found.corrected.mark == mark else "does not survive"
    evidence = sentences(
        f"{_points(found.plain.gain)} points, {p_equals(found.plain.pvalue)}.",
        f"It {survival} the corrected test ({p_equals(found.corrected.pvalue)})." if holds else "",
    )
    return Claim(text, rule, evidence, holds)


def _survivors(table: ComparisonTable) -> str:
    marks = _published_marks()
    found = {name: one for name in marks if (one := isonlfs_over_spca(table, name))}
    if not found:
        return ""
    again = [name for name, one in found.items() if one.plain.mark == marks[name]]
    survive = [name for name in again if found[name].corrected.mark == marks[name]]
    return sentences(
        f"Table 3 calls {len(marks)} differences significant: {listed(list(marks))}.",
        f"Only {listed(list(found))} could be checked." if len(found) < len(marks) else "",
        f"In our run the paper's own test finds {listed(again) or 'none of them'}.",
        f"Under the corrected test, {listed(survive) or 'none'} "
        f"{'survive' if len(survive) > 1 else 'survives'}.",
    )


def _means(results: Results) -> str:
    paper = published().loc[comparable(), ["spca", "isonlfs"]]
    rows = [spca_and_isonlfs(results, dataset) for dataset in comparable()]
    means = np.array([[100 * one.mean if one else np.nan for one in row] for row in rows])
    best, auto, isonlfs = (Number(mean) for mean in means.mean(axis=0))
    if np.isnan(best.value + isonlfs.value):
        return ""
    shortfalls = (paper - means[:, [0, 2]]).stack()
    short = [
        f"{method.upper()} on {dataset} ({points:.1f})"
        for (dataset, method), points in shortfalls[shortfalls > _NOTABLE_SHORTFALL].items()
    ]
    return (
        f"Over the {len(paper)} comparable data sets, SPCA at its best test dimension averages "
        f"{best} % (paper: {Number(paper['spca'].mean())}; ours at auto: {auto}), and ISONLFS "
        f"{isonlfs} % (paper: {Number(paper['isonlfs'].mean())}). More than {_NOTABLE_SHORTFALL} "
        f"points under the paper: {listed(short) or 'none'}."
    )
