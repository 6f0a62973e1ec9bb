"""The pairs of pipelines that no other family holds, as far as a large study can afford them."""

import itertools
import math
from collections.abc import Sequence

from optifeat.report.comparisons.lineup import Lineup
from optifeat.report.comparisons.table import OVERALL, ComparisonTable, Pipeline

MOST_PAIRS = 5_000
MOST_PAIRS_TIMES_DATASETS = 20_000


def has_every_pair(table: ComparisonTable, scope: str) -> bool:
    n_pairs = math.comb(len(table.pipelines), 2)
    n_datasets = 1 if scope == OVERALL else len(table.datasets)
    return n_pairs <= MOST_PAIRS and n_pairs * n_datasets <= MOST_PAIRS_TIMES_DATASETS


def at_ranked_dimensions(lineup: Lineup) -> list[Pipeline]:
    """List the pipelines, of every classifier, that are ranked on some data set."""
    ranked = {p._replace(dimension=name) for p in lineup.series for name in lineup.dimensions_of(p)}
    return [one for one in lineup.table.pipelines if one in ranked]


def add_remaining_pairs(table: ComparisonTable, lineups: Sequence[Lineup]) -> None:
    """Past the limits, compare the ranked pipelines in pairs, and the rest with the controls."""
    ranked = at_ranked_dimensions(lineups[0])
    for scope in table.scopes:
        present = [p for p in table.pipelines if scope == OVERALL or scope in table.series[p]]
        is_whole = has_every_pair(table, scope)
        paired = [one for one in present if is_whole or one in ranked]
        pairs = [(later, earlier) for earlier, later in itertools.combinations(paired, 2)]
        if not is_whole:
            pairs += itertools.product(present, (one.control for one in lineups))
        table.add_family(scope, "remaining pairs", pairs)
