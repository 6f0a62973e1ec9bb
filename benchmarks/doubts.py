"""Give every real table of a mirror by `path`, and list what is done about doubts in it.

    python -m benchmarks doubts MIRROR [NAME ...]

Where rows of classes are grouped, it scores 1-NN and a forest on plain and on grouped folds.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from optifeat.data.fetch import fetch_table
from optifeat.data.sources import proben1, uci121
from optifeat.data.sources.catalogue import PROBEN1_SHA256, uci121_sets
from optifeat.data.spec import DataSpec
from optifeat.data.table import CLASSIFICATION, Table
from optifeat.errors import InputError
from optifeat.study.splits.folds import stratified_folds

# The class is the last column of UCI's other files.
UCI_TARGETS = {"horse-colic": 24, "soybean-large": 1, "wdbc": 2, "wine": 1}


def real_tables(mirror: Path, scratch: Path) -> Iterator[tuple[str, DataSpec]]:
    for file in sorted(mirror.glob("openml/*.arff.gz")):
        yield f"openml/{file.name.removesuffix('.arff.gz')}", DataSpec(path=file)
    for file in sorted(mirror.glob("uci/*data")):
        last = file.read_text().partition("\n")[0].count(",") + 1
        target = f"column{UCI_TARGETS.get(file.stem, last)}"
        yield f"uci/{file.stem}", DataSpec(path=file, target=target, header=False)
    for file in sorted(mirror.glob("wide/*.mat")):
        yield f"wide/{file.stem}", DataSpec(path=file)
    for file in sorted(mirror.glob("talent/*/train.csv.gz")):
        yield f"talent/{file.parent.name}", DataSpec(path=file, target="target")
    for key, source, names in [
        ("proben1", proben1, PROBEN1_SHA256),
        ("uci121", uci121, uci121_sets()),
    ]:
        for name in names:
            raw = source.load(DataSpec(**{key: name}), [mirror], print)
            rows = pd.DataFrame({key: column.values for key, column in raw.columns.items()})
            if raw.given_splits is not None and len(raw.given_splits) == 1:
                rows = rows[: int(uci121_sets()[name]["rows"])]  # Its test file is another table.
            rows.to_csv(scratch / "table.csv", index=False)
            yield f"{key}/{name}", DataSpec(path=scratch / "table.csv", target="class")


def accuracies(table: Table, groups: np.ndarray | None) -> list[float]:
    numbers = pd.get_dummies(table.features, dtype=float)
    rows, labels = scale(numbers.fillna(numbers.mean()).fillna(0)), table.labels
    hits = np.zeros(2)
    for test in stratified_folds(labels, groups, 5, seed=0):
        train = np.delete(np.arange(len(rows)), test)
        models = KNeighborsClassifier(1), RandomForestClassifier(30, random_state=0)
        for position, model in enumerate(models):
            predicted = model.fit(rows[train], labels[train]).predict(rows[test])
            hits[position] += np.sum(predicted == labels[test])
    return list(100 * hits / len(rows))


def main(mirror: str, *names: str) -> None:
    counts = Counter({"tables": 0, "stop": 0, "lose a column": 0, "are grouped": 0})
    with tempfile.TemporaryDirectory() as scratch:
        for name, spec in real_tables(Path(mirror), Path(scratch)):
            if names and not any(part in name for part in names):
                continue
            counts["tables"] += 1
            try:
                table = fetch_table(spec, [], print)
            except InputError as error:
                counts["stop"] += 1
                print(f"{name}: STOPS. {error}", flush=True)
                continue
            for action in table.actions:
                print(f"{name}: {action}", flush=True)
            counts["lose a column"] += any("`use`" in action for action in table.actions)
            if table.groups is not None:
                counts["are grouped"] += 1
            if table.groups is not None and table.task == CLASSIFICATION:
                plain, grouped = accuracies(table, None), accuracies(table, table.groups)
                for model, before, after in zip(("1-NN", "forest"), plain, grouped, strict=True):
                    print(f"    {model}: {before:.1f} plain, {after:.1f} grouped", flush=True)
    print(", ".join(f"{count} {what}" for what, count in counts.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
