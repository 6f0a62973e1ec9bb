"""The replication of Agarwal and Roth's paper."""

from typing import Any

from optifeat.replications.agarwal_roth import bounds, logistic, tables
from optifeat.replications.agarwal_roth.arms import AS_PUBLISHED, CHOICES, DEFAULT
from optifeat.replications.claims import Judgement, contents_table
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Element, Section


def section(table: ComparisonTable, fits: dict[str, Any]) -> Section:
    results = table.results
    claims = [*tables.claims(results), *bounds.claims(fits), *logistic.claims(fits)]
    judgement = Judgement("agarwal-roth", claims, CHOICES, AS_PUBLISHED, DEFAULT)
    findings = [tables.finding(table), tables.on_the_file_order(results)]
    elements: list[Element] = [
        "The as-published methods are ours with every departure from the paper switched off; "
        "config/agarwal-roth.yaml gives MTR's arguments. The paper gives the size of one split of "
        "each set, but not its rows, its scaling or how its hard margin copes with classes that "
        "overlap. It describes its line images well enough to generate, so they get verdicts.",
        judgement.claims_table(),
        judgement.choices_table(),
        *tables.elements(table),
    ]
    if fits:
        elements += [*bounds.elements(table, fits), *logistic.elements(fits)]
    else:
        findings.append("This study lacks the paper's figures, so their claims are not judged.")
    return Section(
        "replication",
        "Replicating Agarwal and Roth",
        [*elements, contents_table("agarwal-roth", __package__)],
        own_methods=[name for name in results.record.methods if "-published" in name],
        headline=judgement.headline(findings),
    )
