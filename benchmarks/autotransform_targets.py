"""AutoTransform's margins over its peers, from the scores of config/benchmark.yaml.

python benchmarks/autotransform_targets.py reports/benchmark
"""

import sys
from pathlib import Path

import pandas as pd

from optifeat.stats import corrected_t_test
from optifeat.study.store.layout import Layout
from optifeat.study.store.record import read_record
from optifeat.study.store.scores import read_scores

OURS = "autotransform"


def main(folder: Path) -> None:
    layout = Layout(folder)
    record = read_record(layout.record)
    scores = read_scores(layout.scores).query("status == 'ok'")
    by_split = 100 * scores.pivot_table("accuracy", ["dataset", "split"], ["dimension", "method"])
    means = by_split.groupby("dataset").mean()

    free = means["full"]
    print(f"Mean accuracy at free width over {len(free)} data sets")
    print(_with_margins(free))
    gains = free[OURS] - free["raw"]
    print(f"\nWorst set against raw: {gains.idxmin()}, {gains.min():+.2f}")
    for name in gains.index[gains < 0]:
        own = by_split["full"].loc[name]
        test = corrected_t_test(own[OURS], own["raw"], record.datasets[name].test_fraction)
        print(f"  {name}: {gains[name]:+.2f}, p = {test.pvalue:.2f} by the corrected t-test")

    if "2" in means:
        # On two classes LDA has only one output.
        two = means["2"].assign(lda=means["2"]["lda"].fillna(means["1"]["lda"]))
        two["better on each set"] = two[["lda", "nca"]].max(axis=1)
        print(f"\nMean accuracy at two outputs\n{_with_margins(two)}")

    print("\nMedian seconds of a fit at free width, with its classifier")
    print(scores.query("dimension == 'full'").groupby("method")["fit_seconds"].median())


def _with_margins(means: pd.DataFrame) -> pd.DataFrame:
    overall = means.mean(skipna=False)
    return pd.DataFrame({"mean": overall, "our margin": overall[OURS] - overall}).round(2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
