"""Count how many new rows `predict`'s 90 % interval covers, on TALENT's regression sets.

    python benchmarks/intervals.py FOLDER_OF_SETS

Each pipeline learns from up to 3,000 rows of a set's `train` file, and predicts its other two.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from optifeat import fit_pipeline

PIPELINES = [("raw", "linear"), ("raw", "knn"), ("raw", "boosting"), ("autotransform", "knn")]


def coverages(folder: Path) -> dict[str, float]:
    new = pd.concat(pd.read_csv(folder / f"{part}.csv.gz") for part in ("validation", "test"))
    source = {"path": str(folder / "train.csv.gz"), "target": "target", "task": "regression"}
    settings = {
        "datasets": {"set": source | {"max_rows": 3000}},
        "dimensions": ["full"],
        "methods": {"autotransform": {}},
        "regressors": {regressor: {} for _, regressor in PIPELINES},
    }
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        (study := Path(scratch, "study.yaml")).write_text(yaml.safe_dump(settings))
        for method, regressor in PIPELINES:
            model = fit_pipeline(study, method, classifier=regressor)
            _, lower, upper = model.predict(new, return_interval=True)
            found[f"{method} + {regressor}"] = 100 * new["target"].between(lower, upper).mean()
    return found


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    names = pd.read_csv(root / "sets.csv").query("task == 'regression'")["name"]
    table = pd.DataFrame({name: coverages(root / name) for name in names}).T
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())
