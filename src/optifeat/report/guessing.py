"""The methods against always guessing one class, in the verdict's sentences and in a table."""

import math

from optifeat.files import slug
from optifeat.report.comparison import MCNEMAR, Comparison, explain_marks, test_used
from optifeat.report.document import BETTER, Cell, Table, Text
from optifeat.report.leaderboard import evidence, named, titled
from optifeat.report.ranking import Ranking
from optifeat.report.results import AT_RANDOM, LARGEST, STRONGER, Results, Run
from optifeat.wording import listed, sentences


def is_never_beaten(ranking: Ranking) -> bool:
    """Whether no method's mean is above the guess's on any data set."""
    found = [one for name in ranking.datasets for one in _against_guess(ranking, name)]
    return bool(found) and all(one.gain <= 0 for one in found)


def not_clearly_beaten(ranking: Ranking) -> list[str]:
    """List the data sets on which no method is ahead of the guess by a test, if one can be made."""

    def beats(one: Comparison) -> bool:
        return one.mark == BETTER if one.was_tested else one.gain > 0

    found = {name: _against_guess(ranking, name) for name in ranking.datasets}
    return [name for name, own in found.items() if own and not any(map(beats, own))]


def guess_name(ranking: Ranking) -> str:
    """Name the guess that the methods have to beat."""
    is_largest = ranking.results.guesses[STRONGER].keys().isdisjoint(ranking.datasets)
    return "always guessing the largest class" if is_largest else "guessing"


def beside_guessing(ranking: Ranking, method: str) -> str:
    """Give a method's score, its metric, and the score of always guessing the largest class."""
    results, scale = ranking.results, ranking.results.scale
    ours, guessed = ranking.against_largest_class(method).means
    if math.isnan(guessed):
        return ""
    if len(ranking.datasets) > 1:
        weak = not_clearly_beaten(ranking)
        return sentences(
            f"The {scale.name} of {method} averages {scale.in_words(ours)}, and that of always "
            f"guessing the largest class {scale.in_words(guessed)}.",
            f"Nothing clearly beats {guess_name(ranking)} on {listed(weak)}."
            if 0 < len(weak) < len(ranking.datasets)
            else "",
        )
    (dataset,) = ranking.datasets
    largest, stronger = (results.guesses[kind].get(dataset) for kind in (LARGEST, STRONGER))
    assert largest is not None
    text = (
        f"The {scale.name} of {method} is {scale.in_words(ours)}, and that of always guessing the "
        f"largest class, {_guessed(results, largest)!r}, is {scale.in_words(guessed)}."
    )
    if stronger is None:
        return text
    way = f"Always guessing {_guessed(results, stronger)!r}"
    if stronger.key.method == AT_RANDOM:
        way = "Guessing at random"
    return f"{text} {way} scores {scale.in_words(stronger.mean)}."


def against_guessing(ranking: Ranking) -> Table | None:
    results, scale = ranking.results, ranking.results.scale
    tests = {test_used(results, name) for name in ranking.datasets}
    test = tests.pop() if len(tests) == 1 else MCNEMAR  # Mixed tests share a column of p-values.
    guesses = results.guesses[LARGEST] | results.guesses[STRONGER]
    rows, shown = [], []
    for dataset in (name for name in ranking.datasets if _against_guess(ranking, name)):
        found = ranking.against_guess[dataset]
        # The best of those that pass the test, so that the row shows whether any does.
        method = max(
            ranking.sound_runs(dataset), key=lambda m: (found[m].mark == BETTER, found[m].gain)
        )
        shown.append(one := found[method])
        row: dict[str, Cell] = {
            "Data set": Text(dataset, link=f"#data-{slug(dataset)}"),
            "Class guessed": _guessed(results, guesses[dataset]),
            "Guessing": scale.score(one.means[1]),
            "Method": results.method_cell(method),
            scale.label: scale.score(one.means[0]),
            "Gain": scale.gain(one.gain, one.interval, one.mark),
        }
        rows.append(row | evidence(one, test))
    if not rows:
        return None
    caption = sentences(
        f"The {scale.name} of the guess that is hardest to beat, beside the best method that is "
        "clearly ahead of it, or else the best of all.",
        "The guess's scores come from the classes' shares of the whole table."
        if not results.layout.guesses.exists()
        else "",
        explain_marks(results, shown),
    )
    cells = [list(row.values()) for row in rows]
    title, name = titled("Against guessing", ranking), named("guessing", ranking)
    return Table(name, title, caption, list(rows[0]), cells, folded=len(rows) > 10)


def _against_guess(ranking: Ranking, dataset: str) -> list[Comparison]:
    return [one for one in ranking.against_guess[dataset].values() if not math.isnan(one.gain)]


def _guessed(results: Results, guess: Run) -> str:
    dataset, number, *_ = guess.key
    return number if number == AT_RANDOM else results.record.datasets[dataset].classes[int(number)]
