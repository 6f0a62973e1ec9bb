"""The replication of Agarwal and Roth's paper."""

from optifeat.report.document import Block, Section
from optifeat.report.papers import agarwal_roth_bounds as bounds
from optifeat.report.papers import agarwal_roth_logistic as logistic
from optifeat.report.papers import agarwal_roth_tables as tables
from optifeat.report.papers.claims import claim_blocks
from optifeat.report.results import Results
from optifeat.study.store.scores import read_exhibits


def section(results: Results) -> Section:
    claims, findings = tables.claims(results), tables.findings(results)
    blocks: list[Block] = [*tables.blocks(results)]
    if exhibits := read_exhibits(results.layout):
        claims += [*bounds.claims(exhibits), *logistic.claims(exhibits)]
        blocks += [
            tables.seeds_table(exhibits),
            *bounds.blocks(results, exhibits),
            *logistic.blocks(exhibits),
        ]
    else:
        findings.append("This study lacks the paper's figures, so their claims are left out.")
    opening = claim_blocks("agarwal-roth", claims, findings)
    return Section("replication", "Replicating Agarwal and Roth", [*opening, *blocks])
