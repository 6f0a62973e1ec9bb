"""Count each test's false alarms by simulation, and print the tables of the docs.

    python benchmarks/calibration [tests | development | held-out | numbers] [TRIALS] [--only=WORDS]

It fails if the default test is clearly above its level in any setting.
"""

import sys

import numpy as np
import pandas as pd
from settings import SETTINGS, SIDE_BY_SIDE
from threadpoolctl import threadpool_limits

from optifeat.data.table import Table
from optifeat.study.cell import OK, CellKey, CellResult
from optifeat.study.significance import CALIBRATED, CORRECTED_T, TESTS
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol
from optifeat.study.store.record import Record
from optifeat.study.store.scoring import DatasetScores

LEVEL, WEAKER = 0.05, 0.6  # the weaker columns' share of the separation
LOSSES = {"loss_matrix": {"0": {"1": 5.0}}}


def estimates(setting, seed, with_halves):
    """Score three learners on one made-up table, as a study would."""
    rng = np.random.default_rng(seed)
    labels, site = setting.draw_rows(rng)
    own, other, weak = (
        setting.draw_columns(labels, site, share * setting.separation, rng)
        for share in (1, 1, WEAKER)
    )
    roles = {setting.role: site.astype(str)} if setting.role else {}
    y = setting.number(labels) if setting.number else labels
    table = Table(pd.DataFrame({"x": own[:, 0]}), y if setting.number else y.astype(str), **roles)
    protocol = Protocol(seed=seed, **setting.protocol)
    splits, data = make_splits("made", table, protocol, None, with_halves)
    record = Record(
        metric=setting.metric,
        report={},
        methods=[],
        datasets={"made": data},
        versions={},
        settings={"datasets": {"made": LOSSES if setting.metric == "loss" else {}}},
    )
    scores = DatasetScores(record, "made", splits)
    scores.metrics = [record.target("made").metric(setting.metric)]
    second = (setting.rival, own) if setting.rival else (setting.learner, other)
    for name, (learn, x) in enumerate([(setting.learner, own), second, (setting.learner, weak)]):
        cells = {}
        for split in range(-data.half_splits, data.splits):
            train, test = splits.rows(split)
            votes = learn(x[train], y[train], x[test], rng)
            if setting.number:
                predicted, votes = votes[:, 0], votes[:, :0]
            else:
                votes = np.pad(votes, [(0, 0), (0, y.max() + 1 - votes.shape[1])])
                predicted = votes.argmax(1)
            found = {"truth": y[test], "predicted": predicted, "class_scores": votes}
            cells[split] = CellResult(OK, rows=test, **found)
        scores.add(CellKey("made", str(name), "learner", "full"), cells)
    return scores.finish()[:3]


def rates(setting, trials, tests):
    """Return how often an interval misses the true value or, against weaker columns, zero."""
    rows = []
    for seed in range(trials):
        first, same, weaker = estimates(setting, seed, any(test.needs_halves for test in tests))
        for test in tests:
            if interval := test.interval(first, LEVEL):
                rows.append((test.name, "alone", first.mean, *interval, np.nan))
            for question, second in ("same", same), ("weaker", weaker):
                if (one := test.compare(first, second, LEVEL)).interval:
                    odds = one.probabilities
                    is_sure = max(odds.higher, odds.lower) >= 1 - LEVEL if odds else None
                    is_sure = one.pvalue <= LEVEL if is_sure is None else is_sure
                    rows.append((test.name, question, one.gain, *one.interval, float(is_sure)))
    table = pd.DataFrame(rows, columns=["test", "question", "estimate", "low", "high", "is_sure"])
    # Where the truth is not zero by symmetry, it is the mean over all trials.
    by_interval = table["question"].isin(["alone", *["same"] * bool(setting.rival)])
    truth = table.groupby("question")["estimate"].transform("mean")
    is_outside = (truth < table["low"]) | (truth > table["high"])
    table["is_alarm"] = is_outside.astype(float).where(by_interval, table["is_sure"])
    if not setting.separation:
        table = table[table["question"] != "weaker"]
    return table.groupby(["test", "question"])["is_alarm"].mean()


def print_table(settings, trials, tests, columns):
    """Return the default test's highest rate of false alarms."""
    print(f"| Setting | {' | '.join(columns)} |\n|:--{'|--:' * len(columns)}|")
    worst = 0
    for setting in settings:
        found = rates(setting, trials, tests)
        cells = [
            " / ".join(f"{100 * found[key]:.1f}" for key in keys if key in found)
            for keys in columns.values()
        ]
        print(f"| {setting.name} | {' | '.join(cells)} |", flush=True)
        worst = max(worst, found[CALIBRATED.name, "same"], found[CALIBRATED.name, "alone"])
    return worst


def main(parts, trials, only):
    worst = 0
    for part in parts:
        settings = [one for one in SETTINGS.get(part, SIDE_BY_SIDE) if only in one.name]
        tests = [CALIBRATED, CORRECTED_T] if part in SETTINGS else list(TESTS.values())
        columns = {test.name: [(test.name, "same"), (test.name, "weaker")] for test in tests}
        columns["A score's interval misses"] = [(CALIBRATED.name, "alone")]
        print(f"\n{part}: false alarms / power, in per cent\n")
        worst = max(worst, print_table(settings, trials, tests, columns))
    return int(worst > LEVEL + 2 * np.sqrt(LEVEL * (1 - LEVEL) / trials))


if __name__ == "__main__":
    words, every = sys.argv[1:], ["tests", *SETTINGS]
    count = next((int(word) for word in words if word.isdigit()), 1000)
    chosen = next((word[7:] for word in words if word.startswith("--only=")), "")
    with threadpool_limits(1):
        sys.exit(main([part for part in every if part in words] or every, count, chosen))
