"""The answer in plain words: which method is best, by how much, and how sure that is."""

import math
from collections import Counter

import numpy as np

from optifeat import stats
from optifeat.report.comparison import TEST_NAMES, WILCOXON, Comparison
from optifeat.report.document import BETTER, EQUIVALENT, WORSE, Callout
from optifeat.report.ranking import Ranking, missing_last
from optifeat.report.results import Results
from optifeat.report.wording import counted, listed, p_equals, percent, sentences
from optifeat.stats.across_datasets import datasets_needed
from optifeat.study.cell import FAILED, TIMEOUT, UNSOUND

_ROUNDING = 1e-12


def verdicts(rankings: list[Ranking]) -> list[Callout]:
    """Return one answer for each classifier under which methods compete."""
    if not rankings:
        return [Callout("answer", "There are no scores to rank.")]
    if not rankings[0].rivals:
        reason = "Methods are ranked within one classifier, and no classifier has two to rank."
        return [Callout("answer", "There is nothing to compare.", [reason])]
    return [_verdict(one, len(rankings) > 1) for one in rankings if one.rivals]


def cautions(results: Results) -> list[Callout]:
    """Return what a reader must know before trusting the answer."""
    found = []
    if left := results.record.cells_left:
        done = len(results.scores)
        line = f"{done:,} of its {done + left:,} cells are done, so every figure may still change."
        found.append(Callout("warning", "This study is partial.", [line]))
    status = results.scores["status"]
    failed, timed_out = int((status == FAILED).sum()), int((status == TIMEOUT).sum())
    if failed or timed_out:
        methods = list(results.scores["method"][status.isin(UNSOUND)].unique())
        title = f"{counted(failed, 'cell')} failed and {timed_out:,} timed out."
        line = f"They belong to {listed(methods)}. The report lists the reasons under Failures."
        found.append(Callout("warning", title, [line]))
    digests = Counter(data.digest for data in results.record.datasets.values() if data.digest)
    if twins := [name for name, one in results.record.datasets.items() if digests[one.digest] > 1]:
        line = (
            f"Ranks and tests across data sets count each of {listed(twins)} as independent, "
            "and so look surer than they are."
        )
        found.append(Callout("warning", "The same table appears under several names.", [line]))
    if results.settings.test == "paired_t":
        line = "It takes overlapping splits as independent, and so raises many false alarms."
        found.append(Callout("warning", "The marks come from the plain paired t-test.", [line]))
    return found


def _verdict(ranking: Ranking, name_classifier: bool) -> Callout:
    best, baseline = ranking.order[0], ranking.baseline
    gainers = [m for m in ranking.order if m != baseline and _gains(ranking, m)]
    rival = (gainers or ranking.order[1:])[0] if best == baseline else best
    comparison = ranking.against_baseline[rival]
    margin = _margin(ranking, rival, comparison)
    stated = ranking.results.settings.dimension
    scope = sentences(
        f"with {ranking.classifier}" if name_classifier else "",
        f"at dimension {stated}" if stated else "",
    )
    opening = f"{scope[0].upper()}{scope[1:]}, " if scope else ""
    if best == baseline and gainers:
        title, first = f"{opening}{baseline} has the best mean rank, although {rival} {margin}.", ""
    elif best == baseline:
        title = f"{opening}{baseline} ranks first: no transform does better overall."
        first = f"The nearest is {rival}, which {margin}."
    else:
        link = "and" if comparison.gain > 0 else "but"
        title, first = f"{opening}{best} ranks first, {link} {margin}.", ""
    lines = [
        sentences(first, _decided_by_gaps(ranking), _sureness(ranking, rival, comparison)),
        _one_at_a_time(ranking, rival) if ranking.test == WILCOXON else "",
        _company(ranking),
        _gaps(ranking, rival),
    ]
    return Callout("answer", title, [line for line in lines if line])


def _gains(ranking: Ranking, method: str) -> bool:
    return ranking.against_baseline[method].gain >= _ROUNDING


def _decided_by_gaps(ranking: Ranking) -> str:
    """Name the first method that outranks the best one on the data sets where both have scores."""
    best = ranking.order[0]
    merits = np.column_stack([ranking.merits[method] for method in ranking.order])
    for place, method in enumerate(ranking.order[1:], 1):
        missing = np.isnan(merits[:, place])
        both = merits[~missing & ~np.isnan(merits[:, 0])]
        if not missing.any() or not len(both):
            continue
        ranks = stats.mean_ranks(missing_last(both))
        if ranks[place] < ranks[0] - _ROUNDING:
            lacking = [ranking.datasets[index] for index in np.flatnonzero(missing)]
            return (
                f"Missing scores decided the rank: {method} ranks last on {listed(lacking)}, "
                f"where it lacks scores, and ahead of {best} where both have them."
            )
    return ""


