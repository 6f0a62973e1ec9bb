"""The answer in plain words: which method is best, by how much, and how sure that is."""

import math

from optifeat.report.comparisons.pairs import BETTER, EQUIVALENT, WILCOXON, WORSE, Comparison
from optifeat.report.comparisons.ranking import Ranking, line_up
from optifeat.report.document import Callout
from optifeat.report.results import AT_RANDOM, LARGEST, STRONGER, Results, Series
from optifeat.report.sections import display
from optifeat.report.sections.standing import against_other_classifiers, focus_verdicts
from optifeat.study.cell import FULL
from optifeat.study.config.presets import RAW
from optifeat.wording import counted, listed, p_equals, sentences

_MOST_ABSENCES = 4
_SKEWED = 3  # rows of the largest class for each of the smallest


def verdicts(results: Results, rankings: list[Ranking]) -> list[Callout]:
    """Return one answer for each classifier under which methods compete, and those on the focus.

    The title and the first line must suffice, since a run ends with just those.
    """
    if not rankings:
        return [Callout("answer", f"There are no scores to rank by {results.scale.name}.")]
    competing = [one for one in rankings if one.rivals]
    lineups = line_up(rankings)
    asides = {
        lineup.classifier: against_other_classifiers(lineup, one.pipeline(one.order[0]))
        for lineup in lineups
        for one in rankings
        if one.classifier == lineup.classifier
    }
    answers = [
        _verdict(one, len(rankings) > 1, asides.get(one.classifier, ""))
        for one in competing or rankings
    ]
    focus, notes = focus_verdicts(results, lineups), _without_the_baseline(competing)
    # That nothing beats a guess matters more than how the focus fares.
    if rankings[0].not_clear_of_guess == rankings[0].datasets:
        return answers + focus + notes
    return focus + answers + notes


def baseline_explained(results: Results) -> str:
    if (baseline := results.settings.baseline) == RAW:
        return "The baseline, raw, is the data with no transform."
    return f"The baseline is {baseline}, and raw is the data with no transform."


def _without_the_baseline(rankings: list[Ranking]) -> list[Callout]:
    return [
        Callout(
            "note",
            f"With {one.classifier}, the leaderboard's gains are over {one.baseline}.",
            [f"The baseline, {wanted}, has no cells with that classifier at a ranked dimension."],
        )
        for one in rankings
        if (wanted := one.results.settings.baseline) not in (RAW, one.baseline)
    ]


def _verdict(ranking: Ranking, name_classifier: bool, aside: str) -> Callout:
    best, stated = ranking.order[0], ranking.results.settings.dimension
    scope = sentences(
        f"with {ranking.classifier}" if name_classifier else "",
        f"at dimension {stated}" if stated else "",
    )
    opening = f"{scope[0].upper()}{scope[1:]}, " if scope else ""
    no_method = f"{opening}no method" if opening else "No method"
    facts = sentences(_beside_guessing(ranking, best), _absences(ranking), _at_full_width(ranking))
    if ranking.never_beats_guess:
        title = f"{no_method} beats {guess_name(ranking)}."
        return Callout("answer", title, [sentences(facts, advice_on_metric(ranking))])
    finding, first, *rest = _finding(ranking)
    title, first_line = opening + finding, sentences(first, facts)
    if ranking.not_clear_of_guess == ranking.datasets:
        title = f"{no_method} is clearly better than {guess_name(ranking)}."
        first_line = sentences(
            facts, advice_on_metric(ranking), f"For what it is worth, {finding}", first
        )
    return Callout("answer", title, [line for line in (first_line, *rest, aside) if line])


def _finding(ranking: Ranking) -> list[str]:
    """Return the finding, which may start with a method's name, and the lines that back it."""
    best, baseline = ranking.order[0], ranking.baseline
    if len(ranking.ranked) == 1:
        return [f"{best} alone has scores, so there is nothing to compare.", ""]
    others = ranking.order[1 : len(ranking.ranked)]
    gainers = [m for m in others if m != baseline and ranking.against_baseline[m].gain > 0]
    rival = (gainers or others)[0] if best == baseline else best
    comparison = ranking.against_baseline[rival]
    margin, first = _margin(ranking, rival, comparison), ""
    where = ""
    if (scored := ranking.scored(best)) < len(ranking.datasets):
        where = f" where it has scores, on {scored} of {len(ranking.datasets)} data sets"
    if best == baseline and gainers:
        finding = f"{baseline} has the best mean rank{where}, although {rival} {margin}."
    elif best == baseline:
        other = "transform" if baseline == RAW else "other method"
        finding = f"{baseline} ranks first{where}: no {other} does better overall."
        first = f"The nearest is {rival}, which {margin}."
    else:
        finding = f"{best} ranks first{where}, {'and' if comparison.gain > 0 else 'but'} {margin}."
    return [
        finding,
        sentences(first, _significance(ranking, rival, comparison), _ahead_where_scored(ranking)),
        _one_at_a_time(ranking, rival) if ranking.test == WILCOXON else "",
        _against_the_rest(ranking),
        _datasets_left_out(ranking, rival),
    ]


