"""The replication of Agarwal and Roth's paper."""

from typing import Any

from optifeat.replications.agarwal_roth import bounds, logistic, tables
from optifeat.replications.agarwal_roth.arms import AS_PUBLISHED, DEFAULT, READINGS
from optifeat.replications.claims import Judgement, contents_table
from optifeat.report.document import Element, Preface, Section
from optifeat.report.results import Results


def preface(results: Results, fits: dict[str, Any]) -> Preface:
    claims = [*tables.claims(results), *bounds.claims(fits), *logistic.claims(fits)]
    judgement = Judgement("agarwal-roth", claims, READINGS, AS_PUBLISHED, DEFAULT)
    findings = [tables.finding(results), tables.on_the_file_order(results)]
    elements: list[Element] = [
        "The as-published methods are ours with every departure from the paper switched off; "
        "config/agarwal-roth.yaml gives MTR's arguments. The paper gives the size of one split of "
        "each set, but not its rows, its scaling or how its hard margin copes with classes that "
        "overlap. It describes its line images well enough to generate, so they get verdicts.",
        judgement.readings_table(),
        *tables.elements(results),
    ]
    if fits:
        elements += [*bounds.elements(results, fits), *logistic.elements(fits)]
    else:
        findings.append("This study lacks the paper's figures, so their claims are not judged.")
    elements.append(contents_table("agarwal-roth", __package__))
    whole = Section("replication", "Replicating Agarwal and Roth", elements)
    return Preface(
        [judgement.headline(findings), judgement.claims_table(), whole],
        own_methods=[name for name in results.record.methods if "-published" in name],
    )
