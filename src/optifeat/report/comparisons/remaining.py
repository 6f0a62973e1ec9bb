"""The pairs of pipelines that no other family holds, as far as a large study can afford them."""

import itertools
import math
from collections.abc import Sequence

from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.table import OVERALL, ComparisonTable

MOST_PAIRS = 5_000
MOST_PAIRS_TIMES_DATASETS = 20_000


def has_every_pair(table: ComparisonTable, scope: str) -> bool:
    n_pairs = math.comb(len(table.pipelines), 2)
    n_datasets = 1 if scope == OVERALL else len(table.datasets)
    return n_pairs <= MOST_PAIRS and n_pairs * n_datasets <= MOST_PAIRS_TIMES_DATASETS


def add_remaining_pairs(table: ComparisonTable, lineups: Sequence[Lineup]) -> None:
    """Past the limits, compare each pipeline with the controls alone."""
    for scope in table.scopes:
        present = [p for p in table.pipelines if scope == OVERALL or scope in table.series[p]]
        if has_every_pair(table, scope):
            pairs = [(later, earlier) for earlier, later in itertools.combinations(present, 2)]
        else:
            pairs = list(itertools.product(present, (one.control for one in lineups)))
        table.add_family(scope, "remaining pairs", pairs)