def _ahead_where_scored(ranking: Ranking) -> str:
    """Missing scores pull a rank toward the middle, which may have cost a method first place."""
    best, *others = ranking.order[: len(ranking.ranked)]
    tallies = {m: ranking.between_pairs[m, best].tally for m in others}
    ahead = [m for m, one in tallies.items() if one.losses < one.wins and ranking.absences(m)]
    return f"Where both have scores, {best} is behind {listed(ahead)}." if ahead else ""


def _absences(ranking: Ranking) -> str:
    """Say who is not ranked where, and why. Methods with the same absence share a sentence."""
    absences: dict[tuple[str, str], list[str]] = {}
    has_several = len(ranking.series) > 1
    for method in ranking.methods:
        for reason, datasets in ranking.absences(method).items():
            place = f" on {listed(datasets)}" if has_several else ""
            absences.setdefault((reason, place), []).append(method)
    told = [
        f"{'each of ' * (len(methods) > 1)}{listed(methods)} {reason}{place}"
        for (reason, place), methods in absences.items()
    ]
    more = f"; and {len(told) - _MOST_ABSENCES} more" if len(told) > _MOST_ABSENCES else ""
    opening = "Not ranked everywhere" if has_several else "Not ranked"
    return f"{opening}: {'; '.join(told[:_MOST_ABSENCES])}{more}." if told else ""


def _at_full_width(ranking: Ranking) -> str:
    """A stated dimension does not bind a method that has none to set."""
    if ranking.results.settings.dimension in (None, FULL):
        return ""
    unbound = [
        m for m in ranking.ranked if any(s.key.dimension == FULL for s in ranking.series_of(m))
    ]
    return (
        f"The dimension does not hold for {listed(unbound)}, run at full width." if unbound else ""
    )


def advice_on_metric(ranking: Ranking) -> str:
    datasets = (ranking.results.record.datasets[name] for name in ranking.datasets)
    is_skewed = any(max(data.class_sizes) > _SKEWED * min(data.class_sizes) for data in datasets)
    if ranking.results.metric == "accuracy" and is_skewed:
        return "With classes this uneven, balanced_accuracy or roc_auc would tell more."
    return ""


def _margin(ranking: Ranking, method: str, comparison: Comparison) -> str:
    if math.isnan(comparison.gain):
        return f"has no scores to set beside those of {ranking.baseline}"
    average = " on average" if len(ranking.datasets) > 1 else ""
    if not comparison.gain:
        return f"scores the same as {ranking.baseline}{average}"
    verb = "beats" if comparison.gain > 0 else "trails"
    return f"{verb} {ranking.baseline} by {ranking.results.scale.amount(comparison.gain)}{average}"


def _significance(ranking: Ranking, method: str, comparison: Comparison) -> str:
    if math.isnan(comparison.gain):
        return ""
    if comparison.was_tested:
        return _tested(ranking, method, comparison)
    if ranking.test == WILCOXON:
        count, needed = sum(comparison.tally), comparison.datasets_needed
        return (
            f"That rests on {counted(count, 'data set')}, too few to test whether it holds in "
            f"general: a test would need at least {needed}."
        )
    test = display.TEST_NAMES[ranking.test]
    return f"The stored scores do not allow {test}: that may be chance."


