"""In words, how one pipeline fares against each of several rivals."""

import math
from collections.abc import Mapping

from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WILCOXON, WORSE, Comparison
from optifeat.report.comparisons.table import Pipeline
from optifeat.report.document import Callout
from optifeat.report.results import Results
from optifeat.report.sections import display
from optifeat.study.cell import dimension_order
from optifeat.wording import counted, listed, p_equals, sentences

_UNSETTLED, _MIXED, _UNTESTED, _UNMET = "unsettled", "mixed", "untested", "unmet"
_OUTCOMES = {
    BETTER: "It is better than {}.",
    WORSE: "It is worse than {}.",
    EQUIVALENT: "It is practically the same as {}.",
    _UNSETTLED: "The tests do not tell it from {}.",
    _MIXED: "The test and the mean gain point opposite ways for {}.",
    _UNTESTED: "No test could be made against {}.",
    _UNMET: "It has no scores to set beside those of {}.",
}


def focus_verdicts(results: Results, lineups: list[Lineup]) -> list[Callout]:
    """Return an answer for each classifier that follows the focus."""
    if (focus := results.settings.focus) is None:
        return []
    if found := [_focus_verdict(lineup) for lineup in lineups if lineup.has_focus]:
        return found
    run = {key.dimension for key in results.series if key.method == focus}
    line = "It has no cells yet."
    if run:
        line = (
            f"Its cells are at dimension {listed(sorted(run, key=dimension_order))}, where methods "
            "are not ranked. Set report.dimension to one of its own, or run it at the ranked one."
        )
    return [Callout("warning", f"The focus, {focus}, is not ranked.", [line])]


def against_other_classifiers(lineup: Lineup, best: Pipeline) -> str:
    if not lineup.references or (lineup.has_focus and best == lineup.control):
        return ""
    found = {one: lineup.table.get(lineup.scope, best, one) for one in lineup.references}
    told = _outcomes(lineup, found)
    return f"As for {best} against other classifiers, {told[0].lower()}{told[1:]}"


def _focus_verdict(lineup: Lineup) -> Callout:
    focus, results = lineup.control, lineup.results
    name = focus.method if len(results.classifiers) == 1 else str(focus)
    if not lineup.table.series[focus]:
        line = "The report lists the reasons under Failures."
        return Callout("warning", f"The focus, {name}, has no scores to compare.", [line])
    found = {one: lineup.against_control(lineup.scope, one).reversed() for one in lineup.rivals}
    lacking = [name for name in lineup.datasets if name not in lineup.table.series[focus]]
    first = sentences(
        _outcomes(lineup, found),
        f"All this leaves out {listed(lacking)}, where {name} lacks scores." if lacking else "",
        _rivals_gaps(lineup),
        display.explain_left_out(lineup),
    )
    lines = [first, _one_at_a_time(lineup) if len(lineup.datasets) > 1 else ""]
    title = f"The focus, {name}, {_summary(list(found.values()))}."
    return Callout("answer", title, [line for line in lines if line])


def _rivals_gaps(lineup: Lineup) -> str:
    own = lineup.table.series[lineup.control].keys()
    shared = {rival: len(own & lineup.table.series[rival].keys()) for rival in lineup.rivals}
    fewer = [f"{rival} on {count}" for rival, count in shared.items() if 0 < count < len(own)]
    opening = f"Of the {len(own)} data sets, it is compared with"
    return f"{opening} {listed(fewer)}, for want of scores on the rest." if fewer else ""


def _summary(found: list[Comparison]) -> str:
    if not found:
        return "has no rivals"
    rivals = f"of its {counted(len(found), 'rival')}"
    if not any(one.was_tested for one in found):
        ahead = sum(one.gain > 0 for one in found)
        return f"has a better mean than {ahead or 'none'} {rivals}, but that is untested"
    better, worse = (sum(one.mark == mark for one in found) or "none" for mark in (BETTER, WORSE))
    return f"is clearly better than {better} {rivals}, and clearly worse than {worse}"


def _outcomes(lineup: Lineup, found: Mapping[Pipeline, Comparison]) -> str:
    """Name every rival once, with the gain over it and the evidence."""
    by_outcome: dict[str, list[str]] = {outcome: [] for outcome in _OUTCOMES}
    for rival, one in found.items():
        by_outcome[_outcome(one)].append(lineup.name(rival) + _figures(lineup, one))
    told = [
        _OUTCOMES[outcome].format(listed(names, most=len(names)))
        for outcome, names in by_outcome.items()
        if names
    ]
    return sentences(*told, _explained(lineup.results, list(found.values())))


def _outcome(one: Comparison) -> str:
    if math.isnan(one.gain):
        return _UNMET
    if not one.was_tested:
        return _UNTESTED
    return one.mark or (_MIXED if one.is_mixed else _UNSETTLED)


def _figures(lineup: Lineup, one: Comparison) -> str:
    if math.isnan(one.gain):
        return ""
    parts = [display.gain(lineup.results.scale, one).text()]
    if (count := sum(one.tally)) < len(lineup.datasets):
        parts[0] += f" on {counted(count, 'data set')}"
    if not math.isnan(one.pvalue):
        parts.append(p_equals(one.pvalue))
    return f" ({', '.join(parts)})"


def _explained(results: Results, found: list[Comparison]) -> str:
    met = [one for one in found if not math.isnan(one.gain)]
    if not met:
        return ""
    tested = [one for one in met if one.was_tested]
    families = {f"the {one.family_size} {one.family}": 0 for one in tested if one.family_size > 1}
    holm = f", with Holm's correction over {listed([*families], 'and, apart,')}" * bool(families)
    needed = [one.datasets_needed for one in met if one.test == WILCOXON and not one.was_tested]
    return sentences(
        f"Gains are in {results.scale.gain_unit}.",
        f"The test is {display.TEST_NAMES[tested[0].test]}{holm}." if tested else "",
        f"A test would need at least {min(needed)} data sets." if needed else "",
        display.LENIENT if any(one.differs and one.test == "corrected_t" for one in met) else "",
    )


def _one_at_a_time(lineup: Lineup) -> str:
    counts = []
    for rival in lineup.rivals:
        each = [lineup.against_control(name, rival).reversed() for name in lineup.datasets]
        if any(one.was_tested for one in each):
            wins, losses = display.clear_tally(each).values()
            counts.append(f"{wins} won and {losses} lost against {lineup.name(rival)}")
    opening = "Taken one data set at a time, the clear results are"
    return f"{opening} {'; '.join(counts)}." if counts else ""
