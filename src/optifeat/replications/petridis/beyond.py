"""What the paper's tables leave out: our departures, the local kernel, and the gap on sonar."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optifeat.replications.claims import LEVEL, mean_of, shown, table_of
from optifeat.replications.petridis.arms import (
    AS_PUBLISHED,
    DEFAULT,
    DEPARTURES,
    Arm,
    gains,
    published,
    series_at,
)
from optifeat.replications.petridis.tables import MARKS, accuracy, difference, with_mean
from optifeat.report.document import Number, ReportTable, Row, Value
from optifeat.report.results import Results
from optifeat.study.cell import FULL
from optifeat.wording import percent

ROUND_KERNEL, LOCAL_AFTER_ISONLFS = "round-kernel", "isonlfs-then-local"
_LOCAL = Arm(classifiers=("local-kernel",))


def departures_table(results: Results) -> ReportTable:
    rows: list[list[Value]] = []
    for method, departures in DEPARTURES.items():
        base = getattr(AS_PUBLISHED, method)
        arms = {text: f"{base}-{suffix}" for text, suffix in departures.items()}
        for text, name in (arms | {"All together: our default": method}).items():
            row: list[Value] = [method.upper(), text]
            for dimension in ("2", FULL):
                pairs = [
                    (
                        series_at(results, DEFAULT, dataset, name, dimension),
                        series_at(results, DEFAULT, dataset, base, dimension),
                    )
                    for dataset in published().index
                ]
                row.append(shown(mean_of(gains(pairs)), signed=True))
            rows.append(row)
    caption = (
        "The gain in k-NN accuracy, in points, when the as-published method takes one departure. "
        f"Each is the mean over the {len(published())} data sets, with a {percent(1 - LEVEL)} "
        "interval over the splits. The defaults were developed on these sets."
    )
    columns = ["Method", "Departure", "At 2 dimensions", "At full width"]
    title = "What each departure is worth"
    return table_of("petridis-departures", title, caption, columns, rows)


def local_table(results: Results) -> ReportTable:
    pipelines = {
        "k-NN": (DEFAULT, "raw"),
        "r(x) alone": (Arm(classifiers=("round",)), ROUND_KERNEL),
        "r(x) and Q(x)": (_LOCAL, "raw"),
        "ISONLFS, k-NN": (DEFAULT, "isonlfs"),
        "ISONLFS, r(x) and Q(x)": (_LOCAL, LOCAL_AFTER_ISONLFS),
    }
    rows: dict[str, Row] = {}
    for dataset in published().index:
        found = {
            name: series_at(results, arm, dataset, method, FULL)
            for name, (arm, method) in pipelines.items()
        }
        rows[dataset] = {name: accuracy(series) for name, series in found.items()}
        pair = found["r(x) and Q(x)"], found["ISONLFS, k-NN"]
        rows[dataset]["Local less global"] = difference(results, pair)
    caption = (
        "Accuracy in per cent. LocalKernelClassifier adapts its window at each point, in focus "
        "r(x) and angle Q(x). ISONLFS, here with our defaults, learns one global transform. The "
        f"paper proposes the first and does not measure it. {MARKS}"
    )
    title = "Section 3.2: a local window against a global transform"
    return with_mean("petridis-local", title, caption, rows)


def sonar_table(fits: dict[str, Any]) -> Iterator[ReportTable | str]:
    """Yield nothing for stored fits that lack this experiment."""
    if "sonar" not in fits:
        return
    paper = published().loc["sonar", "isonlfs"]
    rows: list[list[Value]] = []
    luck, protocol_gain, highest = 0.0, 0.0, 0.0
    for arm, by_splits in fits["sonar"].items():
        # Shaped (experiments, bins, k). The study's own setting is the first of both.
        stratified, plain = (100 * np.array(by_splits[way]) for way in ("stratified", "plain"))
        protocols = {
            "As in this study": stratified[:, 0, 0],
            "Splits not stratified": plain[:, 0, 0],
            "K chosen on the test rows": stratified[:, 0].max(axis=1),
            "K and the bins chosen on the test rows": stratified.max(axis=(1, 2)),
        }
        own = protocols["As in this study"]
        luck = max(luck, own.max() - own.mean())
        for protocol, means in protocols.items():
            protocol_gain = max(protocol_gain, means.mean() - own.mean())
            highest = max(highest, means.max())
            ours = Number(means.mean(), interval=(means.min(), means.max()))
            rows.append([arm.capitalize(), protocol, ours, Number(np.sum(means >= paper), 0)])
    caption = (
        f"The paper gives ISONLFS {paper} % on sonar. Its experiment of 30 splits is repeated "
        f"{len(means)} times on fresh splits: the mean accuracy in per cent, and the range of the "
        "experiments' means. The test rows choose among K by leave-one-out, 1, 3, 5 and 9, and "
        "among 5, 3 and 10 bins."
    )
    columns = ["ISONLFS", "Protocol", "Accuracy", "Experiments that reach the paper's"]
    yield table_of("petridis-sonar", "Where the gap on sonar lies", caption, columns, rows)
    conclusion = (
        "No experiment reaches the paper's figure, so the rest of the gap is the reconstruction's."
        if highest < paper
        else "Some experiments reach the paper's figure, so splits and protocol may explain it."
    )
    yield (
        f"Another protocol adds at most {Number(protocol_gain)} points on average, and the "
        f"luckiest splits add {Number(luck)}. {conclusion}"
    )