def _tested(ranking: Ranking, method: str, comparison: Comparison) -> str:
    results, test = ranking.results, display.TEST_NAMES[ranking.test]
    if probabilities := comparison.probabilities:
        word = {EQUIVALENT: "The two are practically the same.", "": "That is not settled."}
        return (
            f"{word.get(comparison.mark, 'That difference is very probably real.')} By {test}, "
            f"{method} is better with probability {probabilities.higher:.2f}, within "
            f"{results.scale.amount(results.settings.rope)} with {probabilities.equivalent:.2f}, "
            f"and worse with {probabilities.lower:.2f}."
        )
    evidence = f"{p_equals(comparison.pvalue)} by {test}"
    if comparison.family_size > 1:
        evidence += f", allowing for the {comparison.family_size} {comparison.family}"
    if comparison.interval:
        interval = display.gain(results.scale, comparison).interval_text()
        confidence = display.confidence(results)
        alone = "Taken alone, its" if comparison.family_size > 1 else "Its"
        evidence += f". {alone} gain has a {confidence} interval of {interval}"
    finding = {BETTER: "better", WORSE: "worse"}.get(comparison.mark)
    if finding:
        return sentences(
            f"It is significantly {finding} than {ranking.baseline}: {evidence}.",
            display.LENIENT if comparison.test == "corrected_t" else "",
        )
    if comparison.is_mixed:
        wins, _, losses = comparison.tally
        return (
            f"That mean goes against the test, as {method} wins on {wins} data sets and loses on "
            f"{losses}: {evidence}."
        )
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


def _datasets_left_out(ranking: Ranking, method: str) -> str:
    pair = {method, ranking.baseline}
    lacking = [name for name in ranking.datasets if not pair <= ranking.rankable(name).keys()]
    if not lacking or len(lacking) == len(ranking.datasets):
        return ""
    return (
        f"The gain leaves out {listed(lacking)}, where {method} or {ranking.baseline} lacks scores."
    )


def _against_the_rest(ranking: Ranking) -> str:
    """Name the methods that the best one has not been shown to beat."""
    best = ranking.order[0]
    others = [m for m in ranking.order[1 : len(ranking.ranked)] if m != ranking.baseline]
    if len(ranking.ranked) < 3:
        return ""
    found = {method: ranking.between_pairs[best, method] for method in others}
    tied = [m for m in ranking.order[1:] if math.isclose(ranking.ranks[m], ranking.ranks[best])]
    tie = f"{best} shares its rank with {listed(tied)}." if tied else ""
    if not any(one.was_tested for one in found.values()):
        return tie or ("" if best == ranking.baseline else f"Next comes {ranking.order[1]}.")
    if unbeaten := [m for m, one in found.items() if one.mark != BETTER]:
        return sentences(tie, f"The tests do not put {best} ahead of {listed(unbeaten, 'or')}.")
    beaten = "every other transform" if ranking.baseline == RAW else listed(others)
    return sentences(tie, f"The tests put {best} ahead of {beaten}.")


def guess_name(ranking: Ranking) -> str:
    """Name the guess that the methods have to beat."""
    is_largest = ranking.results.guesses[STRONGER].keys().isdisjoint(ranking.datasets)
    return "always guessing the largest class" if is_largest else "guessing"


def _beside_guessing(ranking: Ranking, method: str) -> str:
    """Give a method's score, its metric, and the score of always guessing the largest class."""
    results, scale = ranking.results, ranking.results.scale
    means = ranking.against_largest_class(method).means
    if math.isnan(means[1]):
        return ""
    ours, guessed = (display.score_text(scale, mean) for mean in means)
    if len(ranking.datasets) > 1:
        weak = ranking.not_clear_of_guess
        return sentences(
            f"The {scale.name} of {method} averages {ours}, and that of always guessing the "
            f"largest class {guessed}.",
            f"Nothing clearly beats {guess_name(ranking)} on {listed(weak)}."
            if 0 < len(weak) < len(ranking.datasets)
            else "",
        )
    (dataset,) = ranking.datasets
    largest, stronger = (results.guesses[kind].get(dataset) for kind in (LARGEST, STRONGER))
    assert largest is not None
    text = (
        f"The {scale.name} of {method} is {ours}, and that of always guessing the largest class, "
        f"{class_guessed(results, largest)!r}, is {guessed}."
    )
    if stronger is None:
        return text
    way = f"Always guessing {class_guessed(results, stronger)!r}"
    if stronger.key.method == AT_RANDOM:
        way = "Guessing at random"
    return f"{text} {way} scores {display.score_text(scale, stronger.mean)}."


def class_guessed(results: Results, guess: Series) -> str:
    dataset, number = guess.key.dataset, guess.key.method
    return number if number == AT_RANDOM else results.record.datasets[dataset].classes[int(number)]
