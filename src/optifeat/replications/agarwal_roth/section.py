"""The replication of Agarwal and Roth's paper."""

from typing import Any

from optifeat.replications.agarwal_roth import bounds, logistic, tables
from optifeat.replications.claims import opening
from optifeat.report.comparisons.table import ComparisonTable
from optifeat.report.document import Section


def section(table: ComparisonTable, fits: dict[str, Any]) -> Section:
    claims, findings = tables.claims(table), tables.findings(table)
    elements = tables.elements(table)
    if fits:
        claims += [*bounds.claims(fits), *logistic.claims(fits)]
        elements += [
            tables.seeds_table(fits),
            *bounds.elements(table, fits),
            *logistic.elements(fits),
        ]
    else:
        findings.append("This study lacks the paper's figures, so their claims are left out.")
    elements = opening("agarwal-roth", claims, findings) + elements
    return Section("replication", "Replicating Agarwal and Roth", elements)
