"""Set the dry run's estimate against the CPU time of the whole run, on one core.

    python benchmarks/dry_run.py [CASE ...]

The time of start-up was set on these cases, but the costs of fits were not. It fails if an
estimate is off by more than a factor of two, unless the dry run itself calls it a guess.
"""

import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

OPTIFEAT = Path(sys.executable).with_name("optifeat")
USUAL = {"raw": {"classifiers": {"knn": {}, "logistic": {}, "forest": {}, "boosting": {}}}}
USUAL |= {"pca": {}, "lda": {}, "spca": {}, "autotransform": {"dimensions": [2, "full"]}}
CHURN = {"churn": {"path": "../churn.csv", "target": "left"}}
CREDIT = {"credit": {"openml": 31}}
FOREST = "sklearn.ensemble.RandomForestClassifier"
SVM_RANGES = {"C": {"log": [0.1, 100]}, "gamma": {"log": [0.001, 1]}}
CASES = {
    "tiny": {"datasets": {"iris": {"builtin": "iris"}}, "methods": {"lda": {}}},
    "wine": {"datasets": {"wine": {"builtin": "wine"}}, "methods": USUAL},
    "churn": {"datasets": CHURN, "methods": USUAL, "report": {"importance": True}},
    "grid": {
        "datasets": CREDIT,
        "classifiers": {
            "trees": {"estimator": FOREST, "tune": {"n_estimators": [20, 80], "max_depth": [4, 16]}}
        },
    },
    "trials": {"datasets": CREDIT, "classifiers": {"svm-rbf": {"tune": SVM_RANGES, "trials": 25}}},
    "rule": {"datasets": CREDIT, "metric": "balanced_accuracy", "classifiers": {"forest": {}}},
    "number": {
        "datasets": {"credit": CREDIT["credit"] | {"target": "credit_amount"}},
        "regressors": {"knn": {}, "linear": {}, "forest": {}},
    },
    "foreign": {
        "datasets": CREDIT,
        "classifiers": {"ada": {"estimator": "sklearn.ensemble.AdaBoostClassifier"}},
    },
}
COMMON = {"methods": {"raw": {}}, "protocol": {"k_fold": 3}, "dimensions": [2, "auto", "full"]}


def churn(n_rows=3000):
    """Twelve columns of numbers and seven of categories."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n_rows, 12)).round(3)).add_prefix("x")
    for number in range(7):
        table[f"c{number}"] = random.choice(list("abcd")[: 2 + number % 3], n_rows)
    leaning = table.x0 + table.x1 * table.x2 + (table.c0 == "a") + random.normal(size=n_rows)
    return table.assign(left=np.where(leaning > 1.3, "yes", "no"))


def run(folder, settings, *options):
    """Return what it printed, and its CPU time."""
    folder.mkdir(exist_ok=True)
    (folder / "study.yaml").write_text(yaml.safe_dump(COMMON | settings))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [OPTIFEAT, "run", folder / "study.yaml", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(names):
    is_off = False
    with tempfile.TemporaryDirectory() as scratch:
        churn().to_csv(Path(scratch, "churn.csv"), index=False)
        compiling = {"methods": USUAL | {"raw": {}}, "protocol": {"splits": 1}}
        run(Path(scratch, "warm"), CASES["tiny"] | compiling, "--until", "score")
        for name in names:
            folder = Path(scratch, name)
            run(folder, CASES[name], "--until", "plan")
            text, _ = run(folder, CASES[name], "-n")
            number, unit = re.search(r"roughly (\d+) (s|min)", text).groups()
            expected = int(number) * {"s": 1, "min": 60}[unit]
            _, used = run(folder, CASES[name], "--cores=1")
            guess = "is a guess" in text
            print(
                f"{name}: {expected} s expected{' (a guess)' * guess}, {used:.0f} s used",
                flush=True,
            )
            is_off |= not (guess or 0.5 <= expected / used <= 2)
    return int(is_off)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or CASES))