def _margin(ranking: Ranking, method: str, comparison: Comparison) -> str:
    if math.isnan(comparison.gain):
        return f"has no scores to set beside those of {ranking.baseline}"
    average = " on average" if len(ranking.datasets) > 1 else ""
    if abs(comparison.gain) < _ROUNDING:
        return f"scores the same as {ranking.baseline}{average}"
    verb = "beats" if comparison.gain > 0 else "trails"
    return f"{verb} {ranking.baseline} by {ranking.results.scale.amount(comparison.gain)}{average}"


def _sureness(ranking: Ranking, method: str, comparison: Comparison) -> str:
    if math.isnan(comparison.gain):
        return ""
    if comparison.was_tested:
        return _tested(ranking, method, comparison)
    if ranking.test == WILCOXON:
        needed = datasets_needed(ranking.results.settings.level, len(ranking.rivals))
        count = sum(not math.isnan(one[method].gain) for one in ranking.on_each_dataset.values())
        return (
            f"That rests on {counted(count, 'data set')}, too few to test whether it holds in "
            f"general: a test would need at least {needed}."
        )
    return f"The stored scores do not allow {TEST_NAMES[ranking.test]}: that may be chance."


def _tested(ranking: Ranking, method: str, comparison: Comparison) -> str:
    results, test = ranking.results, TEST_NAMES[ranking.test]
    if odds := comparison.probabilities:
        word = {EQUIVALENT: "The two are practically the same.", "": "That is not settled."}
        return (
            f"{word.get(comparison.mark, 'That difference is very probably real.')} By {test}, "
            f"{method} is better with probability {odds.higher:.2f}, within "
            f"{results.scale.amount(results.settings.rope)} with {odds.equivalent:.2f}, "
            f"and worse with {odds.lower:.2f}."
        )
    evidence = f"{p_equals(comparison.pvalue)} by {test}"
    if len(ranking.rivals) > 1:
        evidence += f", allowing for the {len(ranking.rivals)} methods tried"
    if comparison.interval:
        interval = results.scale.gain(comparison.gain, comparison.interval).interval_text()
        confidence = percent(1 - results.settings.level)
        alone = "Taken alone, its" if len(ranking.rivals) > 1 else "Its"
        evidence += f". {alone} gain has a {confidence} interval of {interval}"
    finding = {BETTER: "better", WORSE: "worse"}.get(comparison.mark)
    if finding:
        return f"It is significantly {finding} than {ranking.baseline}: {evidence}."
    return f"The difference could be chance: {evidence}."


def _one_at_a_time(ranking: Ranking, method: str) -> str:
    found = {name: one[method] for name, one in ranking.on_each_dataset.items()}
    if not any(one.was_tested for one in found.values()):
        return ""
    parts = [
        f"{word} on {listed(names)}"
        for mark, word in ((BETTER, "better"), (WORSE, "worse"))
        if (names := [name for name, one in found.items() if one.mark == mark])
    ]
    finding = ", and ".join(parts) or f"neither better nor worse than {ranking.baseline} on any"
    return f"Taken one data set at a time, the tests find {method} {finding}."


def _gaps(ranking: Ranking, method: str) -> str:
    pair = {method, ranking.baseline}
    lacking = [name for name in ranking.datasets if not pair <= ranking.sound_runs(name).keys()]
    if not lacking or len(lacking) == len(ranking.datasets):
        return ""
    return (
        f"The gain leaves out {listed(lacking)}, where {method} or {ranking.baseline} lacks scores."
    )


def _company(ranking: Ranking) -> str:
    """Name the methods that the best one has not been shown to beat."""
    best = ranking.order[0]
    others = [method for method in ranking.order[1:] if method != ranking.baseline]
    if len(ranking.methods) < 3:
        return ""
    found = {method: ranking.between_pairs[best, method] for method in others}
    tied = [m for m in ranking.order[1:] if math.isclose(ranking.ranks[m], ranking.ranks[best])]
    tie = f"{best} shares its rank with {listed(tied)}." if tied else ""
    if not any(one.was_tested for one in found.values()):
        return tie or ("" if best == ranking.baseline else f"Next comes {ranking.order[1]}.")
    if level := [m for m, one in found.items() if one.mark != BETTER and ranking.scored(m)]:
        return sentences(tie, f"The tests do not put {best} ahead of {listed(level, 'or')}.")
    return sentences(tie, f"The tests put {best} ahead of every other transform.")
