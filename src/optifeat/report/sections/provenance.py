"""Where the data came from, and how the results were made."""

import json

import yaml

from optifeat.report.comparisons.ranking import Ranking
from optifeat.report.document import (
    Bullets,
    Code,
    Element,
    Number,
    ReportTable,
    Section,
    Text,
    Value,
)
from optifeat.report.results import Results
from optifeat.report.scale import SCALES
from optifeat.study.config.model import Protocol
from optifeat.wording import listed

_LENIENT = (
    "allows for the rows that splits share, but only roughly: in simulation it raises more false "
    "alarms than its level. For a strict verdict, set report.test to calibrated."
)
_TEST_REMARKS = {
    "corrected_t": f"On one data set, the corrected t-test of Nadeau and Bengio {_LENIENT}",
    "bayesian": f"On one data set, the Bayesian correlated t-test {_LENIENT}",
    "paired_t": "The plain paired t-test ignores the rows that splits share. Use it only to "
    "replicate a paper.",
    "calibrated": "On one data set, the calibrated test takes the larger of two variances: twice "
    "that over the held-out rows or their groups, and that of the corrected t-test.",
    "conservative_z": "On one data set, the conservative Z test of Nadeau and Bengio measures its "
    "variance on disjoint halves of the rows. It is strict, and so misses more real differences.",
}


def sources_section(results: Results) -> Section:
    rows: list[list[Value]] = [
        [
            name,
            Text(data.origin.get("source", ""), link=data.origin.get("url", "")),
            *(Number(count, 0) for count in (data.rows, data.columns, len(data.classes))),
            data.origin.get("credit", ""),
            data.origin.get("sha256", "")[:12],
        ]
        for name, data in results.record.datasets.items()
    ]
    columns = ["Data set", "Source", "Rows", "Columns", "Classes", "Credit", "SHA-256"]
    caption = "Please credit the data's creators. study.json has each address and whole checksum."
    return Section("sources", "Data", [ReportTable("sources", "Sources", caption, columns, rows)])


def provenance_section(results: Results, rankings: list[Ranking], shown: list[str]) -> Section:
    record = results.record
    rules = [
        "Every method sees the same splits. Whatever is learned or chosen, the dimension at auto "
        f"included, comes from training rows alone; auto and tuned values go by "
        f"{SCALES[record.metric].name}. The shipped knn chooses k by its errors or their loss.",
        f"Methods are ranked by {results.scale.name} within one classifier, never at their best "
        f"test dimension. {_dimension_rule(results)}",
        "The best method has the best mean rank over the data sets. Equal ranks go to the larger "
        "mean gain, and then to the baseline.",
        _TEST_REMARKS[results.settings.test],
        f"The seed is {_seeds(results)}. Each split's and each fit's seed comes from it and from "
        "the names involved.",
    ]
    ranked = {name for ranking in rankings for name in ranking.methods}
    if unranked := [name for name in shown if name not in ranked]:
        rules.append(f"Not ranked, for want of cells at such a dimension: {listed(unranked)}.")
    machines = (
        f"Fit times were measured on: {'; '.join(record.machines)}." if record.machines else ""
    )
    environments = {"": record.versions} | record.environments
    versions = [
        [package, version, *[user or "the study"] * bool(record.environments)]
        for user, packages in environments.items()
        for package, version in packages.items()
    ]
    columns = ["Package", "Version", *["Used by"] * bool(record.environments)]
    if record.cells_format == 1 and '"python"' in json.dumps(record.settings):
        machines += " An earlier optifeat did not record the versions under a method's own python."
    settings = yaml.safe_dump(
        record.settings, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    elements: list[Element] = [
        Bullets(rules),
        ReportTable("versions", "Versions", machines, columns, versions),
        "The study's settings, without local paths:",
        Code(settings),
    ]
    return Section("method", "How this was made", elements)


def _dimension_rule(results: Results) -> str:
    if stated := results.settings.dimension:
        return f"Each stands at dimension {stated}, or at full if it has no other."
    return (
        "Each stands at auto, or else at full; on a data set with only numbered dimensions, at the "
        "largest that applies."
    )


def _seeds(results: Results) -> str:
    settings = results.record.settings
    seed = settings.get("protocol", {}).get("seed", Protocol.model_fields["seed"].default)
    own = [
        f"{data['protocol']['seed']} for {name}"
        for name, data in settings.get("datasets", {}).items()
        if "seed" in data.get("protocol", {})
    ]
    return f"{seed} ({', '.join(own)})" if own else str(seed)
