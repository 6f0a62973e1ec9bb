"""Count the calibrated test's false alarms in many settings, and print the tables of the docs.

    python benchmarks/calibration [development | held-out] [TRIALS]

It fails if the test is clearly above its level in any setting.
"""

import sys

import numpy as np
import pandas as pd
from settings import PAIRS
from threadpoolctl import threadpool_limits

from optifeat.data.table import Table
from optifeat.stats import corrected_t_test
from optifeat.stats.over_rows import calibrated_test, periods_test, single_split_test
from optifeat.study.cell import CLASS_AVERAGES
from optifeat.study.evaluation.metrics import all_metrics
from optifeat.study.evaluation.pooling import pool_of, pseudo_values
from optifeat.study.splits.make import make_splits
from optifeat.study.splits.protocol import Protocol
from optifeat.study.store.row_errors import RowErrors

HALVES = ("development", "held-out")
LEVEL, WEAKER = 0.05, 0.6  # the weaker columns' share of the separation
LOSSES = np.array([[0, 5.0], [1, 0]])


def split_scores(predictions, pool, metric, losses):
    if metric in CLASS_AVERAGES and not pool.class_counts(pool.truth).all():
        return pseudo_values(pool, metric)
    return np.array([all_metrics(*one, losses)[metric] for one in predictions])


def trial(setting, seed):
    """Yield the test, the question, the estimate and its interval."""
    rng = np.random.default_rng(seed)
    labels, site = setting.draw_rows(rng)
    own, other, weak = (
        setting.draw_columns(labels, site, share * setting.separation, rng)
        for share in (1, 1, WEAKER)
    )
    roles = {setting.role: site.astype(str)} if setting.role else {}
    table = Table(pd.DataFrame({"x": own[:, 0]}), labels.astype(str), **roles)
    splits, data = make_splits("made", table, Protocol(seed=seed, **setting.protocol), None)
    pairs = [splits.rows(split) for split in range(data.splits)]
    metric, losses = setting.metric, LOSSES if setting.metric == "loss" else None
    errors = RowErrors(np.concatenate([test for _, test in pairs]), splits.units, losses)

    def run(learn, x):
        predictions = []
        for train, test in pairs:
            scores = learn(x[train], labels[train], x[test], rng)
            scores = np.pad(scores, [(0, 0), (0, labels.max() + 1 - scores.shape[1])])
            predictions.append((labels[test], scores.argmax(axis=1), scores))
        pool = pool_of(predictions, np.bincount(labels), bool(data.groups))
        return split_scores(predictions, pool, metric, losses), errors.pulls(pool, metric)

    a, pulls = run(setting.learner, own)
    seconds = {
        "same": run(setting.rival, own) if setting.rival else run(setting.learner, other),
        "weaker": run(setting.learner, weak),
        "alone": (np.zeros_like(a), 0),
    }
    design = errors.designs[metric]
    for question, (b, other_pulls) in seconds.items():
        error = float(design.error(np.linalg.norm(pulls - other_pulls)))
        if np.isnan(a + b + error).any():  # The report makes no test either.
            continue
        if data.splits == 1:
            tests = {"calibrated": single_split_test(a, b, error, design.df)}
        else:
            make = periods_test if data.is_in_periods else calibrated_test
            tests = {
                "calibrated": make(a, b, data.test_fraction, error, design.df),
                "corrected": corrected_t_test(
                    a, b, data.test_fraction, n_groups=data.groups or None
                ),
            }
        for name, test in tests.items():
            yield name, question, test.difference, *test.confidence_interval(1 - LEVEL)


def rates(setting, trials):
    """Return how often the interval misses the true value or, against weaker columns, zero."""
    found = [row for seed in range(trials) for row in trial(setting, seed)]
    table = pd.DataFrame(found, columns=["test", "question", "estimate", "low", "high"])
    means = table.groupby("question")["estimate"].mean()
    nulls = {"same": means["same"] if setting.rival else 0, "weaker": 0, "alone": means["alone"]}
    null = table["question"].map(nulls)
    table["is_outside"] = (null < table["low"]) | (null > table["high"])
    if not setting.separation:
        table = table[table["question"] != "weaker"]
    return table.groupby(["test", "question"])["is_outside"].mean()


COLUMNS = {
    "False alarms": ("calibrated", "same"),
    "Power": ("calibrated", "weaker"),
    "A score's interval misses": ("calibrated", "alone"),
    "Corrected t: false alarms": ("corrected", "same"),
    "Corrected t: power": ("corrected", "weaker"),
}


def main(halves, trials):
    print(f"| Setting | {' | '.join(COLUMNS)} |\n|:--{'|--:' * len(COLUMNS)}|")
    worst = 0
    for half in halves:
        print(f"| **{half.capitalize()}** |{' |' * len(COLUMNS)}")
        for pair in PAIRS:
            setting = pair[HALVES.index(half)]
            found = rates(setting, trials)
            cells = [f"{100 * found[key]:.1f}" if key in found else "" for key in COLUMNS.values()]
            print(f"| {setting.name} | {' | '.join(cells)} |", flush=True)
            worst = max(worst, found["calibrated", "same"])
    return int(worst > LEVEL + 2 * np.sqrt(LEVEL * (1 - LEVEL) / trials))


if __name__ == "__main__":
    counts = [int(word) for word in sys.argv[1:] if word not in HALVES]
    with threadpool_limits(1):
        sys.exit(main([half for half in HALVES if half in sys.argv] or HALVES, *counts or [1000]))
